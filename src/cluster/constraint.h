/* Feature expressions, as in `sbatch -C`. */
#ifndef GPUSTAT_CLUSTER_CONSTRAINT_H
#define GPUSTAT_CLUSTER_CONSTRAINT_H

/* Names joined by & or a comma (and) and | (or), read left to right, with parentheses up to 16
 * deep. Returns 1 if the comma list `features` satisfies it, 0 if not, -1 if it is malformed. */
int gpustat_constraint_holds(const char *expression, const char *features);

#endif
