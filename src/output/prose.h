/* Adds to a report's answer in words. */
#ifndef GPUSTAT_OUTPUT_PROSE_H
#define GPUSTAT_OUTPUT_PROSE_H

#include "report.h"

/* Each borrows its text, and does nothing for NULL. An empty sentence is a blank line. */
void gpustat_say(struct gpustat_pool *pool, struct gpustat_prose *prose, const char *sentence);
void gpustat_say_indented(struct gpustat_pool *pool, struct gpustat_prose *prose,
                          const char *sentence);
void gpustat_say_command(struct gpustat_pool *pool, struct gpustat_prose *prose,
                         const char *command);

#endif
