/* A maker of GPUs: two commands and their parser. To add one, write a file in this folder that
 * defines a struct gpustat_vendor, and name it in script.c. */
#ifndef GPUSTAT_LIVE_PROBE_VENDOR_H
#define GPUSTAT_LIVE_PROBE_VENDOR_H

#include "live/live.h"
#include "util/map.h"
#include "util/text.h"

#define GPUSTAT_MAX_DEVICES 1024

#define GPUSTAT_NONE_VISIBLE                                                                       \
    "no GPU is visible: the probe is in a cgroup without any, or the host has none"

/* Goes before each program in a vendor's commands, and ends it if it hangs. */
#define GPUSTAT_TIMED "$limit "
/* The exit status of a program that was ended so. */
#define GPUSTAT_EXIT_HUNG 137

/* What one command printed. */
struct gpustat_output {
    struct gpustat_span text;
    bool has_ended;
    int64_t status; /* 0 too if it has not */
};

struct gpustat_answer {
    const struct gpustat_vendor *vendor;
    struct gpustat_output gpus, processes;
};

/* One look at a host's GPUs. */
struct gpustat_sample {
    size_t device_count;
    struct gpustat_device *devices; /* with `processes` 0, or -1 for one that cannot be asked */

    bool has_processes;
    struct gpustat_processes processes;

    const char *failure; /* why there are no devices; NULL if the host has none of this make */
    const char *trouble; /* why the readings are not whole, or NULL */
};

/* The commands are for sh, on one line, with neither ' nor !. The probe looks up the cgroup of each
 * number that `processes` prints between blanks, commas or slashes. */
struct gpustat_vendor {
    const char *name;
    const char *is_present;
    const char *gpus, *processes;

    /* Is called only if the first command has ended. */
    struct gpustat_sample (*read)(struct gpustat_pool *pool, const struct gpustat_answer *answer);
};

/* NULL ends them. A host's GPUs are those of the first that lists any. */
extern const struct gpustat_vendor *const gpustat_vendors[];

/* With no readings. */
struct gpustat_device gpustat_unread_device(void);
/* Adds such a one. NULL if there are too many. */
struct gpustat_device *gpustat_add_device(struct gpustat_pool *pool, struct gpustat_sample *sample,
                                          int64_t index);
void gpustat_list_process(struct gpustat_pool *pool, struct gpustat_sample *sample, size_t device,
                          int64_t pid);

/* The text that comes back from a host: its lines, and quoting a complaint among them. */

/* Takes the next line off `rest`, trimmed. */
bool gpustat_next_line(struct gpustat_span *rest, struct gpustat_span *line);

bool gpustat_complaint_has(struct gpustat_span complaint, const char *words);

/* The first line that has the words, or an empty one. */
struct gpustat_span gpustat_line_with(struct gpustat_span text, const char *words);
/* The last line that is not blank, or an empty one. */
struct gpustat_span gpustat_last_line(struct gpustat_span text);

/* "cause: complaint", with a long complaint cut short; or the cause alone for an empty one. */
const char *gpustat_quote_complaint(struct gpustat_pool *pool, const char *cause,
                                    struct gpustat_span complaint);

/* From a vendor's samples to one set of readings. */

/* What the script printed on a host, parted at its markers. */

struct gpustat_probe_output {
    bool has_begun;
    int64_t samples; /* that were to be taken */

    size_t answer_count;
    struct gpustat_answer *answers; /* they borrow from the output */

    struct gpustat_map owners;
};

/* Also tells `evidence` of the probe's step and cgroup. */
struct gpustat_probe_output gpustat_read_probe_output(struct gpustat_pool *pool,
                                                      struct gpustat_span output,
                                                      struct gpustat_evidence *evidence);

/* Gives the process its user and cgroup, if the probe's output has them. */
void gpustat_find_owner(const struct gpustat_probe_output *printed,
                        struct gpustat_process *process);

/* From one line of /proc/PID/cgroup. An empty one is unknown. */
struct gpustat_cgroup gpustat_read_cgroup(struct gpustat_span line);

#endif
