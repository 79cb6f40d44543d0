/* Tries each account, QOS and reservation that the user has, and keeps the offers that no other
 * makes needless. */
#include "offers.h"

#include "base/order.h"
#include "model/policy/terms.h"

/* Past this many steps, only those are kept that add much. */
#define FEW_STEPS 4

#define FAR_MORE 1.9

/* Where the window is not known, a short job has the best chance. */
#define DOUBTFUL_SECONDS 3600

/* The request for one GPU. Where a job would take all of a node's memory, it asks for some. */
static struct gpustat_request least_request(const struct gpustat_choice *choice)
{
    const struct gpustat_query *query = choice->survey->query;
    const struct gpustat_partition *partition = choice->partition;
    struct gpustat_request request = query->request;
    request.gpus = 1;
    request.nodes = 1;
    request.cpus = query->min_cpus > 1 ? query->min_cpus : 0;

    bool has_default = partition->default_mem_per_node || partition->default_mem_per_cpu ||
                       partition->default_mem_per_gpu;
    bool is_counted =
        !(partition->flags & (GPUSTAT_PARTITION_MEMORY_FREE | GPUSTAT_PARTITION_WHOLE_NODES));
    if (query->has_min_mem || (!has_default && is_counted))
        request.mem_mib =
            gpustat_least_need(choice->survey, choice->survey->by_id[choice->candidates.at[0]])
                .mem_mib;
    return request;
}

/* With DefCpuPerGPU or DefMemPerGPU, a node that has room for one GPU may have none for all. */
static void mind_defaults_per_gpu(const struct gpustat_board *board, struct gpustat_trial *trial,
                                  const struct gpustat_rank *rank,
                                  struct gpustat_openings *openings)
{
    const struct gpustat_partition *partition = trial->choice.partition;
    const struct gpustat_rank *preemptor = gpustat_may_preempt(board, rank) ? rank : NULL;
    if (!partition->default_cpus_per_gpu && !partition->default_mem_per_gpu)
        return;

    for (size_t i = 0; i < openings->count; i++) {
        struct gpustat_opening *opening = &openings->at[i];

        for (; opening->gpus > 1; opening->gpus--) {
            trial->query.request.gpus = opening->gpus;
            if (gpustat_find_room(board, &trial->choice, opening->node, preemptor).gpus >=
                opening->gpus)
                break;
        }
        opening->idle_gpus = gpustat_min(opening->idle_gpus, opening->gpus);
    }
    trial->query.request.gpus = 1;
}

/* The openings of the latest trial, which the next can mostly use again. */
struct memo {
    bool is_filled;
    const struct gpustat_qos *qos;
    struct gpustat_openings openings;
};

static void add_trial(const struct gpustat_board *board, const struct gpustat_choice *choice,
                      const struct gpustat_request *request, struct memo *memo,
                      struct gpustat_offers *found)
{
    struct gpustat_trial trial;
    gpustat_begin_trial(board->pool, &trial, choice, request);
    const char *refusal = gpustat_why_barred(board->pool, &trial.choice, &trial.limits);
    if (!found->refusal)
        found->refusal = refusal;
    if (refusal)
        return;
    found->has_access = true;

    struct gpustat_rank rank = gpustat_new_rank(&trial.choice, &trial.limits);
    if (!memo->is_filled ||
        (memo->qos != rank.qos && (board->schedule->flags & GPUSTAT_QOS_PREEMPT))) {
        *memo = (struct memo){true, rank.qos, gpustat_find_openings(board, &trial.choice, &rank)};
        mind_defaults_per_gpu(board, &trial, &rank, &memo->openings);
        gpustat_sort_by_sureness(&memo->openings);
    }
    if (memo->openings.count == 0)
        return;

    size_t first = found->count;
    gpustat_add_steps(board, &trial, &memo->openings, found);
    bool is_preemptible = gpustat_is_preemptible(board, &trial.choice, &rank);

    for (size_t i = first; i < found->count; i++) {
        found->at[i].choice = choice;
        found->at[i].is_preemptible = is_preemptible;
        found->at[i].qos = trial.limits.qos;
        found->at[i].account = trial.limits.accounts.count ? trial.limits.accounts.items[0] : NULL;
    }
}

