/* Tries each account, QOS and reservation that the user has, and keeps the offers that no other
 * makes needless. */
#include "offers.h"

#include "limits/limits.h"
#include "sched/access.h"
#include "sched/will_run.h"
#include "util/pool.h"

#include <stdlib.h>

/* Past this many steps, only those are kept that add much. */
#define FEW_STEPS 4

#define FAR_MORE 1.9

/* Where the plan is not known, a short job has the best chance. */
#define DOUBTFUL_SECONDS 3600

struct ranked_qos {
    struct gpustat_account_qos account_qos;
    int64_t priority;
    size_t position;
    const struct gpustat_job_limits
        *unbound; /* its own, if it was tried and its account's did not bind */
};

struct ranked_qos_list {
    size_t count;
    struct ranked_qos *at;
};

/* The request for one GPU. Where a job would take all of a node's memory, it asks for some. */
static struct gpustat_request least_request(const struct gpustat_place *place)
{
    const struct gpustat_query *query = place->gpu_nodes->query;
    struct gpustat_request request = query->request;
    request.gpus = 1;
    request.nodes = 1;
    request.cpus = query->min_cpus > 1 ? query->min_cpus : 0;

    if (query->has_min_mem || gpustat_gives_all_memory(place->partition))
        request.mem_mib =
            gpustat_least_need(place->gpu_nodes, place->gpu_nodes->by_id[place->nodes.at[0]])
                .mem_mib;
    return request;
}

static int compare_priorities(const void *first, const void *second)
{
    const struct ranked_qos *a = first;
    const struct ranked_qos *b = second;

    return a->priority == b->priority ? gpustat_order((int64_t)a->position, (int64_t)b->position)
                                      : gpustat_order(b->priority, a->priority);
}

/* The user's own first, and then the others from the highest priority down. */
static struct ranked_qos_list rank_qos(const struct gpustat_sched *sched,
                                       const struct gpustat_place *place)
{
    struct gpustat_request request = least_request(place);
    struct gpustat_account_qos_list qos_list =
        gpustat_list_account_qos(sched->pool, sched->cluster->policy, &request);
    struct ranked_qos_list ranked = {
        .at = gpustat_alloc(sched->pool, qos_list.count, sizeof *ranked.at)};

    for (size_t i = 0; i < qos_list.count; i++) {
        request.account = qos_list.at[i].account;
        request.qos = qos_list.at[i].qos;
        ranked.at[ranked.count++] = (struct ranked_qos){
            qos_list.at[i], gpustat_candidate_in(sched, place, &request).key.priority, i, NULL};
    }

    if (ranked.count > 2)
        qsort(ranked.at + 1, ranked.count - 1, sizeof *ranked.at, compare_priorities);
    return ranked;
}

/* With the same QOS, an account of lower priority can gain only by its own limits. */
static bool is_outdone(const struct ranked_qos_list *qos_list, size_t position,
                       const struct gpustat_job_limits *limits)
{
    for (size_t i = 0; i < position; i++) {
        const struct gpustat_job_limits *tried = qos_list->at[i].unbound;
        if (tried && tried->job_qos == limits->job_qos &&
            qos_list->at[i].priority >= qos_list->at[position].priority)
            return true;
    }
    return false;
}

/* `reservation` may be NULL. */
static void add_each_qos(const struct gpustat_sched *sched, const struct gpustat_place *place,
                         const struct ranked_qos_list *qos_list, const char *reservation,
                         struct gpustat_offers *found)
{
    struct gpustat_request request = least_request(place);
    request.reservation = reservation;

    for (size_t i = 0; i < qos_list->count; i++) {
        request.account = qos_list->at[i].account_qos.account;
        request.qos = qos_list->at[i].account_qos.qos;
        qos_list->at[i].unbound = NULL;
        if (is_outdone(qos_list, i, gpustat_limits_of(sched, &request, place->partition)))
            continue;

        struct gpustat_candidate candidate = gpustat_candidate_in(sched, place, &request);
        const char *refusal = gpustat_why_barred(sched, &candidate);
        if (!refusal)
            refusal = gpustat_why_over_partition_limit(sched, &candidate);
        if (!found->refusal)
            found->refusal = refusal;
        if (refusal)
            continue;

        found->has_access = true;
        if (!gpustat_add_steps(sched, place, candidate, found))
            qos_list->at[i].unbound = candidate.limits;
    }
}

/* Whether it has the account and QOS that the user has asked for, or else the defaults. */
static bool is_usual(const struct gpustat_offer *offer)
{
    const struct gpustat_request *asked = &offer->place->gpu_nodes->query->request;
    return offer->request.account == asked->account && offer->request.qos == asked->qos;
}

