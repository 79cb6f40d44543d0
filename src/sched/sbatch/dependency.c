/* The conditions of --dependency. */
#include "settle.h"

static const struct {
    const char *name;
    enum gpustat_after after;
} kinds[] = {
    {"after", GPUSTAT_AFTER_START},     {"afterany", GPUSTAT_AFTER_END},
    {"afterok", GPUSTAT_AFTER_SUCCESS}, {"afternotok", GPUSTAT_AFTER_FAILURE},
    {"aftercorr", GPUSTAT_AFTER_TASK},  {"afterburstbuffer", GPUSTAT_AFTER_END},
};

static void add(const struct gpustat_settling *settling, struct gpustat_dependency dependency)
{
    struct gpustat_job_desc *desc = settling->desc;

    *GPUSTAT_APPEND(settling->pool, desc->dependencies, desc->dependency_count) = dependency;
}

/* "12", "12_3" or "12_*", with "+5" for a delay in minutes. */
static bool read_job(const struct gpustat_settling *settling, enum gpustat_after after,
                     struct gpustat_span text)
{
    struct gpustat_dependency dependency = {.after = after, .task = -1};

    if (!gpustat_span_digits(&text, &dependency.id) || !dependency.id)
        return false;
    if (!gpustat_span_skip(&text, "_*") && gpustat_span_skip(&text, "_") &&
        !gpustat_span_digits(&text, &dependency.task))
        return false;
    if (gpustat_span_skip(&text, "+") && !gpustat_span_digits(&text, &dependency.minutes))
        return false;

    add(settling, dependency);
    return text.length == 0;
}

static bool read_condition(const struct gpustat_settling *settling, struct gpustat_span text)
{
    struct gpustat_span name = text;
    if (gpustat_span_is_nocase(text, "singleton")) {
        add(settling, (struct gpustat_dependency){.after = GPUSTAT_SINGLETON});
        return true;
    }
    if (!memchr(text.at, ':', text.length))
        return read_job(settling, GPUSTAT_AFTER_END, text);

    gpustat_span_next(&text, ':', &name);
    for (size_t i = 0; text.length && i < GPUSTAT_COUNT(kinds); i++) {
        if (!gpustat_span_is_nocase(name, kinds[i].name))
            continue;

        for (struct gpustat_span job; gpustat_span_next(&text, ':', &job);)
            if (!read_job(settling, kinds[i].after, job))
                return false;
        return true;
    }
    return false;
}

int gpustat_settle_dependency(const struct gpustat_settling *settling)
{
    struct gpustat_job_desc *desc = settling->desc;
    struct gpustat_span rest = gpustat_span_of(gpustat_given_text(desc, GPUSTAT_OPT_DEPENDENCY));

    desc->dependencies = NULL;
    desc->dependency_count = 0;
    desc->needs_any_one = strchr(rest.at, '?') != NULL;
    if (gpustat_span_is(rest, "0"))
        return 0;

    for (struct gpustat_span one; gpustat_span_next(&rest, desc->needs_any_one ? '?' : ',', &one);)
        if (!read_condition(settling, one))
            return gpustat_refuse_form(desc, &desc->given[GPUSTAT_OPT_DEPENDENCY],
                                       "such as afterok:1234 or singleton", settling->error);
    return 0;
}
