#!/usr/bin/env bash
# Installs what is missing, builds, and runs every test through CTest.
#
#   tests/run.sh [--strict] [--release SUITE] [CTEST OPTION...]
#
#   --strict         warnings are errors, and the tests run under ASan and UBSan
#   --release SUITE  run inside that Debian release, such as trixie, with its Slurm
#   SLURM_ROOT=DIR   use the Slurm installed under DIR
#   BUILD_DIR=DIR    build there
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=cmake/deps.sh
source "$root/cmake/deps.sh"

strict=OFF release="" rest=()
while [ $# -gt 0 ]; do
    case $1 in
    --strict) strict=ON ;;
    --release=*) release=${1#*=} ;;
    --release) release=${2:?--release needs a Debian suite, such as trixie} && shift ;;
    --help) sed -n '2,9s/^# \?//p' "$0" && exit ;;
    *) rest+=("$1") ;;
    esac
    shift
done

if [ -n "$release" ]; then
    [ $strict = OFF ] || rest+=(--strict)
    install_missing debootstrap
    as_root "$root/tests/in-release.sh" "$release" tests/run.sh "${rest[@]}"
    exit
fi

install_build_tools
install_test_cluster
install_slurm slurmdbd slurm-wlm-mysql-plugin
install_missing libcmocka-dev python3-pytest mariadb-server-core mariadb-client openssh-server \
    openssh-client chromium poppler-utils fonts-dejavu-core tmux git rpm file dpkg-dev groff-base procps mount \
    logrotate prometheus tcsh faketime
# Debian 12 ships promtool with the server; Debian 13 on its own.
command -v promtool >/dev/null || install_missing promtool

build=$root/build
[ $strict = OFF ] || build+=-strict
[ -z "${SLURM_ROOT:-}" ] || build+=-$(basename "$SLURM_ROOT")
build=${BUILD_DIR:-$build}
"$root/tests/get-nvidia-smi.sh" "$build/nvidia" ||
    echo "Debian's nvidia-smi could not be had, so its tests will be skipped" >&2
cmake -S "$root" -B "$build" -DGPUSTAT_TESTS=ON "-DGPUSTAT_WERROR=${WERROR:-$strict}" \
    -DGPUSTAT_SANITIZE=$strict "-DSLURM_ROOT=${SLURM_ROOT:-}"
cmake --build "$build" -j "$(nproc)" | { grep -v '^\[' || true; }
# The tests mostly wait for daemons, so more of them run at once than there are cores.
exec ctest --test-dir "$build" --output-on-failure --no-tests=error -j "$(($(nproc) + 2))" "${rest[@]}"
