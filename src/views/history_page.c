/* The page of `history`: how each type was used, what was out, and what jobs waited for. */
#include "common.h"
#include "history.h"

enum {
    TYPE,
    TOTAL,
    USED,
    UNAVAILABLE,
    WAITING,
    LIMITED
};

#define FIGURE_COLUMN(key, title, help)                                                            \
    GPUSTAT_COLUMN(key, title, GPUSTAT_REAL, GPUSTAT_SHOWN, help)

static const struct gpustat_column columns[] = {
    [TYPE] = GPUSTAT_TYPE_COLUMN,
    [TOTAL] = GPUSTAT_COLUMN("max_total", "GPUS", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                             "the most that there were"),
    [USED] = FIGURE_COLUMN("mean_used", "IN USE", "allocated to jobs"),
    [UNAVAILABLE] = FIGURE_COLUMN("mean_unavailable", "OUT", "down, reserved or stranded"),
    [WAITING] = FIGURE_COLUMN("mean_waiting_gpus", "WAITED FOR", "by jobs that only need room"),
    [LIMITED] = FIGURE_COLUMN("mean_limited_gpus", "HELD BY A LIMIT",
                              "wanted by jobs that a limit holds back"),
};

static const struct gpustat_view view = {.title = "Mean GPUs of each type",
                                         .columns = columns,
                                         .column_count = GPUSTAT_COUNT(columns),
                                         .is_narrow = true};

/* With -p there are no totals. */
static void add_answer(struct gpustat_report *report)
{
    const struct gpustat_rows *rows = report->totals.count ? &report->totals : &report->rows;
    struct gpustat_report *table = gpustat_add_table(report, &view);

    for (size_t i = 0; i < rows->count; i++) {
        struct gpustat_cell *row = gpustat_add_row(table, &table->rows);
        const char *type = gpustat_type_label(report, rows->at[i]);
        const char *partition = gpustat_text_in(report, rows->at[i], "partition");

        for (size_t column = 0; column < GPUSTAT_COUNT(columns); column++)
            row[column] = gpustat_report_cell(report, rows->at[i], columns[column].key);
        row[TYPE] = gpustat_text(
            partition ? gpustat_print(report->pool, "%s in %s", type, partition) : type);
        if (gpustat_number_in(report, rows->at[i], "samples") == 0)
            row[TOTAL] = row[USED] = row[UNAVAILABLE] = (struct gpustat_cell){0};
    }
    gpustat_sort(table, "-mean_waiting_gpus,-max_total", NULL);

    gpustat_note(table, "Out is down, reserved or stranded. More GPUs would start the jobs that "
                        "waited, but not those that a limit held.");
    if (!gpustat_report_cell(report, rows->at[0], "mean_waiting_gpus").known)
        gpustat_note(table, "This log does not tell what jobs waited for.");
    for (size_t i = 0; i < report->notes.count; i++)
        gpustat_note(table, "%s", report->notes.items[i]);
}

void gpustat_chart_history(const struct gpustat_history *history, struct gpustat_log_tracks lines,
                           struct gpustat_report *report)
{
    if (history->query->by == GPUSTAT_BY_USER) {
        gpustat_add_block(report, NULL)->has_own_table = true;
        gpustat_chart_tracks(history, lines, "Over time", report);
        return;
    }

    size_t totals = report->totals.count;
    add_answer(report);
    gpustat_chart_tracks(history, (struct gpustat_log_tracks){totals, lines.at},
                         "Each type over time", report);

    if (lines.count > totals) {
        gpustat_chart_tracks(history,
                             (struct gpustat_log_tracks){lines.count - totals, lines.at + totals},
                             "Each partition over time", report);
        gpustat_last_block(report)->is_folded = totals > 0;
    }
    gpustat_add_block(report, "All the figures")->has_own_table = true;
}
