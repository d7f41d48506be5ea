"""A document as the models read it: cleaned, and cut so that no mention is out of their reach.

A doubtful full stop is read across, since the models see it and can judge it. They cannot see a line's end, so the
text is cut at a doubtful one, and a few words on either side are read once more as a bridge: see `bridges.py`.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import pairwise

import regex

from ende.data.types import Bridge, Document, Offsets, Sentence, Span
from ende.text.blobs import is_blob
from ende.text.breaks import Break, find_breaks
from ende.text.cleaning import IsWord, View, clean, knows_no_word
from ende.text.conventions import Conventions, break_names
from ende.text.splitting import MAX_SENTENCE_TOKENS, edges_of, in_tokens, inside_entities, parts, split, within
from ende.text.tokens import parted_at, tokenize

_LONGEST_JOINED = 80  # tokens: beyond this a doubtful full stop is cut and bridged, to keep prompts and parses short
_BRIDGE_SIDE = 8  # tokens
_REMEMBERED_WORDS = 50_000
# It may follow an initial, or end a sentence, as after "vitamin D". As a token of its own it suits both.
_STOP_AFTER_LETTER = regex.compile(r"(?<=\w[\s-]\p{Lu})\.(?=\s+\p{Lu}\p{Ll})")


@dataclass(frozen=True)
class Reader:
    conventions: Conventions = field(default_factory=Conventions)
    is_word: IsWord = knows_no_word

    def read(self, document: Document) -> list[Sentence]:
        """The passages in order, then any bridges. Given tokens are left as they are."""
        if document.tokens is not None:
            return split(document)
        text = Tokenised(document, self)
        passages, bridges = [], []
        stretches = list(pairwise([0, *text.cuts(join_stops=True), len(text.words)]))
        for number, (first, last) in enumerate(stretches):
            starts = list(parts(text.words, text.inside, first, last))
            passages += [text.sentence(*bounds) for bounds in pairwise([*starts, last])]
            is_in_data = number and all(map(is_blob, text.words[first - 1 : first + 1]))  # as wrapped base64 is
            if number and not (found := text.breaks[first]).is_sure and not is_in_data:
                earliest = stretches[number - 1][0]
                bridges.append(text.bridge(first, _BRIDGE_SIDE, earliest, last, hides_break=found.kind != "stop"))
            side = min(self.conventions.widest + _BRIDGE_SIDE, MAX_SENTENCE_TOKENS)
            bridges += [text.bridge(start, side, first, last, hides_break=False) for start in starts[1:]]
        return passages + bridges

    def read_annotated(self, document: Document) -> list[Sentence]:
        """A pool's sentences. Here the annotations have settled every doubt."""
        if document.tokens is not None:
            return split(document)
        text = Tokenised(document, self)
        stretches = pairwise([0, *text.cuts(join_stops=False), len(text.words)])
        starts = [start for first, last in stretches for start in parts(text.words, text.inside, first, last)]
        return [text.sentence(*bounds) for bounds in pairwise([*starts, len(text.words)])]

    def view(self, text: str) -> View:
        return clean(text, self.is_word, self.conventions.keeps_footnotes)

    @cached_property
    def cuts(self) -> Callable[[str], list[int]]:
        return lru_cache(_REMEMBERED_WORDS)(lambda word: [] if is_blob(word) else self.conventions.cuts(word))


class Tokenised:
    """A document's cleaned view, with its tokens and the breaks between them."""

    def __init__(self, document: Document, reader: Reader) -> None:
        self._text, self._conventions = document.text, reader.conventions
        self.view = view = reader.view(document.text)
        marked = [replace(e, start=view.position(e.start), end=view.position(e.end)) for e in document.entities]
        self.edges = edges_of(marked)
        self.whole_tokens = tokenize(view.text)
        cuts = [start + cut for start, end in self.whole_tokens for cut in reader.cuts(view.text[start:end])]
        cuts += [stop.start() for stop in _STOP_AFTER_LETTER.finditer(view.text)]
        self.offsets = parted_at(self.whole_tokens, sorted({*cuts, *self.edges}))
        self.words = [view.text[start:end] for start, end in self.offsets]
        self.entities: Sequence[Span] = in_tokens(marked, self.offsets)
        self.inside = inside_entities(self.entities, len(self.offsets))

    @cached_property
    def named_breaks(self) -> dict[int, tuple[Break, tuple[str, str, str]]]:
        """They are found among whole tokens, so that what a pool teaches about parting words cannot move them."""
        words = [self.view.text[start:end] for start, end in self.whole_tokens]
        places: Offsets = self.whole_tokens
        if self.view.shifts:
            places = tuple(self.view.original(start, end) for start, end in self.whole_tokens)
        return {
            bisect_left(self.offsets, (self.whole_tokens[position][0],)): (found, break_names(found, words, position))
            for position, found in find_breaks(self._text, places, words).items()
        }

    @cached_property
    def breaks(self) -> dict[int, Break]:
        return {
            position: found
            for position, (found, names) in self.named_breaks.items()
            if not self.inside[position] and self._conventions.crossed_breaks.isdisjoint(names)
        }

    def cuts(self, join_stops: bool) -> Iterator[int]:
        first = 0
        for position, following in pairwise([*self.breaks, len(self.words)]):
            is_doubtful_stop = self.breaks[position] == Break("stop", is_sure=False)
            if not (join_stops and is_doubtful_stop and following - first <= _LONGEST_JOINED):
                first = position
                yield position

    def sentence(self, first: int, last: int) -> Sentence:
        origin = self.offsets[first][0]
        line = self.view.on_one_line(origin, self.offsets[last - 1][1])
        offsets, end = [], 0
        for word in self.words[first:last]:
            start = end + (line.text[end] == " ")
            end = start + len(word)
            offsets.append((start, end))
        start = line.shifts[0][1]
        shifts = tuple((position, shift - start) for position, shift in line.shifts[1:])
        return Sentence(line.text, tuple(offsets), within(self.entities, first, last), start, shifts=shifts)

    def bridge(self, position: int, side: int, earliest: int, latest: int, hides_break: bool) -> Sentence:
        """Up to `side` tokens on either side of the cut before `position`."""
        sentence = self.sentence(max(position - side, earliest), min(position + side, latest))
        cut = self.view.original(*self.offsets[position])[0]
        return replace(sentence, entities=(), bridge=Bridge(cut, hides_break))
