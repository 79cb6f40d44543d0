/* The kinds of value that options take. */
#include "cli.h"

#include <inttypes.h>
#include <stdlib.h>

#define MAX_SECONDS 86400

int cli_refuse(const struct cli *cli, enum cli_option_id id, const char *forms,
               struct gpustat_error *error)
{
    return gpustat_misuse(error, "bad --%s '%s'; give %s", cli_options[id].name, cli->given[id],
                          forms);
}

int cli_read_number(struct cli *cli, enum cli_option_id id, int64_t lowest, int64_t highest,
                    int64_t *value, struct gpustat_error *error)
{
    if (!cli->given[id] || (gpustat_span_number(gpustat_span_of(cli->given[id]), value) &&
                            *value >= lowest && *value <= highest))
        return 0;
    return cli_refuse(
        cli, id,
        gpustat_print(&cli->pool, "a whole number from %" PRId64 " to %" PRId64, lowest, highest),
        error);
}

int cli_read_seconds(const struct cli *cli, enum cli_option_id id, double *value,
                     struct gpustat_error *error)
{
    char *end = NULL;
    if (!cli->given[id])
        return 0;
    *value = strtod(cli->given[id], &end);
    if (*end || !(*value >= 0.001 && *value <= MAX_SECONDS))
        return cli_refuse(cli, id, "a number of seconds from 0.001 to 86400", error);
    return 0;
}

int cli_read_size(const struct cli *cli, enum cli_option_id id, int64_t *value,
                  struct gpustat_error *error)
{
    if (cli->given[id] && !gpustat_parse_size(cli->given[id], value))
        return cli_refuse(cli, id, GPUSTAT_SIZE_FORMS, error);
    return 0;
}

int cli_read_time(const struct cli *cli, enum cli_option_id id, int64_t *value,
                  struct gpustat_error *error)
{
    if (!cli->given[id])
        return 0;
    if (!gpustat_parse_time(cli->given[id], cli->style.now, value))
        return cli_refuse(cli, id, "a day that exists, as " GPUSTAT_TIME_FORMS, error);
    *value = gpustat_max(*value, 1);
    return 0;
}
