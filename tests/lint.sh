#!/usr/bin/env bash
# Runs every linter on all code, then builds the fuzz targets and replays their kept inputs.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=cmake/deps.sh
source cmake/deps.sh

install_build_tools
install_missing git clang clang-format clang-tidy libclang-rt-dev libcmocka-dev shellcheck flake8 \
    mypy python3-pytest node-typescript
files() { git ls-files -z --cached --others --exclude-standard "$@"; }

files '*.c' '*.h' '*.js' | xargs -0 clang-format --dry-run --Werror
files '*.js' | xargs -0 tsc --allowJs --checkJs --noEmit --strict --target es2020 --typeRoots none
files '*.sh' '*.bash' .ci/run | xargs -0 shellcheck --external-sources
/usr/bin/python3 -m flake8 --max-line-length 100 --extend-ignore E203 tests cmake/install/gpu-idle-mail
/usr/bin/python3 -m mypy --strict --cache-dir build-fuzz/mypy cmake/install/gpu-idle-mail
/usr/bin/python3 -m mypy --strict --cache-dir build-fuzz/mypy -p tests.cluster -p tests.bench \
    -p tests.living

cmake -S . -B build-fuzz -DCMAKE_C_COMPILER=clang -DGPUSTAT_FUZZ=ON -DGPUSTAT_TESTS=ON \
    -DGPUSTAT_WERROR=ON >/dev/null
files '*.c' | xargs -0 -n 4 -P "$(nproc)" clang-tidy --quiet -p build-fuzz 2>&1 |
    { grep -v ' warnings\? generated\.$' || true; }
cmake --build build-fuzz -j "$(nproc)" --target fuzzers >/dev/null
ctest --test-dir build-fuzz --output-on-failure --no-tests=error -R '^fuzz'
