#include "gpustat/json.h"

#include "gpustat/units.h"

#include <string.h>

json_t *gpustat_json_text(const char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    if (value)
        return value;
    struct gpustat_buffer valid = {0};
    gpustat_put_safe(&valid, text, GPUSTAT_KEEP_CONTROLS);
    value = valid.failed ? NULL : json_string(gpustat_buffer_text(&valid));
    gpustat_buffer_release(&valid);
    return value;
}

json_t *gpustat_json_list(const struct gpustat_list *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        if (json_array_append_new(array, gpustat_json_text(list->items[i])) < 0) {
            json_decref(array);
            return NULL;
        }
    return array;
}

json_t *gpustat_json_time(int64_t time)
{
    struct gpustat_buffer text = {0};
    gpustat_put_time(&text, time, GPUSTAT_UTC);
    json_t *value = text.failed ? NULL : json_string(gpustat_buffer_text(&text));
    gpustat_buffer_release(&text);
    return value;
}

static int append(const char *bytes, size_t length, void *out)
{
    gpustat_put_bytes(out, bytes, length);
    return 0;
}

void gpustat_put_json(struct gpustat_buffer *out, json_t *value, size_t flags)
{
    /* ASCII, because a terminal obeys C1 controls, which JSON would leave as they are. */
    flags |= JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(14);
    if (!value || json_dump_callback(value, append, out, flags) < 0)
        out->failed = true;
    json_decref(value);
}

bool gpustat_read_utc(const char *text, int64_t *time)
{
    return text && strlen(text) >= sizeof "2026-12-25T05:00:00Z" - 1 && text[4] == '-' &&
           strchr("Z+-", text[19]) && gpustat_parse_time(text, 0, time) && *time >= 0;
}
