/* Telling a list of hosts from the other files that people give as one. */
#ifndef GPUSTAT_HOSTFILE_SHAPE_H
#define GPUSTAT_HOSTFILE_SHAPE_H

#include "gpustat/text.h"

/* Takes the next word that may name hosts off a line. It is empty at the line's end, and at what
 * MPI's files put after a host: "slots=8", "slots = 8" or "8". */
struct gpustat_span gpustat_next_host_word(struct gpustat_span *line, bool first);

/* A title that sinfo or a spreadsheet gives a column of hosts. */
bool gpustat_is_host_title(struct gpustat_span word);
/* A node's state as sinfo prints it, such as "idle" or "drain*". */
bool gpustat_is_state_word(struct gpustat_span word);
/* Whether a word after the first is such a state. */
bool gpustat_has_state_column(struct gpustat_span line);
/* Whether a word after the first is unlike it, as a partition or an alias would be. */
bool gpustat_has_other_column(struct gpustat_span line);

/* "cause; what to do" if the line is of a kind of file that is not read, or NULL. */
const char *gpustat_foreign_line(struct gpustat_span line);

#endif
