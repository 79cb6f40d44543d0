/* The command that runs on each host, and reading what it prints. Marker lines fence its output
 * off from login banners. */
#include "nvidia_smi.h"

#include "complaint.h"

#include "gpustat/map.h"

#include <math.h>

#define GPUS_MARK "@slurm-gpustat gpus"
#define PROCESSES_MARK "@slurm-gpustat processes "
#define END_MARK "@slurm-gpustat end "

/* The name comes last because it may hold commas. */
#define GPU_COLUMNS                                                                                \
    "index,uuid,power.draw,utilization.gpu,memory.used,memory.total,mig.mode.current,name"
#define GPU_COLUMN_COUNT 8

#define PROCESS_COLUMNS "gpu_uuid,pid"
#define PROCESS_COLUMN_COUNT 2

#define AS_CSV " --format=csv,noheader,nounits 2>&1"

#define MAX_DEVICES 1024
#define MAX_READING 1e9

struct reader {
    struct gpustat_pool *pool;
    struct gpustat_host *host;
    struct gpustat_map pids;
    struct gpustat_probe_transcript transcript;
};

const char *gpustat_probe_command(struct gpustat_pool *pool, double seconds)
{
    /* A hung nvidia-smi would outlive its connection, so timeout ends it. Its status is then 137,
     * and the second query is not tried. */
    int limit = (int)ceil(seconds) + 1;

    /* Through sh and on one line, since the login shell may be csh. The empty echos put each marker
     * on a line of its own. */
    return gpustat_print(pool,
                         "sh -c 't=; command -v timeout >/dev/null && t=\"timeout -s KILL %d\"; "
                         "echo; echo " GPUS_MARK "; "
                         "$t nvidia-smi --query-gpu=" GPU_COLUMNS AS_CSV "; "
                         "s=$?; echo; echo " PROCESSES_MARK "$s; "
                         "[ $s = 137 ] && exit; "
                         "$t nvidia-smi --query-compute-apps=" PROCESS_COLUMNS AS_CSV "; "
                         "s=$?; echo; echo " END_MARK "$s'",
                         limit);
}

static size_t count_fields(struct gpustat_span line)
{
    size_t count = 1;
    for (size_t i = 0; i < line.length; i++)
        if (line.at[i] == ',')
            count++;

    return count;
}

static struct gpustat_span next_field(struct gpustat_span *line)
{
    struct gpustat_span field = {.at = ""};
    gpustat_span_next(line, ',', &field);

    return gpustat_span_trim(field);
}

/* "71.30", perhaps with a unit. "[N/A]", "[Not Supported]" and "[GPU is lost]" are unknown. */
static double next_reading(struct gpustat_span *line)
{
    struct gpustat_span field = next_field(line);

    double reading = 0;
    if (!gpustat_span_decimal(&field, &reading) || reading > MAX_READING)
        return NAN;

    struct gpustat_span unit = gpustat_span_trim(field);
    if (unit.length && !gpustat_commas_have("W,%,MiB", unit))
        return NAN;

    return reading;
}

static bool has_index(const struct gpustat_host *host, int64_t index)
{
    for (size_t i = 0; i < host->device_count; i++)
        if (host->devices[i].index == index)
            return true;

    return false;
}

static struct gpustat_device *find_device(struct gpustat_host *host, struct gpustat_span uuid)
{
    for (size_t i = 0; i < host->device_count; i++)
        if (gpustat_span_is(uuid, host->devices[i].uuid))
            return &host->devices[i];

    return NULL;
}

/* NULL if the line is not that of a further device. */
static struct gpustat_device *add_device(struct gpustat_pool *pool, struct gpustat_span line,
                                         struct gpustat_host *host)
{
    if (count_fields(line) < GPU_COLUMN_COUNT || host->device_count == MAX_DEVICES)
        return NULL;

    int64_t index = 0;
    if (!gpustat_span_number(next_field(&line), &index) || has_index(host, index))
        return NULL;

