#include "common.h"

#include "sched/fit/fit.h"
#include "sched/sbatch/desc.h"
#include "store/snapshot.h"

static void build_views(struct gpustat_pool *pool, struct gpustat_state *state,
                        struct gpustat_error *error)
{
    static const char *const views[] = {"summary", "nodes",  "jobs", "users",
                                        "queue",   "status", "fit"};
    /* These may refuse a snapshot that lacks something. */
    static const char *const demanding[] = {"free", "why", "quota"};

    static const struct gpustat_job_desc no_options;
    struct gpustat_query query = {
        .request = {.user = "bin", .uid = 2, .gpus = 2, .nodes = 1, .desc = &no_options}};
    struct gpustat_fit_rows rows = {0};
    struct gpustat_inputs inputs = {.query = &query, .state = state, .fit = &rows};
    REQUIRE(gpustat_find_fit(pool, state, &query, &rows, &(struct gpustat_list){0}, error) == 0);

    for (size_t i = 0; i < GPUSTAT_COUNT(views); i++) {
        query.who = i == 1;
        REQUIRE(fuzz_view(views[i], inputs, &(struct gpustat_report){.pool = pool}));
    }

    query = (struct gpustat_query){.request = {.user = "bin", .uid = 2}};
    for (size_t i = 0; i < GPUSTAT_COUNT(demanding); i++)
        fuzz_view(demanding[i], inputs, &(struct gpustat_report){.pool = pool});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct gpustat_pool pool = {0};
    struct gpustat_error error = {0};
    struct gpustat_state state;
    struct gpustat_span text = {(const char *)data, size};

    if (gpustat_parse_snapshot(&pool, text, "input", &state, &error) == 0)
        build_views(&pool, &state, &error);

    gpustat_error_clear(&error);
    gpustat_pool_release(&pool);
    return 0;
}
