"""Joining a Ray cluster, or starting one that only this user on this machine can reach."""

import logging
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.util import find_spec
from unittest.mock import patch

from ende.errors import EndeError

LOCAL = "local"


@contextmanager
def connected(address: str, workers: int | None) -> Iterator[None]:
    if not find_spec("ray"):
        raise EndeError("--ray needs Ray. In ende's folder, run: pip install '.[ray]'")
    if "://" in address:
        raise EndeError("Ray Data cannot work through Ray Client. Run ende on a node of the cluster, with --ray auto.")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")  # it calls Ray Data's own way to start workers an error
    if address == LOCAL:  # Ray reads these as it is imported
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system, this binds it to loopback
        os.environ |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    import ray

    quiet = {"log_to_driver": False, "logging_level": logging.ERROR}
    try:
        if address == LOCAL:
            # Even with reporting off, that server asks cloud metadata addresses where it is. Nothing else needs it.
            with patch("ray._private.node.Node.start_api_server"):
                ray.init(LOCAL, num_cpus=workers, include_dashboard=False, **quiet)
        else:
            ray.init(address, **quiet)
    except (ConnectionError, RuntimeError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise EndeError(f"Cannot use Ray at {address!r}: {cause}") from None
    # Ray prints that a worker died, and repeats it as it shuts down. The writer of records has its own handle.
    with redirect_stdout(sys.stderr):
        try:
            yield
        finally:
            ray.shutdown()
