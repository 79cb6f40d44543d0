/* The codes go by their names, as their numbers differ between releases. */
#include "why.h"

#include <string.h>

#define ASK_ADMIN "Only an administrator can change that."
#define SUBMIT_AGAIN "Cancel it and submit it again; 'slurm-gpustat fit' says what would start."

/* clang-format off */
static const struct {
    const char *codes;
    struct gpustat_reason reason;
} plain_reasons[] = {
    {"Resources", {GPUSTAT_FOR_RESOURCES, "It waits for running jobs to make room.", NULL}},
    {"Priority", {GPUSTAT_FOR_PRIORITY, "Other waiting jobs come before it.", NULL}},
    {"None,SchedDefer", {GPUSTAT_FOR_OTHER, "The scheduler has not looked at it yet.", NULL}},
    {"Licenses", {GPUSTAT_FOR_RESOURCES, "The licences that it needs are in use.", NULL}},
    {"Prolog,Cleaning", {GPUSTAT_FOR_OTHER, "Slurm is setting it up, or clearing its last run.", NULL}},
    {"BurstBufferResources,BurstBufferStageIn",
     {GPUSTAT_FOR_OTHER, "It waits for its burst buffer.", NULL}},

    {"JobHeldUser", {GPUSTAT_FOR_HOLD, "It is on hold, and its owner can release it.", NULL}},
    {"JobHeldAdmin", {GPUSTAT_FOR_HOLD, "An administrator has put it on hold.", ASK_ADMIN}},
    {"JobHoldMaxRequeue", {GPUSTAT_FOR_HOLD, "It is on hold after too many requeues.", ASK_ADMIN}},
    {"JobLaunchFailure", {GPUSTAT_FOR_HOLD, "It failed to launch, and is on hold.", NULL}},
    {"BeginTime", {GPUSTAT_FOR_BEGIN_TIME, "Its begin time has not come.", NULL}},
    {"Dependency", {GPUSTAT_FOR_DEPENDENCY, "It depends on other jobs.", NULL}},
    {"DependencyNeverSatisfied",
     {GPUSTAT_FOR_EVER, "A job that it depends on did not end as it must.",
      "Cancel this job, since it will never start."}},
    {"JobArrayTaskLimit",
     {GPUSTAT_FOR_LIMIT, "Its array runs as many tasks as its own % limit allows.", NULL}},

    {"Reservation", {GPUSTAT_FOR_RESERVATION, "It waits for a reservation.", NULL}},
    {"ReservationDeleted,ReservationInvalid",
     {GPUSTAT_FOR_EVER, "Its reservation is gone.", SUBMIT_AGAIN}},
    {"ReqNodeNotAvail,NodeDown",
     {GPUSTAT_FOR_NODES_DOWN, "The nodes that it needs are down or drained.",
      "'slurm-gpustat nodes' says why."}},
    {"PartitionDown,PartitionInactive",
     {GPUSTAT_FOR_NODES_DOWN, "Its partition starts no jobs at present.", NULL}},

    {"PartitionTimeLimit",
     {GPUSTAT_FOR_EVER, "Its time limit is longer than its partition allows.", NULL}},
    {"PartitionNodeLimit",
     {GPUSTAT_FOR_EVER, "Its partition cannot give that number of nodes.", NULL}},
    {"PartitionConfig,BadConstraints,Constraints",
     {GPUSTAT_FOR_EVER, "No nodes of its partition meet its request.", SUBMIT_AGAIN}},
    {"MaxMemPerLimit",
     {GPUSTAT_FOR_EVER, "It asks for more memory than its partition allows.", SUBMIT_AGAIN}},
    {"InvalidAccount,AccountNotAllowed",
     {GPUSTAT_FOR_EVER, "Its account may not be used there.", NULL}},
    {"InvalidQOS,QOSNotAllowed", {GPUSTAT_FOR_EVER, "Its QOS may not be used there.", NULL}},
    {"DeadLine", {GPUSTAT_FOR_EVER, "It cannot end before its deadline.", NULL}},
    {"QOSUsageThreshold",
     {GPUSTAT_FOR_LIMIT, "Its account has used too much lately for its QOS.", NULL}},
    {"AccountingPolicy,QOSJobLimit,QOSResourceLimit,QOSTimeLimit,AssociationJobLimit,"
     "AssociationResourceLimit,AssociationTimeLimit",
     {GPUSTAT_FOR_LIMIT, "A limit of its account or QOS is reached.", NULL}},
};

