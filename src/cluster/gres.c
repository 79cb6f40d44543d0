/* Reads Slurm's GRES text. One grammar covers that of nodes, jobs and TRES lists:
 *
 *     [gres:|gres/]NAME[:TYPE][:no_consume][(:|=)COUNT[K|M|G|T|P]][(DETAIL)]
 *
 * Every release's spelling is taken from any release, as -M and upgrades mix them. */
#include "gres.h"

#include "util/hostlist.h"

#include <string.h>

/* Far above any real count, and low enough that no sum of counts overflows. */
#define MAX_COUNT ((int64_t)1 << 30)
#define BITS_PER_SUFFIX 10
#define FIRST_NON_ASCII 0x80

static struct gpustat_span take_bytes(struct gpustat_span *rest, size_t length)
{
    struct gpustat_span taken = {.at = rest->at, .length = length};

    rest->at += length;
    rest->length -= length;
    return taken;
}

/* Takes the text up to the next comma outside brackets. False if its brackets do not pair up. */
static bool take_entry(struct gpustat_span *rest, struct gpustat_span *entry)
{
    bool in_brackets = false;
    size_t length = 0;

    for (; length < rest->length; length++) {
        char byte = rest->at[length];
        if (byte == ',' && !in_brackets)
            break;

        if (byte == '(') {
            if (in_brackets)
                return false;
            in_brackets = true;
        } else if (byte == ')') {
            if (!in_brackets)
                return false;
            in_brackets = false;
        }
    }

    *entry = take_bytes(rest, length);
    if (rest->length)
        take_bytes(rest, 1);
    return !in_brackets;
}

/* Takes a name, type or count: everything up to the next piece of punctuation. */
static struct gpustat_span take_word(struct gpustat_span *rest)
{
    size_t length = 0;

    for (; length < rest->length; length++) {
        char byte = rest->at[length];
        if (byte == ':' || byte == '=' || byte == '(')
            break;
    }
    return take_bytes(rest, length);
}

