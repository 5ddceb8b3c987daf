"""Workloads of third-party packages. Each module is a program that ends in `benchmark.harness.measure`."""
