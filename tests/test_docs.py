"""Every relative link in the Markdown files leads to a file, and to a heading if it names one."""

import re
import subprocess
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
MARKDOWN = MarkdownIt("commonmark").enable("table")


def tracked_pages():
    if not (ROOT / ".git").exists():
        return []
    listing = subprocess.check_output(["git", "ls-files", "-z", "*.md"], cwd=ROOT, text=True)
    return [name for name in listing.split("\0") if (ROOT / name).is_file()]


def links(page):
    """The targets of the page's links and images. Code that looks like a link is left out."""
    for block in MARKDOWN.parse(page.read_text(encoding="utf-8")):
        for token in block.children or ():
            if target := token.attrGet("href") or token.attrGet("src"):
                yield target


def anchors(page):
    """The anchors that GitHub gives to the page's headings. It numbers a repeated one."""
    tokens, seen = MARKDOWN.parse(page.read_text(encoding="utf-8")), Counter()
    for position, token in enumerate(tokens):
        if token.type == "heading_open":
            title = "".join(part.content for part in tokens[position + 1].children)
            anchor = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1


def broken_links(page):
    for link in links(page):
        address = urlsplit(link)
        if address.scheme or address.netloc:
            continue
        target = page.parent / unquote(address.path) if address.path else page
        names_a_heading = address.fragment and target.suffix == ".md"
        if not target.exists() or (
            names_a_heading and unquote(address.fragment) not in anchors(target)
        ):
            yield link


@pytest.mark.parametrize("name", tracked_pages())
def test_every_relative_link_resolves(name):
    assert list(broken_links(ROOT / name)) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    (tmp_path / "other.md").write_text("# The `fit` command's page\n\n## Use\n\n## Use\n")
    page = tmp_path / "page.md"
    page.write_text(
        "# Top\n\n"
        "[a](#top) [b](other.md#the-fit-commands-page) [c](other.md#use-1) `[d](code.md)`\n"
        "[e](https://example.org/page.md) [f](#bottom) ![g](gone.png)\n\n"
        "| Table |\n| --- |\n| [h](other.md#use-2) |\n"
    )
    assert list(broken_links(page)) == ["#bottom", "gone.png", "other.md#use-2"]
