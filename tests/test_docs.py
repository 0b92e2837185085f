"""The manual's examples run, and its tables keep up with the code."""

import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import time
import tomllib

import duckdb
import pytest
from msgspec import structs

import hoistway
from hoistway.actors import messages
from hoistway.actors.catalogue import PUBLISHED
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


def shell_lines(page):
    """Those of the README are run by .ci/run."""
    (block,) = re.findall(r"^```sh\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)
    return [shlex.split(line, comments=True) for line in block.splitlines()]


def test_no_block_is_left_unrun():
    languages = {
        (page, name) for page, text in PAGES.items() for name in re.findall(r"^```(\w*)\n.*?^```", text, re.S | re.M)
    }
    assert {each for each in languages if each[1] not in ("python", "toml", "console")} == {
        (page, "sh") for page in ("README.md", "service.md", "tracing.md", "validation.md")
    }


@pytest.mark.skipif(not shutil.which("curl"), reason="it needs curl")
def test_the_service_s_first_steps():
    serve, start, fetch = shell_lines("service.md")
    with subprocess.Popen([sys.executable, "-m", *serve[:-1], "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            address = server.stderr.readline().split()[-1]

            def curl(words, run=""):
                url = words[1].replace("localhost:8000", address).replace("ID", run)
                return json.loads(subprocess.check_output([words[0], "-s", "--noproxy", "*", url, *words[2:]]))

            run = curl(start)["id"]
            while "error" in (result := curl(fetch, run)):
                assert re.search("queued|running", result["error"])
                time.sleep(0.1)
        finally:
            server.terminate()
    assert result == json.loads(hoistway.run(json.loads(start[-1])).to_json())


@pytest.mark.skipif(not shutil.which("jq"), reason="it needs jq")
def test_jq_and_duckdb_read_a_trace():
    jq, (*_, query) = shell_lines("tracing.md")
    for name in ("run.jsonl", "run.jsonl.zst"):
        hoistway.run(plain(), sources={"one": [hoistway.Arrival(2, 3, 8)]}, trace=name)
    assert subprocess.check_output(jq, text=True) == '[2000000,"3"]\n'
    with duckdb.connect() as database:
        assert dict(database.sql(query).fetchall())["CarOpened"] == 2


@pytest.mark.skipif(sys.platform != "linux", reason="the caps need Linux")
@pytest.mark.parametrize("words", shell_lines("validation.md"))
def test_the_stress_commands(words, tmp_path):
    briefly = [{"--minutes": "--cases", "10": "1", "failed": tmp_path / "failed"}.get(word, word) for word in words]
    subprocess.run([sys.executable, *briefly[1:]], cwd=ROOT, check=True)


def test_the_messages_page_has_every_field():
    rows = re.findall(r"^\| `(\w+)` \|(.*?)\|", PAGES["messages.md"], re.MULTILINE)
    kinds = [each for each in vars(messages).values() if getattr(each, "__module__", None) == messages.__name__]
    assert {name: tuple(re.findall(r"\w+", fields)) for name, fields in rows} == {
        kind.__name__: kind.__struct_fields__ for kind in [*kinds, *PUBLISHED]
    }
    assert [name for name, _ in rows[: len(PUBLISHED)]] == [kind.__name__ for kind in PUBLISHED]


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
