"""Encoded data in a text, such as base64 or a long hash. Each run of it is one token, and costs the models little."""

from collections.abc import Iterable, Iterator

import regex

SHORTEST_BLOB = 60  # characters; e-mail wraps base64 at 76, and PEM at 64
_RUN = regex.compile(rf"""(?<![^\s"'(>,:=])[A-Za-z0-9+/_-]{{{SHORTEST_BLOB},}}+={{0,2}}(?!\w)""")
_CHANGE = regex.compile(r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])")
_LEAST_CHANGES = 0.2  # a character. Base64 has about 0.4; paths, names in camel case and chemical names far fewer


def is_blob(word: str) -> bool:
    return bool(_RUN.fullmatch(word)) and len(_CHANGE.findall(word)) >= _LEAST_CHANGES * len(word)


def has_words(tokens: Iterable[str]) -> bool:
    """Not if they are all numbers, signs and encoded data."""
    return any(any(map(str.isalpha, token)) and not is_blob(token) for token in tokens)


def find_blobs(text: str) -> Iterator[tuple[int, int]]:
    return (run.span() for run in _RUN.finditer(text) if is_blob(run[0]))
