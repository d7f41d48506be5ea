"""The one owner of a build: it runs the steps that train and calibrate, and returns a finished index."""

from dataclasses import replace
from itertools import chain

import numpy as np

from ende.console import note
from ende.encoding.encoder import Encoder
from ende.encoding.general import general_digest
from ende.index.contents import Index
from ende.index.manifest import Manifest
from ende.index.tables import TAUGHT, StoredSentences, pack
from ende.judge.calibration import calibrate_judge
from ende.judge.judge import open_judge
from ende.pools import Material
from ende.proposer.calibration import HeldOut
from ende.proposer.classes import Classes
from ende.proposer.decision import Decision, scorer_logits
from ende.proposer.names import TypeNames
from ende.proposer.proposals import Proposals
from ende.retriever.retriever import Retriever
from ende.settings import RunSettings


def build_index(
    material: Material, encoder: Encoder, run: RunSettings, draft: bool = False, earlier: Index | None = None
) -> Index:
    """If `run` has a judge, the index holds its calibration. Unlabelled text is learnt from, and not kept.

    A `draft` is quicker to build and serves only the `spans` back end: it cannot retrieve demonstrations.
    What still holds of an `earlier` index, with the same settings, is not trained again.
    """
    index = _untrained(material, encoder.device)
    if earlier and not material.unlabelled and _teaches_the_same(index, earlier):
        return earlier.with_files(index.files, first_fingerprint=None)
    if not any(sentence.entities for sentence in chain(material.pool, material.taught)):
        return _with_adapted_names(index, material, encoder)

    # Only a build from examples waits for torch.
    from ende.building.training import with_span_model
    from ende.building.views import with_views

    encoder.check_script([*material.pool, *material.taught])
    pool = encoder.encode(material.pool)
    taught = encoder.encode(material.taught, vector=False)
    unlabelled = encoder.encode(material.unlabelled, vector=False)
    names = index.names(encoder.general)
    index = index.with_files({}, revisions=encoder.revisions)
    index, held_out = with_span_model(index, [*pool, *taught], unlabelled, encoder, names, draft)
    if any(sentence.entities for sentence in material.pool):
        index = with_views(index, pool, encoder, draft, earlier)
    if taught:  # a student's span model decides alone
        decision = Decision.fit(held_out, held_out.type_logits[:, :, None], index.classes)
        return index.with_files({"decision.safetensors": pack(decision)})
    encoder.remember(pool[i] for i in np.unique(held_out.sentence))  # the scorers are calibrated on these
    retriever = Retriever(index, run.retriever)
    index = _with_decision(index, held_out, encoder, retriever, names)
    return _with_judge(index, encoder, retriever, run)


def _untrained(material: Material, device: str) -> Index:
    classes = Classes.of(list(material.labels), chain(material.pool, material.taught))
    manifest = Manifest(
        material.settings,
        material.labels,
        combinations=list(classes.combinations),
        without_examples=list(classes.without_examples),
        general=general_digest(material.settings),
    )
    files = {
        "pool.jsonl": StoredSentences.serialise(material.pool),
        "conventions.json": material.conventions.serialise(),
        **material.rules.files(material.pool),
    }
    if material.taught:
        files[TAUGHT] = StoredSentences.serialise(material.taught)
    return Index(manifest, {}, device).with_files(files)


def _teaches_the_same(index: Index, earlier: Index) -> bool:
    """Whether nothing but the rules has changed."""
    new, old = index.manifest, earlier.manifest
    return new.labels == old.labels and all(
        new.files.get(name) == old.files.get(name) for name in ("pool.jsonl", TAUGHT)
    )


def _with_judge(index: Index, encoder: Encoder, retriever: Retriever, run: RunSettings) -> Index:
    judge = open_judge(index, run)
    if not judge:
        return index
    fusion = calibrate_judge(judge, index, encoder.encode, retriever.retrieve)
    revisions = encoder.revisions | {judge.model: judge.revision}
    return index.with_files({"judge.safetensors": pack(fusion)}, judge=judge.identity, revisions=revisions)


def _with_decision(
    index: Index, held_out: HeldOut, encoder: Encoder, retriever: Retriever, names: TypeNames | None
) -> Index:
    """Weighs the span model, the names and the vote by how each does on held-out sentences."""
    queries = held_out.queries(index.pool, encoder.encode)
    votes = np.concatenate([np.zeros((0, len(index.classes))), *retriever.vote(queries)])
    logits = scorer_logits(held_out.proposals, votes, index.classes, names)
    decision = Decision.fit(held_out, logits, index.classes)
    voted = replace(held_out, type_logits=decision.type_logits(held_out.proposals, logits, index.classes))
    return index.with_files({"decision.safetensors": pack(decision), "held_out.safetensors": pack(voted)})


def _with_adapted_names(index: Index, material: Material, encoder: Encoder) -> Index:
    """Without examples, unlabelled text shows what the types' mentions look like in the user's own field."""
    if not material.unlabelled:
        return index
    if not encoder.general:
        note("The unlabelled text is not used: without the general model, it helps only beside examples.")
        return index
    proposer = index.open_proposer(encoder.general)
    found = Proposals.joined(proposer.propose(encoder.encode(material.unlabelled)))
    assert proposer.enumerator.names
    adapted = proposer.enumerator.names.adapted(found.vectors, found.probability)
    return index.with_files({"names.safetensors": pack(adapted)}, revisions=encoder.revisions)
