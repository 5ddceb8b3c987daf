//! The project's chores. It has no dependencies, so that it builds before anything is installed.

mod arm;
mod bench;
mod clients;
mod examples;
mod foreign;
mod gpu;
mod lint;
#[path = "../../crates/toolchain/src/search.rs"]
mod llvm;
mod package;
mod packages;
mod ports;
mod shell;
mod skipped;
mod target;

use std::env;
use std::process::{Command, ExitCode};

use shell::{Result, command, library, python, run};

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  demo           Build the driver, run a computation on it and check the result
  test           Run all the tests: Rust's, then the cases in tests/cases
  cases [ARGS]   Run only the cases; `cases --help` lists the options
  clients [NAME [ARGS]]
                 Run a real application's tests on the driver; see tests/clients/README.md
  bench [ARGS]   Measure the driver beside its peers; see bench/README.md
  examples       Build and run the programs in examples/
  package [KIND] [aarch64]
                 Make the deb, the tarball or the wheel, by default all; `test` also tries them
  ports          Run the library on musl with no loader, and check that it compiles for Android
  arm            Cross-build the driver for aarch64, and run the kernel tests on it under QEMU
  gpu            Run the tests and the cases on this machine's first NVIDIA GPU
  lint           Check formatting, and run Clippy, Ruff and mypy
  setup          Only install what the build and the tests need

Each command first installs the Debian packages that it needs, and says which.";

fn main() -> ExitCode {
    let mut words = env::args_os().skip(1);
    let (name, rest) = (words.next().unwrap_or_default(), words.collect::<Vec<_>>());
    let outcome = match (name.to_str(), rest.is_empty()) {
        (Some("demo"), true) => demo(),
        (Some("test"), true) => test(),
        (Some("cases"), _) => build(packages::TEST).and_then(|()| run(cases()?.args(&rest))),
        (Some("bench"), _) => build(packages::BENCH).and_then(|()| bench::measure(&rest)),
        (Some("clients"), _) => build(&[]).and_then(|()| clients::check(&rest)),
        (Some("examples"), true) => build(packages::TEST).and_then(|()| examples::run_all()),
        (Some("package"), _) => package::make(&rest),
        (Some("arm"), true) => build(packages::ARM).and_then(|()| arm::test()),
        (Some("gpu"), true) => build(packages::TEST).and_then(|()| gpu::test()),
        (Some("lint"), true) => lint::run_all(),
        (Some("setup"), true) => {
            packages::install_for_build().and_then(|()| packages::install(&[packages::TEST]))
        }
        (Some("ports"), true) => build(packages::TEST).and_then(|()| ports::test()),
        (Some("help" | "--help" | "-h"), _) => {
            println!("{USAGE}");
            Ok(())
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    outcome.inspect_err(|why| eprintln!("error: {why}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn build(more_packages: &[&str]) -> Result {
    packages::install_for_build()?;
    packages::install(&[more_packages])?;
    run(&mut command("cargo build --release"))
}

/// A Cargo command whose programs use the driver that [`build`] made.
fn with_built_driver(line: &str) -> Command {
    let mut cargo = command(line);
    cargo.env("TESTKIT_BUILT", "1");
    cargo
}

fn demo() -> Result {
    build(&[])?;
    run(&mut with_built_driver("cargo run --release --quiet --package bulkhead-testkit --example demo"))?;
    println!("To run any OpenCL program on Bulkhead: OCL_ICD_VENDORS={} PROGRAM", library()?.display());
    Ok(())
}

fn test() -> Result {
    build(packages::TEST)?;
    // The tests run on the very files that users get.
    let mut tests = with_built_driver("cargo test --release --workspace --no-fail-fast");
    let skipped = skipped::List::for_tests(&mut tests)?;
    let outcome = gpu::with_ptx_of([tests, cases()?]).and_then(|()| test_with_checked_handles());
    print!("{}", skipped.summary());
    outcome
}

/// Only builds with debug assertions notice the misuse of a handle on LLVM's IR; see `crates/llvm/src/lib.rs`.
fn test_with_checked_handles() -> Result {
    run(&mut command("cargo test --package bulkhead-llvm"))?;
    run(&mut command("cargo build --package bulkhead-compiler"))?;
    let worker = shell::target_directory()?.join("debug/bulkhead-compiler");
    let mut tests = with_built_driver("cargo test --release --workspace --test files -- --quiet");
    run(tests.env("BULKHEAD_COMPILER", worker))
}

fn cases() -> Result<Command> {
    let mut cases = python("tests/cases/run");
    cases.env("OCL_ICD_VENDORS", library()?);
    Ok(cases)
}
