/* Makes a run of a row's fields. sacct does not escape its delimiter, so a row may have more fields
 * than the header; then each way to share the surplus among the loose columns is tried. */
#include "cluster/gres.h"
#include "columns.h"
#include "util/text.h"
#include "util/units.h"

#include <ctype.h>
#include <string.h>

/* Reads the cells that say how long a job ran. */

/* A century. */
#define MAX_SECONDS ((int64_t)100 * 366 * 86400)

#define GROUP_DIGITS 3
#define GROUP_FACTOR 1000

/* Takes a number off the front. Returns how many digits it had, or 0 if there is none. */
static size_t take_number(struct gpustat_span *text, int64_t *value)
{
    size_t length = text->length;
    if (!gpustat_span_digits(text, value))
        return 0;

    return length - text->length;
}

/* Either may also part groups of digits, depending on the locale. */
static bool skip_decimal_mark(struct gpustat_span *text)
{
    return gpustat_span_skip(text, ",") || gpustat_span_skip(text, ".");
}

static bool skip_group_mark(struct gpustat_span *text)
{
    static const char *const marks[] = {
        " ", "'", "\xc2\xa0", /* no-break space */
        "\xe2\x80\xaf",       /* narrow no-break space */
    };

    for (size_t i = 0; i < GPUSTAT_COUNT(marks); i++)
        if (gpustat_span_skip(text, marks[i]))
            return true;

    return false;
}

/* ElapsedRaw: "7200", or with a spreadsheet's formatting, "7,200", "7 200" or "7200.00". */
static bool read_elapsed_raw(struct gpustat_span text, int64_t *seconds)
{
    size_t leading_digits = take_number(&text, seconds);
    if (leading_digits == 0)
        return false;

    while (text.length && *seconds <= MAX_SECONDS) {
        bool may_be_fraction = skip_decimal_mark(&text);
        if (!may_be_fraction && !skip_group_mark(&text))
            return false;

        int64_t part = 0;
        size_t digits = take_number(&text, &part);
        if (digits == 0)
            return false;

        /* sacct writes no fractions, so three digits are a group, and a fraction can only be the
         * zeros that a cell's format added. */
        bool is_group = leading_digits <= GROUP_DIGITS && digits == GROUP_DIGITS;
        if (!is_group)
            return may_be_fraction && part == 0 && text.length == 0;

        *seconds = *seconds * GROUP_FACTOR + part;
    }

    return *seconds <= MAX_SECONDS;
}

bool gpustat_read_elapsed(const char *text, int64_t *seconds)
{
    /* A duration may be written in other ways too, but not by sacct. */
    if (!strchr(text, ':'))
        return false;

    return gpustat_parse_duration(text, seconds) && *seconds <= MAX_SECONDS;
}

/* A row with more ways than this to share out its bars is in doubt. */
#define MAX_TRIES 20000

/* Looking for repeated constraints joins the row again, so only this many tries get that look. */
#define MAX_WEIGHED 50

/* A position after every column. */
#define WHOLE_ROW SIZE_MAX

/* What speaks for one way to read a row. */
enum evidence {
    IMPOSSIBLE,
    POSSIBLE,
    CONFIRMED,
};

struct search {
    struct gpustat_pool *scratch;
    const struct gpustat_sacct_columns *columns;
    const struct gpustat_fields *fields;

    size_t extra[SACCT_FIELDS]; /* the fields beyond one that each loose column takes in this try */
    size_t tries;

    /* The best reading so far. */
    struct gpustat_sacct_row *row;
    struct gpustat_run *run;
    enum evidence best;
    size_t numbers; /* that it finds where they belong, which counts before other evidence */
    bool in_doubt;  /* another with as much evidence disagrees */
};

static bool is_summary(const char *text)
{
    return strncmp(text, "JS1:", strlen("JS1:")) == 0;
}

/* The fields from `first` up to `end`, as they stood before the row was split. */
static const char *join_fields(const struct search *search, size_t first, size_t end,
                               const char *delimiter)
{
    struct gpustat_list pieces = {0};
    for (size_t i = first; i < end; i++)
        gpustat_list_add(search->scratch, &pieces, search->fields->at[i].at);

    return gpustat_list_join(search->scratch, &pieces, delimiter);
}

/* With commas for a delimiter, AllocTRES is the one loose column, and is in pieces. */
static int64_t read_gpus_in_pieces(const struct search *search, struct gpustat_sacct_row *row)
{
    size_t first = search->columns->loose[0];
    size_t end = first + search->extra[0] + 1;

    for (size_t i = first; i < end; i++) {
        const char *piece = search->fields->at[i].at;

        /* The padding of a summary's base64 would pass for the sign in "cpu=8". */
        if (!strchr(piece, '=') || is_summary(piece))
            return -1;
    }

    row->at[SACCT_TRES] = gpustat_span_of(join_fields(search, first, end, ","));
    return gpustat_tres_gpus(row->at[SACCT_TRES]);
}

