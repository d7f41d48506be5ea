"""The two layouts in which a model lists entities: how demonstrations write them, and how replies are read."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ende.data.grounding import Mention


class Reading(NamedTuple):
    mentions: list[Mention]  # all that could be read, even of a broken reply
    whole: bool  # whether the reply kept to the layout from start to end


_LIST_START = re.compile(r'"entities"\s*:\s*\[|\A(?:```\w*\s*)?\[(?=\s*[{\]])')
_GAP = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder(strict=False)
_LISTED_TYPE = re.compile(r"\[([^\[\]]+)\]\s*(?:\||\.?$)")
_NONE = "none"


def write_json(mentions: Sequence[Mention]) -> str:
    return json.dumps({"entities": [mention._asdict() for mention in mentions]}, ensure_ascii=False)


def json_schema(types: Sequence[str]) -> dict[str, Any]:
    entity = _strict_object(text={"type": "string"}, type={"type": "string", "enum": list(types)})
    return _strict_object(entities={"type": "array", "items": entity})


def read_json(reply: str) -> Reading:
    """Entries are read one by one, so that a reply that was cut off keeps those that it finished."""
    answer = _after_reasoning(reply)
    mentions: list[Mention] = []
    if not (opening := _LIST_START.search(answer)):
        return Reading(mentions, False)
    position, whole = opening.end(), True
    while True:
        position = gap.end() if (gap := _GAP.match(answer, position)) else position
        if answer.startswith("]", position):
            return Reading(mentions, whole)
        try:
            entry, position = _DECODER.raw_decode(answer, position)
        except ValueError, RecursionError:
            return Reading(mentions, False)
        match entry:
            case {"text": str(text), "type": str(type_)}:
                mentions.append(Mention(text, type_))
            case _:
                whole = False


def write_list(mentions: Sequence[Mention]) -> str:
    """Square brackets and bars are among the few marks that T5 can write."""
    return " | ".join(f"{text} [{type_}]" for text, type_ in mentions) or _NONE


def read_list(reply: str) -> Reading:
    line = _after_reasoning(reply).partition("\n")[0].strip()
    if line.rstrip(".").casefold() == _NONE:
        return Reading([], True)
    *parts, rest = _LISTED_TYPE.split(line)
    mentions = [Mention(text.strip(), type_.strip()) for text, type_ in zip(parts[::2], parts[1::2], strict=True)]
    return Reading(mentions, bool(mentions) and not rest)


def _after_reasoning(reply: str) -> str:
    """Some chat templates open the reasoning themselves, so the closing tag may stand alone."""
    reply = reply.strip()
    if reply.startswith("{") or not (reply.startswith("<think>") or "</think>" in reply):
        return reply
    return reply.partition("</think>")[2].strip()


def _strict_object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
