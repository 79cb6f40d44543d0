# shellcheck shell=sh
# For /etc/profile.d/slurm-gpustat.sh. It reads only the snapshot, so no login waits for Slurm.
export SLURM_GPUSTAT_CACHE=/var/cache/slurm-gpustat/snapshot.json
case $- in
*i*) [ ! -r "$SLURM_GPUSTAT_CACHE" ] || "@bindir@/slurm-gpustat" --from "$SLURM_GPUSTAT_CACHE" ;;
esac
