/* Chooses the format, and hands the report to that format's writer. */
#include "page.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>

static const struct {
    const char *name;
    const char *extension;
    void (*write)(struct gpustat_page *page);
} formats[GPUSTAT_FORMAT_COUNT] = {
    [GPUSTAT_TABLE] = {.name = "table", .extension = ".txt", .write = gpustat_write_table},
    [GPUSTAT_JSON] = {.name = "json", .extension = ".json", .write = gpustat_write_json},
    [GPUSTAT_CSV] = {.name = "csv", .extension = ".csv", .write = gpustat_write_csv},
    [GPUSTAT_PROMETHEUS] = {.name = "prometheus",
                            .extension = ".prom",
                            .write = gpustat_write_prometheus},
    [GPUSTAT_HTML] = {.name = "html", .extension = ".html", .write = gpustat_write_html},
};

static bool environment_allows_color(void)
{
    /* By its convention, an empty NO_COLOR counts as not set. */
    const char *no_color = getenv("NO_COLOR");
    if (no_color && *no_color)
        return false;

    const char *terminal = getenv("TERM");
    return !terminal || strcmp(terminal, "dumb") != 0;
}

/* 0 if COLUMNS is not a number. */
static size_t width_in_environment(void)
{
    int64_t width = 0;

    gpustat_span_number(gpustat_span_of(getenv("COLUMNS")), &width);
    return (size_t)width;
}

void gpustat_fit_terminal(struct gpustat_style *style, int fd)
{
    struct winsize size;
    if (ioctl(fd, TIOCGWINSZ, &size) == 0) {
        style->width = size.ws_col;
        style->color = environment_allows_color();
    }

    /* A terminal whose size was never set also says 0. */
    if (style->width == 0)
        style->width = width_in_environment();
}

bool gpustat_format_by_name(const char *name, enum gpustat_format *format)
{
    for (size_t i = 0; i < GPUSTAT_FORMAT_COUNT; i++) {
        if (strcasecmp(name, formats[i].name) == 0) {
            *format = (enum gpustat_format)i;
            return true;
        }
    }
    return false;
}

enum gpustat_format gpustat_format_by_path(const char *path)
{
    const char *extension = strrchr(path, '.');
    if (!extension)
        return GPUSTAT_TABLE;

    for (size_t i = 0; i < GPUSTAT_FORMAT_COUNT; i++)
        if (strcasecmp(extension, formats[i].extension) == 0)
            return (enum gpustat_format)i;
    return GPUSTAT_TABLE;
}

const char *gpustat_format_name(enum gpustat_format format)
{
    return formats[format].name;
}

/* Whoever names columns, or drops the header, wants all rows and no talk. */
static struct gpustat_report part_to_show(const struct gpustat_report *report,
                                          const struct gpustat_style *style)
{
    struct gpustat_report shown = *report;

    size_t withheld = gpustat_warnings_withheld(report, style);
    if (withheld)
        shown.warnings = (struct gpustat_list){report->warnings.count - withheld,
                                               report->warnings.items + withheld};

    if (gpustat_is_plain_table(style)) {
        shown.rows.count -= report->spare_rows;
        return shown;
    }

    shown.spare_note = NULL;
    if (style->format == GPUSTAT_TABLE && (style->no_header || report->rows.count)) {
        shown.lead.count = 0;
        shown.close.count = 0;
    }
    return shown;
}

struct addition {
    struct gpustat_buffer *out;
    size_t start;
};

/* Half a report must not pass for a whole one. */
static void take_back(void *context)
{
    const struct addition *addition = context;

    gpustat_buffer_truncate(addition->out, addition->start);
    addition->out->failed = true;
}

int gpustat_render(const struct gpustat_report *report, const struct gpustat_style *style,
                   struct gpustat_buffer *out, struct gpustat_error *error)
{
    GPUSTAT_BOUNDARY(error, -1);
    struct addition addition = {out, out->length};
    GPUSTAT_ON_UNWIND(take_back, &addition);

    struct gpustat_report shown = part_to_show(report, style);
    struct gpustat_page page = {
        .report = &shown,
        .style = style,
        .columns = report->view->columns,
        .out = out,
    };
    if (gpustat_choose_columns(&page, error) < 0)
        return -1;

    formats[style->format].write(&page);

    gpustat_buffer_release(&page.scratch);
    return 0;
}

void gpustat_put_message(struct gpustat_buffer *out, const char *text)
{
    gpustat_put(out, "slurm-gpustat: ");
    gpustat_put_safe(out, text, GPUSTAT_SHOW_CONTROLS);
    gpustat_put(out, "\n");
}
