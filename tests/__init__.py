"""The test cluster, the system tests and the benchmarks."""
