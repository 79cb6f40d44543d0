/* Hands the runs that have ended to slurmdbd, from a child process: it may be away, or hang. */
#include "round.h"

#include "util/units.h"

/* What is left after so long waits for the next round. */
#define SECONDS_IN_ALL 15
#define RUNS_PER_CALL 50

/* Rounds are counted, not time: a week in which slurmdbd was away, or a clock that jumps, must cost
 * no sums. */
#define MOST_ASKED (GPUSTAT_WEEK_SECONDS / GPUSTAT_MINUTE_SECONDS)
#define MOST_WAITING 500000

struct settling {
    struct gpustat_reading *reading;
    const struct gpustat_sums *sums;
    struct gpustat_run_list ended;
};

/* In the worker. Sends a 1 or a 0 for each run. */
static int send_settled(void *context, int first, struct gpustat_result *result,
                        struct gpustat_error *error)
{
    const struct settling *settling = context;
    struct gpustat_run_sums **runs = &settling->ended.at[first];
    size_t count = (size_t)gpustat_min(RUNS_PER_CALL, (int64_t)settling->ended.count - first);

    if (gpustat_write_summaries(settling->reading->client->slurm, settling->sums, runs, count,
                                error) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        gpustat_put(&result->out, runs[i]->is_settled ? "1" : "0");
    return 0;
}

static void stop_worker(void *worker)
{
    gpustat_worker_stop(worker);
}

/* Returns how many runs it has answered for. */
static size_t ask_slurmdbd(struct settling *settling)
{
    struct gpustat_reading *reading = settling->reading;
    struct gpustat_worker worker = {
        .task = send_settled, .context = settling, .server = GPUSTAT_SLURMDBD};
    struct gpustat_error problem = {0};
    double deadline = gpustat_monotonic() + SECONDS_IN_ALL;
    GPUSTAT_ON_UNWIND(stop_worker, &worker);

    size_t done = 0;
    while (done < settling->ended.count && gpustat_monotonic() < deadline) {
        struct gpustat_result reply = {0};
        if (gpustat_worker_call(&worker, (int)done, reading->settings->timeout.seconds, &reply,
                                &problem) < 0) {
            gpustat_warn(reading->pool, &reading->report->warnings, "summaries must wait: %s",
                         gpustat_error_text(&problem));
            break;
        }

        for (size_t i = 0; i < reply.out.length; i++) {
            struct gpustat_run_sums *run = settling->ended.at[done++];
            run->is_settled = reply.out.data[i] == '1' || ++run->asked >= MOST_ASKED;
        }
        gpustat_result_release(&reply);
    }

    gpustat_worker_stop(&worker);
    gpustat_error_clear(&problem);
    return done;
}

bool gpustat_settle_runs(struct gpustat_reading *reading, const struct gpustat_sums *sums)
{
    struct settling settling = {.reading = reading, .sums = sums};

    /* The latest first, so that those which slurmdbd has lost hold no other up. */
    for (size_t i = sums->count; i-- > 0;) {
        if (sums->runs[i]->state != GPUSTAT_RUN_GONE)
            continue;
        if (settling.ended.count == MOST_WAITING)
            sums->runs[i]->is_settled = true;
        else
            *GPUSTAT_APPEND(reading->pool, settling.ended.at, settling.ended.count) = sums->runs[i];
    }

    return ask_slurmdbd(&settling) > 0 || settling.ended.count == MOST_WAITING;
}
