#!/usr/bin/env bash
# cmake.sh [BUILD]: installs a finished build, moves the installation, and uses it.
# shellcheck source=scripts/install/common.sh
source "$(dirname "$0")/common.sh"

cmake --install "${1:-$root/build}" --prefix "$work/first" >/dev/null
mv "$work/first" "$work/moved"
check_prefix "$work/moved"
