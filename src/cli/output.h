/* From a question to stdout, stderr or a file. */
#ifndef GPUSTAT_CLI_OUTPUT_H
#define GPUSTAT_CLI_OUTPUT_H

#include "client/question.h"
#include "client/worker/guard.h"

struct cli {
    struct gpustat_client *client;
    struct gpustat_question *question;
    const struct gpustat_settings *settings; /* the question's */
    struct gpustat_style style;

    /* Of the last report. */
    enum gpustat_status status;
};

/* Suits the style to where the report goes. Fails if that is a file which is to be read. */
int cli_prepare_output(struct cli *cli, struct gpustat_error *error);

/* Runs the question, and renders the report. */
int cli_produce(struct cli *cli, struct gpustat_result *result, struct gpustat_error *error);
/* Sends a result to --output or stdout, and its notes to stderr. */
int cli_deliver(const struct cli *cli, const struct gpustat_result *result,
                struct gpustat_error *error);

#endif
