"""The user's descriptions of entity types."""

import csv
import json
from collections.abc import Collection, Mapping, Sequence
from itertools import product
from pathlib import Path

import regex

from ende.errors import EndeError

_LINE = regex.compile(r'[-*•\s]*"?(?P<type>[^\t:=,;]+?)"?\s*[\t:=,;]\s*"?(?P<description>.*?)"?[\s,;]*')
_TYPE_COLUMNS = "type", "label", "name", "tag"
_FORMS = 'Write one "type: description" a line, or a JSON object from types to descriptions.'


def read_descriptions(path: Path) -> dict[str, str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise EndeError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from None
    if text.lstrip()[:1] not in ("{", "["):
        return _from_lines(text.splitlines())
    try:
        described = json.loads(text)
    except json.JSONDecodeError as error:
        raise EndeError(f"{path}:{error.lineno}: broken JSON: {error.msg}. {_FORMS}") from None
    if not (isinstance(described, dict) and all(isinstance(value, str) for value in described.values())):
        raise EndeError(f"{path}: these are not descriptions. {_FORMS}")
    return described


def _from_lines(lines: Sequence[str]) -> dict[str, str]:
    """A table, if some line is a header with a `description` column."""
    for (number, line), separator in product(enumerate(lines), ",;\t"):
        header = [name.strip('" ').lower() for name in line.split(separator)]
        if len(header) > 1 and "description" in header:
            column = header.index("description")
            names = next((i for i, name in enumerate(header) if name in _TYPE_COLUMNS), int(column == 0))
            rows = csv.reader(lines[number + 1 :], delimiter=separator, skipinitialspace=True)
            return {row[names].strip(): row[column] for row in rows if len(row) > max(names, column) and row[names]}
    return {line["type"]: line["description"] for line in map(_LINE.fullmatch, lines) if line}


def describe(types: Collection[str], given: Mapping[str, str] | str | Path) -> tuple[dict[str, str], list[str]]:
    """The descriptions of those `types` that have one, in any letter case, and the names that match no type."""
    descriptions = given if isinstance(given, Mapping) else read_descriptions(Path(given))
    by_case = {type_.casefold(): type_ for type_ in types}
    matches = {name: name if name in types else by_case.get(name.casefold()) for name in descriptions}
    if not any(matches.values()):
        place = "labels" if isinstance(given, Mapping) else given
        raise EndeError(f"{place}: none of the pool's types ({', '.join(types)}) is described. {_FORMS}")
    described = {type_: " ".join(descriptions[name].split()) for name, type_ in matches.items() if type_}
    return described, [name for name, type_ in matches.items() if not type_]
