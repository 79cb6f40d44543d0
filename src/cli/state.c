/* The commands that start from the cluster's state. */
#include "cli.h"

#include "gpustat/fit.h"
#include "gpustat/snapshot.h"
#include "model/policy/terms.h"
#include "sources/slurm/federation.h"
#include "sources/slurm/policy.h"
#include "store/privacy.h"

/* Hidden partitions are not counted: they appear only when asked for, with -a or by name. */
bool cli_shows_private_data(const struct cli *cli, const struct gpustat_state *state,
                            bool with_jobs)
{
    const struct gpustat_view *view = cli->command->view;
    int64_t kinds = gpustat_private_kinds(state);
    if (!with_jobs)
        kinds &= ~(int64_t)GPUSTAT_PRIVATE_JOBS;
    if (view != &gpustat_nodes_view && view != &gpustat_fit_view)
        kinds &= ~(int64_t)GPUSTAT_PRIVATE_RESERVATIONS;
    if (kinds || cli->query.all || cli->query.partitions.count)
        return kinds != 0;

    for (size_t c = 0; c < state->cluster_count; c++)
        for (size_t p = 0; p < state->clusters[c].partition_count; p++) {
            const struct gpustat_partition *partition = &state->clusters[c].partitions[p];
            if (gpustat_is_for_groups(partition) && !(partition->flags & GPUSTAT_PARTITION_HIDDEN))
                return true;
        }
    return false;
}

static int begin_unless_from_file(struct cli *cli, struct gpustat_error *error)
{
    if (cli->origin.from)
        return 0;
    return cli_slurm_begin(cli, GPUSTAT_SERVER(cli->query.clusters.count), error);
}

int cli_gather(struct cli *cli, struct gpustat_pool *pool, bool with_jobs,
               struct gpustat_state *state, struct gpustat_list *warnings,
               struct gpustat_error *error)
{
    int result = begin_unless_from_file(cli, error);
    if (result == 0)
        result = gpustat_gather(pool, &cli->origin, &cli->query, with_jobs, state, warnings, error);
    cli->is_private = result == 0 && cli_shows_private_data(cli, state, with_jobs);
    return cli_slurm_end(cli, result, error);
}

int cli_build_from_state(struct cli *cli, struct gpustat_report *report,
                         struct gpustat_error *error)
{
    struct gpustat_state state;
    bool with_jobs = cli->command->with_jobs || cli->query.who;
    if (cli_gather(cli, report->pool, with_jobs, &state, &report->warnings, error) < 0)
        return -1;
    return cli->command->from_state(&state, &cli->query, report, error);
}

static int judge_fit(struct cli *cli, struct gpustat_report *report, struct gpustat_error *error)
{
    struct gpustat_slurm *slurm = cli->origin.slurm; /* NULL with --from */
    bool ask = slurm && !cli->given[OPT_NO_ASK];
    struct gpustat_state state;
    if (gpustat_gather(report->pool, &cli->origin, &cli->query, true, &state, &report->warnings,
                       error) < 0 ||
        (slurm && gpustat_read_siblings(slurm, report->pool, &state, error) < 0) ||
        (ask &&
         gpustat_read_policies(slurm, report->pool, &cli->query.request, &state, error) < 0) ||
        (ask && gpustat_check_request(report->pool, &state, &cli->query.request, error) < 0))
        return -1;
    cli->is_private = cli_shows_private_data(cli, &state, true);

    struct gpustat_scheduler scheduler = gpustat_slurm_scheduler(slurm);
    bool fits = false;
    int result = gpustat_fit(&state, &cli->query, ask ? &scheduler : NULL, report, &fits, error);
    cli->status = fits ? GPUSTAT_OK : GPUSTAT_NO_ROOM;
    return result;
}

int cli_build_fit(struct cli *cli, struct gpustat_report *report, struct gpustat_error *error)
{
    int result = begin_unless_from_file(cli, error);
    if (result == 0)
        result = judge_fit(cli, report, error);
    return cli_slurm_end(cli, result, error);
}

static int gather_for_snapshot(struct cli *cli, struct gpustat_state *state,
                               struct gpustat_error *error)
{
    bool with_jobs = cli->given[OPT_WITH_JOBS];
    /* What is left out of the file must not depend on the writer's own groups. */
    cli->query.all = true;

    int result = begin_unless_from_file(cli, error);
    if (result == 0)
        result = gpustat_gather(&cli->pool, &cli->origin, &cli->query, with_jobs, state,
                                &(struct gpustat_list){0}, error);
    /* Only `fit` speaks of the federation, and it needs the jobs. */
    if (result == 0 && with_jobs)
        result = gpustat_read_siblings(cli->origin.slurm, &cli->pool, state, error);
    return cli_slurm_end(cli, result, error);
}

int cli_run_snapshot(struct cli *cli, struct gpustat_error *error)
{
    struct gpustat_state state;
    if (gather_for_snapshot(cli, &state, error) < 0)
        return -1;
    if (!cli->given[OPT_ALL] && gpustat_drop_hidden(&cli->pool, &state) < 0)
        return gpustat_no_memory(error);
    struct gpustat_buffer text = {0};
    int result = gpustat_write_snapshot(&state, &text, error);
    if (result == 0 && cli->given[OPT_OUTPUT])
        result = cli_save_snapshot(cli->given[OPT_OUTPUT], &state, cli_span(&text), error);
    else if (result == 0)
        result = cli_print(cli_span(&text), error);
    gpustat_buffer_release(&text);
    return result;
}
