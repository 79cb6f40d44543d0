/* Slurm's reason codes in plain words. */
#include "unit.h"

#include "sched/why/why.h"

/* clang-format off */
static const struct {
    const char *code, *cause, *words;
} examples[] = {
    /* Every code with GRES in its name. */
    {"AssocGrpGRES", "limit", "account's limit on GPUs for all its jobs"},
    {"AssocGrpGRESMinutes", "limit", "account's limit on minutes of GPUs for all"},
    {"AssocGrpGRESRunMinutes", "limit", "minutes of GPUs in running jobs"},
    {"AssocMaxGRESPerJob", "never", "account's limit on GPUs for one job"},
    {"AssocMaxGRESPerNode", "never", "account's limit on GPUs for one node"},
    {"AssocMaxGRESMinutesPerJob", "never", "minutes of GPUs for one job"},
    {"QOSGrpGRES", "limit", "QOS's limit on GPUs for all its jobs"},
    {"QOSGrpGRESMinutes", "limit", "QOS's limit on minutes of GPUs for all"},
    {"QOSGrpGRESRunMinutes", "limit", "minutes of GPUs in running jobs"},
    {"QOSMaxGRESPerJob", "never", "QOS's limit on GPUs for one job"},
    {"QOSMaxGRESPerNode", "never", "QOS's limit on GPUs for one node"},
    {"QOSMaxGRESPerUser", "limit", "QOS's limit on GPUs for one user"},
    {"QOSMaxGRESMinutesPerJob", "never", "minutes of GPUs for one job"},
    {"QOSMinGRES", "never", "minimum of GPUs"},
    {"MaxGRESPerAccount", "limit", "QOS's limit on GPUs for one account"},
    {"MaxGRESRunMinsPerAccount", "limit", "in running jobs for one account"},
    {"MaxGRESRunMinsPerUser", "limit", "in running jobs for one user"},

    {"QOSMaxJobsPerUserLimit", "limit", "running jobs for one user"},
    {"AssocMaxJobsLimit", "limit", "account's limit on running jobs for one user"},
    {"QOSMaxWallDurationPerJobLimit", "never", "time for one job"},
    {"AssocGrpCPUMinutesLimit", "limit", "minutes of CPUs"},
    {"QOSMaxMemoryPerUser", "limit", "memory for one user"},
    {"MaxMemPerLimit", "never", "more memory than its partition"},
    {"JobHeldAdmin", "hold", "administrator"},
    {"PartitionDown", "nodes_down", "partition"},
    {"MaxPoweredUpNodes", "other", "MaxPoweredUpNodes"},
    {"SomethingNew", "other", "SomethingNew"},
};
/* clang-format on */

TEST(each_example)
{
    struct gpustat_pool pool = {0};

    for (size_t i = 0; i < GPUSTAT_COUNT(examples); i++) {
        struct gpustat_reason reason = gpustat_read_reason(&pool, examples[i].code, NULL);
        const char *cause = gpustat_cause_word(reason.cause);

        if (strcmp(cause, examples[i].cause) != 0 || !strstr(reason.sentence, examples[i].words))
            fail_msg("%s: %s, '%s'", examples[i].code, cause, reason.sentence);
    }
    gpustat_pool_release(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_example)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
