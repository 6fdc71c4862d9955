#!/usr/bin/env bash
# Builds the fuzzers that are named, or all, and runs each for FUZZ_SECONDS of processor time.
# Use it through `./run fuzz`. An input that finds a fault is saved in tests/fuzz/inputs, where
# test-fuzz replays it.
set -euo pipefail
cd "$(dirname "$0")/../../.."

inputs=tests/fuzz/inputs
(($#)) || set -- "$inputs"/*
targets=("${@##*/}")
cmake -S tests/fuzz/libfuzzer -B build-fuzz -G Ninja -DCMAKE_CXX_COMPILER=clang++-22 >/dev/null
cmake --build build-fuzz --target "${targets[@]}"

# Every input becomes a file, which is fastest in memory.
TMPDIR=$(mktemp -d -p /dev/shm)
export TMPDIR
trap 'rm -r "$TMPDIR"' EXIT

for target in "${targets[@]}"; do
  corpus=build-fuzz/corpus/$target
  log=build-fuzz/$target.log
  mkdir -p "$corpus"
  # libFuzzer's own limit counts the wall clock, and so gives less on a busy machine.
  "build-fuzz/$target" -timeout=10 -malloc_limit_mb=200 -max_len=4096 -print_final_stats=1 \
    -artifact_prefix="$inputs/$target/" "$corpus" "$inputs/$target" 2>"$log" &
  fuzzer=$!
  while used=$(ps -o cputimes= -p "$fuzzer"); do
    ((used < ${FUZZ_SECONDS:-600})) || kill -USR1 "$fuzzer" 2>/dev/null || true
    sleep 1
  done
  if ! wait "$fuzzer"; then
    tail -n 50 "$log"
    exit 1
  fi
  echo "$target: no fault in $(awk '/number_of_executed_units/ {print $2}' "$log") runs"
done
