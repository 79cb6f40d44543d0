/* Linked in place of calloc and realloc, for our own code alone. The call whose number is in
 * $GPUSTAT_STARVE_AT fails, and says so in the file $GPUSTAT_STARVED. With a + before the number,
 * all later calls fail too. */
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

/* The linker chooses these names. */
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *real_realloc(void *memory, size_t size) __asm__("__real_realloc");
void *starved_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *starved_realloc(void *memory, size_t size) __asm__("__wrap_realloc");

static bool fails(void)
{
    static long calls;
    const char *at = getenv("GPUSTAT_STARVE_AT");
    const char *mark = getenv("GPUSTAT_STARVED");
    if (!at || !mark)
        return false;

    long number = strtol(at, NULL, 10);
    calls++;
    if (calls < number || (calls > number && *at != '+'))
        return false;

    close(open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    return true;
}

void *starved_calloc(size_t count, size_t size)
{
    return fails() ? NULL : real_calloc(count, size);
}

void *starved_realloc(void *memory, size_t size)
{
    return fails() ? NULL : real_realloc(memory, size);
}
