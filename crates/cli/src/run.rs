//! `bulkhead run`: an application on this driver, with no set-up.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use crate::doctor;
use crate::outcome::{Outcome, Result, Status, at};

#[derive(clap::Args)]
pub struct Arguments {
    /// Report bad accesses, divergent barriers and races in its kernels
    #[arg(long)]
    check: bool,
    /// The application and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

/// Returns only if the application cannot be started: otherwise this process becomes it.
pub fn run(arguments: &Arguments) -> Result {
    let library = doctor::library();
    at(&library, library.metadata())?;
    let mut command = Command::new(&arguments.command[0]);
    // ocl-icd takes a library in the first variable. Khronos' loader finds no directory there, and reads
    // the second. Either way, no other driver is loaded.
    command.args(&arguments.command[1..]).env("OCL_ICD_VENDORS", &library).env("OCL_ICD_FILENAMES", &library);
    command.envs(arguments.check.then_some(("BULKHEAD_CHECK", "1")));
    let error = command.exec();
    Err(not_started(&command, &error))
}

fn not_started(command: &Command, error: &io::Error) -> Outcome {
    let status = if error.kind() == ErrorKind::NotFound { Status::NotFound } else { Status::NotStarted };
    Outcome::error(status, format_args!("cannot run {}: {error}", Path::new(command.get_program()).display()))
}
