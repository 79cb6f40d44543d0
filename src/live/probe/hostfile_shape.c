/* Judges what a hostfile's line is by its looks, so that no state, partition or alias is ever
 * taken for a host to log in to. */
#include "hostfile_shape.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

#define HOST_TITLES "nodelist,hostnames,hostname,node_addr,nodename"
#define WEEKDAYS "mon,tue,wed,thu,fri,sat,sun"
#define MONTHS "jan,feb,mar,apr,may,jun,jul,aug,sep,oct,nov,dec"

/* As sinfo prints them, short and long, and the signs that it puts after them. */
#define NODE_STATES                                                                                \
    "alloc,allocated,block,blocked,boot,comp,completing,down,drain,drained,draining,drng,fail,"    \
    "failg,failing,future,futr,idle,inval,maint,mix,mixed,npc,perfctrs,planned,plnd,pow_dn,"       \
    "pow_up,power_down,powered_down,powering_down,powering_up,reboot,reboot_issued,"               \
    "reboot_requested,reserved,resv,unk,unknown"
#define STATE_SIGNS "*~#!%$@^-"

static struct gpustat_span head_of(struct gpustat_span text, size_t length)
{
    return (struct gpustat_span){.at = text.at, .length = length};
}

static struct gpustat_span tail_from(struct gpustat_span text, size_t offset)
{
    return (struct gpustat_span){.at = text.at + offset, .length = text.length - offset};
}

static const char *find(struct gpustat_span text, char wanted)
{
    return memchr(text.at, wanted, text.length);
}

/* Empty at the line's end. */
static struct gpustat_span next_word(struct gpustat_span *line)
{
    struct gpustat_span rest = gpustat_span_trim(*line);

    size_t length = 0;
    while (length < rest.length && rest.at[length] != ' ' && rest.at[length] != '\t')
        length++;

    *line = tail_from(rest, length);
    return head_of(rest, length);
}

static bool has_word(struct gpustat_span line, bool (*is_wanted)(struct gpustat_span word))
{
    for (struct gpustat_span word = next_word(&line); word.length; word = next_word(&line))
        if (is_wanted(word))
            return true;

    return false;
}

/* In any letter case. */
static bool is_among(struct gpustat_span word, const char *comma_list)
{
    struct gpustat_span rest = gpustat_span_of(comma_list);
    struct gpustat_span item;

    while (gpustat_span_next(&rest, ',', &item))
        if (item.length == word.length && strncasecmp(item.at, word.at, word.length) == 0)
            return true;

    return false;
}

static struct gpustat_span unquote(struct gpustat_span word)
{
    bool is_quoted = word.length > 2 && word.at[0] == '"' && word.at[word.length - 1] == '"';
    if (!is_quoted)
        return word;

    return (struct gpustat_span){.at = word.at + 1, .length = word.length - 2};
}

struct gpustat_span gpustat_first_host_word(struct gpustat_span *line)
{
    return unquote(next_word(line));
}

/* `rest` is what follows the word on its line. */
static bool is_mpi_setting(struct gpustat_span word, struct gpustat_span rest)
{
    rest = gpustat_span_trim(rest);
    if (find(word, '=') || gpustat_span_skip(&rest, "="))
        return true;

    int64_t slots = 0;
    return gpustat_span_is(word, "slots") || gpustat_span_number(word, &slots);
}

struct gpustat_span gpustat_next_host_word(struct gpustat_span *line)
{
    struct gpustat_span word = next_word(line);
    if (is_mpi_setting(word, *line))
        return head_of(word, 0);

    return unquote(word);
}

bool gpustat_is_host_title(struct gpustat_span word)
{
    return is_among(word, HOST_TITLES);
}

static bool is_state_letter(char character)
{
    return isalpha((unsigned char)character) || character == '_';
}

/* Flags follow a state as one sign, or by name, as in "idle+drain". */
static bool may_follow_state(struct gpustat_span text)
{
    if (text.length == 0 || text.at[0] == '+')
        return true;

    return text.length == 1 && strchr(STATE_SIGNS, text.at[0]);
}

static bool is_state_word(struct gpustat_span word)
{
    size_t length = 0;
    while (length < word.length && is_state_letter(word.at[length]))
        length++;

    if (!may_follow_state(tail_from(word, length)))
        return false;

    return is_among(head_of(word, length), NODE_STATES);
}

bool gpustat_has_state_column(struct gpustat_span line)
{
    next_word(&line);
    return has_word(line, is_state_word);
}

static bool is_address(struct gpustat_span word)
{
    char text[INET6_ADDRSTRLEN] = "";
    if (word.length >= sizeof text)
        return false;
    memcpy(text, word.at, word.length);

    struct in6_addr address;
    return inet_pton(AF_INET, text, &address) == 1 || inet_pton(AF_INET6, text, &address) == 1;
}

/* The part before the name's number or range. Empty if it has neither. */
static struct gpustat_span stem_of(struct gpustat_span name)
{
    for (size_t i = 0; i < name.length; i++)
        if (isdigit((unsigned char)name.at[i]) || name.at[i] == '[')
            return head_of(name, i);

    return head_of(name, 0);
}

static bool is_numbered_name(struct gpustat_span word)
{
    return stem_of(word).length > 0;
}

static bool have_same_stem(struct gpustat_span a, struct gpustat_span b)
{
    size_t length = stem_of(a).length;
    if (length == 0 || length != stem_of(b).length)
        return false;

    return memcmp(a.at, b.at, length) == 0;
}

