#!/usr/bin/env bash
# Installs what is missing, builds, and runs slurm-gpustat with the given arguments: on this
# machine's cluster or, if none is configured, on a test cluster that lasts as long as the command.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=cmake/deps.sh
source "$root/cmake/deps.sh"

install_build_tools
mkdir -p "$root/build"
log=$root/build/quickstart.log
echo "Building in $root/build" >&2
if ! { cmake -S "$root" -B "$root/build" ${SLURM_ROOT:+"-DSLURM_ROOT=$SLURM_ROOT"} &&
    cmake --build "$root/build" -j "$(nproc)" --target slurm-gpustat spank_gpustat; } >"$log" 2>&1; then
    cat "$log" >&2
    exit 1
fi

default_conf=$(cat "$root/build/slurm-conf-path")
if [ -n "${SLURM_CONF:-}${SLURM_CONF_SERVER:-}" ] || [ -e "$default_conf" ] ||
    [ -e /run/slurm/conf/slurm.conf ]; then
    echo "Running on this machine's cluster" >&2
    exec "$root/build/slurm-gpustat" "$@"
fi

install_test_cluster
accounting=()
if [[ " $* " == *" waste "* && " $* " != *" --from-sacct"* ]]; then
    install_missing mariadb-server-core mariadb-client
    install_slurm slurmdbd slurm-wlm-mysql-plugin
    accounting=(--accounting)
fi
echo "No Slurm cluster is configured here, so this runs on a temporary test cluster" >&2
PYTHONPATH=$root exec python3 -B -m tests.cluster "${accounting[@]}" "$root/build/slurm-gpustat" "$@"
