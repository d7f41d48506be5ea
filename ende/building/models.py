"""Whether the frozen models are still those that an index was built with."""

from collections.abc import Callable

import numpy as np
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument

from ende.encoding.encoder import Encoder
from ende.errors import EndeError
from ende.index.contents import Index
from ende.retriever.inputs import embed_mentions, embed_sentences, mentions_of
from ende.runtime.graphs import Graph

_SAME_MODEL = 0.95  # a cosine, with room for another machine's rounding


def check_models(index: Index, encoder: Encoder) -> None:
    """A model can change under its name. Then a pool sentence no longer gives the vectors that were stored for it."""
    settings = index.manifest.settings
    is_pinned = all(index.manifest.revisions.get(str(name)) for name in (settings.word_model, settings.sentence_model))
    if is_pinned or not index.has_examples:  # a commit of the hub cannot change
        return
    position = int(index.mentions.sentence[0])
    [item] = encoder.encode([index.pool[position]])

    def check(model: str | None, view: str, row: int, embed: Callable[[Graph], np.ndarray]) -> None:
        stored = index.search[view].vectors(np.array([row]))
        try:
            same = (embed(index.graph(view)) @ stored.T).item() >= _SAME_MODEL
        except Fail, InvalidArgument:  # another width
            same = False
        if not same:
            raise EndeError(f"{model} is not the model that this index was built with. Restore it, or build again.")

    check(
        settings.word_model, "label", 0, lambda graph: embed_mentions(graph, mentions_of([item], encoder.general)[:1])
    )
    check(settings.sentence_model, "semantic", position, lambda graph: embed_sentences("semantic", graph, [item]))
