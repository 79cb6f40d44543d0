/* Reads #SBATCH lines as sbatch does: up to the first command, with quotes and comments. */
#include "job_options.h"

#include "base/scan.h"

#include <ctype.h>
#include <string.h>

/* Takes the next word off a line. NULL at its end, or at a comment. */
static const char *take_word(struct gpustat_pool *pool, struct gpustat_span *line, bool *is_open)
{
    struct gpustat_buffer word = {0};
    char quote = 0;

    *line = gpustat_span_trim(*line);
    if (line->length == 0 || line->at[0] == '#')
        return NULL;

    for (; line->length && (quote || (!isspace((unsigned char)line->at[0]) && line->at[0] != '#'));
         gpustat_span_advance(line, 1)) {
        char byte = line->at[0];
        if (byte == '\\' && line->length > 1) {
            gpustat_span_advance(line, 1);
            gpustat_put_bytes(&word, line->at, 1);
        } else if (quote ? byte == quote : byte == '"' || byte == '\'') {
            quote = (char)(quote ? 0 : byte);
        } else {
            gpustat_put_bytes(&word, line->at, 1);
        }
    }

    *is_open = quote != 0;
    return gpustat_buffer_keep(&word, pool);
}

int gpustat_script_words(struct gpustat_pool *pool, struct gpustat_span text, const char *name,
                         struct gpustat_list *words, struct gpustat_error *error)
{
    if (memchr(text.at, '\0', text.length))
        return gpustat_fail(error, "%s is not a batch script: it is not text", name);

    size_t number = 0;
    for (struct gpustat_span line; gpustat_span_next(&text, '\n', &line);) {
        struct gpustat_span trimmed = gpustat_span_trim(line);
        number++;
        if (trimmed.length && trimmed.at[0] != '#')
            break;
        if (!gpustat_span_skip(&line, "#SBATCH"))
            continue;

        bool is_open = false;
        for (const char *word; (word = take_word(pool, &line, &is_open));)
            gpustat_list_add(pool, words, word);
        if (is_open)
            return gpustat_fail(error, "%s, line %zu: a quote is not closed", name, number);
    }
    return 0;
}
