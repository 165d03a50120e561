"""Makes the repository's plain Markdown a site: a sidebar from the index, and a page for each linked file."""

import re
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.osutil import relative_uri

_LANGUAGES = {".py": "python", ".yaml": "yaml", ".toml": "toml", ".txt": "text", ".cff": "yaml", "": "text"}


def _add_sidebar(app: Sphinx, page: str, source: list[str]) -> None:
    """Each section of the index becomes a group of the sidebar, with the pages that it links to."""
    if page == app.config.root_doc:
        for title, section in re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", source[0], re.MULTILINE):
            entries = (f"{text} <{path}>" for text, path in re.findall(r"\[([^]]*)\]\((\S*?)\.md\)", section))
            source[0] += "\n".join(["", "```{toctree}", ":hidden:", f":caption: {title}", *entries, "```\n"])


def _link_files(app: Sphinx, tree: nodes.document) -> None:
    """Points links to source files and folders at their pages. MyST checks all other links."""
    page = app.env.docname
    for link in list(tree.findall(lambda node: isinstance(node, nodes.Element) and "refdoc" in node)):
        path = (app.srcdir / page).parent.joinpath(link["reftarget"]).resolve()
        is_source = isinstance(link, addnodes.download_reference) and path.suffix in _LANGUAGES
        if is_source or (link["reftype"] == "myst" and not link["refdomain"] and path.is_dir()):
            app.env.metadata[page].setdefault("files", []).append(path)
            address = relative_uri(page, _page_of(app, path)) + ".html"
            link.replace_self(nodes.reference("", "", *link[0].children, refuri=address, internal=True))


def _extra_pages(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    front = f"{app.config.root_doc}.html"
    redirect = f'<meta http-equiv="refresh" content="0; url={front}">'
    yield "index", {"metatags": redirect, "body": f'<a href="{front}">The manual</a>'}, "page.html"

    waiting = {path for found in app.env.metadata.values() for path in found.get("files", ())}
    while waiting:
        path = waiting.pop()
        page, title = _page_of(app, path), escape(path.relative_to(app.srcdir).as_posix())
        if path.is_dir():
            files = sorted(file for file in path.iterdir() if file.suffix and file.suffix in _LANGUAGES)
            waiting.update(files)
            links = (f'<a href="{path.name}/{file.name}.html">{escape(file.name)}</a>' for file in files)
            body = "<br>".join(links)
        else:
            body = app.builder.highlighter.highlight_block(path.read_text("utf-8"), _LANGUAGES[path.suffix])
        yield page, {"title": title, "body": f"<h1>{title}</h1>{body}"}, "page.html"


def _page_of(app: Sphinx, path: Path) -> str:
    return f"files/{path.relative_to(app.srcdir).as_posix()}"


def setup(app: Sphinx) -> None:
    app.connect("source-read", _add_sidebar)
    app.connect("doctree-read", _link_files, priority=400)  # before Sphinx collects downloads
    app.connect("html-collect-pages", _extra_pages)
