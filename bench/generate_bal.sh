#!/usr/bin/env bash
# Writes generated BAL problems for rayweld-bench, side by side: generate_bal.sh FOLDER [PRESET...]
# The presets are those of $SHARED/tools/make_bal.py. final-13682 takes 1.1 GB and is made on request.
set -euo pipefail
folder=$1
shift
(($#)) || set -- ladybug-138 ladybug-646 dubrovnik-356 venice-1778
mkdir -p "$folder"
jobs=()
for preset; do
  [[ -e $folder/generated-$preset.txt ]] && continue
  "${PYTHON:-python3}" "${SHARED:-$(dirname "$0")/../../shared}/tools/make_bal.py" "$preset" \
    "$folder/generated-$preset.txt" >/dev/null &
  jobs+=($!)
done
for job in "${jobs[@]}"; do wait "$job"; done
