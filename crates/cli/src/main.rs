//! The `bulkhead` command. `docs/command.md` is its manual.

mod bisect;
mod build;
mod cache;
mod devices;
mod doctor;
mod explain;
mod help;
mod outcome;
mod program;
mod reduce;
mod replay;
mod run;
mod trace;
mod variables;
mod vendors;
mod verdict;
mod words;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use bulkhead_settings::Settings;
use clap::{CommandFactory, Parser, Subcommand};

const EXIT_CODES: &str = "\
Exit codes:
  0  Success
  1  The input is invalid, or a check failed
  2  The command line is wrong
  3  The compiler failed";

/// Tools for Bulkhead, an OpenCL driver.
#[derive(Parser)]
#[command(name = "bulkhead", version, after_help = EXIT_CODES)]
struct Arguments {
    /// Print one JSON object on standard output
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run an application on this driver, and exit as it does
    Run(run::Arguments),
    /// Compile a program as the driver would, and show any stage of it
    Build(build::Arguments),
    /// Say by source line how each kernel is vectorised, and what slows it down
    Explain(explain::Arguments),
    /// Find the optimisations that change an application's outcome
    Bisect(bisect::Arguments),
    /// Check a SPIR or SPIR-V module, or a program binary
    Verify {
        /// Bitcode, text in a .ll file, SPIR-V or a program binary
        file: PathBuf,
    },
    /// Repeat the failure in a crash report; exits with 3 if it still happens
    Replay {
        /// The file that the build log names
        report: PathBuf,
    },
    /// Shrink the program in a crash report while it stays valid and fails in the same way
    Reduce(reduce::Arguments),
    /// Look after the kernel cache
    #[command(subcommand)]
    Cache(cache::Action),
    /// Check the installation, and say how to mend it
    Doctor,
    /// The test that `reduce` gives to a reducer
    #[command(hide = true)]
    StillFails { report: PathBuf, module: Option<PathBuf> },
    /// Write the packages' manual pages and completions
    #[command(hide = true)]
    WriteHelp { share: PathBuf },
}

fn main() -> ExitCode {
    let Arguments { json, command } = words::parse(std::env::args_os());
    let settings = Settings::get();
    if matches!(command, Command::Run(_) | Command::Build(_) | Command::Explain(_)) {
        variables::unknown().iter().for_each(|line| _ = writeln!(io::stderr(), "warning: {line}"));
    }
    let outcome = match command {
        Command::Run(arguments) => match run::run(&arguments, settings, json) {
            Ok(code) => return code,
            Err(failed) => Err(failed),
        },
        Command::Build(arguments) => build::run(&arguments, settings),
        Command::Explain(arguments) => explain::run(&arguments, settings),
        Command::Bisect(arguments) => bisect::run(&arguments, settings),
        Command::Verify { file } => program::verify(&file, settings),
        Command::Replay { report } => replay::run(&report, settings),
        Command::Reduce(arguments) => reduce::run(&arguments, settings),
        Command::Cache(action) => cache::run(action, settings),
        Command::Doctor => Ok(doctor::run(settings)),
        Command::StillFails { report, module } => reduce::still_fails(&report, module.as_deref(), settings),
        Command::WriteHelp { share } => help::write_all(&Arguments::command(), &share),
    };
    outcome.unwrap_or_else(|failed| failed).finish(json)
}