/* These two do not ask <ctype.h>, whose answers depend on the locale. */
static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_name_byte(char byte)
{
    bool is_letter = (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
    if (is_letter || is_digit(byte) || (unsigned char)byte >= FIRST_NON_ASCII)
        return true;

    return byte != '\0' && strchr("_-./+@", byte);
}

/* Tells a site's other resources, which are passed over, from text that is not GRES at all. */
static bool is_resource_name(struct gpustat_span name)
{
    for (size_t i = 0; i < name.length; i++)
        if (!is_name_byte(name.at[i]))
            return false;
    return name.length > 0;
}

/* Slurm writes any exact multiple of 1024 with a suffix: 1024 shards are "1K". Returns the power of
 * two that the suffix stands for, or -1 if the text is not one. */
static int shift_of_suffix(struct gpustat_span suffix)
{
    static const char upper[] = "KMGTP";
    static const char lower[] = "kmgtp";

    if (suffix.length == 0)
        return 0;
    if (suffix.length > 1)
        return -1;

    for (int i = 0; upper[i]; i++)
        if (suffix.at[0] == upper[i] || suffix.at[0] == lower[i])
            return (i + 1) * BITS_PER_SUFFIX;
    return -1;
}

/* Whether the word is digits with at most a suffix. Too large a value is stored as -1. */
static bool read_count(struct gpustat_span word, int64_t *count)
{
    size_t length = 0;
    while (length < word.length && is_digit(word.at[length]))
        length++;

    struct gpustat_span digits = take_bytes(&word, length);
    int shift = shift_of_suffix(word);
    if (digits.length == 0 || shift < 0)
        return false;

    int64_t number = 0;
    if (gpustat_span_digits(&digits, &number) && number <= MAX_COUNT >> shift)
        *count = number << shift;
    else
        *count = -1;
    return true;
}

/* Reads "2/4", the shares used and present on one device. From 26.05, "-/4" is a device that a GPU
 * job holds whole; the gpu entry has that one already. */
static bool read_pair(struct gpustat_span pair, int64_t *used)
{
    *used = 0;
    if (!gpustat_span_skip(&pair, "-") && !gpustat_span_digits(&pair, used))
        return false;

    int64_t present = 0;
    return gpustat_span_skip(&pair, "/") && gpustat_span_number(pair, &present);
}

/* The devices with shares in use, or -1. */
static int64_t count_busy(struct gpustat_span pairs)
{
    struct gpustat_span pair;
    int64_t busy = 0;

    while (gpustat_span_next(&pairs, ',', &pair)) {
        int64_t used = 0;
        if (!read_pair(pair, &used))
            return -1;
        if (used > 0)
            busy++;
    }
    return busy;
}

/* Reads what stands between the brackets. */
static bool read_detail(struct gpustat_span detail, bool has_count, struct gpustat_gres *entry)
{
    /* Slurm cuts a long list of indices, so they give the count only where there is no other. */
    if (gpustat_span_skip(&detail, "IDX:")) {
        if (!gpustat_span_is(detail, "N/A"))
            entry->indices = detail;

        entry->devices = gpustat_range_count(entry->indices);
        if (!has_count)
            entry->count = entry->devices;
        return true;
    }

    /* What a job holds of a GRES that has only a count. */
    if (gpustat_span_skip(&detail, "CNT:"))
        return read_count(detail, &entry->count);

    /* The sockets that a node's devices are near. */
    if (gpustat_span_skip(&detail, "S:"))
        return true;

    /* That leaves the pairs that follow a count of shares, from 23.11. */
    if (entry->kind == GPUSTAT_GRES_GPU || !has_count || detail.length == 0)
        return false;

    entry->pairs = detail;
    entry->devices = count_busy(detail);
    return entry->devices >= 0;
}

/* Reads the words that each follow a colon: a type, no_consume and a count, all optional. */
static bool read_words(struct gpustat_span *rest, struct gpustat_gres *entry, bool *has_count)
{
    /* Up to 25.11, an untyped GPU with Cores= has this in place of a type. */
    bool has_type = gpustat_span_skip(rest, ":(null)");

    while (gpustat_span_skip(rest, ":")) {
        struct gpustat_span word = take_word(rest);

        /* Digits are a type, as in gpu:3090:5, when a count is still to come. */
        bool is_last = rest->length == 0 || rest->at[0] == '(';
        if (is_last && read_count(word, &entry->count)) {
            *has_count = true;
            return true;
        }

        if (gpustat_span_is(word, "no_consume")) {
            entry->no_consume = true;
            continue;
        }

        if (has_type || word.length == 0 || word.at[0] == '-')
            return false;
        has_type = true;
        entry->type = word;
    }
    return true;
}

/* Reads what follows the name. */
static bool read_entry(struct gpustat_span rest, enum gpustat_gres_kind kind,
                       struct gpustat_gres *entry)
{
    const struct gpustat_span empty = {.at = "", .length = 0};
    *entry = (struct gpustat_gres){
        .kind = kind,
        .type = empty,
        .indices = empty,
        .pairs = empty,
        .count = 1, /* what Slurm means by no count */
        .devices = -1,
    };

    bool has_count = false;
    if (!read_words(&rest, entry, &has_count))
        return false;

    if (gpustat_span_skip(&rest, "=")) {
        if (!read_count(take_word(&rest), &entry->count))
            return false;
        has_count = true;
    }

    if (gpustat_span_skip(&rest, "(")) {
        struct gpustat_span detail;
        if (!gpustat_span_next(&rest, ')', &detail) || !read_detail(detail, has_count, entry))
            return false;
    }

    return rest.length == 0 && entry->count >= 0 && entry->count <= MAX_COUNT;
}

/* The name must match whole: gpuutil and gpumem are not GPUs. */
static bool find_kind(struct gpustat_span name, enum gpustat_gres_kind *kind)
{
    if (gpustat_span_is(name, "gpu"))
        *kind = GPUSTAT_GRES_GPU;
    else if (gpustat_span_is(name, "shard"))
        *kind = GPUSTAT_GRES_SHARD;
    else if (gpustat_span_is(name, "mps"))
        *kind = GPUSTAT_GRES_MPS;
    else
        return false;
    return true;
}

int gpustat_gres_next(struct gpustat_span *rest, struct gpustat_gres *entry)
{
    while (rest->length) {
        struct gpustat_span text;
        if (!take_entry(rest, &text))
            return -1;
        if (text.length == 0 || gpustat_span_is(text, "(null)"))
            continue;

        /* A job's request has the first up to 23.02, and the second from 23.11. */
        if (!gpustat_span_skip(&text, "gres:"))
            gpustat_span_skip(&text, "gres/");

        struct gpustat_span name = take_word(&text);
        enum gpustat_gres_kind kind = GPUSTAT_GRES_GPU;
        if (find_kind(name, &kind))
            return read_entry(text, kind, entry) ? 1 : -1;

        if (!is_resource_name(name))
            return -1;
    }
    return 0;
}

int64_t gpustat_tres_gpus(struct gpustat_span text)
{
    int64_t typed = 0;
    int64_t untyped = 0;
    struct gpustat_gres entry;
    int found = 0;

    while ((found = gpustat_gres_next(&text, &entry)) > 0) {
        if (entry.kind != GPUSTAT_GRES_GPU)
            continue;

        if (entry.type.length)
            typed += entry.count;
        else
            untyped += entry.count;
    }
    if (found < 0)
        return -1;

    /* The untyped entry is the total, but a site may track some types and not gres/gpu itself. */
    return gpustat_max(typed, untyped);
}
