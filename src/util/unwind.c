#include "unwind.h"

#include <stdlib.h>
#include <unistd.h>

/* In any other model, a plugin's first use of it would allocate, and end srun if that failed. */
static _Thread_local struct gpustat_undo *innermost __attribute__((tls_model("initial-exec")));

struct gpustat_undo *gpustat_push_undo(struct gpustat_undo *undo)
{
    struct gpustat_undo *outer = innermost;

    innermost = undo;
    return outer;
}

void gpustat_pop_undo(struct gpustat_undo *undo)
{
    innermost = undo->outer;
}

void gpustat_out_of_memory(void)
{
    /* Each is taken off first, as it may run out of memory itself. */
    for (struct gpustat_undo *undo; (undo = innermost);) {
        gpustat_pop_undo(undo);
        undo->function(undo->context);
    }

    /* Only a test, which calls into the middle of the library, has no boundary. */
    abort();
}

void gpustat_jump_to(void *boundary)
{
    longjmp(*(jmp_buf *)boundary, 1);
}

void gpustat_blame_memory(struct gpustat_error *error)
{
    /* An error without a text reads "out of memory". */
    gpustat_error_clear(error);
    error->status = GPUSTAT_FAILURE;
}

void gpustat_close_fd(void *fd)
{
    close(*(const int *)fd);
}
