# Builds every package and keeps them as the run's artifacts. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  packages:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: cargo xtask package test
      - run: cargo xtask package aarch64
      - run: cargo xtask arm
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: target/packages/*
          if-no-files-found: error

  conda:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: build
          create-args: rattler-build
      - run: micromamba run -n build rattler-build build --recipe packaging/conda --output-dir "$RUNNER_TEMP/conda"
      - uses: actions/upload-artifact@v4
        with:
          name: conda-${{ matrix.runner }}
          path: ${{ runner.temp }}/conda/linux-*/*.conda
          if-no-files-found: error
