#include "command_line.h"

#include <string.h>

/* Only options that mean the same to srun, sbatch and salloc in every release. Any other could
 * take the next word or leave it, so reading stops there. */
static const char letters_with_value[] = "AaBbCcDdeFGiJLMmNnopqrSTtwx";
static const char letters_alone[] = "EHlOQsvXZ";
static const char letters_with_attached_value[] = "IKk";
static const char names_with_value[] =
    "account,array,begin,chdir,clusters,comment,constraint,cpu-bind,cpus-per-gpu,cpus-per-task,"
    "deadline,dependency,distribution,error,exclude,export,gpu-bind,gpus,gpus-per-node,"
    "gpus-per-socket,gpus-per-task,gres,gres-flags,hint,input,job-name,licenses,mail-type,"
    "mail-user,mem,mem-per-cpu,mem-per-gpu,mpi,nodelist,nodes,ntasks,ntasks-per-core,"
    "ntasks-per-gpu,ntasks-per-node,ntasks-per-socket,open-mode,output,partition,prefer,qos,"
    "reservation,signal,threads-per-core,time,time-min,tmp,wckey,wrap";
static const char names_alone[] =
    "contiguous,exact,exclusive,hold,immediate,kill-on-bad-exit,label,nice,no-kill,no-requeue,"
    "no-shell,overcommit,overlap,oversubscribe,parsable,pty,quiet,requeue,unbuffered,verbose,x11";

enum stop {
    AT_END,
    AT_COMMAND,
    AT_UNKNOWN
};

struct scan {
    const struct gpustat_list *words;
    size_t next;
    bool saw_unknown; /* an option that held its value, and so could be stepped over */
    struct gpustat_command_line line;
};

/* Whether the word is the long option, or an abbreviation of it of at least `fewest` letters. */
static bool abbreviates(const char *word, const char *name, size_t fewest)
{
    if (strncmp(word, "--", 2) != 0)
        return false;

    size_t length = strcspn(word + 2, "=");
    return length >= fewest && strncmp(word + 2, name, length) == 0;
}

static bool is_our_option(const char *word)
{
    return abbreviates(word, GPUSTAT_OPTION, strlen("gpu-r"));
}

/* Takes the value of the option with this letter, from the next word if it is not attached. This
 * and the next two return false if reading cannot go on. */
static bool take_value(struct scan *scan, char letter, const char *attached)
{
    if (!attached && scan->next + 1 == scan->words->count)
        return false;

    const char *value = attached ? attached : scan->words->items[++scan->next];
    if (letter == 'p')
        scan->line.partition = value;
    if (letter == 'M')
        scan->line.clusters = value;
    return true;
}

static bool take_long(struct scan *scan, const char *word)
{
    struct gpustat_span name = {word + 2, strcspn(word + 2, "=")};
    const char *attached = name.at[name.length] ? name.at + name.length + 1 : NULL;

    if (is_our_option(word)) {
        scan->line.value = attached;
        return true;
    }
    if (gpustat_span_is(name, "partition"))
        return take_value(scan, 'p', attached);
    if (gpustat_span_is(name, "clusters") || gpustat_span_is(name, "cluster"))
        return take_value(scan, 'M', attached);
    if (gpustat_commas_have(names_with_value, name))
        return take_value(scan, 0, attached);
    if (gpustat_commas_have(names_alone, name))
        return true;

    /* With its value attached it can be stepped over, unless it is short for --partition. */
    scan->saw_unknown = true;
    return attached && !abbreviates(word, "partition", 1);
}

static bool take_letters(struct scan *scan, const char *letters)
{
    letters += strspn(letters, letters_alone);
    if (!*letters || strchr(letters_with_attached_value, *letters))
        return true;
    if (!strchr(letters_with_value, *letters))
        return false;

    const char *attached = letters[1] ? letters + 1 : NULL;
    return take_value(scan, *letters, attached);
}

static enum stop read_options(struct scan *scan)
{
    for (; scan->next < scan->words->count; scan->next++) {
        const char *word = scan->words->items[scan->next];
        if (word[0] != '-' || !word[1] || strcmp(word, "--") == 0)
            return AT_COMMAND;

        bool is_long = word[1] == '-';
        bool understood = is_long ? take_long(scan, word) : take_letters(scan, word + 1);
        if (!understood)
            return AT_UNKNOWN;
    }
    return AT_END;
}

/* Whether a word that was not understood could be this option again, and so override it. */
static bool may_recur(const struct scan *scan, char letter, const char *name)
{
    for (size_t i = scan->next; i < scan->words->count; i++) {
        const char *word = scan->words->items[i];
        bool has_letter = word[0] == '-' && word[1] != '-' && strchr(word, letter);
        if (has_letter || abbreviates(word, name, 1))
            return true;
    }
    return false;
}

/* Whether our option is followed by nothing but known options. If so, sets its value. */
static bool ends_in_options(const struct gpustat_list *words, const char **value)
{
    struct scan tail = {.words = words, .next = 1};
    while (tail.next < words->count && !is_our_option(words->items[tail.next]))
        tail.next++;

    if (tail.next >= words->count || read_options(&tail) != AT_END || tail.saw_unknown)
        return false;

    *value = tail.line.value;
    return true;
}

struct gpustat_command_line gpustat_read_command_line(const struct gpustat_list *words)
{
    /* A heterogeneous job has several partitions, and its command can be in any component. */
    if (gpustat_list_has(words, ":"))
        return (struct gpustat_command_line){0};

    struct scan scan = {.words = words, .next = 1};
    enum stop stop = read_options(&scan);
    struct gpustat_command_line line = {.partition = scan.line.partition,
                                        .clusters = scan.line.clusters};

    if (stop == AT_UNKNOWN && may_recur(&scan, 'p', "partition"))
        line.partition = NULL;
    if (stop == AT_UNKNOWN && may_recur(&scan, 'M', "clusters"))
        line.clusters = NULL;

    if (stop == AT_COMMAND && !scan.saw_unknown)
        line.options = (struct gpustat_list){scan.next - 1, words->items + 1};

    line.bare = stop != AT_COMMAND && ends_in_options(words, &line.value);
    return line;
}
