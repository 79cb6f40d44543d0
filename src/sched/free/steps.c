/* The offers of one partition and type, for one account, QOS and reservation. */
#include "limits/limits.h"
#include "offers.h"
#include "sched/access.h"
#include "sched/select.h"

#include <math.h>

/* Sizes past this are not tried against the limits. */
#define MOST_PER_NODE 128

/* What the nodes hold that last at least some time. */
struct supply {
    size_t nodes;
    int64_t gpus, idle_gpus, per_node, gpu_mem_mib;
};

struct stepper {
    const struct gpustat_sched *sched;
    const struct gpustat_candidate *candidate;
    struct gpustat_avail avail;
    struct gpustat_offers *offers;
    struct gpustat_offer latest;
    bool binds_account; /* a limit has cut an offer that is not the same in every account */
};

/* For a job of so many GPUs and seconds, on the best of the nodes. */
static struct gpustat_headroom headroom_for(const struct stepper *stepper, int64_t gpus,
                                            int64_t seconds)
{
    const struct gpustat_sched *sched = stepper->sched;
    struct gpustat_candidate job = *stepper->candidate;
    job.request.gpus = gpus;
    job.time_limit = seconds;
    job.is_endless = false;

    const struct gpustat_avail_node *best = stepper->avail.at;
    struct gpustat_node_grant share = gpustat_grant_on(sched, &job, sched->nodes[best->id].node);
    struct gpustat_ids nodes = {stepper->avail.count, sched->cache->ids};
    return gpustat_find_headroom(sched, &job, &share, &nodes, best->at_turn);
}

static void note_limit(struct stepper *stepper, const struct gpustat_job_limit *limit)
{
    if (!limit->source->qos || limit->source->whose == GPUSTAT_THE_ACCOUNTS)
        stepper->binds_account = true;
}

static const char *in_words(struct stepper *stepper, const struct gpustat_job_limit *limit)
{
    const struct gpustat_sched *sched = stepper->sched;

    note_limit(stepper, limit);
    return gpustat_limit_in_words(sched->pool,
                                  gpustat_limit_at(sched, limit, stepper->avail.at->at_turn), NULL);
}

/* Lowers the offer to what the limits allow for so long. Returns the time limit at which a larger
 * job would be allowed, or 0. */
static int64_t hold_to_limits(struct stepper *stepper, struct gpustat_offer *offer, int64_t seconds)
{
    struct gpustat_headroom headroom = headroom_for(stepper, offer->max_per_node, seconds);
    const struct gpustat_job_limit *limit = NULL;
    int64_t next = 0;

    while (offer->max_per_node > 1 && headroom.reached) {
        limit = headroom.reached;
        next = headroom.stops_any_time ? 0 : headroom.seconds;
        headroom = headroom_for(stepper, --offer->max_per_node, seconds);
    }

    double in_all = floor(headroom.copies * (double)offer->max_per_node + 1e-6);
    if (in_all < (double)offer->gpus) {
        offer->gpus = gpustat_max((int64_t)in_all, offer->max_per_node);
        limit = headroom.tightest;
    }

    if (limit)
        offer->limit = in_words(stepper, limit);
    return next;
}

/* A limit on TRES-minutes lets all of the offer's GPUs run for less time than one of them. */
static void cut_to_minutes(struct stepper *stepper, struct gpustat_offer *offer, int64_t seconds)
{
    struct gpustat_headroom all = headroom_for(stepper, offer->max_per_node, seconds);
    if (all.shortest && all.shortest->source->is_shared)
        all = headroom_for(stepper, offer->gpus, seconds);

    if (all.shortest && all.seconds < offer->max_time.seconds) {
        offer->max_time.seconds = gpustat_max(all.seconds, seconds);
        offer->max_time.cause = in_words(stepper, all.shortest);
    }
}

/* For a job of so many seconds. Returns a shorter time limit that is worth a step of its own, or
 * 0. */
static int64_t add_step(struct stepper *stepper, const struct supply *supply,
                        struct gpustat_max_time max_time, int64_t seconds, const char *doubt)
{
    struct gpustat_offer offer = stepper->latest;
    offer.gpus = supply->gpus;
    offer.max_per_node = gpustat_min(supply->per_node, MOST_PER_NODE);
    offer.gpu_mem_mib = supply->gpu_mem_mib;
    offer.max_time = max_time;
    offer.limit = NULL;
    offer.doubt = doubt;
    if (gpustat_safe_seconds(&max_time) == 0)
        return 0;

    int64_t next = hold_to_limits(stepper, &offer, seconds);
    cut_to_minutes(stepper, &offer, seconds);
    offer.preempts = offer.gpus > supply->idle_gpus;

    struct gpustat_offers *offers = stepper->offers;
    bool adds =
        offer.gpus > stepper->latest.gpus || offer.max_per_node > stepper->latest.max_per_node;
    if (adds)
        *GPUSTAT_APPEND(stepper->sched->pool, offers->at, offers->count) = stepper->latest = offer;
    return next;
}

static void add_node(const struct stepper *stepper, struct supply *supply,
                     const struct gpustat_avail_node *node)
{
    const struct gpustat_place *place = stepper->latest.place;
    int64_t mem_mib = gpustat_gres_of(place->gpu_nodes->by_id[node->id], place->type)->mem_mib;

    if (supply->nodes++ == 0 || mem_mib < supply->gpu_mem_mib)
        supply->gpu_mem_mib = mem_mib;
    supply->gpus += node->gpus;
    supply->idle_gpus += gpustat_max(node->idle_gpus, 0);
    supply->per_node = gpustat_max(supply->per_node, node->gpus);
}

