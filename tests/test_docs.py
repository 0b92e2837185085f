"""The manual's examples run, and its tables keep up with the code."""

import re
import runpy
import shlex
import shutil
import tomllib

import pytest
from msgspec import structs

import hoistway
from hoistway.inputs import scenario
from tests.helpers import EXAMPLES, ROOT, plain

PAGES = {path.name: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def blocks(language):
    return [
        pytest.param(code, id=f"{page}-{number}")
        for page, text in PAGES.items()
        for number, code in enumerate(re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    ]


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("code", blocks("python"))
def test_python(code, tmp_path):
    (tmp_path / "block.py").write_text(code, encoding="utf-8")
    runpy.run_path("block.py", run_name="__main__")


@pytest.mark.parametrize("code", blocks("toml"))
def test_scenarios(code):
    result = hoistway.run(tomllib.loads(code))
    assert (result.notices, result.counts.unserved) == ([], 0)


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if "```console" in text])
def test_commands_print_what_is_shown(page, command):
    session = "".join(re.findall(r"^```console\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE))
    for step in session.split("$ hoistway ")[1:]:
        line, *shown = step.splitlines()
        done = command(*shlex.split(line))
        assert done.returncode == 0, done.stderr
        assert [each for each in shown if each not in ("...", *map(str.rstrip, done.stdout.splitlines()))] == []


def test_every_key_of_a_scenario_is_in_the_manual():
    manual = "".join(PAGES.values())
    sections = [
        each for each in vars(scenario).values() if isinstance(each, type) and issubclass(each, scenario.Section)
    ]
    keys = {field.encode_name for section in sections for field in structs.fields(section)}
    assert {
        key for key in keys | set(hoistway.commands.__all__) if not re.search(rf"`{key}\b|\n{key} = ", manual)
    } == set()


def test_one_rider_s_messages_are_as_the_architecture_page_says(tmp_path):
    (tmp_path / "one.csv").write_text("time,from,to\n0,3,8\n")
    log = []
    hoistway.run(plain(top={"traffic": [{"file": "one.csv"}]}), observer=log.append)
    seen = [(f"{each.now_us / 1e6:g}", each.recipient, type(each.message).__name__) for each in log]
    listed = re.findall(r"^\| (\d+) \| `(.*?)` \| `(\w+)`", PAGES["architecture.md"], re.MULTILINE)
    assert listed == [row for row in seen if row[2] != "Started"]
