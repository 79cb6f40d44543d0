"""A real Slurm on a fast clock, where jobs arrive, outrank each other and end early."""
