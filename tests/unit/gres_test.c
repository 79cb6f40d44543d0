#include "unit.h"

#include "cluster/gpu_nodes.h"
#include "cluster/gres.h"
#include "sched/job_queue.h"

/* "type=used/total ..." for a node with these texts, or "unreadable". */
static const char *read_node(struct gpustat_pool *pool, const char *gres, const char *used)
{
    struct gpustat_node node = {.name = "n", .gres = gres, .gres_used = used};
    struct gpustat_cluster cluster = {.node_count = 1, .nodes = &node};
    struct gpustat_gpu_nodes gpu_nodes = {.cluster = &cluster,
                                          .query = &(struct gpustat_query){.all = true}};
    gpustat_read_node_gres(pool, &gpu_nodes);
    if (gpu_nodes.node_count && gpu_nodes.nodes->unreadable)
        return "unreadable";
    struct gpustat_list parts = {0};
    for (size_t i = 0; gpu_nodes.node_count && i < gpu_nodes.nodes->gres_count; i++) {
        const struct gpustat_node_gres *s = &gpu_nodes.nodes->gres_list[i];
        gpustat_list_add(pool, &parts,
                         gpustat_print(pool, "%s=%d/%d", s->type->name, (int)(s->whole + s->shared),
                                       (int)s->total));
    }
    return gpustat_list_join(pool, &parts, " ");
}

TEST(node_texts)
{
    static const char *const cases[][3] = {
        {"gpu", NULL, "untyped=0/1"},
        {"gpu:8", "gpu:1", "untyped=1/8"},
        {"gpu:8(S:0-3)", "gpu:(null):4(IDX:0-3)", "untyped=4/8"},
        {"gpu:8(S:0-3)", "gpu:(null):0(IDX:N/A)", "untyped=0/8"},
        {"gpu:h100:8(S:1,3,5,7)", "gpu:h100:0", "h100=0/8"},
        {"gpu:NVlink_A100_40GB:3(S:0-1)", NULL, "NVlink_A100_40GB=0/3"},
        {"gpu:tesla_v100-sxm3-32gb:16", "gpu:tesla_v100-sxm3-32gb:13(IDX:0-3,5-7,9-11,13-15)",
         "tesla_v100-sxm3-32gb=13/16"},
        {"gpu:nvidia_a100_1g.5gb:21(S:0-1)", "gpu:nvidia_a100_1g.5gb:12(IDX:0,2,4,", "unreadable"},
        {"gpu:nvidia_a100_1g.5gb:21(S:0-1)", "gpu:nvidia_a100_1g.5gb:12(IDX:0,2,4,)",
         "nvidia_a100_1g.5gb=12/21"},
        {"gpu:3g.40gb:4(S:0-3),gpu:2g.20gb:4(S:0-3),gpu:1g.10gb:8(S:0-3)",
         "gpu:3g.40gb:2(IDX:0,3),gpu:2g.20gb:4(IDX:4-7),gpu:1g.10gb:0(IDX:N/A),tpu:0",
         "3g.40gb=2/4 2g.20gb=4/4 1g.10gb=0/8"},
        {"gpu:3090:5(S:0)", "gpu:3090:4(IDX:0-3),1080ti:0,a40:0", "3090=4/5"},
        {"gpu:quadro_rtx_6000:3(S:0-1),shard:quadro_rtx_6000:200(S:0-1)", NULL,
         "quadro_rtx_6000=0/3"},
        {"gpu:2(S:0-1),mps:1K(S:0-1)", "gpu:0,mps:513", "untyped=2/2"},
        {"gpu:2(S:0-1),mps:1K(S:0-1)", "gpu:0,mps:512", "untyped=1/2"},
        {"gpu:a100:4(S:0-3),nsight:no_consume:1,pfsdir:scratch:no_consume:1", NULL, "a100=0/4"},
        {"gpu:a100:1,gpu:a100_3g.20gb:2", "gpu:a100_3g.20gb:1(IDX:1)", "a100=0/1 a100_3g.20gb=1/2"},
        {"gpu:a100:2(S:0),gpu:a100:2(S:1)", "gpu:3", "a100=3/4"},
        {"localdisk:4T", "gpu:0,localdisk:0", ""},
        {"gpux:4,(null)", NULL, ""},
        {"gpu:l40s:2,shard:8", "gpu:l40s:0(IDX:N/A),mps:0,shard:l40s:1(IDX:0)", "l40s=1/2"},
        {"gpu:a40:2,mps:200", "gpu:a40:0(IDX:N/A),mps:a40:1(IDX:0),shard:a40:0(IDX:N/A)",
         "a40=1/2"},
        {"gpu:A100_80GB:4", "gpu:A100_80GB:0(IDX:N/A),shard:A100_80GB:0(0/80,0/80,0/80,0/80)",
         "A100_80GB=0/4"},
        {"gpu:nvidia_gb10:1", "gpu:nvidia_gb10:0(IDX:N/A),shard:nvidia_gb10:20(20/80)",
         "nvidia_gb10=1/1"},
        {"gpu:4,shard:20", "gpu:1(IDX:0),shard:8(-/5,5/5,3/5,0/5)", "untyped=3/4"},
        {"gpu:h100:2,gpu:h200:4", "gpu:h100:2(IDX:0-1),gpu:h200:4(IDX:2-5)", "h100=2/2 h200=4/4"},
        {"gpu:h100:2,gpu:h200:4", "gpu:h100:1(IDX:0),gpu:h200:0(IDX:)", "h100=1/2 h200=0/4"},
        {"gpu:8", "gpu(IDX:4-7)", "untyped=4/8"},
        {"gpu:t4:8", "gpu:t4(CNT:3)", "t4=3/8"},
        {"gpu:h100:2,gpu:h200:4", "gpu:3", "unreadable"},
        {"gpu:a100:four", NULL, "unreadable"},
        {"gpu:a100:-1", NULL, "unreadable"},
        {"gpu::4", NULL, "unreadable"},
        {"gpu:", NULL, "unreadable"},
        {"gpu 4", NULL, "unreadable"},
        {"gpu:4(S:0", NULL, "unreadable"},
        {"gpu:4(S:0)x", NULL, "unreadable"},
        {"gpu:99999999999999999999", NULL, "unreadable"},
        {"gpu:a100:9P", NULL, "unreadable"},
        {"gpu:4", "shard:2(2/4,x)", "unreadable"},
    };
    struct gpustat_pool pool = {0};
    for (size_t i = 0; i < GPUSTAT_COUNT(cases); i++)
        expect(cases[i][0], read_node(&pool, cases[i][0], cases[i][1]), cases[i][2]);
    gpustat_pool_release(&pool);
}

