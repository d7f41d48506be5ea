"""Frozen models by name: exported on first use, then opened from the user's cache folder without torch."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from filelock import FileLock

from ende.console import note
from ende.runtime.cores import in_parallel, usable_cores
from ende.runtime.definition import Definition
from ende.runtime.downloads import revision_of, unusable
from ende.runtime.export_cache import cache_stem, mark_used, remove_unused
from ende.runtime.graphs import Graph, open_graph, store_graph
from ende.runtime.pieces import PieceTokenizer

_LONE_BATCHES = 3  # a command that runs a model once or twice would lose more by opening it again
_LARGE_BYTES = 100_000_000  # in a smaller model, threads wait for each other longer than they work
_MOST_SHARING_THREADS = 8

# These are closed before a fork: the child would lack their threads, and wait for them when it exits.
_threaded: WeakKeyDictionary[FrozenModel, Graph] = WeakKeyDictionary()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_threaded.clear)


class FrozenModel:
    """Its graph is opened when it is first run: some callers want only the tokenizer."""

    def __init__(self, open_with_threads: Callable[[int], Graph], metadata: dict[str, Any], device: str) -> None:
        self._open, self.metadata, self.device = open_with_threads, metadata, device
        self._lone_batches = 0

    @cached_property
    def run(self) -> Graph:
        """On one core."""
        return self._open(1)

    @cached_property
    def tokenizer(self) -> PieceTokenizer:
        return PieceTokenizer(self.metadata)

    def run_all[T](
        self, batches: Sequence[T], inputs: Callable[[T], Sequence[np.ndarray]]
    ) -> Iterator[tuple[T, list[np.ndarray]]]:
        """Each batch with its outputs, in order, using every core."""
        run = self._for_lone_batch() if len(batches) == 1 else self.run
        return in_parallel(lambda batch: (batch, run(*inputs(batch))), batches, self.device)

    def _for_lone_batch(self) -> Graph:
        """A large model that keeps getting single sentences is opened again, with threads that share each one."""
        self._lone_batches += 1
        threads = min(usable_cores(), _MOST_SHARING_THREADS) if self.device == "cpu" else 1
        if threads == 1 or self._lone_batches < _LONE_BATCHES or self.metadata.get("bytes", 0) < _LARGE_BYTES:
            return self.run
        graph = _threaded.get(self) or self._open(threads)
        _threaded[self] = graph
        return graph


@lru_cache(maxsize=8)
def load_frozen(definer: str, name: str, device: str, revision: str | None = None, **options: Any) -> FrozenModel:
    """`definer` is "module:function", from a name and `options` to a `Definition`. It is imported only to export.

    `revision` is the commit of the hub's model that `name` is, or that the weights in the file `name` adapt.
    """
    revision = revision or revision_of(name)
    define = partial(_define, definer, name, revision, options)
    if device != "cpu":
        from ende.runtime.export import as_graph

        definition = define()
        run = as_graph(definition.module, device, reduced_precision=definition.int8)
        return FrozenModel(lambda _: run, definition.metadata, device)
    stem = cache_stem(definer, f"{_weights_version(name)} {revision} {options}")
    graph, metadata = stem.with_suffix(".onnx"), stem.with_suffix(".json")
    if not metadata.exists():
        stem.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(stem.with_suffix(".lock")):
            if not metadata.exists():
                remove_unused(stem.parent)
                note(f"Preparing {Path(name).name} for this machine (once).")
                _export(define(), graph, metadata)
    mark_used(stem)
    return FrozenModel(partial(open_graph, graph), json.loads(metadata.read_bytes()), device)


def _export(definition: Definition, graph: Path, metadata: Path) -> None:
    from ende.runtime.export import export

    exported = export(definition.module, definition.example, definition.int8)
    store_graph(exported, graph)
    # The metadata comes last and whole, so it marks a finished export.
    part = metadata.with_suffix(".part")
    part.write_text(json.dumps(definition.metadata | {"bytes": len(exported)}), encoding="utf-8")
    part.replace(metadata)


def _define(definer: str, name: str, revision: str | None, options: Mapping[str, Any]) -> Definition:
    module, function = definer.split(":")
    define: Callable[..., Definition] = getattr(import_module(module), function)
    try:
        return define(name, revision, **options) if revision else define(name, **options)
    except (OSError, ValueError) as error:
        raise unusable(name, error) from error


def _weights_version(name: str) -> str:
    if os.path.isfile(name):  # noqa: PTH113 (it tolerates names too long to be paths)
        return hashlib.sha256(Path(name).read_bytes()).hexdigest()
    if os.path.isdir(name):  # noqa: PTH112
        files = sorted(path for path in Path(name).resolve().rglob("*") if path.is_file())
        return str([(path, path.stat().st_size, path.stat().st_mtime_ns) for path in files])
    return name
