/* --help. The bash completion reads the indented lists, so their layout is an interface. */
#include "cli.h"

#define OPTION_WIDTH 30

/* `fallback` may be NULL. */
static void put_option(struct gpustat_buffer *out, const struct gpustat_setting *setting,
                       const char *fallback)
{
    size_t start = out->length;
    if (setting->letter)
        gpustat_putf(out, "  -%c, ", setting->letter);
    else
        gpustat_put(out, "      ");
    if (setting->may_lack_value)
        gpustat_putf(out, "--%s[=%s]", setting->name, setting->value_name);
    else if (setting->when_alone)
        gpustat_putf(out, "--%s [%s]", setting->name, setting->value_name);
    else
        gpustat_putf(out, "--%s %s", setting->name, gpustat_span_of(setting->value_name).at);
    gpustat_putf(out, "%*s", OPTION_WIDTH - (int)(out->length - start), "");

    struct gpustat_pool pool = {0};
    gpustat_put(out, setting->help ? setting->help : gpustat_alternatives(&pool, setting->choices));
    gpustat_pool_release(&pool);

    if (fallback)
        gpustat_putf(out, " (%s)", fallback);
    gpustat_put(out, "\n");
}

static void put_view_help(struct gpustat_buffer *out, const struct gpustat_view_entry *entry)
{
    const struct gpustat_view *view = entry->view;
    gpustat_putf(out, "Usage: slurm-gpustat %s [OPTION...]", view->name);
    if (entry->words)
        gpustat_putf(out, " [%s]", gpustat_find_setting(gpustat_span_of(entry->words))->value_name);
    gpustat_putf(out, "\n%s: %s\n", view->name, entry->help);

    gpustat_put(out, "\nOptions:\n");
    for (size_t i = 0; i < gpustat_setting_count; i++) {
        const struct gpustat_setting *setting = &gpustat_setting_table[i];
        if (!setting->no_flag && gpustat_view_takes(entry, setting))
            put_option(out, setting, gpustat_default_in(entry, setting));
    }
    if (entry->by)
        gpustat_putf(out, "\n--by takes: %s\n", entry->by);

    if (view->column_count)
        gpustat_put(out, "\nColumns:\n");
    for (size_t i = 0; i < view->column_count; i++)
        gpustat_putf(out, "  %-19s%s\n", view->columns[i].key, view->columns[i].help);
}

static void put_overview(struct gpustat_buffer *out)
{
    gpustat_put(out, "Usage: slurm-gpustat [VIEW] [OPTION...]\n");

    gpustat_put(out, "\nExamples:\n");
    for (const struct gpustat_view_entry *const *entry = gpustat_views; *entry; entry++)
        if ((*entry)->example)
            gpustat_putf(out, "  slurm-gpustat %-22s%s\n", (*entry)->example,
                         (*entry)->example_help);

    gpustat_put(out, "\nViews:\n");
    for (const struct gpustat_view_entry *const *entry = gpustat_views; *entry; entry++)
        if ((*entry)->help)
            gpustat_putf(out, "  %-10s%s\n", (*entry)->view->name, (*entry)->help);

    gpustat_put(out, "\nCommon options:\n");
    for (size_t i = 0; i < gpustat_setting_count; i++)
        if (gpustat_setting_table[i].is_common)
            put_option(out, &gpustat_setting_table[i], NULL);

    gpustat_put(out,
                "\n'slurm-gpustat VIEW --help' lists all of a view's options, and its columns.\n"
                "A site's own defaults are in gpustat.conf, beside slurm.conf.\n");
}

void cli_put_help(struct gpustat_buffer *out, const struct gpustat_view_entry *entry)
{
    if (entry)
        put_view_help(out, entry);
    else
        put_overview(out);
}
