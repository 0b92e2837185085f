"""The command: runs cases from consecutive seeds, and reports each kind of fault once."""

import sys
import time
from collections import Counter
from itertools import count, islice
from pathlib import Path
from typing import Literal

import cyclopts

from tests.stress import campaign, scenarios, service, snapshots, tables, traces
from tests.stress.caps import Caps, capped

TARGETS = {
    "campaign": campaign.case,
    "scenario": scenarios.case,
    "csv": tables.case,
    "trace": traces.case,
    "snapshot": snapshots.case,
    "service": service.case,
}


def main(
    *targets: Literal[*TARGETS],
    seed: int = 1,
    minutes: float = 1.0,
    cases: int | None = None,
    seconds: float = Caps().seconds,
    megabytes: int = Caps().megabytes,
    keep: Path | None = None,
) -> None:
    """Exits with 1 if there is a fault.

    Parameters
    ----------
    targets: All of them, if none is named.
    seed: That of the first case.
    minutes: How long each target runs for.
    cases: Stop each target after this many.
    seconds: The cap on one case's time.
    megabytes: The cap on one case's address space.
    keep: A folder in which to leave each case's files.
    """
    faults = Counter()
    for target in targets or TARGETS:
        outcomes, began = Counter(), time.monotonic()
        for each in islice(count(seed), cases):
            verdict = capped(TARGETS[target], each, Caps(seconds, megabytes), keep and keep / f"{target}-{each}")
            outcomes["FAULT" if verdict.fault else verdict.outcome] += 1
            if verdict.fault:
                faults[kind := f"{target}: {verdict.outcome}"] += 1
                if faults[kind] == 1:
                    print(f"{kind}\n{verdict.fault}\nAgain: python -m tests.stress {target} --seed {each} --cases 1\n")
            if time.monotonic() - began > 60 * minutes:
                break
        tally = ", ".join(f"{number:,} {outcome}" for outcome, number in outcomes.most_common())
        print(f"{target}: {outcomes.total():,} cases in {(time.monotonic() - began) / 60:.1f} min: {tally}")
    for kind, number in faults.most_common():
        print(f"{number:6,} of {kind}")
    sys.exit(bool(faults))


sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
cyclopts.run(main)
