/* The stored snapshots lose nothing: what is read from one is written back the same. */
#include "unit.h"

#include "store/snapshot.h"
#include "util/files.h"

#include <jansson.h>

/* A later release may write more, and names itself. */
static void expect_within(const char *name, json_t *stored, json_t *written)
{
    const char *key = NULL;
    json_t *value = NULL;

    if (json_is_object(stored)) {
        json_object_del(stored, "written_by");
        json_object_del(stored, "advisory");
        json_object_foreach(stored, key, value)
            expect_within(key, value, json_object_get(written, key));
    } else if (strcmp(name, "clusters") == 0) {
        expect_within("cluster", json_array_get(stored, 0), json_array_get(written, 0));
    } else if (!json_equal(stored, written)) {
        fail_msg("'%s' has changed", name);
    }
}

static void expect_whole(const char *path, size_t tables)
{
    struct gpustat_pool pool = {0};
    struct gpustat_error error = {0};
    struct gpustat_buffer text = {0};
    struct gpustat_buffer again = {0};
    struct gpustat_state read;

    assert_int_equal(gpustat_read_file(path, "snapshot", 1 << 20, &text, &error), 0);
    struct gpustat_span bytes = {text.data, text.length};
    assert_int_equal(gpustat_parse_snapshot(&pool, bytes, path, &read, &error), 0);
    gpustat_write_snapshot(&read, &again);

    json_t *stored = json_loads(text.data, 0, NULL);
    json_t *written = json_loads(again.data, 0, NULL);
    expect_within("snapshot", stored, written);

    const char *key = NULL;
    json_t *table = NULL;
    json_object_foreach(json_array_get(json_object_get(stored, "clusters"), 0), key, table)
        tables -= json_integer_value(json_object_get(table, "count")) > 0;
    assert_int_equal(tables, 0);

    json_decref(stored);
    json_decref(written);
    gpustat_buffer_release(&text);
    gpustat_buffer_release(&again);
    gpustat_pool_release(&pool);
}

TEST(snapshots_read_whole)
{
    expect_whole(FIXTURES "/snapshot-1.json", 4);
    expect_whole(FIXTURES "/snapshot-1-limits.json", 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(snapshots_read_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
