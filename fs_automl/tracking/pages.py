"""Self-contained HTML pages. Everything put into a template is escaped."""

import base64
from math import isfinite
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

import fs_automl


def render(template: str, **content: Any) -> str:
    """Fill one of the files in `templates/`. The filter `image` turns PNG bytes into an address."""
    return _TEMPLATES.get_template(template).render(version=fs_automl.__version__, **content)


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["image"] = lambda png: f"data:image/png;base64,{base64.b64encode(png).decode()}"
_TEMPLATES.tests["known"] = isfinite
