#include "libslurm.h"
#include "session.h"

#include <math.h>
#include <string.h>

/* Slurm's defaults: so many tokens every so many seconds. */
#define REFILL_RATE 2
#define REFILL_PERIOD 1
/* Configuration, nodes, partitions and reservations. */
#define SITE_CALLS 4

void gpustat_log_rate_limit(const struct gpustat_slurm *slurm)
{
    gpustat_log_verbosely(&slurm->api);
}

static double parameter(const char *parameters, const char *prefix, int64_t fallback)
{
    struct gpustat_span text = gpustat_span_of(strcasestr(parameters, prefix));
    int64_t value = 0;

    if (text.length) {
        text = gpustat_span_of(text.at + strlen(prefix));
        gpustat_span_digits(&text, &value);
    }
    return (double)(value > 0 ? value : fallback);
}

static double interval_for(const struct gpustat_replies *replies)
{
    const slurm_conf_t *conf = replies->conf;
    const char *parameters = conf ? conf->slurmctld_params : NULL;
    if (!parameters || !strcasestr(parameters, "rl_enable") || !GPUSTAT_HAS_RATE_LIMIT)
        return 0;

    /* The controller exempts them. */
    if (gpustat_is_admin(conf))
        return 0;

    double calls = replies->jobs ? SITE_CALLS + 1 : SITE_CALLS;
    double calls_a_second = parameter(parameters, "rl_refill_rate=", REFILL_RATE) /
                            parameter(parameters, "rl_refill_period=", REFILL_PERIOD);

    /* Half of the calls are left for the user's other commands. */
    return 2 * calls / calls_a_second;
}

double gpustat_least_interval(const struct gpustat_slurm *slurm)
{
    double longest = 0;
    for (size_t i = 0; slurm && i < slurm->count; i++)
        longest = fmax(longest, interval_for(&slurm->replies[i]));
    return longest;
}