static void add_sure_steps(struct stepper *stepper, const struct gpustat_headroom *for_one,
                           int64_t asked)
{
    const struct gpustat_avail *avail = &stepper->avail;
    struct supply supply = {0};

    int64_t seconds =
        gpustat_max_time_on(stepper->sched, stepper->candidate, for_one, avail->at).seconds;
    if (for_one->shortest && seconds == for_one->seconds)
        note_limit(stepper, for_one->shortest);
    if (asked)
        seconds = asked <= seconds ? asked : 0;

    while (seconds > 0) {
        while (supply.nodes < avail->sure_count && avail->at[supply.nodes].max_time >= seconds)
            add_node(stepper, &supply, &avail->at[supply.nodes]);

        /* With --time, the row tells how long its GPUs last, which may be longer. */
        struct gpustat_max_time max_time = gpustat_max_time_on(
            stepper->sched, stepper->candidate, for_one, &avail->at[supply.nodes - 1]);
        seconds = add_step(stepper, &supply, max_time, seconds, NULL);
        if (asked)
            return;

        if (supply.nodes < avail->sure_count)
            seconds = gpustat_max(seconds, avail->at[supply.nodes].max_time);
    }
}

/* One step for all that may be there. */
static void add_doubtful_step(struct stepper *stepper, const struct gpustat_headroom *for_one,
                              int64_t asked, const char *doubt)
{
    const struct gpustat_avail_node *shortest = NULL;
    struct supply supply = {0};

    for (size_t i = 0; i < stepper->avail.count; i++) {
        const struct gpustat_avail_node *node = &stepper->avail.at[i];
        if (node->max_time < asked)
            continue;

        add_node(stepper, &supply, node);
        if (!shortest || node->max_time < shortest->max_time)
            shortest = node;
        if (!doubt)
            doubt = stepper->sched->nodes[node->id].doubt;
    }
    if (!doubt || !shortest)
        return;

    struct gpustat_max_time max_time =
        gpustat_max_time_on(stepper->sched, stepper->candidate, for_one, shortest);
    if (asked <= max_time.seconds)
        add_step(stepper, &supply, max_time, asked ? asked : max_time.seconds, doubt);
}

/* With DefCpuPerGPU or DefMemPerGPU, a node that has room for one GPU may have none for all. */
static void mind_defaults_per_gpu(const struct gpustat_sched *sched, struct gpustat_candidate job,
                                  struct gpustat_avail_node *node)
{
    for (; node->gpus > 1; node->gpus--) {
        struct gpustat_job_test test = {sched, &job, node->at_turn, sched->now, NULL, {0}};
        job.request.gpus = node->gpus;
        if (!gpustat_test_node(&test, node->id))
            continue;

        struct gpustat_held held = gpustat_held_at(&test, sched->now);
        if (gpustat_room(&test, &held, sched->now, sched->now) >= 0)
            break;
    }
    node->idle_gpus = gpustat_min(node->idle_gpus, node->gpus);
}

bool gpustat_add_steps(const struct gpustat_sched *sched, const struct gpustat_place *place,
                       struct gpustat_candidate candidate, struct gpustat_offers *offers)
{
    const struct gpustat_job_limits *limits = candidate.limits;
    struct stepper stepper = {sched,  &candidate, gpustat_find_avail(sched, &candidate),
                              offers, {0},        false};
    stepper.binds_account = stepper.avail.bf_stop && sched->schedule->bf_max_job_assoc;
    if (stepper.avail.count == 0) {
        if (stepper.avail.bf_stop && stepper.avail.nodes_with_room && !offers->unreached)
            offers->unreached = gpustat_why_unreached(sched->pool, &stepper.avail);
        return stepper.binds_account;
    }

    for (size_t i = 0; i < stepper.avail.count; i++) {
        sched->cache->ids[i] = stepper.avail.at[i].id;
        if (place->partition->default_cpus_per_gpu || place->partition->default_mem_per_gpu)
            mind_defaults_per_gpu(sched, candidate, &stepper.avail.at[i]);
    }

    stepper.latest = (struct gpustat_offer){
        .place = place,
        .request = candidate.request,
        .share = gpustat_grant_on(sched, &candidate, sched->nodes[stepper.avail.at->id].node),
        .account = limits->accounts.count ? limits->accounts.items[0] : NULL,
        .qos = limits->qos,
        .is_preemptible = gpustat_is_preemptible(sched, &candidate),
    };

    int64_t asked = candidate.request.seconds;
    struct gpustat_headroom for_one =
        headroom_for(&stepper, 1, gpustat_max(asked, GPUSTAT_MINUTE_SECONDS));
    if (for_one.stops_any_time) {
        gpustat_list_add_once(sched->pool, &offers->obstacles, in_words(&stepper, for_one.reached));
        return stepper.binds_account;
    }

    const char *doubt = gpustat_doubt_of(&candidate);
    if (!doubt && stepper.avail.sure_count)
        add_sure_steps(&stepper, &for_one, asked);
    add_doubtful_step(&stepper, &for_one, asked, doubt);
    return stepper.binds_account;
}
