/* Reads a sample's head and rows off a line of a history log. docs/files.md has the format. */
#include "log_file.h"
#include "util/json.h"
#include "util/json_walk.h"

#include <string.h>

#define MS_PER_SECOND 1000

void gpustat_release_line(struct gpustat_log_line *line)
{
    gpustat_buffer_release(&line->cluster);
    gpustat_buffer_release(&line->rows);
    gpustat_buffer_release(&line->names);
}

static bool take_count(struct gpustat_json_walk *walk, int64_t most, int64_t *count)
{
    double number = 0;
    if (!gpustat_json_number(walk, &number) || !(number >= 0 && number <= (double)most))
        return false;

    *count = (int64_t)number;
    return (double)*count == number;
}

/* The head. */

struct head {
    int64_t version, ms;
    bool has_cluster, has_time, has_ms;
};

/* The time's text goes to line->names. */
static void read_head_member(struct gpustat_json_walk *walk, struct gpustat_span key,
                             struct gpustat_log_line *line, struct head *head)
{
    bool may_be_ours = head->version <= GPUSTAT_HISTORY_VERSION;
    bool is_valid = true;

    if (gpustat_span_is(key, GPUSTAT_HISTORY_MARK))
        is_valid = take_count(walk, INT32_MAX, &head->version);
    else if (may_be_ours && gpustat_span_is(key, "time") && !head->has_time)
        is_valid = head->has_time = gpustat_json_take_text(walk, &line->names);
    else if (may_be_ours && gpustat_span_is(key, "cluster") && !head->has_cluster)
        is_valid = head->has_cluster = gpustat_json_take_text(walk, &line->cluster);
    else if (may_be_ours && gpustat_span_is(key, "ms"))
        is_valid = head->has_ms = take_count(walk, MS_PER_SECOND - 1, &head->ms);
    else
        gpustat_json_skip(walk);

    if (!is_valid)
        gpustat_json_fail(walk);
}

static bool ends_like_sample(struct gpustat_span text)
{
    return text.length >= 2 && memcmp(text.at + text.length - 2, "]}", 2) == 0;
}

bool gpustat_read_line_head(struct gpustat_log_line *line)
{
    struct gpustat_json_walk walk = gpustat_walk_json(line->text);
    struct head head = {0};
    gpustat_buffer_truncate(&line->cluster, 0);
    gpustat_buffer_truncate(&line->names, 0);
    line->is_newer = false;
    if (!gpustat_json_enter(&walk, '{'))
        return false;

    /* `record` writes the head first, so the first round, and every sample outside the period, is
     * spared the rows of a line that is not torn. */
    bool is_enough = false;
    for (struct gpustat_span key; !is_enough && gpustat_json_member(&walk, &key);) {
        read_head_member(&walk, key, line, &head);
        is_enough = head.version == GPUSTAT_HISTORY_VERSION && head.has_cluster && head.has_time &&
                    head.has_ms && ends_like_sample(line->text);
    }
    if (!is_enough && !gpustat_json_was_whole(&walk))
        return false;

    int64_t seconds = 0;
    line->is_newer = head.version > GPUSTAT_HISTORY_VERSION;
    if (head.version != GPUSTAT_HISTORY_VERSION || !head.has_cluster ||
        !gpustat_read_utc(gpustat_buffer_text(&line->names), &seconds))
        return false;

    line->time_ms = seconds * MS_PER_SECOND + head.ms;
    return true;
}

/* The rows. */

enum kind {
    USERS,
    PARTITIONS,
    TOTALS,
    VISIBLE,
    DEMAND,
    TOTAL_DEMAND,
    KINDS,
};

/* A row is [name, type, inferred, counts...]. */
static const struct shape {
    const char *key;
    bool has_name;
    size_t counts;
} shapes[KINDS] = {
    [USERS] = {"users", true, 1},    [PARTITIONS] = {"partitions", true, 3},
    [TOTALS] = {"totals", false, 3}, [VISIBLE] = {"visible", false, 3},
    [DEMAND] = {"demand", true, 2},  [TOTAL_DEMAND] = {"total_demand", false, 2},
};

struct body {
    struct gpustat_json_walk walk;
    struct gpustat_log_line *line;
    bool is_private, is_demand_private;

    /* Where the rows of each kind stand in line->rows, in bytes. */
    struct {
        bool is_present;
        size_t start, end;
    } parts[KINDS];
};

static bool is_wanted(const struct gpustat_history *history, enum kind kind)
{
    if (history->query->by == GPUSTAT_BY_USER)
        return kind == USERS;
    if (kind == VISIBLE)
        return history->only_visible;
    return kind >= DEMAND ? history->wants_demand : kind != USERS;
}

static bool take_name(struct body *body, const char **name)
{
    struct gpustat_buffer *names = &body->line->names;
    *name = names->data + names->length;
    if (!gpustat_json_next(&body->walk, ']') || !gpustat_json_take_text(&body->walk, names))
        return false;

    gpustat_put_bytes(names, "", 1);
    return true;
}

