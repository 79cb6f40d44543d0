/* From a run's sums to its Jobstats summary. */
#include "acct/sums.h"
#include "util/json.h"
#include "util/unwind.h"

#include <libdeflate.h>

#include <inttypes.h>
#include <math.h>

#define SHORT "JS1:Short"
#define NONE "JS1:None"

/* AdminComment is a TEXT column. */
#define MOST_BYTES 65535
#define GZIP_LEVEL 9
#define MIB ((int64_t)1 << 20)

static void set(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) < 0)
        gpustat_out_of_memory();
}

static json_t *new_map(json_t *object, const char *key)
{
    json_t *map = json_object();
    set(object, key, map);
    return map;
}

static void describe_gpus(struct gpustat_pool *pool, const struct gpustat_node_sums *node,
                          json_t *host)
{
    json_t *total = new_map(host, "gpu_total_memory");
    json_t *used = new_map(host, "gpu_used_memory");
    json_t *utilization = new_map(host, "gpu_utilization");

    for (size_t i = 0; i < (size_t)node->gpus; i++) {
        const char *device = gpustat_print(pool, "%" PRId64, node->each[i].index);
        set(total, device, json_integer(node->each[i].card_mib * MIB));
        set(used, device, json_integer(node->each[i].peak_mib * MIB));
        set(utilization, device, json_real(gpustat_gpu_mean(node, i)));
    }
}

/* Slurm has only totals, so each node gets an equal part. `jobstats` fails without these keys, and
 * reportseff divides by the memory. */
static void describe_cpus(const struct gpustat_run_record *record, int64_t nodes, int64_t position,
                          json_t *host)
{
    set(host, "cpus", json_integer(record->cpus / nodes + (position < record->cpus % nodes)));
    set(host, "total_time", json_real(round(10 * record->cpu_seconds / (double)nodes) / 10));
    if (record->mem_bytes) {
        set(host, "total_memory", json_integer(record->mem_bytes / nodes));
        set(host, "used_memory", json_integer(record->used_bytes / nodes));
    }
}

static json_t *describe_run(struct gpustat_pool *pool, const struct gpustat_run_sums *run,
                            const struct gpustat_run_record *record)
{
    json_t *summary = gpustat_checked(json_object());
    json_t *nodes = new_map(summary, "nodes");

    for (size_t n = 0; n < run->node_count; n++) {
        struct gpustat_buffer name = {0};
        gpustat_put_safe(&name, run->nodes[n].name, GPUSTAT_SHOW_CONTROLS);

        json_t *host = new_map(nodes, gpustat_buffer_keep(&name, pool));
        describe_cpus(record, (int64_t)run->node_count, (int64_t)n, host);
        describe_gpus(pool, &run->nodes[n], host);
    }

    set(summary, "total_time", json_integer(record->elapsed));
    set(summary, "gpus", json_integer(gpustat_gpus_of(run)));
    return summary;
}

static void put_gzip(struct gpustat_buffer *out, const struct gpustat_buffer *text)
{
    size_t room = libdeflate_gzip_compress_bound(NULL, text->length);
    gpustat_buffer_reserve(out, room);

    struct libdeflate_compressor *compressor =
        gpustat_checked(libdeflate_alloc_compressor(GZIP_LEVEL));
    out->length = libdeflate_gzip_compress(compressor, text->data, text->length, out->data, room);
    libdeflate_free_compressor(compressor);
}

const char *gpustat_summarise(struct gpustat_pool *pool, const struct gpustat_run_sums *run,
                              const struct gpustat_run_record *record)
{
    if (run->rounds < GPUSTAT_FEWEST_SAMPLES && record->elapsed <= GPUSTAT_GAP_SECONDS)
        return SHORT;

    /* Other readers show a figure that a summary lacks as 0, so it has all of them or none. */
    if (isnan(gpustat_run_mean(run, record->end)) ||
        (record->gpus && record->gpus != gpustat_gpus_of(run)))
        return NONE;

    struct gpustat_buffer json = {0}, packed = {0}, comment = {0};
    gpustat_put_json(&json, describe_run(pool, run, record), JSON_COMPACT);
    put_gzip(&packed, &json);
    gpustat_put(&comment, "JS1:");
    gpustat_put_base64(&comment, gpustat_buffer_span(&packed));

    gpustat_buffer_release(&json);
    gpustat_buffer_release(&packed);
    const char *text = gpustat_buffer_keep(&comment, pool);
    return strlen(text) <= MOST_BYTES ? text : NONE;
}
