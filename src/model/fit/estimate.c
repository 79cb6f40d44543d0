#include "estimate.h"

/* An estimate this near is the present, on the controller's clock. */
#define SLACK_SECONDS 30

static size_t count_asked(const struct gpustat_placements *placements)
{
    size_t asked = 0;
    for (size_t i = 0; i < placements->count; i++)
        if (placements->at[i].choice.asked)
            asked++;
    return asked;
}

static struct gpustat_placement *first_open(const struct gpustat_placements *placements)
{
    for (size_t i = 0; i < placements->count; i++)
        if (!placements->at[i].settled && !placements->at[i].choice.asked)
            return &placements->at[i];
    return NULL;
}

struct gpustat_placement *gpustat_next_to_ask(const struct gpustat_placements *placements)
{
    if (count_asked(placements) >= GPUSTAT_MAX_QUESTIONS)
        return NULL;
    return first_open(placements);
}

static bool is_at_once(const struct gpustat_choice *choice, const struct gpustat_answer *answer)
{
    return answer->start <= choice->survey->time + SLACK_SECONDS;
}

static bool starts_by_preemption(const struct gpustat_placement *placement,
                                 const struct gpustat_answer *answer)
{
    if (is_at_once(&placement->choice, answer))
        return answer->victims.count > 0;

    /* Slurm's estimate puts blocked jobs ahead too, though they will not start. */
    bool is_inflated = placement->line.any_pending && !placement->line.rivals;
    return is_inflated && gpustat_only_preempts(&placement->choice, answer);
}

static void weigh_without_room(struct gpustat_pool *pool, struct gpustat_placement *placement,
                               const struct gpustat_answer *answer)
{
    struct gpustat_choice *choice = &placement->choice;
    bool at_once = is_at_once(choice, answer);
    choice->nodes = answer->nodes;
    choice->start = answer->start;

    if (starts_by_preemption(placement, answer)) {
        choice->prospect = GPUSTAT_BY_PREEMPTION;
        if (!at_once)
            choice->start = choice->survey->time;
    } else if (at_once && (choice->partition->flags & GPUSTAT_PARTITION_FORCED_SHARING)) {
        /* The records cannot show how often a core is already shared. */
        choice->prospect = GPUSTAT_NOW;
        choice->why_not = NULL;
        gpustat_mind_the_queue(pool, placement);
    } else if (at_once) {
        /* Slurm's test overlooks some obstacles, such as a node that one user holds. */
        choice->nodes.count = 0;
        choice->start = 0;
    }
}

static void weigh_with_room(struct gpustat_placement *placement,
                            const struct gpustat_answer *answer)
{
    struct gpustat_choice *choice = &placement->choice;
    choice->start = answer->start;

    /* Any pending job in the partition, even a held one, delays Slurm's estimate. */
    bool is_surprise = choice->prospect == GPUSTAT_NOW && !is_at_once(choice, answer) &&
                       !placement->line.any_pending;
    if (!is_surprise)
        return;

    if (gpustat_is_hidden(choice->survey->cluster, GPUSTAT_PRIVATE_JOBS)) {
        choice->prospect = GPUSTAT_BACKFILL_POSSIBLE;
        choice->why_not = "jobs that PrivateData hides are ahead";
    } else {
        choice->prospect = GPUSTAT_LATER;
        choice->why_not = "the nodes look free, but the scheduler expects a wait";
    }
}

static void weigh_estimate(struct gpustat_pool *pool, struct gpustat_placement *placement,
                           const struct gpustat_answer *answer)
{
    if (placement->choice.prospect == GPUSTAT_LATER)
        weigh_without_room(pool, placement, answer);
    else
        weigh_with_room(placement, answer);

    if (placement->choice.prospect == GPUSTAT_NOW)
        placement->choice.start = 0;
}

static void rule_out(struct gpustat_placement *placement, enum gpustat_prospect verdict,
                     const char *why)
{
    gpustat_rule_out(&placement->choice, verdict, why);
    placement->settled = true;
}

static void rule_out_partition(struct gpustat_placements *placements,
                               const struct gpustat_partition *partition, const char *why)
{
    for (size_t i = 0; i < placements->count; i++) {
        const struct gpustat_choice *choice = &placements->at[i].choice;
        if (choice->partition == partition && choice->prospect != GPUSTAT_NEVER)
            rule_out(&placements->at[i], GPUSTAT_NEVER, why);
    }
}

void gpustat_take_answer(struct gpustat_pool *pool, struct gpustat_placements *placements,
                         struct gpustat_placement *asked, const struct gpustat_answer *answer)
{
    asked->choice.asked = true;

    switch (answer->kind) {
    case GPUSTAT_WOULD_START:
        weigh_estimate(pool, asked, answer);
        break;
    case GPUSTAT_NO_ESTIMATE:
        /* Where the records agree, their reason is the more telling one. */
        if (asked->choice.prospect != GPUSTAT_LATER)
            rule_out(asked, GPUSTAT_LATER, answer->why);
        break;
    case GPUSTAT_REFUSED:
        rule_out(asked, GPUSTAT_NEVER, answer->why);
        break;
    case GPUSTAT_PARTITION_REFUSED:
        rule_out_partition(placements, asked->choice.partition, answer->why);
        break;
    }
}
