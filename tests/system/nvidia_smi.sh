#!/bin/sh
# A stand-in for nvidia-smi. It answers from the files in the folder named after the step's node, or
# the address that the ssh session came in on: `before` is run first, then `gpus` or `apps` is printed.
folder=$GPUSTAT_HOSTS/${SLURMD_NODENAME:-$(echo "$SSH_CONNECTION" | cut -d ' ' -f 3)}
# shellcheck source=/dev/null
[ ! -e "$folder/before" ] || . "$folder/before"
case $* in
"--query-gpu=index,uuid,power.draw,utilization.gpu,memory.used,memory.total,mig.mode.current,name \
--format=csv,noheader,nounits") cat "$folder/gpus" ;;
"--query-compute-apps=gpu_uuid,pid --format=csv,noheader,nounits") cat "$folder/apps" ;;
*) exit 2 ;;
esac
