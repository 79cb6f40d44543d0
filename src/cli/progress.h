/* A line on stderr for work that takes long, in a terminal only. */
#ifndef GPUSTAT_CLI_PROGRESS_H
#define GPUSTAT_CLI_PROGRESS_H

/* The line appears two seconds after the first call. NULL takes it away. */
void cli_progress(const char *text);

#endif
