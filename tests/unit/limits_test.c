/* The limits of QOS and associations, case by case. Alice's association is in account lab, which is
 * in dept. The expected values are those that docs/fit.md promises. */
#include "fit_scene.h"

#define GPU "gres/gpu"

/* One record's limit, if it has a `most`, and its use. */
struct record {
    struct gpustat_limit limit;
    struct gpustat_tres_use tres; /* of the limit's TRES */
    struct gpustat_use use;
};

struct example {
    const char *name;

    struct gpustat_request request;
    struct gpustat_partition partition;
    struct gpustat_job job;
    const char *release;

    struct record alice, lab, dept, job_qos, partition_qos;
    struct gpustat_qos flags;          /* of the job's QOS */
    struct gpustat_qos_member used_by; /* whose the use of the job's QOS is */
    bool not_enforced, safe, parents_hidden;

    const char *verdict;
    const char *why;
};

/* clang-format off */
static const struct example examples[] = {
    {"no limits", .verdict = NULL},

    /* TRES */
    {"the last GPU of a limit",
     .alice = {.limit = {GPUSTAT_GRP_TRES, GPU, 4}, .tres = {.held = 3}}},
    {"a limit that is used up",
     .alice = {.limit = {GPUSTAT_GRP_TRES, GPU, 4}, .tres = {.held = 4}},
     .verdict = "later",
     .why = "GrpTRES of user alice in lab allows gres/gpu=4, with 4 in use"},
    {"a limit that the job alone exceeds",
     .request = {.gpus = 3}, .alice = {.limit = {GPUSTAT_MAX_TRES, GPU, 2}},
     .verdict = "never", .why = "MaxTRES of user alice in lab"},
    {"limits that are not enforced",
     .not_enforced = true, .alice = {.limit = {GPUSTAT_GRP_TRES, GPU, 4}, .tres = {.held = 4}}},
    {"a Grp limit two levels up",
     .dept = {.limit = {GPUSTAT_GRP_TRES, GPU, 8}, .tres = {.held = 8}},
     .verdict = "later", .why = "GrpTRES of account dept"},
    {"an account's Max limit binds only as the user's record has it",
     .request = {.gpus = 3}, .lab = {.limit = {GPUSTAT_MAX_TRES, GPU, 2}}},
    {"a limit on another type",
     .alice = {.limit = {GPUSTAT_GRP_TRES, GPU ":v100", 1}, .tres = {.held = 1}}},
    {"a limit on this type",
     .alice = {.limit = {GPUSTAT_GRP_TRES, GPU ":a100", 1}, .tres = {.held = 1}},
     .verdict = "later", .why = "gres/gpu:a100=1"},
    {"a job's limit counts all its nodes",
     .request = {.gpus = 2, .nodes = 2}, .job_qos = {.limit = {GPUSTAT_MAX_TRES, GPU, 3}},
     .verdict = "never", .why = "MaxTRES of QOS normal"},
    {"a node's limit does not",
     .request = {.gpus = 2, .nodes = 2}, .job_qos = {.limit = {GPUSTAT_MAX_TRES_PER_NODE, GPU, 2}}},
    {"a minimum",
     .job_qos = {.limit = {GPUSTAT_MIN_TRES, GPU, 2}},
     .verdict = "never", .why = "requires gres/gpu=2"},
    {"a whole-node job is charged for the node",
     .partition = {.flags = GPUSTAT_PARTITION_WHOLE_NODES},
     .alice = {.limit = {GPUSTAT_MAX_TRES, GPU, 3}},
     .verdict = "never", .why = "gres/gpu=3"},
    {"billing by the partition's weights",
     .request = {.gpus = 2}, .partition = {.billing_weights = "CPU=1,GRES/gpu=10"},
     .alice = {.limit = {GPUSTAT_MAX_TRES, "billing", 20}}, .verdict = "never",
     .why = "billing=20"},
    {"billing that just fits",
     .request = {.gpus = 2}, .partition = {.billing_weights = "CPU=1,GRES/gpu=10"},
     .alice = {.limit = {GPUSTAT_MAX_TRES, "billing", 21}}},
    {"a node that counts already",
     .job = {.user = "bob", .uid = BOB, .account = "lab"},
     .dept = {.limit = {GPUSTAT_GRP_TRES, "node", 1}, .tres = {.held = 1}}},
    {"a node that another account uses does not",
     .job = {.user = "bob", .uid = BOB, .account = "other"},
     .dept = {.limit = {GPUSTAT_GRP_TRES, "node", 1}, .tres = {.held = 1}},
     .verdict = "later", .why = "node=1"},

    /* Per user and per account */
    {"the user's part of a QOS is used up",
     .job_qos = {.limit = {GPUSTAT_MAX_TRES_PER_USER, GPU, 2}, .tres = {.held = 2}},
     .used_by = {.uid = ALICE},
     .verdict = "later", .why = "MaxTRESPerUser of QOS normal"},
    {"someone else's is",
     .job_qos = {.limit = {GPUSTAT_MAX_TRES_PER_USER, GPU, 2}, .tres = {.held = 2}},
     .used_by = {.uid = BOB}},
    {"the account's is",
     .job_qos = {.limit = {GPUSTAT_MAX_JOBS_PER_ACCOUNT, NULL, 2}, .use = {.running_jobs = 2}},
     .used_by = {.account = "lab"}, .verdict = "later", .why = "MaxJobsPerAccount"},

    /* Jobs */
    {"running jobs",
     .alice = {.limit = {GPUSTAT_MAX_JOBS, NULL, 2}, .use = {.running_jobs = 2}},
     .verdict = "later", .why = "jobs=2, with 2 in use"},
    {"waiting jobs do not count as running",
     .alice = {.limit = {GPUSTAT_MAX_JOBS, NULL, 2}, .use = {.running_jobs = 1,
             .submitted_jobs = 5}}},
    {"but as submitted",
     .lab = {.limit = {GPUSTAT_GRP_SUBMIT_JOBS, NULL, 5}, .use = {.running_jobs = 1,
             .submitted_jobs = 5}},
     .verdict = "later", .why = "GrpSubmitJobs of account lab"},

    /* Which record wins */
    {"a QOS hides the association's like limit",
     .request = {.gpus = 3}, .job_qos = {.limit = {GPUSTAT_MAX_TRES, GPU, 4}},
     .alice = {.limit = {GPUSTAT_MAX_TRES, GPU, 2}}},
    {"not one on another TRES",
     .request = {.gpus = 3}, .job_qos = {.limit = {GPUSTAT_MAX_TRES, "cpu", 4}},
     .alice = {.limit = {GPUSTAT_MAX_TRES, GPU, 2}}, .verdict = "never", .why = "user alice"},
    {"MaxJobsPerUser hides MaxJobs",
     .job_qos = {.limit = {GPUSTAT_MAX_JOBS_PER_USER, NULL, 9}},
     .alice = {.limit = {GPUSTAT_MAX_JOBS, NULL, 1}, .use = {.running_jobs = 1}}},
    {"the partition's QOS comes first",
     .request = {.gpus = 3}, .job_qos = {.limit = {GPUSTAT_MAX_TRES, GPU, 4}},
     .partition_qos = {.limit = {GPUSTAT_MAX_TRES, GPU, 2}}, .verdict = "never",
     .why = "QOS part"},
    {"unless the job's has OverPartQOS",
     .request = {.gpus = 3}, .job_qos = {.limit = {GPUSTAT_MAX_TRES, GPU, 4}},
     .partition_qos = {.limit = {GPUSTAT_MAX_TRES, GPU, 2}}, .flags = {.over_partition = true}},
    {"LimitFactor scales an association's limit",
     .request = {.gpus = 4}, .alice = {.limit = {GPUSTAT_GRP_TRES, GPU, 2}},
     .flags = {.limit_factor = 2}},
    {"not the QOS's own",
     .request = {.gpus = 4}, .job_qos = {.limit = {GPUSTAT_GRP_TRES, GPU, 2}},
     .flags = {.limit_factor = 2},
     .verdict = "never", .why = "gres/gpu=2"},

    /* Time */
    {"over MaxWall",
     .request = {.seconds = 2 * HOUR}, .job_qos = {.limit = {GPUSTAT_MAX_WALL, NULL, 60}},
     .verdict = "never", .why = "MaxWall of QOS normal allows minutes=60"},
    {"a job without --time gets its MaxWall",
     .partition = {.no_default_time = true}, .job_qos = {.limit = {GPUSTAT_MAX_WALL, NULL, 60}}},
    {"a QOS lifts the partition's time limit",
     .request = {.seconds = 2 * HOUR}, .partition = {.max_seconds = HOUR},
     .flags = {.lifted = GPUSTAT_LIFTS_TIME}},
    {"running jobs have the minutes",
     .request = {.seconds = HOUR},
     .lab = {.limit = {GPUSTAT_GRP_TRES_RUN_MINS, GPU, 100}, .tres = {.seconds_ahead = 41 * MINUTE}},
     .verdict = "later", .why = "with 41 in use"},
    {"an endless job breaks any limit on minutes",
     .partition = {.no_default_time = true}, .lab = {.limit = {GPUSTAT_GRP_TRES_RUN_MINS, GPU, 100}},
     .verdict = "never", .why = "give a --time"},
    {"a budget lets a job start while any is left",
     .request = {.seconds = HOUR},
     .lab = {.limit = {GPUSTAT_GRP_TRES_MINS, GPU, 100}, .tres = {.seconds_spent = 99 * MINUTE}}},
    {"and not once it is spent",
     .request = {.seconds = HOUR},
     .lab = {.limit = {GPUSTAT_GRP_TRES_MINS, GPU, 100}, .tres = {.seconds_spent = 100 * MINUTE}},
     .verdict = "later", .why = "GrpTRESMins"},
    {"with safe, the job must be able to finish",
     .request = {.seconds = HOUR}, .safe = true,
     .lab = {.limit = {GPUSTAT_GRP_TRES_MINS, GPU, 100},
             .tres = {.seconds_spent = 21 * MINUTE, .seconds_ahead = 20 * MINUTE}},
     .verdict = "later", .why = "with 21 spent and 20 committed"},

    /* A partition's lists */
    {"for another account",
     .partition = {.allow_accounts = "other"}, .verdict = "never", .why = "account lab"},
    {"for the account above",
     .partition = {.allow_accounts = "dept"}},
    {"which 22.05 does not follow",
     .partition = {.allow_accounts = "dept"}, .release = "22.05.8",
     .verdict = "never", .why = "account lab"},
    {"not for this QOS",
     .partition = {.deny_qos = "normal"}, .verdict = "never", .why = "QOS normal"},
    {"PrivateData hides the accounts, and so their limits",
     .parents_hidden = true, .lab = {.limit = {GPUSTAT_GRP_TRES, GPU, 4}, .tres = {.held = 4}},
     .verdict = "backfill_possible", .why = "PrivateData"},
};
/* clang-format on */

