# shellcheck shell=sh
# For /etc/profile.d/slurm-gpustat.sh. It reads only files, so no login waits for Slurm.
export SLURM_GPUSTAT_CACHE=/var/cache/slurm-gpustat/snapshot.json
case $- in
*i*)
    if [ ! -r /var/cache/slurm-gpustat/status.txt ]; then
        :
    elif [ -n "$(find /var/cache/slurm-gpustat/status.txt -mmin -10)" ]; then
        cat /var/cache/slurm-gpustat/status.txt
    else
        echo "The GPU figures are out of date. For the present ones, run: slurm-gpustat status"
    fi
    ;;
esac
