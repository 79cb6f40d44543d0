#include "state.h"

#include <stdlib.h>
#include <string.h>

#define TO_ITS_NODES                                                                               \
    .opens = TOP_NODES,                                                                            \
    .links = {{"cluster", "cluster"}, {"type", "type"}, {"partition", "partitions"}}

const struct top_tab_spec top_tabs[TOP_TAB_COUNT] = {
    [TOP_SUMMARY] =
        {.name = "Summary",
         .view = "summary",
         .columns =
             "cluster,partition,type,used,available,unavailable,total,max_per_node," TOP_PICTURE,
         .empty = "No GPUs.",
         TO_ITS_NODES},
    [TOP_FREE] = {.name = "Free",
                  .view = "free",
                  .columns =
                      "cluster,partition,type,gpu_mem_mib,gpus,max_per_node,max_time_s,limited_by",
                  .aside = "options",
                  .empty = ""},
    [TOP_NODES] = {.name = "Nodes",
                   .view = "nodes",
                   .columns = "cluster,node,type," TOP_PICTURE
                              ",available,cpus_free,mem_free_mib,available_until,users,reason",
                   .aside = "reason",
                   .empty = "No nodes.",
                   .opens = TOP_JOBS,
                   .links = {{"cluster", "cluster"}, {"node", "devices"}}},
    [TOP_JOBS] = {.name = "Jobs",
                  .view = "jobs",
                  .columns = "cluster,job,user,account,partition,type,gpus,shares,mean_util_pct,"
                             "idle_s,time_left,devices",
                  .empty = "No job holds a GPU."},
    [TOP_QUEUE] =
        {.name = "Queue",
         .view = "queue",
         .columns =
             "cluster,partition,type,waiting_jobs,waiting_gpus,blocked_jobs,available,next_free",
         .empty = "No job waits for a GPU.",
         TO_ITS_NODES},
    [TOP_MINE] =
        {.name = "Mine",
         .columns = "cluster,job,state,partition,when,wait_p90_s,mean_util_pct,idle_s,explanation",
         .empty = "You have no GPU jobs."},
};

void top_start(struct top_state *state)
{
    *state = (struct top_state){0};

    for (enum top_tab tab = 0; tab < TOP_TAB_COUNT; tab++)
        state->tabs[tab].page = (struct top_page){.tab = tab};
}

static void release_page(struct top_page *page)
{
    for (size_t i = 0; i < TOP_MOST_LINKS; i++)
        gpustat_buffer_release(&page->wanted[i]);
    gpustat_buffer_release(&page->filter);
    gpustat_buffer_release(&page->identity);
}

void top_release(struct top_state *state)
{
    while (state->depth)
        release_page(&state->opened[--state->depth]);

    for (size_t i = 0; i < TOP_TAB_COUNT; i++) {
        top_release_table(&state->tabs[i].table);
        gpustat_error_clear(&state->tabs[i].trouble);
        release_page(&state->tabs[i].page);
    }
    free(state->sorted);
}

const struct top_page *top_page_of(const struct top_state *state)
{
    return state->depth ? &state->opened[state->depth - 1] : &state->tabs[state->tab].page;
}

struct top_page *top_edit_page(struct top_state *state)
{
    return state->depth ? &state->opened[state->depth - 1] : &state->tabs[state->tab].page;
}

const struct top_table *top_table_of(const struct top_state *state)
{
    return &state->tabs[top_page_of(state)->tab].table;
}

size_t top_shown_columns(const struct top_state *state, int columns[TOP_MOST_COLUMNS])
{
    const struct top_table *table = top_table_of(state);
    struct gpustat_span rest = gpustat_span_of(top_tabs[top_page_of(state)->tab].columns);
    size_t count = 0;

    for (struct gpustat_span key;
         count < TOP_MOST_COLUMNS && gpustat_span_next(&rest, ',', &key);) {
        int column = top_find_column(table, key);
        if (column >= 0 ? !table->columns[column].is_empty : gpustat_span_is(key, TOP_PICTURE))
            columns[count++] = column;
    }
    return count;
}

