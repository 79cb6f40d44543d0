#include "common.h"

#include "live/live.h"
#include "util/hostlist.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct gpustat_pool pool = {0};
    struct gpustat_error error = {0};
    struct gpustat_hosts hosts = {0};
    struct gpustat_span text = {(const char *)data, size};
    if (gpustat_parse_hostfile(&pool, text, "input", &hosts, &error) == 0) {
        struct gpustat_list names = {0}, again = {0};
        for (size_t i = 0; i < hosts.count; i++) {
            REQUIRE(hosts.at[i].name[0] != '-' &&
                    !strpbrk(hosts.at[i].name, " \t\n'\"`$;|&<>()\\"));
            gpustat_list_add(&pool, &names, hosts.at[i].name);
        }
        struct gpustat_buffer ranges = {0};
        gpustat_hostlist_compress(&ranges, &names);
        REQUIRE(gpustat_hostlist_expand(&pool, gpustat_span_of(ranges.data), &again, &error) == 0);
        REQUIRE(strcmp(gpustat_list_join(&pool, &names, ","),
                       gpustat_list_join(&pool, &again, ",")) == 0);
        gpustat_buffer_release(&ranges);
    }
    gpustat_error_clear(&error);
    gpustat_pool_release(&pool);
    return 0;
}
