/* Prints how many GPUs of each type are available, with 2 CPUs beside them. */
#include <gpustat/gpustat.h>
#include <stdio.h>

int main(void)
{
    const char *settings[] = {"min-cpus=2", "sort=-available", NULL};
    struct gpustat_error error = {0};
    struct gpustat_client *client = gpustat_client_open(NULL, &error);
    struct gpustat_question *question = gpustat_question_new(client, "summary", settings, &error);
    struct gpustat_report *report = gpustat_client_run(client, question, &error);
    if (!report)
        (void)fprintf(stderr, "%s\n", gpustat_error_text(&error));

    for (size_t i = 0; report && i < report->totals.count; i++) {
        const struct gpustat_cell *row = report->totals.at[i];
        printf("%s: %lld\n", gpustat_report_cell(report, row, "type").text,
               (long long)gpustat_report_cell(report, row, "available").integer);
    }

    gpustat_report_free(report);
    gpustat_question_free(question);
    gpustat_client_close(client);
    return (int)error.status;
}
