/* The columns of an export of sacct: finding them in the header, and a row's fields by them. */
#ifndef GPUSTAT_ACCT_SACCT_COLUMNS_H
#define GPUSTAT_ACCT_SACCT_COLUMNS_H

#include "acct/run.h"
#include "acct/usage.h"
#include "util/files.h"
#include "util/text.h"

/* Streams the records of delimited text, as sacct writes it or a spreadsheet saves it. */

#define GPUSTAT_MAX_RECORD_BYTES ((size_t)8 << 20)
#define GPUSTAT_MAX_FIELDS 512

/* ASCII's unit separator, which takes the place of any text that was given to sacct --delimiter. */
#define GPUSTAT_OWN_DELIMITER '\x1f'

/* sacct neither quotes nor escapes. Any other delimiter is a spreadsheet's. */
static inline bool gpustat_is_saccts(char delimiter)
{
    return delimiter == '|' || delimiter == GPUSTAT_OWN_DELIMITER;
}

/* Start it zeroed, with text.fd set. */
struct gpustat_delimited {
    struct gpustat_text_reader text;
    struct gpustat_buffer window;
    size_t start;            /* of the unread part of the window */
    char delimiter;          /* 0 until it is known: then each line is a record */
    struct gpustat_span own; /* what GPUSTAT_OWN_DELIMITER stands for */
    char line_end;           /* '\n', or '\r' in a file that has only those */
    int64_t lines_read;

    /* The record last read, and the line that it starts on. */
    struct gpustat_span record;
    int64_t line;
    bool too_long; /* the record is then empty */
};

struct gpustat_fields {
    size_t count;
    struct gpustat_span at[GPUSTAT_MAX_FIELDS]; /* trimmed and terminated */
};

/* Returns 1, 0 at the end, or -1 with errno set: EMSGSIZE for a line over 64 MiB. */
int gpustat_next_record(struct gpustat_delimited *reader);

/* Puts GPUSTAT_OWN_DELIMITER in place of each `own` in the record, as is done for all later ones.
 */
void gpustat_shorten_delimiters(struct gpustat_delimited *reader);

/* Splits a record into fields, which point into `storage`. */
void gpustat_split_record(struct gpustat_span record, char delimiter,
                          struct gpustat_buffer *storage, struct gpustat_fields *fields);

void gpustat_delimited_release(struct gpustat_delimited *reader);

enum gpustat_sacct_field {
    SACCT_JOB,
    SACCT_JOB_RAW,
    SACCT_USER,
    SACCT_ACCOUNT,
    SACCT_ELAPSED_RAW,
    SACCT_ELAPSED,
    SACCT_TRES,
    SACCT_COMMENT,
    SACCT_PARTITION,
    SACCT_CLUSTER,
    SACCT_CONSTRAINTS,
    SACCT_NAME,
    SACCT_STATE,
    SACCT_PEAKS,
    SACCT_SUSPENDED,
    SACCT_ELIGIBLE, /* the times come last */
    SACCT_SUBMIT,
    SACCT_START,
    SACCT_END,
    SACCT_FIELDS
};

struct gpustat_sacct_columns {
    int position[SACCT_FIELDS]; /* -1 if absent */
    size_t width;               /* up to the last column with a title */
    size_t count;               /* with the empty ones after it */

    /* The positions, in order, of the loose columns: those whose text can hold the delimiter,
     * which sacct does not escape. */
    size_t loose[SACCT_FIELDS];
    size_t loose_count;

    /* The positions of columns that always hold a number, which show where a bar belongs. */
    size_t numeric[SACCT_FIELDS];
    size_t numeric_count;
};

static inline bool gpustat_has_column(const struct gpustat_sacct_columns *columns,
                                      enum gpustat_sacct_field field)
{
    return columns->position[field] >= 0;
}

/* Takes the fields as a header, and returns how many titles it knows. */
size_t gpustat_read_titles(const struct gpustat_fields *fields, char delimiter,
                           struct gpustat_sacct_columns *columns);

/* A row's values, terminated, and empty for an absent column. */
struct gpustat_sacct_row {
    struct gpustat_span at[SACCT_FIELDS];
};

/* Reads the row as if each loose column took `extra` more fields than one, or none if that is NULL.
 * The value of such a column is its first piece. */
void gpustat_pick_fields(const struct gpustat_sacct_columns *columns,
                         const struct gpustat_fields *fields, const size_t *extra,
                         struct gpustat_sacct_row *row);

/* How many of the numeric columns hold a number, if the row is read in that way. */
size_t gpustat_count_numbers(const struct gpustat_sacct_columns *columns,
                             const struct gpustat_fields *fields, const size_t *extra);

/* Which of an export's columns a question needs, and which it would only like. */

/* The command that messages recommend. */
const char *gpustat_sacct_command(const struct gpustat_usage_table *table);

/* Fails without a column that every figure needs, and warns of the others. `name` is the file's. */
int gpustat_check_columns(struct gpustat_usage_table *table,
                          const struct gpustat_sacct_columns *columns, const char *name,
                          struct gpustat_list *warnings, struct gpustat_error *error);

/* From the fields of an export's row to a run. */

/* Fills `run` but for its times, and `row` with the cells that it came from. Both borrow from the
 * fields and from `scratch`. Returns what is wrong with the row, or NULL. */
const char *gpustat_read_sacct_row(struct gpustat_pool *scratch,
                                   const struct gpustat_sacct_columns *columns,
                                   const struct gpustat_fields *fields, char delimiter,
                                   struct gpustat_sacct_row *row, struct gpustat_run *run);

/* What an export's rows say of a job beyond its owner and its hours. */

/* How long a job ran, as sacct writes it or as a spreadsheet rewrites it. */

/* Elapsed: "[D-]HH:MM:SS". */
bool gpustat_read_elapsed(const char *text, int64_t *seconds);

#endif
