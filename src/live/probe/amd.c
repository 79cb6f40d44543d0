/* AMD's GPUs, from the amdgpu driver's own files. grep prints each as "PATH:VALUE".
 *
 * The readings are the cards'. Which of them are GPUs to compute on, and in which order, is told by
 * the topology of KFD, the driver's compute half: ROCm numbers devices by it, and a device cgroup
 * hides its entries as it hides the devices. */
#include "vendor.h"

#include <math.h>
#include <stdlib.h>

#define CARDS "/sys/class/drm/card"
#define AGENTS "/sys/class/kfd/kfd/topology/nodes/"
#define PROCESSES "/sys/class/kfd/kfd/proc/"

#define CARD_FILES                                                                                 \
    "$d/gpu_busy_percent $d/mem_info_vram_used $d/mem_info_vram_total $d/product_name "            \
    "$d/unique_id $d/device $d/current_compute_partition $d/drm/renderD*/dev "                     \
    "$d/hwmon/*/power1_average $d/hwmon/*/power1_input"

#define MIB 1048576.0
#define MICRO 1e6

/* The PCI ids of the MI250X and the MI250. */
#define TWO_DIE_MODELS "0x7408,0x740c"

/* A card, or one die of a card that has two. */
struct card {
    int64_t number; /* first, for sorting */
    int64_t render_minor;
    const char *model, *product;
    bool has_readings; /* other makers' cards have some of the files too */
    struct gpustat_device device;
};

/* An entry of KFD's topology. */
struct agent {
    int64_t number; /* first, for sorting */
    int64_t gpu_id; /* 0 for a CPU */
    int64_t render_minor;
};

struct files {
    struct gpustat_pool *pool;
    size_t card_count, agent_count;
    struct card *cards;
    struct agent *agents;
};

/* Takes "PREFIX7/" off the line. */
static bool skip_folder(struct gpustat_span *line, const char *prefix, int64_t *number)
{
    struct gpustat_span rest = *line;
    if (!gpustat_span_skip(&rest, prefix) || !gpustat_span_digits(&rest, number) ||
        !gpustat_span_skip(&rest, "/"))
        return false;

    *line = rest;
    return true;
}

static double reading_of(struct gpustat_span value, double unit)
{
    int64_t number = 0;
    return gpustat_span_number(value, &number) ? (double)number / unit : NAN;
}

/* NULL if there are too many. */
static struct card *card_numbered(struct files *files, int64_t number)
{
    for (size_t i = 0; i < files->card_count; i++)
        if (files->cards[i].number == number)
            return &files->cards[i];
    if (files->card_count == GPUSTAT_MAX_DEVICES)
        return NULL;

    struct card *card = GPUSTAT_APPEND(files->pool, files->cards, files->card_count);
    *card = (struct card){.number = number, .device = gpustat_unread_device()};
    return card;
}

static struct agent *agent_numbered(struct files *files, int64_t number)
{
    for (size_t i = 0; i < files->agent_count; i++)
        if (files->agents[i].number == number)
            return &files->agents[i];
    if (files->agent_count == GPUSTAT_MAX_DEVICES)
        return NULL;

    struct agent *agent = GPUSTAT_APPEND(files->pool, files->agents, files->agent_count);
    *agent = (struct agent){.number = number};
    return agent;
}

/* A card has the average, the momentary value, or both. One that is at work never draws nothing. */
static void read_power(struct gpustat_device *device, struct gpustat_span file,
                       struct gpustat_span value)
{
    double watts = reading_of(value, MICRO);

    if (watts > 0 && (isnan(device->power_w) || gpustat_complaint_has(file, "average")))
        device->power_w = watts;
}

static void read_card_file(struct gpustat_pool *pool, struct card *card, struct gpustat_span value)
{
    struct gpustat_device *device = &card->device;
    struct gpustat_span file = gpustat_span_of("");
    gpustat_span_next(&value, ':', &file);

    if (gpustat_span_is(file, "gpu_busy_percent"))
        device->util_pct = reading_of(value, 1);
    else if (gpustat_span_is(file, "mem_info_vram_used"))
        device->mem_used_mib = reading_of(value, MIB);
    else if (gpustat_span_is(file, "mem_info_vram_total"))
        device->mem_total_mib = reading_of(value, MIB);
    else if (gpustat_span_skip(&file, "hwmon/"))
        read_power(device, file, value);
    else if (gpustat_span_is(file, "current_compute_partition"))
        device->mig = gpustat_commas_have("DPX,TPX,QPX,CPX", value);
    else if (gpustat_span_is(file, "unique_id"))
        device->uuid = gpustat_print(pool, "GPU-%.*s", GPUSTAT_SPAN_ARGS(value));
    else if (gpustat_span_is(file, "product_name") && value.length)
        card->product = gpustat_copy(pool, value.at, value.length);
    else if (gpustat_span_is(file, "device"))
        card->model = gpustat_copy(pool, value.at, value.length);
    else
        skip_folder(&file, "drm/renderD", &card->render_minor);

    card->has_readings = !isnan(device->util_pct) || !isnan(device->mem_total_mib);
}

