"""Text into tokens. Where in doubt it parts them, since a mention can hold several tokens but never half of one."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

import regex

from ende.data.types import Offsets
from ende.text.blobs import find_blobs

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# These keep their full stop, as in the corpora that models learn from. No mention's reach depends on the two lists.
ABBREVIATIONS = "Mr|Mrs|Ms|Dr|Prof|Sr|Jr|St|Mt|Gen|Gov|Sen|Rep|Rev|Lt|Col|Capt|Sgt|Inc|Ltd|Corp|Co|Figs?|Eq|vs|al|cf"
OPENERS = "The|This|These|That|There|Thus|Then|But|However|If|When|In|It|Its|We|He|His|She|Her|They|Their|Our|An?"

_LETTER = rf"[\w--[_{UNSPACED}]]"
_CLITIC = r"(?i:['’](?:s|re|ve|ll|d|m)|n['’]t)\b"
_URL_CHARACTER = rf"""[^\s\x1c-\x1f()\[\]<>"`|“”«»—，。、；！？（）{UNSPACED}]"""
_URL = rf"(?:https?://|www\.)(?:{_URL_CHARACTER}|\({_URL_CHARACTER}{{0,200}}\))+(?<=[\w/)=])"
_EMAIL = rf"{_LETTER}[\w.+-]{{0,63}}@[\w-]+(?:\.[\w-]+)+"
_INITIALS = r"(?:\p{L}\.){2,}"
_SHORTENED = rf"(?:{ABBREVIATIONS}|\p{{Lu}})\.(?=[,;:]|\s+(?!(?:{OPENERS})\s)[\w(&])"
_ELISION = r"(?i:qu|[cdjlmnst]|d?[ae]ll|un)['’](?!(?i:s|re|ve|ll|d|m)\b)(?=\p{L})"  # l'Allemagne
_ENDING = r"(?<=\w{3})['’]\p{Ll}+\b"  # İstanbul'da
_NUMBERED_NAME = r"\p{Lu}\p{Ll}{4,30}(?=\d{1,3}\b)"  # the number may be a footnote's


def _token_pattern(joiners: str) -> regex.Pattern[str]:
    joint = rf"(?:[{joiners}]|_+)(?={_LETTER}) | (?<=\d)[.,:](?=\d)"
    word = rf"{_LETTER}(?:(?!{_CLITIC}|{_ENDING})(?:{_LETTER}|{joint}))*"
    return regex.compile(
        rf"""{_URL} | {_EMAIL} | {_INITIALS} | {_SHORTENED} | (?<=\w){_CLITIC} | {_ELISION} | {_ENDING}
        | {_NUMBERED_NAME} | {word} | \.{{2,}} | (?=[^\s\x1c-\x1f])\X""",
        regex.VERBOSE | regex.VERSION1,
    )


_TOKEN = {False: _token_pattern(r"'’&\-"), True: _token_pattern("'’&")}


def tokenize(text: str, split_hyphens: bool = False) -> Offsets:
    def between(start: int, end: int) -> list[tuple[int, int]]:
        # A grapheme may end in white space (after a prepended mark), which no token should hold.
        return [(m.start(), m.start() + len(m[0].rstrip())) for m in _TOKEN[split_hyphens].finditer(text, start, end)]

    offsets, position = [], 0
    for start, end in find_blobs(text):
        offsets += [*between(position, start), (start, end)]
        position = end
    return (*offsets, *between(position, len(text)))


def parted_at(offsets: Offsets, edges: Sequence[int]) -> Offsets:
    """The tokens, cut wherever one of the sorted `edges` falls inside one."""
    if not edges:
        return offsets
    return tuple(
        part
        for start, end in offsets
        for part in pairwise([start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end])
    )
