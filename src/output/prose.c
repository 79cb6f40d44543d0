#include "report.h"

static void add_line(struct gpustat_pool *pool, struct gpustat_prose *prose,
                     struct gpustat_line line)
{
    if (line.text && GPUSTAT_APPEND(pool, prose->at, prose->count))
        prose->at[prose->count - 1] = line;
}

void gpustat_say(struct gpustat_pool *pool, struct gpustat_prose *prose, const char *sentence)
{
    add_line(pool, prose, (struct gpustat_line){.text = sentence});
}

void gpustat_say_indented(struct gpustat_pool *pool, struct gpustat_prose *prose,
                          const char *sentence)
{
    add_line(pool, prose, (struct gpustat_line){.text = sentence, .is_indented = true});
}

void gpustat_say_command(struct gpustat_pool *pool, struct gpustat_prose *prose,
                         const char *command)
{
    add_line(pool, prose,
             (struct gpustat_line){.text = command, .is_indented = true, .is_command = true});
}
