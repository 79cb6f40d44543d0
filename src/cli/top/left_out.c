/* Stands in for the rest of this folder where there is no ncursesw. */
#include "top.h"

int cli_top(struct cli *cli, const char *const *settings, struct gpustat_error *error)
{
    (void)cli;
    (void)settings;
    return gpustat_fail(error,
                        "this build has no top, as ncursesw was missing; install its "
                        "development package and rebuild, or try 'slurm-gpustat status -i 5'");
}