    struct gpustat_device *device = GPUSTAT_APPEND(pool, host->devices, host->device_count);
    if (!device)
        return NULL;

    struct gpustat_span uuid = next_field(&line);
    *device = (struct gpustat_device){
        .index = index,
        .uuid = gpustat_copy(pool, uuid.at, uuid.length),
    };

    device->power_w = next_reading(&line);
    device->util_pct = next_reading(&line);
    device->mem_used_mib = next_reading(&line);
    device->mem_total_mib = next_reading(&line);
    device->mig = gpustat_span_is(next_field(&line), "Enabled");

    struct gpustat_span name = gpustat_span_trim(line);
    device->name = gpustat_copy(pool, name.at, name.length);

    return device;
}

/* A lost GPU shows either in its own row, or in a line of prose among the rows of the others. */
static void read_gpu_line(struct reader *reader, struct gpustat_span line)
{
    static const char lost[] = "a GPU is lost";
    struct gpustat_device *device = add_device(reader->pool, line, reader->host);
    bool is_lost = gpustat_says_lost(line);

    if (device && is_lost) {
        reader->host->trouble = lost;
        device->processes = -1;
    } else if (is_lost) {
        reader->host->trouble = gpustat_quote_complaint(reader->pool, lost, line);
        reader->transcript.complaint = line;
    } else if (!device && reader->transcript.complaint.length == 0) {
        reader->transcript.complaint = line;
    }
}

static void read_process_line(struct reader *reader, struct gpustat_span line)
{
    if (count_fields(line) != PROCESS_COLUMN_COUNT)
        return;

    struct gpustat_device *device = find_device(reader->host, next_field(&line));
    struct gpustat_span pid = next_field(&line);

    /* A pid may be withheld, as "[N/A]". Anything else with one comma is prose. */
    int64_t number = 0;
    bool has_pid = gpustat_span_number(pid, &number);
    if (!device && !has_pid && !gpustat_complaint_has(pid, "["))
        return;

    if (!device)
        reader->transcript.has_stray_process = true;
    else if (device->processes >= 0)
        device->processes++;

    /* One process may use several GPUs. */
    bool is_counted = has_pid && gpustat_map_get(&reader->pids, pid);
    if (!is_counted)
        reader->host->processes++;

    gpustat_map_put(reader->pool, &reader->pids, pid, reader->host);
}

/* Whether the line is this marker, which has the exit status of the query before it. */
static bool read_marker(struct gpustat_span line, const char *marker, int64_t *status)
{
    if (!gpustat_span_skip(&line, marker))
        return false;

    gpustat_span_number(line, status);
    return true;
}

static void read_line(struct reader *reader, struct gpustat_span line)
{
    struct gpustat_probe_transcript *transcript = &reader->transcript;

    switch (transcript->section) {
    case GPUSTAT_PROBE_BANNER:
        if (gpustat_span_is(line, GPUS_MARK))
            transcript->section = GPUSTAT_PROBE_GPUS;
        break;

    case GPUSTAT_PROBE_GPUS:
        if (read_marker(line, PROCESSES_MARK, &transcript->gpus_status))
            transcript->section = GPUSTAT_PROBE_PROCESSES;
        else
            read_gpu_line(reader, line);
        break;

    case GPUSTAT_PROBE_PROCESSES:
        if (read_marker(line, END_MARK, &transcript->processes_status))
            transcript->section = GPUSTAT_PROBE_END;
        else
            read_process_line(reader, line);
        break;

    case GPUSTAT_PROBE_END:
        break;
    }
}

struct gpustat_probe_transcript gpustat_read_nvidia_smi(struct gpustat_pool *pool,
                                                        struct gpustat_span output,
                                                        struct gpustat_host *host)
{
    struct reader reader = {
        .pool = pool,
        .host = host,
        .transcript.section = GPUSTAT_PROBE_BANNER,
    };
    host->processes = 0;

    struct gpustat_span line;
    while (gpustat_span_next(&output, '\n', &line))
        read_line(&reader, gpustat_span_trim(line));

    return reader.transcript;
}
