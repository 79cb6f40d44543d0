/* gpustat.conf: a site's own defaults, and what its GPU types mean. */
#include "conf_lines.h"
#include "table.h"
#include "util/files.h"
#include "util/text.h"
#include "util/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file with this many wrong lines is some other file, and the rest of it is not read. */
#define MAX_PROBLEMS 5

#define QUOTE_ONE_VALUE "give one name, and leave the other keys outside its quotes"

static bool is_key(const struct gpustat_conf_pair *pair, const char *key)
{
    return key && strcasecmp(pair->key, key) == 0;
}

static int refuse_key(struct gpustat_pool *pool, const struct gpustat_conf_pair *pair,
                      struct gpustat_error *error)
{
    if (is_key(pair, "Type") || is_key(pair, "Model") || is_key(pair, "Memory") ||
        is_key(pair, "Rate"))
        return gpustat_fail(error, "%s belongs on a line that starts with Type=NAME; move it there",
                            pair->key);

    struct gpustat_list keys = {0};
    for (size_t i = 0; i < gpustat_setting_count; i++)
        if (gpustat_setting_table[i].site_key)
            gpustat_list_add(pool, &keys, gpustat_setting_table[i].site_key);
    gpustat_list_add(pool, &keys, "Type");

    const char *hint = gpustat_suggestion(pool, gpustat_span_of(pair->key), &keys);
    return gpustat_fail(error, "no key '%.60s'%s; the keys are: %s", pair->key, hint,
                        gpustat_list_choices(pool, &keys));
}

static const struct gpustat_setting *setting_of(const struct gpustat_conf_pair *pair)
{
    for (size_t i = 0; i < gpustat_setting_count; i++)
        if (is_key(pair, gpustat_setting_table[i].site_key))
            return &gpustat_setting_table[i];
    return NULL;
}

static int check_setting(struct gpustat_pool *pool, const struct gpustat_conf_pair *pair,
                         struct gpustat_error *error)
{
    const struct gpustat_setting *setting = setting_of(pair);
    if (!setting)
        return refuse_key(pool, pair, error);

    /* Any other path would lead somewhere else for each user. */
    bool is_file = setting->type == GPUSTAT_TAKES_FILE || setting->type == GPUSTAT_TAKES_FILES;
    if (is_file && pair->value[0] != '/')
        return gpustat_fail(error, "bad %s '%s'; give a path that starts with /", setting->site_key,
                            pair->value);

    struct gpustat_value value = {0};
    gpustat_offer_value(pool, &value, setting, pair->value, GPUSTAT_SET_BY_SITE);
    return gpustat_parse_value(pool, &value, setting->site_key, error);
}

static int take_settings(struct gpustat_pool *pool, const struct gpustat_conf_line *line,
                         struct gpustat_site *site, struct gpustat_error *error)
{
    for (size_t i = 0; i < line->count; i++)
        if (check_setting(pool, &line->pairs[i], error) < 0)
            return -1;

    for (size_t i = 0; i < line->count; i++) {
        const struct gpustat_conf_pair *pair = &line->pairs[i];
        gpustat_list_add(pool, &site->settings,
                         gpustat_print(pool, "%s=%s", setting_of(pair)->name, pair->value));
    }
    return 0;
}

static int describe_type(const struct gpustat_conf_pair *pair, struct gpustat_site_type *type,
                         struct gpustat_error *error)
{
    if (is_key(pair, "Model")) {
        if (strchr(pair->value, '='))
            return gpustat_fail(error, "bad Model '%s'; " QUOTE_ONE_VALUE, pair->value);
        type->model = pair->value;
        return 0;
    }

    if (is_key(pair, "Memory")) {
        if (!gpustat_parse_size(pair->value, &type->mem_mib) || type->mem_mib == 0)
            return gpustat_fail(error, "bad Memory '%s'; give " GPUSTAT_SIZE_FORMS, pair->value);
        return 0;
    }

    if (is_key(pair, "Rate")) {
        struct gpustat_span rest = gpustat_span_of(pair->value);
        if (!gpustat_span_decimal(&rest, &type->rate) || rest.length)
            return gpustat_fail(error, "bad Rate '%s'; give the price of a GPU-hour, such as 1.50",
                                pair->value);
        return 0;
    }

