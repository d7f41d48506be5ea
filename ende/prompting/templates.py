"""Prompts are Jinja files: ende's own, or those of the same name in the user's folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from ende.errors import EndeError

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the templates inside the package; a checkout holds them beside it.
BUILT_IN = _PACKAGE / "prompts" if (_PACKAGE / "prompts").is_dir() else _PACKAGE.parent / "prompts"


@contextmanager
def _explained(name: str | None) -> Iterator[None]:
    try:
        yield
    except jinja2.TemplateSyntaxError as error:
        raise EndeError(f"{error.filename}:{error.lineno}: {error.message} Mend the template.") from None
    except (jinja2.TemplateError, TypeError, ValueError) as error:
        raise EndeError(f"{name}: {error}. Compare it with ende's own templates in {BUILT_IN}.") from None


class _Template(jinja2.Template):
    def render(self, *args: Any, **kwargs: Any) -> str:
        with _explained(self.filename):
            return super().render(*args, **kwargs)


def load_template(name: str, folder: str | Path | None = None) -> jinja2.Template:
    """The template `name`, such as "openai.jinja". Its faults, an unknown variable among them, raise `EndeError`."""
    if folder is not None and not any((Path(folder) / own.name).is_file() for own in BUILT_IN.iterdir()):
        raise EndeError(f"{folder} holds no template. Copy those that you want to change from {BUILT_IN}.")
    environment = SandboxedEnvironment(
        loader=jinja2.FileSystemLoader([BUILT_IN] if folder is None else [folder, BUILT_IN]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.template_class = _Template
    with _explained(name):
        return environment.get_template(name)