/* -1 if AllocTRES is no list of TRES. */
static int64_t read_gpus(const struct search *search, struct gpustat_sacct_row *row)
{
    struct gpustat_span tres = row->at[SACCT_TRES];
    if (tres.length && !memchr(tres.at, '=', tres.length))
        return -1;

    size_t position = (size_t)search->columns->position[SACCT_TRES];
    if (search->extra[0] > 0 && search->columns->loose[0] == position)
        return read_gpus_in_pieces(search, row);

    return gpustat_tres_gpus(tres);
}

static bool stands_before(const struct gpustat_sacct_columns *columns,
                          enum gpustat_sacct_field field, size_t position)
{
    return (size_t)columns->position[field] < position;
}

/* Returns what is wrong with the cell, or NULL. */
static const char *read_seconds(const struct gpustat_sacct_columns *columns, size_t settled,
                                const struct gpustat_sacct_row *row, int64_t *seconds)
{
    bool is_raw = gpustat_has_column(columns, SACCT_ELAPSED_RAW);
    enum gpustat_sacct_field field = is_raw ? SACCT_ELAPSED_RAW : SACCT_ELAPSED;
    if (!stands_before(columns, field, settled))
        return NULL;

    if (is_raw && !read_elapsed_raw(row->at[field], seconds))
        return "ElapsedRaw is not a number of seconds";
    if (!is_raw && !gpustat_read_elapsed(row->at[field].at, seconds))
        return "Elapsed is not [D-]HH:MM:SS";

    return NULL;
}

/* Checks the columns that stand before the position `settled`, and gives the first fault. */
static const char *read_run(const struct search *search, size_t settled,
                            struct gpustat_sacct_row *row, struct gpustat_run *run)
{
    const struct gpustat_sacct_columns *columns = search->columns;

    gpustat_pick_fields(columns, search->fields, search->extra, row);
    *run = (struct gpustat_run){
        .cluster = row->at[SACCT_CLUSTER].at,
        .job = row->at[SACCT_JOB].at,
        .user = row->at[SACCT_USER].at,
        .account = row->at[SACCT_ACCOUNT].at,
        .partition = row->at[SACCT_PARTITION].at,
        .comment = row->at[SACCT_COMMENT],
    };

    if (stands_before(columns, SACCT_JOB, settled) && !isdigit((unsigned char)run->job[0]))
        return "JobID is not a job's number";

    const char *problem = read_seconds(columns, settled, row, &run->seconds);
    if (problem)
        return problem;

    if (stands_before(columns, SACCT_TRES, settled))
        run->gpus = read_gpus(search, row);
    if (run->gpus < 0)
        return "AllocTRES is not a list such as cpu=8,gres/gpu=2";

    return NULL;
}

/* Whether two readings put the same hours in the same rows. */
static bool agree(const struct gpustat_run *a, const struct gpustat_run *b)
{
    bool same_owner = strcmp(a->user, b->user) == 0 && strcmp(a->account, b->account) == 0;
    bool same_partition = strcmp(a->partition, b->partition) == 0;
    bool same_cluster = strcmp(a->cluster, b->cluster) == 0;
    bool same_hours = a->seconds == b->seconds && a->gpus == b->gpus;

    return same_owner && same_partition && same_cluster && same_hours;
}

/* A rough test, to tell a time in any format from a piece of free text. */
static bool may_be_time(struct gpustat_span text)
{
    if (text.length == 0 || isdigit((unsigned char)text.at[0]))
        return true;

    return strpbrk(text.at, ":/") || gpustat_commas_have("Unknown,None", text);
}

static bool has_times(const struct gpustat_sacct_row *row)
{
    for (size_t field = SACCT_ELIGIBLE; field <= SACCT_END; field++)
        if (!may_be_time(row->at[field]))
            return false;

    return true;
}

/* Whether the text of the fields from `first` up to `end` is also elsewhere in the row. */
static bool is_repeated(const struct search *search, size_t first, size_t end)
{
    const char *text = join_fields(search, first, end, "|");

    const char *after = join_fields(search, end, search->fields->count, "|");
    if (strstr(after, text))
        return true;

    const char *before = join_fields(search, 0, first, "|");
    return strstr(before, text) != NULL;
}

