/* Judges a host's answer: how much of it can be trusted, and why anything is missing. */
#include "complaint.h"
#include "nvidia_smi.h"

/* nvidia-smi's exit statuses. */
#define EXIT_NO_DEVICES 6
#define EXIT_OFF_THE_BUS 15
#define EXIT_INTERNAL 255

/* The shell's. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

/* The first line that has the words, or an empty one. */
static struct gpustat_span line_with(struct gpustat_span text, const char *words)
{
    struct gpustat_span line;

    while (gpustat_span_next(&text, '\n', &line))
        if (gpustat_complaint_has(line, words))
            return gpustat_span_trim(line);

    return gpustat_span_of("");
}

/* The last line that is not blank, or an empty one. */
static struct gpustat_span last_line(struct gpustat_span text)
{
    struct gpustat_span last = gpustat_span_of("");
    struct gpustat_span line;

    while (gpustat_span_next(&text, '\n', &line)) {
        line = gpustat_span_trim(line);
        if (line.length)
            last = line;
    }

    return last;
}

/* Why the command never ran, from what ssh and the login said. */
static const char *explain_silence(struct gpustat_pool *pool, struct gpustat_span out,
                                   struct gpustat_span err)
{
    /* The more telling come first, since one refusal may print several. */
    static const struct {
        const char *words;
        const char *cause;
    } signs[] = {
        {.words = "pam_slurm_adopt", .cause = "refused by pam_slurm_adopt"},
        {.words = "you have no active jobs", .cause = "refused by pam_slurm_adopt"},
        {.words = "Host key verification failed", .cause = "unreachable"},
        {.words = "Permission denied", .cause = "login refused"},
        {.words = "Connection timed out", .cause = "timed out"},
    };

    for (size_t i = 0; i < GPUSTAT_COUNT(signs); i++) {
        struct gpustat_span line = line_with(err, signs[i].words);
        if (line.length == 0)
            line = line_with(out, signs[i].words);

        if (line.length)
            return gpustat_quote_complaint(pool, signs[i].cause, line);
    }

    struct gpustat_span complaint = last_line(err);
    if (complaint.length == 0 && out.length)
        return "the login did not run the query";

    return gpustat_quote_complaint(pool, "unreachable", complaint);
}

/* Why a command that ran gave no list of GPUs. */
static const char *explain_no_devices(struct gpustat_pool *pool,
                                      const struct gpustat_probe_transcript *transcript)
{
    int64_t status = transcript->gpus_status;
    struct gpustat_span complaint = transcript->complaint;

    if (status == EXIT_NOT_FOUND || status == EXIT_CANNOT_RUN)
        return "no nvidia-smi";

    if (transcript->section == GPUSTAT_PROBE_GPUS)
        return "unreachable: the connection ended early";

    if (gpustat_says_forbidden(complaint))
        return "no GPU is visible: the ssh login may not open them, by a cgroup or by their files' "
               "modes";

    /* One device without a handle makes nvidia-smi give up on them all. */
    bool failed_silently = status == EXIT_INTERNAL && complaint.length == 0;
    if (gpustat_says_lost(complaint) || status == EXIT_OFF_THE_BUS || failed_silently)
        return gpustat_quote_complaint(pool, "a GPU is lost or has failed", complaint);

    if (status == EXIT_NO_DEVICES || gpustat_complaint_has(complaint, "No devices were found"))
        return "no GPU is visible: the ssh login is in a cgroup without any, or the host has none";

    if (complaint.length == 0)
        return "driver error: no GPU is listed";

    return gpustat_quote_complaint(pool, "driver error", complaint);
}

/* Drops whatever was read: a list of GPUs that is cut short would pass for a smaller host. */
static void fail_host(struct gpustat_host *host, const char *failure)
{
    host->failure = failure;
    host->trouble = NULL;
    host->processes = -1;
    host->device_count = 0;
    host->devices = NULL;
}

/* The first trouble stands, since it is likely to be the cause of any other. */
static void note_trouble(struct gpustat_pool *pool, struct gpustat_host *host, const char *cause,
                         struct gpustat_span complaint)
{
    if (!host->trouble)
        host->trouble = gpustat_quote_complaint(pool, cause, complaint);
}

static bool has_process_list(const struct gpustat_probe_transcript *transcript,
                             const struct gpustat_host *host)
{
    if (transcript->section != GPUSTAT_PROBE_END)
        return false;

    /* A lost GPU fails the second query too, though the other GPUs' processes are listed. */
    return transcript->processes_status == 0 || host->processes > 0;
}

static void forget_processes(struct gpustat_host *host)
{
    host->processes = -1;
    for (size_t i = 0; i < host->device_count; i++)
        host->devices[i].processes = -1;
}

/* A process on an unlisted device may really be on any GPU that seems to have none. */
static void doubt_empty_devices(struct gpustat_host *host)
{
    for (size_t i = 0; i < host->device_count; i++)
        if (host->devices[i].processes == 0)
            host->devices[i].processes = -1;
}

void gpustat_read_probe(struct gpustat_pool *pool, struct gpustat_span out, struct gpustat_span err,
                        const char *failure, struct gpustat_host *host)
{
    struct gpustat_probe_transcript transcript = gpustat_read_nvidia_smi(pool, out, host);
    host->logged_in = transcript.section != GPUSTAT_PROBE_BANNER;

    bool has_gpu_list = transcript.section > GPUSTAT_PROBE_GPUS && host->device_count > 0;
    if (!has_gpu_list) {
        if (failure)
            fail_host(host, failure);
        else if (host->logged_in)
            fail_host(host, explain_no_devices(pool, &transcript));
        else
            fail_host(host, explain_silence(pool, out, err));
        return;
    }

    if (transcript.gpus_status != 0)
        note_trouble(pool, host, "driver error", transcript.complaint);

    if (!has_process_list(&transcript, host)) {
        note_trouble(pool, host, "no list of processes", gpustat_span_of(failure));
        forget_processes(host);
    } else if (transcript.has_stray_process) {
        doubt_empty_devices(host);
    }
}
