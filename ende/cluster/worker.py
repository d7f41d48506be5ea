"""One worker's part: it loads the models once, then turns blocks of documents into blocks of results."""

import pickle
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ende.building.models import check_models
from ende.cluster.attempts import attempt
from ende.console import console
from ende.data.types import Document
from ende.errors import EndeError
from ende.extractor import Extractor
from ende.index.contents import Index
from ende.index.manifest import Manifest
from ende.jobs.identity import Identity, worker_identity
from ende.runtime.devices import pick_device
from ende.settings import RunSettings

COLUMN = "block"  # a row holds a whole block, so that users' fields need no Arrow type
_TRIES = 2  # for a block, then for each of its documents alone: one death may be no fault of the text
_MOST_DEATHS = 12  # on one block, after which the cause is not its texts


@dataclass(frozen=True)
class Task:
    """The index travels with it, so workers need no shared disk."""

    manifest: Manifest
    files: dict[str, bytes]
    settings: RunSettings
    identity: Identity


@dataclass
class Outcome:
    documents: list[Document] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    notes: str = ""
    error: str | None = None  # as a value: Ray would write an exception, and the text that it quotes, to its logs


class Worker:
    def __init__(self, task: Any, ledger: Any) -> None:
        """These are Ray's references to a `Task` and a `Ledger`."""
        self._task, self._ledger = task, ledger

    def __call__(self, batch: dict[str, Any]) -> dict[str, list[bytes]]:
        return {COLUMN: [pickle.dumps(self._extract(*pickle.loads(block))) for block in batch[COLUMN]]}

    def _extract(self, number: int, documents: list[Document]) -> Outcome:
        outcome = Outcome()
        with console.capture() as said:
            try:
                with attempt(self._ledger, number) as deaths:
                    if deaths >= _MOST_DEATHS:
                        raise EndeError(
                            f"Ray's workers died {deaths} times on one block of texts. They may lack memory: "
                            "try fewer --workers."
                        )
                    before = self._extractor.counts.copy()
                    if deaths < _TRIES:
                        outcome.documents.extend(self._extractor.extract_all(documents))
                    else:
                        outcome.documents.extend(self._alone((number, i), one) for i, one in enumerate(documents))
                    outcome.counts = self._extractor.counts - before
            except (EndeError, OSError) as error:
                outcome.error = str(error)
        outcome.notes = said.get()
        return outcome

    def _alone(self, position: tuple[int, int], document: Document) -> Document:
        """One at a time, the document that kills its worker shows itself, and its neighbours are saved."""
        with attempt(self._ledger, position) as deaths:
            if deaths >= _TRIES:
                error = "Each Ray worker that took this text died, perhaps for lack of memory."
                return replace(document, entities=(), annotated=True, status="failed", error=error)
            [result] = self._extractor.extract_all([document])
            return result

    @cached_property
    def _extractor(self) -> Extractor:
        import ray

        task: Task = ray.get(self._task)
        index = Index(task.manifest, task.files, pick_device(task.settings.device))
        # A worker with other templates would mix results, and one with another OPENAI_BASE_URL would send text there.
        own = worker_identity(index.fingerprint, task.settings)
        if differing := [name for name in task.identity if own.get(name) != task.identity[name]]:
            raise EndeError(f"A Ray worker has another {' and '.join(differing)} than this machine. Make them alike.")
        extractor = Extractor(index, task.settings)
        check_models(index, extractor.encoder)
        return extractor
