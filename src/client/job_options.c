/* Where a job's own options meet the settings. */
#include "client/settings/table.h"
#include "cluster/gres.h"
#include "resolve.h"
#include "slurm/libslurm.h"
#include "util/hostlist.h"
#include "util/units.h"

#include <ctype.h>
#include <unistd.h>

static int read_script(struct gpustat_pool *pool, const struct gpustat_settings *settings,
                       struct gpustat_job_desc *desc, struct gpustat_error *error)
{
    const char *path = settings->script.text;

    if (settings->wait.is_set && isdigit((unsigned char)*path) && access(path, F_OK) < 0)
        return gpustat_misuse(error, "there is no script %s; did you mean --wait=%s?", path, path);
    return gpustat_load_script(pool, desc, path, error);
}

/* Whether sbatch takes the value, and it says more than the setting can. */
static bool is_beyond_setting(enum gpustat_option_id id, const char *text)
{
    if (id == GPUSTAT_OPT_CONSTRAINT)
        return strchr(text, '*');
    if (id == GPUSTAT_OPT_NODELIST || id == GPUSTAT_OPT_EXCLUDE)
        return strchr(text, '/');
    return id >= GPUSTAT_OPT_ACCOUNT && strchr(text, ',');
}

/* Brackets ask that all of a job's nodes have the same one of their features. */
static const char *for_one_node(struct gpustat_pool *pool, const char *constraint)
{
    struct gpustat_buffer text = {0};

    /* Slurm lets it end in an operator. */
    for (const char *at = constraint; at[strspn(at, "&|")]; at++) {
        const char *parenthesis = *at == '[' ? "(" : ")";
        gpustat_put_bytes(&text, strchr("[]", *at) ? parenthesis : at, 1);
    }
    return gpustat_buffer_keep(&text, pool);
}

static int check_setting(struct gpustat_pool *pool, const struct gpustat_job_desc *desc,
                         const struct gpustat_given *given, struct gpustat_span text,
                         struct gpustat_error *error)
{
    enum gpustat_option_id id = given->option->id;

    if (id == GPUSTAT_OPT_CONSTRAINT && gpustat_constraint_holds(text.at, NULL) < 0)
        return gpustat_refuse_form(desc, given, "features joined by & or |", error);
    if ((id == GPUSTAT_OPT_NODELIST || id == GPUSTAT_OPT_EXCLUDE) &&
        gpustat_hostlist_expand(pool, text, &(struct gpustat_list){0}, error) < 0)
        return gpustat_refuse_form(desc, given, "nodes such as gpu[01-04],gpu09", error);
    return 0;
}

static int offer_setting(struct gpustat_pool *pool, struct gpustat_read_plan *plan,
                         enum gpustat_option_id id, struct gpustat_error *error)
{
    struct gpustat_job_desc *desc = plan->job;
    struct gpustat_given *given = &desc->given[id];
    const char *text = gpustat_given_text(desc, id);
    if (!given->option)
        return 0;

    const struct gpustat_setting *setting =
        gpustat_find_setting(gpustat_span_of(gpustat_option_with(id)->name));
    struct gpustat_value *value = gpustat_value_of(&plan->settings, setting);
    bool is_replaced = value->set_by == GPUSTAT_SET_BY_CALLER;
    if (id == GPUSTAT_OPT_PARTITION && !text && !is_replaced && desc->release < 2511)
        return gpustat_refuse_form(desc, given, "a partition's name", error);
    if (is_replaced || !text || !text[strspn(text, ", ")]) {
        *given = (struct gpustat_given){0};
        return 0;
    }

    if (is_beyond_setting(id, text)) {
        gpustat_list_add(pool, &desc->unjudged, gpustat_given_word(pool, given));
        desc->keeps_gpus |= id < GPUSTAT_OPT_ACCOUNT;
        *given = (struct gpustat_given){0};
        return 0;
    }

    if (id == GPUSTAT_OPT_CONSTRAINT)
        text = for_one_node(pool, text);
    if (check_setting(pool, desc, given, gpustat_span_of(text), error) < 0)
        return -1;

    if (id == GPUSTAT_OPT_TIME)
        text = gpustat_duration_text(pool, given->number);
    gpustat_offer_value(pool, value, setting, text, GPUSTAT_SET_BY_JOB);
    return 0;
}

