#!/usr/bin/env bash
# git.sh: installs the checked-out commit through git into a fresh environment.
# shellcheck source=scripts/install/common.sh
source "$(dirname "$0")/common.sh"

check_pip "git+file://$root@$(git -C "$root" rev-parse HEAD)" --config-settings build-dir=build
