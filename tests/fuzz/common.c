#include "common.h"

#include "client/frontend.h"
#include "util/files.h"
#include "util/json.h"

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

/* In every format. No escape may get out, and the JSON must parse. */
static void render(const struct gpustat_report *report)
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

bool fuzz_view(const char *name, struct gpustat_inputs inputs, struct gpustat_report *report)
{
    static const struct gpustat_settings defaults;
    struct gpustat_error error = {0};
    if (!inputs.settings)
        inputs.settings = &defaults;

    bool is_built = gpustat_find_view(name, true, &error)->build(&inputs, report, &error) == 0;
    if (is_built)
        render(report);

    gpustat_error_clear(&error);
    return is_built;
}
