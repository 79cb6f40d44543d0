#include "json_size.h"

#define MAX_VALUES 12000000
#define MAX_CONTAINERS 1000000

bool gpustat_json_is_modest(struct gpustat_span text)
{
    if (text.length <= MAX_CONTAINERS)
        return true;

    size_t values = 0, containers = 0;
    bool in_string = false;
    for (size_t i = 0; i < text.length && values <= MAX_VALUES && containers <= MAX_CONTAINERS;
         i++) {
        char c = text.at[i];
        if (c == '"')
            in_string = !in_string;
        else if (in_string)
            i += c == '\\';
        else if (c == ',')
            values++;
        else if (c == '[' || c == '{' || c == ':')
            containers++;
    }
    return values <= MAX_VALUES && containers <= MAX_CONTAINERS;
}
