"""The accepted sentences on disk. The file is replaced whole, so whenever it is read, `build-index` can read it."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from ende.annotation.cards import key_of
from ende.data.formats import from_record, to_record
from ende.data.formats.documents import is_labelled
from ende.data.formats.jsonl import dumps
from ende.data.retyping import Retyping
from ende.data.types import Document
from ende.errors import EndeError


def write_durably(path: Path, content: str) -> None:
    """After a kill or a power cut, the file is the old one or the new one."""
    path = path.resolve()
    scratch = path.with_name(f".{path.name}.new")
    try:
        with scratch.open("wb") as file:
            if path.exists():
                shutil.copymode(path, scratch)
            file.write(content.encode())
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
        if os.name == "posix":  # the new name is on disk only once its folder is
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
    except OSError as error:
        raise EndeError(f"{path}: this was not saved: {error.strerror}. Mend that, and try again.") from None


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Two workbenches on one pool would each overwrite the other's sentences."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path.with_name(f".{path.name}.lock")).acquire(blocking=False)
    except Timeout:
        raise EndeError(f"{path}: another `ende annotate` has this pool open. Use its page, or stop it.") from None
    with lock:
        yield


class _Entry(NamedTuple):
    key: str
    document: Document
    line: str  # as it was read, so that the user's own records stay as they are

    @classmethod
    def of(cls, document: Document) -> _Entry:
        return cls(key_of(document.text), document, dumps(to_record(document)))


class PoolFile:
    def __init__(self, path: Path) -> None:
        if path.suffix.lower() != ".jsonl" or path.is_dir():
            raise EndeError(
                f"{path}: the pool is a JSON Lines file. Give --pool a name that ends in .jsonl. "
                "To start from other annotations, make it with `ende convert`."
            )
        self.path = path
        self.documents: dict[str, Document] = {}  # by key, in the file's order; replaced at each change
        self._entries: list[_Entry] = []
        self._stamp: tuple[int, int] | None = None
        self.refresh()

    def refresh(self) -> bool:
        """Reads the file if somebody else has changed it, and says whether they had."""
        stamp = self._stamp_on_disk()
        if stamp in (None, self._stamp):  # a file that has gone is written again from memory
            return False
        try:
            lines = self.path.read_text(encoding="utf-8-sig").split("\n")
        except UnicodeDecodeError:
            raise EndeError(f"{self.path}: this is not UTF-8 text. Save it as UTF-8.") from None
        self._hold(
            [_read(line, f"{self.path}:{number}") for number, line in enumerate(lines, 1) if line.strip()], stamp
        )
        return True

    def put(self, document: Document) -> None:
        """In the place of any record of the same sentence, or else at the end."""
        new = _Entry.of(document)
        position = next((i for i, entry in enumerate(self._entries) if entry.key == new.key), len(self._entries))
        others = [entry for entry in self._entries if entry.key != new.key]
        self._write([*others[:position], new, *others[position:]])

    def remove(self, key: str) -> None:
        self._write([entry for entry in self._entries if entry.key != key])

    def rename(self, names: Mapping[str, str]) -> None:
        entries = []
        for entry in self._entries:
            changed = Retyping(names).apply(entry.document)
            entries.append(entry if changed == entry.document else _Entry.of(changed))
        self._write(entries)

    def _write(self, entries: list[_Entry]) -> None:
        write_durably(self.path, "".join(f"{entry.line}\n" for entry in entries))
        self._hold(entries, self._stamp_on_disk())

    def _hold(self, entries: list[_Entry], stamp: tuple[int, int] | None) -> None:
        self._entries, self._stamp = entries, stamp
        self.documents = {entry.key: entry.document for entry in entries}

    def _stamp_on_disk(self) -> tuple[int, int] | None:
        if not self.path.exists():
            return None
        status = self.path.stat()
        return status.st_mtime_ns, status.st_size


def _read(line: str, place: str) -> _Entry:
    remedy = "The workbench adds only to ende's own JSON Lines. Write that with `ende convert`, or name a new --pool."
    try:
        record = json.loads(line)
    except ValueError, RecursionError:
        raise EndeError(f"{place}: this line is not a JSON record. {remedy}") from None
    document = from_record(record, place)
    if "entities" not in record or not is_labelled(document):
        raise EndeError(f'{place}: this record has no "entities". {remedy}')
    return _Entry(key_of(document.text), document, line)
