"""JSON values by key, in one SQLite file that only its owner can read and that survives a kill."""

import hashlib
import json
import sqlite3
import threading
from pathlib import Path
from typing import Any

from ende.errors import EndeError


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:32]


class Store:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)  # SQLite gives its journal the same mode
        self._path, self._lock = path, threading.Lock()
        self._database = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
        self._run("PRAGMA journal_mode = WAL")
        self._run("PRAGMA synchronous = NORMAL")
        self._run("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID")

    def get(self, key: str) -> Any:
        rows = self._run("SELECT value FROM entries WHERE key = ?", key)
        return json.loads(rows[0][0]) if rows else None

    def put(self, key: str, value: Any) -> None:
        self._run("INSERT OR REPLACE INTO entries VALUES (?, ?)", key, json.dumps(value))

    def clear(self) -> None:
        self._run("DELETE FROM entries")

    def close(self) -> None:
        self._database.close()

    def _run(self, statement: str, *values: str) -> list[Any]:
        try:
            with self._lock:
                return self._database.execute(statement, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise EndeError(f"{self._path}: {error}. If the disk is not full, remove this file.") from None
