from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ende.cli import options
from ende.data.formats import ReadOptions
from ende.errors import EndeError
from ende.settings import DEFAULT_INDEX, EndpointSettings, RunSettings, names_of

if TYPE_CHECKING:
    from ende.prompting.render import Prompt

_NOT_SENT = {"threshold", *names_of(EndpointSettings)}


@options.with_settings(without=_NOT_SENT, defaults={"backend": "openai"})
def prompt(
    settings: RunSettings,
    reading: ReadOptions,
    files: options.FilesArgument = None,
    sentence: options.SentenceOption = None,
    index: options.OptionalIndexOption = None,
    types: options.TypesOption = None,
    labels: options.LabelsOption = None,
    explain: Annotated[bool, typer.Option("--explain", help="Add each demonstration's score in each view.")] = False,
    as_json: options.JsonOption = False,
) -> None:
    """Print each sentence's prompt, ready to paste into any chat model. Nothing is sent."""
    from ende.data.formats.jsonl import dumps
    from ende.pipeline import RETRIEVAL_BATCH
    from ende.runtime.batching import chunks

    documents = options.read_input(sentence, files, reading, skip=[index or DEFAULT_INDEX, labels])
    if settings.backend == "spans":
        raise EndeError("The spans back end uses no prompt. Choose another --backend.")
    if sentence is not None and not sentence.strip():
        raise EndeError("--sentence is empty. Give it some text.")
    extractor = options.open_extractor(index, options.named_types(types, labels), settings)
    sentences = (part for document in documents for part in extractor.split(replace(document, entities=())))
    gap = ""
    for batch in chunks(sentences, RETRIEVAL_BATCH):
        for prompts in extractor.pipeline.prompts(batch):
            if as_json:
                print(dumps(_record(prompts, explain)))
                continue
            for one in prompts:
                print(f"{gap}{one.text}{_explanation(one) if explain else ''}")
                gap = "\n-----\n\n"


def _record(prompts: Sequence[Prompt], explain: bool) -> dict[str, Any]:
    """The t5 back end asks about a sentence that overflows its window in parts. Those go under "further"."""
    from ende.display.demonstrations import demonstration_record

    if not prompts:  # this index has no judge
        return {"prompt": None, "demonstrations": []}
    first, *further = prompts
    demonstrations = [
        {key: value for key, value in demonstration_record(shown).items() if explain or key != "scores"}
        for shown in first.demonstrations
    ]
    more = {"further": [_record([one], explain) for one in further]} if further else {}
    return {"prompt": first.text, "demonstrations": demonstrations, **more}


def _explanation(prompt: Prompt) -> str:
    from ende.prompting.render import one_line

    lines = ["", "", "Demonstrations, with their scores in each view:"]
    for rank, demonstration in enumerate(prompt.demonstrations, 1):
        scores = "  ".join(f"{view} {score:.2f}" for view, score in demonstration.scores.items())
        lines += [f"{rank:>3}. {one_line(demonstration.sentence.text)}", f"     {scores}"]
    return "\n".join(lines)


def register(app: typer.Typer) -> None:
    app.command()(prompt)
