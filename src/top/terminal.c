/* The one place that knows ncurses. */
#include "layout.h"

#include <curses.h>

#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* How long Esc may be the start of another key. */
#define ESCAPE_MS 25

static const struct {
    attr_t mono, with_color;
    short ink, paper; /* -1 for the terminal's own */
} styles[TOP_STYLE_COUNT] = {
    [TOP_PLAIN] = {A_NORMAL, A_NORMAL, -1, -1},
    [TOP_STRONG] = {A_BOLD, A_BOLD, -1, -1},
    [TOP_FAINT] = {A_NORMAL, A_DIM, -1, -1},
    [TOP_HEADING] = {A_REVERSE, A_NORMAL, COLOR_BLACK, COLOR_GREEN},
    [TOP_SELECTED] = {A_REVERSE | A_BOLD, A_NORMAL, COLOR_BLACK, COLOR_CYAN},
    [TOP_ALARM] = {A_REVERSE | A_BOLD, A_BOLD, COLOR_WHITE, COLOR_RED},
    [TOP_USED] = {A_NORMAL, A_BOLD, COLOR_BLUE, -1},
    [TOP_AVAILABLE] = {A_BOLD, A_BOLD, COLOR_GREEN, -1},
    [TOP_HELD_BACK] = {A_NORMAL, A_NORMAL, COLOR_YELLOW, -1},
    [TOP_DOWN] = {A_NORMAL, A_BOLD, COLOR_RED, -1},
};

static SCREEN *screen;
static bool has_color;

/* endwin is not safe here, but the program is lost anyway, and the user's shell is not. */
static void leave_and_die(int signal_number)
{
    top_leave_terminal(); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
    (void)raise(signal_number);
}

/* Those that the caller has not taken, and that end a program. */
static void restore_before_dying(void)
{
    static const int signals[] = {SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,  SIGABRT,   SIGTRAP, SIGSYS,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGVTALRM, SIGPWR,  SIGIO};
    struct sigaction action = {.sa_handler = leave_and_die, .sa_flags = (int)SA_RESETHAND};

    for (size_t i = 0; i < GPUSTAT_COUNT(signals); i++)
        sigaction(signals[i], &action, NULL);
}

/* Terminals spell these two in several ways, and TERM is often not quite the right one. */
static void define_common_keys(void)
{
    define_key("\033[1~", KEY_HOME);
    define_key("\033[H", KEY_HOME);
    define_key("\033[4~", KEY_END);
    define_key("\033[F", KEY_END);
}

int top_open_terminal(bool with_color, struct gpustat_error *error)
{
    screen = newterm(NULL, stdout, stdin);
    if (!screen || !tigetstr("cup")) {
        top_close_terminal();
        return gpustat_fail(error,
                            "top cannot draw on a terminal of type '%s'; set TERM, as to xterm",
                            gpustat_span_of(getenv("TERM")).at);
    }

    restore_before_dying();
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    define_common_keys();
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_MS);
    curs_set(0);
    mouseinterval(0);
    mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);

    has_color = with_color && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (int style = 1; has_color && style < TOP_STYLE_COUNT; style++)
        init_pair((short)style, styles[style].ink, styles[style].paper);
    return 0;
}

void top_leave_terminal(void)
{
    if (!screen || isendwin())
        return;

    gpustat_block_terminal_stop(true);
    endwin();
    gpustat_block_terminal_stop(false);
}

void top_close_terminal(void)
{
    top_leave_terminal();
    if (screen)
        delscreen(screen);
    screen = NULL;
}

void top_fit_terminal(int *width, int *height)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);

    clearok(curscr, TRUE);
    *width = COLS;
    *height = LINES;
}

void top_draw(const struct top_canvas *canvas)
{
    erase();

    for (size_t i = 0; i < canvas->count; i++) {
        const struct top_piece *piece = &canvas->pieces[i];
        if (has_color)
            attr_set(styles[piece->style].with_color, (short)piece->style, NULL);
        else
            attr_set(styles[piece->style].mono, 0, NULL);
        mvaddstr(piece->line, piece->column, piece->text);
    }
    refresh();
}

static struct top_key read_mouse(void)
{
    MEVENT event;
    if (getmouse(&event) != OK)
        return (struct top_key){0};

    if (event.bstate & BUTTON4_PRESSED)
        return (struct top_key){.code = TOP_KEY_WHEEL_UP};
    if (event.bstate & BUTTON5_PRESSED)
        return (struct top_key){.code = TOP_KEY_WHEEL_DOWN};
    return (struct top_key){event.bstate & BUTTON1_PRESSED ? TOP_KEY_CLICK : 0, event.y, event.x};
}

/* After Esc. Drops the rest of a key that terminfo does not know, lest it be taken for commands. */
static bool drop_unknown_key(void)
{
    int code = getch();
    if (code != '[' && code != 'O') {
        if (code != ERR)
            ungetch(code);
        return false;
    }

    do
        code = getch();
    while (code >= ' ' && code < '@');
    return true;
}

bool top_read_key(struct top_key *key)
{
    static const int codes[][2] = {
        {KEY_UP, TOP_KEY_UP},       {KEY_DOWN, TOP_KEY_DOWN},     {KEY_LEFT, TOP_KEY_LEFT},
        {KEY_RIGHT, TOP_KEY_RIGHT}, {KEY_PPAGE, TOP_KEY_PAGE_UP}, {KEY_NPAGE, TOP_KEY_PAGE_DOWN},
        {KEY_HOME, TOP_KEY_HOME},   {KEY_END, TOP_KEY_END},       {KEY_BTAB, TOP_KEY_BACK_TAB},
        {KEY_ENTER, TOP_KEY_ENTER}, {'\r', TOP_KEY_ENTER},        {KEY_BACKSPACE, TOP_KEY_ERASE},
        {'\b', TOP_KEY_ERASE},
    };

    int code = getch();
    if (code == '\033' && drop_unknown_key())
        code = 0;

    *key =
        code == KEY_MOUSE ? read_mouse() : (struct top_key){.code = code < KEY_CODE_YES ? code : 0};
    for (size_t i = 0; i < GPUSTAT_COUNT(codes); i++)
        if (code == codes[i][0])
            key->code = codes[i][1];

    /* Ctrl-L, as everywhere. */
    if (code == '\f')
        clearok(curscr, TRUE);
    return code != ERR;
}
