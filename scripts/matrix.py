"""Builds and tests with other toolchains, libraries and ffmpegs than this machine's.

Each row gets its own environment from conda-forge, in build-matrix/ROW. It is kept until the row's
packages change, so delete that folder to move on to conda-forge's latest.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTEST = [ROOT / ".venv/bin/pytest", "-q"]

# The oldest that the manual promises, or else the oldest that conda-forge has.
# Before 3.25.2, only Debian's CMake finds a CUDA toolkit that lacks nvToolsExt.
OLDEST = {
    "cuda-nvcc": "12.0",
    "gxx_linux-64": "12.1",
    "cmake": "3.25.2",
    "fmt": "9.1",
    "eigen": "3.4",
    "tbb-devel": "2021.5",
    "libhwy": "1.1",
    "cli11": "2.3.1",
    "nlohmann_json": "3.10.5",
    "fast_float": "6.1",
    "libheif": "1.16",
    "libtiff": "4.5",
}
UNPINNED = (
    "ninja cuda-cudart-dev cuda-cudart-static zlib bzip2 libpng libjpeg-turbo libwebp-base "
    "libexif expat proj libsqlite xxhash yaml-cpp meshoptimizer gtest gmock rapidcheck"
)
CUDA_BETWEEN = ["12.1", "12.2", "12.4", "12.6", "12.8", "12.9"]
FFMPEGS = ["4.4", "5", "6", "7", "8", "9"]


@dataclass(frozen=True)
class Row:
    name: str
    packages: list[str]
    check: Callable[["Row"], None]

    @property
    def prefix(self) -> Path:
        return ROOT / "build-matrix" / self.name / "env"

    @property
    def build(self) -> Path:
        return self.prefix.with_name("build")

    def run(self, *words: object, **variables: object) -> None:
        """Runs a command, with the row's programs ahead of the machine's."""
        environment = os.environ | {"PATH": f"{self.prefix}/bin:{os.environ['PATH']}"}
        environment |= {name: str(value) for name, value in variables.items()}
        subprocess.run([str(word) for word in words], check=True, cwd=ROOT, env=environment)


def install(row: Row) -> None:
    stamp, wanted = row.prefix / "packages.txt", " ".join(row.packages)
    if stamp.exists() and stamp.read_text() == wanted:
        return
    shutil.rmtree(row.prefix.parent, ignore_errors=True)
    create = ["micromamba", "create", "--yes", "--override-channels", "--channel", "conda-forge"]
    row.run(*create, "--prefix", row.prefix, *row.packages)
    stamp.write_text(wanted)


def versions(row: Row) -> str:
    records = (path.name.rsplit("-", 2) for path in row.prefix.glob("conda-meta/*.json"))
    installed = {name: version for name, version, _ in records}
    names = [package.split("=")[0] for package in row.packages]
    return ", ".join(f"{name} {installed[name]}" for name in names if name not in UNPINNED.split())


def lend_tinygltf(row: Row) -> None:
    """conda-forge lacks it, so a row gets the machine's, without the machine's other headers."""
    shutil.copy("/usr/include/tiny_gltf.h", row.prefix / "include")
    for pattern in ("libtinygltf.so*", "libstb.so.*"):
        for library in Path("/usr/lib/x86_64-linux-gnu").glob(pattern):
            shutil.copy(library, row.prefix / "lib")
    (row.prefix / "TinyGLTFConfig.cmake").write_text(
        "add_library(TinyGLTF::TinyGLTF SHARED IMPORTED GLOBAL)\n"
        "set_target_properties(TinyGLTF::TinyGLTF PROPERTIES\n"
        f'  IMPORTED_LOCATION "{row.prefix}/lib/libtinygltf.so"\n'
        f'  INTERFACE_INCLUDE_DIRECTORIES "{row.prefix}/include")\n'
    )


def configure(row: Row, *options: str) -> None:
    lend_tinygltf(row)
    compiler = row.prefix / "bin/x86_64-conda-linux-gnu-g++"
    settings = [
        f"CMAKE_CXX_COMPILER={compiler}",
        # Named outright, so that an nvcc that does not work is an error and not a CPU build.
        f"CMAKE_CUDA_COMPILER={row.prefix}/bin/nvcc",
        f"CMAKE_CUDA_HOST_COMPILER={compiler}",
        f"CMAKE_PREFIX_PATH={row.prefix}",
        "CMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF",
        f"CMAKE_BUILD_RPATH={row.prefix}/lib",
        # The first as conda's activation sets it; the second lets LD_LIBRARY_PATH come first.
        f"CMAKE_EXE_LINKER_FLAGS=-Wl,-rpath-link,{row.prefix}/lib,--enable-new-dtags",
        "RAYWELD_BUILD_BENCHMARKS=OFF",
        *options,
    ]
    row.run("cmake", "--preset", "default", "-B", row.build, *(f"-D{each}" for each in settings))


def build_and_test(row: Row) -> None:
    """The libraries and programs, the tests of the whole public API, and those of every codec."""
    configure(row)
    targets = ["rayweld-cli", "rayweld-colmap", "cudasift_shared", "test-api"]
    row.run("cmake", "--build", row.build, "--target", *targets)
    row.run(row.build / "bin/test-api", "--gtest_brief=1")
    program = row.build / "bin/rayweld"
    codecs = json.loads(subprocess.check_output([program, "info", "--json"]))["codecs"]
    if missing := {"heic", "tiff", "webp"} - {codec.split()[0].lower() for codec in codecs}:
        raise RuntimeError(f"the build does not read {', '.join(sorted(missing))}")
    # With the machine's own PATH, for its encoders.
    row.run(*PYTEST, "tests/cli/test_formats.py", RAYWELD_PROGRAM=program, PATH=os.environ["PATH"])


def compile_cuda(row: Row) -> None:
    """Every source that the toolkit compiles or that includes it, with the code for Hopper."""
    configure(row, "CMAKE_CUDA_ARCHITECTURES=90-virtual", "RAYWELD_BUILD_TESTS=OFF")
    objects = [
        os.path.relpath(row.build / command["output"], row.build)
        for command in json.loads((row.build / "compile_commands.json").read_text())
        if (command["file"].endswith(".cu") or includes_cuda(Path(command["file"])))
        and "_apart.dir" not in command["output"]
    ]
    row.run("cmake", "--build", row.build, "--target", *objects)


def includes_cuda(source: Path) -> bool:
    return source.exists() and "#include <cuda" in source.read_text()


def test_video(row: Row) -> None:
    """ffmpeg is only ever started as a program, so the usual build serves."""
    row.run("cmake", "--build", "build", "--target", "rayweld-cli", "test-io")
    row.run(ROOT / "build/bin/test-io", "--gtest_brief=1", "--gtest_filter=*Video*")
    row.run(*PYTEST, *sorted(ROOT.glob("tests/cli/test_video*.py")))


def toolchain(pins: dict[str, str]) -> list[str]:
    return [f"{name}={pins[name]}" if name in pins else name for name in OLDEST] + UNPINNED.split()


ROWS = [
    Row("oldest", toolchain(OLDEST), build_and_test),
    Row("newest", toolchain({}), build_and_test),
    *(Row(f"cuda-{v}", toolchain({"cuda-nvcc": v}), compile_cuda) for v in CUDA_BETWEEN),
    *(Row(f"ffmpeg-{v}", [f"ffmpeg={v}"], test_video) for v in FFMPEGS),
]


def main() -> int:
    rows = {row.name: row for row in ROWS}
    parser = argparse.ArgumentParser(prog="./run matrix", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"by default all: {' '.join(rows)}")
    names = parser.parse_args().rows or list(rows)
    if unknown := [name for name in names if name not in rows]:
        parser.error(f"there is no row {unknown[0]}; choose from {' '.join(rows)}")
    if not shutil.which("micromamba"):
        parser.error("micromamba is not on the PATH; install it, as it fetches each row's packages")

    lines, status = [], 0
    for row in (rows[name] for name in names):
        print(f"== {row.name}", flush=True)
        try:
            install(row)
            row.check(row)
            lines.append(f"passed  {row.name}: {versions(row)}")
        except subprocess.CalledProcessError as error:
            lines.append(f"FAILED  {row.name}: {error.cmd[0]} ended with {error.returncode}")
            status = 1
        except RuntimeError as error:
            lines.append(f"FAILED  {row.name}: {error}")
            status = 1
    print(*lines, sep="\n")
    return status


if __name__ == "__main__":
    sys.exit(main())
