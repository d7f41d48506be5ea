"""The rules that a user gives to a build, and the files in which an index keeps them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace

from ende.data.retyping import Retyping
from ende.data.types import Sentence
from ende.errors import EndeError
from ende.rules.lists import ListSource, read_list
from ende.rules.patterns import Pattern
from ende.rules.recall import KnownSentences
from ende.rules.terms import Terms
from ende.text.cleaning import knows_no_word

TermSource = Mapping[str, ListSource]
PatternSource = Mapping[str, str | Iterable[str]]

SENTENCES, TERMS, NEVER, PATTERNS = "known.tsv", "terms.tsv", "never.tsv", "patterns.json"
_PROBED_SENTENCES = 200


@dataclass(frozen=True)
class Stated:
    """The rules as the user gave them."""

    terms: Sequence[tuple[str, str]] = ()  # each with its type
    patterns: Sequence[Pattern] = ()
    never: Sequence[str] = ()

    @classmethod
    def read(cls, terms: TermSource | None, patterns: PatternSource | None, never: ListSource | None) -> Stated:
        for keyword, given in (("terms", terms), ("patterns", patterns)):
            if not (given is None or (isinstance(given, Mapping) and all(isinstance(t, str) and t for t in given))):
                raise EndeError(f'Give the {keyword} by type, as in {keyword}={{"drug": ...}}.')
        listed = [(term, type_) for type_, source in (terms or {}).items() for term in read_list(source, type_)]
        expressions = [Pattern(type_, one) for type_, given in (patterns or {}).items() for one in _strings(given)]
        for pattern in expressions:
            pattern.check()
        return cls(listed, expressions, [] if never is None else list(read_list(never)))

    @classmethod
    def stored(cls, files: Mapping[str, bytes]) -> Stated:
        if TERMS not in files:  # format 1 had no rules
            return cls()
        terms, never = (list(Terms(files[name], knows_no_word)) for name in (TERMS, NEVER))
        return cls(terms, stored_patterns(files), [term for term, _ in never])

    def joined_with(self, other: Stated) -> Stated:
        """A term that is listed again takes the `other`'s type, and leaves the never-list."""
        listed = {term for term, _ in other.terms}
        terms = [(term, type_) for term, type_ in self.terms if term not in listed]
        never = [term for term in self.never if term not in listed]
        patterns = list(dict.fromkeys([*self.patterns, *other.patterns]))
        return Stated([*terms, *other.terms], patterns, [*never, *other.never])

    def respelled(self, types: Iterable[str]) -> Stated:
        """With each type spelled as in `types`, where it differs only in case."""
        known = {type_.casefold(): type_ for type_ in types} | {type_: type_ for type_ in types}
        names = {type_: known.get(type_) or known.get(type_.casefold(), type_) for type_ in self.types}
        terms = [(term, names[type_]) for term, type_ in self.terms]
        return Stated(terms, [replace(pattern, type=names[pattern.type]) for pattern in self.patterns], self.never)

    def retyped(self, retyping: Retyping) -> Stated:
        names = {type_: retyping.rename.get(type_, type_) for type_ in self.types if type_ not in retyping.drop}
        terms = [(term, names[type_]) for term, type_ in self.terms if type_ in names]
        patterns = [replace(pattern, type=names[pattern.type]) for pattern in self.patterns if pattern.type in names]
        return Stated(terms, patterns, self.never)

    @property
    def types(self) -> list[str]:
        return sorted({type_ for _, type_ in self.terms} | {pattern.type for pattern in self.patterns})

    def files(self, pool: Sequence[Sentence]) -> dict[str, bytes]:
        """What an index stores of them, and of its `pool`."""
        for pattern in self.patterns:
            pattern.check(sentence.text for sentence in pool[:_PROBED_SENTENCES])
        return {
            SENTENCES: KnownSentences.serialise(pool),
            TERMS: Terms.serialise(self.terms),
            NEVER: Terms.serialise((term, "") for term in self.never),
            PATTERNS: json.dumps([astuple(pattern) for pattern in self.patterns]).encode(),
        }


def _strings(given: str | Iterable[str]) -> list[str]:
    strings = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(string, str) for string in strings):
        raise EndeError(f"A pattern is a string, such as r'INV-\\d+', and {given!r} is not.")
    return strings


def stored_patterns(files: Mapping[str, bytes]) -> list[Pattern]:
    return [Pattern(*pattern) for pattern in json.loads(files[PATTERNS])]
