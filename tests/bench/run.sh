#!/usr/bin/env bash
# Builds and runs the benchmarks, or those that are named:
#   doors controller busy page forecast top plugin history waste script database export live sample
#   scale
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=cmake/deps.sh
source cmake/deps.sh

install_build_tools
install_test_cluster
install_slurm slurmdbd slurm-wlm-mysql-plugin
install_missing libcmocka-dev time mariadb-server-core mariadb-client openssh-server \
    openssh-client
cmake -S . -B build -DGPUSTAT_TESTS=ON "-DSLURM_ROOT=${SLURM_ROOT:-}" >/dev/null
cmake --build build -j "$(nproc)" --target slurm-gpustat spank_gpustat floor ask submit >/dev/null
exec /usr/bin/python3 -B -u -m tests.bench "$@"
