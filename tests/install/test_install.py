"""The quick ways to install. `./run release-check` tries the others."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize("route", ["cmake.sh", "deb.sh", "subdirectory.sh --configure-only"])
def test_a_route_works_outside_the_checkout(route, tmp_path):
    script, *flags = route.split()
    if script == "deb.sh" and not shutil.which("dpkg-shlibdeps"):
        pytest.skip("there is no dpkg-shlibdeps")
    result = subprocess.run(
        [ROOT / "scripts/install" / script, *flags], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr


def symbols(library, *flags):
    """The names and kinds of those that the library defines."""
    command = ["nm", "--defined-only", "--demangle", *flags, ROOT / "build" / library]
    listing = subprocess.check_output(command, text=True)
    return {name: kind for kind, name in re.findall(r"^\w+ (\w) (.*)", listing, re.MULTILINE)}


def words_of(headers):
    return {word for path in ROOT.glob(headers) for word in re.findall(r"\w+", path.read_text())}


def own_names(symbol):
    """Its words in CamelCase: the project's functions and types, and none of the standard's."""
    return set(re.findall(r"\b[A-Z][a-z]\w*", symbol))


@pytest.mark.parametrize(
    ("library", "headers"),
    [("librayweld.so", "include/rayweld/*.h"), ("libcudasift.so", "compat/cudasift/include/*.h")],
)
def test_only_the_public_interface_is_exported(library, headers):
    public = words_of(headers) | {"ManagedSiftData"}
    exported = symbols(f"lib/{library}", "--dynamic")
    assert any("ExtractSift(" in symbol for symbol in exported)
    for symbol in exported:
        name = re.sub(r"^.* for |[\[(].*", "", symbol)
        assert set(re.findall(r"\w+", name)) | own_names(symbol) <= public, symbol
        assert "::State" not in symbol


def test_all_of_the_public_interface_is_exported():
    headers = "".join(path.read_text() for path in ROOT.glob("include/rayweld/*.h"))
    code = re.sub(r"//.*", "", headers)
    called = set(re.findall(r"(\w+)\(", code))
    public = set(re.findall(r"\w+", code)) - {"Backend", "State"}
    expected = {
        symbol
        for symbol, kind in symbols("librayweld.a").items()
        if kind == "T"
        and (found := re.match(r"rayweld::(?:([A-Z]\w*|detail)::)?~?(\w+)[\[(]", symbol))
        and found[2] in called
        and own_names(symbol) <= public
    }
    assert len(expected) > 50
    assert expected - symbols("lib/librayweld.so", "--dynamic").keys() == set()
