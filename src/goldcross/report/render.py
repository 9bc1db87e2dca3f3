"""Fill in the templates, which hold the sentences of every page and text."""

import base64
from pathlib import Path

import jinja2

from goldcross.core.gains import NEGLIGIBLE_GAIN
from goldcross.report.formats import markdown_text
from goldcross.report.numbers import count, percent

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=jinja2.select_autoescape(),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def _one_line(text: str) -> str:
    return " ".join(text.split())


_TEMPLATES.filters |= {"markdown": markdown_text, "number": count, "percent": percent}
_TEMPLATES.filters["one_line"] = _one_line  # It lets a template wrap a long paragraph.
_TEMPLATES.globals["NEGLIGIBLE_GAIN"] = NEGLIGIBLE_GAIN


def render(template: str, /, **content: object) -> str:
    return _TEMPLATES.get_template(template).render(content)


def paragraph(template: str, macro: str, /, *arguments: object) -> str:
    """The text of one macro of a template, on one line. It is not escaped for HTML."""
    return _one_line(getattr(_TEMPLATES.get_template(template).module, macro)(*arguments))


def data_url(png: bytes) -> str:
    """A URL that holds the image itself, so that a page is a single file."""
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
