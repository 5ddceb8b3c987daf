"""Applications with two paths for one job. Each module is a program that ends in `benchmark.harness.compare`."""
