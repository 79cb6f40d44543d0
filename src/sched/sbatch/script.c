/* A batch script's lines, as sbatch reads them. Nothing in it is run. */
#include "desc.h"
#include "util/files.h"
#include "util/text.h"

#include <ctype.h>
#include <strings.h>

/* sbatch looks for #PBS and #BSUB lines until it has seen so many that are no comment. */
#define FOREIGN_REACH 100
#define MOST_REMARKS 3
#define MAX_QUOTED 30

struct reader {
    struct gpustat_pool *pool;
    struct gpustat_job_desc *desc;
    struct gpustat_error *error;

    size_t number; /* of the line */
    size_t word_count, directive_bytes, plain_lines;
    struct gpustat_list words, places; /* of one component of the job */
    size_t components;

    struct gpustat_span first_command;
    size_t command_number;
    size_t first_late, last_late; /* #SBATCH lines after it */
    bool writes_scripts;          /* a here-document has begun, whose lines are another script's */
    const char *foreign;
};

static const char *place_of(const struct reader *reader)
{
    return gpustat_print(reader->pool, "line %zu", reader->number);
}

static int refuse_line(const struct reader *reader, const char *cause)
{
    return gpustat_refuse_given(reader->desc, &(struct gpustat_given){.place = place_of(reader)},
                                reader->error, "%s", cause);
}

static size_t line_of(struct gpustat_span text, const char *at)
{
    size_t number = 1;

    for (const char *byte = text.at; byte < at; byte++)
        number += *byte == '\n';
    return number;
}

static int check_bytes(struct reader *reader, struct gpustat_span text)
{
    struct gpustat_span start = text;
    const char *zero = memchr(text.at, '\0', text.length);
    const char *crlf = memmem(text.at, text.length, "\r\n", 2);
    reader->number = 1;

    if (gpustat_span_trim(text).length == 0)
        return refuse_line(reader, "it is empty; begin it with #!/bin/bash");
    if (gpustat_has_utf16_bom(start))
        return refuse_line(reader, "it is in UTF-16; save it as UTF-8, or run dos2unix on it");
    if (gpustat_span_skip(&start, "\xef\xbb\xbf"))
        return refuse_line(reader, "it begins with a byte order mark (BOM); save it without one, "
                                   "or run dos2unix on it");
    if (zero) {
        reader->number = line_of(text, zero);
        return refuse_line(reader,
                           "it has a zero byte, so it is not a batch script; check the name");
    }
    if (!gpustat_span_skip(&start, "#!"))
        return refuse_line(reader, "it does not begin with #!; make #!/bin/bash its first line");
    if (!crlf)
        return 0;

    reader->number = line_of(text, crlf);
    return refuse_line(reader, "it has DOS line breaks (\\r\\n); run dos2unix on it");
}

/* Takes the next word off a line. An empty one, as at a comment, ends the line for sbatch. */
static const char *take_word(const struct reader *reader, struct gpustat_span *line, bool *is_open)
{
    struct gpustat_buffer word = {0};
    char quote = 0;

    for (; line->length && (quote || (!isspace((unsigned char)*line->at) && *line->at != '#'));
         gpustat_span_advance(line, 1)) {
        char byte = *line->at;
        if (byte == '\\') {
            /* Before 24.05, it does not keep a space from ending the word. */
            bool escapes =
                line->length > 1 && (quote || !isspace((unsigned char)line->at[1]) ||
                                     (line->at[1] == ' ' && reader->desc->release >= 2405));
            gpustat_put_bytes(&word, line->at + 1, escapes);
            gpustat_span_advance(line, escapes);
        } else if (quote ? byte == quote : byte == '"' || byte == '\'') {
            quote = (char)(quote ? 0 : byte);
        } else {
            gpustat_put_bytes(&word, line->at, 1);
        }
    }

    *is_open = quote != 0;
    return gpustat_buffer_keep(&word, reader->pool);
}

/* Only the first component of a heterogeneous job is kept. The others are checked. */
static int end_component(struct reader *reader)
{
    struct gpustat_job_desc other = *reader->desc;
    struct gpustat_job_desc *desc = reader->components++ ? &other : reader->desc;

    if (gpustat_read_words(reader->pool, desc, &reader->words, &reader->places, reader->error) < 0)
        return -1;

    reader->desc->unknown = desc->unknown;
    reader->words = reader->places = (struct gpustat_list){0};
    return 0;
}

static int read_directive(struct reader *reader, struct gpustat_span line)
{
    const char *place = NULL;

    reader->directive_bytes += line.length;
    if (reader->directive_bytes > GPUSTAT_MAX_DIRECTIVE_BYTES)
        return gpustat_fail(reader->error, "%s has over %zu KiB in its #SBATCH lines; cut some",
                            reader->desc->script_name, GPUSTAT_MAX_DIRECTIVE_BYTES >> 10);

    while ((line = gpustat_span_trim(line)).length) {
        if (*line.at == ':')
            return refuse_line(reader, "a colon stands where an option should; take it out");

        bool is_open = false;
        const char *word = take_word(reader, &line, &is_open);
        if (is_open)
            return refuse_line(reader, "a quote is not closed; close it");
        if (!*word)
            return 0;

        if (strcasecmp(word, "hetjob") == 0 || strcasecmp(word, "packjob") == 0) {
            gpustat_list_add_once(reader->pool, &reader->desc->unjudged, "hetjob");
            return end_component(reader);
        }
        if (++reader->word_count > GPUSTAT_MAX_SCRIPT_WORDS)
            return gpustat_fail(reader->error,
                                "%s has over %d words in its #SBATCH lines; cut some",
                                reader->desc->script_name, GPUSTAT_MAX_SCRIPT_WORDS);

        place = place ? place : place_of(reader);
        gpustat_list_add(reader->pool, &reader->words, word);
        gpustat_list_add(reader->pool, &reader->places, place);
    }
    return 0;
}

