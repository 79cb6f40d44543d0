/* How much of a TRES a job is charged for, billing included. */
#include "access.h"
#include "select.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#define UNIT_STEP 1024

static int64_t gpus_of_type(const struct gpustat_candidate *candidate,
                            const struct gpustat_node_grant *share, struct gpustat_span type)
{
    for (size_t i = 0; i < share->node->gres_count; i++) {
        const struct gpustat_node_gres *node_gres = &share->node->gres_list[i];

        /* Slurm knows nothing of a type that is only inferred. */
        if (node_gres->type->untyped || !gpustat_span_is_nocase(type, node_gres->type->name))
            continue;

        /* A job that takes the node is charged for types that it did not ask for, too. */
        if (gpustat_takes_whole_nodes(candidate))
            return node_gres->total;
        return candidate->type && node_gres->type->index == candidate->type->index ? share->gpus
                                                                                   : 0;
    }
    return 0;
}

/* `tres` is such as "cpu" or "gres/gpu:a100". */
static int64_t amount_on_node(const struct gpustat_candidate *candidate,
                              const struct gpustat_node_grant *share, struct gpustat_span tres)
{
    struct gpustat_span name = tres;
    struct gpustat_span type = tres;
    gpustat_span_next(&type, ':', &name);

    if (gpustat_span_is_nocase(name, "gres/gpu"))
        return type.length ? gpus_of_type(candidate, share, type) : share->gpus;
    if (gpustat_span_is_nocase(name, "cpu"))
        return share->cpus;
    if (gpustat_span_is_nocase(name, "mem"))
        return share->mem_mib;
    return gpustat_span_is_nocase(name, "node");
}

/* Nobody knows yet which whole nodes a job gets, so they are taken to be those that cost least. */
static double amount_of(const struct gpustat_sched *sched,
                        const struct gpustat_candidate *candidate,
                        const struct gpustat_node_grant *share, struct gpustat_span tres)
{
    int64_t nodes = candidate->request.nodes;
    if (nodes == 1 || !gpustat_takes_whole_nodes(candidate)) {
        int64_t each = amount_on_node(candidate, share, tres);
        bool is_gpus = each && gpustat_span_skip(&tres, "gres/gpu");
        return (double)nodes * (double)each - (double)(is_gpus ? candidate->request.spare_gpus : 0);
    }

    struct gpustat_job_test test = {.sched = sched, .candidate = candidate};
    int64_t *amounts = sched->cache->sorted_times;
    size_t count = 0;

    for (size_t i = 0; i < candidate->nodes.count; i++)
        if (gpustat_test_node(&test, candidate->nodes.at[i]))
            amounts[count++] = amount_on_node(candidate, &test.share, tres);
    qsort(amounts, count, sizeof *amounts, gpustat_compare_int64);

    double sum = 0;
    for (size_t i = 0; i < count && (int64_t)i < nodes; i++)
        sum += (double)amounts[i];
    return sum;
}

double gpustat_unit_of(struct gpustat_span text, struct gpustat_span tres)
{
    static const char units[] = "KMGTP";
    const char *unit = text.length ? strchr(units, toupper((unsigned char)text.at[0])) : NULL;
    if (!unit || !*unit)
        return 1;

    /* Memory is counted in MiB already. */
    int power = (int)(unit - units) + (gpustat_span_is_nocase(tres, "mem") ? -1 : 1);
    return pow(UNIT_STEP, fmax(power, 0));
}

/* Whether a TRES's cost adds to the bill. Of the others, only the largest does. */
static bool is_summed(enum gpustat_billing billing, struct gpustat_span tres)
{
    if (billing == GPUSTAT_BILLING_MAX_TRES_GRES)
        return memchr(tres.at, '/', tres.length) != NULL;
    return billing == GPUSTAT_BILLING_SUM;
}

static int64_t billing_of(const struct gpustat_sched *sched,
                          const struct gpustat_candidate *candidate,
                          const struct gpustat_node_grant *share)
{
    /* Without TRESBillingWeights, Slurm bills a job for its CPUs. */
    struct gpustat_span weights = gpustat_span_of(candidate->partition->billing_weights);
    if (weights.length == 0)
        return (int64_t)amount_of(sched, candidate, share, gpustat_span_of("cpu"));

    double sum = 0;
    double largest = 0;
    for (struct gpustat_span item, tres; gpustat_span_next(&weights, ',', &item);) {
        double weight = 0;
        if (!gpustat_span_next(&item, '=', &tres) || !gpustat_span_decimal(&item, &weight))
            continue;

        /* "0.25G" is so much for each GiB. */
        double cost =
            amount_of(sched, candidate, share, tres) * weight / gpustat_unit_of(item, tres);
        if (is_summed(candidate->limits->billing, tres))
            sum += cost;
        else
            largest = fmax(largest, cost);
    }
    return (int64_t)fmin(sum + largest, (double)GPUSTAT_UNLIMITED);
}

int64_t gpustat_charge(const struct gpustat_sched *sched, const struct gpustat_candidate *candidate,
                       const struct gpustat_node_grant *share, struct gpustat_span tres)
{
    if (gpustat_span_is(tres, "jobs") || gpustat_span_is(tres, "minutes"))
        return 1;
    if (gpustat_span_is_nocase(tres, "billing"))
        return billing_of(sched, candidate, share);

    return (int64_t)fmin(amount_of(sched, candidate, share, tres), (double)GPUSTAT_UNLIMITED);
}

/* These releases count the GPUs of only one of a job's whole nodes. */
static bool forgets_whole_nodes(const struct gpustat_cluster *cluster)
{
    int64_t version = gpustat_version_of(cluster);

    return version >= GPUSTAT_SLURM_VERSION(23, 2, 4) && version < GPUSTAT_SLURM_VERSION(23, 11, 5);
}

int64_t gpustat_charge_at_start(const struct gpustat_sched *sched,
                                const struct gpustat_candidate *candidate,
                                const struct gpustat_node_grant *share, struct gpustat_span tres)
{
    const struct gpustat_request *request = &candidate->request;
    int64_t charge = gpustat_charge(sched, candidate, share, tres);
    struct gpustat_span type = tres;
    if (request->nodes == 1 || !gpustat_takes_whole_nodes(candidate) ||
        !gpustat_span_skip(&type, "gres/gpu") || !forgets_whole_nodes(sched->cluster))
        return charge;

    /* It is the last of them, and nobody knows yet which that will be. */
    struct gpustat_job_test test = {.sched = sched, .candidate = candidate};
    int64_t most = 0;
    for (size_t i = 0; i < candidate->nodes.count; i++)
        if (gpustat_test_node(&test, candidate->nodes.at[i]))
            most = gpustat_max(most, amount_on_node(candidate, &test.share, tres));

    /* At submission, DenyOnLimit holds the job to what it asks for. */
    const struct gpustat_qos *qos = candidate->limits->job_qos;
    if (!qos || qos->denies)
        most = gpustat_max(most, request->nodes * request->gpus - request->spare_gpus);
    return gpustat_min(charge, most);
}