int gpustat_read_job_options(struct gpustat_pool *pool, const struct gpustat_view_entry *entry,
                             struct gpustat_read_plan *plan, struct gpustat_error *error)
{
    const struct gpustat_settings *settings = &plan->settings;
    struct gpustat_job_desc *desc = plan->job = gpustat_alloc(pool, 1, sizeof *desc);

    desc->command = entry->job_command;
    desc->release = gpustat_slurm_release_number();
    desc->is_whole = desc->command == GPUSTAT_SRUN;
    if (settings->script.text && read_script(pool, settings, desc, error) < 0)
        return -1;

    /* The variables are the caller's, and say nothing of someone else's job. */
    if (desc->command == GPUSTAT_SBATCH && !settings->user.is_set &&
        gpustat_read_variables(pool, desc, error) < 0)
        return -1;
    if (gpustat_read_words(pool, desc, &settings->job_words.list, NULL, error) < 0)
        return -1;

    if (gpustat_is_given(desc, GPUSTAT_OPT_IGNORE_PBS))
        desc->foreign = NULL;
    if (desc->foreign) {
        gpustat_list_add(pool, &desc->unjudged, desc->foreign);
        desc->keeps_gpus = true;
    }

    for (int id = GPUSTAT_FIRST_SETTING_OPT; id <= GPUSTAT_LAST_SETTING_OPT; id++)
        if (offer_setting(pool, plan, (enum gpustat_option_id)id, error) < 0)
            return -1;
    return 0;
}

/* The caller's settings count as the job's options of the same names. */
static void take_setting(struct gpustat_job_desc *desc, enum gpustat_option_id id,
                         const struct gpustat_value *value)
{
    if (value->set_by == GPUSTAT_SET_BY_CALLER)
        desc->given[id] = (struct gpustat_given){.option = gpustat_option_with(id),
                                                 .text = value->text,
                                                 .number = value->number,
                                                 .order = ++desc->given_count,
                                                 .source = GPUSTAT_FROM_FLAG};
}

static const struct gpustat_given *latest_gpu_option(const struct gpustat_job_desc *desc)
{
    const struct gpustat_given *latest = &desc->given[GPUSTAT_FIRST_GPU_OPT];

    for (int id = GPUSTAT_FIRST_GPU_OPT; id <= GPUSTAT_LAST_GPU_OPT; id++)
        if (desc->given[id].order > latest->order)
            latest = &desc->given[id];
    return latest;
}

/* --type beats the type in a script. */
static int take_type(struct gpustat_pool *pool, struct gpustat_read_plan *plan,
                     struct gpustat_error *error)
{
    const struct gpustat_given *given = latest_gpu_option(plan->job);
    const char *type = plan->job->size.type;
    if (!type)
        return 0;

    if (!plan->settings.type.is_set) {
        plan->query.request.type = type;
        gpustat_list_add(pool, &plan->query.types, type);
    } else if (given->source == GPUSTAT_FROM_FLAG) {
        return gpustat_misuse(error, "--%s names a type already; leave --type out",
                              given->option->name);
    }
    return 0;
}

int gpustat_size_request(struct gpustat_pool *pool, struct gpustat_read_plan *plan,
                         struct gpustat_error *error)
{
    struct gpustat_job_desc *desc = plan->job;
    struct gpustat_request *request = &plan->query.request;
    take_setting(desc, GPUSTAT_OPT_NODELIST, &plan->settings.nodelist);
    take_setting(desc, GPUSTAT_OPT_TIME, &plan->settings.time);

    if (desc->unknown.text && desc->unknown.source == GPUSTAT_FROM_FLAG && !desc->is_whole)
        return gpustat_refuse_unknown(pool, desc, error);
    if (!desc->is_whole && !latest_gpu_option(desc)->option)
        gpustat_set_option(pool, desc, GPUSTAT_OPT_GRES, 1);
    if (gpustat_replace_gpus(pool, desc, error) < 0 || gpustat_settle_job(pool, desc, error) < 0 ||
        take_type(pool, plan, error) < 0)
        return -1;

    if (desc->unknown.text)
        gpustat_list_add(pool, &desc->unjudged, desc->unknown.text);
    gpustat_describe_request(pool, desc, request);

    /* The job may have other nodes beside those that it names. */
    if (desc->size.required_nodes.count &&
        (int64_t)desc->size.required_nodes.count < desc->size.min_nodes)
        plan->query.nodes = (struct gpustat_list){0};
    return 0;
}
