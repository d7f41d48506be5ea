"""HTML pages, each with its styles and scripts inside it."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

_TEMPLATES = Environment(
    loader=PackageLoader("ende.display", "web"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)


def render_page(name: str, **values: Any) -> bytes:
    # Half of a surrogate pair in a user's label has no UTF-8 form.
    return _TEMPLATES.get_template(f"{name}.html").render(values).encode(errors="replace")
