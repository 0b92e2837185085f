"""The report and the viewer, in real Chromium."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

import hoistway
from hoistway import Arrival
from hoistway.report import write_report
from tests.helpers import plain

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH; on Debian: apt install chromium")

NASTY = "</script><b>$a$ & \"_'"
TOKEN = "0123456789abcdef"


@pytest.fixture(scope="module")
def browser():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1200, "height": 700})
    page.faults = []
    page.on("console", lambda message: message.type in ("error", "warning") and page.faults.append(message.text))
    page.on("pageerror", lambda error: page.faults.append(error.message))
    yield page
    faults = list(page.faults)
    page.close()
    assert faults == []


@contextmanager
def served(*words, **environment):
    words = [sys.executable, "-m", "hoistway", *map(str, words)]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, env=os.environ | environment) as process:
        try:
            yield process.stderr.readline().split()[-1]
        finally:
            process.terminate()


def nastily_named():
    stops = [{"name": name, "position": 4 * n} for n, name in enumerate(["0", "1", "2", NASTY, "4"])]
    return plain(name=NASTY, top={"name": NASTY, "building": {"stops": stops}, "start": "08:00"})


def test_a_report_is_offline_keeps_names_as_text_clips_nothing_and_prints(page, tmp_path):
    traffic = [{"per_hour": 60, "class": name} for name in (NASTY, "b")]
    scenario = nastily_named() | {"duration": "1h", "traffic": traffic, "criteria": "hotel"}
    write_report(hoistway.run(scenario), tmp_path / "r.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "r.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [(tmp_path / "r.html").as_uri()]
    assert (page.title(), page.locator("h1").text_content(), page.locator("b, script").count()) == (NASTY, NASTY, 0)
    expect(page.locator(".answer").first).to_contain_text("meets its criteria")
    assert page.locator("figure svg").count() == 7
    assert NASTY[:15] + "…" in page.locator("svg text").all_text_contents()
    clipped = """[...document.querySelectorAll("svg text")].filter((text) => {
        const [own, all] = [text, text.ownerSVGElement].map((each) => each.getBoundingClientRect());
        return Math.max(all.left - own.left, own.right - all.right, all.top - own.top, own.bottom - all.bottom) > 1;
    }).map((text) => text.textContent).filter(Boolean)"""
    assert page.evaluate(clipped) == []
    assert 3 <= page.pdf().count(b"/Type /Page\n") <= 6


def height_of(page, car=0):
    return page.locator(".car").nth(car).bounding_box()["y"]


def test_a_recording_can_be_scrubbed_played_and_questioned_by_keyboard(page, tmp_path):
    hoistway.run(nastily_named(), sources={"s": [Arrival(1, NASTY, 0)]}, trace=tmp_path / "t.zst")
    with served("trace", "view", tmp_path / "t.zst") as address:
        page.goto(address)
        expect(page.locator("h1")).to_have_text(NASTY)
        expect(page.locator("#clock")).to_have_text("08:00:00")
        heights = [height_of(page)]
        # The car leaves at 1 s, is halfway at 5 s, lands at 9 s, and has the rider aboard at 11 s.
        for seconds, doors, waiting in ((5, "shut", "1"), (10, "opening", "1"), (12, "open", "0")):
            page.locator("#scrub").fill(str(seconds))
            expect(page.locator("#clock")).to_have_text(f"08:00:{seconds:02}")
            assert (page.locator(".car").get_attribute("data-doors"), page.locator("#waiting").text_content()) == (
                doors,
                waiting,
            )
            heights.append(height_of(page))
        assert heights[1] == pytest.approx((heights[0] + heights[2]) / 2, abs=0.5)
        assert heights[0] > heights[2] == heights[3]

        page.locator(".car").press("Enter")
        expect(page.locator("#messages li").first).to_contain_text("CarLoaded")
        page.locator("#aboard button").press("Enter")
        expect(page.locator("#subject")).to_have_text("Rider 1")
        page.locator("#messages button", has_text="RidersBoarded").press("Enter")
        expect(page.locator("#subject")).to_contain_text("What led to message")
        assert page.locator("#messages b").all_text_contents()[-3:] == [
            "FlightEnded",
            "BoardingOffered",
            "RidersBoarded",
        ]
        page.locator("#scrub").fill("3")
        page.get_by_role("button", name="Rider 1").click()
        expect(page.locator("#messages li").first).to_contain_text(f"RiderArrived rider=1({NASTY}>0)")

        page.locator("#speed").select_option("100")
        page.locator("#subject").press(" ")
        expect(page.locator("#delivered")).to_have_text("1")
        expect(page.locator("#mean")).to_have_text("8.0 s")
        expect(page.locator("#play")).to_have_text("Play")
        page.goto("about:blank")


def test_a_live_building_can_be_chosen_paused_and_operated(page):
    with served("serve", "--port", 0) as address:
        page.goto(address)
        expect(page.locator("#play")).to_have_text("Pause")
        page.locator("#example").select_option("Small hotel")
        page.get_by_role("button", name="Start").click()
        expect(page.locator(".car")).to_have_count(2)
        page.locator("#speed").select_option("100")
        expect(page.locator("#delivered")).not_to_have_text("0")
        page.locator("#play").click()
        expect(page.locator("#play")).to_have_text("Play")
        page.wait_for_timeout(400)
        clock, waiting = (page.locator(each).text_content() for each in ("#clock", "#waiting"))
        page.locator(".car").last.press("Enter")
        page.keyboard.press("Enter")
        expect(page.locator(".car.out")).to_have_attribute("data-car", "main-2")
        expect(page.locator("#toggle")).to_have_text("Return to service")
        page.get_by_role("button", name="Add").click()
        expect(page.locator("#said")).to_contain_text("has arrived")
        expect(page.locator("#waiting")).not_to_have_text(waiting)
        assert (page.locator("#clock").text_content(), len(page.request.get(f"{address}/runs").json())) == (clock, 1)
        page.goto("about:blank")


def test_the_page_asks_for_the_token(page):
    with served("serve", "--port", 0, HOISTWAY_TOKEN=TOKEN) as address:
        page.goto(address)
        expect(page.locator("#problem")).to_contain_text("needs its token")
        assert "401" in page.faults.pop()
        page.locator("#token").fill(TOKEN)
        page.keyboard.press("Enter")
        expect(page.locator(".car")).to_have_count(5)
        page.goto("about:blank")
