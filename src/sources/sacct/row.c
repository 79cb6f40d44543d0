#include "row.h"

#include "base/utf8.h"
#include "gpustat/gres.h"
#include "gpustat/units.h"

#include <ctype.h>
#include <string.h>

#define MAX_SECONDS ((int64_t)100 * 366 * 86400)
/* A row with more ways than this to share out its bars is in doubt. */
#define MAX_TRIES 20000
#define MAX_WEIGHED 50

/* What speaks for one way to read a row. */
enum evidence {
    IMPOSSIBLE,
    POSSIBLE,
    CONFIRMED,
};

/* sacct does not escape its delimiter, so a row may have more fields than the header. The search
 * tries each way to share the surplus among the columns of free text. */
struct search {
    struct gpustat_pool *scratch;
    const struct gpustat_sacct_columns *columns;
    const struct gpustat_fields *fields;
    size_t extra[SACCT_FIELDS]; /* the fields beyond one that each loose column takes */
    size_t tries;
    enum evidence best; /* among the readings so far */
    bool in_doubt;      /* two with that evidence disagree */
    struct gpustat_sacct_row *row;
    struct gpustat_run *run;
};

/* Also as a spreadsheet formats a whole number: "7,200", "7 200" or "7200.00". A group of three
 * digits after a separator cannot be a fraction, since sacct writes none. */
static bool read_whole_number(struct gpustat_span text, int64_t *value)
{
    static const char *const separators[] = {",", ".", " ", "'", "\xc2\xa0", "\xe2\x80\xaf"};
    size_t length = text.length;
    if (!gpustat_span_digits(&text, value))
        return false;
    for (bool grouped = length - text.length <= 3; text.length && *value <= MAX_SECONDS;) {
        size_t s = 0;
        int64_t part = 0;
        while (s < GPUSTAT_COUNT(separators) && !gpustat_span_skip(&text, separators[s]))
            s++;
        length = text.length;
        if (s == GPUSTAT_COUNT(separators) || !gpustat_span_digits(&text, &part))
            return false;
        if (!grouped || length - text.length != 3)
            return s < 2 && part == 0 && text.length == 0;
        *value = *value * 1000 + part;
    }
    return *value <= MAX_SECONDS;
}

static bool read_seconds(const struct gpustat_sacct_columns *columns,
                         const struct gpustat_sacct_row *row, int64_t *seconds)
{
    if (columns->position[SACCT_ELAPSED_RAW] >= 0)
        return read_whole_number(row->at[SACCT_ELAPSED_RAW], seconds);

    const char *text = row->at[SACCT_ELAPSED].at;
    return strchr(text, ':') && gpustat_parse_duration(text, seconds) && *seconds <= MAX_SECONDS;
}

/* With commas for a delimiter, AllocTRES is the one loose column, and is in pieces. -1 if it is no
 * list of TRES. */
static int64_t read_gpus(const struct search *search, const struct gpustat_sacct_row *row)
{
    const struct gpustat_sacct_columns *columns = search->columns;
    size_t position = (size_t)columns->position[SACCT_TRES];
    struct gpustat_span tres = row->at[SACCT_TRES];
    if (tres.length && !memchr(tres.at, '=', tres.length))
        return -1;
    if (search->extra[0] == 0 || columns->loose[0] != position)
        return gpustat_tres_gpus(tres);

    struct gpustat_list pieces = {0};
    for (size_t i = 0; i <= search->extra[0]; i++) {
        const char *piece = search->fields->at[position + i].at;
        if (!strchr(piece, '=') || strncmp(piece, "JS1:", 4) == 0)
            return -1;
        gpustat_list_add(search->scratch, &pieces, piece);
    }
    return gpustat_tres_gpus(gpustat_span_of(gpustat_list_join(search->scratch, &pieces, ",")));
}

/* Checks the columns that stand before the position `settled`, and gives the first fault. */
static const char *read_run(const struct search *search, size_t settled,
                            struct gpustat_sacct_row *row, struct gpustat_run *run)
{
    const int *position = search->columns->position;
    bool raw = position[SACCT_ELAPSED_RAW] >= 0;
    gpustat_pick_fields(search->columns, search->fields, search->extra, row);
    *run = (struct gpustat_run){.cluster = row->at[SACCT_CLUSTER].at,
                                .job = row->at[SACCT_JOB].at,
                                .user = row->at[SACCT_USER].at,
                                .account = row->at[SACCT_ACCOUNT].at,
                                .partition = row->at[SACCT_PARTITION].at,
                                .comment = row->at[SACCT_COMMENT]};

    if ((size_t)position[SACCT_JOB] < settled && !isdigit((unsigned char)run->job[0]))
        return "JobID is not a job's number";
    if ((size_t)position[raw ? SACCT_ELAPSED_RAW : SACCT_ELAPSED] < settled &&
        !read_seconds(search->columns, row, &run->seconds))
        return raw ? "ElapsedRaw is not a number of seconds" : "Elapsed is not [D-]HH:MM:SS";

