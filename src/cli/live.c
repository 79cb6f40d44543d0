/* `live`. */
#include "cli.h"

#include "gpustat/files.h"
#include "gpustat/live.h"
#include "gpustat/snapshot.h"
#include "store/privacy.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static int read_hostfile(const struct cli *cli, struct gpustat_pool *pool,
                         struct gpustat_hosts *hosts, struct gpustat_error *error)
{
    const struct gpustat_query *q = &cli->query;
    const char *path = cli->given[OPT_HOSTFILE];
    if (q->partitions.count || q->types.count || q->nodes.count || q->constraint ||
        q->users.count || q->accounts.count)
        return gpustat_misuse(error, "--hostfile names the hosts already; leave the filters out");
    struct gpustat_buffer text = {0};
    int result = gpustat_read_file(path, "hostfile", GPUSTAT_MAX_HOSTFILE_BYTES, &text, error);
    if (result == 0)
        result =
            gpustat_parse_hostfile(pool, cli_span(&text), gpustat_input_name(path), hosts, error);
    gpustat_buffer_release(&text);
    return result;
}

static int send_state(void *context, int unused, struct gpustat_result *result,
                      struct gpustat_error *error)
{
    (void)unused;
    struct cli *cli = context;
    struct gpustat_state state;
    cli->in_worker = true;
    if (cli_gather(cli, &cli->pool, true, &state, &(struct gpustat_list){0}, error) < 0)
        return -1;
    return gpustat_write_snapshot(&state, &result->out, error);
}

/* With a hostfile Slurm is a bonus, so it is asked from a worker that may fail. */
static bool try_slurm(struct cli *cli, struct gpustat_report *report, struct gpustat_state *state)
{
    struct gpustat_worker worker = {
        .task = send_state, .context = cli, .server = GPUSTAT_SERVER(cli->query.clusters.count)};
    struct gpustat_result result = {0};
    struct gpustat_error problem = {0};
    bool got = gpustat_worker_call(&worker, 0, cli->timeout, &result, &problem) == 0 &&
               gpustat_parse_snapshot(report->pool, cli_span(&result.out), "of Slurm", state,
                                      &problem) == 0;
    cli->is_private = got && gpustat_private_kinds(state);
    if (!got)
        gpustat_warn(report->pool, &report->warnings, "jobs are not shown: %s",
                     gpustat_error_text(&problem));
    gpustat_worker_stop(&worker);
    gpustat_result_release(&result);
    gpustat_error_clear(&problem);
    return got;
}

static void show_progress(size_t done, size_t all)
{
    char text[80];
    (void)snprintf(text, sizeof text, "%zu of %zu hosts", done, all);
    cli_progress(text);
}

static int probe(const struct cli *cli, struct gpustat_pool *pool, struct gpustat_hosts *hosts,
                 struct gpustat_error *error)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, 0};
    sigset_t before;
    sigprocmask(SIG_BLOCK, NULL, &before);
    struct gpustat_ssh ssh = {cli->given[OPT_SSH] ? cli->given[OPT_SSH] : "ssh",
                              (size_t)cli->fanout, cli->host_timeout,
                              cli_catch_signals(signals, error), show_progress};
    if (ssh.interrupt < 0)
        return -1;
    int result = gpustat_probe_hosts(pool, &ssh, hosts, error);
    cli_progress(NULL);
    close(ssh.interrupt);
    /* The children are gone, so a signal that is waiting may now end the program. */
    sigprocmask(SIG_SETMASK, &before, NULL);
    return result;
}

/* The advice is about the furthest that any host got. */
static void check_for_answers(struct cli *cli, const struct gpustat_hosts *hosts,
                              struct gpustat_report *report)
{
    const struct gpustat_host *tried = NULL, *reached = NULL;
    for (size_t i = hosts->count; i-- > 0;) {
        const struct gpustat_host *host = &hosts->at[i];
        struct gpustat_span failure = gpustat_span_of(host->failure);
        if (!host->failure)
            return;
        if (!gpustat_span_skip(&failure, "not tried"))
            tried = host;
        if (host->logged_in)
            reached = host;
    }
    if (hosts->count == 0)
        return;

    const struct gpustat_host *example = hosts->at;
    const char *advice = "'slurm-gpustat nodes' shows their state";
    if (reached) {
        example = reached;
        advice = "the login works, so run nvidia-smi there to see what is wrong";
    } else if (tried) {
        example = tried;
        advice = "check that ssh reaches them without a prompt";
    }

    cli->status = GPUSTAT_FAILURE;
    gpustat_warn(report->pool, &report->warnings, "no host answered (%s: %s); %s", example->name,
                 example->failure, advice);
}

int cli_build_live(struct cli *cli, struct gpustat_report *report, struct gpustat_error *error)
{
    struct gpustat_hosts hosts = {0};
    struct gpustat_state gathered, *state = &gathered;
    if (cli->given[OPT_HOSTFILE] && read_hostfile(cli, report->pool, &hosts, error) < 0)
        return -1;
    if (hosts.count && !cli->origin.from) {
        if (!cli_has_slurm_conf() || !try_slurm(cli, report, state))
            state = NULL;
    } else if (cli_gather(cli, report->pool, true, state, &report->warnings, error) < 0) {
        return -1;
    }
    if (gpustat_choose_hosts(state, &cli->query, &hosts, report, error) < 0)
        return -1;
    report->time = time(NULL);
    if (probe(cli, report->pool, &hosts, error) < 0)
        return -1;
    check_for_answers(cli, &hosts, report);
    if (state && state->file && cli->origin.from)
        gpustat_note(report, "Jobs are as of %s",
                     gpustat_time_text(report->pool, state->time, GPUSTAT_LOCAL));
    return gpustat_live(state, &cli->query, &hosts, report, error);
}