/* Whether a comment is "#SBATCH -..." but for its spaces or its letter case. */
static bool is_near_miss(struct gpustat_span comment)
{
    gpustat_span_skip(&comment, "#");
    gpustat_span_skip(&comment, "!");
    comment = gpustat_span_trim(comment);

    size_t length = strlen("sbatch");
    if (comment.length < length || strncasecmp(comment.at, "sbatch", length) != 0)
        return false;

    /* "# sbatch -p gpu run.sh" tells how to submit it. */
    bool is_command = strncmp(comment.at, "sbatch", length) == 0 && comment.at[-1] != '#';
    gpustat_span_advance(&comment, length);
    comment = gpustat_span_trim(comment);
    return !is_command && gpustat_span_skip(&comment, "-");
}

static void note_foreign(struct reader *reader, struct gpustat_span line)
{
    if (!reader->foreign && reader->plain_lines <= FOREIGN_REACH &&
        (gpustat_span_skip(&line, "#PBS") || gpustat_span_skip(&line, "#BSUB")))
        reader->foreign = gpustat_print(reader->pool, "#%s on line %zu",
                                        line.at[-1] == 'S' ? "PBS" : "BSUB", reader->number);
}

static int read_line(struct reader *reader, struct gpustat_span line)
{
    struct gpustat_span rest = line;
    bool is_directive = gpustat_span_skip(&rest, "#SBATCH") || gpustat_span_skip(&rest, "#SLURM");

    reader->plain_lines += !line.length || *line.at != '#';
    note_foreign(reader, line);

    if (is_directive && !reader->command_number)
        return read_directive(reader, rest);
    if (is_directive && !reader->writes_scripts) {
        reader->first_late = reader->first_late ? reader->first_late : reader->number;
        reader->last_late = reader->number;
    }
    if (reader->command_number)
        return 0;

    rest = gpustat_span_trim(line);
    if (rest.length && *rest.at != '#') {
        reader->first_command = rest;
        reader->command_number = reader->number;
    } else if (is_near_miss(rest) && reader->desc->remarks.count < MOST_REMARKS) {
        gpustat_list_add(reader->pool, &reader->desc->remarks,
                         gpustat_print(reader->pool,
                                       "sbatch ignores line %zu, as it does not begin with "
                                       "#SBATCH exactly.",
                                       reader->number));
    }
    return 0;
}

static void remark_on_late_lines(const struct reader *reader)
{
    struct gpustat_pool *pool = reader->pool;
    struct gpustat_span command = reader->first_command;
    bool is_one = reader->first_late == reader->last_late;

    /* No character of UTF-8 is cut. */
    command.length = (size_t)gpustat_min((int64_t)command.length, MAX_QUOTED);
    while (command.length && (command.at[command.length] & 0xc0) == 0x80)
        command.length--;

    const char *lines = is_one ? gpustat_print(pool, "line %zu", reader->first_late)
                               : gpustat_print(pool, "the #SBATCH lines %zu to %zu",
                                               reader->first_late, reader->last_late);
    gpustat_list_add(pool, &reader->desc->remarks,
                     gpustat_print(pool,
                                   "sbatch ignores %s, which come%s after the first command "
                                   "('%.*s', line %zu); move %s above it.",
                                   lines, is_one ? "s" : "", GPUSTAT_SPAN_ARGS(command),
                                   reader->command_number, is_one ? "it" : "them"));
}

/* "<<<" is a here-string. */
static const char *find_here_document(const char *text)
{
    while ((text = strstr(text, "<<")) && text[2] == '<')
        text += strspn(text, "<");
    return text;
}

int gpustat_read_script(struct gpustat_pool *pool, struct gpustat_job_desc *desc,
                        struct gpustat_span text, struct gpustat_error *error)
{
    struct reader reader = {.pool = pool, .desc = desc, .error = error};
    desc->script = text.at;
    desc->is_whole = true;
    if (check_bytes(&reader, text) < 0)
        return -1;

    const char *here_document = NULL;
    reader.number = 0;
    for (struct gpustat_span line; gpustat_span_next(&text, '\n', &line);) {
        reader.number++;
        reader.writes_scripts = here_document && line.at > here_document;
        if (read_line(&reader, line) < 0)
            return -1;

        if (reader.number == reader.command_number)
            here_document = find_here_document(line.at);
    }

    if (reader.first_late)
        remark_on_late_lines(&reader);
    if (end_component(&reader) < 0)
        return -1;

    desc->foreign = reader.foreign;
    return 0;
}

int gpustat_load_script(struct gpustat_pool *pool, struct gpustat_job_desc *desc, const char *path,
                        struct gpustat_error *error)
{
    struct gpustat_buffer bytes = {0};
    int result = gpustat_read_bytes(path, "batch script", GPUSTAT_MAX_SCRIPT_BYTES, &bytes, error);

    struct gpustat_span text = {.length = bytes.length};
    text.at = gpustat_buffer_keep(&bytes, pool);
    if (result < 0)
        return -1;

    desc->script_name = gpustat_input_name(path);
    return gpustat_read_script(pool, desc, text, error);
}
