/* The sums as text: a line for the round, and one for each run, its nodes and their GPUs. */
#include "sample_dir.h"

#define HEADING "slurm-gpustat sums "
#define FORMAT 1
#define END "end"

/* So that no product of two figures overflows. A device's index is only ever compared. */
#define MOST ((int64_t)1 << 40)

/* The numbers of each kind of line, in their order. A name, if it has one, is the rest of it. */
struct kind {
    const char *word;
    size_t count;
    size_t offsets[10];
};

#define ROUND(member) offsetof(struct gpustat_sums, member)
#define RUN(member) offsetof(struct gpustat_run_sums, member)
#define NODE(member) offsetof(struct gpustat_node_sums, member)
#define GPU(member) offsetof(struct gpustat_gpu_sums, member)

static const struct kind round_line = {
    "round", 3, {ROUND(time), ROUND(hosts), ROUND(silent_hosts)}};
static const struct kind run_line = {"run",
                                     10,
                                     {RUN(id), RUN(start), RUN(uid), RUN(state), RUN(seen),
                                      RUN(rounds), RUN(gap_s), RUN(idle_s), RUN(notified),
                                      RUN(asked)}};
static const struct kind node_line = {"node",
                                      6,
                                      {NODE(gpus), NODE(samples), NODE(unclear), NODE(was_read),
                                       NODE(last_util_sum), NODE(last_idle)}};
static const struct kind gpu_line = {
    "gpu", 5, {GPU(index), GPU(is_certain), GPU(util_sum), GPU(peak_mib), GPU(card_mib)}};

static int64_t *number_in(const void *record, const struct kind *kind, size_t position)
{
    return (int64_t *)(void *)((char *)record + kind->offsets[position]);
}

/* `name` may be NULL. */
static void put_line(struct gpustat_buffer *out, const struct kind *kind, const void *record,
                     const char *name)
{
    gpustat_put(out, kind->word);
    for (size_t i = 0; i < kind->count; i++) {
        gpustat_put(out, " ");
        gpustat_put_integer(out, gpustat_min(*number_in(record, kind, i), MOST));
    }

    if (name) {
        gpustat_put(out, " ");
        gpustat_put_safe(out, name, GPUSTAT_SHOW_CONTROLS);
    }
    gpustat_put(out, "\n");
}

static void put_run(struct gpustat_buffer *out, const struct gpustat_run_sums *run)
{
    put_line(out, &run_line, run, NULL);

    for (size_t n = 0; n < run->node_count; n++) {
        const struct gpustat_node_sums *node = &run->nodes[n];
        put_line(out, &node_line, node, node->name);
        for (int64_t i = 0; node->each && i < node->gpus; i++)
            put_line(out, &gpu_line, &node->each[i], NULL);
    }
}

void gpustat_put_sums(struct gpustat_buffer *out, const struct gpustat_sums *sums,
                      struct gpustat_run_sums *const *runs, size_t count)
{
    gpustat_putf(out, HEADING "%d\n", FORMAT);
    put_line(out, &round_line, sums, sums->cluster);

    for (size_t i = 0; i < count; i++)
        if (!runs[i]->is_settled)
            put_run(out, runs[i]);
    gpustat_put(out, END "\n");
}

struct reader {
    struct gpustat_pool *pool;
    struct gpustat_span rest, line;
    size_t line_number;
};

static void next_line(struct reader *reader)
{
    if (!gpustat_span_next(&reader->rest, '\n', &reader->line))
        reader->line = (struct gpustat_span){0};
    reader->line = gpustat_span_trim(reader->line);
    reader->line_number++;
}

static bool is_at(const struct reader *reader, const struct kind *kind)
{
    struct gpustat_span line = reader->line;
    return gpustat_span_skip(&line, kind->word);
}

/* Each of these returns false at the line that is wrong. */

static bool read_line(struct reader *reader, const struct kind *kind, void *record,
                      const char **name)
{
    struct gpustat_span line = reader->line;
    if (!gpustat_span_skip(&line, kind->word))
        return false;

    for (size_t i = 0; i < kind->count; i++) {
        int64_t *number = number_in(record, kind, i);
        if (!gpustat_span_skip(&line, " ") || !gpustat_span_digits(&line, number) || *number > MOST)
            return false;
    }
    if (line.length && !(name && gpustat_span_skip(&line, " ")))
        return false;

    if (name)
        *name = gpustat_copy(reader->pool, line.at, line.length);
    next_line(reader);
    return true;
}

static bool read_node(struct reader *reader, struct gpustat_run_sums *run)
{
    struct gpustat_node_sums *node = GPUSTAT_APPEND(reader->pool, run->nodes, run->node_count);
    if (!read_line(reader, &node_line, node, &node->name) || node->gpus == 0 ||
        node->samples > run->rounds || (node->samples && node->gpus > (int64_t)reader->rest.length))
        return false;

    if (node->samples)
        node->each = gpustat_alloc(reader->pool, (size_t)node->gpus, sizeof *node->each);
    for (int64_t i = 0; node->each && i < node->gpus; i++)
        if (!read_line(reader, &gpu_line, &node->each[i], NULL))
            return false;
    return true;
}

static bool read_run(struct reader *reader, struct gpustat_sums *sums)
{
    struct gpustat_run_sums read = {0};
    if (!read_line(reader, &run_line, &read, NULL))
        return false;

    do {
        if (!read_node(reader, &read))
            return false;
    } while (is_at(reader, &node_line));

    gpustat_add_run_sums(reader->pool, sums, read);
    return true;
}

static bool read_all(struct reader *reader, struct gpustat_sums *sums)
{
    if (!read_line(reader, &round_line, sums, &sums->cluster))
        return false;

    while (is_at(reader, &run_line))
        if (!read_run(reader, sums))
            return false;
    return gpustat_span_is(reader->line, END) && gpustat_span_trim(reader->rest).length == 0;
}

int gpustat_parse_sums(struct gpustat_pool *pool, struct gpustat_span text, const char *name,
                       struct gpustat_sums *sums, struct gpustat_error *error)
{
    struct reader reader = {.pool = pool, .rest = text};
    int64_t format = 0;

    next_line(&reader);
    if (gpustat_span_skip(&reader.line, HEADING) && gpustat_span_number(reader.line, &format))
        next_line(&reader);
    if (format > FORMAT)
        return gpustat_fail(error, "%s is of a later format than this release reads; upgrade it",
                            name);

    if (format != FORMAT || !read_all(&reader, sums))
        return gpustat_fail(error, "%s is damaged at line %zu; move it away to start afresh", name,
                            reader.line_number);
    return 0;
}
