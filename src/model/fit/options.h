#ifndef GPUSTAT_MODEL_OPTIONS_H
#define GPUSTAT_MODEL_OPTIONS_H

#include "fit.h"

/* What gpustat_choice_options has given for the choice, word by word and without quotes. */
struct gpustat_list gpustat_option_words(struct gpustat_pool *pool,
                                         const struct gpustat_choice *choice);

#endif
