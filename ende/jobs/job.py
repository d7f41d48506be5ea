"""A run into a file that can be killed at any moment, and resumed by the same command."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from filelock import FileLock, Timeout

from ende.backends.store import Store
from ende.console import note
from ende.data.formats import read_documents, write_documents
from ende.data.formats.registry import WRITTEN_SUFFIXES
from ende.data.types import Document
from ende.errors import EndeError
from ende.jobs.identity import Identity, content_digest
from ende.jobs.records import Records, not_ours
from ende.jobs.spool import Spool
from ende.jobs.state import state_folder
from ende.jobs.summary import Summary
from ende.method import Predictor


@contextmanager
def open_job(documents: Iterable[Document], out: Path, format: str | None, identity: Identity) -> Iterator[Job]:
    """The job's state lies in a hidden folder beside `out`. `identity` is all but the input that decides results."""
    out = out.resolve()
    folder = state_folder(out)
    if _holds_anything(out) and not folder.is_dir():
        raise not_ours(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        spool = Spool(documents, stack.enter_context(TemporaryFile(dir=out.parent)))
        store = stack.enter_context(closing(Store(folder / "state.sqlite")))
        try:
            stack.enter_context(FileLock(folder / "lock", timeout=0))
        except Timeout:
            raise EndeError(f"Another run is writing {out}. Wait for it, or choose another --out.") from None
        yield Job(spool, out, format, identity, folder, store)


class Job:
    def __init__(
        self, spool: Spool, out: Path, format: str | None, identity: Identity, folder: Path, store: Store
    ) -> None:
        self.out, self.folder, self.store = out, folder, store
        self._spool, self._format = spool, format
        # Other formats cannot be appended to, so they are made from the records at the end.
        self._direct = (format or WRITTEN_SUFFIXES.get(out.suffix.lower(), "jsonl")) == "jsonl"
        path = out if self._direct else folder / "records.jsonl"
        with self._staged([]):  # an unknown format is told before the work
            if out.is_dir() or not self._direct:
                self._check_out()
        self._claim({"input": spool.digest, "format": self._direct or format, **identity}, path)
        self._records = Records(path, store, folder / "retried.jsonl")

    @property
    def left(self) -> int:
        return self._spool.count - self._records.failed.count(0)

    def pending(self) -> Iterator[Document]:
        """The documents whose record failed, then those that have none."""
        failed = self._records.failed
        return (document for i, document in enumerate(self._spool) if i >= len(failed) or failed[i])

    def run(self, predictor: Predictor) -> Summary:
        """Finish the output. The summary covers earlier runs' records too."""
        if self.store.get("batches"):
            raise EndeError(f"A batch for {self.out} was submitted and not collected. Run `ende batch collect` first.")
        summary = self._records.kept
        if self._records.failed:
            note(f"Resuming {self.out.name}: {summary.statuses.total():,} texts are done, {self.left:,} are left.")
        results = summary.watch(predictor.extract_all(self.pending()) if self.left else (), self.left)
        self._records.replace_failed(results)
        self._records.append(results)
        if not self._direct:
            self._export()
        return summary

    def _claim(self, identity: Identity, records: Path) -> None:
        earlier = self.store.get("identity") or {}
        if earlier == identity:
            return
        # Only ende's own jobs have an index. Between two of those, a name that one lacks is an option not given.
        alike = ("index" in earlier) == ("index" in identity)
        names = [name for name in identity | earlier if alike or (name in identity and name in earlier)]
        changed = " and ".join(name for name in names if earlier.get(name) != identity.get(name))
        unfinished = self.store.get("batches") or (_holds_anything(records) and not self.store.get("exported"))
        if _holds_anything(self.out) and not earlier:
            raise not_ours(self.out)
        if _holds_anything(self.out) or unfinished:
            raise EndeError(
                f"{self.out} was begun with another {changed or 'method'}, and results are never mixed. "
                f"Choose another --out, or remove {self.out if _holds_anything(self.out) else self.folder}."
            )
        (self.folder / "records.jsonl").unlink(missing_ok=True)
        self.store.clear()
        self.store.put("identity", identity)

    def _check_out(self) -> None:
        if _holds_anything(self.out) and not self.store.get(f"file {content_digest(self.out)}"):
            raise not_ours(self.out)

    @contextmanager
    def _staged(self, documents: Iterable[Document]) -> Iterator[Path]:
        with TemporaryDirectory(dir=self.folder) as folder:
            write_documents(documents, staged := Path(folder, self.out.name), self._format)
            yield staged

    def _export(self) -> None:
        with self._staged(read_documents(self._records.path, "jsonl") if self._spool.count else []) as staged:
            self._check_out()
            self.store.put(f"file {content_digest(staged)}", 1)
            if self.out.is_dir():
                shutil.rmtree(self.out)
            staged.replace(self.out)
        self.store.put("exported", True)


def _holds_anything(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.exists() and path.stat().st_size > 0
