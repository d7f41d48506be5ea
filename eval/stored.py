"""Figures in eval/results, kept as soon as they are measured."""

import json
from pathlib import Path


class Results:
    def __init__(self, name: str) -> None:
        self._path = Path(__file__).parent / "results" / f"{name}.json"

    def read(self) -> dict[str, dict]:
        return json.loads(self._path.read_text()) if self._path.exists() else {}

    def add(self, task: str, rows: dict) -> None:
        results = self.read()
        results[task] = results.get(task, {}) | rows
        lines = (f"{json.dumps(task)}: {json.dumps(rows)}" for task, rows in results.items())
        self._path.with_suffix(".part").write_text("{\n" + ",\n".join(lines) + "\n}\n")
        self._path.with_suffix(".part").replace(self._path)


def timings(name: str) -> Results:
    """A file for each kind of processor, since its vector instructions change even the ratios."""
    from torch.backends.cpu import get_cpu_capability

    return Results(f"{name}-{get_cpu_capability().lower()}")
