#!/usr/bin/env bash
# deb.sh [BUILD [OUT]]: makes the .deb of a finished build, and uses what it holds. It is unpacked,
# not installed, so this needs no privileges.
# shellcheck source=scripts/install/common.sh
source "$(dirname "$0")/common.sh"

cpack --config "$(realpath "${1:-$root/build}")/CPackConfig.cmake" -B "$work/package"
package=("$work"/package/rayweld_*.deb)
[[ $(dpkg-deb --field "${package[0]}" Depends) == *libtbb* ]] || fail "it lacks its dependencies"
dpkg-deb --extract "${package[0]}" "$work/unpacked"
check_prefix "$work/unpacked/usr"
[[ -z ${2:-} ]] || cp "${package[0]}" "$2"
