/* The kinds of value that options take. */
#include "cli.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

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

bool cli_parse_spoken_time(const char *text, double *seconds)
{
    static const struct {
        const char *names;
        double seconds;
    } units[] = {{"s,sec,secs,second,seconds", 1},
                 {"m,min,mins,minute,minutes", 60},
                 {"h,hr,hrs,hour,hours", 3600},
                 {"d,day,days", 86400},
                 {"w,week,weeks", 604800}};

    double sum = 0;
    for (struct gpustat_span rest = gpustat_span_of(text); rest.length;) {
        double amount = 0;
        if (!gpustat_span_decimal(&rest, &amount))
            return false;

        rest = gpustat_span_trim(rest);
        struct gpustat_span unit = {rest.at, strspn(rest.at, "abcdefghijklmnopqrstuvwxyz")};
        size_t i = 0;
        while (i < GPUSTAT_COUNT(units) && !gpustat_commas_have(units[i].names, unit))
            i++;
        if (i == GPUSTAT_COUNT(units))
            return false;

        sum += amount * units[i].seconds;
        rest = gpustat_span_trim(gpustat_span_of(rest.at + unit.length));
    }

    *seconds = sum;
    return sum > 0;
}

int cli_read_seconds(const struct cli *cli, enum cli_option_id id, double *value,
                     struct gpustat_error *error)
{
    char *end = NULL;
    if (!cli->given[id])
        return 0;
    *value = strtod(cli->given[id], &end);
    bool readable = !*end || cli_parse_spoken_time(cli->given[id], value);
    if (!readable || !(*value >= 0.001 && *value <= MAX_SECONDS))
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
