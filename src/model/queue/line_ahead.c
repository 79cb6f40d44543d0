/* Counts the waiting jobs that a new job would come after. Its priority cannot be known, so all
 * that could be ahead of it are taken to be. */
#include "line_ahead.h"

#include "model/cluster/lookup.h"

#define WORD_BITS 64

/* A partition's nodes, as a bit for each. Only the words from `first` up to `end` are kept. */
struct node_set {
    size_t first, end;
    uint64_t *words;
};

/* The waiting jobs that were submitted to the same partitions. */
struct line {
    struct gpustat_ids partitions;
    int64_t waiting;
};

struct partition_facts {
    struct node_set nodes;
    bool any_pending;

    /* The last comparison is kept, as many lines have the same partition. */
    const struct gpustat_partition *compared_with;
    bool overlaps;
};

struct gpustat_lines {
    const struct gpustat_cluster *cluster;
    struct gpustat_groups lines;        /* of struct line, by the job's comma list of partitions */
    struct partition_facts *partitions; /* for each of the cluster's */
};

static struct node_set set_of(struct gpustat_pool *pool, const struct gpustat_ids *nodes)
{
    struct node_set set = {.first = SIZE_MAX};
    if (nodes->count == 0)
        return set;

    for (size_t i = 0; i < nodes->count; i++) {
        size_t word = nodes->at[i] / WORD_BITS;
        if (word < set.first)
            set.first = word;
        if (word >= set.end)
            set.end = word + 1;
    }

    set.words = gpustat_alloc(pool, set.end - set.first, sizeof *set.words);
    if (!set.words)
        return set;

    for (size_t i = 0; i < nodes->count; i++) {
        size_t word = nodes->at[i] / WORD_BITS;
        size_t bit = nodes->at[i] % WORD_BITS;
        set.words[word - set.first] |= (uint64_t)1 << bit;
    }
    return set;
}

static bool sets_overlap(const struct node_set *a, const struct node_set *b)
{
    size_t first = a->first > b->first ? a->first : b->first;

    for (size_t word = first; word < a->end && word < b->end; word++)
        if (a->words[word - a->first] & b->words[word - b->first])
            return true;
    return false;
}

static struct partition_facts *facts_of(const struct gpustat_lines *all,
                                        const struct gpustat_partition *partition)
{
    return &all->partitions[partition - all->cluster->partitions];
}

/* `names` is a comma list: a pending job may wait in several partitions at once. */
static void start_line(struct gpustat_pool *pool, struct gpustat_lines *all,
                       const struct gpustat_map *by_name, const char *names, struct line *line)
{
    struct gpustat_span rest = gpustat_span_of(names);
    struct gpustat_span name;

    while (gpustat_span_next(&rest, ',', &name)) {
        const struct gpustat_partition *partition = gpustat_map_get(by_name, name);
        if (!partition)
            continue;

        size_t position = (size_t)(partition - all->cluster->partitions);
        gpustat_ids_add(pool, &line->partitions, position);
        all->partitions[position].any_pending = true;
    }
}

static void add_job(struct gpustat_pool *pool, struct gpustat_lines *all,
                    const struct gpustat_map *by_name, const struct gpustat_job *job,
                    int64_t waiting)
{
    const char *key[] = {job->partition, NULL, NULL};
    bool is_new = false;
    struct line *line = gpustat_group(pool, &all->lines, sizeof *line, key, &is_new);
    if (!line)
        return;

    if (is_new)
        start_line(pool, all, by_name, job->partition, line);

    /* Such a job waits for nodes that a new job could not have anyway. */
    if (job->flags & (GPUSTAT_JOB_IN_RESERVATION | GPUSTAT_JOB_LACKS_NODES))
        return;
    line->waiting += waiting;
}

struct gpustat_lines *gpustat_find_overlaps(struct gpustat_pool *pool,
                                            const struct gpustat_cluster *cluster)
{
    struct gpustat_lines *all = gpustat_alloc(pool, 1, sizeof *all);
    struct partition_facts *partitions =
        gpustat_alloc(pool, cluster->partition_count, sizeof *partitions);
    if (!all || !partitions)
        return NULL;

    *all = (struct gpustat_lines){.cluster = cluster, .partitions = partitions};
    for (size_t p = 0; p < cluster->partition_count; p++)
        partitions[p].nodes = set_of(pool, &cluster->partitions[p].nodes);
    return pool->failed ? NULL : all;
}

struct gpustat_lines *gpustat_find_lines(struct gpustat_pool *pool,
                                         const struct gpustat_cluster *cluster,
                                         const int64_t *waiting)
{
    struct gpustat_lines *all = gpustat_find_overlaps(pool, cluster);
    if (!all)
        return NULL;

    struct gpustat_map by_name = gpustat_index_partitions(pool, cluster);
    for (size_t j = 0; j < cluster->job_count; j++)
        if (cluster->jobs[j].flags & GPUSTAT_JOB_PENDING)
            add_job(pool, all, &by_name, &cluster->jobs[j], waiting[j]);

    return pool->failed ? NULL : all;
}

static bool share_nodes(struct gpustat_lines *all, const struct gpustat_partition *own,
                        size_t other_position)
{
    struct partition_facts *other = &all->partitions[other_position];

    if (other->compared_with != own) {
        other->compared_with = own;
        other->overlaps = sets_overlap(&facts_of(all, own)->nodes, &other->nodes);
    }
    return other->overlaps;
}

bool gpustat_partitions_overlap(struct gpustat_lines *lines, const struct gpustat_map *by_name,
                                const char *some, const char *others)
{
    struct gpustat_span name;

    for (struct gpustat_span rest = gpustat_span_of(some); gpustat_span_next(&rest, ',', &name);) {
        const struct gpustat_partition *one = gpustat_map_get(by_name, name);

        for (struct gpustat_span more = gpustat_span_of(others);
             one && gpustat_span_next(&more, ',', &name);) {
            const struct gpustat_partition *other = gpustat_map_get(by_name, name);
            if (other && share_nodes(lines, one, (size_t)(other - lines->cluster->partitions)))
                return true;
        }
    }
    return false;
}

/* Whether the line's jobs may run on one of `own`'s nodes, from `lowest_tier` up. */
static bool is_rival(struct gpustat_lines *all, const struct line *line,
                     const struct gpustat_partition *own, int64_t lowest_tier)
{
    for (size_t i = 0; i < line->partitions.count; i++) {
        size_t position = line->partitions.at[i];
        int64_t tier = all->cluster->partitions[position].priority_tier;

        if (tier >= lowest_tier && share_nodes(all, own, position))
            return true;
    }
    return false;
}

struct gpustat_line_ahead gpustat_line_in(struct gpustat_lines *lines,
                                          const struct gpustat_partition *partition)
{
    /* Before 24.11, Slurm grants at once only the first job in the whole cluster's queue. From
     * then on it minds only overlapping partitions of the same or a higher tier. */
    bool one_queue = !gpustat_runs_at_least(lines->cluster, 24, 11);
    int64_t lowest_tier = one_queue ? 0 : partition->priority_tier;

    struct gpustat_line_ahead ahead = {.any_pending = facts_of(lines, partition)->any_pending};
    for (size_t i = 0; i < lines->lines.count; i++) {
        const struct line *line = lines->lines.items[i];
        if (is_rival(lines, line, partition, lowest_tier))
            ahead.rivals += line->waiting;
        else if (one_queue)
            ahead.elsewhere += line->waiting;
    }
    return ahead;
}
