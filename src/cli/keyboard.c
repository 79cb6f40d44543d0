#include "cli.h"
#include "util/signals.h"

#include <string.h>
#include <unistd.h>

void cli_take_keyboard(struct cli_keyboard *keyboard)
{
    if (tcgetpgrp(STDIN_FILENO) != getpgrp() || tcgetattr(STDIN_FILENO, &keyboard->before) < 0)
        return;

    struct termios single = keyboard->before;
    single.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    single.c_cc[VMIN] = 1;
    keyboard->is_taken = tcsetattr(STDIN_FILENO, TCSANOW, &single) == 0;
}

void cli_release_keyboard(struct cli_keyboard *keyboard)
{
    if (!keyboard->is_taken)
        return;

    gpustat_block_terminal_stop(true);
    tcsetattr(STDIN_FILENO, TCSANOW, &keyboard->before);
    gpustat_block_terminal_stop(false);
    keyboard->is_taken = false;
}

bool cli_read_quit(void)
{
    char keys[64];
    ssize_t got = read(STDIN_FILENO, keys, sizeof keys);

    return got <= 0 || memchr(keys, 'q', (size_t)got) || memchr(keys, 'Q', (size_t)got);
}
