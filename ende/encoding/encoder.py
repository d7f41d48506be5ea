"""The encoding stage: word states, a sentence vector and syntax."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np
import regex

from ende.console import track
from ende.data.types import Sentence
from ende.encoding.general import GeneralModel, general_weights
from ende.encoding.heads import NAME_MODEL, STATE_SCALE
from ende.errors import EndeError
from ende.runtime.batching import chunks
from ende.runtime.cores import in_parallel
from ende.runtime.downloads import Revisions, fetch_revisions
from ende.runtime.encoder import SENTENCE_MODEL, WORD_MODEL, FrozenEncoder
from ende.settings import MULTILINGUAL_MODELS, BuildSettings
from ende.syntax.builtin import STATE_MODEL, BuiltinAnalyser, word_shapes
from ende.syntax.stanza import StanzaAnalyser

MAX_WIDTH = 40  # words: every span up to this may be a candidate. For wider ones, see proposer/long_spans.py
_BATCH_SENTENCES = 256
UNREADABLE = 0.3  # a larger share of words with unknown letters means another script, not a few symbols
_FOREIGN_WORD = regex.compile(r"[\p{L}--[\p{Latin}\p{Common}]]{2,}", regex.VERSION1)  # one letter may be a symbol
_SAMPLED_WORDS = 200
_SHAPE_WEIGHT = 4  # standard deviations of a state: a few flags must be heard among hundreds of numbers
_NOTHING = np.zeros(0, np.float32)


@dataclass(frozen=True)
class EncodedSentence:
    sentence: Sentence  # with its tags and constituents
    words: np.ndarray  # [words, width], int8
    vector: np.ndarray  # the sentence model's
    noun_phrases: np.ndarray  # P(noun phrase) by [first word, width - 1]


class Encoder:
    def __init__(self, settings: BuildSettings, device: str, memory: int = 0, pinned: Revisions | None = None) -> None:
        """It remembers the first `memory` sentences that it encodes. `pinned` are an index's revisions."""
        self._pinned = pinned or {}
        self.settings, self.device, self._memory = settings, device, memory
        self._weights = general_weights(settings)
        self.general = GeneralModel(self._weights, device, self._open_sentence_model) if self._weights else None
        self._known: dict[tuple[str, ...], EncodedSentence] = {}

    def remember(self, encoded: Iterable[EncodedSentence]) -> None:
        """Sentences with the same tokens will not be encoded again."""
        self._known.update((item.sentence.tokens, item) for item in encoded)

    def encode(self, sentences: Sequence[Sentence], words: bool = True, vector: bool = True) -> list[EncodedSentence]:
        """Without `words` they may lack word states and syntax, and without `vector` the sentence model's."""
        words, vector = words or self._is_filling, vector or self._is_filling
        new = list({s.tokens: s for s in sentences if s.tokens not in self._known}.values())
        batches = list(chunks(sorted(new, key=len), _BATCH_SENTENCES))
        steps = track(batches, "Encoding", len(batches)) if len(batches) > 1 else batches
        fresh = {item.sentence.tokens: item for batch in steps for item in self._run_models(batch, words, vector)}
        self.remember(islice(fresh.values(), max(self._memory - len(self._known), 0)))
        return [self._with_cached_states(s, fresh.get(s.tokens) or self._known[s.tokens]) for s in sentences]

    @property
    def _is_filling(self) -> bool:
        """What is remembered must suit any later caller."""
        return len(self._known) < self._memory

    def check_script(self, pool: Sequence[Sentence]) -> None:
        models = zip(
            ("sentence", "word"), (self._sentence_encoder, self._word_encoder), MULTILINGUAL_MODELS, strict=True
        )
        for kind, encoder, multilingual in models:
            if (share := encoder.tokenizer.unreadable_share(pool)) > UNREADABLE:
                name = getattr(self.settings, f"{kind}_model")
                raise EndeError(
                    f"{name} cannot read this pool's script: {share:.0%} of its words hold letters that the "
                    f"model does not know. Give the pool's language with --lang, or --{kind}-model {multilingual}."
                )

    def is_word(self, word: str) -> bool:
        return self._sentence_encoder.tokenizer.is_word(word)

    def can_read(self, sentences: Sequence[Sentence]) -> bool:
        """Not if most of their letters are of a script that the word model does not know."""
        text = " ".join(sentence.text for sentence in sentences)
        foreign = [] if text.isascii() else _FOREIGN_WORD.findall(text)
        if 2 * sum(map(len, foreign)) <= (sum(map(str.isalpha, text)) if foreign else 0):
            return True
        sample = Sentence.from_tokens(foreign[:_SAMPLED_WORDS])
        return self._word_encoder.tokenizer.unreadable_share([sample]) <= UNREADABLE

    def _with_cached_states(self, sentence: Sentence, encoded: EncodedSentence) -> EncodedSentence:
        """Equal tokens share their states, but each sentence keeps its own entities and any given syntax."""
        if self.settings.syntax == "given":
            return replace(encoded, sentence=sentence, noun_phrases=_certain_noun_phrases(sentence))
        syntax = encoded.sentence
        return replace(encoded, sentence=replace(sentence, pos=syntax.pos, constituents=syntax.constituents))

    def _run_models(self, sentences: list[Sentence], words: bool, vector: bool) -> list[EncodedSentence]:
        if not words:
            vectors = self._vectors(sentences, vector)
            return [EncodedSentence(s, _NOTHING, own, _NOTHING) for s, own in zip(sentences, vectors, strict=True)]
        _ = self._sentence_encoder, self._word_encoder  # a first export must not run in two threads at once
        # Side by side, each keeps the cores busy while the other is in Python.
        stages: list[Callable[[list[Sentence]], list[Any]]] = [
            self._word_states,
            partial(self._meaning_and_syntax, vector),
        ]
        states, rest = in_parallel(lambda stage: stage(sentences), stages, self.device)
        return [
            EncodedSentence(sentence, own, meaning, noun_phrases)
            for own, (sentence, meaning, noun_phrases) in zip(states, rest, strict=True)
        ]

    def _word_states(self, sentences: list[Sentence]) -> list[np.ndarray]:
        states = [_as_int8(state.words) for state in self._word_encoder.encode(sentences)]
        if self.settings.syntax != "none" or self._word_encoder.tokenizer.is_cased:
            return states
        # Neither the word model nor any tags tell of capitals.
        shapes = (_as_int8(_SHAPE_WEIGHT * word_shapes(sentence.tokens)) for sentence in sentences)
        return list(map(np.hstack, zip(states, shapes, strict=True)))

    def _vectors(self, sentences: list[Sentence], wanted: bool) -> list[np.ndarray]:
        if not wanted:
            return [_NOTHING] * len(sentences)
        return [np.asarray(meaning.sentence) for meaning in self._sentence_encoder.encode(sentences)]

    def _meaning_and_syntax(
        self, vector: bool, sentences: list[Sentence]
    ) -> list[tuple[Sentence, np.ndarray, np.ndarray]]:
        if self.settings.syntax == "builtin":
            states = self._open_sentence_model(STATE_MODEL).encode(sentences)
            parsed = BuiltinAnalyser(device=self.device).parse(sentences, [state.words for state in states])
            is_shared = self.settings.sentence_model == STATE_MODEL
            vectors = [np.asarray(s.sentence) for s in states] if is_shared else self._vectors(sentences, vector)
        else:
            tagged = self._stanza.analyse(sentences) if self.settings.syntax == "stanza" else sentences
            parsed = [(sentence, _certain_noun_phrases(sentence)) for sentence in tagged]
            vectors = self._vectors(sentences, vector)
        return [
            (sentence, own, _banded(noun_phrases))
            for (sentence, noun_phrases), own in zip(parsed, vectors, strict=True)
        ]

    # Opened on first use: names alone, put to an endpoint, need none of these.

    @cached_property
    def revisions(self) -> dict[str, str | None]:
        """Of all its models at once, so that a machine that is offline is told all that it lacks."""
        names = [str(self.settings.word_model), str(self.settings.sentence_model)]
        names += [STATE_MODEL] if self.settings.syntax == "builtin" else []
        names += [NAME_MODEL] if self._weights else []
        return fetch_revisions({name: self._pinned.get(name) for name in names})

    @cached_property
    def _word_encoder(self) -> FrozenEncoder:
        name = str(self.settings.word_model)
        if self._weights:
            definer = "ende.encoding.general_network:adapted_word_model"
            return FrozenEncoder(str(self._weights), definer, self.device, self.revisions[name])
        return FrozenEncoder(name, WORD_MODEL, self.device, self.revisions[name], layers=self.settings.word_layers)

    @cached_property
    def _sentence_encoder(self) -> FrozenEncoder:
        return self._open_sentence_model(str(self.settings.sentence_model))

    def _open_sentence_model(self, name: str) -> FrozenEncoder:
        return FrozenEncoder(name, SENTENCE_MODEL, self.device, self.revisions[name])

    @cached_property
    def _stanza(self) -> StanzaAnalyser:
        return StanzaAnalyser(self.settings.lang, self.device)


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


def end_to_end(sentences: Sequence[EncodedSentence]) -> tuple[np.ndarray, np.ndarray]:
    """The word states, with a row of zeros before and after each sentence, and the row of each one's first word."""
    gap = np.zeros_like(sentences[0].words[:1])
    words = np.concatenate([gap, *(rows for item in sentences for rows in (item.words, gap))])
    return words, np.cumsum([1, *(len(item.words) + 1 for item in sentences[:-1])])
