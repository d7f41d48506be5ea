"""Tags and trees from stanza's models, which the user has downloaded."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ende.console import note
from ende.data.types import Sentence, Span
from ende.errors import EndeError
from ende.syntax.trees import parse_tree

_LONGEST_TOKEN = 100  # characters; stanza pads every word of a batch to the longest
_TAGGING = "tokenize,pos"


class StanzaAnalyser:
    def __init__(self, lang: str, device: str) -> None:
        try:
            import stanza
        except ImportError:
            raise EndeError("--syntax stanza needs stanza. Run: pip install 'ende[stanza]'") from None
        # stanza reads the variable only when it is first imported.
        folder = os.environ.get("STANZA_RESOURCES_DIR", stanza.resources.common.DEFAULT_MODEL_DIR)
        self._pipeline = stanza.Pipeline(
            lang,
            dir=folder,
            processors=_downloaded_processors(lang.lower(), folder),
            tokenize_pretokenized=True,
            download_method=None,
            device=device,
            logging_level="ERROR",
        )

    def analyse(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        if not sentences:
            return []
        words = [[token[:_LONGEST_TOKEN] for token in sentence.tokens] for sentence in sentences]
        try:
            results = self._pipeline(words).sentences
        except AssertionError:
            # The parser gave up on some sentence, and stanza then loses the whole batch. That one keeps its tags.
            if half := len(sentences) // 2:
                return self.analyse(sentences[:half]) + self.analyse(sentences[half:])
            results = self._pipeline(words, processors=_TAGGING).sentences
        return [
            replace(
                sentence,
                pos=tuple(word.xpos or word.upos for word in result.words),
                constituents=_phrases(result.constituency),
            )
            for sentence, result in zip(sentences, results, strict=True)
        ]


def _phrases(tree: Any) -> tuple[Span, ...]:
    if tree is None:
        return ()
    for node in tree.yield_preterminals():  # words and tags may hold brackets and spaces, and only phrases are wanted
        node.label = node.children[0].label = "x"
    return parse_tree(str(tree))[1]


def _downloaded_processors(lang: str, folder: str) -> str:
    """Checks every file first, because stanza fetches some missing ones even when told to download nothing."""
    from stanza.pipeline.core import build_default_config
    from stanza.resources import common

    def missing(path: Path | str, processors: str) -> EndeError:
        return EndeError(
            f"--syntax stanza lacks {path}. Run: python -c \"import stanza; stanza.download('{lang}', "
            f"processors='{processors}')\", or set STANZA_RESOURCES_DIR to the folder that holds the models."
        )

    processors = f"{_TAGGING},constituency"
    if not (listing := Path(folder, "resources.json")).is_file():
        raise missing(listing, processors)
    resources = common.load_resources_json(folder)
    lang = resources.get(lang, {}).get("alias", lang)
    if "pos" not in resources.get(lang, {}):
        raise EndeError(f"{listing} lists no tagger for {lang!r}. Check --lang, or use --syntax none.")
    if "constituency" not in resources[lang]:
        note(f"stanza has no parser for {lang!r}, so sentences get tags but no trees.")
        processors = _TAGGING
    wanted = {name: "default" for name in processors.split(",") if name != "tokenize"}
    models = common.add_dependencies(resources, lang, common.maintain_processor_list(resources, lang, None, wanted))
    for path in build_default_config(resources, lang, folder, models).values():
        if not Path(path).is_file():
            raise missing(path, processors)
    return processors
