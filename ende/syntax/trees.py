"""Penn bracket strings, and syntax that comes with the user's file."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace

from ende.data.types import Document, Sentence, Span, in_reading_order
from ende.errors import EndeError

_PIECE = re.compile(
    r"\(\s*(?P<tag>[^\s()]+)\s+[^\s()]+\s*\) | (?P<open>\()\s*(?P<label>[^\s()]*) | (?P<close>\)) | [^\s()]+",
    re.VERBOSE,
)
_FUNCTION_TAGS = re.compile(r"(?<=.)[-=].*")
_ROOTS = {"", "ROOT", "TOP"}
_EMPTY_ELEMENT = "-NONE-"


def parse_tree(text: str) -> tuple[tuple[str, ...], tuple[Span, ...]]:
    """The tags and phrases of `(ROOT (NP-SBJ (DT the) (NN gene)))`, without ROOT, function tags and empty elements."""
    tags: list[str] = []
    phrases: list[Span] = []
    unclosed: list[tuple[str, int]] = []
    for piece in _PIECE.finditer(text):
        if piece["tag"]:
            if piece["tag"] != _EMPTY_ELEMENT:
                tags.append(piece["tag"])
        elif piece["open"]:
            unclosed.append((_FUNCTION_TAGS.sub("", piece["label"]), len(tags)))
        elif piece["close"] and unclosed:
            label, start = unclosed.pop()
            if label not in _ROOTS and start < len(tags):
                phrases.append(Span(start, len(tags), label))
        else:
            raise _broken(f"{piece[0][:40]!r} at character {piece.start()} is out of place")
    if unclosed:
        raise _broken(f"it lacks {len(unclosed)} closing bracket(s)")
    if not tags:
        raise _broken("it has no words")
    return tuple(tags), in_reading_order(phrases)


def _broken(cause: str) -> EndeError:
    return EndeError(f"the tree is broken: {cause}. Write it like (NP (DT the) (NN gene)), with -LRB- for a bracket.")


def with_given_syntax(document: Document, sentences: Sequence[Sentence]) -> list[Sentence]:
    """`split(document)`'s sentences, with the syntax of the document's `tree` and, if it has one, its `pos`.

    Each piece of a parted token has the token's tag. A sentence read in parts loses the phrases that span two parts.
    """
    if not sentences:
        return []
    try:
        tags, phrases = _given_syntax(document)
    except EndeError as error:
        raise EndeError(f"{document.source or repr(document.text[:40])}: {error}") from None
    token_starts = [start for start, _ in document.tokens or ()]
    phrase_starts = [phrase.start for phrase in phrases]
    analysed = []
    for sentence in sentences:
        origins = [bisect_right(token_starts, sentence.start + start) - 1 for start, _ in sentence.offsets]
        own = (
            Span(bisect_left(origins, phrase.start), bisect_left(origins, phrase.end), phrase.type)
            for phrase in phrases[bisect_left(phrase_starts, origins[0]) : bisect_right(phrase_starts, origins[-1])]
            if phrase.end <= origins[-1] + 1
        )
        analysed.append(replace(sentence, pos=tuple(tags[i] for i in origins), constituents=in_reading_order(own)))
    return analysed


def _given_syntax(document: Document) -> tuple[Sequence[str], tuple[Span, ...]]:
    tree = document.fields.get("tree")
    if document.tokens is None or not isinstance(tree, str):
        raise EndeError(
            'with --syntax given, each record needs "tokens" and a "tree" in Penn brackets. '
            "Add them, or build the index with another --syntax."
        )
    tree_tags, phrases = parse_tree(tree)
    tags = document.fields.get("pos", tree_tags)
    if not isinstance(tags, list | tuple) or not all(isinstance(tag, str) for tag in tags):
        raise EndeError('"pos" must be a list of strings, one tag for each token.')
    for name, found in (("tree", len(tree_tags)), ("pos", len(tags))):
        if found != len(document.tokens):
            raise EndeError(
                f'"{name}" covers {found} tokens, but the record has {len(document.tokens)}. Make them agree.'
            )
    return tags, phrases
