"""What a run would send, worked out without sending anything."""

from collections.abc import Iterable
from dataclasses import dataclass

from ende.backends.openai import OpenAIBackend
from ende.backends.writing import Request
from ende.prompting.budget import estimate_tokens
from ende.prompting.render import TooLongError


@dataclass
class Estimate:
    requests: int = 0
    cached_replies: int = 0
    too_long: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0
    reply_tokens_at_most: int = 0

    def costs(self, input_price: float, output_price: float) -> dict[str, float]:
        """Prices are for a million tokens."""
        replies = {"cost": self.reply_tokens, "cost_at_most": self.reply_tokens_at_most}
        prompts = self.prompt_tokens * input_price
        return {name: round((prompts + tokens * output_price) / 1e6, 6) for name, tokens in replies.items()}


def estimate(backend: OpenAIBackend, requests: Iterable[Request]) -> Estimate:
    """A reply is taken to be as long, for each word of its sentence, as its demonstrations' replies are."""
    total = Estimate()
    for sentence, demonstrations, candidates in requests:
        try:
            prompt = backend.prompter.fit(sentence, demonstrations, candidates).text
        except TooLongError:
            total.too_long += 1
            continue
        if backend.cache.get(backend.cache.key(prompt)):
            total.cached_replies += 1
            continue
        examples = [demonstration.sentence for demonstration in demonstrations] or [sentence]
        written = sum(estimate_tokens(backend.prompter.reply(example)) for example in examples)
        total.requests += 1
        total.prompt_tokens += estimate_tokens(prompt)
        total.reply_tokens += min(backend.max_tokens, round(written * len(sentence) / sum(map(len, examples))))
        total.reply_tokens_at_most += backend.max_tokens
    return total
