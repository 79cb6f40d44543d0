/* What can be told for certain from the host command's own words. SPANK has no way to ask. */
#ifndef GPUSTAT_PLUGIN_COMMAND_LINE_H
#define GPUSTAT_PLUGIN_COMMAND_LINE_H

#include "client/frontend.h"

#define GPUSTAT_OPTION "gpu-report"

/* The pointers are borrowed from the words, and NULL when absent or in doubt. */
struct gpustat_command_line {
    enum gpustat_command command;
    bool bare;         /* it has the option and certainly no command to run */
    const char *value; /* of the option's last appearance on a bare line */
    const char *partition, *clusters;
    struct gpustat_list options; /* all that come before its command; none if in doubt */
};

/* `words` starts with the command's name. */
struct gpustat_command_line gpustat_read_command_line(const struct gpustat_list *words,
                                                      enum gpustat_command command,
                                                      gpustat_release release);

#endif
