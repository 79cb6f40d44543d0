/* Single keys from the terminal, unechoed, for -i. */
#ifndef GPUSTAT_CLI_KEYBOARD_H
#define GPUSTAT_CLI_KEYBOARD_H

#include <stdbool.h>
#include <termios.h>

/* Start it zeroed. */
struct cli_keyboard {
    bool is_taken;
    struct termios before;
};

/* Does nothing unless stdin is a terminal that this program has in the foreground. */
void cli_take_keyboard(struct cli_keyboard *keyboard);
void cli_release_keyboard(struct cli_keyboard *keyboard);

/* Once stdin is readable: whether q was among the keys, or the terminal has gone. */
bool cli_read_quit(void);

#endif
