/* The command that runs on each host, and reading what comes back. Marker lines fence its output
 * off from login banners. */
#include "gpustat/live.h"
#include "gpustat/map.h"

#include <math.h>
#include <string.h>

#define MARK "@slurm-gpustat "
#define CSV " --format=csv,noheader,nounits 2>&1; "
#define MAX_DEVICES 1024
#define MAX_QUOTE 160

/* nvidia-smi's exit statuses, and the shell's. */
#define EXIT_NO_DEVICES 6
#define EXIT_OFF_THE_BUS 15
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_INTERNAL 255

const char *gpustat_probe_command(struct gpustat_pool *pool, double seconds)
{
    /* Through sh and on one line, since the login shell may be csh. The name comes last because it
     * may hold commas. A hung nvidia-smi would outlive its connection, so timeout ends it. */
    return gpustat_print(
        pool,
        "sh -c 't=; command -v timeout >/dev/null && t=\"timeout -s KILL %d\"; "
        "echo; echo " MARK "gpus; "
        "$t nvidia-smi --query-gpu=index,uuid,power.draw,utilization.gpu,memory.used,memory.total,"
        "mig.mode.current,name" CSV "s=$?; echo; echo " MARK "processes $s; [ $s = 137 ] && exit; "
        "$t nvidia-smi --query-compute-apps=gpu_uuid,pid" CSV "s=$?; echo; echo " MARK "end $s'",
        (int)ceil(seconds) + 1);
}

static struct gpustat_span next_field(struct gpustat_span *line)
{
    struct gpustat_span field = {"", 0};
    gpustat_span_next(line, ',', &field);
    return gpustat_span_trim(field);
}

/* "71.30", perhaps with a unit. "[N/A]", "[Not Supported]" and "[GPU is lost]" are unknown. */
static double next_reading(struct gpustat_span *line)
{
    struct gpustat_span field = next_field(line);
    double reading = 0;
    if (!gpustat_span_decimal(&field, &reading) || reading > 1e9)
        return NAN;
    field = gpustat_span_trim(field);
    return field.length == 0 || gpustat_commas_have("W,%,MiB", field) ? reading : NAN;
}

static size_t count_commas(struct gpustat_span line)
{
    size_t count = 0;
    for (size_t i = 0; i < line.length; i++)
        count += line.at[i] == ',';
    return count;
}

static const char *quote(struct gpustat_pool *pool, const char *cause, struct gpustat_span words)
{
    if (words.length == 0)
        return cause;
    words.length = (size_t)gpustat_min((int64_t)words.length, MAX_QUOTE);
    return gpustat_print(pool, "%s: %.*s", cause, GPUSTAT_SPAN_ARGS(words));
}

static bool has(struct gpustat_span text, const char *words)
{
    return text.length && memmem(text.at, text.length, words, strlen(words));
}

static bool is_forbidden(struct gpustat_span line)
{
    return has(line, "Insufficient Permissions") || has(line, "blocked by the operating system");
}

/* "Unknown Error" alone is not among the signs: a healthy GPU gives it for a single reading. */
static bool is_lost(struct gpustat_span line)
{
    return has(line, "GPU is lost") || has(line, "requires reset") ||
           (has(line, "Unable to determine") && !is_forbidden(line));
}

static bool read_device(struct gpustat_pool *pool, struct gpustat_span line,
                        struct gpustat_host *host)
{
    struct gpustat_device device = {0};
    if (count_commas(line) < 7 || !gpustat_span_number(next_field(&line), &device.index) ||
        host->device_count == MAX_DEVICES)
        return false;
    for (size_t i = 0; i < host->device_count; i++)
        if (host->devices[i].index == device.index)
            return false;
    struct gpustat_span uuid = next_field(&line);
    device.uuid = gpustat_copy(pool, uuid.at, uuid.length);
    device.power_w = next_reading(&line);
    device.util_pct = next_reading(&line);
    device.mem_used_mib = next_reading(&line);
    device.mem_total_mib = next_reading(&line);
    device.mig = gpustat_span_is(next_field(&line), "Enabled");
    line = gpustat_span_trim(line);
    device.name = gpustat_copy(pool, line.at, line.length);
    struct gpustat_device *added = GPUSTAT_APPEND(pool, host->devices, host->device_count);
    if (added)
        *added = device;
    return added;
}

struct transcript {
    enum {
        BANNER,
        GPUS,
        PROCESSES,
        END
    } section;
    int64_t gpus_status, processes_status;
    struct gpustat_span
        complaint; /* nvidia-smi's first line that is not data, or one on a lost GPU */
    struct gpustat_map pids;
    bool stray_process; /* on a device that was not listed, as MIG can cause */
};

static void read_process(struct gpustat_pool *pool, struct gpustat_span line, struct transcript *t,
                         struct gpustat_host *host)
{
    if (count_commas(line) != 1)
        return;
    struct gpustat_span uuid = next_field(&line), pid = next_field(&line);
    size_t i = 0;
    while (i < host->device_count && !gpustat_span_is(uuid, host->devices[i].uuid))
        i++;
    int64_t number = 0;
    bool numbered = gpustat_span_number(pid, &number);
    if (i < host->device_count)
        host->devices[i].processes += host->devices[i].processes >= 0;
    else if (numbered || has(pid, "["))
        t->stray_process = true;
    else
        return;
    /* One process may use several GPUs. */
    host->processes += !numbered || !gpustat_map_get(&t->pids, pid);
    gpustat_map_put(pool, &t->pids, pid, host);
}

