/* Drawing a text over the whole terminal. */
#ifndef GPUSTAT_CLI_SCREEN_H
#define GPUSTAT_CLI_SCREEN_H

#include "util/text.h"

#include <sys/ioctl.h>

/* To the alternate screen without a cursor, and back. */
#define CLI_ENTER_SCREEN "\033[?1049h\033[?25l"
#define CLI_LEAVE_SCREEN "\033[0m\033[?25h\033[?1049l"

/* Appends what replaces the screen with as much of the text as fits. A size of 0 is no limit. */
void cli_put_screen(struct gpustat_buffer *out, struct gpustat_span text, struct winsize size);

#endif