/* The other codes are made of parts, as QOS-Max-GRES-PerUser. Each part's longest spelling is first. */
static const char *const resources[][2] = {
    {"GRES", "GPUs"}, {"CPU", "CPUs"}, {"Cpu", "CPUs"}, {"Memory", "memory"}, {"Mem", "memory"},
    {"Node", "nodes"}, {"Billing", "billing"}, {"SubmitJobs", "submitted jobs"},
    {"SubmitJob", "submitted jobs"}, {"Jobs", "running jobs"}, {"WallDuration", "time"},
    {"Wall", "time"}, {"License", "licences"}, {"Energy", "energy"}, {"BB", "burst buffer space"},
    {"Unknown", "a resource"},
};
/* clang-format on */

const char *gpustat_cause_word(enum gpustat_wait_cause cause)
{
    static const char *const words[] = {
        [GPUSTAT_FOR_RESOURCES] = "resources",
        [GPUSTAT_FOR_PRIORITY] = "priority",
        [GPUSTAT_FOR_LIMIT] = "limit",
        [GPUSTAT_FOR_HOLD] = "hold",
        [GPUSTAT_FOR_DEPENDENCY] = "dependency",
        [GPUSTAT_FOR_BEGIN_TIME] = "begin_time",
        [GPUSTAT_FOR_RESERVATION] = "reservation",
        [GPUSTAT_FOR_NODES_DOWN] = "nodes_down",
        [GPUSTAT_FOR_EVER] = "never",
        [GPUSTAT_FOR_OTHER] = "other",
    };
    return words[cause];
}

/* Takes the resource off the front of a code, with what is measured of it. NULL if there is none.
 */
static const char *take_resource(struct gpustat_pool *pool, struct gpustat_span *rest)
{
    for (size_t i = 0; i < GPUSTAT_COUNT(resources); i++) {
        if (!gpustat_span_skip(rest, resources[i][0]))
            continue;

        if (gpustat_span_skip(rest, "RunMinutes") || gpustat_span_skip(rest, "RunMins"))
            return gpustat_print(pool, "minutes of %s in running jobs", resources[i][1]);
        if (gpustat_span_skip(rest, "Minutes"))
            return gpustat_print(pool, "minutes of %s", resources[i][1]);
        return resources[i][1];
    }
    return NULL;
}

static struct gpustat_reason reason_of(enum gpustat_wait_cause cause, const char *sentence)
{
    return (struct gpustat_reason){.cause = cause, .sentence = sentence};
}

/* Its sentence is NULL if the code is not a limit's. */
static struct gpustat_reason read_limit(struct gpustat_pool *pool, struct gpustat_span code)
{
    const char *owner = gpustat_span_skip(&code, "Assoc") ? "account" : "QOS";
    gpustat_span_skip(&code, "QOS");

    bool is_shared = gpustat_span_skip(&code, "Grp");
    bool is_least = gpustat_span_skip(&code, "Min");
    const char *what = NULL;
    if (is_shared || is_least || gpustat_span_skip(&code, "Max"))
        what = take_resource(pool, &code);
    if (!what)
        return reason_of(GPUSTAT_FOR_OTHER, NULL);

    if (is_least)
        return reason_of(GPUSTAT_FOR_EVER,
                         gpustat_print(pool, "It is below its QOS's minimum of %s.", what));
    if (gpustat_span_skip(&code, "PerJob"))
        return reason_of(
            GPUSTAT_FOR_EVER,
            gpustat_print(pool, "It is over its %s's limit on %s for one job.", owner, what));
    if (gpustat_span_skip(&code, "PerNode"))
        return reason_of(
            GPUSTAT_FOR_EVER,
            gpustat_print(pool, "It is over its %s's limit on %s for one node.", owner, what));

    const char *whose = is_shared ? "all its jobs together" : "one user";
    if (gpustat_span_skip(&code, "PerAccount"))
        whose = "one account";
    return reason_of(
        GPUSTAT_FOR_LIMIT,
        gpustat_print(pool, "It would pass its %s's limit on %s for %s.", owner, what, whose));
}

struct gpustat_reason gpustat_read_reason(struct gpustat_pool *pool, const char *code,
                                          const char *detail)
{
    /* One code stands for nodes that are down and for nodes that are reserved. */
    if (strcmp(code, "ReqNodeNotAvail") == 0 && detail &&
        strstr(detail, "Reserved for maintenance"))
        return reason_of(GPUSTAT_FOR_RESERVATION,
                         "The nodes that it needs are reserved before it would end.");

    for (size_t i = 0; i < GPUSTAT_COUNT(plain_reasons); i++)
        if (gpustat_commas_have(plain_reasons[i].codes, gpustat_span_of(code)))
            return plain_reasons[i].reason;

    struct gpustat_reason reason = read_limit(pool, gpustat_span_of(code));
    if (!reason.sentence)
        reason.sentence =
            gpustat_print(pool, "Slurm's reason is %s.", detail && *detail ? detail : code);
    return reason;
}
