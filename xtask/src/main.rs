//! The project's chores. It has no dependencies, so that it builds before anything is installed.

mod packages;
mod shell;

use std::env;
use std::ffi::OsString;
use std::process::{Command, ExitCode};

use shell::{Result, command, release_directory, run};

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  demo           Build the driver, run a computation on it and check the result
  test           Run all the tests: Rust's, then the cases in tests/cases
  cases [ARGS]   Run only the cases; `cases --help` lists the options
  bench [ARGS]   Measure the driver beside its peers; see bench/README.md
  lint           Check formatting, and run Clippy
  setup          Only install the packages

Each command first installs the Debian packages that it needs, and says which.";

fn main() -> ExitCode {
    let mut words = env::args_os().skip(1);
    let (name, rest) = (words.next().unwrap_or_default(), words.collect::<Vec<_>>());
    let outcome = match (name.to_str(), rest.is_empty()) {
        (Some("demo"), true) => demo(),
        (Some("test"), true) => test(),
        (Some("cases"), _) => build(packages::TEST).and_then(|()| cases(&rest)),
        (Some("bench"), _) => bench(&rest),
        (Some("lint"), true) => lint(),
        (Some("setup"), true) => packages::install(&[packages::BUILD, packages::TEST]),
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
    packages::install(&[packages::BUILD, more_packages])?;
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
    let library = release_directory()?.join("libbulkhead.so");
    println!("To run any OpenCL program on Bulkhead: OCL_ICD_VENDORS={} PROGRAM", library.display());
    Ok(())
}

fn test() -> Result {
    build(packages::TEST)?;
    // The tests run on the very files that users get.
    run(&mut with_built_driver("cargo test --release --workspace --no-fail-fast"))?;
    cases(&[])
}

/// Debian's own Python, which sees Debian's NumPy, whatever else is on the path.
fn python(script: &str) -> Command {
    let mut python = command("/usr/bin/python3");
    python.arg(shell::root().join(script));
    python
}

fn cases(options: &[OsString]) -> Result {
    let library = release_directory()?.join("libbulkhead.so");
    run(python("tests/cases/run").args(options).env("OCL_ICD_VENDORS", library).env("BULKHEAD_STRICT", "1"))
}

fn bench(options: &[OsString]) -> Result {
    build(packages::BENCH)?;
    let mut bench = python("bench/yardstick");
    let mut ours = OsString::from("bulkhead=");
    ours.push(release_directory()?.join("libbulkhead.so"));
    // Paths among the options are relative to where the user is.
    bench.current_dir(".").arg("--icd").arg(ours).args(options);
    run(bench.env("BULKHEAD_STRICT", "1"))
}

fn lint() -> Result {
    packages::install(&[packages::BUILD])?;
    run(&mut command("cargo fmt --all --check"))?;
    run(&mut command("cargo clippy --workspace --all-targets -- -D warnings"))
}
