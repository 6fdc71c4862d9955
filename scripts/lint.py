"""Run clang-format, clang-tidy, shellcheck, ruff and mypy on the project, or on some files.

Use it through `./run lint`, which installs the tools and configures the build.
"""

from __future__ import annotations

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PASSED = ROOT / ".cache" / "clang-tidy"
CLANG_TIDY = "clang-tidy-22"
SOURCES = {".cc", ".cu"}
HEADERS = {".h", ".cuh"}
INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)
INCLUDE_ROOTS = ("include", "src", "tests", "compat/cudasift/include", ".")


def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout


def project_files() -> list[Path]:
    names = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return [ROOT / name for name in sorted(set(names.split("\0"))) if (ROOT / name).is_file()]


@functools.cache
def direct_includes(path: Path) -> list[Path]:
    folders = [path.parent, *(ROOT / name for name in INCLUDE_ROOTS)]
    candidates = (folder / name for name in INCLUDE.findall(path.read_text()) for folder in folders)
    return [candidate.resolve() for candidate in candidates if candidate.is_file()]


def with_includes(source: Path) -> set[Path]:
    """A source file and every header of the project that it reaches."""
    reached, queue = {source}, [source]
    while queue:
        new = set(direct_includes(queue.pop())) - reached
        reached |= new
        queue += new
    return reached


def clang_flags(source: Path, command: str) -> list[str]:
    """Keep the flags that decide what the code means; clang does not know nvcc's others."""
    words = shlex.split(command.replace("-isystem=", "-isystem ").replace("-isystem ", "-isystem"))
    flags = ["-std=c++20", "-Wall", "-Wextra", "-Wno-missing-field-initializers"]
    flags += ["-Wno-deprecated-declarations"]  # Inside libstdc++ 12's stable_sort.
    flags += [word for word in words if word.startswith(("-D", "-I", "-isystem", "-march"))]
    if "-DNDEBUG" in flags:
        flags.remove("-DNDEBUG")
    if source.suffix == ".cu":
        toolkit = next(Path(word) for word in words if word.endswith("nvcc")).resolve().parents[1]
        flags += ["-x", "cuda", "--cuda-host-only", "--cuda-gpu-arch=sm_90", "-nocudalib"]
        flags += [f"--cuda-path={toolkit}", f"-isystem{toolkit}/include/cccl"]
        flags += ["-Wno-unknown-cuda-version"]
    return flags


def tidy(source: Path, flags: list[str], settings: str) -> bool:
    """Check one source file, unless it has passed with the same contents and settings."""
    digest = hashlib.sha256(f"{settings}{source}{flags}".encode())
    for path in sorted(with_includes(source)):
        digest.update(path.read_bytes())
    stamp = PASSED / digest.hexdigest()
    if stamp.exists():
        return True
    command = [CLANG_TIDY, "--quiet", str(source), "--", *flags]
    result = subprocess.run(command, cwd=ROOT / "build", capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
        return False
    stamp.touch()
    return True


def tidy_all(files: list[Path]) -> bool:
    """Check each source file, and each header through one source file that includes it."""
    entries = json.loads((ROOT / "build" / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in entries}
    chosen = {path for path in files if path in commands}
    covered = {path for source in chosen for path in with_includes(source)}
    for path in files:
        if path in covered:
            continue
        user = next((source for source in commands if path in with_includes(source)), None)
        if user is None:
            print(f"lint: this build does not use {path}, so clang-tidy skips it", flush=True)
        else:
            chosen.add(user)
            covered |= with_includes(user)

    PASSED.mkdir(parents=True, exist_ok=True)
    configs = [path.read_text() for path in project_files() if path.name == ".clang-tidy"]
    settings = output_of(CLANG_TIDY, "--version") + "".join(configs)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = [
            pool.submit(tidy, source, clang_flags(source, commands[source]), settings)
            for source in sorted(chosen)
        ]
    return all(job.result() for job in jobs)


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
    python = [path for path in files if path.suffix == ".py"]
    typed = [path for path in python if not path.is_relative_to(ROOT / "tests")]
    module = [sys.executable, "-m"]
    results = {
        "clang-format": passes(["clang-format-22", "--dry-run", "--Werror"], cpp),
        "shellcheck": passes(["shellcheck"], list(filter(is_shell_script, files))),
        "ruff check": passes([*module, "ruff", "check", "--quiet"], python),
        "ruff format": passes([*module, "ruff", "format", "--quiet", "--diff"], python),
        "mypy": passes([*module, "mypy", "--no-error-summary"], typed),
        "clang-tidy": tidy_all(cpp),
    }
    failed = [name for name, passed in results.items() if not passed]
    print(f"lint: {', '.join(failed)} failed" if failed else f"lint: {len(files)} files are clean")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