void top_select(struct top_state *state, size_t position)
{
    struct top_page *page = top_edit_page(state);
    if (state->row_count == 0)
        return;

    page->selected = position < state->row_count ? position : state->row_count - 1;
    top_identify_row(&page->identity, top_table_of(state), state->rows[page->selected]);
}

bool top_has_selection(const struct top_state *state)
{
    const struct top_page *page = top_page_of(state);

    return page->selected < state->row_count &&
           top_row_is(top_table_of(state), state->rows[page->selected], &page->identity);
}

/* The selection stays on its row. Where that has gone, a list moves on, but details do not. */
static void find_selection(struct top_state *state)
{
    struct top_page *page = top_edit_page(state);

    for (size_t i = 0; i < state->row_count && !top_has_selection(state); i++)
        if (top_row_is(top_table_of(state), state->rows[i], &page->identity))
            page->selected = i;
    if (page->form != TOP_AS_DETAILS)
        top_select(state, page->selected);
}

void top_filter_rows(struct top_state *state)
{
    const struct top_page *page = top_page_of(state);
    const struct top_table *table = top_table_of(state);
    struct top_match match = {.filter = gpustat_buffer_text(&page->filter)};

    for (size_t i = 0; i < TOP_MOST_LINKS; i++) {
        match.wanted[i] = gpustat_buffer_text(&page->wanted[i]);
        match.columns[i] =
            page->links ? top_find_column(table, gpustat_span_of(page->links[i].to)) : -1;
    }

    state->row_count = 0;
    for (size_t i = 0; state->sorted && i < table->row_count; i++)
        if (top_row_matches(table, state->sorted[i], &match))
            state->rows[state->row_count++] = state->sorted[i];
    find_selection(state);
}

void top_sort_rows(struct top_state *state)
{
    const struct top_page *page = top_page_of(state);
    const struct top_table *table = top_table_of(state);

    size_t *sorted = gpustat_checked(calloc(2 * table->row_count + 1, sizeof *sorted));
    free(state->sorted);
    state->sorted = sorted;
    state->rows = sorted + table->row_count;

    int columns[TOP_MOST_COLUMNS];
    bool is_sorted = page->sort && page->sort <= top_shown_columns(state, columns);
    top_order_rows(table, is_sorted ? columns[page->sort - 1] : -1, page->is_reversed, sorted);
    top_filter_rows(state);
}

void top_open_tab(struct top_state *state, enum top_tab tab)
{
    while (state->depth)
        release_page(&state->opened[--state->depth]);

    state->tab = tab;
    top_sort_rows(state);
}

/* A total's partition and the queue's "any" ask nothing, and the default partition has a mark. */
static void put_wanted(struct gpustat_buffer *out, const char *text)
{
    if (strcmp(text, TOP_ALL) != 0 && strcmp(text, "any") != 0)
        gpustat_put_bytes(out, text, strcspn(text, "*"));
}

void top_open_row(struct top_state *state, bool as_details)
{
    const struct top_page *from = top_page_of(state);
    const struct top_tab_spec *spec = &top_tabs[from->tab];
    if (state->row_count == 0 || state->depth == TOP_DEEPEST || from->form == TOP_AS_DETAILS)
        return;

    const struct top_table *table = top_table_of(state);
    size_t row = state->rows[from->selected];
    struct top_page page = {.tab = from->tab, .form = TOP_AS_DETAILS, .selected = row};

    if (as_details || !spec->links[0].from) {
        top_identify_row(&page.identity, table, row);
    } else {
        page = (struct top_page){.tab = spec->opens, .links = spec->links};
        for (size_t i = 0; i < TOP_MOST_LINKS; i++)
            put_wanted(&page.wanted[i], top_text_of(table, row, spec->links[i].from));
    }

    state->opened[state->depth++] = page;
    top_sort_rows(state);
}

void top_go_back(struct top_state *state)
{
    if (state->depth == 0)
        return;

    release_page(&state->opened[--state->depth]);
    top_sort_rows(state);
}
