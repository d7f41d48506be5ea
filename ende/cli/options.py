"""Flags that several commands share, each defined once."""

import inspect
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import Field, fields, is_dataclass, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ende.data.formats import from_record, read_documents
from ende.data.formats.options import Format, as_options
from ende.data.formats.registry import FOLDER_WRITERS, WRITERS
from ende.data.types import Document
from ende.errors import EndeError
from ende.jobs.state import outputs_in
from ende.settings import DEFAULT_INDEX, RunSettings, flag

if TYPE_CHECKING:
    from ende.extractor import Extractor

IndexOption = Annotated[Path, typer.Option("--index", help="The index folder.")]
OptionalIndexOption = Annotated[
    Path | None, typer.Option("--index", help=f"The index folder. Default: {DEFAULT_INDEX}.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
SentenceOption = Annotated[str | None, typer.Option("--sentence", help="A text to use in place of files.")]
FilesArgument = Annotated[
    list[Path] | None, typer.Argument(metavar="FILE...", help="Texts in any format, or - for standard input.")
]
TypesOption = Annotated[
    str | None, typer.Option("--types", metavar="LIST", help='Types to find by their names, such as "drug,dose".')
]
LabelsOption = Annotated[Path | None, typer.Option("--labels", help='A file of "type: description" lines.')]
RenameOption = Annotated[
    list[str] | None, typer.Option("--rename", metavar="OLD=NEW", help="Rename a type, or merge it into another.")
]
DropOption = Annotated[list[str] | None, typer.Option("--drop", metavar="TYPE", help="Remove a type's entities.")]
ToOption = Annotated[
    str | None,
    typer.Option("--to", help=f"One of {', '.join([*WRITERS, *FOLDER_WRITERS])}. Default: by suffix, or jsonl."),
]

Command = Callable[..., None]


def read_input(
    sentence: str | None,
    files: list[Path] | None,
    format: Format,
    text_column: str | None = None,
    *,
    skip: Collection[Path | None] = (),
) -> Iterator[Document]:
    """The texts that the user gave. A missing file is told at once, before any model loads.

    `skip` names the command's own output and index, which a folder or a shell's pattern may take in.
    """
    if (sentence is None) == (not files):
        raise EndeError("Give either files or --sentence.")
    if sentence is not None:
        return iter([from_record({"text": sentence}, "--sentence")])
    for path in files or ():
        if str(path) != "-" and not path.exists():
            raise EndeError(f"{path}: no such file or folder. Check the path.")
    own = [path.resolve() for path in skip if path]
    inputs = [path for path in files or () if path.resolve() not in own] or files or []
    own += [out for path in inputs if path.is_dir() for out in outputs_in(path)]
    reading = as_options(format)
    reading = replace(reading, empty=reading.empty or "keep")  # all are labelled anew, whether read before or not
    return (document for path in inputs for document in read_documents(path, reading, text_column, skip=own))


def check_endpoint_flags(settings: RunSettings, dry_run: bool = False) -> None:
    if settings.backend != "openai" and (settings.endpoint.base_url or settings.endpoint.api_key_env or dry_run):
        raise EndeError("--base-url, --api-key-env and --dry-run are for an endpoint. Add --backend openai.")


def named_types(types: str | None, labels: Path | None) -> dict[str, str] | None:
    """Those of --types and --labels, with their descriptions. None if neither is given."""
    from ende.data.labels import read_descriptions

    if types is None and labels is None:
        return None
    names = [name.strip() for name in re.split(r"[,;，\n]", types or "") if name.strip()]
    if types is not None and not names:
        raise EndeError('--types names no type. Give a list such as "drug,dose".')
    if described := next((name for name in names if ": " in name), None):
        raise EndeError(f"--types takes names alone, and {described!r} has a description. Put it in a --labels file.")
    return dict.fromkeys(names, "") | (read_descriptions(labels) if labels else {})


def open_extractor(index: Path | None, labels: Mapping[str, str] | None, settings: RunSettings) -> Extractor:
    """From the index, or from the names of types alone."""
    from ende.extractor import Extractor

    if labels is None:
        return Extractor.load(index or DEFAULT_INDEX, **settings.keywords())
    if index:
        raise EndeError(
            f"--types and --labels stand in place of an index. To add types to {index}, "
            "give them to `ende build-index --add`."
        )
    return Extractor.build(labels=labels, **settings.keywords())


def with_settings(
    *, without: Collection[str] = (), defaults: Mapping[str, Any] | None = None
) -> Callable[[Command], Command]:
    """Give a command a flag for each field of its settings parameters, which are those annotated with a dataclass.

    Fields named in `without` get no flag. `defaults` replace the fields' own. Where the command has a parameter of a
    field's name, such as `seed`, that one flag serves both.
    """
    chosen = defaults or {}

    def decorate(command: Command) -> Command:
        parameters = inspect.signature(command, eval_str=True).parameters
        groups: dict[str, Any] = {name: p.annotation for name, p in parameters.items() if is_dataclass(p.annotation)}
        own = {name: p.replace(kind=p.KEYWORD_ONLY) for name, p in parameters.items() if name not in groups}
        added = {
            field.name: _parameter(field, chosen.get(field.name, field.default), panel)
            for group in groups.values()
            for field, panel in _flag_fields(group)
            if field.name not in without and field.name not in own
        }

        @wraps(command)
        def with_flags(**values: Any) -> None:
            given = {**chosen, **values}
            settings = {name: _filled(group, given) for name, group in groups.items()}
            command(**{name: values[name] for name in own}, **settings)

        flags = {**own, **added}
        with_flags.__signature__ = inspect.Signature(list(flags.values()))  # type: ignore[attr-defined]
        with_flags.__annotations__ = {name: parameter.annotation for name, parameter in flags.items()}
        return with_flags

    return decorate


def typed_by_user(context: typer.Context, values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a command's `values` that are not there by default."""
    sources = {name: context.get_parameter_source(name) for name in values}
    return {name: values[name] for name, source in sources.items() if source and source.name != "DEFAULT"}


def _flag_fields(group: Any, panel: str | None = None) -> Iterator[tuple[Field[Any], str | None]]:
    """Each field with its panel in --help. Settings within settings get a panel, named by their docstring."""
    for field in fields(group):
        if is_dataclass(field.type):
            yield from _flag_fields(field.type, field.type.__doc__)
        else:
            yield field, field.metadata.get("panel", panel)


def _filled(group: Any, given: Mapping[str, Any]) -> Any:
    inner = {field.name: _filled(field.type, given) for field in fields(group) if is_dataclass(field.type)}
    return group(**inner, **{field.name: given[field.name] for field in fields(group) if field.name in given})


def _parameter(field: Field[Any], default: Any, panel: str | None) -> inspect.Parameter:
    name = flag(field.name)
    option = typer.Option(
        f"{name}/--no-{name[2:]}" if field.type is bool else name,
        help=field.metadata["help"],
        rich_help_panel=panel,
    )
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[field.type, option]
    )