/* Another account or QOS has costs that are not seen here, so it must give far more. */
static bool is_no_worse(const struct gpustat_offer *a, const struct gpustat_offer *b)
{
    if ((is_usual(b) && !is_usual(a)) || (a->request.reservation && !b->request.reservation))
        return false;

    double slack = is_usual(a) && !is_usual(b) ? FAR_MORE : 1;
    bool is_as_large = (double)a->gpus * slack >= (double)b->gpus &&
                       (double)a->max_per_node * slack >= (double)b->max_per_node;
    bool is_as_long = (double)a->max_time.seconds * slack >= (double)b->max_time.seconds ||
                      (b->doubt && !a->doubt);

    return is_as_large && is_as_long && (!a->is_preemptible || b->is_preemptible) &&
           (!a->doubt || b->doubt);
}

/* With --time there is one offer: a sure one, with the usual account and QOS, with the most GPUs.
 */
static bool is_preferred(const struct gpustat_offer *a, const struct gpustat_offer *b)
{
    const int orders[] = {
        gpustat_order(a->doubt != NULL, b->doubt != NULL),
        gpustat_order(a->request.reservation != NULL, b->request.reservation != NULL),
        gpustat_order(is_usual(b), is_usual(a)),
        gpustat_order(a->is_preemptible, b->is_preemptible),
        gpustat_order(b->gpus, a->gpus),
    };
    return gpustat_first_order(orders, GPUSTAT_COUNT(orders)) <= 0;
}

/* Of equals the earlier stays, since the user's defaults come first. */
static bool is_needless(const struct gpustat_offers *found, size_t position)
{
    const struct gpustat_offer *offer = &found->at[position];
    bool (*beats)(const struct gpustat_offer *, const struct gpustat_offer *) =
        offer->request.seconds ? is_preferred : is_no_worse;

    for (size_t i = 0; i < found->count; i++)
        if (i != position && beats(&found->at[i], offer) &&
            (i < position || !beats(offer, &found->at[i])))
            return true;
    return false;
}

/* A large cluster has a step for nearly every planned node. One trial's steps follow each other,
 * and grow. */
static void thin_out(struct gpustat_offers *found)
{
    size_t count = found->count;
    if (count <= FEW_STEPS)
        return;

    found->count = 1;
    for (size_t i = 1; i < count; i++) {
        const struct gpustat_offer *offer = &found->at[i];
        const struct gpustat_offer *before = &found->at[found->count - 1];
        bool is_first =
            offer->max_time.seconds >= before->max_time.seconds || offer->gpus < before->gpus;
        bool is_last = i + 1 == count || offer[1].doubt ||
                       offer[1].max_time.seconds >= offer->max_time.seconds;

        if (is_first || is_last || offer->max_per_node > before->max_per_node ||
            offer->gpus >= 2 * before->gpus)
            found->at[found->count++] = *offer;
    }
}

/* The time limit is always given, where there is any, since the default may not fit. */
static const char *options_of(struct gpustat_pool *pool, const struct gpustat_offer *offer)
{
    struct gpustat_request request = offer->request;
    int64_t longest = gpustat_safe_seconds(&offer->max_time);

    if (request.seconds)
        request.seconds = gpustat_min(request.seconds, longest);
    else if (offer->doubt)
        request.seconds = gpustat_min(DOUBTFUL_SECONDS, longest);
    else if (longest < GPUSTAT_UNLIMITED)
        request.seconds = longest;

    return gpustat_options_text(pool, offer->place, &request, NULL);
}

static void add_place(const struct gpustat_sched *sched, const struct gpustat_place *place,
                      const struct ranked_qos_list *qos_list, struct gpustat_offers *offers)
{
    const struct gpustat_cluster *cluster = sched->cluster;
    struct gpustat_offers found = {.obstacles = offers->obstacles, .unreached = offers->unreached};

    add_each_qos(sched, place, qos_list, NULL, &found);
    for (size_t r = 0; r < cluster->reservation_count; r++) {
        const struct gpustat_reservation *reservation = &cluster->reservations[r];
        bool is_active = reservation->start <= sched->now && sched->now < reservation->end;

        if (gpustat_has_access_list(reservation) && is_active &&
            !(reservation->flags & GPUSTAT_RESERVATION_MAINTENANCE))
            add_each_qos(sched, place, qos_list, reservation->name, &found);
    }

    offers->obstacles = found.obstacles;
    offers->unreached = found.unreached;
    offers->has_access = offers->has_access || found.has_access;
    if (!offers->refusal)
        offers->refusal = found.refusal;

    thin_out(&found);
    for (size_t i = 0; i < found.count; i++) {
        if (is_needless(&found, i))
            continue;

        *GPUSTAT_APPEND(sched->pool, offers->at, offers->count) = found.at[i];
        offers->at[offers->count - 1].options = options_of(sched->pool, &found.at[i]);
    }
}

void gpustat_find_offers(const struct gpustat_sched *sched, struct gpustat_offers *offers)
{
    struct gpustat_places places = gpustat_find_places(sched->pool, sched->gpu_nodes);
    if (places.count == 0)
        return;

    struct ranked_qos_list qos_list = rank_qos(sched, places.at);
    for (size_t i = 0; i < places.count; i++)
        add_place(sched, &places.at[i], &qos_list, offers);
}
