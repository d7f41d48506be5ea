"""One pass of the frozen models over a sentence, which every later stage shares."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

import numpy as np

from ende.console import track
from ende.data.types import Sentence
from ende.errors import EndeError
from ende.runtime.batching import chunks
from ende.runtime.cores import in_parallel
from ende.runtime.encoder import Encoder
from ende.settings import MULTILINGUAL_MODELS, BuildSettings
from ende.syntax.builtin import STATE_MODEL, BuiltinAnalyser
from ende.syntax.stanza import StanzaAnalyser

MAX_WIDTH = 40  # words in an entity that the span model can propose
STATE_SCALE = 16  # word states are kept as int8, in sixteenths of a standard deviation
UNREADABLE = 0.3  # a larger share of words with unknown letters means another script, not a few symbols


@dataclass(frozen=True)
class Analysed:
    sentence: Sentence  # with its tags and constituents
    words: np.ndarray  # [words, width], int8
    vector: np.ndarray  # the sentence model's
    noun_phrases: np.ndarray  # P(noun phrase) by [first word, width - 1]


class Analyser:
    def __init__(self, settings: BuildSettings, device: str, memory: int = 0) -> None:
        """It remembers the first `memory` sentences that it encodes."""
        self._settings, self._device, self._memory = settings, device, memory
        self._word_encoder = Encoder(str(settings.word_model), "word", device)
        self._sentence_encoder = Encoder(str(settings.sentence_model), "sentence", device)
        self._known: dict[tuple[str, ...], Analysed] = {}

    def remember(self, analysed: Iterable[Analysed]) -> None:
        """Sentences with the same tokens will not be encoded again."""
        self._known.update((item.sentence.tokens, item) for item in analysed)

    def analyse(self, sentences: Sequence[Sentence]) -> list[Analysed]:
        new = list({s.tokens: s for s in sentences if s.tokens not in self._known}.values())
        batches = list(chunks(sorted(new, key=len), 256))
        steps = track(batches, "Encoding", len(batches)) if len(batches) > 1 else batches
        fresh = {item.sentence.tokens: item for batch in steps for item in self._encode(batch)}
        self.remember(islice(fresh.values(), max(self._memory - len(self._known), 0)))
        return [self._worn_by(s, fresh.get(s.tokens) or self._known[s.tokens]) for s in sentences]

    def check_script(self, pool: Sequence[Sentence]) -> None:
        models = zip(
            ("sentence", "word"), (self._sentence_encoder, self._word_encoder), MULTILINGUAL_MODELS, strict=True
        )
        for kind, encoder, multilingual in models:
            if (share := encoder.tokenizer.unreadable_share(pool)) > UNREADABLE:
                raise EndeError(
                    f"{encoder.name} cannot read this pool's script: {share:.0%} of its words hold letters that the "
                    f"model does not know. Give the pool's language with --lang, or --{kind}-model {multilingual}."
                )

    def _worn_by(self, sentence: Sentence, analysed: Analysed) -> Analysed:
        """Equal tokens share their states, but each sentence keeps its own entities and any given syntax."""
        if self._settings.syntax == "given":
            return replace(analysed, sentence=sentence, noun_phrases=_certain_noun_phrases(sentence))
        syntax = analysed.sentence
        return replace(analysed, sentence=replace(sentence, pos=syntax.pos, constituents=syntax.constituents))

    def _encode(self, sentences: list[Sentence]) -> list[Analysed]:
        # Side by side, each keeps the cores busy while the other is in Python.
        stages: list[Callable[[list[Sentence]], list[Any]]] = [self._word_states, self._meaning_and_syntax]
        words, rest = in_parallel(lambda stage: stage(sentences), stages, self._device)
        return [
            Analysed(sentence, own, vector, noun_phrases)
            for own, (sentence, vector, noun_phrases) in zip(words, rest, strict=True)
        ]

    def _word_states(self, sentences: list[Sentence]) -> list[np.ndarray]:
        return [_as_int8(state.words) for state in self._word_encoder.encode(sentences)]

    def _meaning_and_syntax(self, sentences: list[Sentence]) -> list[tuple[Sentence, np.ndarray, np.ndarray]]:
        meanings = self._sentence_encoder.encode(sentences)
        if self._settings.syntax == "builtin":
            shared = self._settings.sentence_model == STATE_MODEL
            states = meanings if shared else Encoder(STATE_MODEL, "sentence", self._device).encode(sentences)
            parsed = BuiltinAnalyser(device=self._device).parse(sentences, [state.words for state in states])
        else:
            tagged = self._stanza.analyse(sentences) if self._settings.syntax == "stanza" else sentences
            parsed = [(sentence, _certain_noun_phrases(sentence)) for sentence in tagged]
        return [
            (sentence, np.asarray(meaning.sentence), _banded(noun_phrases))
            for (sentence, noun_phrases), meaning in zip(parsed, meanings, strict=True)
        ]

    @cached_property
    def _stanza(self) -> StanzaAnalyser:
        return StanzaAnalyser(self._settings.lang, self._device)


def shared_analyser(settings: BuildSettings, device: str) -> Analyser:
    """One for all draws of an evaluation, which meet the same test sentences again and again."""
    return _remembering(replace(settings, seed=0), device)


@lru_cache(maxsize=1)
def _remembering(settings: BuildSettings, device: str) -> Analyser:
    return Analyser(settings, device, memory=20_000)


def _as_int8(states: np.ndarray) -> np.ndarray:
    return np.rint(states * STATE_SCALE).clip(-127, 127).astype(np.int8)


def _banded(chart: np.ndarray) -> np.ndarray:
    band = np.zeros((len(chart), MAX_WIDTH), np.float16)
    band[:, : chart.shape[1]] = chart[:, :MAX_WIDTH]
    return band


def _certain_noun_phrases(sentence: Sentence) -> np.ndarray:
    band = np.zeros((len(sentence), MAX_WIDTH), np.float16)
    for phrase in sentence.constituents:
        if phrase.type == "NP" and phrase.end - phrase.start <= MAX_WIDTH:
            band[phrase.start, phrase.end - phrase.start - 1] = 1
    return band
