import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

from hoistway.actors.dispatch import STRATEGIES

_steady = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=30, derandomize=True, **_steady)
settings.register_profile("long", max_examples=3000, derandomize=False, **_steady)
settings.load_profile("quick")

# The tests start well over a hundred processes. None should compile the package again, or start BLAS's threads.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.fixture(params=list(STRATEGIES))
def dispatcher(request):
    return request.param


@pytest.fixture
def command(tmp_path):
    """Runs `hoistway` in a process of its own, in the test's folder."""

    def run(*arguments, **options):
        words = [sys.executable, "-m", "hoistway", *map(str, arguments)]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=120, **options)

    return run


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
