/* How much of a TRES a choice's job would be charged for, billing included. */
#include "charge.h"

#include "defaults.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define UNIT_STEP 1024

static int64_t gpus_of_type(const struct gpustat_choice *choice, const struct gpustat_share *share,
                            struct gpustat_span type)
{
    for (size_t i = 0; i < share->node->stock_count; i++) {
        const struct gpustat_stock *stock = &share->node->stocks[i];

        /* Slurm knows nothing of a type that is only inferred. */
        if (stock->type->untyped || !gpustat_span_is_nocase(type, stock->type->name))
            continue;

        /* A job that takes the node is charged for types that it did not ask for, too. */
        if (gpustat_takes_whole_nodes(choice))
            return stock->total;
        if (stock->type == choice->type)
            return share->gpus;
        return 0;
    }
    return 0;
}

/* `tres` is such as "cpu" or "gres/gpu:a100". */
static int64_t amount_on_node(const struct gpustat_choice *choice,
                              const struct gpustat_share *share, struct gpustat_span tres)
{
    struct gpustat_span name = tres;
    struct gpustat_span type = tres;
    gpustat_span_next(&type, ':', &name);

    if (gpustat_span_is_nocase(name, "gres/gpu")) {
        if (type.length)
            return gpus_of_type(choice, share, type);
        return share->gpus;
    }

    if (gpustat_span_is_nocase(name, "cpu"))
        return share->cpus;
    if (gpustat_span_is_nocase(name, "mem"))
        return share->mem_mib;
    if (gpustat_span_is_nocase(name, "node"))
        return 1;
    return 0;
}

/* The least of a resource, other than billing, that the job can take. Nobody knows yet which nodes
 * it would get, so they are taken to be those where it takes least. */
static int64_t least_amount(const struct gpustat_charged_job *job, struct gpustat_span resource)
{
    const struct gpustat_choice *choice = job->choice;
    if (gpustat_commas_have("jobs,minutes", resource))
        return 1;

    int64_t *amounts = job->scratch;
    size_t count = 0;
    for (size_t i = 0; i < choice->share_count && i < choice->partition->nodes.count; i++) {
        const struct gpustat_share *share = &choice->shares[i];
        if (share->has_room || !job->only_where_room)
            amounts[count++] = amount_on_node(choice, share, resource);
    }
    qsort(amounts, count, sizeof *amounts, gpustat_compare_int64);

    int64_t nodes = gpustat_min((int64_t)count, choice->survey->query->request.nodes);
    int64_t sum = 0;
    for (int64_t i = 0; i < nodes; i++)
        sum += amounts[i];
    return sum;
}

/* 1 for K, 2 for M and so on, or 0 if the text starts with no unit. */
static int power_of_unit(struct gpustat_span text)
{
    static const char upper[] = "KMGTP";
    static const char lower[] = "kmgtp";

    if (text.length == 0)
        return 0;

    for (int i = 0; upper[i]; i++)
        if (text.at[0] == upper[i] || text.at[0] == lower[i])
            return i + 1;
    return 0;
}

/* "2.5", or "0.25G" for so much per GiB. */
static double read_weight(struct gpustat_span text, bool is_memory)
{
    double weight = 0;
    gpustat_span_decimal(&text, &weight);

    /* Memory is counted in MiB already. */
    int power = power_of_unit(text);
    if (is_memory)
        power -= power_of_unit(gpustat_span_of("M"));

    if (power <= 0)
        return weight;
    return weight / pow(UNIT_STEP, power);
}

/* Whether a TRES's cost adds to the bill. Of the others, only the largest does. */
static bool is_summed(enum gpustat_billing billing, struct gpustat_span tres)
{
    bool is_gres = memchr(tres.at, '/', tres.length) != NULL;

    if (billing == GPUSTAT_BILL_LARGEST_AND_GRES)
        return is_gres;
    return billing == GPUSTAT_BILL_SUM;
}

static int64_t billing_of(const struct gpustat_charged_job *job)
{
    /* Without TRESBillingWeights, Slurm bills a job for its CPUs. */
    struct gpustat_span weights = gpustat_span_of(job->limits->billing_weights);
    if (weights.length == 0)
        return least_amount(job, gpustat_span_of("cpu"));

    double sum = 0;
    double largest = 0;
    struct gpustat_span item;

    while (gpustat_span_next(&weights, ',', &item)) {
        struct gpustat_span tres;
        if (!gpustat_span_next(&item, '=', &tres))
            continue;

        double weight = read_weight(item, gpustat_span_is_nocase(tres, "mem"));
        double cost = (double)least_amount(job, tres) * weight;

        if (is_summed(job->limits->billing, tres))
            sum += cost;
        else
            largest = fmax(largest, cost);
    }
    return (int64_t)fmin(sum + largest, (double)GPUSTAT_UNLIMITED);
}

int64_t gpustat_charge(const struct gpustat_charged_job *job, const char *resource)
{
    if (strcmp(resource, "billing") == 0)
        return billing_of(job);
    return least_amount(job, gpustat_span_of(resource));
}
