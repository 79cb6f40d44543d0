/* What the script printed on a host, parted at its markers. */
#include "connection.h"
#include "util/map.h"
#include "vendor.h"

#include <string.h>

/* The job in a cgroup's path. Slurm's paths are
 *
 *     v1              /slurm/uid_1000/job_42/step_0
 *     v2              /system.slice/slurmstepd.scope/job_42/step_0/user/task_0
 *     v2 from 26.05   /system.slice/slurmstepd.scope/sEKNKTV3WPV500/step_0/user/task_0
 */

#define SLUID_DIGITS 13
#define BITS_PER_DIGIT 5

/* An "s" and Crockford's base 32. 0 for anything else. */
static uint64_t read_sluid(struct gpustat_span name)
{
    static const char digits[] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
    if (!gpustat_span_skip(&name, "s") || name.length != SLUID_DIGITS)
        return 0;

    uint64_t sluid = 0;
    for (size_t i = 0; i < name.length; i++) {
        const char *digit = memchr(digits, name.at[i], sizeof digits - 1);
        if (!digit)
            return 0;
        sluid = sluid << BITS_PER_DIGIT | (uint64_t)(digit - digits);
    }
    return sluid;
}

struct gpustat_cgroup gpustat_read_cgroup(struct gpustat_span line)
{
    struct gpustat_cgroup cgroup = {.is_known = line.length > 0};

    for (struct gpustat_span name; gpustat_span_next(&line, '/', &name);) {
        /* systemd lets a user name what is below this folder. */
        if (gpustat_span_skip(&name, "user@"))
            break;

        cgroup.sluid = read_sluid(name);
        int64_t id = 0;
        if (gpustat_span_skip(&name, "job_") && gpustat_span_number(name, &id))
            cgroup.job_id = id;

        if (gpustat_is_in_some_job(cgroup))
            break;
    }
    return cgroup;
}

#define MAX_QUOTED_BYTES 160

bool gpustat_next_line(struct gpustat_span *rest, struct gpustat_span *line)
{
    if (!gpustat_span_next(rest, '\n', line))
        return false;

    *line = gpustat_span_trim(*line);
    return true;
}

bool gpustat_complaint_has(struct gpustat_span complaint, const char *words)
{
    if (complaint.length == 0)
        return false;

    return memmem(complaint.at, complaint.length, words, strlen(words)) != NULL;
}

struct gpustat_span gpustat_line_with(struct gpustat_span text, const char *words)
{
    for (struct gpustat_span line; gpustat_next_line(&text, &line);)
        if (gpustat_complaint_has(line, words))
            return line;

    return gpustat_span_of("");
}

struct gpustat_span gpustat_last_line(struct gpustat_span text)
{
    struct gpustat_span last = gpustat_span_of("");

    for (struct gpustat_span line; gpustat_next_line(&text, &line);)
        if (line.length)
            last = line;

    return last;
}

const char *gpustat_quote_complaint(struct gpustat_pool *pool, const char *cause,
                                    struct gpustat_span complaint)
{
    if (complaint.length == 0)
        return cause;

    if (complaint.length > MAX_QUOTED_BYTES)
        complaint.length = MAX_QUOTED_BYTES;

    return gpustat_print(pool, "%s: %.*s", cause, GPUSTAT_SPAN_ARGS(complaint));
}

struct reader {
    struct gpustat_pool *pool;
    struct gpustat_evidence *evidence;
    struct gpustat_probe_output printed;

    /* The last answer, and that of its outputs which is being read; or NULL. */
    struct gpustat_answer *answer;
    struct gpustat_output *output;
};

static struct gpustat_span next_piece(struct gpustat_span *rest, char separator)
{
    struct gpustat_span piece = gpustat_span_of("");
    gpustat_span_next(rest, separator, &piece);
    return piece;
}

static const char *copy_unless_empty(struct gpustat_pool *pool, struct gpustat_span text)
{
    return text.length ? gpustat_copy(pool, text.at, text.length) : NULL;
}

