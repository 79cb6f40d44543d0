#include "fit_answer.h"

#include "base/words.h"
#include "model/fit/sooner.h"
#include "report/prose.h"

#include <string.h>

const char *gpustat_start_word(struct gpustat_pool *pool, const struct gpustat_placement *placement)
{
    int64_t start = gpustat_expected_start(placement);

    if (placement->outlook.start != GPUSTAT_WAITS)
        return placement->outlook.start == GPUSTAT_STARTS ? "now" : "maybe now";
    if (start >= GPUSTAT_UNKNOWN_START)
        return start == GPUSTAT_NO_START ? "never" : "later";
    return gpustat_moment_text(pool, start, placement->choice.survey->time);
}

/* "now on a100 in gpu, where it can be preempted" */
static const char *when_and_where(struct gpustat_pool *pool,
                                  const struct gpustat_placement *placement)
{
    const struct gpustat_outlook *outlook = &placement->outlook;
    bool has_time = outlook->start == GPUSTAT_WAITS && placement->choice.start;
    const char *when =
        outlook->start == GPUSTAT_WAITS ? gpustat_start_word(pool, placement) : "now";

    return gpustat_print(pool, "%s%s on %s in %s%s%s", has_time ? "about " : "", when,
                         placement->choice.type->name, placement->choice.partition->name,
                         outlook->start != GPUSTAT_WAITS && outlook->preempts ? ", by preempting"
                                                                              : "",
                         outlook->is_preemptible ? ", where it can be preempted" : "");
}

static void say_command(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                        const struct gpustat_placement *placement)
{
    struct gpustat_pool *pool = report->pool;
    const char *script = inputs->settings->script.text;

    const char *command = gpustat_print(pool, "srun %s --pty bash", placement->options);
    if (script)
        command =
            gpustat_print(pool, "sbatch %s %s", placement->options,
                          strcmp(script, "-") == 0 ? "SCRIPT" : gpustat_shell_word(pool, script));
    gpustat_say_command(pool, &report->lead, command);
}

static void say_best(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                     const struct gpustat_placement *best)
{
    struct gpustat_pool *pool = report->pool;

    if (best->choice.prospect == GPUSTAT_NEVER) {
        gpustat_say(pool, &report->lead, "This job cannot run as it is.");
        return;
    }

    const char *verb = best->outlook.start == GPUSTAT_MAY_START ? "May start" : "Starts";
    gpustat_say(pool, &report->lead,
                gpustat_print(pool, "%s %s:", verb, when_and_where(pool, best)));
    say_command(inputs, report, best);
}

void gpustat_answer_in_words(const struct gpustat_inputs *inputs, struct gpustat_report *report)
{
    struct gpustat_pool *pool = report->pool;
    if (inputs->placements->count == 0)
        return;
    say_best(inputs, report, inputs->placements->at);

    struct gpustat_changes changes =
        gpustat_find_sooner(pool, inputs->state, inputs->query, inputs->placements);
    for (size_t i = 0; i < changes.count; i++) {
        const struct gpustat_change *change = &changes.at[i];
        gpustat_say(pool, &report->lead,
                    gpustat_print(pool, "With %s, it starts %s:", change->what,
                                  when_and_where(pool, change->placement)));
        say_command(inputs, report, change->placement);
    }
}
