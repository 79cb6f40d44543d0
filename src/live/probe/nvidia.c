/* NVIDIA's GPUs, from two queries of nvidia-smi. */
#include "vendor.h"

#include <math.h>

/* The name comes last because it may hold commas. */
#define GPU_COLUMNS                                                                                \
    "index,uuid,power.draw,utilization.gpu,memory.used,memory.total,mig.mode.current,name"
#define GPU_COLUMN_COUNT 8

#define PROCESS_COLUMNS "gpu_uuid,pid"
#define PROCESS_COLUMN_COUNT 2

#define AS_CSV " --format=csv,noheader,nounits 2>&1"

#define MAX_READING 1e9

/* nvidia-smi's exit statuses. */
#define EXIT_NO_DEVICES 6
#define EXIT_OFF_THE_BUS 15
#define EXIT_INTERNAL 255

/* The shell's. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

static bool says_forbidden(struct gpustat_span line)
{
    return gpustat_complaint_has(line, "Insufficient Permissions") ||
           gpustat_complaint_has(line, "blocked by the operating system");
}

/* "Unknown Error" alone is not among the signs: a healthy GPU gives it for a single reading. */
static bool says_lost(struct gpustat_span line)
{
    if (gpustat_complaint_has(line, "GPU is lost") || gpustat_complaint_has(line, "requires reset"))
        return true;

    return gpustat_complaint_has(line, "Unable to determine") && !says_forbidden(line);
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

static bool has_index(const struct gpustat_sample *sample, int64_t index)
{
    for (size_t i = 0; i < sample->device_count; i++)
        if (sample->devices[i].index == index)
            return true;

    return false;
}

static size_t find_device(const struct gpustat_sample *sample, struct gpustat_span uuid)
{
    for (size_t i = 0; i < sample->device_count; i++)
        if (gpustat_span_is(uuid, sample->devices[i].uuid))
            return i;

    return GPUSTAT_UNLISTED_DEVICE;
}

/* NULL if the line is not that of a further device. */
static struct gpustat_device *read_device(struct gpustat_pool *pool, struct gpustat_span line,
                                          struct gpustat_sample *sample)
{
    int64_t index = 0;
    if (count_fields(line) < GPU_COLUMN_COUNT || !gpustat_span_number(next_field(&line), &index) ||
        has_index(sample, index))
        return NULL;

    struct gpustat_device *device = gpustat_add_device(pool, sample, index);
    if (!device)
        return NULL;

    struct gpustat_span uuid = next_field(&line);
    device->uuid = gpustat_copy(pool, uuid.at, uuid.length);

    device->power_w = next_reading(&line);
    device->util_pct = next_reading(&line);
    device->mem_used_mib = next_reading(&line);
    device->mem_total_mib = next_reading(&line);
    device->mig = gpustat_span_is(next_field(&line), "Enabled");

    struct gpustat_span name = gpustat_span_trim(line);
    device->name = gpustat_copy(pool, name.at, name.length);

    return device;
}

/* Returns the first line that is not data, or one on a lost GPU. A lost GPU shows either in its own
 * row, or in a line of prose among the rows of the others. */
static struct gpustat_span read_devices(struct gpustat_pool *pool, struct gpustat_span text,
                                        struct gpustat_sample *sample)
{
    static const char lost[] = "a GPU is lost";
    struct gpustat_span complaint = gpustat_span_of("");

    for (struct gpustat_span line; gpustat_next_line(&text, &line);) {
        struct gpustat_device *device = read_device(pool, line, sample);
        bool is_lost = says_lost(line);

        if (device && is_lost) {
            sample->trouble = lost;
            device->processes = GPUSTAT_NOT_KNOWN;
        } else if (is_lost) {
            sample->trouble = gpustat_quote_complaint(pool, lost, line);
            complaint = line;
        } else if (!device && complaint.length == 0) {
            complaint = line;
        }
    }
    return complaint;
}

static void read_process(struct gpustat_pool *pool, struct gpustat_span line,
                         struct gpustat_sample *sample)
{
    if (count_fields(line) != PROCESS_COLUMN_COUNT)
        return;

    size_t device = find_device(sample, next_field(&line));
    struct gpustat_span field = next_field(&line);

    /* A pid may be withheld, as "[N/A]". Anything else with one comma is prose. */
    int64_t pid = 0;
    if (gpustat_span_number(field, &pid))
        gpustat_list_process(pool, sample, device, pid);
    else if (device != GPUSTAT_UNLISTED_DEVICE || gpustat_complaint_has(field, "["))
        gpustat_list_process(pool, sample, device, GPUSTAT_NOT_KNOWN);
}

/* NULL if there is no nvidia-smi. */
static const char *explain_no_devices(struct gpustat_pool *pool, int64_t status,
                                      struct gpustat_span complaint)
{
    if (status == EXIT_NOT_FOUND || status == EXIT_CANNOT_RUN)
        return NULL;

    if (says_forbidden(complaint))
        return "no GPU is visible: the probe may not open them, by a cgroup or by their files' "
               "modes";

    /* One device without a handle makes nvidia-smi give up on them all. */
    bool failed_silently = status == EXIT_INTERNAL && complaint.length == 0;
    if (says_lost(complaint) || status == EXIT_OFF_THE_BUS || failed_silently)
        return gpustat_quote_complaint(pool, "a GPU is lost or has failed", complaint);

    if (status == EXIT_NO_DEVICES || gpustat_complaint_has(complaint, "No devices were found"))
        return GPUSTAT_NONE_VISIBLE;

    if (complaint.length == 0)
        return "driver error: no GPU is listed";

    return gpustat_quote_complaint(pool, "driver error", complaint);
}

static struct gpustat_sample read_answer(struct gpustat_pool *pool,
                                         const struct gpustat_answer *answer)
{
    struct gpustat_sample sample = {0};
    struct gpustat_span complaint = read_devices(pool, answer->gpus.text, &sample);

    if (sample.device_count == 0)
        sample.failure = explain_no_devices(pool, answer->gpus.status, complaint);
    else if (answer->gpus.status != 0 && !sample.trouble)
        sample.trouble = gpustat_quote_complaint(pool, "driver error", complaint);

    struct gpustat_span text = answer->processes.text;
    for (struct gpustat_span line; gpustat_next_line(&text, &line);)
        read_process(pool, line, &sample);

    /* A lost GPU fails the second query too, though the other GPUs' processes are listed. */
    sample.has_processes = answer->processes.status == 0 || sample.processes.count > 0;
    return sample;
}

const struct gpustat_vendor gpustat_nvidia = {
    .name = "nvidia",
    .is_present = "command -v nvidia-smi >/dev/null",
    .gpus = GPUSTAT_TIMED "nvidia-smi --query-gpu=" GPU_COLUMNS AS_CSV,
    .processes = GPUSTAT_TIMED "nvidia-smi --query-compute-apps=" PROCESS_COLUMNS AS_CSV,
    .read = read_answer,
};
