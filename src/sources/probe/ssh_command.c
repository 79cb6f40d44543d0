/* Builds ssh's command line, and starts it so that it can neither prompt nor be left behind. */
#include "ssh_command.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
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

static void add_arguments(struct gpustat_pool *pool, struct gpustat_ssh_command *command,
                          double timeout)
{
    /* No terminal, no X11 forwarding and no prompts. */
    static const char *const options[] = {"-T", "-x", "-o", "BatchMode=yes", "--"};
    struct gpustat_list *words = &command->words;

    for (size_t i = 0; i < GPUSTAT_COUNT(options); i++)
        gpustat_list_add(pool, words, options[i]);

    command->destination = words->count;
    gpustat_list_add(pool, words, "");

    gpustat_list_add(pool, words, gpustat_probe_command(pool, timeout));
    gpustat_list_add(pool, words, NULL);
}

static void add_environment(struct gpustat_pool *pool, struct gpustat_list *environment)
{
    /* Without a terminal, ssh may prompt in a window instead. This comes before the user's own
     * setting, since the first value of a variable is the one that counts. */
    gpustat_list_add(pool, environment, "SSH_ASKPASS_REQUIRE=never");

    for (char **variable = environ; *variable; variable++)
        gpustat_list_add(pool, environment, *variable);
    gpustat_list_add(pool, environment, NULL);
}

int gpustat_ssh_command_build(struct gpustat_pool *pool, const struct gpustat_ssh *ssh,
                              struct gpustat_ssh_command *command, struct gpustat_error *error)
{
    *command = (struct gpustat_ssh_command){0};

    bool quotes_closed = split_words(pool, ssh->command, &command->words);
    if (!quotes_closed || command->words.count == 0)
        return gpustat_misuse(error, "bad --ssh '%s'; give a command, with its quotes closed",
                              ssh->command);

    add_arguments(pool, command, ssh->timeout);
    add_environment(pool, &command->environment);

    return 0;
}

static const char *destination_of(struct gpustat_pool *pool, const struct gpustat_host *host)
{
    /* ssh takes "name:port" only in a URI. */
    const char *scheme = host->port ? "ssh://" : "";

    if (host->user)
        return gpustat_print(pool, "%s%s@%s", scheme, host->user, host->name);

    return gpustat_print(pool, "%s%s", scheme, host->name);
}

void gpustat_ssh_command_set_host(struct gpustat_pool *pool, struct gpustat_ssh_command *command,
                                  const struct gpustat_host *host)
{
    command->words.items[command->destination] = destination_of(pool, host);
}

static void init_streams(posix_spawn_file_actions_t *actions, int out, int err)
{
    posix_spawn_file_actions_init(actions);
    posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(actions, err, STDERR_FILENO);
}

/* In a session of its own, ssh has no terminal to prompt on, and dies with all that it started.
 * The signals that the caller blocks or ignores are not passed on to it. */
static void init_session(posix_spawnattr_t *attributes)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);

    posix_spawnattr_init(attributes);
    posix_spawnattr_setsigmask(attributes, &none);
    posix_spawnattr_setsigdefault(attributes, &all);
    posix_spawnattr_setflags(attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
}

int gpustat_ssh_command_spawn(const struct gpustat_ssh_command *command, int out, int err,
                              pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    init_streams(&actions, out, err);
    init_session(&attributes);

    char *const *words = (char *const *)command->words.items;
    char *const *environment = (char *const *)command->environment.items;
    int problem = posix_spawnp(pid, words[0], &actions, &attributes, words, environment);

    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);

    return problem;
}
