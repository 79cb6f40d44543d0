# shellcheck shell=sh
# For /etc/profile.d/slurm-gpustat.sh. It reads only files, so no login waits for Slurm.
export SLURM_GPUSTAT_CACHE=/var/cache/slurm-gpustat/snapshot.json
case $- in
*i*) [ ! -r /var/cache/slurm-gpustat/status.txt ] || cat /var/cache/slurm-gpustat/status.txt ;;
esac
