"""The view of a text that the models read, and the way back from it to the user's own characters."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import regex

from ende.data.types import Offsets, origin_of
from ende.text.tokens import UNSPACED

IsWord = Callable[[str], bool]  # whether a model's vocabulary holds a word whole
Edit = tuple[int, int, str]  # the characters from a start to an end, and what stands for them

LINE_END = r"(?:\r\n|[\n\r\v\f\x85\u2028\u2029])"
_WRAP = rf"[ \t]*{LINE_END}[ \t]*(?:>[> ]*)?"
# Joiners are spelling in Persian, Indic scripts and emoji, so they go only after a letter of an alphabet.
_INVISIBLE = r"(?:[\p{Cf}\x00--[\u200c\u200d]]|(?<=[\p{Latin}\p{Greek}\p{Cyrillic}\d\s])[\u200c\u200d])"
# The marks of footnotes, and Markdown's for bold type and code.
_FOOTNOTE = r"""(?<=\p{L}{3}|[.,;:!?)\]"”])
    \[(?:\d{1,3}(?:[,–-]\ ?\d{1,3})*|[a-z]|note\ \d+|citation\ needed)\](?![(\p{Ll}-])
    | (?<=\p{Ll}{3}[.,;:]?|\p{Lu}\p{Ll}{2})[⁰¹²³⁴-⁹†‡]+(?:[,˒][⁰¹²³⁴-⁹]+)*(?![⁺⁻])
    | (?<![\w*])\*\*(?=[^\s*]) | (?<=[^\s*])\*\*(?![\w*]) | (?<![\w`])`(?=[^\s`]) | (?<=[^\s`])`(?![\w`])"""
FOOTNOTE = regex.compile(_FOOTNOTE, regex.VERBOSE | regex.VERSION1)
BROKEN_WORD = regex.compile(rf"(?<=\w)[-‐‑]{_WRAP}(?=\w)")
_NOISE = regex.compile(
    rf"""(?P<broken>{BROKEN_WORD.pattern}) | \xad{_WRAP}(?=\w) | {_INVISIBLE}
    | (?<=[\r\n]|\A)>[>\ ]*(?<=\ |>(?=[\r\n])) | (?P<footnote>{_FOOTNOTE}) | (?P<plain>[ﬀ-ﬆ‐‑])""",
    regex.VERBOSE | regex.VERSION1,
)
_WORD_BEFORE = regex.compile(r"(?r)\w{1,40}")
_WORD_AFTER = regex.compile(r"\w{1,40}")
_COMPOUND = regex.compile(r"\w+(?:-\w+)?")
_ODD_SPACE = regex.compile(r"[\s\x1c-\x1f]{2,}|[\s\x1c-\x1f--[ ]]", regex.VERSION1)
_UNSPACED_WRAP = regex.compile(rf"(?<=[{UNSPACED}，。、])[ ]*{LINE_END}\s*(?=[{UNSPACED}，。、])")
_SHORTEST_PART = 4  # letters: shorter parts of a broken word are often words by chance, as in "Holl-and"


@dataclass(frozen=True)
class View:
    text: str
    shifts: Offsets = ()  # see `origin_of`

    @classmethod
    def edited(cls, text: str, edits: Iterable[Edit]) -> View:
        """`edits` are in order. Every character of a replacement leads back to the first that it replaced."""
        parts, shifts = [], []
        done = length = 0
        for start, end, replacement in edits:
            parts += [text[done:start], replacement]
            length += start - done
            for _ in replacement:
                shifts.append((length, start - length))
                length += 1
            shifts.append((length, end - length))
            done = end
        return cls("".join([*parts, text[done:]]), tuple(shifts))

    def original(self, start: int, end: int) -> tuple[int, int]:
        return origin_of(start, self.shifts), origin_of(end - 1, self.shifts) + 1

    def position(self, original: int) -> int:
        """The first character of the view that stands at `original` or after it."""
        if not self.shifts:
            return original
        return bisect_left(range(len(self.text)), original, key=lambda position: origin_of(position, self.shifts))

    def on_one_line(self, start: int, end: int) -> View:
        """A stretch of this view with single spaces. It leads back to the same original."""
        stretch = self.text[start:end]
        spaces = _ODD_SPACE.finditer(stretch)
        edits = ((m.start(), m.end(), "" if _UNSPACED_WRAP.match(stretch, m.start()) else " ") for m in spaces)
        line = View.edited(stretch, edits)
        own = self.shifts[bisect_right(self.shifts, (start,)) : bisect_left(self.shifts, (end,))]
        changes = {0, *(position for position, _ in line.shifts), *(line.position(at - start) for at, _ in own)}
        origins = {at: origin_of(start + origin_of(at, line.shifts), self.shifts) for at in sorted(changes)}
        return View(line.text, tuple((at, origin - at) for at, origin in origins.items()))


def knows_no_word(word: str) -> bool:
    return False


def clean(text: str, is_word: IsWord = knows_no_word, keep_footnotes: bool = False, joint: str | None = None) -> View:
    """Without invisible marks, footnote marks, ligatures and the ">" of quoted mail, and with broken words mended.

    Those are mended with a hyphen or without, as seems right, or else all with the `joint`.
    """
    return View.edited(text, _Cleaner(text, is_word).edits(keep_footnotes, joint))


@dataclass(frozen=True)
class _Cleaner:
    text: str
    is_word: IsWord

    def edits(self, keep_footnotes: bool, joint: str | None) -> Iterator[Edit]:
        for noise in _NOISE.finditer(self.text):
            start, end = noise.span()
            if noise["broken"] and joint is not None:
                yield start, end, joint
            elif noise["broken"]:
                yield start, end, "-" if self._is_compound(start, end) else ""
            elif noise["plain"]:
                yield start, end, unicodedata.normalize("NFKC", noise[0]).replace("‐", "-")
            elif not (noise["footnote"] and keep_footnotes):
                is_between_words = noise["footnote"] and _WORD_AFTER.match(self.text, end)
                yield start, end, " " if is_between_words else ""

    def _is_compound(self, start: int, end: int) -> bool:
        """Whether the hyphen at a line's end belongs to the word: "Toronto-based", but "Copen-hagen"."""
        before, after = _WORD_BEFORE.match(self.text, 0, start), _WORD_AFTER.match(self.text, end)
        assert before and after
        left, right = before[0], after[0]
        in_capitals = left.isupper() and right.isupper()
        if not (left[-1].isalpha() and right[0].isalpha()) or (right[0].isupper() and not in_capitals):
            return True
        if f"{left}-{right}".lower() in self._words:
            return True
        if (left + right).lower() in self._words or self.is_word(left + right):
            return False
        if len(left) == 1 or (left.isupper() and not in_capitals):
            return True
        return min(len(left), len(right)) >= _SHORTEST_PART and self.is_word(right)

    @cached_property
    def _words(self) -> set[str]:
        """How the text itself spells its words."""
        return set(_COMPOUND.findall(self.text.lower()))