/* Where one name goes on after the whole of the other, or NULL if neither does. */
static const char *suffix_of(struct gpustat_span a, struct gpustat_span b)
{
    if (a.length > b.length && memcmp(a.at, b.at, b.length) == 0)
        return a.at + b.length;
    if (b.length > a.length && memcmp(a.at, b.at, a.length) == 0)
        return b.at + a.length;

    return NULL;
}

/* "gpu1" and "gpu1.example". */
static bool are_aliases(struct gpustat_span a, struct gpustat_span b)
{
    const char *suffix = suffix_of(a, b);

    return suffix && *suffix == '.';
}

/* "gpu1" and "gpu2"; not "gpu1" and "gpu1-ib", which is its other network. */
static bool are_siblings(struct gpustat_span a, struct gpustat_span b)
{
    const char *suffix = suffix_of(a, b);
    if (suffix && !isdigit((unsigned char)*suffix))
        return false;

    if (is_address(a) && is_address(b))
        return true;

    return have_same_stem(a, b);
}

/* sinfo's %G prints "(null)" for a node without any. */
static bool is_gres(struct gpustat_span word)
{
    return gpustat_span_is(word, "(null)") || gpustat_span_skip(&word, "gpu:");
}

static bool is_other_column(struct gpustat_span first, struct gpustat_span word, bool several_lines)
{
    if (is_address(first) != is_address(word))
        return true;
    if (are_aliases(first, word) || is_gres(word))
        return true;

    return several_lines && !are_siblings(first, word);
}

bool gpustat_has_other_column(struct gpustat_span line, bool several_lines)
{
    struct gpustat_span first = gpustat_first_host_word(&line);
    struct gpustat_span word = gpustat_next_host_word(&line);

    while (word.length) {
        if (is_other_column(first, word, several_lines))
            return true;

        word = gpustat_next_host_word(&line);
    }

    return false;
}

bool gpustat_has_hosts_further_on(struct gpustat_span line)
{
    struct gpustat_span rest = line;
    struct gpustat_span first = next_word(&rest);

    if (is_numbered_name(first) || is_address(first))
        return false;

    return has_word(line, is_state_word) && has_word(rest, is_numbered_name);
}

bool gpustat_ends_in_state(struct gpustat_span word)
{
    const char *comma = memrchr(word.at, ',', word.length);
    if (!comma)
        return false;

    size_t last_cell = (size_t)(comma - word.at) + 1;
    return is_state_word(tail_from(word, last_cell));
}

struct gpustat_span gpustat_first_cell(struct gpustat_span word)
{
    bool in_range = false;

    for (size_t i = 0; i < word.length; i++) {
        if (word.at[i] == '[')
            in_range = true;
        else if (word.at[i] == ']')
            in_range = false;
        else if (word.at[i] == ',' && !in_range)
            return head_of(word, i);
    }

    return word;
}

bool gpustat_is_sinfo_preamble(struct gpustat_span line)
{
    struct gpustat_span first = next_word(&line);
    if (gpustat_span_is(first, "CLUSTER:"))
        return true;

    /* "Fri Dec 25 08:00:00 2026" */
    struct gpustat_span second = next_word(&line);
    return is_among(first, WEEKDAYS) && is_among(second, MONTHS) && find(line, ':');
}

/* "[gpus]" */
static bool is_ansible_section(struct gpustat_span word)
{
    return word.length > 1 && word.at[0] == '[' && isalpha((unsigned char)word.at[1]);
}

/* "gpu[01:16]", where Slurm would have a dash. */
static bool has_ansible_range(struct gpustat_span word)
{
    const char *open = find(word, '[');
    const char *close = find(word, ']');
    if (!open || !close || close < open)
        return false;

    /* Brackets at the start may hold an IPv6 address. */
    if (open == word.at)
        return false;

    return memchr(open, ':', (size_t)(close - open)) != NULL;
}

/* "---", or a key such as "hosts:". */
static bool is_yaml(struct gpustat_span word)
{
    if (gpustat_span_is(word, "---"))
        return true;

    return word.length > 1 && find(word, ':') == &word.at[word.length - 1];
}

static bool is_of_ansible(struct gpustat_span line)
{
    if (memmem(line.at, line.length, "ansible_", strlen("ansible_")))
        return true;

    struct gpustat_span first = next_word(&line);
    return is_ansible_section(first) || has_ansible_range(first) || is_yaml(first);
}

static bool is_of_etc_hosts(struct gpustat_span line)
{
    struct gpustat_span rest = line;
    if (!is_address(next_word(&rest)))
        return false;

    /* With a state, it is a row of sinfo's that starts with the node's address. */
    return gpustat_has_other_column(line, true) && !gpustat_has_state_column(line);
}

static bool has_host_title_further_on(struct gpustat_span line)
{
    struct gpustat_span first = next_word(&line);

    return !gpustat_is_host_title(first) && has_word(line, gpustat_is_host_title);
}

const char *gpustat_foreign_line(struct gpustat_span line)
{
    if (find(line, '\0'))
        return "this is not text; give a file with one host a line";

    if (is_of_ansible(line))
        return "this is an Ansible reader; list its hosts with 'ansible -i FILE all "
               "--list-hosts | tail -n +2'";

    if (is_of_etc_hosts(line))
        return "this is an address and its names, as in /etc/hosts; keep one of them a line";

    if (has_host_title_further_on(line))
        return GPUSTAT_NOT_FIRST_COLUMN;

    return NULL;
}
