"""All that decides a job's results. A job is resumed only while none of it has changed."""

import hashlib
import os
from pathlib import Path
from typing import Any

from ende.backends.remote.endpoint import endpoint_url
from ende.backends.store import digest
from ende.prompting.templates import BUILT_IN
from ende.settings import RunSettings, flag

Identity = dict[str, Any]  # keys are names for messages

_NEUTRAL = {"device", "api_key_env", "concurrency", "timeout", "cache"}
_REQUEST_OPTIONS = {"reasoning_effort", "request_options"}
_SINCE_FIRST_VERSION = {"role", "marks"}
# Stands for ende's own templates, of any version, so that a job outlives an upgrade. It is the digest of 0.1.0's.
_OWN_TEMPLATES = "4c93f801710c313ba25dd6813fb00030"


def content_digest(path: Path) -> str:
    """Of a file, or of the files in a folder."""
    if path.is_dir():
        return digest([(child.name, content_digest(child)) for child in sorted(path.iterdir())])
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def worker_identity(index_fingerprint: str, settings: RunSettings) -> Identity:
    """Within one run, ende's own templates must be the same too."""
    return run_identity(index_fingerprint, settings) | {"version of ende": content_digest(BUILT_IN)}


def run_identity(index_fingerprint: str, settings: RunSettings) -> Identity:
    chosen = {name: value for name, value in settings.keywords().items() if name not in _NEUTRAL}
    for name in _REQUEST_OPTIONS:
        # Absent unless given, as in the jobs of version 0.1. A digest, since an option may hold a secret.
        if given := chosen.pop(name):
            chosen[name] = digest(given)
    for name in _SINCE_FIRST_VERSION:  # absent too, unless changed
        if chosen[name] == getattr(RunSettings(), name):
            del chosen[name]
    users_templates = [content_digest(settings.prompts)] if settings.prompts else []
    chosen["prompts"] = digest([_OWN_TEMPLATES, *users_templates])
    if settings.backend == "openai":
        chosen["base_url"] = endpoint_url(settings.endpoint)
    elif settings.model and os.path.isdir(settings.model):  # noqa: PTH112 (it tolerates names too long to be paths)
        chosen["model"] = content_digest(Path(settings.model))
    return {"index": index_fingerprint} | {flag(name): value for name, value in chosen.items()}
