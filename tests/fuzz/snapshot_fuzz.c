#include "common.h"

#include "client/registry.h"
#include "gpustat/fit.h"
#include "gpustat/snapshot.h"
#include "gpustat/views.h"

static int fit(const struct gpustat_state *state, const struct gpustat_query *query,
               struct gpustat_report *report, struct gpustat_error *error)
{
    return gpustat_fit(state, query, NULL, report, &(bool){false}, error);
}

/* The views that have no released function. They may refuse a snapshot that lacks something. */
static void build_by_name(struct gpustat_pool *pool, struct gpustat_state *state, const char *name)
{
    static const struct gpustat_settings settings;
    const struct gpustat_query query = {.request = {.user = "bin", .uid = 2}};
    const struct gpustat_inputs inputs = {.settings = &settings, .query = &query, .state = state};
    struct gpustat_report report = {.pool = pool};
    struct gpustat_error error = {0};

    if (gpustat_find_view(name, true, &error)->build(&inputs, &report, &error) == 0)
        fuzz_render(&report);
    gpustat_error_clear(&error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    gpustat_state_view *const views[] = {gpustat_summary, gpustat_nodes, gpustat_jobs,
                                         gpustat_users,   gpustat_queue, fit};
    struct gpustat_pool pool = {0};
    struct gpustat_error error = {0};
    struct gpustat_state state;
    struct gpustat_span text = {(const char *)data, size};
    bool read = gpustat_parse_snapshot(&pool, text, "input", &state, &error) == 0;
    for (size_t i = 0; read && i < GPUSTAT_COUNT(views); i++) {
        struct gpustat_query query = {.who = i == 1,
                                      .request = {.user = "bin", .uid = 2, .gpus = 2, .nodes = 1}};
        struct gpustat_report report = {.pool = &pool};
        REQUIRE(views[i](&state, &query, &report, &error) == 0);
        fuzz_render(&report);
    }

    const char *const names[] = {"free", "why", "quota"};
    for (size_t i = 0; read && i < GPUSTAT_COUNT(names); i++)
        build_by_name(&pool, &state, names[i]);

    gpustat_error_clear(&error);
    gpustat_pool_release(&pool);
    return 0;
}
