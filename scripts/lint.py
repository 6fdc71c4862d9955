"""Run clang-format, clang-tidy, shellcheck, ruff and mypy on the project, or on some files.

Use it through `./run lint`, which installs the tools and configures the build.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from clang_tidy import ROOT, tidy_all

SOURCES = {".cc", ".cu"}
HEADERS = {".h", ".cuh"}


def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout


def project_files() -> list[Path]:
    names = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return [ROOT / name for name in sorted(set(names.split("\0"))) if (ROOT / name).is_file()]


def passes(command: Sequence[str], files: list[Path]) -> bool:
    return not files or subprocess.run([*command, *map(str, files)], cwd=ROOT).returncode == 0


def is_shell_script(path: Path) -> bool:
    with path.open("rb") as file:
        return re.match(rb"#!.*\b(ba)?sh\b", file.readline(80)) is not None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*", help="by default, every file")
    files = [path.resolve() for path in parser.parse_args().files] or project_files()
    for path in files:
        if not path.is_file():
            parser.error(f"{path} is not a file")

    cpp = [path for path in files if path.suffix in SOURCES | HEADERS]
    python = [path for path in files if path.suffix in (".py", ".pyi")]
    typed = [path for path in python if not path.is_relative_to(ROOT / "tests")]
    configs = [path for path in project_files() if path.name == ".clang-tidy"]
    module = [sys.executable, "-m"]
    results = {
        "clang-format": passes(["clang-format-22", "--dry-run", "--Werror"], cpp),
        "shellcheck": passes(["shellcheck"], list(filter(is_shell_script, files))),
        "ruff check": passes([*module, "ruff", "check", "--quiet"], python),
        "ruff format": passes([*module, "ruff", "format", "--quiet", "--diff"], python),
        "mypy": passes([*module, "mypy", "--no-error-summary"], typed),
        "clang-tidy": tidy_all(cpp, configs),
    }
    failed = [name for name, passed in results.items() if not passed]
    print(f"lint: {', '.join(failed)} failed" if failed else f"lint: {len(files)} files are clean")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
