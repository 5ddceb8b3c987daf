//! `bulkhead run`: an application on this driver, with no set-up.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use bulkhead_builder::settings::Settings;

use crate::outcome::{Outcome, Result, Status, at};
use crate::trace::Recording;
use crate::{doctor, signals, vendors};

#[derive(clap::Args)]
pub struct Arguments {
    /// Report bad accesses, divergent barriers and races in its kernels
    #[arg(long)]
    check: bool,
    /// Record builds, transfers and launches for Perfetto, and list the kernels by time
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// The application and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

/// Gives the summary of the trace, and the application's exit code. With no trace, this process becomes the
/// application.
pub fn run(arguments: &Arguments, settings: &Settings) -> Result<(Outcome, ExitCode)> {
    let library = doctor::library();
    at(&library, library.metadata())?;
    let mut command = Command::new(&arguments.command[0]);
    vendors::select(command.args(&arguments.command[1..]), &library, settings);
    command.envs(arguments.check.then_some(("BULKHEAD_CHECK", "1")));
    let Some(path) = &arguments.trace else {
        let error = command.exec();
        return Err(not_started(&command, &error));
    };
    let recording = Recording::start(path)?;
    match signals::run_to_its_end(command.env("BULKHEAD_TRACE", recording.journal())) {
        Ok(status) => {
            let code = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1);
            Ok((recording.finish()?, ExitCode::from(code as u8)))
        }
        Err(error) => {
            recording.abandon();
            Err(not_started(&command, &error))
        }
    }
}

fn not_started(command: &Command, error: &io::Error) -> Outcome {
    let status = if error.kind() == ErrorKind::NotFound { Status::NotFound } else { Status::NotStarted };
    let program = Path::new(command.get_program());
    let mut outcome = Outcome::error(status, format_args!("cannot run {}: {error}", program.display()));
    if status == Status::NotFound && program.parent() == Some(Path::new("")) && program.is_file() {
        outcome.log += &format!("note: only PATH is searched; the file here is ./{}\n", program.display());
    }
    outcome
}
