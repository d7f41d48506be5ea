"""The paper's literal recipe: a frozen Hugging Face model writes out the entities."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from ende.backends.language_model import LanguageModel
from ende.backends.writing import Reply, Request, WritingBackend
from ende.data.grounding import NORMALISERS, loosely
from ende.method import Prediction
from ende.prompting.render import Prompter, TooLongError
from ende.prompting.replies import read_list, write_list
from ende.prompting.templates import load_template
from ende.runtime.batching import chunks
from ende.settings import RunSettings

DEFAULT_MODEL = "google/flan-t5-base"
DEFAULT_K = 3
_BATCH_REQUESTS = 64


class GenerateBackend(WritingBackend):
    def __init__(self, labels: Mapping[str, str], settings: RunSettings) -> None:
        template = load_template("generate.jinja", settings.prompts)
        self._model = model = LanguageModel(settings.model or DEFAULT_MODEL, settings)
        prompter = Prompter(template, labels, write_list, lambda text: len(model.encode(text)), model.budget)
        # T5 writes NF-κB as NF-B, so the last search leaves out what the model has no token for.
        writable = cache(lambda character: loosely(character) if model.can_write(character) else "")
        k = DEFAULT_K if settings.k is None else settings.k
        super().__init__(k, prompter, read_list, {**NORMALISERS, "vocabulary": writable})

    def predict(self, requests: Iterable[Request]) -> Iterator[Prediction]:
        for chunk in chunks(requests, _BATCH_REQUESTS):
            prompts: dict[int, str] = {}
            replies: dict[int, Reply] = {}
            for i, request in enumerate(chunk):
                try:
                    prompts[i] = self.prompter.fit(*request).text
                except TooLongError as error:
                    replies[i] = Reply(status="failed", error=str(error))
            replies.update(zip(prompts, self._model.complete(list(prompts.values())), strict=True))
            for i, request in enumerate(chunk):
                yield self.interpret(request.sentence, replies[i])
