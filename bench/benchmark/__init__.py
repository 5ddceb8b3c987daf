"""The parts of the benchmark; `cli` is the entry point."""
