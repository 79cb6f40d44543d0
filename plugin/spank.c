/* The SPANK hooks. Each returns success whatever happens: the plugin must never cost a job. */
#include "command_line.h"
#include "report.h"

#include <slurm/spank.h>

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

SPANK_PLUGIN(gpustat, 1)

/* sbatch and salloc export the option under this name, and every step would report again. */
#define INHERITED_OPTION "SLURM_SPANK__SLURM_SPANK_OPTION_gpustat_gpu_report"

/* getopt's optional_argument. */
#define VALUE_IS_OPTIONAL 2

/* For each hook that allocates. */
#define NEVER_COST_A_JOB GPUSTAT_BOUNDARY(&(struct gpustat_error){0}, ESPANK_SUCCESS)

static struct {
    struct gpustat_plugstack plugstack;
    bool wanted, reported, allocation_due;
    bool has_variables; /* before srun has set any of its own */
    char *partitions;   /* the option's value */
} plugin;

/* srun, or sbatch and salloc; not slurmd or slurmstepd. */
static bool is_in_users_command(void)
{
    spank_context_t context = spank_context();
    return context == S_CTX_LOCAL || context == S_CTX_ALLOCATOR;
}

static struct gpustat_command_line read_own_command_line(struct gpustat_pool *pool)
{
    FILE *file = fopen("/proc/self/cmdline", "re");
    if (!file)
        return (struct gpustat_command_line){0};

    struct gpustat_list words = {0};
    char *word = NULL;
    for (size_t size = 0; getdelim(&word, &size, '\0', file) > 0;)
        gpustat_list_add(pool, &words, gpustat_copy_of(pool, word));

    bool is_whole = feof(file);
    free(word);
    (void)fclose(file);

    if (!is_whole)
        return (struct gpustat_command_line){0};

    enum gpustat_command command = GPUSTAT_SRUN;
    if (spank_context() != S_CTX_LOCAL)
        command = strstr(program_invocation_short_name, "salloc") ? GPUSTAT_SALLOC : GPUSTAT_SBATCH;
    return gpustat_read_command_line(&words, command, gpustat_slurm_release_number());
}

/* srun takes most of its options from variables too, and inside a job it only starts a step. */
static bool environment_has_a_say(void)
{
    static const char harmless[] = "SLURM_CONF,SLURM_CONF_SERVER,SLURM_CLUSTERS,SLURM_TIME_FORMAT,"
                                   "SLURM_MPI_TYPE,SLURM_CPU_BIND,SLURM_UMASK,"
                                   "SLURM_PRIO_PROCESS,SLURM_BITSTR_LEN,SLURM_GPUSTAT_CACHE,SLURM_"
                                   "GPUSTAT_CONF,SLURM_ROOT,SLURM_JWT";

    for (char **variable = environ; *variable; variable++) {
        struct gpustat_span name = {*variable, strcspn(*variable, "=")};
        struct gpustat_span rest = name;
        bool is_sruns = gpustat_span_skip(&rest, "SLURM_") || gpustat_span_skip(&rest, "SRUN_");

        if (is_sruns && !gpustat_span_skip(&rest, "SPANK_") && !gpustat_commas_have(harmless, name))
            return true;
    }
    return false;
}

/* The option's own value beats the command's -p. */
static bool print_summary(const struct gpustat_command_line *line, const char *value, int fd)
{
    struct gpustat_command_line own = *line;
    if (value && *value)
        own.partition = value;

    /* sbatch's script, and salloc's variables, could say more of the job. */
    bool is_whole_job = spank_context() == S_CTX_LOCAL && !plugin.has_variables && !line->bare;
    return gpustat_print_summary(plugin.plugstack, &own, is_whole_job, fd);
}

/* Without a command srun stops right after its options, so the bare form is answered here. */
static void answer_if_bare(void)
{
    struct gpustat_pool pool = {0};
    struct gpustat_command_line line = read_own_command_line(&pool);
    bool printed = line.bare && print_summary(&line, line.value, STDOUT_FILENO);
    gpustat_pool_release(&pool);
    if (!line.bare)
        return;

    /* srun has Ctrl-C blocked here. One that cut the report short now ends it in the usual way. */
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    exit(printed ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* Slurm may call this several times, so it only takes note. */
static int on_option(int code, const char *value, int remote)
{
    (void)code;
    if (remote || !is_in_users_command())
        return ESPANK_SUCCESS;

    NEVER_COST_A_JOB;
    if (spank_context() == S_CTX_LOCAL)
        answer_if_bare();

    /* A missing value that has been through the environment comes back as "(null)". */
    bool has_value = value && strcmp(value, "(null)") != 0;
    free(plugin.partitions);
    plugin.partitions = has_value ? strdup(value) : NULL;
    plugin.wanted = true;
    return ESPANK_SUCCESS;
}

int slurm_spank_init(spank_t spank, int count, char **arguments)
{
    /* Slurm's members are not const. */
    static struct spank_option option = {
        .name = (char *)GPUSTAT_OPTION,
        .arginfo = (char *)"PARTITIONS",
        .usage = (char *)"show which GPUs are available; with no command, srun does only that",
        .has_arg = VALUE_IS_OPTIONAL,
        .cb = on_option,
    };

    if (!is_in_users_command())
        return ESPANK_SUCCESS;

    unsetenv(INHERITED_OPTION);
    plugin.has_variables = environment_has_a_say();
    plugin.plugstack = (struct gpustat_plugstack){count, arguments};
    spank_option_register(spank, &option);
    return ESPANK_SUCCESS;
}

/* Runs once for each component of a heterogeneous job. */
int slurm_spank_init_post_opt(spank_t spank, int count, char **arguments)
{
    (void)spank, (void)count, (void)arguments;
    if (!plugin.wanted || plugin.reported)
        return ESPANK_SUCCESS;
    plugin.reported = true;

    NEVER_COST_A_JOB;
    struct gpustat_pool pool = {0};
    struct gpustat_command_line line = read_own_command_line(&pool);

    /* After a failure there is to be one warning and one wait, not two. */
    plugin.allocation_due = print_summary(&line, plugin.partitions, STDERR_FILENO);

    gpustat_pool_release(&pool);
    return ESPANK_SUCCESS;
}

/* srun calls this once it has its allocation. */
int slurm_spank_local_user_init(spank_t spank, int count, char **arguments)
{
    (void)count, (void)arguments;
    uint32_t job_id = 0;
    NEVER_COST_A_JOB;

    if (plugin.allocation_due && spank_get_item(spank, S_JOB_ID, &job_id) == ESPANK_SUCCESS)
        gpustat_print_allocation(plugin.plugstack, job_id);
    plugin.allocation_due = false;
    return ESPANK_SUCCESS;
}
