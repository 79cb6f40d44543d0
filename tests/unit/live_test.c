/* The readers of hostfiles, and of what a probe prints. */
#include "unit.h"

#include "live/live.h"
#include "live/probe/connection.h"
#include "live/probe/vendor.h"

#include <inttypes.h>
#include <math.h>

static const char *read_hostfile(struct gpustat_pool *pool, const char *text)
{
    struct gpustat_hosts hosts = {0};
    struct gpustat_error error = {0};
    struct gpustat_buffer out = {0};
    if (gpustat_parse_hostfile(pool, gpustat_span_of(text), "f", &hosts, &error) < 0)
        gpustat_put_bytes(&out, error.text, strcspn(error.text, ":;"));
    for (size_t i = 0; !error.text && i < hosts.count; i++)
        gpustat_putf(&out, "%s%s%s ", hosts.at[i].user ? hosts.at[i].user : "",
                     hosts.at[i].user ? "@" : "", hosts.at[i].name);
    gpustat_error_clear(&error);
    return gpustat_buffer_keep(&out, pool);
}

TEST(hostfiles)
{
    static const char *const cases[][2] = {
        {"me@g[01-02]:4\ng01\n", "me@g01 me@g02 "},
        {"a\rb\r", "a b "},
        {"a b,c\t8", "a b c "},
        {"a\n::1", "a ::1 "},
        {"a\n-oProxyCommand=x", "f, line 2"},
        {"gpu4,8", "f, line 1"},
        {"a;b", "f, line 1"},
        {"$(id)", "f, line 1"},
        {"-l@a", "f, line 1"},
        {"@a", "f, line 1"},
        {"\n\ng[1-", "f, line 3"},
        {"# none\n", "f names no host"},
        {"ann@g1:2201\nann@g1:2202\ng1", "ann@g1:2201 ann@g1:2202 g1 "},
        {"g1:22\ng1:222", "f, line 2"},
        {"g1:70000", "f, line 1"},
        {"NODELIST STATE\ng1 idle\ng2 mixed\ng1 idle\n", "g1 g2 "},
        {"NODELIST NODES PARTITION STATE\ng1 1 gpu* idle\n", "g1 "},
        {"HOSTNAMES GRES\ng1 gpu:a100:4\n", "g1 "},
        {"g1 drain*\ng[2-3] gpu idle~\ng4 IDLE+DRAIN\ng5,alloc", "g1 g2 g3 g4 g5 "},
        {"g1 idle2 mix-a", "g1 idle2 mix-a "},
        {"g1 g2\ng3 g10\n", "g1 g2 g3 g10 "},
        {"g1 gpu\ng2 gpu\n", "f, line 1"},
        {"g1 g1.example\ng2 g2.example\n", "f, line 1"},
        {"Thu Dec 25 08:00:00 2026\nCLUSTER: demo\nNODELIST NODES\ng1 1", "g1 "},
        {"g1\ng2 a100\ng3", "f, line 2"},
        {"g1:2201 ann\ng1:2202", "f, line 1"},
        {"g[1-2] gpu:a100:4", "f, line 1"},
        {"gpu g1 idle", "f, line 1"},
        {"idle g[1-2]", "f, line 1"},
        {"g[1,3],gpu,idle", "g1 g3 "},
        {"NODELIST,PARTITION\ng1,batch", "g1 "},
        {"g1 10.0.0.1", "f, line 1"},
        {"g1 g1.example", "f, line 1"},
        {"Host g1\n User ann", "f, line 1"},
        {"PARTITION AVAIL NODELIST\ngpu up g[1-2]", "f, line 1"},
        {"10.0.0.1 g1.example g1", "f, line 1"},
        {"10.0.0.1 10.0.0.2\n10.0.0.3 slots=2", "10.0.0.1 10.0.0.2 10.0.0.3 "},
    };
    struct gpustat_pool pool = {0};
    for (size_t i = 0; i < GPUSTAT_COUNT(cases); i++)
        expect(cases[i][0], read_hostfile(&pool, cases[i][0]), cases[i][1]);
    gpustat_pool_release(&pool);
}