TEST(requests)
{
    static const char *const cases[][2] = {
        {"gres:gpu", "=1"},
        {"gres:gpu:v100-32g:2,gres:pfsdir:1", "v100-32g=2"},
        {"gres/gpu:h100:1,gres/gpu:h200:1", "h100=1h200=1"},
        {"gres/gpu:a100", "a100=1"},
        {"cpu=4,gres/gpu=2", "=2"},
        {"gres/gpu:3090=2", "3090=2"},
        {"gres/shard:4", ""},
    };
    for (size_t i = 0; i < GPUSTAT_COUNT(cases); i++) {
        struct gpustat_demand demand;
        struct gpustat_buffer got = {0};
        assert_true(gpustat_read_demand(&(struct gpustat_job){.per_task = cases[i][0]}, &demand));
        for (size_t j = 0; j < demand.count; j++)
            gpustat_putf(&got, "%.*s=%d", GPUSTAT_SPAN_ARGS(demand.at[j].type),
                         (int)demand.at[j].gpus);
        expect(cases[i][0], gpustat_buffer_text(&got), cases[i][1]);
        gpustat_buffer_release(&got);
    }
}

TEST(tres_lists)
{
    static const struct {
        const char *text;
        int gpus;
    } cases[] = {
        {"cpu=10,mem=100G,node=1,billing=10,gres/gpu=1,gres/gpu:a100=1", 1},
        {"billing=20,cpu=20,gres/gpu:rtx30=1,gres/gpu=1,mem=50G,node=1", 1},
        {"cpu=4,gres/gpu:nvidia_geforce_rtx_2080_ti=1", 1},
        {"billing=10,gres/shard:nvidia_gb10=40,gres/shard=40,mem=1.5G,license/a@b=1", 0},
        {"cpu=00:00:22,energy=0,gres/gpumem=72532M,gres/gpuutil=200,mem=1257496K", 0},
        {"gres/gpu=1K", 1024},
        {"gres/gpu=x", -1},
    };
    for (size_t i = 0; i < GPUSTAT_COUNT(cases); i++)
        assert_int_equal(gpustat_tres_gpus(gpustat_span_of(cases[i].text)), cases[i].gpus);
}

/* Whatever a release prints for known counts reads back as those counts. */
TEST(random_nodes_read_back)
{
    static const char *const types[] = {"3090", "1g.10gb", "a100", "a100_3g.20gb", "RTX-2080_ti"};
    static const char *const sockets[] = {"", "(S:0)", "(S:0,2-3)"};
    static const char *const others[] = {"", "bw:no_consume:4G,", "gpumem:1K,", "nic:ib:2(S:0,1),"};
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        struct gpustat_pool pool = {0};
        struct gpustat_buffer gres = {0}, used = {0}, wanted = {0};
        for (int t = pick(&seed, 5); t < 5; t += 1 + pick(&seed, 4)) {
            int total = 1 + pick(&seed, 16), whole = pick(&seed, total + 1);
            int shared = pick(&seed, total - whole + 1);
            gpustat_putf(&gres, "%sgpu:%s:%d%s,", PICK_FROM(&seed, others), types[t], total,
                         PICK_FROM(&seed, sockets));
            gpustat_putf(&used, "gpu:%s:%d%s,", types[t], whole,
                         whole ? "(IDX:0-1,3)" : "(IDX:N/A)");
            if (pick(&seed, 2)) {
                gpustat_putf(&used, "shard:%s:%d(IDX:%s),", types[t], shared, shared ? "2" : "N/A");
            } else {
                gpustat_putf(&used, "mps:%s:%d(", types[t], shared * 3);
                for (int d = 0; d < total; d++)
                    gpustat_putf(&used, "%s/4%s",
                                 d < shared       ? "3"
                                 : pick(&seed, 2) ? "-"
                                                  : "0",
                                 d + 1 < total ? "," : "),");
            }
            gpustat_putf(&wanted, "%s%s=%d/%d", wanted.length ? " " : "", types[t], whole + shared,
                         total);
        }
        const char *text = gpustat_buffer_keep(&used, &pool);
        expect(text, read_node(&pool, gpustat_buffer_keep(&gres, &pool), text),
               gpustat_buffer_keep(&wanted, &pool));
        gpustat_pool_release(&pool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(node_texts), cmocka_unit_test(requests),
                                       cmocka_unit_test(tres_lists),
                                       cmocka_unit_test(random_nodes_read_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
