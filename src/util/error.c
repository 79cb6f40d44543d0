/* Records failures and warnings for the caller to show. */
#include "error.h"

#include "map.h"

#include <stdio.h>
#include <stdlib.h>

#define MAX_WARNINGS 50

void gpustat_error_set(struct gpustat_error *error, enum gpustat_status status, const char *format,
                       ...)
{
    char *text = NULL;

    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);

    /* Only now, because the arguments may point into it. */
    free(error->text);
    *error = (struct gpustat_error){.status = status, .text = text};
}

const char *gpustat_error_text(const struct gpustat_error *error)
{
    if (!error->text)
        return "out of memory";
    return error->text;
}

void gpustat_error_clear(struct gpustat_error *error)
{
    free(error->text);
    *error = (struct gpustat_error){0};
}

int gpustat_check_names(struct gpustat_pool *pool, const char *what,
                        const struct gpustat_list *wanted, struct gpustat_list *known,
                        struct gpustat_error *error)
{
    const char *missing = gpustat_first_missing(pool, wanted, known);
    if (!missing)
        return 0;

    const char *choices = gpustat_list_choices(pool, known);
    return gpustat_fail(error, "no %s '%s'; the %ss in these records are: %s", what, missing, what,
                        choices);
}

void gpustat_warn(struct gpustat_pool *pool, struct gpustat_list *warnings, const char *format, ...)
{
    if (warnings->count == MAX_WARNINGS)
        gpustat_list_add(pool, warnings, "further warnings are left out");
    if (warnings->count > MAX_WARNINGS)
        return;

    va_list arguments;
    va_start(arguments, format);
    const char *warning = gpustat_vprint(pool, format, arguments);
    va_end(arguments);

    gpustat_list_add_once(pool, warnings, warning);
}
