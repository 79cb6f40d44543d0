/* The settings, in the order of --help. A released name never changes. */
#include "views/settings.h"

#define SETTING(name_, member, type_, value_name_, help_)                                          \
    .name = (name_), .offset = offsetof(struct gpustat_settings, member),                          \
    .type = GPUSTAT_TAKES_##type_, .value_name = (value_name_), .help = (help_)

#define UP_TO_A_DAY .lowest = 0.001, .highest = 86400
#define JOB_OPTION(name_, value_name_, help_)                                                      \
    SETTING(name_, job_words, TEXT, value_name_, help_), .job_option = (name_)

/* clang-format off */
const struct gpustat_setting gpustat_setting_table[] = {
    /* Filters. */
    {SETTING("partition", partition, LIST, "LIST", "only these partitions"),
     .letter = 'p', .is_common = true},
    {SETTING("type", type, LIST, "LIST", "only these GPU types or models"),
     .is_common = true},
    {SETTING("gpu-mem", gpu_mem, SIZE, "SIZE", "only GPUs with this much memory, such as 40G")},
    {SETTING("nodelist", nodelist, LIST, "HOSTS", "only these nodes, such as gpu[01-16]"),
     .letter = 'w'},
    {SETTING("constraint", constraint, TEXT, "FEATURES",
             "only nodes with these features: a&b, a|b"),
     .letter = 'C'},
    {SETTING("user", user, LIST, "LIST", "only these users"),
     .letter = 'u'},
    {SETTING("me", me, NOTHING, NULL, "only your own jobs")},
    {SETTING("account", account, LIST, "LIST", "only these accounts; for a new job, its account"),
     .letter = 'A', .other_names = "accounts"},
    {SETTING("all", all, NOTHING, NULL, "hidden partitions too"),
     .letter = 'a'},
    {SETTING("clusters", clusters, LIST, "LIST", "these clusters, or all"),
     .letter = 'M', .variable = "SLURM_CLUSTERS"},
    {SETTING("job", job, NUMBER, "ID", "this job"),
     .lowest = 1, .highest = UINT32_MAX, .no_flag = true},
    {SETTING("jobs", jobs, LIST, "LIST", "only these jobs"),
     .letter = 'j'},

    /* Counting. */
    {SETTING("by-model", by_model, NOTHING, NULL, "merge the spellings of each GPU model")},
    {SETTING("min-cpus", min_cpus, NUMBER, "N", "CPUs that an available GPU needs beside it"),
     .fallback = "1", .lowest = 1, .highest = UINT16_MAX, .site_key = "MinCPUs"},
    {SETTING("min-mem", min_mem, SIZE, "SIZE", "memory that it needs beside it"),
     .fallback = "1G", .site_key = "MinMem"},
    {SETTING("available", available, NOTHING, NULL, "only nodes with a GPU to give")},
    {SETTING("who", who, NOTHING, NULL, "add the users on each node"),
     .not_beside = "public"},
    {SETTING("by", by, TEXT, "WHAT", "a row per user, job, or the like")},

    /* A job to find room for. sbatch's other options are taken too. */
    {JOB_OPTION("gpus", "[TYPE:]N", "GPUs in all; 1 by default"),
     .letter = 'G'},
    {JOB_OPTION("gpus-per-node", "N", "GPUs on each node")},
    {JOB_OPTION("gres", "gpu[:TYPE]:N", "the same")},
    {JOB_OPTION("gpus-per-task", "N", "GPUs for each task")},
    {JOB_OPTION("nodes", "N", "number of nodes"),
     .letter = 'N'},
    {JOB_OPTION("ntasks", "N", "number of tasks; one on each node by default"),
     .letter = 'n'},
    {JOB_OPTION("ntasks-per-node", "N", "tasks on each node")},
    {JOB_OPTION("cpus-per-task", "N", "CPUs for each task"),
     .letter = 'c'},
    {SETTING("cpus", job_words, TEXT, "N", "the same"),
     .job_option = "cpus-per-task"},
    {JOB_OPTION("cpus-per-gpu", "N", "CPUs for each GPU")},
    {JOB_OPTION("mem", "SIZE", "memory per node, such as 100G")},
    {JOB_OPTION("mem-per-cpu", "SIZE", "memory for each CPU")},
    {JOB_OPTION("mem-per-gpu", "SIZE", "the node's memory for each GPU")},
    {SETTING("time", time, TIME_LIMIT, "DURATION", "time limit, such as 2h or 4:00:00"),
     .letter = 't'},
    {JOB_OPTION("exclusive", "user", "the job takes its nodes whole, or for its user"),
     .may_lack_value = true},
    {SETTING("exclude", exclude, LIST, "HOSTS", "not these nodes"),
     .letter = 'x'},
    {SETTING("qos", qos, TEXT, "NAME", "the job's QOS"),
     .letter = 'q'},
    {SETTING("reservation", reservation, TEXT, "NAME", "the job's reservation")},
    {JOB_OPTION("array", "INDEXES", "its tasks, as for sbatch: 1-40%8")},
    {SETTING("script", script, FILE, "SCRIPT", "a batch script"), .no_flag = true},
    {SETTING("job-word", job_words, WORDS, "WORD", "one of sbatch's arguments"), .no_flag = true},

    /* What to answer about it. */
    {SETTING("within", within, DURATION, "DURATION", "exit with 0 if it starts that soon; 0 is now")},
    {SETTING("wait", wait, DURATION, "DURATION", "wait until it does, for at most so long"),
     .may_lack_value = true, .not_beside = "from"},
    {SETTING("best", best, NOTHING, NULL, "print the best row's options, and nothing else")},
    {SETTING("no-ask", no_ask, NOTHING, NULL, "use the records alone, and no job ids")},

    /* Probes. */
    {SETTING("hostfile", hostfile, FILE, "FILE", "these hosts, one a line; - is stdin")},
    {SETTING("per-gpu", per_gpu, NOTHING, NULL, "a row per device")},
    {SETTING("samples", samples, NUMBER, "N", "the mean of N readings, a second apart"),
     .fallback = "1", .lowest = 1, .highest = 60},
    {SETTING("ssh", ssh, TEXT, "COMMAND", "use ssh, or this one, for every job"),
     .fallback = "ssh", .site_key = "SSH", .when_alone = "over-ssh"},
    {SETTING("over-ssh", over_ssh, NOTHING, NULL, "--ssh without a command"), .no_flag = true},
    {SETTING("fanout", fanout, NUMBER, "N", "hosts asked at once"),
     .fallback = "64", .lowest = 1, .highest = 4096, .site_key = "Fanout"},
    {SETTING("host-timeout", host_timeout, SECONDS, "SECONDS", "time allowed for each host"),
     .fallback = "10", UP_TO_A_DAY, .site_key = "HostTimeout"},

    /* Sampling. */
    {SETTING("sample-dir", sample_dir, FILE, "FOLDER", "where 'sample' keeps its sums"),
     .site_key = "SampleDir"},
    {SETTING("idle-after", idle_after, DURATION, "DURATION", "tell of a job that is idle for so long"),
     .fallback = "2h", .site_key = "IdleAfter"},
    {SETTING("idle-program", idle_program, FILE, "FILE", "the program to tell; it reads JSON"),
     .site_key = "IdleProgram"},
    {SETTING("idle-exempt", idle_exempt, LIST, "LIST", "but not of these: user:ann,qos:debug"),
     .site_key = "IdleExempt"},
    {SETTING("dry-run", dry_run, NOTHING, NULL, "write nothing and run nothing; show what it would")},
    {SETTING("if-enabled", if_enabled, NOTHING, NULL, "do nothing where there is no SampleDir")},

    /* The past. */
    {SETTING("since", since, TIME, "TIME", "from this time, such as 2026-12-01 or 7d"),
     .other_names = "starttime"},
    {SETTING("until", until, TIME, "TIME", "up to this time"),
     .other_names = "endtime"},
    {SETTING("month", month, TEXT, "MONTH", "a calendar month: 2026-11, last or this")},
    {SETTING("top", top, NUMBER, "N", "the first N rows, 0 for all; a table has a few"),
     .highest = INT32_MAX},
    {SETTING("below", below, NUMBER, "PCT", "count a mean utilisation under this as low"),
     .lowest = 1, .highest = 100},
    {SETTING("from-sacct", from_sacct, FILE, "FILE", "read an export of sacct; - is stdin")},
    {SETTING("log", log, FILES, "FILE", "the history log; history takes several"),
     .site_key = "HistoryLog"},

    /* Where the state comes from. */
    {SETTING("with-jobs", with_jobs, NOTHING, NULL, "put jobs and users in the snapshot"),
     .not_beside = "public"},
    {SETTING("from", from, FILE, "FILE", "read a snapshot; ask Slurm nothing")},
    {SETTING("cache", cache, FILE, "FILE", "a snapshot to use while it is fresh"),
     .no_flag = true, .variable = "SLURM_GPUSTAT_CACHE", .site_key = "Cache",
     .plugin_argument = "cache"},
    {SETTING("max-age", max_age, NUMBER, "SECONDS", "the oldest SLURM_GPUSTAT_CACHE to use"),
     .fallback = "120", .highest = INT32_MAX, .not_beside = "from",
     .site_key = "MaxAge", .plugin_argument = "max_age"},
    {SETTING("timeout", timeout, SECONDS, "SECONDS",
             "deadline for slurmctld, or a slurmdbd query"),
     .fallback = "10", UP_TO_A_DAY, .not_beside = "from-sacct", .site_key = "Timeout"},
    {SETTING("plugin-timeout", plugin_timeout, SECONDS, "SECONDS",
             "the longest that a message may delay a job"),
     .fallback = "3", .lowest = 1e-6, .highest = 3600, .no_flag = true,
     .plugin_argument = "timeout"},

    /* Output. */
    {SETTING("format", format, CHOICE, "FORMAT", NULL),
     .choices = "table,json,csv,prometheus,html"},
    {SETTING("json", json, NOTHING, NULL, "the same as --format json"),
     .is_common = true},
    {SETTING("output", output, TEXT, "FILE", "replace FILE; its extension picks the format"),
     .is_common = true},
    {SETTING("share", share, CHOICE, "no", "let others read a file with private data"),
     .choices = "no,yes", .may_lack_value = true, .site_key = "Share"},
    {SETTING("public", public, NOTHING, NULL, "leave out what not every user may see")},
    {SETTING("columns", columns, LIST, "LIST", "these columns, by their JSON keys"),
     .letter = 'o'},
    {SETTING("sort", sort, LIST, "LIST", "sort by these columns; -NAME descends"),
     .letter = 'S'},
    {SETTING("noheader", noheader, NOTHING, NULL, "rows only: no header, totals or footer"),
     .letter = 'h'},
    {SETTING("iterate", iterate, SECONDS, "SECONDS", "redraw this often"),
     .letter = 'i', UP_TO_A_DAY, .is_common = true, .other_names = "watch"},
    {SETTING("color", color, CHOICE, "WHEN", NULL),
     .choices = "auto,always,never", .fallback = "auto"},
    {SETTING("help", help, NOTHING, NULL, "show the help, of one view if it is named"),
     .is_common = true},
    {SETTING("version", version, NOTHING, NULL, "show the version"),
     .letter = 'V', .is_common = true},
};
/* clang-format on */

const size_t gpustat_setting_count = GPUSTAT_COUNT(gpustat_setting_table);

const struct gpustat_setting *gpustat_find_setting(struct gpustat_span name)
{
    for (size_t i = 0; i < gpustat_setting_count; i++)
        if (gpustat_span_is(name, gpustat_setting_table[i].name))
            return &gpustat_setting_table[i];
    return NULL;
}
