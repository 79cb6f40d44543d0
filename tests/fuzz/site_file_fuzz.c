#include "common.h"

#include "client/settings/table.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct gpustat_pool pool = {0};
    struct gpustat_site site = {0};
    gpustat_parse_site_file(&pool, (struct gpustat_span){(const char *)data, size}, "input", &site);

    for (size_t i = 0; i < site.settings.count; i++)
        REQUIRE(strchr(site.settings.items[i], '=')[1] != '\0');
    for (size_t i = 0; i < site.types.count; i++)
        REQUIRE(gpustat_find_site_type(&site.types, site.types.at[i].name) == &site.types.at[i]);

    gpustat_pool_release(&pool);
    return 0;
}
