"""The README and the pages of docs/, taken apart into fenced blocks and prose."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^ *(```+|~~~+)(\S*)[^\n]*\n(.*?)^ *\1$", re.MULTILINE | re.DOTALL)


@dataclass
class Block:
    page: Path
    line: int
    """That of its first line of code."""
    language: str
    code: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"

    def commands(self):
        """Its lines, with continued ones joined and without comments."""
        lines = self.code.replace("\\\n", " ").splitlines()
        return [command for line in lines if (command := re.sub(r"(^|\s)#.*", "", line).strip())]


def blocks_of(page):
    text = page.read_text()
    return [
        Block(page, text.count("\n", 0, found.start(3)) + 1, found[2], found[3])
        for found in FENCED.finditer(text)
    ]


def prose_of(page):
    return FENCED.sub("", page.read_text())


BLOCKS = [block for page in PAGES for block in blocks_of(page)]
