/* Running out of memory. It has one way out, so no caller checks an allocation: the work is
 * abandoned as far as the innermost boundary. Each function of gpustat.h that allocates is one, as
 * are the plugin's hooks and a worker's task, so the library and the plugin never end their host.
 * Scratch memory of the abandoned work is not given back. */
#ifndef GPUSTAT_UTIL_UNWIND_H
#define GPUSTAT_UTIL_UNWIND_H

#include "gpustat/gpustat.h"

#include <setjmp.h>

_Noreturn void gpustat_out_of_memory(void);

/* For what malloc or a library has returned. */
static inline void *gpustat_checked(void *memory)
{
    if (!memory)
        gpustat_out_of_memory();
    return memory;
}

/* If memory runs out in the rest of this function, it sets the error and returns `failure`. */
#define GPUSTAT_BOUNDARY(error, failure)                                                           \
    jmp_buf boundary;                                                                              \
    GPUSTAT_ON_UNWIND(gpustat_jump_to, boundary);                                                  \
    if (setjmp(boundary))                                                                          \
    return gpustat_blame_memory(error), (failure)

/* If memory runs out in the rest of this block, function(context) is called on the way. It is for
 * what outlasts the work: a child, a descriptor, a terminal's modes. */
#define GPUSTAT_ON_UNWIND(function, context)                                                       \
    __attribute__((cleanup(gpustat_pop_undo))) struct gpustat_undo undo_##function = {             \
        function, context, gpustat_push_undo(&undo_##function)}

/* Such a function, for the address of a descriptor. */
void gpustat_close_fd(void *fd);

/* The rest is for the macros. */
struct gpustat_undo {
    void (*function)(void *context);
    void *context;
    struct gpustat_undo *outer;
};

struct gpustat_undo *gpustat_push_undo(struct gpustat_undo *undo);
void gpustat_pop_undo(struct gpustat_undo *undo);
void gpustat_jump_to(void *boundary);
void gpustat_blame_memory(struct gpustat_error *error);

#endif