    return gpustat_fail(error, "a Type line has no key '%.60s'; it takes Model, Memory and Rate",
                        pair->key);
}

/* Several lines may speak of one type. */
static int take_type(struct gpustat_pool *pool, const struct gpustat_conf_line *line,
                     struct gpustat_site_types *types, struct gpustat_error *error)
{
    const char *name = line->pairs[0].value;
    if (strchr(name, ','))
        return gpustat_fail(error, "bad Type '%s'; give each type a line of its own", name);
    if (strpbrk(name, "= \t"))
        return gpustat_fail(error, "bad Type '%s'; " QUOTE_ONE_VALUE, name);

    const struct gpustat_site_type *earlier = gpustat_find_site_type(types, name);
    if (!earlier && types->count == GPUSTAT_MAX_SITE_TYPES)
        return gpustat_fail(error, "more than %d types; remove some", GPUSTAT_MAX_SITE_TYPES);

    struct gpustat_site_type type = {.name = name, .rate = NAN};
    if (earlier)
        type = *earlier;
    for (size_t i = 1; i < line->count; i++)
        if (describe_type(&line->pairs[i], &type, error) < 0)
            return -1;

    if (earlier)
        types->at[earlier - types->at] = type;
    else
        *GPUSTAT_APPEND(pool, types->at, types->count) = type;
    return 0;
}

static int take_line(struct gpustat_pool *pool, struct gpustat_conf_reader *reader,
                     struct gpustat_site *site, struct gpustat_error *error)
{
    struct gpustat_conf_line line;
    if (gpustat_read_conf_line(pool, reader, &line, error) < 0)
        return -1;

    if (line.count && is_key(&line.pairs[0], "Type"))
        return take_type(pool, &line, &site->types, error);
    return take_settings(pool, &line, site, error);
}

void gpustat_parse_site_file(struct gpustat_pool *pool, struct gpustat_span text, const char *name,
                             struct gpustat_site *site)
{
    struct gpustat_conf_reader reader = {.rest = text};
    struct gpustat_error error = {0};

    while (reader.rest.length && site->problems.count < MAX_PROBLEMS)
        if (take_line(pool, &reader, site, &error) < 0)
            gpustat_warn(pool, &site->problems, "%s, line %zu: %s", name, reader.line_number,
                         gpustat_error_text(&error));

    gpustat_error_clear(&error);
}

/* NULL if there is none. */
static const char *find_site_file(struct gpustat_pool *pool, const char *slurm_conf)
{
    const char *named = getenv("SLURM_GPUSTAT_CONF");
    if (named && *named)
        return named;

    const char *slash = strrchr(slurm_conf, '/');
    int folder_length = slash ? (int)(slash + 1 - slurm_conf) : 0;
    const char *beside = gpustat_print(pool, "%.*sgpustat.conf", folder_length, slurm_conf);
    return access(beside, F_OK) == 0 ? beside : NULL;
}

/* A pipe could keep srun waiting, and standard input belongs to the job. Why a path cannot be
 * looked at is left for the reading to say. */
static bool is_plain_file(const char *path)
{
    struct stat status;
    if (strcmp(path, "-") == 0)
        return false;
    return stat(path, &status) < 0 || S_ISREG(status.st_mode);
}

void gpustat_read_site_file(struct gpustat_pool *pool, const char *slurm_conf,
                            struct gpustat_site *site)
{
    const char *path = find_site_file(pool, slurm_conf);
    if (!path || strcmp(path, "/dev/null") == 0)
        return;

    if (!is_plain_file(path)) {
        gpustat_warn(pool, &site->problems, "the site file %s is not a plain file; name one", path);
        return;
    }

    struct gpustat_buffer text = {0};
    struct gpustat_error error = {0};
    if (gpustat_read_file(path, "site file", GPUSTAT_MAX_SITE_FILE_BYTES, &text, &error) < 0)
        gpustat_warn(pool, &site->problems, "%s", gpustat_error_text(&error));
    else
        gpustat_parse_site_file(pool, gpustat_buffer_span(&text), path, site);

    gpustat_error_clear(&error);
    gpustat_buffer_release(&text);
}
