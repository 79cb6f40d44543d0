/* What the fuzz targets share. */
#ifndef GPUSTAT_FUZZ_COMMON_H
#define GPUSTAT_FUZZ_COMMON_H

#include "gpustat/format.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Unlike assert, this stays in an optimised build. */
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

/* A path that reads as these bytes, until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);
/* Renders the report in every format. No escape may get out, and the JSON must parse. */
void fuzz_render(const struct gpustat_report *report);

#endif
