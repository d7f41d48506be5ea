"""The routes: `POST /extract`, `POST /prompt`, the page with its `POST /explain`, and the OpenAPI docs."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel

from ende.data.formats import from_record, to_record
from ende.data.types import Document
from ende.display.explanations import explain, prompt_record
from ende.display.pages import render_page
from ende.errors import EndeError
from ende.extractor import Extractor
from ende.server import schemas
from ende.server.access import guard
from ende.server.batcher import Batcher
from ende.server.callers import SharedPipeline, Wanted
from ende.server.exchange import SOURCE, add_page, explain_error, json_answer, read_json
from ende.server.threads import in_thread, while_connected

_MOST_THREADS = 256  # requests at work outside the batcher; more wait their turn


def create_app(extractor: Extractor, max_bytes: int, token: str | None = None) -> FastAPI:
    _warm_up(extractor)
    shared = SharedPipeline(extractor.pipeline)
    batcher = Batcher(shared.extract)
    threads = asyncio.Semaphore(max(_MOST_THREADS, shared.concurrency))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        batching = asyncio.create_task(batcher.run())
        yield
        batching.cancel()

    async def read(request: Request) -> Document:
        return from_record(await read_json(request, max_bytes, "Send less at a time, or raise --max-bytes."), SOURCE)

    async def alone(work: Callable[[Wanted], Any]) -> Any:
        async with threads:
            return await in_thread(work)

    api = APIRouter(dependencies=[Depends(guard(token))])

    @api.post("/extract", **_described(schemas.Record))
    async def extract(request: Request, document: Annotated[Document, Depends(read)]) -> Response:
        """Find the entities in a text. The answer is the record that `ende extract` writes."""
        # In a batch, an endpoint's slowest reply would hold up all the others.
        work = (
            alone(lambda wanted: shared.extract([document], wanted)[0])
            if shared.is_remote
            else batcher.extract(document)
        )
        return json_answer(to_record(await while_connected(request, work)))

    @api.post("/prompt", **_described(schemas.Prompts))
    async def prompt(request: Request, document: Annotated[Document, Depends(read)]) -> Response:
        """The prompts that the back end would give its model for a text, each with its demonstrations."""
        work = alone(lambda wanted: shared.use(lambda _: extractor.prompts(document), wanted))
        return json_answer({"prompts": list(map(prompt_record, await while_connected(request, work)))})

    @api.post("/explain", include_in_schema=False)
    async def explanation(request: Request, document: Annotated[Document, Depends(read)]) -> Response:
        bare = replace(document, entities=())
        work = alone(lambda wanted: shared.use(lambda pipeline: explain(pipeline, bare), wanted))
        return json_answer(await while_connected(request, work))

    app = FastAPIOffline(title="ende", version=version("ende"), redoc_url=None, lifespan=lifespan)
    app.include_router(api)
    app.add_exception_handler(EndeError, explain_error)
    types = sorted(extractor.index.manifest.labels)
    add_page(app, render_page("playground", types=types, backend=extractor.settings.backend))
    return app


def _warm_up(extractor: Extractor) -> None:
    """Open every stage now: callers share them, and a bad setting stops the start.

    No endpoint is paid for that, but to try a judge on the pool.
    """
    sentence = Document.from_tokens(["Lisbon"], fields={"tree": "(NP (NNP Lisbon))"})  # suits --syntax given too
    extractor.prompts(sentence)
    extractor.pipeline.amend(sentence, extractor.split(sentence))
    if extractor.settings.backend != "openai" or extractor.settings.role == "judge":
        list(extractor.extract_all([sentence]))


def _described(answer: type[BaseModel]) -> dict[str, Any]:
    body = {"required": True, "content": {"application/json": {"schema": schemas.TextRequest.model_json_schema()}}}
    return {
        "responses": {200: {"model": answer}, "4XX": {"model": schemas.Refusal}, 503: {"model": schemas.Refusal}},
        "openapi_extra": {"requestBody": body},
    }
