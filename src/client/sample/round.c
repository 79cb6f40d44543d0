/* A round of `sample`, and the sums that it leaves for other views. */
#include "round.h"

#include "live/sampling.h"
#include "store/sample_dir.h"
#include "store/save.h"

#include <malloc.h>

int gpustat_read_sums(struct gpustat_reading *reading, struct gpustat_error *error)
{
    (void)error;
    const char *folder = reading->settings->sample_dir.text;
    struct gpustat_sums *sums = gpustat_alloc(reading->pool, 1, sizeof *sums);
    struct gpustat_error problem = {0};

    if (folder && gpustat_load_sums(reading->pool, folder, sums, &problem) == 0)
        reading->inputs.sums = sums;
    else if (folder)
        gpustat_warn(reading->pool, &reading->report->warnings, "samples are not shown: %s",
                     gpustat_error_text(&problem));

    gpustat_error_clear(&problem);
    return 0;
}

/* The jobs' reply is large, and must bring the present time. So none is kept to be brought up to
 * date, and its pages go back before the next: libslurm leaves much of each record untouched. */
static void forget_replies(const struct gpustat_reading *reading)
{
    if (reading->client->slurm)
        gpustat_forget_replies(reading->client->slurm);
    malloc_trim(0);
}

static int check_cluster(const struct gpustat_reading *reading, const struct gpustat_sums *sums,
                         const char *cluster, struct gpustat_error *error)
{
    if (sums->cluster && strcmp(sums->cluster, cluster) != 0)
        return gpustat_fail(error,
                            "%s has the samples of cluster %s; give %s a SampleDir of its own",
                            reading->settings->sample_dir.text, sums->cluster, cluster);
    return 0;
}

/* Of this first reading of Slurm, only the runs and the hosts' names stay. */
static int begin(struct gpustat_reading *reading, struct gpustat_sums *sums,
                 struct gpustat_hosts *hosts, struct gpustat_error *error)
{
    struct gpustat_pool scratch = {0};
    struct gpustat_reading first = *reading;
    first.pool = &scratch;
    first.report = &(struct gpustat_report){.pool = &scratch, .view = reading->entry->view};

    struct gpustat_join join;
    struct gpustat_hosts all = {0};
    int result = gpustat_read_state(&first, error);
    if (result == 0)
        result = check_cluster(reading, sums, first.inputs.state->clusters->name, error);
    if (result == 0)
        result = gpustat_choose_hosts(&first, &join, &all, error);
    if (result == 0)
        *hosts = gpustat_begin_round(reading->pool, sums, &join, &all);

    gpustat_pool_release(&scratch);
    return result;
}

static int take_samples(struct gpustat_reading *reading, struct gpustat_sums *sums,
                        struct gpustat_error *error)
{
    struct gpustat_hosts *hosts = gpustat_alloc(reading->pool, 1, sizeof *hosts);
    reading->inputs.hosts = hosts;
    reading->inputs.sums = sums;

    forget_replies(reading);
    if (begin(reading, sums, hosts, error) < 0)
        return -1;

    forget_replies(reading);
    struct gpustat_join join;
    if (gpustat_probe_over_ssh(reading, hosts, error) < 0 ||
        gpustat_read_state(reading, error) < 0 ||
        gpustat_join_state(reading->pool, reading->inputs.state, &reading->query, &join, error) < 0)
        return -1;

    const struct gpustat_cluster *cluster = reading->inputs.state->clusters;
    sums->cluster = cluster->name;
    gpustat_end_round(sums, &join, hosts, cluster->jobs_time);
    return 0;
}

/* A round that is killed after the first save has lost nothing: a summary that it has written is
 * found there by the next. */
static int keep_samples(struct gpustat_reading *reading, const struct gpustat_sample_dir *dir,
                        struct gpustat_sums *sums, struct gpustat_error *error)
{
    bool is_private = !reading->settings->share.number &&
                      gpustat_holds_private_data(reading->inputs.state,
                                                 GPUSTAT_PRIVATE_SITE | GPUSTAT_PRIVATE_JOBS);

    struct gpustat_run_list idlers = gpustat_choose_idlers(reading, sums);
    if (reading->settings->dry_run.is_set)
        return 0;

    if (gpustat_save_sums(dir, sums, is_private, error) < 0)
        return -1;
    gpustat_tell_of_idlers(reading, idlers);

    if (gpustat_settle_runs(reading, sums) && gpustat_save_sums(dir, sums, is_private, error) < 0)
        return -1;
    return gpustat_save_users_sums(dir, sums, is_private, error);
}

int gpustat_make_round(struct gpustat_reading *reading, struct gpustat_error *error)
{
    const struct gpustat_settings *settings = reading->settings;
    struct gpustat_sums *sums = gpustat_alloc(reading->pool, 1, sizeof *sums);
    struct gpustat_sample_dir dir = {.file.folder = -1, .lock = -1};
    GPUSTAT_ON_UNWIND(gpustat_close_sample_dir, &dir);

    int result = gpustat_open_sample_dir(reading->pool, settings->sample_dir.text,
                                         settings->dry_run.is_set, &dir, sums, error);
    if (result == 0)
        gpustat_warn(reading->pool, &reading->report->warnings,
                     "another 'sample' is still at work in %s, so this one did nothing",
                     settings->sample_dir.text);
    if (result > 0)
        result =
            take_samples(reading, sums, error) < 0 ? -1 : keep_samples(reading, &dir, sums, error);

    gpustat_close_sample_dir(&dir);
    return result;
}
