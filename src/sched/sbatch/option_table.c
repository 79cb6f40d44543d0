/* Every option of sbatch, srun and salloc from 22.05 to 26.05, after slurm_opt.c and sbatch/opt.c.
 * An abbreviation holds only if it fits no other, so even the oddest must be here. One with neither
 * an id nor UNJUDGED cannot bear on the start. */
#include "option.h"

#define B GPUSTAT_SBATCH
#define R GPUSTAT_SRUN
#define A GPUSTAT_SALLOC
#define ALL (B | R | A)

#define OPTION(name_, letter_, argument_, commands_)                                               \
    .name = (name_), .letter = (letter_), .argument = GPUSTAT_##argument_##_ARGUMENT,              \
    .commands = (commands_)
#define ID(id_) .id = GPUSTAT_OPT_##id_
#define ENV(variables_) .variables = (variables_)
#define TAKES(pattern_, forms_) .pattern = "^(" pattern_ ")$", .forms = (forms_)
#define UNJUDGED .is_unjudged = true

#define COMMAS(item) "(" item ")(,(" item "))*"
#define NUMBER TAKES(" *\\+?[0-9]+", "a whole number")
#define MOMENT                                                                                     \
    TAKES("uts[0-9]+|now *([-+] *[0-9]+ *(seconds?|minutes?|hours?|days?|weeks?)?)?|"              \
          "([-T ]|today|tomorrow|midnight|noon|fika|teatime|elevenses|"                            \
          "[0-9]{1,2}:[0-9]{2}(:[0-9]{2})? *([ap]m)?|[0-9]{4}-[0-9]{2}-[0-9]{2}|"                  \
          "[0-9]{2}[./]?[0-9]{2}([./]?[0-9]{2})?)+",                                               \
          "a time such as now+2hours, 16:00 or 2027-01-31T08:00")
#define BINDING(words)                                                                             \
    "(verbose,)?(" words "|(per_task|single):.*|map(_gpu)?:[0-9*,]*|mask(_gpu)?:[0-9a-fx*,]*)"
#define BINDINGS "closest, none, single:N, per_task:N or map_gpu:LIST"
#define CPU_FREQUENCY "(low|medium|highm1|high|[0-9]+)"
#define GOVERNOR "(conservative|ondemand|performance|powersave|schedutil|userspace)"
#define NODE_RANGE " *[0-9]+k?(-[0-9]+k?)?"
#define NODE_COUNTS "a whole number, or a range such as 2-4"
#define LEVEL "(\\*|block|cyclic|fcyclic)"

