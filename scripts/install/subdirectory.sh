#!/usr/bin/env bash
# subdirectory.sh [--configure-only] [CMAKE_FLAG...]: builds rayweld as a part of another project.
# shellcheck source=scripts/install/common.sh
source "$(dirname "$0")/common.sh"

if [[ ${1:-} == --configure-only ]]; then
  configure_example "-DRAYWELD_SOURCE=$root" "${@:2}"
  ninja -C "$work/build" -t commands reconstruct cudasift-pair >"$work/commands"
  grep -q librayweld.a "$work/commands" || fail "the example would not link rayweld"
else
  configure_example "-DRAYWELD_SOURCE=$root" -DCMAKE_BUILD_TYPE=Release "$@"
  check_example
fi
