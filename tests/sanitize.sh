#!/usr/bin/env bash
# usage: ./dev exec tests/sanitize.sh [tsan] [fuzz] [asan [PYTEST ARGS...]]
# Builds and runs the chosen suites; all three by default. LOCHAN_LONG=1 makes the long runs.
set -euo pipefail
cd "$(dirname "$0")/.."

low_layers=(core storage log sql)
plain_package=$PYTHONPATH

build() {
  tree=$PWD/build/$1
  cmake --preset "$1" --log-level=WARNING >/dev/null
  ninja -C "$tree" -j "${LOCHAN_JOBS:-$(nproc)}" --quiet "${@:2}"
  export PATH=$tree/bin:$PATH PYTHONPATH=$tree/python:$PWD/tests
}

unit_tests() {
  for layer in "$@"; do "${layer}_test" --gtest_brief=1; done
}

# DuckDB is not instrumented. The sanitizer sees its mutexes but not its atomics, so it would take
# DuckDB's calls of memcpy and free for races. Our own reads and writes are still checked.
tsan() {
  build tsan "${low_layers[@]/%/_test}" exec_test catalog_test api_test
  TSAN_OPTIONS=halt_on_error=1 unit_tests "${low_layers[@]}"
  TSAN_OPTIONS=halt_on_error=1:ignore_interceptors_accesses=1 unit_tests exec catalog api
}

fuzz() {
  build asan fuzzers
  # The seeds come from tests that import lochan, and the instrumented one needs its runtime preloaded.
  PYTHONPATH=$plain_package:$PWD/tests python -m fuzz "$tree/fuzz"
}

asan() {
  local layers=("${low_layers[@]}" exec catalog api)
  build asan "${layers[@]/%/_test}" lochan _native function_reference
  unit_tests "${layers[@]}"
  if [ $# -eq 0 ]; then
    set -- tests/compatibility tests/model tests/functions tests/files tests/engine
    [ "${LOCHAN_LONG:-}" != 1 ] || set -- "$@" tests/{api,maintenance,catalog,dml,ingestion,log,pipelines,streams}
  fi
  # Python frees little as it exits, so only the unit tests and the fuzzers look for leaks. The C++
  # library is preloaded because the runtime must find its __cxa_throw at start-up.
  LOCHAN_LONG=0 ASAN_OPTIONS=detect_leaks=0 \
    LD_PRELOAD=$(clang++ -print-file-name="libclang_rt.asan-$(uname -m).so"):$LOCHAN_ENV/lib/libstdc++.so.6 \
    pytest -q --capture=sys -m 'not full and not spark' "$@"
}

export UBSAN_OPTIONS=print_stacktrace=1
# Unoptimised frames with red zones are many times the usual size.
ulimit -s 65536

[ $# -gt 0 ] || set -- tsan fuzz asan
while [ $# -gt 0 ]; do
  case $1 in
    tsan | fuzz) "$1" ;;
    asan)
      asan "${@:2}"
      break
      ;;
    *)
      sed -n 's/^# usage/usage/p' "$0" >&2
      exit 2
      ;;
  esac
  shift
done
