"""The user's descriptions of entity types."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path

import regex

from ende.errors import EndeError

_LINE = regex.compile(r'[-*•\s]*"?(?P<type>[^\t:=,;]+?)"?\s*[\t:=,;]\s*"?(?P<description>.*?)"?[\s,;]*')
_FORMS = 'Write one "type: description" a line, or a JSON object from types to descriptions.'


def read_descriptions(path: Path) -> dict[str, str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise EndeError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from None
    if text.lstrip()[:1] not in ("{", "["):
        lines = filter(None, map(_LINE.fullmatch, text.splitlines()))
        return {line["type"]: line["description"] for line in lines if line["description"].lower() != "description"}
    try:
        described = json.loads(text)
    except json.JSONDecodeError as error:
        raise EndeError(f"{path}:{error.lineno}: broken JSON: {error.msg}. {_FORMS}") from None
    if not (isinstance(described, dict) and all(isinstance(value, str) for value in described.values())):
        raise EndeError(f"{path}: these are not descriptions. {_FORMS}")
    return described


def describe(types: Collection[str], given: Mapping[str, str] | str | Path) -> tuple[dict[str, str], list[str]]:
    """The descriptions of those `types` that have one, in any letter case, and the names that match no type."""
    descriptions = given if isinstance(given, Mapping) else read_descriptions(Path(given))
    by_case = {type_.casefold(): type_ for type_ in types}
    matches = {name: name if name in types else by_case.get(name.casefold()) for name in descriptions}
    if not any(matches.values()):
        place = "labels" if isinstance(given, Mapping) else given
        raise EndeError(f"{place}: none of the pool's types ({', '.join(types)}) is described. {_FORMS}")
    described = {type_: descriptions[name].strip() for name, type_ in matches.items() if type_}
    return described, [name for name, type_ in matches.items() if not type_]
