#!/usr/bin/env bash
# Fuzzes the named targets, or all, for FUZZ_SECONDS (300) each, FUZZ_JOBS at a time. An input that
# fails lands in tests/fuzz/inputs, where it is a test from then on.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=cmake/deps.sh
source cmake/deps.sh

install_build_tools
install_missing clang libclang-rt-dev
cmake -S . -B build-fuzz -DCMAKE_C_COMPILER=clang -DGPUSTAT_FUZZ=ON >/dev/null
cmake --build build-fuzz -j "$(nproc)" --target fuzzers >/dev/null
[ $# -gt 0 ] || set -- tests/fuzz/inputs/*
# shellcheck disable=SC2016 # the inner shell expands these
basename -a "$@" | xargs -n 1 -P "${FUZZ_JOBS:-$(nproc)}" sh -c '
    mkdir -p "build-fuzz/corpus/$1"
    "build-fuzz/tests/fuzz_$1" -max_total_time="$0" -timeout=25 -max_len=32768 \
        -artifact_prefix="tests/fuzz/inputs/$1/" "build-fuzz/corpus/$1" "tests/fuzz/inputs/$1" \
        2>"build-fuzz/$1.log"
    status=$?
    echo "$1: $(tail -n 1 "build-fuzz/$1.log")"
    exit $status' "${FUZZ_SECONDS:-300}"
