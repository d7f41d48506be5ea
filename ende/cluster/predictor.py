"""Documents out to the workers through Ray Data, and results back in their order."""

import logging
import pickle
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from ende.cluster.attempts import start_ledger
from ende.cluster.connection import connected
from ende.cluster.worker import COLUMN, Outcome, Task, Worker
from ende.console import note
from ende.data.types import Document
from ende.errors import EndeError
from ende.index.contents import Index
from ende.index.tables import STATES
from ende.jobs.identity import run_identity, worker_identity
from ende.settings import RunSettings

BLOCK_CHARACTERS = 16_000  # about a hundred sentences: some seconds of work, which is all that a dying worker loses


class RayPredictor:
    def __init__(self, index: Index, settings: RunSettings, address: str, workers: int | None) -> None:
        self.counts: Counter[str] = Counter()
        self.identity = run_identity(index.fingerprint, settings)
        needed = [name for name in index.files if settings.retriever == "semantic" or not name.startswith(STATES)]
        files = {name: index.files[name] for name in needed}
        self._task = Task(index.manifest, files, settings, worker_identity(index.fingerprint, settings))
        self._address, self._workers = address, workers

    def extract_all(self, documents: Iterable[Document]) -> Iterator[Document]:
        told = set()
        with connected(self._address, self._workers):
            for outcome in self._outcomes(documents):
                for line in outcome.notes.splitlines():
                    if line not in told:
                        told.add(line)
                        note(line)
                self.counts += outcome.counts
                yield from outcome.documents
                if outcome.error:
                    raise EndeError(outcome.error)

    def _outcomes(self, documents: Iterable[Document]) -> Iterator[Outcome]:
        import pyarrow
        import ray.data

        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars, context.execution_options.preserve_order = False, True
        context.max_consecutive_actor_init_deaths = 3  # Ray restarts a worker that dies later, but not one as it starts
        # The object store spills to disk, so a corpus need not fit in memory.
        stored = [ray.put(pyarrow.table({COLUMN: [pickle.dumps(block)]})) for block in enumerate(blocks(documents))]
        if not stored:
            return
        workers, share = self._share(ray.cluster_resources())
        results = ray.data.from_arrow_refs(stored).map_batches(
            Worker,
            fn_constructor_args=(ray.put(self._task), start_ledger()),
            batch_size=None,
            compute=ray.data.ActorPoolStrategy(size=min(workers, len(stored))),
            **share,
        )
        try:
            for batch in results.iter_batches(batch_size=None, prefetch_batches=0):
                yield from map(pickle.loads, batch[COLUMN])
        except ray.exceptions.RayError as error:
            cause = str(error).strip().rpartition("\n")[2]
            raise EndeError(f"Ray gave up: {cause} Check that each node has this version of ende.") from None

    def _share(self, cluster: dict[str, float]) -> tuple[int, dict[str, Any]]:
        """How many workers, and what each holds: a GPU where there are any, or else a core."""
        if self._task.settings.device != "cpu" and cluster.get("GPU"):
            return self._workers or int(cluster["GPU"]), {"num_cpus": 1, "num_gpus": 1}
        return self._workers or max(int(cluster.get("CPU", 0)), 1), {"num_cpus": 1}


def blocks(documents: Iterable[Document]) -> Iterator[list[Document]]:
    block, size = [], 0
    for document in documents:
        block.append(document)
        size += len(document.text) + 1
        if size >= BLOCK_CHARACTERS:
            yield block
            block, size = [], 0
    if block:
        yield block
