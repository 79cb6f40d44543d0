#include "pulse.h"

#include "base/units.h"

#include <sys/mman.h>

static _Atomic double *last;

int cli_share_pulse(struct gpustat_error *error)
{
    void *page =
        mmap(NULL, sizeof *last, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return gpustat_no_memory(error);

    last = page;
    return 0;
}

void cli_pulse(void)
{
    if (last)
        *last = gpustat_monotonic();
}

double cli_last_pulse(void)
{
    return last ? *last : 0;
}
