/* Keeps one client open. For each line of input, "VIEW SETTING...", it runs that question and
 * prints the report, then a line with a dot. At the end it prints every report again. The format is
 * CSV, or that whose number is the argument. */
#include "gpustat/gpustat.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_WORDS 16
#define MAX_REPORTS 16

static struct gpustat_report *run_line(struct gpustat_client *client, char *line,
                                       struct gpustat_error *error)
{
    const char *words[MAX_WORDS + 1] = {strtok(line, " \n")};
    for (size_t i = 1; i < MAX_WORDS && words[i - 1]; i++)
        words[i] = strtok(NULL, " \n");

    struct gpustat_question *question = gpustat_question_new(client, words[0], &words[1], error);
    struct gpustat_report *report = gpustat_client_run(client, question, error);
    gpustat_question_free(question);
    return report;
}

static void print(const struct gpustat_report *report, enum gpustat_format format,
                  struct gpustat_error *error)
{
    struct gpustat_buffer text = {0};
    if (report)
        gpustat_render(report, &(struct gpustat_style){.format = format, .now = report->time},
                       &text, error);

    printf("%s.\n", gpustat_buffer_text(&text));
    (void)fflush(stdout);
    gpustat_buffer_release(&text);
}

int main(int argc, char **argv)
{
    enum gpustat_format format =
        argc > 1 ? (enum gpustat_format)strtol(argv[1], NULL, 10) : GPUSTAT_CSV;
    struct gpustat_error error = {0};
    struct gpustat_client *client = gpustat_client_open(NULL, &error);
    struct gpustat_report *reports[MAX_REPORTS];
    size_t count = 0;

    for (char line[1024]; count < MAX_REPORTS && fgets(line, sizeof line, stdin); count++) {
        reports[count] = run_line(client, line, &error);
        print(reports[count], format, &error);
    }
    gpustat_client_close(client);

    for (size_t i = 0; i < count; i++) {
        print(reports[i], format, &error);
        gpustat_report_free(reports[i]);
    }

    enum gpustat_status status = error.status;
    if (status)
        (void)fprintf(stderr, "%s\n", gpustat_error_text(&error));
    gpustat_error_clear(&error);
    return (int)status;
}
