/* Tells IdleProgram of the jobs whose GPUs have been idle for IdleAfter. */
#include "round.h"

#include "util/files.h"
#include "util/json.h"
#include "util/spawn.h"
#include "util/units.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* They run side by side. Further jobs have their turn in the next round. */
#define MOST_IN_A_ROUND 32
#define DEADLINE_SECONDS 10
#define LOOK_MICROSECONDS 5000
#define MOST_QUOTED_BYTES 200

static void fail_round(struct gpustat_reading *reading, const char *why)
{
    gpustat_warn(reading->pool, &reading->report->warnings, "IdleProgram %s %s",
                 reading->settings->idle_program.text, why);
    reading->report->status = GPUSTAT_FAILURE;
}

/* Root runs it. NULL if it may. */
static const char *why_unfit(struct gpustat_pool *pool, const char *path)
{
    struct gpustat_target program;
    struct gpustat_error problem = {0};
    if (access(path, X_OK) < 0)
        return gpustat_print(pool, "cannot be run: %s", strerror(errno));

    bool is_safe = gpustat_find_target(path, &program, &problem) == 0;
    if (is_safe) {
        is_safe = !gpustat_others_can_replace(&program);
        close(program.folder);
    }

    gpustat_error_clear(&problem);
    return is_safe ? NULL
                   : "is not run, as another user could change it; see to its owner and mode, and "
                     "its folder's";
}

static bool is_exempt(const struct gpustat_list *exempt, const struct gpustat_job *job)
{
    const char *const names[][2] = {{"user:", job->user},
                                    {"account:", job->account},
                                    {"partition:", job->partition},
                                    {"qos:", job->qos}};

    for (size_t i = 0; i < exempt->count; i++) {
        for (size_t n = 0; n < GPUSTAT_COUNT(names); n++) {
            struct gpustat_span item = gpustat_span_trim(gpustat_span_of(exempt->items[i]));
            if (gpustat_span_skip(&item, names[n][0]) && names[n][1] &&
                gpustat_span_is_nocase(item, names[n][1]))
                return true;
        }
    }
    return false;
}

struct gpustat_run_list gpustat_choose_idlers(struct gpustat_reading *reading,
                                              const struct gpustat_sums *sums)
{
    const struct gpustat_settings *settings = reading->settings;
    struct gpustat_run_list idlers = {0};
    if (!settings->idle_program.is_set)
        return idlers;

    const char *why = why_unfit(reading->pool, settings->idle_program.text);
    if (why) {
        fail_round(reading, why);
        return idlers;
    }

    for (size_t i = 0; i < sums->count && idlers.count < MOST_IN_A_ROUND; i++) {
        struct gpustat_run_sums *run = sums->runs[i];
        if (run->state != GPUSTAT_RUN_IDLE || run->idle_s < settings->idle_after.number ||
            run->notified || is_exempt(&settings->idle_exempt.list, run->round.job))
            continue;

        run->notified = true;
        *GPUSTAT_APPEND(reading->pool, idlers.at, idlers.count) = run;
        if (settings->dry_run.is_set)
            gpustat_note(reading->report, "IdleProgram would be told of job %s",
                         gpustat_job_name(reading->pool, run->round.job));
    }
    return idlers;
}

static void put_notice(struct gpustat_pool *pool, const struct gpustat_run_sums *run,
                       struct gpustat_buffer *out)
{
    const struct gpustat_job *job = run->round.job;
    double mean = gpustat_sampled_mean(run);
    struct gpustat_list nodes = {0};
    for (size_t n = 0; n < run->node_count; n++)
        gpustat_list_add(pool, &nodes, run->nodes[n].name);

    /* clang-format off */
    gpustat_put_json(out, json_pack("{so so so so so sI so so sI so}",
        "job", gpustat_json_text(gpustat_job_name(pool, job)),
        "user", gpustat_json_text(job->user),
        "account", gpustat_json_text(job->account),
        "partition", gpustat_json_text(job->partition),
        "qos", gpustat_json_text(job->qos),
        "gpus", (json_int_t)gpustat_gpus_of(run),
        "type", gpustat_json_text(gpustat_list_join(pool, &run->round.types, ",")),
        "nodes", gpustat_json_list(&nodes),
        "idle_s", (json_int_t)run->idle_s,
        "mean_util_pct", isnan(mean) ? json_null() : json_real(round(10 * mean) / 10)), 0);
    /* clang-format on */
    gpustat_put(out, "\n");
}

struct notice {
    int problem; /* why it was not started, or 0 */
    pid_t pid;
    int output;
};

/* Files in place of pipes, so that a program that neither reads nor ends holds nothing up. */
static struct notice start_program(struct gpustat_reading *reading,
                                   const struct gpustat_run_sums *run)
{
    const char *path = reading->settings->idle_program.text;
    const char *words[] = {strchr(path, '/') ? path : gpustat_print(reading->pool, "./%s", path),
                           NULL};
    struct gpustat_buffer line = {0};
    put_notice(reading->pool, run, &line);

    int input = memfd_create("notice", MFD_CLOEXEC);
    struct notice notice = {.output = gpustat_log_open()};
    if (notice.output < 0 || pwrite(input, line.data, line.length, 0) < 0)
        notice.problem = errno;
    else
        notice.problem = gpustat_spawn(&notice.pid, words, (const char *const *)environ,
                                       (int[]){input, notice.output, notice.output});

    close(input);
    gpustat_buffer_release(&line);
    return notice;
}

/* Returns why it has failed, or NULL. */
static const char *await_program(struct gpustat_pool *pool, const struct notice *notice,
                                 double deadline)
{
    if (notice->problem)
        return strerror(notice->problem);

    int status = 0;
    while (waitpid(notice->pid, &status, WNOHANG) == 0) {
        if (gpustat_monotonic() > deadline) {
            kill(-notice->pid, SIGKILL);
            TEMP_FAILURE_RETRY(waitpid(notice->pid, NULL, 0));
            return gpustat_print(pool, "it was stopped after %d s", DEADLINE_SECONDS);
        }
        usleep(LOOK_MICROSECONDS);
    }
    if (status == 0)
        return NULL;

    char text[MOST_QUOTED_BYTES];
    ssize_t length = pread(notice->output, text, sizeof text, 0);
    struct gpustat_span said =
        gpustat_span_trim((struct gpustat_span){text, (size_t)gpustat_max(0, length)});
    return said.length ? gpustat_copy(pool, said.at, said.length) : "it gave no reason";
}

void gpustat_tell_of_idlers(struct gpustat_reading *reading, struct gpustat_run_list idlers)
{
    struct gpustat_pool *pool = reading->pool;
    struct notice notices[MOST_IN_A_ROUND];
    for (size_t i = 0; i < idlers.count; i++)
        notices[i] = start_program(reading, idlers.at[i]);

    double deadline = gpustat_monotonic() + DEADLINE_SECONDS;
    for (size_t i = 0; i < idlers.count; i++) {
        const char *why = await_program(pool, &notices[i], deadline);
        close(notices[i].output);
        if (why)
            fail_round(reading,
                       gpustat_print(pool, "failed for job %s: %s",
                                     gpustat_job_name(pool, idlers.at[i]->round.job), why));
    }
}