static void read_line(struct gpustat_pool *pool, struct gpustat_span line, struct transcript *t,
                      struct gpustat_host *host)
{
    if (t->section == BANNER) {
        t->section = gpustat_span_is(line, MARK "gpus") ? GPUS : BANNER;
    } else if (t->section == GPUS && gpustat_span_skip(&line, MARK "processes ")) {
        t->section = PROCESSES;
        gpustat_span_number(line, &t->gpus_status);
    } else if (t->section == GPUS) {
        bool is_device = read_device(pool, line, host);
        if (is_lost(line))
            host->trouble = quote(pool, "a GPU is lost", is_device ? gpustat_span_of("") : line);
        if (is_lost(line) && is_device)
            host->devices[host->device_count - 1].processes = -1;
        if (!is_device && (t->complaint.length == 0 || is_lost(line)))
            t->complaint = line;
    } else if (t->section == PROCESSES && gpustat_span_skip(&line, MARK "end ")) {
        t->section = END;
        gpustat_span_number(line, &t->processes_status);
    } else if (t->section == PROCESSES) {
        read_process(pool, line, t, host);
    }
}

/* Why the command never ran, from what ssh and the login said. */
static const char *explain_silence(struct gpustat_pool *pool, struct gpustat_span out,
                                   struct gpustat_span err)
{
    static const char *const signs[][2] = {
        {"pam_slurm_adopt", "refused by pam_slurm_adopt"},
        {"you have no active jobs", "refused by pam_slurm_adopt"},
        {"Host key verification failed", "unreachable"},
        {"Permission denied", "login refused"},
        {"Connection timed out", "timed out"},
    };
    struct gpustat_span texts[] = {err, out}, line, last = {"", 0};
    for (size_t s = 0; s < GPUSTAT_COUNT(signs); s++)
        for (size_t i = 0; i < GPUSTAT_COUNT(texts); i++)
            for (struct gpustat_span rest = texts[i]; gpustat_span_next(&rest, '\n', &line);)
                if (has(line, signs[s][0]))
                    return quote(pool, signs[s][1], gpustat_span_trim(line));
    while (gpustat_span_next(&err, '\n', &line))
        if (gpustat_span_trim(line).length)
            last = gpustat_span_trim(line);
    return quote(
        pool, last.length || !out.length ? "unreachable" : "the login did not run the query", last);
}

static const char *explain_no_devices(struct gpustat_pool *pool, const struct transcript *t)
{
    if (t->gpus_status == EXIT_NOT_FOUND || t->gpus_status == EXIT_CANNOT_RUN)
        return "no nvidia-smi";
    if (t->section == GPUS)
        return "unreachable: the connection ended early";

    if (is_forbidden(t->complaint))
        return "no GPU is visible: the ssh login may not open them, by a cgroup or by their files' "
               "modes";

    /* One device without a handle makes nvidia-smi give up on them all. */
    if (is_lost(t->complaint) || t->gpus_status == EXIT_OFF_THE_BUS ||
        (t->gpus_status == EXIT_INTERNAL && t->complaint.length == 0))
        return quote(pool, "a GPU is lost or has failed", t->complaint);
    if (t->gpus_status == EXIT_NO_DEVICES || has(t->complaint, "No devices were found"))
        return "no GPU is visible: the ssh login is in a cgroup without any, or the host has none";

    return quote(pool, "driver error",
                 t->complaint.length ? t->complaint : gpustat_span_of("no GPU is listed"));
}

void gpustat_read_probe(struct gpustat_pool *pool, struct gpustat_span out, struct gpustat_span err,
                        const char *failure, struct gpustat_host *host)
{
    struct transcript t = {.section = BANNER};
    host->processes = 0;
    for (struct gpustat_span rest = out, line; gpustat_span_next(&rest, '\n', &line);)
        read_line(pool, gpustat_span_trim(line), &t, host);
    host->logged_in = t.section != BANNER;

    if (t.section < PROCESSES || host->device_count == 0) {
        if (!failure)
            failure = t.section == BANNER ? explain_silence(pool, out, err)
                                          : explain_no_devices(pool, &t);
        host->failure = failure;
        host->trouble = NULL;
        host->processes = -1;
        host->device_count = 0;
        host->devices = NULL;
        return;
    }
    if (t.gpus_status && !host->trouble)
        host->trouble = quote(pool, "driver error", t.complaint);
    /* A lost GPU fails the second query too, though the other GPUs' processes are listed. */
    bool listed = t.section == END && (t.processes_status == 0 || host->processes > 0);
    if (!listed) {
        host->processes = -1;
        if (!host->trouble)
            host->trouble = quote(pool, "no list of processes", gpustat_span_of(failure));
    }
    for (size_t i = 0; i < host->device_count; i++)
        if (!listed || (t.stray_process && host->devices[i].processes == 0))
            host->devices[i].processes = -1;
}
