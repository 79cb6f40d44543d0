/* top's keys and layout, without a terminal. */
#include "unit.h"

#include "top/layout.h"
#include "top/state.h"

#include <locale.h>

enum {
    NODE,
    TYPE,
    USED,
    AVAILABLE,
    TOTAL,
    REASON
};

static const struct gpustat_column columns[] = {
    [NODE] = GPUSTAT_COLUMN("node", "NODE", GPUSTAT_TEXT, GPUSTAT_LABEL, ""),
    [TYPE] = GPUSTAT_COLUMN("type", "TYPE", GPUSTAT_TEXT, GPUSTAT_LABEL, ""),
    [USED] = GPUSTAT_COLUMN("used", "USED", GPUSTAT_INTEGER, 0, ""),
    [AVAILABLE] = GPUSTAT_COLUMN("available", "AVAIL", GPUSTAT_INTEGER, 0, ""),
    [TOTAL] = GPUSTAT_COLUMN("total", "TOTAL", GPUSTAT_INTEGER, 0, ""),
    [REASON] = GPUSTAT_COLUMN("reason", "WHY", GPUSTAT_TEXT, GPUSTAT_PROSE, ""),
};
static const struct gpustat_view view = {.columns = columns,
                                         .column_count = GPUSTAT_COUNT(columns)};

/* Nodes n`first` to n`last`, with four GPUs, of which node N uses N % 5. */
static void read_nodes(struct top_state *top, int first, int last, const char *reason)
{
    struct gpustat_pool pool = {0};
    struct gpustat_report report = {.pool = &pool, .view = &view};
    for (int n = first; n <= last; n++) {
        struct gpustat_cell *row = gpustat_add_row(&report, &report.rows);
        row[NODE] = gpustat_text(gpustat_print(&pool, "n%d", n));
        row[TYPE] = gpustat_text("t4");
        row[USED] = gpustat_integer(n % 5);
        row[AVAILABLE] = gpustat_integer(4 - n % 5);
        row[TOTAL] = gpustat_integer(4);
        row[REASON] = gpustat_text(reason);
    }

    struct gpustat_buffer bytes = {0};
    top_pack(&bytes, &report, false, top->utf8 ? GPUSTAT_SHOW_CONTROLS : GPUSTAT_ASCII_ONLY);
    top_unpack(&top->tabs[TOP_NODES].table, bytes);
    top_sort_rows(top);
    gpustat_pool_release(&pool);
}

static void start(struct top_state *top, int width, int height)
{
    top_start(top);
    top->width = width;
    top->height = height;
    top_open_tab(top, TOP_NODES);
}

static void type(struct top_state *top, const char *keys)
{
    for (; *keys; keys++)
        top_press(top, (struct top_key){.code = *keys});
}

/* For a screen in ASCII. */
static void expect_line(struct top_state *top, int number, const char *wanted)
{
    struct top_canvas canvas = top_lay_out(top, 0);
    char line[100] = "";
    memset(line, ' ', (size_t)top->width);

    for (size_t i = 0; i < canvas.count; i++)
        if (canvas.pieces[i].line == number)
            memcpy(line + canvas.pieces[i].column, canvas.pieces[i].text,
                   strlen(canvas.pieces[i].text));
    for (size_t end = strlen(line); end > 0 && line[end - 1] == ' '; end--)
        line[end - 1] = '\0';

    assert_string_equal(line, wanted);
    gpustat_pool_release(&canvas.pool);
}

TEST(nodes_take_the_fullest_form_that_shows_them_all)
{
    struct top_state top;
    start(&top, 30, 8);

    read_nodes(&top, 1, 2, "a reason that is too long");
    expect_line(&top, 2, " NODE  TYPE  GPUS  AVAIL  WHY");
    expect_line(&top, 3, ">n1    t4    #...      3  a r>");

    read_nodes(&top, 1, 6, NULL);
    expect_line(&top, 4, " n4 ####  n5 ....  n6 #...");

    read_nodes(&top, 1, 99, NULL);
    top_press(&top, (struct top_key){.code = TOP_KEY_DOWN});
    top_press(&top, (struct top_key){.code = TOP_KEY_RIGHT});
    expect_line(&top, 4, " #...[##..]###. #### ....");
    expect_line(&top, 5, " n7: 2 of 4 t4 available");
    top_release(&top);
}

