/* The opening of `usage --me`. */
#include "acct/usage_report.h"
#include "output/charts.h"
#include "usage.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *hours_text(struct gpustat_pool *pool, double seconds)
{
    return gpustat_amount_text(pool, seconds / GPUSTAT_HOUR_SECONDS);
}

static const char *period_in_words(const struct gpustat_inputs *inputs, struct gpustat_pool *pool)
{
    const struct gpustat_query *query = inputs->table->query;
    struct gpustat_month month = {0};
    gpustat_find_month(&month, query->since);

    if (inputs->settings->month.is_set)
        return gpustat_print(pool, " in %s", month.name);
    if (inputs->settings->until.is_set)
        return " in the period";
    return query->since
               ? gpustat_print(pool, " since %s", gpustat_date_cell(pool, query->since).text)
               : "";
}

static const char *hours_in_words(const struct gpustat_inputs *inputs, struct gpustat_pool *pool)
{
    const struct gpustat_usage_table *table = inputs->table;
    if (gpustat_lacks_hours(table, &table->total))
        return NULL;

    const char *cost = "";
    if (gpustat_has_rates(table) && gpustat_cost_of(&table->total) > 0)
        cost = gpustat_print(pool, ", at a cost of %s",
                             gpustat_amount_text(pool, gpustat_cost_of(&table->total)));
    return gpustat_print(pool, "You used %s GPU-hours%s%s.", hours_text(pool, table->total.seconds),
                         period_in_words(inputs, pool), cost);
}

static void say_utilisation(const struct gpustat_usage_table *table, struct gpustat_report *report)
{
    const struct gpustat_usage_row *total = &table->total;
    struct gpustat_pool *pool = report->pool;
    double mean = gpustat_mean_utilisation(total);
    if (isnan(mean))
        return;

    const char *measured = "";
    if (total->seconds - total->mean_seconds >= 1)
        measured = gpustat_print(pool, " in the %s that were measured",
                                 hours_text(pool, total->mean_seconds));
    gpustat_say(pool, &report->lead,
                gpustat_print(pool, "Your GPUs were %.0f%% busy%s.", mean, measured));

    if (total->zero_seconds > 0)
        gpustat_say(
            pool, &report->lead,
            gpustat_print(pool, "They stood idle for %s GPU-hours%s.",
                          hours_text(pool, total->zero_seconds),
                          table->query->by & GPUSTAT_BY_JOB ? "" : "; --by job shows where"));
}

static const char *unit_of(struct gpustat_pool *pool, const char *resource)
{
    struct gpustat_span type = gpustat_span_of(resource);

    if (strcmp(resource, "time") == 0)
        return "hours";
    if (strcmp(resource, "gres/gpu") == 0)
        return "GPU-hours";
    if (gpustat_span_skip(&type, "gres/gpu:"))
        return gpustat_print(pool, "GPU-hours on %s", type.at);
    return gpustat_print(pool, "%s-hours", strcmp(resource, "mem") == 0 ? "MiB" : resource);
}

static void say_budgets(const struct gpustat_budgets *budgets, struct gpustat_report *report)
{
    struct gpustat_pool *pool = report->pool;
    if (budgets->failure)
        gpustat_warn(pool, &report->warnings, "your budget is unknown: %s", budgets->failure);

    for (size_t i = 0; i < budgets->count; i++) {
        const struct gpustat_budget *budget = &budgets->at[i];
        const char *whose =
            strcmp(budget->scope, "user") == 0
                ? "your budget"
                : gpustat_print(pool, "the budget of %s %s", budget->scope, budget->name);

        gpustat_say(pool, &report->lead,
                    gpustat_print(pool, "Left of %s: %s of %s %s.", whose,
                                  hours_text(pool, (double)budget->minutes_left * 60),
                                  hours_text(pool, (double)budget->minutes * 60),
                                  unit_of(pool, budget->resource)));
    }
}

void gpustat_sum_up_own_usage(const struct gpustat_inputs *inputs, struct gpustat_report *report)
{
    gpustat_say(report->pool, &report->lead, hours_in_words(inputs, report->pool));
    say_utilisation(inputs->table, report);
    if (inputs->budgets)
        say_budgets(inputs->budgets, report);
}