TEST(refusals_name_the_kind_of_file)
{
    char wide[1100];
    memset(wide, 'a', 1000);
    memcpy(wide + 1000, "[1-499999]", sizeof "[1-499999]");
    const char *const cases[][2] = {
        {"[gpu]\ngpu[01:04] ansible_user=ann", "Ansible"},
        {"gpu[01:04]", "Ansible"},
        {"gpu1 ansible_host=10.0.0.1", "Ansible"},
        {"all:\n  hosts:\n    gpu1:", "Ansible"},
        {"fe80::1 g1", "/etc/hosts"},
        {wide, "32 MiB"},
    };
    for (size_t i = 0; i < GPUSTAT_COUNT(cases); i++) {
        struct gpustat_pool pool = {0};
        struct gpustat_error error = {0};
        gpustat_parse_hostfile(&pool, gpustat_span_of(cases[i][0]), "f", &(struct gpustat_hosts){0},
                               &error);
        assert_non_null(strstr(gpustat_error_text(&error), cases[i][1]));
        gpustat_error_clear(&error);
        gpustat_pool_release(&pool);
    }
}

TEST(failures_of_nvidia_smi_are_told_apart)
{
    static const char *const cases[][3] = {
        {"0, GPU-0, [Unknown Error], 0, 0, 1, Disabled, A", "0", "ok"},
        {"0, GPU-0, [GPU is lost], 0, 0, 1, Disabled, A", "0", "a GPU is lost"},
        {"Unable to determine the device handle for GPU1: Unknown Error", "255",
         "a GPU is lost or has failed"},
        {"", "15", "a GPU is lost or has failed"},
        {"", "255", "a GPU is lost or has failed"},
        {"Failed to initialize NVML: Unknown Error", "255", "driver error"},
        {"Unable to determine the number of GPUs: Insufficient Permissions", "4",
         "no GPU is visible"},
        {"Failed to initialize NVML: GPU access blocked by the operating system", "17",
         "no GPU is visible"},
        {"No devices were found", "6", "no GPU is visible"},
    };
    for (size_t i = 0; i < GPUSTAT_COUNT(cases); i++) {
        struct gpustat_pool pool = {0};
        struct gpustat_host host = {0};
        const char *out = gpustat_print(
            &pool,
            "@slurm-gpustat gpus nvidia\n%s\n@slurm-gpustat processes %s\n@slurm-gpustat end 0\n",
            cases[i][0], cases[i][1]);
        gpustat_read_outcome(&pool, gpustat_span_of(out), NULL, &host);

        const char *cause = host.failure ? host.failure : host.trouble;
        expect(out, cause ? gpustat_copy(&pool, cause, strcspn(cause, ":")) : "ok", cases[i][2]);
        gpustat_pool_release(&pool);
    }
}

TEST(decoration_does_not_change_a_hostfile)
{
    static const char *const before[] = {"", " ", "\t", "\n", "# gpu99\n", "\r\n"};
    static const char *const after[] = {
        "", ":8", " slots=8", "\tslots = 4 max_slots=8", " max-slots = 4", " # spare", "  "};
    uint64_t seed = 4;
    for (int round = 0; round < ROUNDS; round++) {
        struct gpustat_pool pool = {0};
        struct gpustat_buffer file = {0}, wanted = {0};
        bool seen[20] = {0};
        gpustat_put(&file, pick(&seed, 2) ? "\xef\xbb\xbf" : "");
        for (int lines = 1 + pick(&seed, 8); lines > 0; lines--) {
            int first = pick(&seed, 16), last = first + pick(&seed, 4);
            gpustat_put(&file, PICK_FROM(&seed, before));
            if (first == last)
                gpustat_putf(&file, "gpu%02d", first);
            else
                gpustat_putf(&file, "gpu[%02d-%02d]", first, last);
            gpustat_put(&file, PICK_FROM(&seed, after));
            gpustat_put(&file, pick(&seed, 2) ? "\r\n" : "\n");
            for (int n = first; n <= last; seen[n++] = true)
                if (!seen[n])
                    gpustat_putf(&wanted, "gpu%02d ", n);
        }
        const char *text = gpustat_buffer_keep(&file, &pool);
        expect(text, read_hostfile(&pool, text), gpustat_buffer_keep(&wanted, &pool));
        gpustat_pool_release(&pool);
    }
}

