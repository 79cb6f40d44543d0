/* One grammar covers node, job and TRES text:
 *
 *     [gres:|gres/]NAME[:TYPE][:no_consume][(:|=)COUNT[K|M|G|T|P]][(DETAIL)]
 */
#include "gpustat/gres.h"

#include "gpustat/hostlist.h"

#include <string.h>

/* Far above any real count, and low enough that no sum of counts overflows. */
#define MAX_COUNT ((int64_t)1 << 30)

/* Takes the text up to the next comma outside brackets. */
static bool take_entry(struct gpustat_span *rest, struct gpustat_span *entry)
{
    bool inside = false;
    size_t length = 0;
    for (; length < rest->length && (inside || rest->at[length] != ','); length++) {
        char c = rest->at[length];
        if (c == '(' || c == ')') {
            if (inside == (c == '('))
                return false;
            inside = !inside;
        }
    }
    *entry = (struct gpustat_span){rest->at, length};
    length += length < rest->length;
    *rest = (struct gpustat_span){rest->at + length, rest->length - length};
    return !inside;
}

/* Takes a name, type or count: everything up to the next piece of punctuation. */
static struct gpustat_span take_word(struct gpustat_span *rest)
{
    struct gpustat_span word = {rest->at, 0};
    for (; word.length < rest->length; word.length++) {
        char c = rest->at[word.length];
        if (c == ':' || c == '=' || c == '(')
            break;
    }
    *rest = (struct gpustat_span){rest->at + word.length, rest->length - word.length};
    return word;
}

static bool is_resource_name(struct gpustat_span name)
{
    for (size_t i = 0; i < name.length; i++) {
        unsigned char c = (unsigned char)name.at[i];
        if (!(((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || (c >= '0' && c <= '9') || c >= 0x80 ||
              (c && strchr("_-./+@", c))))
            return false;
    }
    return name.length > 0;
}

/* Whether the word is digits with at most a suffix. Too large a value is stored as -1. */
static bool is_count(struct gpustat_span word, int64_t *count)
{
    static const char suffixes[] = {'K', 'M', 'G', 'T', 'P'};
    size_t digits = 0;
    while (digits < word.length && word.at[digits] >= '0' && word.at[digits] <= '9')
        digits++;
    const char *suffix = word.length == digits + 1
                             ? memchr(suffixes, word.at[digits] & ~0x20, sizeof suffixes)
                             : NULL;
    if (digits == 0 || (word.length > digits && !suffix))
        return false;
    int shift = suffix ? 10 * (int)(suffix - suffixes + 1) : 0;
    bool fits = gpustat_span_digits(&word, count) && *count <= MAX_COUNT >> shift;
    *count = fits ? *count << shift : -1;
    return true;
}

/* The devices with shares in use, or -1. "-/4" is a device that a GPU job holds whole. */
static int64_t count_busy(struct gpustat_span pairs)
{
    int64_t busy = 0;
    for (struct gpustat_span pair; gpustat_span_next(&pairs, ',', &pair);) {
        int64_t used = 0, present = 0;
        if ((!gpustat_span_skip(&pair, "-") && !gpustat_span_digits(&pair, &used)) ||
            !gpustat_span_skip(&pair, "/") || !gpustat_span_number(pair, &present))
            return -1;
        busy += used > 0;
    }
    return busy;
}

static bool read_detail(struct gpustat_span detail, bool has_count, struct gpustat_gres *entry)
{
    if (gpustat_span_skip(&detail, "IDX:")) {
        if (!gpustat_span_is(detail, "N/A"))
            entry->indices = detail;
        entry->devices = gpustat_range_count(entry->indices);
        if (!has_count)
            entry->count = entry->devices;
        return true;
    }
    if (gpustat_span_skip(&detail, "CNT:"))
        return is_count(detail, &entry->count);
    if (gpustat_span_skip(&detail, "S:"))
        return true;
    entry->pairs = detail;
    entry->devices = count_busy(detail);
    return entry->kind != GPUSTAT_GRES_GPU && has_count && detail.length && entry->devices >= 0;
}

/* Reads what follows the name. */
static bool read_entry(struct gpustat_span rest, struct gpustat_gres *entry)
{
    bool has_count = false, has_type = gpustat_span_skip(&rest, ":(null)");
    while (!has_count && gpustat_span_skip(&rest, ":")) {
        struct gpustat_span word = take_word(&rest);
        /* Digits are a type, as in gpu:3090:5, when a count is still to come. */
        bool last = rest.length == 0 || rest.at[0] == '(';
        if (last && is_count(word, &entry->count)) {
            has_count = true;
        } else if (gpustat_span_is(word, "no_consume")) {
            entry->no_consume = true;
        } else if (has_type || word.length == 0 || word.at[0] == '-') {
            return false;
        } else {
            has_type = true;
            entry->type = word;
        }
    }
    if (gpustat_span_skip(&rest, "=")) {
        if (!is_count(take_word(&rest), &entry->count))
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

int gpustat_gres_next(struct gpustat_span *rest, struct gpustat_gres *entry)
{
    static const char *const names[] = {"gpu", "shard", "mps"};
    while (rest->length) {
        struct gpustat_span text;
        if (!take_entry(rest, &text))
            return -1;
        if (text.length == 0 || gpustat_span_is(text, "(null)"))
            continue;
        if (!gpustat_span_skip(&text, "gres:"))
            gpustat_span_skip(&text, "gres/");
        struct gpustat_span name = take_word(&text);
        for (size_t kind = 0; kind < GPUSTAT_COUNT(names); kind++)
            if (gpustat_span_is(name, names[kind])) {
                *entry = (struct gpustat_gres){
                    (enum gpustat_gres_kind)kind, {"", 0}, {"", 0}, {"", 0}, 1, -1, false};
                return read_entry(text, entry) ? 1 : -1;
            }
        if (!is_resource_name(name))
            return -1;
    }
    return 0;
}

int64_t gpustat_tres_gpus(struct gpustat_span text)
{
    int64_t typed = 0, untyped = 0;
    struct gpustat_gres entry;
    int found = 0;
    while ((found = gpustat_gres_next(&text, &entry)) > 0)
        if (entry.kind == GPUSTAT_GRES_GPU)
            *(entry.type.length ? &typed : &untyped) += entry.count;
    return found < 0 ? -1 : gpustat_max(typed, untyped);
}
