#!/usr/bin/env bash
# wheel.sh [OUT]: builds the stable-ABI wheel, repairs it, and uses it in a fresh environment.
# shellcheck source=scripts/install/common.sh
source "$(dirname "$0")/common.sh"

out=$(realpath -m "${1:-$root/build-dist}")
"${PYTHON:-python3}" -c 'import sys; sys.exit(sys.version_info < (3, 12))' ||
  fail "the wheel needs Python 3.12 or later; set PYTHON to one"
install_tools build auditwheel patchelf
# A fixed folder lets ccache help, but an earlier run's would keep its GPU architectures.
rm -rf "$root/build-wheel"
pyproject-build --wheel --outdir "$work/raw" -Cbuild-dir=build-wheel "$root"
auditwheel repair --wheel-dir "$work/repaired" "$work"/raw/*.whl
wheel=("$work"/repaired/*-cp312-abi3-manylinux*.whl)
(($(stat -c %s "${wheel[0]}") < 40000000)) || fail "the wheel is over 40 MB"

python -m zipfile --extract "${wheel[0]}" "$work/unpacked"
for library in "$work"/unpacked/rayweld.libs/*; do
  name=${library##*/}
  grep -q "\`${name%%[-.]*}\`" "$work"/unpacked/*.dist-info/licenses/THIRD_PARTY_NOTICES.md ||
    fail "the wheel holds $name; add it to THIRD_PARTY_NOTICES.md"
done
check_pip "${wheel[0]}"
mkdir -p "$out"
cp "${wheel[0]}" "$out"
