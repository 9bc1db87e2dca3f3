"""Fill in the templates of pages and texts."""

import base64
from pathlib import Path

import jinja2

from goldcross.base.files import Settings
from goldcross.report.formats import markdown_text

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=jinja2.select_autoescape(),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["markdown"] = markdown_text


def render(template: str, content: Settings) -> str:
    return _TEMPLATES.get_template(template).render(content)


def data_url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
