#include "cli.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <unistd.h>

#define KEPT_BYTES (16 << 20)

/* A closed standard descriptor would be handed out for a socket, and get the report. These
 * stand-ins are opened the wrong way round, so that using one still fails. */
static void plug_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd ? O_RDONLY : O_WRONLY) < 0)
            _exit(GPUSTAT_FAILURE);
}

static int print_about(struct cli *cli, struct gpustat_error *error)
{
    struct gpustat_buffer text = {0};
    if (cli->given[OPT_HELP])
        cli_put_help(&text, cli->command_named ? cli->command : NULL);
    else
        gpustat_putf(&text, "slurm-gpustat %s (built for Slurm %s)\n", GPUSTAT_VERSION,
                     gpustat_slurm_release(&cli->pool));
    int result = cli_print(cli_span(&text), error);
    gpustat_buffer_release(&text);
    return result;
}

static int run(struct cli *cli, int argc, char **argv, struct gpustat_error *error)
{
    if (cli_parse(cli, argc, argv, error) < 0)
        return -1;
    if (cli->given[OPT_HELP] || cli->given[OPT_VERSION])
        return print_about(cli, error);
    if (cli_interpret(cli, error) < 0)
        return -1;
    if (cli->command->run)
        return cli->command->run(cli, error);
    if (cli->given[OPT_ITERATE])
        return cli_watch(cli, error);
    struct gpustat_result result = {0};
    int outcome = cli_produce(cli, &result, error);
    if (outcome == 0)
        outcome = cli_deliver(cli, &result, error);
    gpustat_result_release(&result);
    return outcome;
}

int main(int argc, char **argv)
{
    struct cli cli = {0};
    struct gpustat_error error = {0};
    plug_standard_descriptors();
#ifdef M_MMAP_THRESHOLD
    /* Keep the pages of Slurm's raw replies for the report, rather than fault new ones in. */
    mallopt(M_MMAP_THRESHOLD, KEPT_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
#endif
    /* A closed stderr must not end the program, and a file size limit is a failed write. */
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    if (run(&cli, argc, argv, &error) < 0) {
        cli_progress(NULL);
        cli_say(gpustat_error_text(&error));
        cli.status = error.status;
    }
#ifdef GPUSTAT_SANITIZE
    /* Freeing Slurm's replies takes milliseconds on a large cluster; only a leak check needs it. */
    gpustat_slurm_close(cli.origin.slurm);
#endif
    gpustat_error_clear(&error);
    gpustat_pool_release(&cli.pool);
    return (int)cli.status;
}
