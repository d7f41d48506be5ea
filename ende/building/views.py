"""The retriever's part of an index: each view's encoder, and the pool's vectors in it."""

from collections.abc import Sequence

from ende.encoding.encoder import EncodedSentence, Encoder
from ende.index.contents import Index
from ende.index.search import Search
from ende.index.tables import Mentions, States, StoredSentences, pack
from ende.retriever.inputs import SENTENCE_INPUTS, embed_mentions, embed_sentences, mentions_of
from ende.retriever.pretrained import pretrained_view
from ende.retriever.training import trained_graph
from ende.runtime.graphs import open_graph

_LEAST_OWN_SENTENCES = 200  # fewer teach a view little, and training it would be most of the build
_MOST_GROWTH = 1.25  # of a pool since its views were trained, before they are trained again


def with_views(
    index: Index, pool: Sequence[EncodedSentence], encoder: Encoder, draft: bool, earlier: Index | None
) -> Index:
    settings = index.manifest.settings
    views = ["semantic", "label"] if settings.syntax == "none" else ["semantic", "pos", "tree", "label"]
    if draft:
        views = ["label"]  # the only one that votes
    trained_on = earlier.manifest.views_trained_on if earlier else 0
    if len(pool) > _MOST_GROWTH * trained_on:
        earlier, trained_on = None, len(pool)

    def graph_of(view: str) -> bytes:
        if encoder.general and len(pool) < _LEAST_OWN_SENTENCES and (shipped := pretrained_view(view, settings)):
            return shipped
        # The label view is trained again, since the types may have changed.
        if earlier and view in SENTENCE_INPUTS and view in earlier.manifest.views:
            return earlier.files[f"{view}.onnx"]
        return trained_graph(view, pool, encoder.general, settings.seed)

    files = {}
    for view in views:
        files[f"{view}.onnx"] = graph_of(view)
        graph = open_graph(files[f"{view}.onnx"])
        if view == "label":
            vectors = embed_mentions(graph, mentions_of(pool, encoder.general))
        else:
            vectors = embed_sentences(view, graph, pool)
        files[f"{view}.faiss"] = Search.serialise(vectors)
    sentences = [item.sentence for item in pool]
    files["pool.jsonl"] = StoredSentences.serialise(sentences)  # now with their syntax
    files["mentions.safetensors"] = pack(Mentions.of(sentences, index.classes))
    files.update(States.files(pool))
    return index.with_files(files, views=views, views_trained_on=trained_on)
