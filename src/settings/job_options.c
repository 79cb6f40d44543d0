#include "job_options.h"

#include "model/cluster/constraint.h"

#include <stdlib.h>
#include <string.h>

#define MOST_NAMED 8
#define DEFAULT_NICE "100"

/* The options that are settings: Slurm's name, ours, and the letter. */
static const struct {
    const char *name, *setting;
    char letter;
} judged[] = {
    {"account", "account", 'A'},
    {"array", "array", 'a'},
    {"clusters", "clusters", 'M'},
    {"constraint", "constraint", 'C'},
    {"cpus-per-gpu", "cpus-per-gpu", 0},
    {"cpus-per-task", "cpus", 'c'},
    {"exclude", "exclude", 'x'},
    {"gpus", "gpus-in-all", 'G'},
    {"gpus-per-node", "gpus-per-node", 0},
    {"gpus-per-task", "gpus-per-task", 0},
    {"gres", "gres", 0},
    {"mem", "mem", 0},
    {"mem-per-cpu", "mem-per-cpu", 0},
    {"mem-per-gpu", "mem-per-gpu", 0},
    {"nice", "nice", 0},
    {"nodelist", "nodelist", 'w'},
    {"nodes", "nodes", 'N'},
    {"ntasks", "ntasks", 'n'},
    {"ntasks-per-node", "ntasks-per-node", 0},
    {"tasks-per-node", "ntasks-per-node", 0},
    {"partition", "partition", 'p'},
    {"qos", "qos", 'q'},
    {"reservation", "reservation", 0},
    {"time", "time", 't'},
};

/* The options that have no bearing on where or when a job starts. */
static const char harmless_with_value[] =
    "acctg-freq,chdir,comment,container,cpu-bind,cpu-freq,error,export,export-file,gpu-bind,"
    "gpu-freq,input,job-name,kill-on-invalid-dep,mail-type,mail-user,mem-bind,mpi,open-mode,output,"
    "profile,signal,wait-all-nodes,wckey,wrap";
static const char harmless_alone[] =
    "get-user-env,gpu-report,ignore-pbs,immediate,kill-on-bad-exit,label,no-kill,no-requeue,"
    "parsable,preserve-env,propagate,pty,quiet,requeue,unbuffered,verbose,wait,x11";
static const char harmless_letters_with_value[] = "DeiJo";
static const char harmless_letters_alone[] = "EIkKlQuvW";

struct reader {
    struct gpustat_pool *pool;
    const struct gpustat_list *words;
    size_t next;
    struct gpustat_list settings, unknown;
};

/* "" if there is none. */
static const char *take_value(struct reader *reader, const char *attached)
{
    if (attached)
        return attached;
    return reader->next < reader->words->count ? reader->words->items[reader->next++] : "";
}

static void note_unknown(struct reader *reader, const char *option)
{
    if (reader->unknown.count < MOST_NAMED)
        gpustat_list_add_once(reader->pool, &reader->unknown, option);
}

/* Values that sbatch takes, and that say more than the setting can. */
static bool is_beyond_us(const char *setting, const char *value)
{
    if (strcmp(setting, "nice") == 0)
        return value[0] == '-';
    if (strcmp(setting, "constraint") == 0)
        return gpustat_constraint_holds(value, NULL) < 0;
    if (strcmp(setting, "nodelist") == 0 || strcmp(setting, "exclude") == 0)
        return strchr(value, '/');
    return (strcmp(setting, "qos") == 0 || strcmp(setting, "reservation") == 0 ||
            strncmp(setting, "gpus", strlen("gpus")) == 0) &&
           strchr(value, ',');
}

static void take_judged(struct reader *reader, size_t position, const char *attached)
{
    struct gpustat_pool *pool = reader->pool;
    const char *setting = judged[position].setting;
    const char *value = take_value(reader, attached);

    /* Of a range of nodes, such as 2-4, the fewest are judged. */
    if (strcmp(setting, "nodes") == 0 && strchr(value, '-')) {
        note_unknown(reader, gpustat_print(pool, "--nodes=%s", value));
        value = gpustat_copy(pool, value, strcspn(value, "-"));
    }

    if (is_beyond_us(setting, value))
        note_unknown(reader, gpustat_print(pool, "--%s=%s", judged[position].name, value));
    else
        gpustat_list_add(pool, &reader->settings, gpustat_print(pool, "%s=%s", setting, value));
}

