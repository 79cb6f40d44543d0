/* srun as the probe's transport: one step of one task, on one node of a job.
 *
 * A step over several nodes would be cheaper, but Slurm cannot be asked for "all that the job has"
 * on nodes where it has unlike numbers of GPUs, and one silent node would fail the launch on all.
 */
#include "acct/run.h"
#include "connection.h"
#include "live/live.h"
#include "transport.h"
#include "util/hostlist.h"
#include "vendor.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* For the launch, and so that a hung query is ended by the script, which leaves no failed step. */
#define LAUNCH_SECONDS 2

/* Where a job has unlike numbers of GPUs on its nodes, 22.05 and 24.11 hold the step's number
 * against nodes that it has not asked for, unless those are excluded. */
static void ask_for_node(struct gpustat_pool *pool, const struct gpustat_host *host,
                         struct gpustat_list *words)
{
    const struct gpustat_evidence *evidence = host->evidence;
    struct gpustat_list others = {0};

    for (size_t i = 0; i < evidence->job->nodes.count; i++) {
        const char *name = evidence->cluster_nodes[evidence->job->nodes.at[i]].name;
        if (name && strcmp(name, host->name) != 0)
            gpustat_list_add(pool, &others, name);
    }

    gpustat_list_add(pool, words, gpustat_print(pool, "--nodelist=%s", host->name));
    if (others.count == 0)
        return;

    struct gpustat_buffer option = {0};
    gpustat_put(&option, "--exclude=");
    gpustat_hostlist_compress(&option, &others);
    gpustat_list_add(pool, words, gpustat_buffer_keep(&option, pool));
}

/* A step inherits its job's request, not its GPUs, so it has to ask for them by number; shares of a
 * GPU are inherited. 22.05 holds that number against the job's own in the same spelling, so one of
 * the two may be refused. */
static void ask_for_gpus(struct gpustat_pool *pool, int64_t gpus, bool is_retry,
                         struct gpustat_list *words)
{
    const char *option = is_retry ? "--gpus" : "--gpus-per-task";
    if (gpus)
        gpustat_list_add(pool, words, gpustat_print(pool, "%s=%" PRId64, option, gpus));
}

static void address(struct gpustat_pool *pool, const struct gpustat_transport *transport,
                    const struct gpustat_host *host, bool is_retry, struct gpustat_list *words)
{
    const struct gpustat_job *job = host->evidence->job;

    /* srun knows a heterogeneous job only by its leader. */
    int64_t id = job->het_id ? job->het_id : job->id;
    gpustat_list_add(pool, words, gpustat_print(pool, "--jobid=%" PRId64, id));
    if (job->het_id)
        gpustat_list_add(pool, words, gpustat_print(pool, "--het-group=%" PRId64, job->het_offset));
    if (transport->names_clusters)
        gpustat_list_add(pool, words, gpustat_print(pool, "--clusters=%s", host->cluster));

    ask_for_node(pool, host, words);
    ask_for_gpus(pool, host->evidence->gpus, is_retry, words);

    gpustat_list_add(pool, words, "/bin/sh");
    gpustat_list_add(pool, words, "-c");
    gpustat_list_add(pool, words, transport->script);
}

static const char *explain(struct gpustat_pool *pool, struct gpustat_span out,
                           struct gpustat_span err)
{
    (void)out;

    struct gpustat_span complaint = gpustat_line_with(err, "error: ");
    if (complaint.length == 0)
        complaint = gpustat_last_line(err);

    gpustat_span_skip(&complaint, "srun: error: ");
    return gpustat_quote_complaint(pool, "srun failed", complaint);
}

static bool deserves_retry(struct gpustat_span err, bool is_retry)
{
    return !is_retry && gpustat_complaint_has(err, "Unable to create step");
}

/* srun takes options from the environment, and inside a job Slurm fills that with the job's own.
 * What tells it how to reach the cluster stays. */
static bool is_passed_on(const char *variable)
{
    static const char *const kept[] = {"SLURM_CONF", "SLURM_JWT=", "SLURM_SACK_"};
    static const char *const dropped[] = {
        "SLURM_", "_SLURM_", "SLURMD_", "SRUN_", "CUDA_VISIBLE_DEVICES=", "ROCR_VISIBLE_DEVICES=",
    };
    struct gpustat_span text = gpustat_span_of(variable);

    for (size_t i = 0; i < GPUSTAT_COUNT(kept); i++)
        if (gpustat_span_skip(&text, kept[i]))
            return true;

    for (size_t i = 0; i < GPUSTAT_COUNT(dropped); i++)
        if (gpustat_span_skip(&text, dropped[i]))
            return false;
    return true;
}

struct gpustat_transport gpustat_srun_transport(struct gpustat_pool *pool, double timeout,
                                                int samples, bool names_clusters)
{
    /* It shares all that the job's own steps use, and never waits. The node may lack our folder. */
    static const char *const words[] = {
        "srun",         "--overlap", "--immediate", "--nodes=1",     "--ntasks=1",    "--mpi=none",
        "--input=none", "--chdir=/", "--quiet",     "--prolog=none", "--epilog=none",
    };

    struct gpustat_transport transport = {
        .script = gpustat_probe_script(pool, (int)ceil(timeout), samples),
        .advice = "put Slurm's commands on your PATH, or add --ssh",
        .names_clusters = names_clusters,
        .stop_signal = SIGUSR1, /* srun passes it on, where most others would cancel the step */
        .launch_seconds = LAUNCH_SECONDS,
        .address = address,
        .explain = explain,
        .deserves_retry = deserves_retry,
    };

    for (size_t i = 0; i < GPUSTAT_COUNT(words); i++)
        gpustat_list_add(pool, &transport.words, words[i]);
    gpustat_list_add(pool, &transport.words, "--job-name=" GPUSTAT_PROBE_STEP);

    for (char **variable = environ; *variable; variable++)
        if (is_passed_on(*variable))
            gpustat_list_add(pool, &transport.environment, *variable);
    gpustat_list_add(pool, &transport.environment, NULL);
    return transport;
}
