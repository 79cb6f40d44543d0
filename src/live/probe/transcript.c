#include "connection.h"
#include "util/map.h"
#include "vendor.h"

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
    struct gpustat_process *kept = gpustat_alloc(reader->pool, 1, sizeof *kept);
    if (!kept || !owner.cgroup.is_known)
        return;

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
    reader->output = reader->answer ? &reader->answer->gpus : NULL;
    if (reader->answer)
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