static void read_agent_file(struct agent *agent, struct gpustat_span line)
{
    if (gpustat_span_skip(&line, "gpu_id:"))
        gpustat_span_number(line, &agent->gpu_id);
    else if (gpustat_span_skip(&line, "properties:drm_render_minor "))
        gpustat_span_number(line, &agent->render_minor);
}

static void read_files(struct files *files, struct gpustat_span text)
{
    for (struct gpustat_span line; gpustat_next_line(&text, &line);) {
        int64_t number = 0;

        if (skip_folder(&line, AGENTS, &number)) {
            struct agent *agent = agent_numbered(files, number);
            if (agent)
                read_agent_file(agent, line);
        } else if (skip_folder(&line, CARDS, &number) && gpustat_span_skip(&line, "device/")) {
            struct card *card = card_numbered(files, number);
            if (card)
                read_card_file(files->pool, card, line);
        }
    }

    /* The shell puts 10 before 2. */
    if (files->card_count)
        qsort(files->cards, files->card_count, sizeof *files->cards, gpustat_compare_int64);
    if (files->agent_count)
        qsort(files->agents, files->agent_count, sizeof *files->agents, gpustat_compare_int64);
}

static bool is_die(const struct card *card)
{
    return gpustat_commas_have(TWO_DIE_MODELS, gpustat_span_of(card->model));
}

/* The first die of a card reports the power of both, and the second none. */
static void share_power(struct files *files)
{
    for (size_t i = 0; i < files->card_count; i++) {
        struct card *first = &files->cards[i];
        if (!is_die(first) || first->device.card)
            continue;

        struct card *second = first + 1;
        if (i + 1 < files->card_count && is_die(second) && !isnan(first->device.power_w) &&
            isnan(second->device.power_w)) {
            first->device.power_w = second->device.power_w = first->device.power_w / 2;
            first->device.card = second->device.card = (int64_t)i + 1;
        } else {
            first->device.power_w = NAN;
        }
    }
}

/* `card` is NULL for a partition of a card, which has no files of its own. */
static void add_gpu(struct gpustat_pool *pool, struct gpustat_sample *sample,
                    const struct card *card)
{
    int64_t index = (int64_t)sample->device_count;
    struct gpustat_device *device = gpustat_add_device(pool, sample, index);
    if (!device)
        return;

    if (card)
        *device = card->device;
    device->index = index;

    device->name = "AMD GPU";
    if (card && card->product)
        device->name = card->product;
    else if (card && card->model)
        device->name = gpustat_print(pool, "AMD GPU %s", card->model);
}

static const struct card *card_of(const struct files *files, const struct agent *agent)
{
    for (size_t i = 0; agent->render_minor && i < files->card_count; i++)
        if (files->cards[i].render_minor == agent->render_minor)
            return &files->cards[i];
    return NULL;
}

/* Returns the device's position, for a GPU's id. */
static size_t device_of(const struct files *files, int64_t gpu_id)
{
    size_t position = 0;

    for (size_t i = 0; gpu_id && i < files->agent_count; i++) {
        if (files->agents[i].gpu_id == gpu_id)
            return position;
        if (files->agents[i].gpu_id)
            position++;
    }
    return GPUSTAT_UNLISTED_DEVICE;
}

/* A process has a file for each GPU that it may open, and memory on those that it uses. */
static void read_processes(const struct files *files, struct gpustat_span text,
                           struct gpustat_sample *sample)
{
    for (struct gpustat_span line; gpustat_next_line(&text, &line);) {
        int64_t pid = 0;
        int64_t gpu_id = 0;
        if (!skip_folder(&line, PROCESSES, &pid) || !gpustat_span_skip(&line, "vram_") ||
            !gpustat_span_digits(&line, &gpu_id) || gpustat_span_is(line, ":0"))
            continue;

        size_t device = device_of(files, gpu_id);
        if (device < sample->device_count)
            gpustat_list_process(files->pool, sample, device, pid);
    }
}

static struct gpustat_sample read_answer(struct gpustat_pool *pool,
                                         const struct gpustat_answer *answer)
{
    struct files files = {.pool = pool};
    read_files(&files, answer->gpus.text);
    share_power(&files);

    struct gpustat_sample sample = {.has_processes = files.agent_count > 0};
    for (size_t i = 0; i < files.agent_count; i++)
        if (files.agents[i].gpu_id)
            add_gpu(pool, &sample, card_of(&files, &files.agents[i]));

    for (size_t i = 0; i < files.card_count; i++) {
        if (files.cards[i].has_readings && files.agent_count == 0)
            add_gpu(pool, &sample, &files.cards[i]);
        else if (files.cards[i].has_readings && sample.device_count == 0)
            sample.failure = GPUSTAT_NONE_VISIBLE;
    }

    read_processes(&files, answer->processes.text, &sample);
    return sample;
}

const struct gpustat_vendor gpustat_amd = {
    .name = "amd",
    .is_present = "set -- " CARDS "*/device/mem_info_vram_total; [ -e \"$1\" ]",
    .gpus = "d=" CARDS "*/device; grep -sH drm_render_minor " AGENTS "*/properties; " GPUSTAT_TIMED
            "grep -sH . " AGENTS "*/gpu_id " CARD_FILES,
    .processes = GPUSTAT_TIMED "grep -sHvx 0 " PROCESSES "*/vram_*",
    .read = read_answer,
};
