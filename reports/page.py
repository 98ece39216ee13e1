"""Pages that are one file and need no network. Templates extend `base.html`, and all values are escaped."""

import base64
from typing import Any

import jinja2

_MEDIA_TYPES = {"png": "image/png", "svg": "image/svg+xml"}


def image_uri(data: bytes, kind: str = "png") -> str:
    """A "png" or "svg" file as the `src` of an image."""
    return f"data:{_MEDIA_TYPES[kind]};base64,{base64.b64encode(data).decode()}"


def render(template: str, **context: Any) -> str:
    """Fill a template from `reports/templates`. The base page needs a `title`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(**context)