/* Whether an unknown option has a value cannot be told, so a word that is no option is taken for
 * it. */
static void take_unknown(struct reader *reader, const char *option, const char *attached)
{
    note_unknown(reader, option);
    if (!attached && reader->next < reader->words->count &&
        reader->words->items[reader->next][0] != '-')
        reader->next++;
}

static void take_long(struct reader *reader, const char *word)
{
    struct gpustat_span name = {word + 2, strcspn(word + 2, "=")};
    const char *attached = name.at[name.length] ? name.at + name.length + 1 : NULL;
    if (!attached && gpustat_span_is(name, "nice"))
        attached = DEFAULT_NICE;

    for (size_t i = 0; i < GPUSTAT_COUNT(judged); i++)
        if (gpustat_span_is(name, judged[i].name)) {
            take_judged(reader, i, attached);
            return;
        }

    if (gpustat_span_is(name, "exclusive") && !attached)
        gpustat_list_add(reader->pool, &reader->settings, "exclusive");
    else if (gpustat_commas_have(harmless_with_value, name))
        take_value(reader, attached);
    else if (!gpustat_commas_have(harmless_alone, name))
        take_unknown(reader, word, attached);
}

static void take_letters(struct reader *reader, const char *word)
{
    const char *letter = word + 1 + strspn(word + 1, harmless_letters_alone);
    if (!*letter)
        return;
    const char *attached = letter[1] ? letter + 1 : NULL;

    for (size_t i = 0; i < GPUSTAT_COUNT(judged); i++)
        if (judged[i].letter == *letter) {
            take_judged(reader, i, attached);
            return;
        }

    if (strchr(harmless_letters_with_value, *letter))
        take_value(reader, attached);
    else
        take_unknown(reader, word, attached);
}

void gpustat_add_sbatch_variables(struct gpustat_pool *pool, struct gpustat_list *words)
{
    static const char *const variables[][2] = {
        {"SBATCH_ARRAY_INX", "--array="},
        {"SBATCH_CONSTRAINT", "--constraint="},
        {"SBATCH_CPUS_PER_GPU", "--cpus-per-gpu="},
        {"SBATCH_GPUS", "--gpus="},
        {"SBATCH_GPUS_PER_NODE", "--gpus-per-node="},
        {"SBATCH_GPUS_PER_TASK", "--gpus-per-task="},
        {"SBATCH_GRES", "--gres="},
        {"SBATCH_MEM_PER_CPU", "--mem-per-cpu="},
        {"SBATCH_MEM_PER_GPU", "--mem-per-gpu="},
        {"SBATCH_MEM_PER_NODE", "--mem="},
        {"SBATCH_PARTITION", "--partition="},
        {"SBATCH_TIMELIMIT", "--time="},
    };

    for (size_t i = 0; i < GPUSTAT_COUNT(variables); i++) {
        const char *value = getenv(variables[i][0]);
        if (value && *value)
            gpustat_list_add(pool, words, gpustat_print(pool, "%s%s", variables[i][1], value));
    }
    if (getenv("SBATCH_EXCLUSIVE"))
        gpustat_list_add(pool, words, "--exclusive");
}

struct gpustat_list gpustat_settings_of_job(struct gpustat_pool *pool,
                                            const struct gpustat_list *words)
{
    struct reader reader = {.pool = pool, .words = words};

    while (reader.next < words->count) {
        const char *word = words->items[reader.next++];

        /* What follows is another component of a heterogeneous job. */
        if (word[0] != '-')
            note_unknown(&reader, word);
        if (gpustat_commas_have("hetjob,packjob", gpustat_span_of(word)))
            break;

        if (word[0] == '-' && word[1] == '-')
            take_long(&reader, word);
        else if (word[0] == '-')
            take_letters(&reader, word);
    }

    if (reader.unknown.count)
        gpustat_list_add(
            pool, &reader.settings,
            gpustat_print(pool, "not-judged=%s", gpustat_list_join(pool, &reader.unknown, ", ")));
    return reader.settings;
}
