/* Counts the parts of a JSON text without parsing it. */
#include "json.h"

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

bool gpustat_json_is_modest(struct gpustat_span text)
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
