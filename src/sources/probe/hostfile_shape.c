#include "hostfile_shape.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

static struct gpustat_span next_word(struct gpustat_span *line)
{
    *line = gpustat_span_trim(*line);
    struct gpustat_span word = {line->at, 0};
    while (word.length < line->length && word.at[word.length] != ' ' &&
           word.at[word.length] != '\t')
        word.length++;

    *line = (struct gpustat_span){line->at + word.length, line->length - word.length};
    return word;
}

struct gpustat_span gpustat_next_host_word(struct gpustat_span *line, bool first)
{
    struct gpustat_span word = next_word(line), next = gpustat_span_trim(*line);
    int64_t slots = 0;
    bool is_setting = memchr(word.at, '=', word.length) || gpustat_span_skip(&next, "=");
    if (!first &&
        (is_setting || gpustat_span_is(word, "slots") || gpustat_span_number(word, &slots)))
        word.length = 0;

    if (word.length > 2 && word.at[0] == '"' && word.at[word.length - 1] == '"')
        word = (struct gpustat_span){word.at + 1, word.length - 2};
    return word;
}

static bool is_among(struct gpustat_span word, const char *commas)
{
    for (struct gpustat_span rest = gpustat_span_of(commas), item;
         gpustat_span_next(&rest, ',', &item);)
        if (item.length == word.length && strncasecmp(item.at, word.at, word.length) == 0)
            return true;
    return false;
}

bool gpustat_is_host_title(struct gpustat_span word)
{
    return is_among(word, "nodelist,hostnames,hostname,node_addr,nodename");
}

static bool is_state_word(struct gpustat_span word)
{
    /* Flags follow the state, as a sign or as "+drain". */
    size_t length = 0;
    while (length < word.length &&
           (isalpha((unsigned char)word.at[length]) || word.at[length] == '_'))
        length++;
    bool flagged = length < word.length;
    if (flagged && word.at[length] != '+' &&
        (length + 1 < word.length || !strchr("*~#!%$@^-", word.at[length])))
        return false;

    word.length = length;
    return is_among(word, "alloc,allocated,block,blocked,boot,comp,completing,down,drain,drained,"
                          "draining,drng,fail,failg,failing,future,futr,idle,inval,maint,mix,mixed,"
                          "npc,perfctrs,planned,plnd,pow_dn,pow_up,power_down,powered_down,"
                          "powering_down,powering_up,reboot,reboot_issued,reboot_requested,"
                          "reserved,resv,unk,unknown");
}

bool gpustat_has_state_column(struct gpustat_span line)
{
    next_word(&line);
    for (struct gpustat_span word; (word = next_word(&line)).length;)
        if (is_state_word(word))
            return true;
    return false;
}

static bool is_address(struct gpustat_span word)
{
    char text[INET6_ADDRSTRLEN] = "";
    struct in6_addr address;
    if (word.length >= sizeof text)
        return false;

    memcpy(text, word.at, word.length);
    return inet_pton(AF_INET, text, &address) == 1 || inet_pton(AF_INET6, text, &address) == 1;
}

/* The part before the name's number or range. Empty if it has neither. */
static struct gpustat_span stem_of(struct gpustat_span name)
{
    for (size_t i = 0; i < name.length; i++)
        if (isdigit((unsigned char)name.at[i]) || name.at[i] == '[')
            return (struct gpustat_span){name.at, i};
    return (struct gpustat_span){name.at, 0};
}

/* Where one name goes on after the whole of the other, or NULL if neither does. */
static const char *suffix_of(struct gpustat_span a, struct gpustat_span b)
{
    size_t shorter = a.length < b.length ? a.length : b.length;
    const char *longer = a.length < b.length ? b.at : a.at;
    return a.length != b.length && memcmp(a.at, b.at, shorter) == 0 ? longer + shorter : NULL;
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

    struct gpustat_span stem = stem_of(a);
    return (is_address(a) && is_address(b)) || (stem.length && stem.length == stem_of(b).length &&
                                                memcmp(a.at, b.at, stem.length) == 0);
}

bool gpustat_has_other_column(struct gpustat_span line, bool several_lines)
{
    struct gpustat_span first = gpustat_next_host_word(&line, true);
    for (struct gpustat_span word; (word = gpustat_next_host_word(&line, false)).length;) {
        if (is_address(first) != is_address(word) || are_aliases(first, word) ||
            (several_lines && !are_siblings(first, word)))
            return true;
        if (gpustat_span_skip(&word, "gpu:") || gpustat_span_is(word, "(null)"))
            return true;
    }
    return false;
}

bool gpustat_has_hosts_further_on(struct gpustat_span line)
{
    struct gpustat_span rest = line, first = next_word(&rest);
    if (stem_of(first).length || is_address(first) ||
        !(is_state_word(first) || gpustat_has_state_column(line)))
        return false;

    for (struct gpustat_span word; (word = next_word(&rest)).length;)
        if (stem_of(word).length)
            return true;
    return false;
}

bool gpustat_ends_in_state(struct gpustat_span word)
{
    const char *comma = memrchr(word.at, ',', word.length);
    return comma && is_state_word((struct gpustat_span){
                        comma + 1, word.length - (size_t)(comma + 1 - word.at)});
}

struct gpustat_span gpustat_first_cell(struct gpustat_span word)
{
    bool in_range = false;
    for (size_t i = 0; i < word.length; i++) {
        in_range = word.at[i] == '[' || (in_range && word.at[i] != ']');
        if (word.at[i] == ',' && !in_range)
            return (struct gpustat_span){word.at, i};
    }
    return word;
}

bool gpustat_is_sinfo_preamble(struct gpustat_span line)
{
    struct gpustat_span first = next_word(&line), second = next_word(&line);
    return gpustat_span_is(first, "CLUSTER:") ||
           (is_among(first, "mon,tue,wed,thu,fri,sat,sun") &&
            is_among(second, "jan,feb,mar,apr,may,jun,jul,aug,sep,oct,nov,dec") &&
            memchr(line.at, ':', line.length));
}

static bool is_of_ansible(struct gpustat_span line)
{
    struct gpustat_span rest = line, first = next_word(&rest);
    const char *bracket = memchr(first.at, '[', first.length);
    const char *closing = memchr(first.at, ']', first.length);

    bool is_section =
        bracket == first.at && first.length > 1 && isalpha((unsigned char)first.at[1]);
    bool has_range = bracket && closing > bracket + 1 && bracket > first.at &&
                     memchr(bracket, ':', (size_t)(closing - bracket));
    bool is_yaml =
        gpustat_span_is(first, "---") ||
        (first.length > 1 && memchr(first.at, ':', first.length) == &first.at[first.length - 1]);
    return is_section || has_range || is_yaml || memmem(line.at, line.length, "ansible_", 8);
}

const char *gpustat_foreign_line(struct gpustat_span line)
{
    if (memchr(line.at, '\0', line.length))
        return "this is not text; give a file with one host a line";
    if (is_of_ansible(line))
        return "this is an Ansible inventory; list its hosts with 'ansible -i FILE all "
               "--list-hosts | tail -n +2'";

    struct gpustat_span rest = line, first = next_word(&rest);
    if (is_address(first) && gpustat_has_other_column(line, true) &&
        !gpustat_has_state_column(line))
        return "this is an address and its names, as in /etc/hosts; keep one of them a line";

    for (struct gpustat_span word;
         !gpustat_is_host_title(first) && (word = next_word(&rest)).length;)
        if (gpustat_is_host_title(word))
            return GPUSTAT_NOT_FIRST_COLUMN;
    return NULL;
}
