"""What the workbench remembers beside the pool. None of it is an annotation, so the pool holds none of it."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from ende.annotation.pool_file import write_durably
from ende.errors import EndeError

Guess = list[tuple[int, int, str]]  # each entity's start, end and type


class Notes(BaseModel):
    version: Literal[1] = 1
    types: dict[str, str] = {}  # with their descriptions, in the order of their keys on the page
    renamed: dict[str, str] = {}  # from each former name to today's
    dropped: list[str] = []  # types that were removed, which an index or --types must not bring back unasked
    terms: dict[str, str | None] = {}  # the type that each always has, or None if it is never an entity
    forgotten: list[str] = []  # terms whose rule was removed, though an index may still hold it
    skipped: list[str] = []  # keys of sentences
    withdrawn: dict[str, str] = {}  # texts by key: they have left the pool, though an index may still hold them
    guesses: dict[str, Guess | None] = {}  # for each sentence ever accepted, what was shown the first time
    unchecked: dict[str, list[str]] = {}  # for a type, the sentences that were accepted before it existed

    @staticmethod
    def path_beside(pool: Path) -> Path:
        return pool.with_suffix(".workbench")

    @classmethod
    def load(cls, pool: Path) -> Notes:
        path = cls.path_beside(pool)
        try:
            return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        except ValidationError:
            raise EndeError(
                f"{path}: these are not notes that this version of the workbench wrote. Move the file away: "
                "it holds types, terms and skipped sentences, but no annotations."
            ) from None

    def save(self, pool: Path) -> None:
        write_durably(self.path_beside(pool), self.model_dump_json())

    def rename(self, old: str, new: str) -> None:
        def current(name: str) -> str:
            return new if name == old else name

        self.types = {current(name): description for name, description in self.types.items()}
        self.renamed = {former: current(name) for former, name in self.renamed.items() if former != new} | {old: new}
        self.dropped = [name for name in self.dropped if name != new]
        self.terms = {term: name and current(name) for term, name in self.terms.items()}
        self.unchecked = {current(name): keys for name, keys in self.unchecked.items()}
        self.guesses = {
            key: guess and [(start, end, current(name)) for start, end, name in guess]
            for key, guess in self.guesses.items()
        }

    def drop(self, type: str) -> None:
        self.types.pop(type, None)
        self.unchecked.pop(type, None)
        self.dropped = [*(name for name in self.dropped if name != type), type]
        self.forgotten += [term for term, name in self.terms.items() if name == type]
        self.terms = {term: name for term, name in self.terms.items() if name != type}
