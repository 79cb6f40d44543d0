/* The script that runs on each host. Marker lines part its output, and fence it off from login
 * banners:
 *
 *     begin SAMPLES;STEP;SLURM'S INDICES;VISIBLE DEVICES
 *     login UID CGROUP
 *
 * and then, for each sample and each vendor that is present,
 *
 *     gpus VENDOR          the first command's output follows
 *     processes STATUS     that command's status; the second one's output follows
 *     end STATUS
 *     PID UID CGROUP       for each process
 */
#ifndef GPUSTAT_LIVE_PROBE_SCRIPT_H
#define GPUSTAT_LIVE_PROBE_SCRIPT_H

#include "util/pool.h"

#define GPUSTAT_MARK "@slurm-gpustat "

/* The pause between two samples. */
#define GPUSTAT_SAMPLE_SECONDS 1

/* For sh -c. A query that hangs is ended after `seconds`, and the script with it. So do the signals
 * that a job may be sent. Its exit status is always 0, since Slurm makes a step's part of the job's
 * own record. */
const char *gpustat_probe_script(struct gpustat_pool *pool, int seconds, int samples);

#endif