static void read_beginning(struct reader *reader, struct gpustat_span rest)
{
    struct gpustat_evidence *evidence = reader->evidence;
    reader->printed.has_begun = true;

    gpustat_span_number(next_piece(&rest, ';'), &reader->printed.samples);
    gpustat_span_number(next_piece(&rest, ';'), &evidence->step_id);
    evidence->slurm_indices = copy_unless_empty(reader->pool, next_piece(&rest, ';'));
    evidence->visible_devices = copy_unless_empty(reader->pool, rest);
}

static struct gpustat_process read_owner(struct gpustat_span rest)
{
    struct gpustat_process owner = {0};

    if (!gpustat_span_number(next_piece(&rest, ' '), &owner.uid))
        owner.uid = GPUSTAT_NOT_KNOWN;
    owner.cgroup = gpustat_read_cgroup(rest);
    return owner;
}

/* A process that has ended by a later sample keeps what an earlier one found. */
static void keep_owner(struct reader *reader, int64_t pid, struct gpustat_process owner)
{
    if (!owner.cgroup.is_known)
        return;

    struct gpustat_process *kept = gpustat_alloc(reader->pool, 1, sizeof *kept);
    *kept = owner;
    gpustat_map_put(reader->pool, &reader->printed.owners, gpustat_number_key(&pid), kept);
}

static const struct gpustat_vendor *vendor_named(struct gpustat_span name)
{
    for (const struct gpustat_vendor *const *vendor = gpustat_vendors; *vendor; vendor++)
        if (gpustat_span_is(name, (*vendor)->name))
            return *vendor;
    return NULL;
}

static void begin_answer(struct reader *reader, const struct gpustat_vendor *vendor)
{
    struct gpustat_probe_output *printed = &reader->printed;
    printed->has_begun = true;

    reader->answer = GPUSTAT_APPEND(reader->pool, printed->answers, printed->answer_count);
    reader->output = &reader->answer->gpus;
    *reader->answer = (struct gpustat_answer){.vendor = vendor};
}

static void end_output(struct reader *reader, struct gpustat_span status,
                       struct gpustat_output *next)
{
    reader->output->has_ended = true;
    gpustat_span_number(status, &reader->output->status);
    reader->output = next;
}

static void read_marker(struct reader *reader, struct gpustat_span rest)
{
    struct gpustat_span word = next_piece(&rest, ' ');
    struct gpustat_answer *answer = reader->answer;
    int64_t pid = 0;

    if (gpustat_span_is(word, "begin"))
        read_beginning(reader, rest);
    else if (gpustat_span_is(word, "login"))
        reader->evidence->login = read_owner(rest).cgroup;
    else if (gpustat_span_number(word, &pid))
        keep_owner(reader, pid, read_owner(rest));
    else if (gpustat_span_is(word, "gpus") && vendor_named(rest))
        begin_answer(reader, vendor_named(rest));
    else if (gpustat_span_is(word, "processes") && answer && reader->output == &answer->gpus)
        end_output(reader, rest, &answer->processes);
    else if (gpustat_span_is(word, "end") && answer && reader->output == &answer->processes)
        end_output(reader, rest, NULL);
}

static void extend(struct gpustat_span *text, struct gpustat_span line)
{
    if (!text->at)
        text->at = line.at;
    text->length = (size_t)(line.at + line.length - text->at);
}

struct gpustat_probe_output gpustat_read_probe_output(struct gpustat_pool *pool,
                                                      struct gpustat_span output,
                                                      struct gpustat_evidence *evidence)
{
    struct reader reader = {.pool = pool, .evidence = evidence};

    for (struct gpustat_span line; gpustat_next_line(&output, &line);) {
        if (gpustat_span_skip(&line, GPUSTAT_MARK))
            read_marker(&reader, line);
        else if (reader.output && line.length)
            extend(&reader.output->text, line);
    }
    return reader.printed;
}

void gpustat_find_owner(const struct gpustat_probe_output *printed, struct gpustat_process *process)
{
    const struct gpustat_process *owner =
        gpustat_map_get(&printed->owners, gpustat_number_key(&process->pid));
    if (!owner)
        return;

    process->uid = owner->uid;
    process->cgroup = owner->cgroup;
}
