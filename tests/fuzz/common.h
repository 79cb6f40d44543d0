/* What the fuzz targets share. */
#ifndef GPUSTAT_FUZZ_COMMON_H
#define GPUSTAT_FUZZ_COMMON_H

#include "output/format.h"
#include "views/view.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Unlike assert, this stays in an optimised build. */
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

/* A path that reads as these bytes, until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);
/* Builds the named view, with the default settings unless `inputs` has some, and renders it if it
 * does not refuse. Returns whether it was built. */
bool fuzz_view(const char *name, struct gpustat_inputs inputs, struct gpustat_report *report);

#endif
