/* Settles a view's settings: the caller's beat the environment's, then come a job's own options,
 * the front end's, the site file's and the defaults. */
#include "resolve.h"

#include "client/settings/table.h"
#include "frontend.h"
#include "util/pool.h"

#include <stdlib.h>
#include <string.h>

struct resolver {
    struct gpustat_pool *pool;
    const struct gpustat_view_entry *entry;
    struct gpustat_settings *settings;
    struct gpustat_error *error;
};

static const struct gpustat_setting *named(const char *name)
{
    return gpustat_find_setting(gpustat_span_of(name));
}

static void offer(const struct resolver *resolver, const struct gpustat_setting *setting,
                  const char *text, enum gpustat_set_by set_by)
{
    gpustat_offer_value(resolver->pool, gpustat_value_of(resolver->settings, setting), setting,
                        gpustat_copy_of(resolver->pool, text), set_by);
}

/* `text` is NULL for an option without a value. */
static void offer_to_job(const struct resolver *resolver, struct gpustat_span name,
                         const char *text)
{
    offer(resolver, named("job-word"),
          gpustat_print(resolver->pool, "--%.*s%s%s", GPUSTAT_SPAN_ARGS(name), text ? "=" : "",
                        gpustat_span_of(text).at),
          GPUSTAT_SET_BY_CALLER);
}

/* Points to what was probably meant, or to the views that take the setting. */
static int refuse_stray(const struct resolver *resolver, const struct gpustat_setting *setting,
                        const char *text)
{
    static const char *const other_inputs[] = {"from-sacct", "log"};
    const char *view = resolver->entry->view->name;

    for (size_t i = 0; i < GPUSTAT_COUNT(other_inputs); i++)
        if (setting == named("from") && gpustat_view_takes(resolver->entry, named(other_inputs[i])))
            return gpustat_misuse(resolver->error, "%s has no use for --from; did you mean --%s?",
                                  view, other_inputs[i]);

    struct gpustat_list views = gpustat_views_taking(resolver->pool, setting);
    if (views.count == 1)
        return gpustat_misuse(resolver->error,
                              "%s has no use for --%s; try 'slurm-gpustat %s --%s%s%s'", view,
                              setting->name, views.items[0], setting->name, *text ? " " : "", text);
    return gpustat_misuse(resolver->error, "%s has no use for --%s; these have: %s", view,
                          setting->name,
                          views.count ? gpustat_list_join(resolver->pool, &views, ", ") : "none");
}

/* `text` is NULL if there was no "=". */
static int check_shape(const struct gpustat_setting *setting, const char *text,
                       struct gpustat_error *error)
{
    if (setting->type == GPUSTAT_TAKES_NOTHING)
        return text ? gpustat_misuse(error, "--%s takes no value; leave it out", setting->name) : 0;

    if (setting->type == GPUSTAT_TAKES_WORDS || (!text && setting->may_lack_value))
        return 0;

    /* An empty list would select everything, which is not what an unset variable in a script means.
     */
    const char *padding = setting->type == GPUSTAT_TAKES_LIST ? ", " : "";
    if (!text || text[strspn(text, padding)] == '\0')
        return gpustat_misuse(error, "--%s needs a value: --%s %s", setting->name, setting->name,
                              setting->value_name);
    return 0;
}

/* `word` is "name=value" or "name". */
static int take(const struct resolver *resolver, const char *word, enum gpustat_set_by set_by)
{
    struct gpustat_span name = {word, strcspn(word, "=")};
    const char *text = word[name.length] ? word + name.length + 1 : NULL;

    const struct gpustat_setting *setting = gpustat_find_setting(name);
    if (!setting && set_by == GPUSTAT_SET_BY_CALLER &&
        gpustat_view_takes(resolver->entry, named("job-word"))) {
        offer_to_job(resolver, name, text);
        return 0;
    }
    if (!setting)
        return gpustat_misuse(resolver->error, "no setting '%.*s'; see 'slurm-gpustat %s --help'",
                              GPUSTAT_SPAN_ARGS(name), resolver->entry->view->name);
    if (!text && setting->when_alone && gpustat_view_takes(resolver->entry, setting))
        setting = named(setting->when_alone);
    if (check_shape(setting, text, resolver->error) < 0)
        return -1;

    /* The site and the front end speak for all views at once. */
    if (!gpustat_view_takes(resolver->entry, setting))
        return set_by == GPUSTAT_SET_BY_CALLER
                   ? refuse_stray(resolver, setting, gpustat_span_of(text).at)
                   : 0;

    if (setting->job_option)
        offer_to_job(resolver, gpustat_span_of(setting->job_option), text);
    else
        offer(resolver, setting, gpustat_span_of(text).at, set_by);
    return 0;
}

