/* What each key does to the state. */
#ifndef GPUSTAT_TOP_KEYS_H
#define GPUSTAT_TOP_KEYS_H

#include "state.h"

/* A key is one of these, or a byte of what was typed. */
enum {
    TOP_KEY_ENTER = '\n',
    TOP_KEY_ESCAPE = 0x1b,
    TOP_KEY_ERASE = 0x7f,
    TOP_KEY_UP = 0x100,
    TOP_KEY_DOWN,
    TOP_KEY_LEFT,
    TOP_KEY_RIGHT,
    TOP_KEY_PAGE_UP,
    TOP_KEY_PAGE_DOWN,
    TOP_KEY_HOME,
    TOP_KEY_END,
    TOP_KEY_BACK_TAB,
    TOP_KEY_WHEEL_UP,
    TOP_KEY_WHEEL_DOWN,
    TOP_KEY_CLICK,
};

struct top_key {
    int code;
    int line, column; /* of a click */
};

void top_press(struct top_state *state, struct top_key key);

#endif
