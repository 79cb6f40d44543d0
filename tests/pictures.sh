#!/usr/bin/env bash
# Remakes the pictures in docs/images from a test cluster.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

tests/run.sh -R unit_top >/dev/null
export GPUSTAT_BUILD=${BUILD_DIR:-$PWD/build} SLURM_CONF=/nonexistent
exec /usr/bin/python3 -B -m tests.system.pictures
