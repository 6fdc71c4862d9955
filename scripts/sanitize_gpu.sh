#!/usr/bin/env bash
# Runs the CUDA half of the test programs in FOLDER under compute-sanitizer: sanitize_gpu.sh FOLDER
set -euo pipefail
if [[ $("$1/rayweld" info --json) != *'"device":"cuda'* ]]; then
  echo "sanitize_gpu: skipped, for want of a GPU" >&2
  exit 0
fi

status=0
for tool in memcheck initcheck racecheck; do
  # This test needs two streams to run at once, which the tools prevent.
  filter='*cuda*-*NoStageWaitsForAnotherStream*'
  blocking=0
  # With launches of several threads in flight, initcheck at times misses a kernel's stores.
  [[ $tool != initcheck ]] || blocking=1
  # These only repeat what other tests launch, and racecheck is very slow.
  [[ $tool != racecheck ]] || filter+=':*AHundredRuns*:*MemoryTest*:*ReachesSurveyedCameras*'
  for program in "$1"/test-*; do
    [[ $("$program" --gtest_list_tests --gtest_filter="$filter") == */cuda* ]] || continue
    api_errors=explicit
    [[ $program != */test-faults ]] || api_errors=no # It makes allocations fail.
    CUDA_LAUNCH_BLOCKING=$blocking compute-sanitizer --tool $tool --error-exitcode 1 \
      --report-api-errors $api_errors "$program" --gtest_filter="$filter" --gtest_brief=1 || status=1
  done
done
exit $status
