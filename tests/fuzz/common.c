#include "common.h"

#include "gpustat/files.h"
#include "gpustat/json.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const char *fuzz_file(const uint8_t *data, size_t size)
{
    static int fd = -1;
    static char path[32];
    if (fd < 0)
        fd = memfd_create("input", 0);
    REQUIRE(ftruncate(fd, 0) == 0 && lseek(fd, 0, SEEK_SET) == 0 &&
            gpustat_write_all(fd, (const char *)data, size) == 0);
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}

void fuzz_render(const struct gpustat_report *report)
{
    /* A few bytes can name half a million rows, which only makes the run slow. */
    for (int format = 0; report->rows.count < 200 && format < GPUSTAT_FORMAT_COUNT; format++) {
        struct gpustat_style style = {.format = (enum gpustat_format)format, .in_file = true};
        struct gpustat_buffer out = {0};
        struct gpustat_error error = {0};
        REQUIRE(gpustat_render(report, &style, &out, &error) == 0);
        REQUIRE(!strchr(gpustat_buffer_text(&out), '\033'));
        if (format == GPUSTAT_JSON) {
            json_t *parsed = json_loads(gpustat_buffer_text(&out), 0, NULL);
            REQUIRE(parsed);
            json_decref(parsed);
        }
        gpustat_buffer_release(&out);
    }
}