static bool read_row(struct body *body, const struct shape *shape, struct gpustat_sample_row *row)
{
    struct gpustat_json_walk *walk = &body->walk;
    if (!gpustat_json_enter(walk, '['))
        return false;

    if (shape->has_name && (!take_name(body, &row->name) || !*row->name))
        return false;
    if (!take_name(body, &row->type) || !gpustat_json_next(walk, ']') ||
        !gpustat_json_boolean(walk, &row->inferred))
        return false;

    for (size_t i = 0; i < shape->counts; i++)
        if (!gpustat_json_next(walk, ']') ||
            !take_count(walk, GPUSTAT_MAX_LOGGED_GPUS, &row->counts[i]))
            return false;

    /* A later release may add to a row. */
    while (gpustat_json_next(walk, ']'))
        gpustat_json_skip(walk);
    return true;
}

static bool read_rows(struct body *body, enum kind kind)
{
    struct gpustat_buffer *rows = &body->line->rows;
    if (!gpustat_json_enter(&body->walk, '['))
        return false;

    body->parts[kind].is_present = true;
    body->parts[kind].start = rows->length;
    while (gpustat_json_next(&body->walk, ']')) {
        struct gpustat_sample_row row = {0};
        if (!read_row(body, &shapes[kind], &row))
            return false;
        gpustat_put_bytes(rows, (const char *)&row, sizeof row);
    }
    body->parts[kind].end = rows->length;
    return true;
}

static bool read_body_member(struct body *body, struct gpustat_span key,
                             const struct gpustat_history *history)
{
    for (enum kind kind = 0; kind < KINDS; kind++)
        if (is_wanted(history, kind) && gpustat_span_is(key, shapes[kind].key))
            return read_rows(body, kind);

    if (gpustat_span_is(key, "private") && gpustat_json_boolean(&body->walk, &body->is_private))
        return true;
    if (gpustat_span_is(key, "private_demand") &&
        gpustat_json_boolean(&body->walk, &body->is_demand_private))
        return true;

    gpustat_json_skip(&body->walk);
    return true;
}

static bool read_body(struct body *body, const struct gpustat_history *history)
{
    /* With room for all names, none moves. */
    struct gpustat_log_line *line = body->line;
    gpustat_buffer_truncate(&line->rows, 0);
    gpustat_buffer_truncate(&line->names, 0);
    gpustat_buffer_reserve(&line->names, line->text.length);

    gpustat_json_enter(&body->walk, '{');
    for (struct gpustat_span key; gpustat_json_member(&body->walk, &key);)
        if (!read_body_member(body, key, history))
            return false;
    return gpustat_json_was_whole(&body->walk);
}

static void add_rows(const struct body *body, enum kind kind, struct gpustat_history *history)
{
    struct gpustat_sample_row row;

    for (size_t at = body->parts[kind].start; at < body->parts[kind].end; at += sizeof row) {
        memcpy(&row, body->line->rows.data + at, sizeof row);
        if (kind >= DEMAND)
            gpustat_history_add_demand(history, row.name, row.type, row.inferred, row.counts);
        else
            gpustat_history_add(history, row.name, row.type, row.inferred, row.counts);
    }
}

static bool has_all_rows(const struct body *body, const struct gpustat_history *history,
                         enum kind totals)
{
    if (history->query->by == GPUSTAT_BY_USER)
        return body->parts[USERS].is_present;

    return body->parts[PARTITIONS].is_present && body->parts[totals].is_present &&
           (!body->parts[DEMAND].is_present || body->parts[TOTAL_DEMAND].is_present);
}

bool gpustat_count_line(struct gpustat_log_line *line, struct gpustat_history *history)
{
    /* A row cannot be taken back, so all are read before the first is added. */
    struct body body = {.walk = gpustat_walk_json(line->text), .line = line};
    if (!read_body(&body, history))
        return false;

    /* 0.1.0 wrote no visible totals, so there its private samples are a gap. */
    enum kind totals = body.is_private && history->only_visible ? VISIBLE : TOTALS;
    if (totals == VISIBLE && !body.parts[VISIBLE].is_present)
        return true;
    if (!has_all_rows(&body, history, totals))
        return false;

    gpustat_history_begin(history, gpustat_buffer_text(&line->cluster), line->time_ms);
    history->is_private |= body.is_private;
    add_rows(&body, USERS, history);
    add_rows(&body, PARTITIONS, history);
    add_rows(&body, totals, history);
    if (!body.parts[DEMAND].is_present)
        return true;

    gpustat_history_begin_demand(history);
    history->is_private |= body.is_demand_private;
    add_rows(&body, DEMAND, history);
    add_rows(&body, TOTAL_DEMAND, history);
    return true;
}
