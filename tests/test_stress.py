"""A few cases of each stress target, so that they keep working."""

import re
import subprocess
import sys

from tests.helpers import ROOT

PLANTED = """
import os, time
from hoistway.inputs.errors import in_file
from tests.stress.caps import Caps, capped
from tests.stress.judging import refused

def leak(draw, folder):
    try:
        with in_file(folder):
            int("x")
    except ValueError as error:
        return refused(error, folder)

for case in (lambda *_: time.sleep(9), lambda *_: os._exit(3), lambda *_: bytes(3 << 30), leak):
    verdict = capped(case, 1, Caps(seconds=0.3))
    print(verdict.outcome.partition(" at ")[0], bool(verdict.fault))
"""


def python(*words):
    """Not in this process, which may have threads and so cannot safely fork."""
    return subprocess.run([sys.executable, *words], cwd=ROOT, capture_output=True, text=True, timeout=120)


def test_every_target_runs():
    done = python("-m", "tests.stress", "--cases", "2")
    assert done.returncode == 0, done.stdout + done.stderr
    targets = ["campaign", "scenario", "csv", "trace", "snapshot", "service"]
    assert re.findall(r"^(\w+): 2 cases", done.stdout, re.MULTILINE) == targets


def test_a_hang_a_crash_a_blow_up_and_a_leaked_error_are_faults():
    said = python("-c", PLANTED).stdout.splitlines()
    assert said == ["a hang True", "a crash True", "MemoryError True", "ValueError True"]