    if ((size_t)position[SACCT_TRES] < settled)
        run->gpus = read_gpus(search, row);
    return run->gpus < 0 ? "AllocTRES is not a list such as cpu=8,gres/gpu=2" : NULL;
}

static bool agree(const struct gpustat_run *a, const struct gpustat_run *b)
{
    return strcmp(a->user, b->user) == 0 && strcmp(a->account, b->account) == 0 &&
           strcmp(a->partition, b->partition) == 0 && strcmp(a->cluster, b->cluster) == 0 &&
           a->seconds == b->seconds && a->gpus == b->gpus;
}

static bool has_times(const struct gpustat_sacct_row *row)
{
    for (size_t field = SACCT_SUBMIT; field <= SACCT_END; field++) {
        struct gpustat_span text = row->at[field];
        if (text.length && !strpbrk(text.at, ":/") && !gpustat_commas_have("Unknown,None", text) &&
            !isdigit((unsigned char)text.at[0]))
            return false;
    }
    return true;
}

static const char *join_fields(const struct search *search, size_t first, size_t end)
{
    struct gpustat_list pieces = {0};
    for (size_t i = first; i < end; i++)
        gpustat_list_add(search->scratch, &pieces, search->fields->at[i].at);
    return gpustat_list_join(search->scratch, &pieces, "|");
}

/* A bar in Constraints stands between two features, and the command line often repeats them. */
static enum evidence weigh_constraints(const struct search *search)
{
    const struct gpustat_sacct_columns *columns = search->columns;
    size_t position = (size_t)columns->position[SACCT_CONSTRAINTS], first = position, bars = 0;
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

    /* Each try joins the row again, so only a row of few ways gets this look. */
    if (search->tries > MAX_WEIGHED)
        return POSSIBLE;
    const char *constraints = join_fields(search, first, end);
    bool repeated = strstr(join_fields(search, end, search->fields->count), constraints) ||
                    strstr(join_fields(search, 0, first), constraints);
    return repeated ? CONFIRMED : POSSIBLE;
}

static void take_reading(struct search *search, const struct gpustat_sacct_row *row,
                         const struct gpustat_run *run)
{
    enum evidence evidence = has_times(row) ? weigh_constraints(search) : IMPOSSIBLE;
    if (evidence == IMPOSSIBLE || evidence < search->best)
        return;

    bool is_better = evidence > search->best;
    search->in_doubt = !is_better && (search->in_doubt || !agree(search->run, run));
    if (is_better || strncmp(run->comment.at, "JS1:", 4) == 0) {
        *search->row = *row;
        *search->run = *run;
    }
    search->best = evidence;
}

/* Gives the loose column at `index` each part of the surplus in turn, and the last all that is
 * left.
 */
static void share_out(struct search *search, size_t index, size_t surplus)
{
    bool last = index + 1 == search->columns->loose_count;
    size_t settled = last ? SIZE_MAX : search->columns->loose[index + 1];
    for (size_t extra = last ? surplus : 0; extra <= surplus && search->tries <= MAX_TRIES;
         extra++) {
        struct gpustat_sacct_row row;
        struct gpustat_run run;
        search->extra[index] = extra;
        search->tries++;
        if (read_run(search, settled, &row, &run))
            continue;

        if (last)
            take_reading(search, &row, &run);
        else
            share_out(search, index + 1, surplus - extra);
    }
    search->extra[index] = 0;
}

static const char *read_fields(struct search *search, char delimiter)
{
    const struct gpustat_sacct_columns *columns = search->columns;
    size_t width = search->fields->count;
    if (width > columns->count && columns->loose_count)
        share_out(search, 0, width - columns->count);
    if (search->in_doubt || search->tries > MAX_TRIES)
        return "a bar in one of its texts leaves the columns in doubt";
    if (search->best != IMPOSSIBLE)
        return NULL;

    while (width > columns->width && search->fields->at[width - 1].length == 0)
        width--;

    /* Spreadsheets leave an empty last cell out. */
    bool may_lack_one =
        (size_t)columns->position[SACCT_COMMENT] + 1 == columns->width && delimiter != '|';
    if (width <= columns->width && width + may_lack_one >= columns->width)
        return read_run(search, SIZE_MAX, search->row, search->run);
    return gpustat_print(search->scratch, "%zu field%s where the header has %zu", width,
                         width == 1 ? "" : "s", columns->width);
}

const char *gpustat_read_sacct_row(struct gpustat_pool *scratch,
                                   const struct gpustat_sacct_columns *columns,
                                   const struct gpustat_fields *fields, char delimiter,
                                   struct gpustat_sacct_row *row, struct gpustat_run *run)
{
    struct search search = {scratch, columns, fields, .row = row, .run = run};
    const char *problem = read_fields(&search, delimiter);
    if (problem)
        return problem;

    run->user = gpustat_utf8_or_latin1(scratch, run->user);
    run->account = gpustat_utf8_or_latin1(scratch, run->account);
    run->partition = gpustat_utf8_or_latin1(scratch, run->partition);
    run->cluster = gpustat_utf8_or_latin1(scratch, run->cluster);
    return NULL;
}