TEST(random_readings_read_back_and_a_cut_answer_is_never_whole)
{
    static const char *const banners[] = {"", "Welcome\n", "9, GPU-x, 1, 1, 1, 1, Disabled, Fake\n",
                                          "\033[2J\xff\n"};
    static const char *const unknowns[] = {"[N/A]", "N/A", "[Not Supported]",
                                           "[Insufficient Permissions]"};
    uint64_t seed = 5;
    for (int round = 0; round < ROUNDS; round++) {
        struct gpustat_pool pool = {0};
        struct gpustat_buffer out = {0};
        const char *end = pick(&seed, 2) ? "\n" : "\r\n";
        int count = 1 + pick(&seed, 8), centiwatts[8], processes[8], pid = 0;
        gpustat_putf(&out, "%s@slurm-gpustat gpus nvidia%s", PICK_FROM(&seed, banners), end);
        for (int g = 0; g < count; g++) {
            centiwatts[g] = pick(&seed, 4) ? pick(&seed, 70000) : -1;
            gpustat_putf(&out, "%d, GPU-%d, %s, 5, 6, 7, [N/A], Card, rev 2%s", g, g,
                         centiwatts[g] < 0 ? PICK_FROM(&seed, unknowns)
                                           : gpustat_print(&pool, "%d.%02d", centiwatts[g] / 100,
                                                           centiwatts[g] % 100),
                         end);
        }
        gpustat_putf(&out, "@slurm-gpustat processes 0%s", end);
        for (int g = 0; g < count; g++)
            for (int n = processes[g] = pick(&seed, 3); n > 0; n--)
                gpustat_putf(&out, "GPU-%d, %d%s", g, ++pid, end);
        size_t cut = (size_t)pick(&seed, (int)out.length);
        gpustat_putf(&out, "@slurm-gpustat end 0%s%s", end, PICK_FROM(&seed, banners));
        struct gpustat_host host = {0}, short_host = {0};
        gpustat_read_outcome(&pool, (struct gpustat_span){out.data, out.length}, NULL, &host);
        assert_true(!host.failure && !host.trouble && host.processes == pid);
        assert_int_equal(host.device_count, count);
        for (int g = 0; g < count; g++) {
            double watts = host.devices[g].power_w;
            assert_int_equal(isnan(watts) ? -1 : lround(watts * 100), centiwatts[g]);
            assert_int_equal(host.devices[g].processes, processes[g]);
            assert_string_equal(host.devices[g].name, "Card, rev 2");
        }
        gpustat_read_outcome(&pool, (struct gpustat_span){out.data, cut}, NULL, &short_host);
        assert_true(short_host.failure || short_host.trouble || !short_host.logged_in);
        assert_int_equal(short_host.processes, -1);
        gpustat_buffer_release(&out);
        gpustat_pool_release(&pool);
    }
}

TEST(the_job_in_a_cgroups_path)
{
    /* The path, and its job's id and SLUID. */
    static const char *const cases[][2] = {
        {"6:freezer:/slurm/uid_1000/job_42/step_0", "42 0"},
        {"4:cpu,cpuacct:/slurm_gpu1/uid_7/job_42/step_batch/task_0", "42 0"},
        {"0::/system.slice/slurmstepd.scope/job_42/step_extern/user/task_special", "42 0"},
        {"0::/system.slice/slurmstepd.scope/s000000000010Z/step_0/user/task_0", "0 1055"},
        {"0::/../../job_42/step_0/user/job_43", "42 0"},
        {"0::/user.slice/user-5.slice/user@5.service/app.slice/job_42", "0 0"},
        {"0::/system.slice/slurmstepd.scope/system", "0 0"},
        {"0::/system.slice/job_42.service", "0 0"},
        {"0::/myjob_42/job_/job_-1", "0 0"},
    };
    for (size_t i = 0; i < GPUSTAT_COUNT(cases); i++) {
        struct gpustat_pool pool = {0};
        struct gpustat_cgroup cgroup = gpustat_read_cgroup(gpustat_span_of(cases[i][0]));

        expect(cases[i][0],
               gpustat_print(&pool, "%" PRId64 " %" PRIu64, cgroup.job_id, cgroup.sluid),
               cases[i][1]);
        gpustat_pool_release(&pool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hostfiles),
        cmocka_unit_test(refusals_name_the_kind_of_file),
        cmocka_unit_test(failures_of_nvidia_smi_are_told_apart),
        cmocka_unit_test(the_job_in_a_cgroups_path),
        cmocka_unit_test(decoration_does_not_change_a_hostfile),
        cmocka_unit_test(random_readings_read_back_and_a_cut_answer_is_never_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
