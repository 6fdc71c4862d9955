#!/usr/bin/env bash
# What the scripts of the install routes share. Each works in a temporary folder of its own.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH LD_LIBRARY_PATH

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# configure_example [CMAKE_FLAG...]
configure_example() {
  cp -r "$root/examples" "$work"
  cmake -S "$work/examples/project" -B "$work/build" -G Ninja --log-level=WARNING "$@"
}

# check_programs FOLDER: the two commands in it do their jobs.
check_programs() {
  "$1/rayweld" demo "$work/demo" --photos 6 --width 400 --height 300 --max-features 800 --json |
    grep -E '"registered": ?6\b' >/dev/null || fail "rayweld did not place all six photos"
  mkdir "$work/text"
  "$1/rayweld-colmap" model_converter --input_path "$work/demo/sparse/0" \
    --output_path "$work/text" --output_type TXT
  [[ -s $work/text/points3D.txt ]] || fail "rayweld-colmap wrote no model"
}

# Builds the example project, and runs its two programs.
check_example() {
  cmake --build "$work/build" --target reconstruct cudasift-pair
  [[ $("$work/build/reconstruct" "$work/example") == "6 photos"* ]] ||
    fail "the example did not place all six photos"
  "$work/build/reconstruct" /dev/null/x 2>/dev/null && status=0 || status=$?
  ((status == 2)) || fail "the example did not catch a rayweld::Error"
  python3 -c 'import random, sys
random.seed(0)
cells = [random.randrange(256) for _ in range(32 * 32)]
pixels = bytes(cells[y // 6 * 32 + x // 6] for y in range(192) for x in range(192))
sys.stdout.buffer.write(b"P5 192 192 255\n" + pixels)' >"$work/cells.pgm"
  "$work/build/cudasift-pair" "$work/cells.pgm" "$work/cells.pgm"
}

# check_prefix PREFIX: an installation there serves users and CMake projects.
check_prefix() {
  [[ -s $1/share/doc/rayweld/THIRD_PARTY_NOTICES.md ]] || fail "the notices are missing"
  check_programs "$1/bin"
  configure_example "-DCMAKE_PREFIX_PATH=$1"
  check_example
}

# check_pip REQUIREMENT [PIP_FLAG...]: installs into a fresh environment, and does the main job.
check_pip() {
  cd "$work"
  "${PYTHON:-python3}" -m venv env
  env/bin/python -m pip install --quiet --disable-pip-version-check --no-cache-dir "$@"
  check_programs "$work/env/bin"
  env/bin/python -c 'import rayweld, sys
model = rayweld.reconstruct("demo/images", max_features=800).model
print(f"Python {sys.version.split()[0]}: {model}")
sys.exit(len(model.views) != 6)' || fail "rayweld.reconstruct did not place all six photos"
}

# install_tools PACKAGE...: puts them first on the PATH.
install_tools() {
  "${PYTHON:-python3}" -m venv "$work/tools"
  "$work/tools/bin/pip" install --quiet --disable-pip-version-check "$@"
  PATH=$work/tools/bin:$PATH
}
