"""A job's input, read once and kept on disk."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from ende.data.types import Document


class Spool:
    """So a broken line is met before anything is paid for, the total is known, and even a pipe can be read again."""

    def __init__(self, documents: Iterable[Document], file: BinaryIO) -> None:
        self._file, self.count, content = file, 0, hashlib.sha256()
        for document in documents:
            line = json.dumps([document.text, document.tokens, dict(document.fields)]).encode() + b"\n"
            file.write(line)
            content.update(line)
            self.count += 1
        self.digest = content.hexdigest()

    def __iter__(self) -> Iterator[Document]:
        self._file.seek(0)
        for line in self._file:
            text, tokens, fields = json.loads(line)
            offsets = None if tokens is None else tuple((start, end) for start, end in tokens)
            yield Document(text, tokens=offsets, fields=fields, annotated=False)
