#!/bin/sh
# Samples the GPUs, and writes the snapshot, the history log and the status files. The timer runs it
# every minute.
cache=/var/cache/slurm-gpustat
log=/var/log/slurm-gpustat.jsonl
gpustat="@bindir@/slurm-gpustat"

umask 022
mkdir -p "$cache" || exit
# In the background, so that a slow node holds no file up.
"$gpustat" sample --if-enabled &
sampler=$!

# All the files come from one reading of Slurm. Its jobs name their users, so it stays private.
private=$(mktemp -d) || exit
trap 'rm -rf "$private"' EXIT
XDG_CACHE_HOME=$cache "$gpustat" snapshot --all --with-jobs >"$private/state" || exit
"$gpustat" snapshot --public --from "$private/state" --output "$cache/snapshot.json" || exit

# For the log, every five minutes is enough.
status=0
[ -n "$(find "$log" -mmin -4.5 -size +0 2>/dev/null)" ] ||
    "$gpustat" record --from "$private/state" --log "$log" || status=1

write() { "$gpustat" status --public --from "$private/state" "$@" || status=1; }
write --output "$cache/status.txt"
write --output "$cache/status.html" --log "$log"
# An alert must be able to fire for any GPU, and Slurm shows hidden partitions to anyone who asks.
write --output "$cache/status.prom" --all
wait $sampler || status=1
exit $status
