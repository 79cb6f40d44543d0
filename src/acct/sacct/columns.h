/* The columns of an export of sacct: finding them in the header, and a row's fields by them. */
#ifndef GPUSTAT_ACCT_SACCT_COLUMNS_H
#define GPUSTAT_ACCT_SACCT_COLUMNS_H

#include "delimited.h"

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

const char *gpustat_title_of(enum gpustat_sacct_field field);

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

#endif