static int take_all(const struct resolver *resolver, const char *const *words,
                    enum gpustat_set_by set_by)
{
    for (size_t i = 0; words && words[i]; i++)
        if (take(resolver, words[i], set_by) < 0)
            return -1;
    return 0;
}

/* NULL if the environment has no say. */
static const char *from_environment(const struct resolver *resolver,
                                    const struct gpustat_setting *setting)
{
    /* As for sinfo, SLURM_CLUSTERS chooses controllers to ask. It does not filter files. */
    bool asks_controller =
        (resolver->entry->needs & (GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_PROBES)) &&
        !resolver->settings->from.is_set;
    const char *variable = setting->variable;
    if (!variable || (setting == named("clusters") && !asks_controller))
        return NULL;

    const char *text = getenv(variable);
    return text && *text ? text : NULL;
}

static int settle(const struct resolver *resolver, const struct gpustat_setting *setting)
{
    const char *fallback = gpustat_default_in(resolver->entry, setting);
    const char *inherited = from_environment(resolver, setting);
    if (fallback)
        offer(resolver, setting, fallback, GPUSTAT_SET_BY_DEFAULT);
    if (inherited)
        offer(resolver, setting, inherited, GPUSTAT_SET_BY_ENVIRONMENT);

    struct gpustat_value *value = gpustat_value_of(resolver->settings, setting);
    if (!value->text)
        return 0;

    bool is_pointless = setting->not_beside && value->set_by == GPUSTAT_SET_BY_CALLER &&
                        gpustat_value_of(resolver->settings, named(setting->not_beside))->is_set;
    if (is_pointless)
        return gpustat_misuse(resolver->error, "--%s has no use beside --%s; leave one out",
                              setting->name, setting->not_beside);

    return gpustat_parse_value(resolver->pool, value,
                               gpustat_print(resolver->pool, "--%s", setting->name),
                               resolver->error);
}

static int check_required(const struct resolver *resolver)
{
    const struct gpustat_setting *setting = named(resolver->entry->required);
    const char *view = resolver->entry->view->name;
    if (!setting || gpustat_value_of(resolver->settings, setting)->is_set)
        return 0;

    if (setting->site_key)
        return gpustat_misuse(resolver->error, "%s needs --%s %s, or %s in gpustat.conf", view,
                              setting->name, setting->value_name, setting->site_key);
    return gpustat_misuse(resolver->error, "%s needs --%s %s", view, setting->name,
                          setting->value_name);
}

int gpustat_resolve_settings(struct gpustat_pool *pool, const struct gpustat_client *client,
                             const struct gpustat_view_entry *entry, const char *const *given,
                             struct gpustat_read_plan *plan, struct gpustat_error *error)
{
    struct resolver resolver = {pool, entry, &plan->settings, error};

    if (take_all(&resolver, given, GPUSTAT_SET_BY_CALLER) < 0)
        return -1;
    if (entry->job_command && gpustat_read_job_options(pool, entry, plan, error) < 0)
        return -1;
    if (take_all(&resolver, client->frontend.defaults, GPUSTAT_SET_BY_FRONTEND) < 0)
        return -1;
    for (size_t i = 0; i < client->site.settings.count; i++)
        if (take(&resolver, client->site.settings.items[i], GPUSTAT_SET_BY_SITE) < 0)
            return -1;

    for (size_t i = 0; i < gpustat_setting_count; i++) {
        const struct gpustat_setting *setting = &gpustat_setting_table[i];
        if (gpustat_view_takes(entry, setting) && settle(&resolver, setting) < 0)
            return -1;
    }
    return check_required(&resolver);
}
