"""Where a command's runs are made and saved, and how far they have got."""

import hashlib
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs
from cyclopts import Parameter

from hoistway.cli.terminal import say
from hoistway.inputs.errors import InputError
from hoistway.studies import Progress
from hoistway.studies.runner import Where


@Parameter(name="*")
@dataclass(frozen=True)
class Placing:
    workers: int | None = None
    """Processes to use; by default every core, if the work is long enough."""
    cluster: str | None = None
    """The address of a dask.distributed scheduler to use instead."""
    save: Path | None = None
    """Keep finished runs in this file, and reuse any that are there."""

    @contextmanager
    def where(self, output: Path | None) -> Iterator[Where]:
        """Unless told where, runs are saved in the user's cache until the command has succeeded."""
        if self.save and output and self.save.resolve() == output.resolve():
            raise InputError(f"{output}: --save needs a file of its own")
        save, resumed = self.save or _scratch_store(), [0]
        with ExitStack() as stack:
            show = stack.enter_context(_progress_bar())

            def note(progress: Progress) -> None:
                resumed[0] = progress.resumed
                show(progress)

            try:
                yield Where(workers=self.workers, cluster=self.cluster, save=save, progress=note)
            except KeyboardInterrupt:
                stack.close()
                if save:
                    say("finished runs are saved, and the same command carries on from them")
                raise
            except InputError:
                self._discard(save)
                raise
        if resumed[0]:
            say(f"{resumed[0]:,} runs were saved already, and were not repeated")
        self._discard(save)

    def _discard(self, save: Path | None) -> None:
        if save and not self.save:
            save.unlink(missing_ok=True)


HERE = Placing()


def _scratch_store() -> Path | None:
    """One for each command in each folder. How many workers it has makes no difference."""
    words = re.sub(r"--(workers|cluster)[= ]\S+ ?", "", " ".join(sys.argv[1:])).strip()
    name = hashlib.sha256(ascii((Path.cwd(), words)).encode()).hexdigest()[:20]
    try:
        return platformdirs.user_cache_path("hoistway", ensure_exists=True) / f"{name}.study"
    except OSError as error:
        say(f"finished runs will not be saved ({error.strerror}); --save FILE says where to")
        return None


@contextmanager
def _progress_bar() -> Iterator[Any]:
    if not sys.stderr.isatty():
        yield id
        return
    from rich import progress
    from rich.console import Console

    columns: Iterable[Any] = (
        "Runs",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda now: bar.update(task, completed=now.done, total=now.total)
