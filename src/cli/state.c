/* The commands that start from the cluster's state. */
#include "cli.h"

#include "gpustat/files.h"
#include "gpustat/fit.h"
#include "gpustat/snapshot.h"

int cli_gather(struct cli *cli, struct gpustat_pool *pool, bool with_jobs,
               struct gpustat_state *state, struct gpustat_list *warnings,
               struct gpustat_error *error)
{
    int result = cli->origin.from
                     ? 0
                     : cli_slurm_begin(cli, GPUSTAT_SERVER(cli->query.clusters.count), error);
    if (result == 0)
        result = gpustat_gather(pool, &cli->origin, &cli->query, with_jobs, state, warnings, error);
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

int cli_build_fit(struct cli *cli, struct gpustat_report *report, struct gpustat_error *error)
{
    struct gpustat_state state;
    bool live = !cli->origin.from, ask = live && !cli->given[OPT_NO_ASK], fits = false;
    int result = live ? cli_slurm_begin(cli, GPUSTAT_SERVER(cli->query.clusters.count), error) : 0;
    if (result == 0)
        result = gpustat_gather(report->pool, &cli->origin, &cli->query, true, &state,
                                &report->warnings, error);
    struct gpustat_scheduler scheduler = gpustat_slurm_scheduler(cli->origin.slurm);
    if (result == 0)
        result = gpustat_fit(&state, &cli->query, ask ? &scheduler : NULL, report, &fits, error);
    cli->status = fits ? GPUSTAT_OK : GPUSTAT_NO_ROOM;
    return cli_slurm_end(cli, result, error);
}

static int save_snapshot(struct cli *cli, const struct gpustat_state *state,
                         struct gpustat_span text, struct gpustat_error *error)
{
    const char *path = cli->given[OPT_OUTPUT];
    bool is_private = gpustat_holds_private_data(state), created = false;
    if (!path)
        return cli_print(text, error);
    if (gpustat_replace_file(path, text, is_private ? 0600 : 0666, &created, error) < 0)
        return -1;
    if (created && is_private)
        cli_say(gpustat_print(&cli->pool,
                              "%s holds what PrivateData covers, so it has mode 0600; chmod it to "
                              "share it, and later runs keep that mode",
                              path));
    return 0;
}

int cli_run_snapshot(struct cli *cli, struct gpustat_error *error)
{
    struct gpustat_state state;
    struct gpustat_list warnings = {0};
    if (cli_gather(cli, &cli->pool, cli->given[OPT_WITH_JOBS], &state, &warnings, error) < 0)
        return -1;
    if (!cli->query.all && gpustat_drop_hidden(&cli->pool, &state) < 0)
        return gpustat_no_memory(error);
    struct gpustat_buffer text = {0};
    int result = gpustat_write_snapshot(&state, &text, error);
    if (result == 0)
        result = save_snapshot(cli, &state, cli_span(&text), error);
    gpustat_buffer_release(&text);
    return result;
}
