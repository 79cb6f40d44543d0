/* Carries the project's texts, lists and times into jansson's values, and values into text. */
#include "json.h"

#include "units.h"
#include "unwind.h"

#include <string.h>
#include <time.h>

/* With jansson's 17 digits, 71.3 would be written as 71.299999999999997. */
#define REAL_DIGITS 14

/* Releases the buffer. */
static json_t *string_from(struct gpustat_buffer *text)
{
    json_t *value = NULL;
    value = json_string(gpustat_buffer_text(text));

    gpustat_buffer_release(text);
    return value;
}

json_t *gpustat_json_text(const char *text)
{
    if (!text)
        return json_null();

    json_t *value = json_string(text);
    if (value)
        return value;

    /* jansson refuses invalid UTF-8. */
    struct gpustat_buffer valid = {0};
    gpustat_put_safe(&valid, text, GPUSTAT_KEEP_CONTROLS);
    return string_from(&valid);
}

json_t *gpustat_json_list(const struct gpustat_list *list)
{
    json_t *array = json_array();

    for (size_t i = 0; i < list->count; i++) {
        json_t *item = gpustat_json_text(list->items[i]);
        if (json_array_append_new(array, item) < 0) {
            json_decref(array);
            return NULL;
        }
    }
    return array;
}

json_t *gpustat_json_time(int64_t time)
{
    struct gpustat_buffer text = {0};

    gpustat_put_time(&text, time, GPUSTAT_UTC);
    return string_from(&text);
}

static int append(const char *bytes, size_t length, void *out)
{
    gpustat_put_bytes(out, bytes, length);
    return 0;
}

void gpustat_put_json(struct gpustat_buffer *out, json_t *value, size_t flags)
{
    /* ASCII, because a terminal obeys C1 controls, which JSON would leave as they are. */
    flags |= JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(REAL_DIGITS);

    if (!value || json_dump_callback(value, append, out, flags) < 0)
        gpustat_out_of_memory();
    json_decref(value);
}

/* A time without a zone would depend on the reader's. */
bool gpustat_read_utc(const char *text, int64_t *time)
{
    struct tm tm = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%d", &tm) : NULL;
    if (!rest || (*rest != 'T' && *rest != ' '))
        return false;

    rest = strptime(rest + 1, "%H:%M:%S%z", &tm);
    int64_t east = tm.tm_gmtoff;
    int day = tm.tm_mday;

    /* timegm would carry February 30 over into March. */
    *time = timegm(&tm) - east;
    return rest && !*rest && tm.tm_mday == day && *time >= 0;
}

/* Counts the parts of a JSON text without parsing it. */

/* GPUSTAT_JSON_LIMITS says these in words. */
#define MAX_VALUES 12000000
#define MAX_CONTAINERS 1000000

/* The position of the quote that closes the string opened at `start`, or one past the text. */
static size_t end_of_string(struct gpustat_span text, size_t start)
{
    size_t i = start + 1;

    while (i < text.length && text.at[i] != '"') {
        if (text.at[i] == '\\')
            i++;
        i++;
    }
    return i;
}

bool gpustat_json_is_within_limits(struct gpustat_span text)
{
    /* Each part takes at least a byte. */
    if (text.length <= MAX_CONTAINERS)
        return true;

    size_t values = 0;
    size_t containers = 0;

    for (size_t i = 0; i < text.length; i++) {
        char byte = text.at[i];
        if (byte == '"')
            i = end_of_string(text, i);
        else if (byte == ',')
            values++;
        else if (byte == '[' || byte == '{' || byte == ':')
            containers++;

        if (values > MAX_VALUES || containers > MAX_CONTAINERS)
            return false;
    }
    return true;
}
