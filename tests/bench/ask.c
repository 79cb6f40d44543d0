/* The least that a caller of the library does: "VIEW SETTING..." in, a table out. */
#include "gpustat/gpustat.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc < 2)
        return GPUSTAT_USAGE;

    struct gpustat_error error = {0};
    struct gpustat_client *client = gpustat_client_open(NULL, &error);
    struct gpustat_question *question =
        gpustat_question_new(client, argv[1], (const char *const *)&argv[2], &error);
    struct gpustat_report *report = gpustat_client_run(client, question, &error);

    struct gpustat_buffer text = {0};
    if (report)
        gpustat_render(report, &(struct gpustat_style){.now = report->time}, &text, &error);
    (void)fputs(gpustat_buffer_text(&text), stdout);

    gpustat_buffer_release(&text);
    gpustat_report_free(report);
    gpustat_question_free(question);
    gpustat_client_close(client);
    return (int)error.status;
}