/* `reservation` may be NULL. */
static void add_terms(const struct gpustat_board *board, const struct gpustat_choice *choice,
                      const struct gpustat_term_list *terms, const char *reservation,
                      struct gpustat_offers *found)
{
    struct gpustat_request request = least_request(choice);
    struct memo memo = {0};
    request.reservation = reservation;

    for (size_t i = 0; i < terms->count; i++) {
        request.account = terms->at[i].account;
        request.qos = terms->at[i].qos;
        add_trial(board, choice, &request, &memo, found);
    }
}

/* Whether it has the account and QOS that the user has asked for, or else the defaults. */
static bool is_usual(const struct gpustat_offer *offer)
{
    const struct gpustat_request *asked = &offer->choice->survey->query->request;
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
    bool is_as_long =
        (double)a->window.seconds * slack >= (double)b->window.seconds || (b->doubt && !a->doubt);

    return is_as_large && is_as_long && (!a->is_preemptible || b->is_preemptible) &&
           (!a->doubt || b->doubt);
}

/* With --time there is one offer: a sure one, on the usual terms, with the most GPUs. */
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
            offer->window.seconds >= before->window.seconds || offer->gpus < before->gpus;
        bool is_last =
            i + 1 == count || offer[1].doubt || offer[1].window.seconds >= offer->window.seconds;

        if (is_first || is_last || offer->max_per_node > before->max_per_node ||
            offer->gpus >= 2 * before->gpus)
            found->at[found->count++] = *offer;
    }
}

/* The time limit is always given, where there is any, since the default may not fit. */
static const char *options_of(struct gpustat_pool *pool, const struct gpustat_offer *offer)
{
    struct gpustat_request request = offer->request;
    int64_t longest = gpustat_safe_seconds(&offer->window);

    if (request.seconds)
        request.seconds = gpustat_min(request.seconds, longest);
    else if (offer->doubt)
        request.seconds = gpustat_min(DOUBTFUL_SECONDS, longest);
    else if (longest < GPUSTAT_UNLIMITED)
        request.seconds = longest;

    struct gpustat_trial trial;
    gpustat_begin_trial(pool, &trial, offer->choice, &request);
    return gpustat_choice_options(pool, &trial.choice);
}

static void add_choice(const struct gpustat_board *board, const struct gpustat_choice *choice,
                       const struct gpustat_term_list *terms, struct gpustat_offers *offers)
{
    const struct gpustat_cluster *cluster = board->cluster;
    struct gpustat_offers found = {.obstacles = offers->obstacles};

    add_terms(board, choice, terms, NULL, &found);
    for (size_t r = 0; r < cluster->reservation_count; r++) {
        const struct gpustat_reservation *reservation = &cluster->reservations[r];
        bool is_for_someone = reservation->users || reservation->accounts || reservation->groups;
        bool is_active = reservation->start <= board->now && board->now < reservation->end;

        if (is_for_someone && is_active && !(reservation->flags & GPUSTAT_RESERVATION_MAINTENANCE))
            add_terms(board, choice, terms, reservation->name, &found);
    }

    offers->obstacles = found.obstacles;
    offers->has_access = offers->has_access || found.has_access;
    if (!offers->refusal)
        offers->refusal = found.refusal;

    thin_out(&found);
    for (size_t i = 0; i < found.count; i++) {
        if (is_needless(&found, i) || !GPUSTAT_APPEND(board->pool, offers->at, offers->count))
            continue;

        offers->at[offers->count - 1] = found.at[i];
        offers->at[offers->count - 1].options = options_of(board->pool, &found.at[i]);
    }
}

void gpustat_find_offers(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                         bool has_jobs, struct gpustat_offers *offers)
{
    const struct gpustat_board *board = gpustat_make_board(pool, survey, has_jobs);
    struct gpustat_choices choices = gpustat_find_choices(pool, survey, 0);
    struct gpustat_term_list terms =
        gpustat_list_terms(pool, survey->cluster->policy, &survey->query->request);

    for (size_t i = 0; board && i < choices.count; i++)
        add_choice(board, &choices.at[i], &terms, offers);
}
