#!/usr/bin/env bash
# sdist.sh [OUT]: makes the source distribution, and installs it into a fresh environment.
# shellcheck source=scripts/install/common.sh
source "$(dirname "$0")/common.sh"

out=$(realpath -m "${1:-$root/build-dist}")
install_tools build
pyproject-build --sdist --outdir "$work/sdist" "$root"
check_pip "$work"/sdist/*.tar.gz --config-settings build-dir=build
mkdir -p "$out"
cp "$work"/sdist/*.tar.gz "$out"