static struct gpustat_limits limits_of(struct record *record)
{
    return (struct gpustat_limits){record->limit.most != 0, &record->limit};
}

static struct gpustat_use use_of(struct record *record)
{
    record->tres.tres = record->limit.tres;
    record->use.tres = &record->tres;
    record->use.tres_count = record->limit.tres != NULL;
    return record->use;
}

static struct gpustat_association account(int64_t id, const char *name, struct record *record)
{
    return (struct gpustat_association){.id = id,
                                        .parent_id = id - 1,
                                        .account = name,
                                        .limits = limits_of(record),
                                        .use = use_of(record)};
}

static void judge(struct example *example, const struct gpustat_policy *policy)
{
    struct scene scene = {
        .partition = example->partition,
        .jobs = {example->job},
        .policy = *policy,
        .cluster = {.slurm_version = example->release},
        .query = {.request = example->request},
    };
    scene.partition.qos = "part";

    ask_fit(&scene);
    expect_verdict(example->name, &scene, example->verdict, example->why);
    gpustat_pool_release(&scene.pool);
}

static void check(struct example example)
{
    struct gpustat_association associations[] = {
        account(3, "lab", &example.alice),
        account(2, "lab", &example.lab),
        account(1, "dept", &example.dept),
    };
    associations[0].user = "alice";
    associations[0].uid = ALICE;
    associations[0].is_default = true;

    struct gpustat_qos qos[] = {example.flags,
                                {.name = "part", .limits = limits_of(&example.partition_qos)}};
    example.used_by.use = use_of(&example.job_qos);
    qos[0].name = "normal";
    qos[0].usage_factor = 1;
    qos[0].limits = limits_of(&example.job_qos);
    qos[0].use = example.used_by.use;
    qos[0].members = &example.used_by;
    qos[0].member_count = 1;

    struct gpustat_policy policy = {
        .has_accounting = true,
        .enforces_associations = true,
        .enforces_limits = !example.not_enforced,
        .enforces_safe = example.safe,
        .has_records = true,
        .association_count = example.parents_hidden ? 1 : GPUSTAT_COUNT(associations),
        .associations = associations,
        .qos_count = GPUSTAT_COUNT(qos),
        .qos = qos,
    };

    struct gpustat_pool pool = {0};
    gpustat_link_associations(&pool, &policy);
    judge(&example, &policy);
    gpustat_pool_release(&pool);
}

TEST(each_example)
{
    for (size_t i = 0; i < GPUSTAT_COUNT(examples); i++)
        check(examples[i]);
}

TEST(parents_never_form_a_loop)
{
    struct gpustat_association associations[] = {
        {.id = 1, .parent_id = 2}, {.id = 2, .parent_id = 1}, {.id = 3, .parent_id = 3}};
    struct gpustat_policy policy = {.association_count = 3, .associations = associations};
    struct gpustat_pool pool = {0};

    gpustat_link_associations(&pool, &policy);
    assert_null(associations[0].parent);
    assert_ptr_equal(associations[1].parent, &associations[0]);
    assert_null(associations[2].parent);
    gpustat_pool_release(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_example),
        cmocka_unit_test(parents_never_form_a_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