TEST(the_selection_follows_its_row_through_new_data)
{
    struct top_state top;
    start(&top, 40, 20);
    read_nodes(&top, 5, 9, NULL);

    type(&top, "jj");
    read_nodes(&top, 1, 9, NULL);
    expect_line(&top, 9, ">n7    t4    ##..      2");

    type(&top, "i");
    read_nodes(&top, 7, 9, NULL);
    expect_line(&top, 2, " NODE   n7");
    read_nodes(&top, 8, 9, NULL);
    expect_line(&top, 2, " This row is gone. Esc goes back.");
    top_release(&top);
}

TEST(numbers_sort_from_the_largest_and_names_naturally)
{
    struct top_state top;
    start(&top, 40, 20);
    read_nodes(&top, 8, 11, NULL);

    type(&top, "sr");
    expect_line(&top, 3, ">n11    t4    #...      3");
    type(&top, "ss");
    expect_line(&top, 2, " NODE  TYPE  GPUS  AVAILv");
    expect_line(&top, 3, ">n10   t4    ....       4");

    type(&top, "/T4 q\x7fn9\n");
    assert_false(top.quits);
    assert_int_equal(top.row_count, 1);
    top_release(&top);
}

TEST(nothing_leaves_the_screen_whatever_its_size_and_the_keys)
{
    static const int keys[] = {
        '3',
        '3',
        '\t',
        'i',
        'm',
        's',
        'r',
        '/',
        '?',
        '1',
        0xe5,
        '\n',
        '\n',
        TOP_KEY_ESCAPE,
        TOP_KEY_ERASE,
        TOP_KEY_DOWN,
        TOP_KEY_RIGHT,
        TOP_KEY_END,
        TOP_KEY_PAGE_UP,
        TOP_KEY_WHEEL_DOWN,
        TOP_KEY_CLICK,
    };
    uint64_t seed = 1;
    struct top_state top;
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    start(&top, 80, 24);
    top.utf8 = true;

    for (int round = 0; round < ROUNDS; round++) {
        if (round % 20 == 0)
            read_nodes(&top, pick(&seed, 9), pick(&seed, 60), "冷却\033[2J装置 \xff");
        top.width = 1 + pick(&seed, 90);
        top.height = 1 + pick(&seed, 26);
        struct top_key key = {.code = PICK_FROM(&seed, keys)};
        key.line = pick(&seed, 30);
        key.column = pick(&seed, 99);
        top_press(&top, key);

        struct top_canvas canvas = top_lay_out(&top, 0);
        for (size_t i = 0; i < canvas.count; i++) {
            const struct top_piece *piece = &canvas.pieces[i];
            assert_in_range(piece->line, 0, (size_t)top.height - 1);
            assert_in_range(piece->column + top_width_of(piece->text), 0, (size_t)top.width);
            assert_null(strpbrk(piece->text, "\033\n\xff"));
        }
        gpustat_pool_release(&canvas.pool);
    }
    top_release(&top);
}

TEST(reads_slow_down_while_nobody_types)
{
    assert_int_equal((int)top_pause(5, 59), 5);
    assert_int_equal((int)top_pause(5, 150), 15);
    assert_int_equal((int)top_pause(5, 86400), 60);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_take_the_fullest_form_that_shows_them_all),
        cmocka_unit_test(the_selection_follows_its_row_through_new_data),
        cmocka_unit_test(numbers_sort_from_the_largest_and_names_naturally),
        cmocka_unit_test(nothing_leaves_the_screen_whatever_its_size_and_the_keys),
        cmocka_unit_test(reads_slow_down_while_nobody_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
