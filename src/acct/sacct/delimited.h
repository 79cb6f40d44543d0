/* Streams the records of delimited text, as sacct writes it or a spreadsheet saves it. */
#ifndef GPUSTAT_ACCT_SACCT_DELIMITED_H
#define GPUSTAT_ACCT_SACCT_DELIMITED_H

#include "util/files.h"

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

/* Splits a record into fields, which point into `storage`. False if there is no memory. */
bool gpustat_split_record(struct gpustat_span record, char delimiter,
                          struct gpustat_buffer *storage, struct gpustat_fields *fields);

void gpustat_delimited_release(struct gpustat_delimited *reader);

#endif
