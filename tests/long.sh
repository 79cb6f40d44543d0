#!/usr/bin/env bash
# Puts 1,000 random questions to free, fit and why on busy clusters, and submits a job for each.
#
#   tests/long.sh [--scenes N] [--questions N] [--first-seed N] [--at-once N]
#   tests/in-release.sh trixie tests/long.sh    the same on Debian 13's Slurm
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

tests/run.sh -R unit_units >/dev/null
export GPUSTAT_BUILD=${BUILD_DIR:-$PWD/build} SLURM_CONF=/nonexistent
exec /usr/bin/python3 -B -u -m tests.system.busy_long "$@"
