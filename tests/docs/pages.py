"""The pages of the manual, and their code blocks."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
_FENCED = re.compile(r"^( *)(```|~~~)([\w{}-]*)\n(.*?)^\1\2$", re.DOTALL | re.MULTILINE)


class Block(NamedTuple):
    language: str
    code: str


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks_of(page):
    text = page.read_text(encoding="utf-8")
    assert not re.search(r"^ *(```|~~~)", prose_of(page), re.MULTILINE), f"{page.name} has a stray fence"
    return [
        Block(language, re.sub(f"(?m)^{indent}", "", code))
        for indent, _, language, code in _FENCED.findall(text)
    ]


def prose_of(page):
    return _FENCED.sub("", page.read_text(encoding="utf-8"))


def commands_of(code):
    """A shell block's lines, with continued ones joined."""
    lines = map(str.strip, code.replace("\\\n", " ").splitlines())
    return [line for line in lines if line and not line.startswith("#")]
