/* Telling a list of hosts from the other files that people give as one. */
#ifndef GPUSTAT_LIVE_PROBE_HOSTFILE_SHAPE_H
#define GPUSTAT_LIVE_PROBE_HOSTFILE_SHAPE_H

#include "util/text.h"

#define GPUSTAT_NOT_FIRST_COLUMN                                                                   \
    "the hosts are not this table's first column; list them with 'sinfo -h -N -o %N'"

/* Takes the first word off a line, without any quotes around it. */
struct gpustat_span gpustat_first_host_word(struct gpustat_span *line);

/* The same for each later word. It is empty at the line's end, and at what MPI's files put after a
 * host: "slots=8", "slots = 8" or "8". */
struct gpustat_span gpustat_next_host_word(struct gpustat_span *line);

/* A title that sinfo or a spreadsheet gives a column of hosts. */
bool gpustat_is_host_title(struct gpustat_span word);

/* Whether a word after the first is a node's state as sinfo prints it: "idle", "drain*". */
bool gpustat_has_state_column(struct gpustat_span line);

/* Whether a word after the first is no host, but an alias, an address or GRES. In a file of
 * `several_lines`, so is any word that is unlike the first, as a partition would be. */
bool gpustat_has_other_column(struct gpustat_span line, bool several_lines);

/* Whether this looks like a row of sinfo's that starts with a partition or a state. */
bool gpustat_has_hosts_further_on(struct gpustat_span line);

/* sinfo's columns may be joined by commas, as in "gpu[1,3],batch,idle". */
bool gpustat_ends_in_state(struct gpustat_span word);

/* The part of such a word before the first comma that is not in a range. */
struct gpustat_span gpustat_first_cell(struct gpustat_span word);

/* What sinfo prints above its header: the date with -l, and the cluster with -M. */
bool gpustat_is_sinfo_preamble(struct gpustat_span line);

/* "cause; what to do" if the line is of a kind of file that is not read, or NULL. */
const char *gpustat_foreign_line(struct gpustat_span line);

#endif
