"""What the manual's prose points to exists: files, headings, flags and C++ names."""

import builtins
import re
import subprocess

import pytest
from manual import PAGES, ROOT, prose_of

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
FLAG = r"(?<![\w-])--[a-z][a-z0-9-]*(?![\w.])"
# Those that the prose names and that are not rayweld's.
OTHER_FLAGS = {"--flag", "--gpus", "--install"}


def links_of(page):
    """Each relative link's file and anchor."""
    for target in re.findall(r"\]\(([^)]*)\)", prose_of(page)):
        if not re.match(r"https?://", target):
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors_of(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def code_spans_of(page):
    return " ".join(re.findall(r"`([^`\n]+)`", prose_of(page)))


def help_of(*command):
    return subprocess.check_output([ROOT / "build/bin/rayweld", *command, "--help"], text=True)


@each_page
def test_links_resolve(page):
    broken = [
        f"{path}#{anchor}"
        for path, anchor in links_of(page)
        if not path.exists() or (anchor and anchor not in anchors_of(path))
    ]
    assert broken == []


@each_page
def test_every_fence_is_closed(page):
    assert not re.search(r"```|~~~", prose_of(page))


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) - {path for path, _ in links_of(PAGES[0])} == set()


def test_the_manual_names_every_flag_and_no_other():
    commands = re.findall(r"^ +([a-z]+)  ", help_of(), re.MULTILINE)
    offered = {flag for command in commands for flag in re.findall(FLAG, help_of(command))}
    named = {flag for page in PAGES for flag in re.findall(FLAG, code_spans_of(page))}
    assert offered - named == {"--output"}  # The manual has it as -o.
    assert named - offered - OTHER_FLAGS == set()


@pytest.fixture(scope="module")
def source_words():
    paths = [
        path
        for folder in ("include", "src", "compat", "python")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".h", ".cc", ".cu", ".py")
    ]
    return {word for path in paths for word in re.findall(r"\w+", path.read_text())}


@each_page
def test_types_functions_and_constants_exist(page, source_words):
    names = re.findall(r"\b(?:k|[A-Z][a-z]+)[A-Z][a-z]\w*", code_spans_of(page))
    assert set(names) - source_words - set(dir(builtins)) == set()
