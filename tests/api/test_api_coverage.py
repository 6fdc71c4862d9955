"""The program in this folder must use all that the public headers declare."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
HEADERS = sorted(ROOT.glob("include/rayweld/*.h"))
UNSTABLE = {"Backend", "backend"}


def code_of(paths):
    text = "".join(path.read_text() for path in paths)
    return re.sub(r'"(?:\\.|[^"\\\n])*"|//.*', "", text)


def public_code(header):
    """Without private members, `detail` and the bodies of free functions."""
    hidden = r"^ private:.*?^};|^namespace detail {.*?^}|\) {\n(?:  [^\n]*\n)*^}$"
    return re.sub(hidden, "", code_of([header]), flags=re.DOTALL | re.MULTILINE)


def structs_of(header):
    """The fields of each, in order."""
    structs = re.findall(
        r"^struct (?:alignas\S* )?(\w+) {(.*?)^};", public_code(header), re.S | re.M
    )
    field = r"^  (?!using)\w[^(={\n]* (\w+)(?: =|{|;)"
    return {name: re.findall(field, body, re.MULTILINE) for name, body in structs}


def initialisers_of(struct, code):
    """For each `struct{...}` or `struct name{...}`, the fields that it names."""
    for start in re.finditer(rf"\b{struct}( \w+)?(?={{)", code):
        depth, fields = 0, []
        for token in re.finditer(r"[{}]|\.(\w+) =", code[start.end() :]):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if depth == 0:
                break
            if depth == 1 and token[1]:
                fields.append(token[1])
        yield fields


def functions(binary, kind):
    listing = subprocess.check_output(["nm", "-DC", ROOT / "build" / binary], text=True)
    return set(re.findall(rf" {kind} (rayweld::.*)", listing))


@pytest.fixture(scope="module")
def program():
    return code_of(ROOT.glob("tests/api/*.[ch]*"))


def test_every_exported_function_is_called():
    exported = functions("lib/librayweld.so", "T")
    assert len(exported) > 50
    assert exported - functions("bin/test-api", "U") == set()


@pytest.mark.parametrize("header", HEADERS, ids=lambda path: path.name)
def test_every_type_constant_and_inline_function_is_named(header, program):
    code = public_code(header)
    enumerations = "".join(re.findall(r"^enum class .*?};", code, re.DOTALL | re.MULTILINE))
    declarations = [
        r"^(?:enum class|class|struct|using) (?:alignas\S* )?(\w+)",
        r"^inline constexpr .* (k\w+)(?: =|{)",
        r"^(?:  )?(?!struct|requires)\w[^(={\n]* (?!operator)(\w+)\(",
    ]
    names = {name for pattern in declarations for name in re.findall(pattern, code, re.MULTILINE)}
    names |= set(re.findall(r"\bk[A-Z]\w*", enumerations))
    assert names
    assert {name for name in names - UNSTABLE if not re.search(rf"\b{name}\b", program)} == set()


def test_every_field_is_named_and_options_keep_their_order(program):
    structs = {name: fields for header in HEADERS for name, fields in structs_of(header).items()}
    assert structs["MatchOptions"] == ["max_ratio", "mutual"]
    for name, fields in structs.items():
        assert [field for field in fields if not re.search(rf"\.{field}\b", program)] == [], name
        if name.endswith("Options"):
            assert fields in initialisers_of(name, program), f"spell out one {name} in full"
