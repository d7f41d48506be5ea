"""Who may call the server."""

from collections.abc import Awaitable, Callable
from hmac import compare_digest
from ipaddress import ip_address
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from ende.errors import EndeError

TOKEN_VARIABLE = "ENDE_TOKEN"
SHORTEST_TOKEN = 16

_BEARER = HTTPBearer(auto_error=False, description=f"Needed when the server was started with {TOKEN_VARIABLE}.")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_token(host: str, token: str | None) -> None:
    remedy = (
        f"Set {TOKEN_VARIABLE} to at least {SHORTEST_TOKEN} ASCII characters without spaces, "
        "such as the output of `openssl rand -hex 24`."
    )
    if token is None and not is_loopback(host):
        raise EndeError(f"Other machines can reach --host {host}, so it needs a token. {remedy}")
    if token is not None and (len(token) < SHORTEST_TOKEN or not all("!" <= each <= "~" for each in token)):
        raise EndeError(f"This token is too short, or does not fit in a header. {remedy}")


def guard(token: str | None) -> Callable[..., Awaitable[None]]:
    """A dependency that turns away other sites' pages and, if there is a token, callers without it."""

    async def admit(request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]) -> None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if origin not in (None, f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "Pages from other sites may not call this server.")
        if token is None:
            # Another site can point its own name at 127.0.0.1, and then passes the test of origin.
            if not is_loopback(request.url.hostname or ""):
                raise HTTPException(403, f"Call this server as localhost, or start it with {TOKEN_VARIABLE} set.")
        elif not compare_digest(bearer.credentials.encode() if bearer else b"", token.encode()):
            message = "The token is missing or wrong. Send it as `Authorization: Bearer TOKEN`."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    return admit
