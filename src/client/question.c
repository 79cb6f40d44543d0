/* Making a question: everything that can be checked before any slow work. */
#include "frontend.h"
#include "output/format.h"
#include "resolve.h"
#include "views/common.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

static int choose_format(const struct gpustat_settings *settings, enum gpustat_format *format,
                         struct gpustat_error *error)
{
    if (settings->output.is_set)
        *format = gpustat_format_by_path(settings->output.text);
    if (settings->json.is_set)
        *format = GPUSTAT_JSON;
    if (settings->format.is_set)
        gpustat_format_by_name(settings->format.text, format);

    if (settings->json.is_set && *format != GPUSTAT_JSON)
        return gpustat_misuse(error, "--json and --format disagree; leave one out");
    return 0;
}

static int make_style(struct gpustat_question *question, struct gpustat_error *error)
{
    const struct gpustat_settings *settings = &question->plan.settings;
    const struct gpustat_view *view = question->entry->view;
    struct gpustat_style *style = &question->style;

    style->columns = settings->columns.text;
    style->no_header = settings->noheader.is_set;
    style->in_file = settings->output.is_set && strcmp(settings->output.text, "-") != 0;
    if (view->column_count == 0)
        return 0;

    if (choose_format(settings, &style->format, error) < 0)
        return -1;
    if (style->format == GPUSTAT_PROMETHEUS && !view->row_metrics && !view->has_sections)
        return gpustat_misuse(error, "%s has no Prometheus metrics; use table, json, csv or html",
                              view->name);
    if (style->no_header && style->format != GPUSTAT_TABLE && style->format != GPUSTAT_CSV)
        return gpustat_misuse(error, "%s has no header to leave out; drop --noheader",
                              gpustat_format_name(style->format));
    return 0;
}

/* Catches a wrong column name, by using it on an empty report. */
static int check_columns(struct gpustat_question *question, struct gpustat_error *error)
{
    const struct gpustat_settings *settings = &question->plan.settings;
    if (!settings->columns.is_set && !settings->sort.is_set)
        return 0;

    struct gpustat_report empty = {
        .pool = &question->pool,
        .view = question->entry->view,
        .mode = gpustat_mode(&question->plan.query),
    };
    if (gpustat_sort(&empty, settings->sort.text, error) < 0)
        return -1;

    struct gpustat_buffer discarded = {0};
    int result = gpustat_render(&empty, &question->style, &discarded, error);
    gpustat_buffer_release(&discarded);
    return result;
}

static int prepare(struct gpustat_question *question, const struct gpustat_client *client,
                   const char *const *given, struct gpustat_error *error)
{
    const struct gpustat_view_entry *entry = question->entry;
    struct gpustat_read_plan *plan = &question->plan;
    struct gpustat_pool *pool = &question->pool;

    if (gpustat_resolve_settings(pool, client, entry, given, plan, error) < 0)
        return -1;
    if (gpustat_make_query(pool, entry, &plan->settings, &plan->query, error) < 0)
        return -1;
    if (gpustat_commas_have(entry->takes, gpustat_span_of("job-word")) &&
        gpustat_size_request(pool, plan, error) < 0)
        return -1;
    plan->query.site_types = &client->site.types;
    plan->needs = entry->needs;

    if (make_style(question, error) < 0 || check_columns(question, error) < 0)
        return -1;

    plan->format = question->style.format;
    if (entry->refine && entry->refine(plan, error) < 0)
        return -1;
    return 0;
}

static void free_question(void *question)
{
    gpustat_question_free(question);
}

struct gpustat_question *gpustat_question_new(struct gpustat_client *client, const char *view,
                                              const char *const *settings,
                                              struct gpustat_error *error)
{
    if (!client)
        return NULL;

    GPUSTAT_BOUNDARY(error, NULL);

    const struct gpustat_view_entry *entry =
        view ? gpustat_find_view(view, false, error) : gpustat_views[0];
    if (!entry)
        return NULL;

    struct gpustat_question *question = gpustat_checked(calloc(1, sizeof *question));
    GPUSTAT_ON_UNWIND(free_question, question);

    question->entry = entry;
    question->number = ++client->questions;
    if (prepare(question, client, settings, error) < 0) {
        gpustat_question_free(question);
        return NULL;
    }
    return question;
}

struct gpustat_style gpustat_question_style(const struct gpustat_question *question)
{
    struct gpustat_style style = {0};
    if (question)
        style = question->style;

    style.now = time(NULL);
    return style;
}

static bool names_column(const struct gpustat_value *names, const struct gpustat_column *column)
{
    for (size_t i = 0; i < names->list.count; i++) {
        struct gpustat_span name = gpustat_span_trim(gpustat_span_of(names->list.items[i]));
        gpustat_span_skip(&name, "-");
        gpustat_span_skip(&name, "+");
        if (gpustat_span_is_nocase(name, column->key) ||
            gpustat_span_is_nocase(name, column->title))
            return true;
    }
    return false;
}

static bool uses_column(const struct gpustat_question *question,
                        const struct gpustat_column *column)
{
    const struct gpustat_settings *settings = &question->plan.settings;
    if (names_column(&settings->sort, column))
        return true;

    if (settings->columns.is_set)
        return names_column(&settings->columns, column);
    return question->style.format != GPUSTAT_TABLE ||
           (column->flags & (GPUSTAT_SHOWN | GPUSTAT_IF_ANY));
}

void gpustat_ask_for_display(struct gpustat_question *question)
{
    if (!question)
        return;

    question->is_for_display = true;

    const struct gpustat_view *view = question->entry->view;
    for (size_t i = 0; i < view->column_count; i++)
        if ((view->columns[i].flags & GPUSTAT_FROM_PLAN) &&
            uses_column(question, &view->columns[i]))
            return;
    question->plan.needs &= ~(unsigned)GPUSTAT_NEEDS_MAX_TIME;
}

void gpustat_question_free(struct gpustat_question *question)
{
    if (!question)
        return;

    gpustat_pool_release(&question->pool);
    free(question);
}
