"""Where requests go, and which key, if any, goes with them."""

import os
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from ende.errors import EndeError
from ende.prompting.render import one_line
from ende.settings import EndpointSettings

if TYPE_CHECKING:
    import openai

    from ende.backends.remote.throttle import Throttle

OPENAI_URL = "https://api.openai.com/v1"
ATTEMPTS = 6
_OPENAI_HOST = re.compile(r"https://(\w+\.)?api\.openai\.com(:443)?(/|$)")
_SHORTEST_SECRET = 8  # local servers are given stand-ins such as "x", which must not be cut out of replies


def endpoint_url(settings: EndpointSettings) -> str:
    """Messages and job folders quote this address, so it may hold no secret."""
    url = (settings.base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).strip().rstrip("/")
    source = "--base-url" if settings.base_url else "OPENAI_BASE_URL"
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        sound = False
    if not sound:
        raise EndeError(f"{source} must be an address such as http://localhost:8000/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise EndeError(f"{source} may hold no password or query. Name the key's variable with --api-key-env.")
    return url


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str | None = field(repr=False)
    own: bool  # OpenAI, or the endpoint in OPENAI_BASE_URL: only these get what the OPENAI_ variables hold

    @classmethod
    def from_settings(cls, settings: EndpointSettings) -> Endpoint:
        url = endpoint_url(settings)
        own = bool(_OPENAI_HOST.match(url)) or url == os.environ.get("OPENAI_BASE_URL", "").strip().rstrip("/")
        variable = settings.api_key_env or ("OPENAI_API_KEY" if own else None)
        key = os.environ.get(variable, "").strip() if variable else ""
        if not key and settings.api_key_env:
            # Not quoted, since a user may have passed the key itself.
            raise EndeError("The variable that --api-key-env names is not set. Give the variable's name, not the key.")
        if not key and _OPENAI_HOST.match(url):
            raise EndeError("OPENAI_API_KEY is not set. Set it, or point --base-url at a local server.")
        if not (key.isascii() and key.isprintable()):
            raise EndeError(f"{variable} holds characters that no key has. Set it again.")
        return cls(url, key or None, own)

    @property
    def is_openai(self) -> bool:
        return bool(_OPENAI_HOST.match(self.url))

    def client(self, timeout: float, throttle: Throttle) -> openai.OpenAI:
        """The official client, which retries with back-off and honours Retry-After."""
        import openai

        from ende.backends.remote.throttle import ThrottledClient

        headers: dict[str, Any] = {}
        if not self.own:  # the client would send these to any endpoint
            ambient = re.findall(r"^\s*([^:\n]+?)\s*:", os.environ.get("OPENAI_CUSTOM_HEADERS", ""), re.MULTILINE)
            names = ["OpenAI-Organization", "OpenAI-Project", *ambient]
            headers = {name: openai.omit for name in names if name.lower() != "authorization"}
        # The client insists on a key, and would take OPENAI_API_KEY. So it gets a stand-in, which is never sent.
        key = self.key or "none"
        hooks = [] if self.key else [lambda request: request.headers.pop("Authorization", None)]
        return openai.OpenAI(
            base_url=self.url,
            api_key=key,
            default_headers={**headers, "Authorization": f"Bearer {key}"},
            timeout=openai.Timeout(timeout, connect=min(timeout, 10)),
            max_retries=ATTEMPTS - 1,
            http_client=ThrottledClient(throttle, follow_redirects=False, event_hooks={"request": hooks}),
        )

    def without_key(self, text: str) -> str:
        """Servers quote the key that they refuse."""
        return text.replace(self.key, "[key]") if self.key and len(self.key) >= _SHORTEST_SECRET else text

    def quote(self, body: object) -> str:
        """What a server said of an error, fit to print. Each kind of server names the field differently."""
        if isinstance(body, list) and body:  # as Gemini sends it
            body = body[0]
        while isinstance(body, dict) and (inner := body.get("error") or body.get("message") or body.get("detail")):
            body = inner
        said = str(body).replace(self.key, "[key]") if self.key else str(body)
        return one_line(re.sub(r"[\w-]+\*{3,}[\w-]*", "[key]", said[:400])).strip().rstrip(".")
