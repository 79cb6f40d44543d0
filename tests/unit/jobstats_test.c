#include "unit.h"

#include "acct/jobstats/scan.h"
#include "util/json.h"
#include "util/json_walk.h"

#include <stdlib.h>

static void put_base64(struct gpustat_buffer *out, const unsigned char *bytes, int length,
                       bool padded)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (int bit = 0; bit < length * 8; bit += 6) {
        unsigned pair =
            (unsigned)bytes[bit / 8] << 8 | (bit / 8 + 1 < length ? bytes[bit / 8 + 1] : 0U);
        gpustat_put_bytes(out, &digits[pair >> (10 - bit % 8) & 63], 1);
    }
    while (padded && out->length % 4)
        gpustat_put(out, "=");
}

TEST(random_bytes_survive_base64_and_damage_is_refused)
{
    uint64_t seed = 2;
    for (int round = 0; round < ROUNDS; round++) {
        unsigned char bytes[64];
        int length = 1 + pick(&seed, 64);
        for (int i = 0; i < length; i++)
            bytes[i] = (unsigned char)pick(&seed, 256);
        struct gpustat_buffer text = {0}, decoded = {0};
        put_base64(&text, bytes, length, pick(&seed, 2));
        struct gpustat_span span = {text.data, text.length};
        assert_true(gpustat_decode_base64(span, &decoded));
        assert_int_equal(decoded.length, length);
        assert_memory_equal(decoded.data, bytes, decoded.length);
        if (text.data)
            text.data[pick(&seed, length)] = PICK_FROM(&seed, "!,-.:@[_`{ \xff");
        assert_false(gpustat_decode_base64(span, &decoded));
        gpustat_buffer_release(&text);
        gpustat_buffer_release(&decoded);
    }
}

static json_t *random_value(uint64_t *seed, int depth)
{
    static const char *const keys[] = {"nodes", "gpu_utilization", "0", "1", "a\"}\\", "é"};
    static const double reals[] = {0.0, -0.0, 0.1, 71.3, 1e-30, 1e30, -4.5};
    int kind = pick(seed, depth < 4 ? 16 : 7);
    if (kind < 2)
        return json_integer(kind ? 0 : pick(seed, 100));
    if (kind < 4)
        return json_real(PICK_FROM(seed, reals));
    if (kind == 4)
        return pick(seed, 2) ? json_null() : json_string(PICK_FROM(seed, keys));
    if (kind == 5 || depth > 5)
        return json_boolean(pick(seed, 2));
    json_t *value = pick(seed, 8) ? json_object() : json_array();
    for (int n = pick(seed, 7); n > 0; n--)
        if (json_is_array(value))
            json_array_append_new(value, random_value(seed, depth + 1));
        else
            json_object_set_new(value, PICK_FROM(seed, keys), random_value(seed, depth + 1));
    return value;
}

static struct gpustat_gpu_util usage_by_jansson(json_t *root)
{
    struct gpustat_gpu_util usage = {0};
    json_t *nodes = json_object_get(root, "nodes");
    for (void *n = json_object_iter(nodes); n; n = json_object_iter_next(nodes, n)) {
        json_t *gpus = json_object_get(json_object_iter_value(n), "gpu_utilization");
        for (void *g = json_object_iter(gpus); g; g = json_object_iter_next(gpus, g)) {
            const json_t *value = json_object_iter_value(g);
            usage.zero += json_is_number(value) && json_number_value(value) == 0;
            usage.busy += json_number_value(value) > 0;
        }
    }
    return usage;
}

TEST(the_scanner_agrees_with_jansson_on_random_documents)
{
    uint64_t seed = 3;
    int64_t zeros = 0, busy = 0;
    for (int round = 0; round < ROUNDS; round++) {
        json_t *root =
            json_pack("{sos o}", "nodes", random_value(&seed, 1), "x", random_value(&seed, 3));
        char *text = json_dumps(root, (size_t)pick(&seed, 3) |
                                          (pick(&seed, 2) ? JSON_COMPACT : JSON_ENSURE_ASCII));
        struct gpustat_gpu_util got, wanted = usage_by_jansson(root);
        struct gpustat_span span = gpustat_span_of(text);
        assert_true(gpustat_scan_summary(span, 0, &got));
        assert_int_equal(got.zero, wanted.zero);
        assert_int_equal(got.busy, wanted.busy);
        zeros += got.zero;
        busy += got.busy;
        span.length = (size_t)pick(&seed, (int)span.length);
        assert_false(gpustat_scan_summary(span, 0, &got));
        free(text);
        json_decref(root);
    }
    assert_true(zeros > 100 && busy > 100);
}

TEST(nesting_is_limited)
{
    for (size_t arrays = GPUSTAT_MAX_JSON_DEPTH - 1; arrays <= GPUSTAT_MAX_JSON_DEPTH; arrays++) {
        struct gpustat_buffer text = {0};
        gpustat_put(&text, "{\"a\":");
        gpustat_put_repeated(&text, "[", arrays);
        gpustat_put_repeated(&text, "]", arrays);
        gpustat_put(&text, "}");
        assert_int_equal(
            gpustat_scan_summary(gpustat_span_of(text.data), 0, &(struct gpustat_gpu_util){0}),
            arrays < GPUSTAT_MAX_JSON_DEPTH);
        gpustat_buffer_release(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_bytes_survive_base64_and_damage_is_refused),
        cmocka_unit_test(the_scanner_agrees_with_jansson_on_random_documents),
        cmocka_unit_test(nesting_is_limited)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
