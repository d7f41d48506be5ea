"""An index on disk.

The manifest names one data folder. A build writes a new one beside it and then replaces the manifest, which is a
single atomic step: whenever it stops, the folder holds the old index or the new.
"""

import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from ende.errors import EndeError
from ende.index.contents import Index
from ende.index.manifest import FORMAT, VERSION, Manifest, format_1_fingerprint
from ende.index.tables import STATES

MANIFEST, _LOCK = "manifest.json", ".lock"
_DATA = re.compile(r"data-[0-9a-f]{32}")
_REBUILD = "Build it again with `ende build-index`."


class _Files(Mapping[str, bytes]):
    """Read and checked at once, so that a later build cannot take them from under a running program.

    The states, by far the largest, are read only on demand: most runs need none.
    """

    def __init__(self, folder: Path, digests: Mapping[str, str]) -> None:
        self._folder, self._digests = folder.absolute(), digests
        self._read = {name: self._checked(name) for name in digests if not name.startswith(STATES)}

    def __getitem__(self, name: str) -> bytes:
        if name not in self._digests:
            raise KeyError(name)
        return self._read[name] if name in self._read else self._checked(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._digests)

    def __len__(self) -> int:
        return len(self._digests)

    def _checked(self, name: str) -> bytes:
        path = self._folder / Path(name).name
        content = path.read_bytes() if path.is_file() else None
        if content is None or hashlib.sha256(content).hexdigest() != self._digests.get(name):
            fault = "missing" if content is None else "not as it was written"
            raise EndeError(f"{self._folder.parent}: the index is damaged: {path.name} is {fault}. {_REBUILD}")
        return content


def is_index(folder: Path) -> bool:
    """Whole or damaged."""
    return any(_DATA.fullmatch(path.name) for path in folder.glob("data-*")) or (
        (folder / MANIFEST).is_file() and FORMAT.encode() in (folder / MANIFEST).read_bytes()
    )


def load(folder: Path, device: str = "cpu") -> Index:
    """In any format. Of an older one only the pool, labels and settings can be used: see `building.migration`."""
    if not ((folder / MANIFEST).is_file() and is_index(folder)):
        raise EndeError(f"{folder}: no ende index here. Build one with `ende build-index POOL --index {folder}`.")
    try:
        stored = json.loads((folder / MANIFEST).read_bytes())
        if stored["version"] > VERSION:
            raise EndeError(
                f"{folder}: this index has format {stored['version']}, and ende reads up to {VERSION}. Upgrade ende."
            )
        if stored["version"] == 1:
            stored["first_fingerprint"] = format_1_fingerprint(stored)
        manifest, data = TypeAdapter(Manifest).validate_python(stored), folder / Path(stored["data"]).name
    except ValueError, KeyError, TypeError, ValidationError:
        raise EndeError(f"{folder}: the index is damaged: {MANIFEST} cannot be read. {_REBUILD}") from None
    return Index(manifest, _Files(data, manifest.files), device)


@contextmanager
def reserved(folder: Path, flag: str = "--index") -> Iterator[None]:
    """Holds the folder for one build. Any refusal comes before the work."""
    if folder.exists() and not (
        folder.is_dir() and (is_index(folder) or {p.name for p in folder.iterdir()} <= {_LOCK})
    ):
        raise EndeError(f"{folder} exists and is not an ende index, so it is left alone. Choose another {flag}.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise EndeError(
            f"{folder}: another build is writing this index. Wait for it, or choose another {flag}."
        ) from None
    with lock:
        yield


def save(index: Index, folder: Path) -> None:
    """Into a `reserved` folder."""
    data = folder / f"data-{uuid.uuid4().hex}"
    manifest = {"format": FORMAT, "data": data.name, **asdict(index.manifest)}
    try:
        data.mkdir()
        for name, content in {**index.files, MANIFEST: json.dumps(manifest, indent=1).encode()}.items():
            with (data / name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        (data / MANIFEST).replace(folder / MANIFEST)
    except OSError as error:
        shutil.rmtree(data, ignore_errors=True)
        raise EndeError(
            f"{folder}: cannot write the index: {error.strerror}. Any index that was there is whole."
        ) from None
    for stale in folder.glob("data-*"):
        if stale != data and _DATA.fullmatch(stale.name):
            shutil.rmtree(stale)
