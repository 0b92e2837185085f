"""Finished runs on disk, so that a study can resume."""

import hashlib
import sqlite3
from functools import cache
from pathlib import Path

import msgspec

from hoistway.inputs.errors import InputError
from hoistway.runtime.trace.format import zstd
from hoistway.snapshot import made_by
from hoistway.studies.jobs import Job, Sample

VERSION = 1
_APPLICATION = int.from_bytes(b"Hway", "big")


@cache
def _release() -> bytes:
    """The code itself counts, as a checkout changes without its version doing so."""
    digest, package = hashlib.sha256(repr(made_by()).encode()), Path(__file__).parents[1]
    for folder in (package, package / "actors", package / "runtime"):
        for path in sorted(folder.rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.digest()[:8]


class Store:
    """A run is filed under a digest of all that decides it, so one of another scenario or release is never found."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._base = base = sqlite3.connect(path, isolation_level=None, timeout=60)
        except sqlite3.Error as error:
            raise InputError(f"{path}: cannot keep a study's runs there: {error}") from None
        try:
            application, version = (
                base.execute(f"pragma {key}").fetchone()[0] for key in ("application_id", "user_version")
            )
            if application != _APPLICATION and base.execute("select count(*) from sqlite_master").fetchone()[0]:
                raise sqlite3.Error("it is some other database")
            if version > VERSION:
                raise sqlite3.Error(f"it has format {version}, and this release reads up to {VERSION}; upgrade")
            base.executescript(
                f"pragma journal_mode = wal; pragma synchronous = normal; pragma application_id = {_APPLICATION};"
                f" pragma user_version = {VERSION}; create table if not exists runs (key blob primary key, sample blob)"
            )
        except sqlite3.Error as error:
            base.close()
            raise InputError(f"{path}: cannot keep a study's runs there: {error}") from None

    def get(self, job: Job) -> Sample | None:
        try:
            row = self._base.execute("select sample from runs where key = ?", [_release() + job.digest()]).fetchone()
            return msgspec.msgpack.decode(zstd.decompress(row[0]), type=Sample) if row else None
        except (sqlite3.Error, zstd.ZstdError, msgspec.DecodeError, TypeError) as error:
            raise InputError(f"{self._path}: is damaged, so delete it and start again: {error}") from None

    def put(self, job: Job, sample: Sample) -> None:
        packed = zstd.compress(msgspec.msgpack.encode(sample), options={zstd.CompressionParameter.checksum_flag: 1})
        try:
            self._base.execute("insert or replace into runs values (?, ?)", [_release() + job.digest(), packed])
        except sqlite3.Error as error:
            raise OSError(f"{self._path}: cannot save a run: {error}") from None

    def close(self) -> None:
        self._base.close()