/* clang-format off */
const struct gpustat_option gpustat_option_table[] = {
    /* GPUs. */
    {OPTION("gpus", 'G', TEXT, ALL), ID(GPUS), ENV("SBATCH_GPUS")},
    {OPTION("gpus-per-node", 0, TEXT, ALL), ID(GPUS_PER_NODE), ENV("SBATCH_GPUS_PER_NODE")},
    {OPTION("gpus-per-socket", 0, TEXT, ALL), ID(GPUS_PER_SOCKET), ENV("SBATCH_GPUS_PER_SOCKET"),
     UNJUDGED},
    {OPTION("gpus-per-task", 0, TEXT, ALL), ID(GPUS_PER_TASK), ENV("SBATCH_GPUS_PER_TASK")},
    {OPTION("gres", 0, TEXT, ALL), ID(GRES), ENV("SBATCH_GRES")},
    {OPTION("gres-flags", 0, TEXT, ALL), ID(GRES_FLAGS), ENV("SBATCH_GRES_FLAGS"), .until = 2311,
     TAKES("(disable|enforce)-binding", "enforce-binding or disable-binding")},
    {OPTION("gres-flags", 0, TEXT, ALL), ID(GRES_FLAGS), ENV("SBATCH_GRES_FLAGS"), .since = 2311,
     TAKES(COMMAS("(disable|enforce)-binding|(one-task|multiple-tasks)-per-sharing|"
                  "allow-task-sharing"), "enforce-binding or disable-binding")},
    {OPTION("tres-per-task", 0, TEXT, ALL), ID(TRES_PER_TASK), ENV("SBATCH_TRES_PER_TASK"),
     .since = 2302},

    /* Nodes, tasks and CPUs. */
    {OPTION("nodes", 'N', TEXT, ALL), ID(NODES), .until = 2302, TAKES(NODE_RANGE, NODE_COUNTS)},
    {OPTION("nodes", 'N', TEXT, ALL), ID(NODES), .since = 2302,
     TAKES(COMMAS(NODE_RANGE "(:[0-9]+)?"), NODE_COUNTS)},
    {OPTION("ntasks", 'n', COUNT, ALL), ID(NTASKS)},
    {OPTION("ntasks-per-core", 0, COUNT, ALL), ID(NTASKS_PER_CORE)},
    {OPTION("ntasks-per-gpu", 0, COUNT, ALL), ID(NTASKS_PER_GPU)},
    {OPTION("ntasks-per-tres", 0, COUNT, ALL), ID(NTASKS_PER_GPU)},
    {OPTION("ntasks-per-node", 0, COUNT, ALL), ID(NTASKS_PER_NODE)},
    {OPTION("tasks-per-node", 0, COUNT, ALL), ID(NTASKS_PER_NODE)},
    {OPTION("ntasks-per-socket", 0, COUNT, ALL), ID(NTASKS_PER_SOCKET)},
    {OPTION("cpus-per-task", 'c', COUNT, ALL), ID(CPUS_PER_TASK)},
    {OPTION("cpus-per-gpu", 0, COUNT, ALL), ID(CPUS_PER_GPU), ENV("SBATCH_CPUS_PER_GPU")},
    {OPTION("mincpus", 0, COUNT, ALL), ID(MINCPUS)},
    {OPTION("sockets-per-node", 0, COUNT, ALL), ID(SOCKETS_PER_NODE)},
    {OPTION("cores-per-socket", 0, COUNT, ALL), ID(CORES_PER_SOCKET)},
    {OPTION("threads-per-core", 0, COUNT, ALL), ID(THREADS_PER_CORE),
     ENV("SBATCH_THREADS_PER_CORE")},
    {OPTION("hint", 0, TEXT, ALL), ID(HINT), ENV("SLURM_HINT,SBATCH_HINT")},
    {OPTION("overcommit", 'O', NO, ALL), ID(OVERCOMMIT), ENV("SBATCH_OVERCOMMIT")},
    {OPTION("oversubscribe", 's', NO, ALL), ID(OVERSUBSCRIBE)},
    {OPTION("exclusive", 0, OPTIONAL, ALL), ID(EXCLUSIVE), ENV("SBATCH_EXCLUSIVE"),
     TAKES("exclusive|oversubscribe|user|mcs|topo", "user or mcs, or no value")},
    {OPTION("distribution", 'm', TEXT, ALL), ID(DISTRIBUTION), ENV("SBATCH_DISTRIBUTION"),
     TAKES("(arbitrary|hostfile|(\\*|block|cyclic)(:" LEVEL "){0,2})(,(no)?pack)?|(no)?pack|"
           "plane=[1-9][0-9]*", "block, cyclic, or such as block:cyclic")},

    /* Memory and disk. */
    {OPTION("mem", 0, SIZE, ALL), ID(MEM), ENV("SBATCH_MEM_PER_NODE")},
    {OPTION("mem-per-cpu", 0, SIZE, ALL), ID(MEM_PER_CPU), ENV("SBATCH_MEM_PER_CPU")},
    {OPTION("mem-per-gpu", 0, SIZE, ALL), ID(MEM_PER_GPU), ENV("SBATCH_MEM_PER_GPU")},
    {OPTION("tmp", 0, SIZE, ALL), ID(TMP)},

    /* Where, and for whom. */
    {OPTION("clusters", 'M', TEXT, ALL), ID(CLUSTERS), ENV("SBATCH_CLUSTERS")},
    {OPTION("cluster", 0, TEXT, ALL), ID(CLUSTERS)},
    {OPTION("partition", 'p', TEXT, ALL), ID(PARTITION), ENV("SBATCH_PARTITION")},
    {OPTION("constraint", 'C', TEXT, ALL), ID(CONSTRAINT), ENV("SBATCH_CONSTRAINT")},
    {OPTION("prefer", 0, TEXT, ALL), ID(PREFER)},
    {OPTION("nodelist", 'w', TEXT, ALL), ID(NODELIST)},
    {OPTION("exclude", 'x', TEXT, ALL), ID(EXCLUDE)},
    {OPTION("contiguous", 0, NO, ALL), ID(CONTIGUOUS)},
    {OPTION("spread-job", 0, NO, ALL), ID(SPREAD_JOB)},
    {OPTION("switches", 0, TEXT, ALL), ID(SWITCHES), ENV("SBATCH_REQ_SWITCH"),
     TAKES("0*[1-9][0-9]*(@.*)?", "a count, such as 1 or 1@60")},
    {OPTION("account", 'A', TEXT, ALL), ID(ACCOUNT), ENV("SBATCH_ACCOUNT")},
    {OPTION("qos", 'q', TEXT, ALL), ID(QOS), ENV("SBATCH_QOS")},
    {OPTION("reservation", 0, TEXT, ALL), ID(RESERVATION), ENV("SBATCH_RESERVATION")},

    /* When. */
    {OPTION("time", 't', TIME, ALL), ID(TIME), ENV("SBATCH_TIMELIMIT")},
    {OPTION("time-min", 0, TIME, ALL), ID(TIME_MIN)},
    {OPTION("array", 'a', TEXT, B), ID(ARRAY), ENV("SBATCH_ARRAY_INX")},
    {OPTION("begin", 'b', TEXT, ALL), ID(BEGIN), MOMENT},
    {OPTION("dependency", 'd', TEXT, ALL), ID(DEPENDENCY)},
    {OPTION("hold", 'H', NO, ALL), ID(HOLD)},
    {OPTION("nice", 0, OPTIONAL, ALL), ID(NICE)},
    {OPTION("priority", 0, TEXT, ALL), ID(PRIORITY), TAKES("[^-].*|", "a number from 0, or TOP")},

    /* What the model lacks. */
    {OPTION("batch", 0, TEXT, B), ENV("SBATCH_BATCH"), UNJUDGED},
    {OPTION("bb", 0, TEXT, ALL), ENV("SBATCH_BURST_BUFFER"), UNJUDGED},
    {OPTION("bbf", 0, TEXT, ALL), UNJUDGED},
    {OPTION("cluster-constraint", 0, TEXT, ALL), ENV("SBATCH_CLUSTER_CONSTRAINT"), UNJUDGED},
    {OPTION("consolidate-segments", 0, NO, ALL), ENV("SBATCH_CONSOLIDATE_SEGMENTS"), UNJUDGED,
     .since = 2511},
    {OPTION("core-spec", 'S', TEXT, ALL), ENV("SBATCH_CORE_SPEC"), UNJUDGED, NUMBER},
    {OPTION("deadline", 0, TEXT, ALL), UNJUDGED, MOMENT},
    {OPTION("external", 0, NO, B), UNJUDGED, .since = 2505},
    {OPTION("extra", 0, TEXT, ALL), UNJUDGED, .since = 2302},
    {OPTION("extra-node-info", 'B', TEXT, ALL), UNJUDGED},
    {OPTION("gid", 0, TEXT, B), UNJUDGED},
    {OPTION("licenses", 'L', TEXT, ALL), ID(LICENSES), UNJUDGED},
    {OPTION("mcs-label", 0, TEXT, ALL), UNJUDGED},
    {OPTION("nodefile", 'F', TEXT, ALL), UNJUDGED},
    {OPTION("reboot", 0, NO, ALL), UNJUDGED},
    {OPTION("resources", 0, TEXT, ALL), UNJUDGED, .since = 2511},
    {OPTION("resv-ports", 0, OPTIONAL, R), .until = 2405},
    {OPTION("resv-ports", 0, OPTIONAL, ALL), UNJUDGED, .since = 2405},
    {OPTION("segment", 0, COUNT, ALL), ENV("SBATCH_SEGMENT_SIZE"), UNJUDGED, .since = 2405},
    {OPTION("spread-segments", 0, NO, ALL), ENV("SBATCH_SPREAD_SEGMENTS"), UNJUDGED, .since = 2511},
    {OPTION("thread-spec", 0, COUNT, ALL), ENV("SBATCH_THREAD_SPEC"), UNJUDGED},
    {OPTION("uid", 0, TEXT, B), UNJUDGED},

    /* Kept for a warning, or for the site's submit filters. */
    {OPTION("chdir", 'D', TEXT, ALL), ID(CHDIR)},
    {OPTION("comment", 0, TEXT, ALL), ID(COMMENT)},
    {OPTION("error", 'e', TEXT, B | R), ID(ERROR), ENV("SBATCH_ERROR")},
    {OPTION("gpu-report", 0, OPTIONAL, ALL), ID(GPU_REPORT)},
    {OPTION("ignore-pbs", 0, NO, B), ID(IGNORE_PBS), ENV("SBATCH_IGNORE_PBS")},
    {OPTION("input", 'i', TEXT, B | R), ID(INPUT), ENV("SBATCH_INPUT")},
    {OPTION("job-name", 'J', TEXT, ALL), ID(JOB_NAME), ENV("SBATCH_JOB_NAME")},
    {OPTION("mail-user", 0, TEXT, ALL), ID(MAIL_USER)},
    {OPTION("output", 'o', TEXT, B | R), ID(OUTPUT), ENV("SBATCH_OUTPUT")},
    {OPTION("signal", 0, TEXT, ALL), ID(SIGNAL), ENV("SBATCH_SIGNAL"),
     TAKES("R?B?R?:?(0*[1-9][0-9]*|(SIG)?(HUP|INT|QUIT|ABRT|KILL|ALRM|TERM|CHLD|USR1|USR2|PIPE|"
           "URG|CONT|STOP|TSTP|TTIN|TTOU|XCPU))(@[0-9]{0,5})?", "such as USR1@90 or B:TERM@120")},
    {OPTION("test-only", 0, NO, B | R), ID(TEST_ONLY)},
    {OPTION("wckey", 0, TEXT, ALL), ID(WCKEY), ENV("SBATCH_WCKEY")},

    /* Only their values are checked. */
    {OPTION("acctg-freq", 0, TEXT, ALL), ENV("SBATCH_ACCTG_FREQ"),
     TAKES(COMMAS("((task|energy|network|filesystem)=)?[0-9]+"), "seconds, such as task=30")},
    {OPTION("cpu-freq", 0, TEXT, ALL), ENV("SBATCH_CPU_FREQ_REQ"),
     TAKES(GOVERNOR "|" CPU_FREQUENCY "(-" CPU_FREQUENCY "(:" GOVERNOR ")?)?",
           "kHz, low, medium, high or a governor")},
    {OPTION("delay-boot", 0, TIME, ALL), ENV("SBATCH_DELAY_BOOT")},
    {OPTION("get-user-env", 0, OPTIONAL, B | A), .until = 2505,
     TAKES("[0-9]*([sl].*)?", "seconds, or no value")},
    {OPTION("get-user-env", 0, NO, B), .since = 2505},
    {OPTION("gpu-bind", 0, TEXT, ALL), ENV("SBATCH_GPU_BIND"), .until = 2302,
     TAKES(BINDING("[cn].*"), BINDINGS)},
    {OPTION("gpu-bind", 0, TEXT, ALL), ENV("SBATCH_GPU_BIND"), .since = 2302,
     TAKES(BINDING("(closest|none).*"), BINDINGS)},
    {OPTION("gpu-freq", 0, TEXT, ALL), ENV("SBATCH_GPU_FREQ"),
     TAKES(COMMAS("verbose|([a-z]+=)?" CPU_FREQUENCY), "MHz, low, medium or high")},
    {OPTION("kill-on-invalid-dep", 0, TEXT, B), TAKES("yes|no", "yes or no")},
    /* One type that it knows is enough for sbatch. */
    {OPTION("mail-type", 0, TEXT, ALL),
     TAKES("(.*,)?(NONE|BEGIN|END|FAIL|REQUEUE|ALL|INVALID_DEPEND|STAGE_OUT|ARRAY_TASKS|"
           "TIME_LIMIT(_[985]0)?)(,.*)?", "BEGIN, END, FAIL, TIME_LIMIT, ALL or NONE")},
    {OPTION("mem-bind", 0, TEXT, ALL), ENV("SBATCH_MEM_BIND"),
     TAKES(COMMAS("q(uiet)?|v(erbose)?|no(ne)?|rank|local|p(refer)?|(no)?sort|(map|mask)_?mem.+"),
           "local, none or map_mem:LIST")},
    {OPTION("no-kill", 'k', OPTIONAL, ALL), ENV("SBATCH_NO_KILL"),
     TAKES("set|off|no", "off, or no value")},
    {OPTION("open-mode", 0, TEXT, B | R), ENV("SBATCH_OPEN_MODE"),
     TAKES("[at].*", "append or truncate")},
    {OPTION("profile", 0, TEXT, ALL), ENV("SBATCH_PROFILE"),
     TAKES("none|all|.*(energy|task|lustre|network).*", "all, none, task or energy")},
    {OPTION("tres-bind", 0, TEXT, ALL), ENV("SBATCH_TRES_BIND"), .since = 2311,
     TAKES("gres/[^:]+:" BINDING("closest|none") "(\\+.*)?", "such as gres/gpu:closest")},
    {OPTION("wait-all-nodes", 0, TEXT, B | A), ENV("SBATCH_WAIT_ALL_NODES"),
     TAKES("0*[01]", "0 or 1")},

    /* Passed over. */
    {OPTION("autocomplete", 0, TEXT, ALL), .since = 2302},
    {OPTION("container", 0, TEXT, ALL)},
    {OPTION("container-id", 0, TEXT, ALL), .since = 2302},
    {OPTION("container-type", 0, TEXT, ALL), .since = 2605},
    {OPTION("context", 0, TEXT, ALL)},
    {OPTION("export", 0, TEXT, B | R)},
    {OPTION("export-file", 0, TEXT, B), .until = 2311},
    {OPTION("export-file", 0, TEXT, B), .since = 2405},
    {OPTION("help", 'h', NO, ALL)},
    {OPTION("mem-update", 0, TEXT, ALL), .since = 2605},
    {OPTION("network", 0, TEXT, ALL)},
    {OPTION("no-requeue", 0, NO, B)},
    {OPTION("oom-kill-step", 0, OPTIONAL, ALL), .since = 2411},
    {OPTION("parsable", 0, NO, B | R)},
    {OPTION("power", 0, TEXT, ALL), .until = 2405},
    {OPTION("propagate", 0, OPTIONAL, B | R)},
    {OPTION("quiet", 'Q', NO, ALL)},
    {OPTION("requeue", 0, NO, B), .until = 2511},
    {OPTION("requeue", 0, OPTIONAL, B), .since = 2511,
     TAKES("expedite", "expedite, or no value")},
    {OPTION("stepmgr", 0, NO, ALL), .since = 2405},
    {OPTION("usage", 0, NO, ALL)},
    {OPTION("use-min-nodes", 0, NO, ALL)},
    {OPTION("verbose", 'v', NO, ALL)},
    {OPTION("version", 'V', NO, ALL)},
    {OPTION("wait", 'W', NO, B)},
    {OPTION("wrap", 0, TEXT, B)},

    /* Not sbatch's. With the first five, srun makes no job of its own, or no plain one. */
    {OPTION("het-group", 0, TEXT, R), UNJUDGED},
    {OPTION("jobid", 0, TEXT, R), UNJUDGED},
    {OPTION("no-allocate", 'Z', NO, R), UNJUDGED},
    {OPTION("pack-group", 0, TEXT, R), UNJUDGED},
    {OPTION("relative", 'r', TEXT, R), UNJUDGED},
    {OPTION("accel-bind", 0, TEXT, R)},
    {OPTION("async", 0, NO, R), .since = 2605},
    {OPTION("bcast", 0, OPTIONAL, R)},
    {OPTION("bcast-exclude", 0, TEXT, R)},
    {OPTION("bell", 0, NO, A)},
    {OPTION("compress", 0, OPTIONAL, R)},
    {OPTION("cpu-bind", 0, TEXT, R)},
    {OPTION("cpu_bind", 0, TEXT, R)},
    {OPTION("debugger-test", 0, NO, R)},
    {OPTION("disable-status", 'X', NO, R)},
    {OPTION("epilog", 0, TEXT, R)},
    {OPTION("exact", 0, NO, R)},
    {OPTION("external-launcher", 0, OPTIONAL, R), .since = 2311},
    {OPTION("ignore-signals", 0, TEXT, R), .since = 2605},
    {OPTION("immediate", 'I', OPTIONAL, R | A)},
    {OPTION("interactive", 0, NO, R)},
    {OPTION("kill-command", 'K', OPTIONAL, A)},
    {OPTION("kill-on-bad-exit", 'K', OPTIONAL, R)},
    {OPTION("label", 'l', NO, R)},
    {OPTION("mpi", 0, TEXT, R)},
    {OPTION("msg-timeout", 0, TEXT, R)},
    {OPTION("multi-prog", 0, NO, R)},
    {OPTION("no-bell", 0, NO, A)},
    {OPTION("no-shell", 0, NO, A)},
    {OPTION("overlap", 0, OPTIONAL, R)},
    {OPTION("preserve-env", 'E', NO, R)},
    {OPTION("prolog", 0, TEXT, R)},
    {OPTION("pty", 0, OPTIONAL, R)},
    {OPTION("quit-on-interrupt", 0, NO, R)},
    {OPTION("send-libs", 0, OPTIONAL, R)},
    {OPTION("slurmd-debug", 0, TEXT, R)},
    {OPTION("task-epilog", 0, TEXT, R)},
    {OPTION("task-prolog", 0, TEXT, R)},
    {OPTION("threads", 'T', TEXT, R)},
    {OPTION("treewidth", 0, TEXT, R), .since = 2311},
    {OPTION("unbuffered", 'u', NO, R)},
    {OPTION("wait", 'W', TEXT, R)},
    {OPTION("wait-for-children", 0, NO, R), .since = 2505},
    {OPTION("whole", 0, NO, R)},
    {OPTION("x11", 0, OPTIONAL, R | A)},
};
/* clang-format on */

const size_t gpustat_option_count = GPUSTAT_COUNT(gpustat_option_table);
