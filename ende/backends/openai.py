"""Any OpenAI-compatible endpoint writes out the entities. Showing prompts needs no key, model, network or client."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from ende.backends.remote.cache import ReplyCache
from ende.backends.remote.workers import map_in_order
from ende.backends.writing import Reply, Request, WritingBackend
from ende.data.types import Sentence
from ende.method import Prediction
from ende.prompting.budget import estimate_tokens
from ende.prompting.render import Prompter, TooLongError
from ende.prompting.replies import json_schema, read_json, write_json
from ende.prompting.templates import load_template
from ende.settings import RunSettings

if TYPE_CHECKING:
    from ende.backends.remote.chat import Chat

DEFAULT_K = 5
DEFAULT_WINDOW = 4096
DEFAULT_REPLY_TOKENS = 1024
_LEAST_AHEAD = 128  # requests; the next are retrieved while these are answered
_AHEAD_PER_WORKER = 64  # the others work on while one request waits out its back-off
_HARMLESS = Sentence.from_tokens(["It", "is", "a", "fine", "day", "."])


class OpenAIBackend(WritingBackend):
    def __init__(self, labels: Mapping[str, str], settings: RunSettings) -> None:
        self.settings = settings
        window = settings.context_window or DEFAULT_WINDOW
        self.max_tokens = settings.max_tokens or min(DEFAULT_REPLY_TOKENS, window // 4)
        # The default window is a guess, so a long reply limit is not taken out of it.
        budget = window - (self.max_tokens if settings.context_window else DEFAULT_REPLY_TOKENS)
        template = load_template("chat_judge.jinja" if settings.role == "judge" else "openai.jinja", settings.prompts)
        prompter = Prompter(template, labels, write_json, estimate_tokens, budget, settings.marks)
        super().__init__(DEFAULT_K if settings.k is None else settings.k, prompter, read_json)
        schema = {"name": "entities", "strict": True, "schema": json_schema(list(labels))}
        self._options = {
            "temperature": 0,
            "max_tokens": self.max_tokens,
            "max_completion_tokens": self.max_tokens,
            "response_format": {"type": "json_schema", "json_schema": schema},
            **settings.endpoint.given_options(),
        }
        self._asking: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._asking_lock = threading.Lock()

    @cached_property
    def chat(self) -> Chat:
        from ende.backends.remote.chat import Chat

        return Chat(self.settings, self._options)

    @cached_property
    def cache(self) -> ReplyCache:
        return ReplyCache(self.settings, self._options)

    def predict(self, requests: Iterable[Request]) -> Iterator[Prediction]:
        workers = self.settings.endpoint.concurrency
        _ = self.chat, self.cache  # made once, and a missing model or key is told before any work
        ahead = _LEAST_AHEAD + _AHEAD_PER_WORKER * workers
        for sentence, reply in map_in_order(self.answer, requests, workers, ahead):
            yield self.interpret(sentence, reply)

    def answer(self, request: Request) -> tuple[Sentence, Reply]:
        """From the cache or the server. After each overflow, half of the demonstrations give way."""
        from ende.backends.remote.chat import OverflowedError, RejectedError

        sentence, demonstrations, candidates = request
        while True:
            try:
                prompt = self.prompter.fit(sentence, demonstrations, candidates)
                with self._turn(key := self.cache.key(prompt.text)):
                    if not (reply := self.cache.get(key)):
                        reply = self.chat.ask(prompt.text)
                        self.cache.put(key, reply)
                return sentence, reply
            except TooLongError as error:
                return sentence, Reply(status="failed", error=str(error))
            except OverflowedError as error:
                if not prompt.demonstrations:
                    return sentence, Reply(status="failed", error=f"{error} Give the server a larger window.")
                demonstrations = prompt.demonstrations[: len(prompt.demonstrations) // 2]
            except RejectedError as error:
                self.ask_harmless()  # stops the run, if this is rejected too
                return sentence, Reply(status="failed", error=error.cause)

    def ask_harmless(self) -> Reply:
        """Tells a fault of one text from a fault of all. It is never cached."""
        from ende.backends.remote.chat import OverflowedError

        try:
            return self.chat.ask(self.prompter.fit(_HARMLESS, []).text)
        except (TooLongError, OverflowedError) as error:
            return Reply(status="failed", error=str(error))

    def _turn(self, key: str) -> threading.Lock:
        """A repeated sentence waits for its twin's reply to reach the cache, and is not paid for again."""
        with self._asking_lock:
            return self._asking.setdefault(key, threading.Lock()) if self.settings.endpoint.cache else threading.Lock()
