/* ssh as the probe's transport: a command line with which it cannot prompt, and its refusals. */
#include "connection.h"
#include "transport.h"
#include "vendor.h"

#include <math.h>
#include <unistd.h>

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

static const char *skip_blanks(const char *at)
{
    while (is_blank(*at))
        at++;

    return at;
}

/* Copies one word without its quotes and backslashes. Returns where the text goes on, or NULL if a
 * quote is not closed. */
static const char *copy_word(const char *at, struct gpustat_buffer *word)
{
    char open_quote = 0;

    for (; *at; at++) {
        if (!open_quote && is_blank(*at))
            break;

        bool opens_quote = !open_quote && (*at == '\'' || *at == '"');
        bool escapes_next = *at == '\\' && open_quote != '\'' && at[1] != '\0';

        if (opens_quote) {
            open_quote = *at;
        } else if (*at == open_quote) {
            open_quote = 0;
        } else if (escapes_next) {
            at++;
            gpustat_put_bytes(word, at, 1);
        } else {
            gpustat_put_bytes(word, at, 1);
        }
    }

    return open_quote ? NULL : at;
}

/* False if a quote is not closed. */
static bool split_words(struct gpustat_pool *pool, const char *text, struct gpustat_list *words)
{
    for (const char *at = skip_blanks(text); *at; at = skip_blanks(at)) {
        struct gpustat_buffer word = {0};

        at = copy_word(at, &word);
        gpustat_list_add(pool, words, gpustat_buffer_keep(&word, pool));
        if (!at)
            return false;
    }

    return true;
}

/* Through sh, since the login shell may be csh. A hung query would outlive its connection, so it
 * is ended soon after that. */
static const char *remote_command(struct gpustat_pool *pool, double seconds, int samples)
{
    return gpustat_print(pool, "sh -c '%s'",
                         gpustat_probe_script(pool, (int)ceil(seconds) + 1, samples));
}

static void address(struct gpustat_pool *pool, const struct gpustat_transport *transport,
                    const struct gpustat_host *host, bool is_retry, struct gpustat_list *words)
{
    (void)is_retry;

    /* ssh takes "name:port" only in a URI. */
    const char *scheme = host->port ? "ssh://" : "";
    const char *user = host->user ? gpustat_print(pool, "%s@", host->user) : "";

    gpustat_list_add(pool, words, gpustat_print(pool, "%s%s%s", scheme, user, host->name));
    gpustat_list_add(pool, words, transport->script);
}

static const char *explain(struct gpustat_pool *pool, struct gpustat_span out,
                           struct gpustat_span err)
{
    /* The more telling come first, since one refusal may print several. */
    static const struct {
        const char *words;
        const char *cause;
    } signs[] = {
        {.words = "pam_slurm_adopt", .cause = "refused by pam_slurm_adopt"},
        {.words = "you have no active jobs", .cause = "refused by pam_slurm_adopt"},
        {.words = "Host key verification failed", .cause = "unreachable"},
        {.words = "Permission denied", .cause = "login refused"},
        {.words = "Connection timed out", .cause = "timed out"},
    };

    for (size_t i = 0; i < GPUSTAT_COUNT(signs); i++) {
        struct gpustat_span line = gpustat_line_with(err, signs[i].words);
        if (line.length == 0)
            line = gpustat_line_with(out, signs[i].words);

        if (line.length)
            return gpustat_quote_complaint(pool, signs[i].cause, line);
    }

    struct gpustat_span complaint = gpustat_last_line(err);
    if (complaint.length == 0 && out.length)
        return "the login did not run the query";

    return gpustat_quote_complaint(pool, "unreachable", complaint);
}

/* Beyond MaxStartups, by default 10, an sshd drops connections that have not logged in yet. A jump
 * host gets those of all hosts at once. */
static bool was_turned_away(struct gpustat_span err, bool is_retry)
{
    static const char *const signs[] = {
        "_exchange_identification",
        "Connection closed by",
        "Connection reset by",
    };

    /* These may come with the same signs, but another try would not help. */
    static const char *const lasting_causes[] = {
        "open failed",         "denied",    "Connection refused", "resolve",
        "verification failed", "timed out",
    };
    (void)is_retry;

    for (size_t i = 0; i < GPUSTAT_COUNT(lasting_causes); i++)
        if (gpustat_complaint_has(err, lasting_causes[i]))
            return false;

    for (size_t i = 0; i < GPUSTAT_COUNT(signs); i++)
        if (gpustat_complaint_has(err, signs[i]))
            return true;

    return false;
}

static struct gpustat_list make_environment(struct gpustat_pool *pool)
{
    struct gpustat_list environment = {0};

    /* Without a terminal, ssh may prompt in a window instead. This comes before the user's own
     * setting, since the first value of a variable is the one that counts. */
    gpustat_list_add(pool, &environment, "SSH_ASKPASS_REQUIRE=never");

    for (char **variable = environ; *variable; variable++)
        gpustat_list_add(pool, &environment, *variable);
    gpustat_list_add(pool, &environment, NULL);
    return environment;
}

int gpustat_ssh_transport(struct gpustat_pool *pool, const char *command, double timeout,
                          int samples, struct gpustat_transport *transport,
                          struct gpustat_error *error)
{
    /* No terminal, no X11 forwarding and no prompts. */
    static const char *const options[] = {"-T", "-x", "-o", "BatchMode=yes", "--"};

    *transport = (struct gpustat_transport){
        .script = remote_command(pool, timeout, samples),
        .environment = make_environment(pool),
        .advice = "install ssh, or name one with --ssh",
        .address = address,
        .explain = explain,
        .deserves_retry = was_turned_away,
    };

    bool quotes_closed = split_words(pool, command, &transport->words);
    if (!quotes_closed || transport->words.count == 0)
        return gpustat_misuse(error, "bad --ssh '%s'; give a command, with its quotes closed",
                              command);

    for (size_t i = 0; i < GPUSTAT_COUNT(options); i++)
        gpustat_list_add(pool, &transport->words, options[i]);
    return 0;
}
