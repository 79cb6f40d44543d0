#include "fit_answer.h"

#include "base/words.h"
#include "report/prose.h"
#include "sched/fit/sooner.h"
#include "sched/options.h"

#include <string.h>

const char *gpustat_start_word(struct gpustat_pool *pool, const struct gpustat_fit_row *fit)
{
    static const char *const words[] = {[GPUSTAT_STARTS] = "now",
                                        [GPUSTAT_MAY_START] = "maybe now",
                                        [GPUSTAT_WAITS] = "later",
                                        [GPUSTAT_NEVER] = "never"};

    if (fit->will_run.start_time)
        return gpustat_moment_text(pool, fit->will_run.start_time, fit->place->survey->time);
    return words[fit->will_run.start];
}

/* "now on a100 in gpu, where it can be preempted" */
static const char *when_and_where(struct gpustat_pool *pool, const struct gpustat_fit_row *fit)
{
    const struct gpustat_will_run *will_run = &fit->will_run;
    const struct gpustat_reservation *magnet = will_run->magnet;
    const char *when = will_run->start == GPUSTAT_WAITS ? gpustat_start_word(pool, fit) : "now";
    const char *inside = "";

    if (magnet)
        inside = gpustat_print(pool, ", in reservation %s, which ends at %s", magnet->name,
                               gpustat_moment_text(pool, magnet->end, fit->place->survey->time));

    return gpustat_print(pool, "%s%s on %s in %s%s%s%s", will_run->start_time ? "about " : "", when,
                         fit->place->type->name, fit->place->partition->name, inside,
                         will_run->preempts ? ", by preempting" : "",
                         will_run->is_preemptible ? ", where it can be preempted" : "");
}

static void say_command(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                        const struct gpustat_fit_row *fit)
{
    struct gpustat_pool *pool = report->pool;
    const char *options = gpustat_options_text(pool, fit->place, fit->request);
    const char *script = inputs->settings->script.text;

    const char *command = gpustat_print(pool, "srun %s --pty bash", options);
    if (script)
        command =
            gpustat_print(pool, "sbatch %s %s", options,
                          strcmp(script, "-") == 0 ? "SCRIPT" : gpustat_shell_word(pool, script));
    gpustat_say_command(pool, &report->lead, command);
}

static void say_best(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                     const struct gpustat_fit_row *best)
{
    struct gpustat_pool *pool = report->pool;

    if (best->will_run.start == GPUSTAT_NEVER) {
        gpustat_say(pool, &report->lead, "This job cannot run as it is.");
        return;
    }

    const char *verb = best->will_run.start == GPUSTAT_MAY_START ? "May start" : "Starts";
    gpustat_say(pool, &report->lead,
                gpustat_print(pool, "%s %s%s:", verb, when_and_where(pool, best),
                              best->will_run.start_time ? ", if every job runs to its limit" : ""));
    say_command(inputs, report, best);
}

void gpustat_answer_in_words(const struct gpustat_inputs *inputs, struct gpustat_report *report)
{
    struct gpustat_pool *pool = report->pool;
    if (inputs->fit->count == 0)
        return;
    say_best(inputs, report, inputs->fit->at);

    struct gpustat_changes changes = gpustat_find_sooner(pool, inputs->query, inputs->fit);
    for (size_t i = 0; i < changes.count; i++) {
        const struct gpustat_change *change = &changes.at[i];
        gpustat_say(pool, &report->lead,
                    gpustat_print(pool, "With %s, it starts %s:", change->what,
                                  when_and_where(pool, change->row)));
        say_command(inputs, report, change->row);
    }
}
