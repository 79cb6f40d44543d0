/* Starting libslurm, and keeping its deadline, its stderr and its exits in hand. */
#include "cli.h"

#include "gpustat/files.h"
#include "sources/slurm/rate_limit.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* For the signal and exit handlers, which get no argument. */
static struct {
    bool active;
    int log, real_stderr;
    const char *timeout_message;
    double timeout;
    timer_t timer;
} guard = {.log = -1, .real_stderr = STDERR_FILENO};

int cli_stderr(void)
{
    return guard.real_stderr;
}

static void on_deadline(int signal_number)
{
    (void)signal_number;
    const char *cause = gpustat_waits_for_munge("/proc/self/status", guard.timeout)
                            ? GPUSTAT_NO_MUNGE
                            : gpustat_log_timeout_cause(guard.log);
    const char *parts[] = {isatty(guard.real_stderr) ? "\r\033[K" : "",
                           "slurm-gpustat: ", cause ? cause : guard.timeout_message, "\n"};
    for (size_t i = 0; i < GPUSTAT_COUNT(parts); i++)
        gpustat_write_all(guard.real_stderr, parts[i], strlen(parts[i]));
    _exit(GPUSTAT_FAILURE);
}

static void on_exit_in_libslurm(void)
{
    if (!guard.active)
        return;
    struct gpustat_error error = {0};
    gpustat_log_explain_exit(guard.log, &error);
    cli_say(gpustat_error_text(&error));
    _exit(GPUSTAT_FAILURE);
}

void cli_restart_deadline(const struct cli *cli)
{
    struct itimerspec when = {
        .it_value = {(time_t)cli->timeout, (long)(fmod(cli->timeout, 1) * 1e9)}};
    timer_settime(guard.timer, 0, &when, NULL);
}

static int start_guard(struct cli *cli, const char *server, struct gpustat_error *error)
{
    int real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3);
    /* Not SIGALRM, whose handler libslurm takes away at times. */
    struct sigevent expiry = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN};
    guard.log = gpustat_log_open();
    if (real_stderr < 0 || guard.log < 0 || atexit(on_exit_in_libslurm) != 0 ||
        timer_create(CLOCK_MONOTONIC, &expiry, &guard.timer) < 0 ||
        dup2(guard.log, STDERR_FILENO) < 0)
        return gpustat_fail(error, "cannot open a file or a timer: %s; check your limits",
                            strerror(errno));
    guard.real_stderr = real_stderr;
    guard.timeout_message =
        gpustat_print(&cli->pool, GPUSTAT_TIMEOUT_MESSAGE " with --timeout", server, cli->timeout);
    guard.timeout = cli->timeout;
    guard.active = true;
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGRTMIN);
    sigprocmask(SIG_UNBLOCK, &alarm, NULL);
    gpustat_watch_munge();
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = on_deadline}, NULL);
    cli_restart_deadline(cli);
    return 0;
}

bool cli_has_slurm_conf(void)
{
    return getenv("SLURM_CONF") || getenv("SLURM_CONF_SERVER") ||
           access(GPUSTAT_SLURM_CONF, R_OK) == 0 || access("/run/slurm/conf/slurm.conf", R_OK) == 0;
}

/* libslurm waits a minute for a missing file to appear. */
static int check_slurm_conf(struct gpustat_error *error)
{
    const char *path = getenv("SLURM_CONF");
    struct stat status;
    if (!path)
        return 0;
    if (access(path, R_OK) == 0 && stat(path, &status) == 0) {
        if (!S_ISDIR(status.st_mode))
            return 0;
        errno = EISDIR;
    }
    return gpustat_fail(error,
                        "cannot read SLURM_CONF '%s': %s; point it at the cluster's slurm.conf, or "
                        "unset it",
                        path, strerror(errno));
}

static int load_libslurm(struct cli *cli, struct gpustat_error *error)
{
    /* The one built against comes first: another of the same name has its own plugins and its own
     * place for slurm.conf. Global, because Slurm's plugins take their symbols from it. */
    void *library = dlopen(GPUSTAT_SLURM_LIBDIR "/" GPUSTAT_SLURM_SONAME, RTLD_LAZY | RTLD_GLOBAL);
    if (!library)
        library = dlopen(GPUSTAT_SLURM_SONAME, RTLD_LAZY | RTLD_GLOBAL);
    void *symbol = library ? dlsym(library, "slurm_init") : NULL;
    if (!symbol)
        return gpustat_fail(error,
                            "this program was built for Slurm %s, whose library is not here "
                            "(%s); " GPUSTAT_REBUILD,
                            gpustat_slurm_release(&cli->pool), dlerror());
    cli->origin.slurm = gpustat_slurm_open(library, error);
    if (!cli->origin.slurm || check_slurm_conf(error) < 0)
        return -1;
    void (*init)(const char *conf) = NULL;
    memcpy(&init, &symbol, sizeof init);
    init(NULL);
    gpustat_log_rate_limit(cli->origin.slurm);
    return 0;
}

int cli_slurm_begin(struct cli *cli, const char *server, struct gpustat_error *error)
{
    if (!cli->in_worker && start_guard(cli, server, error) < 0)
        return -1;
    return cli->origin.slurm ? 0 : load_libslurm(cli, error);
}

int cli_slurm_end(struct cli *cli, int result, struct gpustat_error *error)
{
    if (cli->in_worker || !guard.active)
        return result;
    timer_delete(guard.timer);
    guard.active = false;
    const char *cause = result < 0 ? gpustat_log_cause(guard.log) : NULL;
    if (cause)
        gpustat_error_set(error, GPUSTAT_FAILURE, "%s", cause);
    dup2(guard.real_stderr, STDERR_FILENO);
    close(guard.real_stderr);
    close(guard.log);
    guard.real_stderr = STDERR_FILENO;
    return result;
}