/* A bar in Constraints stands between two features, and the command line often repeats them. */
static enum evidence weigh_constraints(const struct search *search)
{
    const struct gpustat_sacct_columns *columns = search->columns;
    size_t position = (size_t)columns->position[SACCT_CONSTRAINTS];
    size_t first = position;
    size_t bars = 0;

    for (size_t i = 0; i < columns->loose_count; i++) {
        if (columns->loose[i] < position)
            first += search->extra[i];
        else if (columns->loose[i] == position)
            bars = search->extra[i];
    }

    if (bars == 0)
        return POSSIBLE;

    size_t end = first + bars + 1;
    for (size_t i = first; i < end; i++)
        if (search->fields->at[i].length == 0)
            return IMPOSSIBLE;

    if (search->tries <= MAX_WEIGHED && is_repeated(search, first, end))
        return CONFIRMED;

    return POSSIBLE;
}

/* Sets a reading without faults against the best so far. */
static void weigh_reading(struct search *search, const struct gpustat_sacct_row *row,
                          const struct gpustat_run *run)
{
    size_t numbers = gpustat_count_numbers(search->columns, search->fields, search->extra);
    if (!has_times(row) || numbers < search->numbers)
        return;

    enum evidence evidence = weigh_constraints(search);
    bool is_better = numbers > search->numbers || evidence > search->best;
    if (evidence == IMPOSSIBLE || (!is_better && evidence < search->best))
        return;

    if (is_better)
        search->in_doubt = false;
    else if (!agree(search->run, run))
        search->in_doubt = true;

    /* Of readings that are equally good, one that finds the job's summary is the one to keep. */
    if (is_better || is_summary(run->comment.at)) {
        *search->row = *row;
        *search->run = *run;
        search->best = evidence;
        search->numbers = numbers;
    }
}

/* Gives the loose column at `index` each part of the surplus in turn, and the last loose column all
 * that is left. A fault before the next loose column rules out every try that starts this way. */
static void share_out(struct search *search, size_t index, size_t surplus)
{
    bool is_last = index + 1 == search->columns->loose_count;
    size_t least = surplus;
    size_t settled = WHOLE_ROW;

    if (!is_last) {
        least = 0;
        settled = search->columns->loose[index + 1];
    }

    for (size_t extra = least; extra <= surplus; extra++) {
        if (search->tries > MAX_TRIES)
            break;

        search->extra[index] = extra;
        search->tries++;

        struct gpustat_sacct_row row;
        struct gpustat_run run;
        const char *problem = read_run(search, settled, &row, &run);
        if (problem)
            continue;

        if (is_last)
            weigh_reading(search, &row, &run);
        else
            share_out(search, index + 1, surplus - extra);
    }

    search->extra[index] = 0;
}

/* Reads the row with one field to each column. */
static const char *read_plainly(const struct search *search, char delimiter)
{
    const struct gpustat_sacct_columns *columns = search->columns;

    /* sacct -p ends each line with a bar, and a spreadsheet pads its rows. */
    size_t width = search->fields->count;
    while (width > columns->width && search->fields->at[width - 1].length == 0)
        width--;

    /* Spreadsheets leave an empty last cell out. */
    bool comment_is_last = (size_t)columns->position[SACCT_COMMENT] + 1 == columns->width;
    bool lacks_only_comment =
        !gpustat_is_saccts(delimiter) && comment_is_last && width + 1 == columns->width;

    if (width != columns->width && !lacks_only_comment)
        return gpustat_print(search->scratch, "%zu field%s where the header has %zu", width,
                             width == 1 ? "" : "s", columns->width);

    return read_run(search, WHOLE_ROW, search->row, search->run);
}

static const char *find_reading(struct search *search, char delimiter)
{
    const struct gpustat_sacct_columns *columns = search->columns;
    size_t count = search->fields->count;

    if (count > columns->count && columns->loose_count)
        share_out(search, 0, count - columns->count);

    if (search->in_doubt || search->tries > MAX_TRIES)
        return "a bar in one of its texts leaves the columns in doubt";
    if (search->best != IMPOSSIBLE)
        return NULL;

    return read_plainly(search, delimiter);
}

const char *gpustat_read_sacct_row(struct gpustat_pool *scratch,
                                   const struct gpustat_sacct_columns *columns,
                                   const struct gpustat_fields *fields, char delimiter,
                                   struct gpustat_sacct_row *row, struct gpustat_run *run)
{
    struct search search = {
        .scratch = scratch,
        .columns = columns,
        .fields = fields,
        .row = row,
        .run = run,
        .best = IMPOSSIBLE,
    };

    const char *problem = find_reading(&search, delimiter);
    if (problem)
        return problem;

    return NULL;
}
