"""Annotations that contradict each other. They are reported, and left as they are."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from ende.data.formats.place import quoted
from ende.data.types import Document

_SHOWN = 3


def case_variants(types: Iterable[str]) -> list[list[str]]:
    """Groups of types that differ only in case."""
    groups = defaultdict(set)
    for type in types:
        groups[unicodedata.normalize("NFKC", type).casefold()].add(type)
    return sorted(sorted(group) for group in groups.values() if len(group) > 1)


def disagreements(documents: Iterable[Document]) -> list[tuple[str, str]]:
    """The two places of each text that is annotated again with other entities."""
    first: dict[str, Document] = {}
    found: dict[str, tuple[str, str]] = {}
    for document in documents:
        earlier = first.setdefault(document.text, document)
        if earlier is not document and set(earlier.entities) != set(document.entities):
            found.setdefault(document.text, (earlier.source, document.source))
    return list(found.values())


def warnings(variants: list[list[str]], places: list[tuple[str, str]]) -> list[str]:
    messages = []
    if variants:
        groups = "; ".join(" and ".join(map(quoted, group)) for group in variants)
        messages.append(
            f"types that differ only in case count as different types: {groups}. "
            "If they mean one thing, spell them alike."
        )
    if places:
        examples = "; ".join(f"{one} and {other}" for one, other in places[:_SHOWN])
        messages.append(
            f"texts annotated more than once, where the annotators disagree: {len(places):,} (such as {examples}). "
            "Every version is kept; remove the wrong ones."
        )
    return messages
