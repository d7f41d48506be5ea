"""spaCy's training pairs, `[text, {"entities": [[start, end, type]]}]`: in JSON, or as a Python list."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from ende.data.formats import text as plain
from ende.data.formats.documents import without
from ende.data.formats.jsonl import Record
from ende.data.formats.place import Place, quoted
from ende.data.formats.source import Source
from ende.data.formats.values import as_json

# It has what JSON has not: a name, a round bracket or a single quote.
_PYTHON_LIST = re.compile(r"""\s*(?:\w+\s*=\s*\[\s*[(\[]|\[\s*(?:\(|\[\s*(?=')))\s*["'].*["']entities["']""")


def as_records(value: Any, place: Place) -> list[Record]:
    """The record that a pair stands for, or those of an annotation tool's list of pairs. Any other record stays."""
    if not isinstance(value, dict):
        return [_record(value, place)]
    pairs = value.get("annotations")
    if isinstance(pairs, dict) and "entities" in pairs and "entities" not in value:  # a pair, written as an object
        return [without(value, "annotations") | pairs]
    if isinstance(pairs, list) and "text" not in value and any(map(_is_pair, pairs)):
        return [_record(pair, place) for pair in pairs if pair is not None]  # null is a text that was skipped
    return [value]


def _is_pair(value: Any) -> bool:
    return isinstance(value, list) and [type(one) for one in value] in ([str, dict], [str, list])


def _record(pair: Any, place: Place) -> Record:
    if not _is_pair(pair):
        raise place.no_text(
            f'expected a JSON object such as {{"text": ...}}, or a [text, entities] pair; found {quoted(pair)}.'
        )
    text, annotations = pair
    return (annotations if isinstance(annotations, dict) else {"entities": annotations}) | {"text": text}


def is_python(source: Source) -> bool:
    lines = [line for line in source.head(10) if not line.startswith("#")]
    return bool(_PYTHON_LIST.match("".join(lines)))


def python_records(source: Source) -> Iterator[Any]:
    """The file is parsed as a literal, and never run."""
    place = source.place
    try:
        match ast.parse(plain.whole(source).lstrip()).body:
            case [ast.Assign(value=ast.List(elts=pairs)) | ast.Expr(value=ast.List(elts=pairs))]:
                for pair in pairs:
                    place.line = pair.lineno
                    yield as_json(ast.literal_eval(pair))
                return
    except SyntaxError as error:
        place.line = error.lineno or 0
    except ValueError, TypeError, RecursionError, MemoryError:
        pass
    raise place.error("expected one Python list of (text, annotations) pairs, of plain values only. Mend it.")
