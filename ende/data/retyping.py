"""Upkeep of a pool's types: renaming and dropping them, and noticing one that is mistyped."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from shlex import quote

from ende.data.formats.documents import type_name
from ende.data.formats.place import Place
from ende.data.types import Document, Sentence, in_reading_order
from ende.errors import EndeError

_ALIKE = 0.75  # as difflib has it: "persn" and "person" score 0.91, "cell_line" and "cell_type" 0.67
_SHORTEST = 4  # letters: short names such as DNA and RNA are alike without being mistakes


@dataclass(frozen=True)
class Retyping:
    rename: Mapping[str, str] = field(default_factory=dict)
    drop: Collection[str] = ()

    def __post_init__(self) -> None:
        for new in self.rename.values():
            type_name(Place("--rename"), new)
        if both := set(self.rename) & set(self.drop):
            raise EndeError(f"{min(both)!r} is both renamed and dropped. Choose one.")

    @classmethod
    def of_flags(cls, renames: Iterable[str] | None, drops: Iterable[str] | None) -> Retyping:
        rename: dict[str, str] = {}
        for pair in renames or ():
            old, _, new = (part.strip() for part in pair.partition("="))
            if not old or not new:
                raise EndeError(f"--rename takes OLD=NEW, not {pair!r}.")
            if rename.setdefault(old, new) != new:
                raise EndeError(f"--rename gives {old!r} two new names. Choose one.")
        return cls(rename, [name.strip() for name in drops or ()])

    def check(self, types: Collection[str]) -> None:
        """A name that matches none of `types` is a slip, which would otherwise change nothing."""
        for name in (*self.rename, *self.drop):
            if name not in types:
                raise EndeError(
                    f"There is no type {name!r} to rename or drop. The types are: {', '.join(sorted(types))}."
                )

    def apply[Annotated: (Document, Sentence)](self, annotated: Annotated) -> Annotated:
        if not any(entity.type in self.rename or entity.type in self.drop for entity in annotated.entities):
            return annotated
        kept = (entity for entity in annotated.entities if entity.type not in self.drop)
        renamed = (replace(entity, type=self.rename.get(entity.type, entity.type)) for entity in kept)
        return replace(annotated, entities=in_reading_order(renamed))

    def apply_to_descriptions(self, descriptions: Mapping[str, str]) -> dict[str, str]:
        """A type that is merged into another leaves that one's description as it is."""
        kept = {name: text for name, text in descriptions.items() if name not in self.drop}
        renamed = {self.rename[name]: text for name, text in kept.items() if name in self.rename}
        unchanged = {name: text for name, text in kept.items() if name not in self.rename}
        return renamed | {name: text or renamed.get(name, "") for name, text in unchanged.items()}


def typo_notes(new_types: Iterable[str], known: Collection[str]) -> list[str]:
    """A message for each new type that looks like a known one."""
    by_case = {name.casefold(): name for name in known}
    notes = []
    for name in sorted(set(new_types) - set(known)):
        cutoff = _ALIKE if len(name) >= _SHORTEST else 1
        abbreviated = (one for one in by_case if _abbreviates(one, name.casefold()))
        if like := next(iter(get_close_matches(name.casefold(), by_case, 1, cutoff)), None) or next(abbreviated, None):
            notes.append(
                f"note: the new type {name!r} looks like the index's {by_case[like]!r}. "
                f"If they are one, run build-index with --add --rename {quote(f'{name}={by_case[like]}')}."
            )
    return notes


def _abbreviates(one: str, other: str) -> bool:
    """As "per" and "person" do each other."""
    short, long = sorted((one, other), key=len)
    return len(short) >= _SHORTEST - 1 and long.isalpha() and long.startswith(short)
