#!/usr/bin/env bash
# Holds fit, free and why against a real Slurm on a fast clock, where jobs come and go.
#
#   tests/living.sh [--scenes N] [--first-seed N] [--hours N] [--at-once N] [--score FOLDER...]
#   tests/living.sh --forecast [--picture SVG] [...]    the same for the forecast
#   tests/in-release.sh trixie tests/living.sh    the same on Debian 13's Slurm
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export BUILD_DIR=${BUILD_DIR:-$PWD/build${SLURM_ROOT:+-$(basename "$SLURM_ROOT")}}
tests/run.sh -R unit_units >/dev/null
export GPUSTAT_BUILD=$BUILD_DIR SLURM_CONF=/nonexistent
exec /usr/bin/python3 -B -u -m tests.living "$@"
