/* Runs a fuzz target on the files given, for compilers without libFuzzer. */
#include "common.h"

#include <stdio.h>

#define MAX_INPUT (1 << 20)

int main(int argc, char **argv)
{
    static uint8_t data[MAX_INPUT];
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        REQUIRE(file);
        size_t size = fread(data, 1, sizeof data, file);
        REQUIRE(feof(file) && fclose(file) == 0);
        LLVMFuzzerTestOneInput(data, size);
    }
    return argc > 1 ? 0 : 1;
}
