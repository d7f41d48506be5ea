"""What a pool has shown about reading its kind of text: where words are parted, and which breaks are none.

Each is known at two levels. The very word, or pair of words, always counts, so that an annotated mention stays in reach
in its own text. Its kind counts if the pool's mentions treat that kind so often enough.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import regex

from ende.text.breaks import Break

WORD_HYPHEN, CODE_HYPHEN = "hyphen before a word", "hyphen in a code"
ENDING, BEGINNING = "ending", "beginning"
_LONGEST_AFFIX = 3  # letters, as in the particles of Korean or Arabic
_LONGEST_PARTED_WORD = 60
_ADDRESS = regex.compile(r"://|@|^www\.")
_WORD_PART = regex.compile(r"\p{L}+(?:-|$)")


@dataclass(frozen=True)
class Conventions:
    parted_kinds: frozenset[str] = frozenset({WORD_HYPHEN})  # see `joints`
    parted_words: dict[str, list[int]] = field(default_factory=dict)  # each with the positions of its cuts
    crossed_breaks: frozenset[str] = frozenset()  # see `break_names`
    keeps_footnotes: bool = False  # what looks like a footnote's mark is part of some mention
    widest: int = 0  # tokens in the longest mention

    def serialise(self) -> bytes:
        return json.dumps(vars(self), default=sorted, sort_keys=True).encode()

    @classmethod
    def parse(cls, stored: bytes) -> Conventions:
        fields = json.loads(stored)
        for name in ("parted_kinds", "crossed_breaks"):
            fields[name] = frozenset(fields[name])
        return cls(**fields)

    def cuts(self, word: str) -> list[int]:
        """Where a token is parted, in order."""
        of_kind = {position for position, kind in joints(word) if kind in self.parted_kinds}
        return sorted(of_kind.union(self.parted_words.get(word, ())))

    def joined_with(self, other: Conventions) -> Conventions:
        words = {word: sorted({*cuts, *self.parted_words.get(word, ())}) for word, cuts in other.parted_words.items()}
        return Conventions(
            self.parted_kinds | other.parted_kinds,
            self.parted_words | words,
            self.crossed_breaks | other.crossed_breaks,
            self.keeps_footnotes or other.keeps_footnotes,
            max(self.widest, other.widest),
        )


def joints(word: str) -> Iterator[tuple[int, str]]:
    """The places inside a token at which others like it could be parted too, each with its kind."""
    if len(word) > _LONGEST_PARTED_WORD or _ADDRESS.search(word):
        return
    for position in range(1, len(word)):
        left, right = word[position - 1], word[position]
        if "-" in (left, right):
            after_hyphen = position if left == "-" else position + 1
            yield position, WORD_HYPHEN if _WORD_PART.match(word, after_hyphen) else CODE_HYPHEN
        elif not (left.isalnum() and right.isalnum()):
            yield position, f"mark {right if left.isalnum() else left}"
        elif _shape(left) != _shape(right) and not (left.isupper() and right.islower()):
            yield position, f"change {_shape(left)}{_shape(right)}"
        elif left.isalpha():
            if len(word) - position <= _LONGEST_AFFIX:
                yield position, f"{ENDING} {word[position:]}"
            if position <= _LONGEST_AFFIX:
                yield position, f"{BEGINNING} {word[:position]}"


def break_names(found: Break, words: Sequence[str], position: int) -> tuple[str, str, str]:
    """The break before a token by its kind, by the shapes of the words around it, and by those words."""
    is_after_mark = position > 1 and not words[position - 1][0].isalnum()
    before = words[position - 2 if is_after_mark else position - 1]
    shapes = f"{found.kind} {_shape(before[0])} {_shape(words[position][0])}"
    return found.kind, shapes, f"between {before} {words[position]}"


def _shape(character: str) -> str:
    if character.isalpha():
        return "A" if character.isupper() else "a"
    return "0" if character.isdigit() else "."
