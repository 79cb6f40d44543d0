/* CSV as in RFC 4180, made safe to open in a spreadsheet. */
#include "page.h"

#include <string.h>

/* A semicolon is the separator for spreadsheets in locales with a decimal comma. */
static bool needs_quotes(const char *text)
{
    return strpbrk(text, ",\"\n;") != NULL;
}

static bool looks_like_formula(const char *text)
{
    char first = text[strspn(text, " \n")];

    return first && strchr("=+-@", first);
}

/* Doubles the quotes, keeps the newlines, and spells out all other controls. */
static void put_escaped(struct gpustat_buffer *out, const char *text)
{
    struct gpustat_buffer piece = {0};

    while (*text) {
        size_t length = strcspn(text, "\"\n");
        gpustat_buffer_truncate(&piece, 0);
        gpustat_put_bytes(&piece, text, length);
        gpustat_put_safe(out, gpustat_buffer_text(&piece), GPUSTAT_SHOW_CONTROLS);

        text += length;
        if (!*text)
            break;

        if (*text == '"')
            gpustat_put(out, "\"\"");
        else
            gpustat_put(out, "\n");
        text++;
    }

    gpustat_buffer_release(&piece);
}

static void put_field(struct gpustat_page *page, enum gpustat_kind kind,
                      const struct gpustat_cell *cell)
{
    struct gpustat_buffer *out = page->out;

    gpustat_put_exact(gpustat_empty_scratch(page), kind, cell);
    const char *text = gpustat_buffer_text(&page->scratch);

    /* Readers skip an empty line, and the row with it. */
    bool would_be_empty_line = page->count == 1 && !*text;
    bool quoted = would_be_empty_line || needs_quotes(text);
    if (quoted)
        gpustat_put(out, "\"");

    /* A spreadsheet would run it, unless an apostrophe says that it is text. */
    if (!gpustat_is_number(kind) && looks_like_formula(text))
        gpustat_put(out, "'");
    put_escaped(out, text);

    if (quoted)
        gpustat_put(out, "\"");
}

static void end_field(struct gpustat_page *page, size_t position)
{
    if (position + 1 < page->count)
        gpustat_put(page->out, ",");
    else
        gpustat_put(page->out, "\r\n");
}

static void put_header(struct gpustat_page *page)
{
    for (size_t i = 0; i < page->count; i++) {
        gpustat_put(page->out, gpustat_chosen_column(page, i)->key);
        end_field(page, i);
    }
}

static void put_row(struct gpustat_page *page, const struct gpustat_cell *row)
{
    for (size_t i = 0; i < page->count; i++) {
        size_t column = page->chosen[i];

        put_field(page, page->columns[column].kind, &row[column]);
        end_field(page, i);
    }
}

void gpustat_write_csv(struct gpustat_page *page)
{
    const struct gpustat_rows *rows = &page->report->rows;

    if (!page->style->no_header)
        put_header(page);
    for (size_t i = 0; i < rows->count; i++)
        put_row(page, rows->at[i]);
}
