"""OpenAI's Batch API: files of requests go up, and files of replies come down within a day."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2
import openai
from openai.types import Batch

from ende.backends.remote.chat import Chat
from ende.backends.writing import Reply
from ende.errors import EndeError

MAX_REQUESTS = 50_000
MAX_BYTES = 200_000_000
ENDED = ("completed", "expired", "cancelled", "failed")
_TRANSFER_SECONDS = 1800


class BatchApi:
    def __init__(self, chat: Chat) -> None:
        self._chat, self._client = chat, chat.client.with_options(timeout=_TRANSFER_SECONDS)

    def upload(self, prompts: Iterable[tuple[str, str]], path: Path, limit: int) -> Iterator[tuple[str, list[str]]]:
        """Send named prompts, by way of `path`, in files within the limits. Gives each file's id and names."""
        lines = ((name, self._line(name, prompt)) for name, prompt in prompts)
        waiting = next(lines, None)
        while waiting:
            names: list[str] = []
            with path.open("wb") as file:
                while waiting and (not names or (len(names) < limit and file.tell() + len(waiting[1]) <= MAX_BYTES)):
                    names.append(waiting[0])
                    file.write(waiting[1])
                    waiting = next(lines, None)
            with self._explained(), path.open("rb") as file:
                uploaded = self._client.files.create(file=file, purpose="batch")
            path.unlink()
            yield uploaded.id, names

    def start(self, file_id: str) -> Batch:
        with self._explained():  # never retried here: a start whose answer was lost would be paid for twice
            batches = self._client.with_options(max_retries=0).batches
            return batches.create(input_file_id=file_id, endpoint="/v1/chat/completions", completion_window="24h")

    def find(self, file_id: str, batch_id: str | None) -> Batch | None:
        """By its file, if a kill or a lost answer kept the batch's id from us."""
        with self._explained():
            if batch_id:
                return self._client.batches.retrieve(batch_id)
            return next((batch for batch in self._client.batches.list() if batch.input_file_id == file_id), None)

    def replies(self, batch: Batch, path: Path) -> Iterator[tuple[str, Reply]]:
        """An expired or cancelled batch gives those that it finished."""
        for file_id in filter(None, (batch.output_file_id, batch.error_file_id)):
            with self._explained(), self._client.files.with_streaming_response.content(file_id) as download:
                download.stream_to_file(path)
            with path.open("rb") as file:
                for result in map(json.loads, filter(bytes.strip, file)):
                    body = result.get("error") or (result.get("response") or {}).get("body")
                    yield result["custom_id"], self._chat.read(body)
            path.unlink()

    def describe(self, batch: Batch) -> str:
        counts, errors = batch.request_counts, batch.errors and batch.errors.data
        done = f", {counts.completed:,} of {counts.total:,} requests done" if counts else ""
        cause = f": {self._chat.endpoint.quote(errors[0].message)}" if errors else ""
        return f"Batch {batch.id}: {batch.status}{done}{cause}."

    def _line(self, name: str, prompt: str) -> bytes:
        line = {"custom_id": name, "method": "POST", "url": "/v1/chat/completions", "body": self._chat.request(prompt)}
        return json.dumps(line).encode() + b"\n"

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (openai.APIError, httpx2.HTTPError) as error:
            remedy = "Nothing is lost. If this endpoint has a Batch API, run the same command again."
            raise EndeError(f"{self._chat.explain(error)} {remedy}") from None
