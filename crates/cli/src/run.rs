//! `bulkhead run`: an application on this driver, with no set-up.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use bulkhead_os::signals;
use bulkhead_protocol::check::Level;
use bulkhead_settings::board::{self, Board};
use bulkhead_settings::{DeviceChoice, Settings};
use serde_json::json;
use tempfile::NamedTempFile;

use crate::outcome::{Outcome, Result, Status, at};
use crate::trace::Recording;
use crate::verdict::Verdict;
use crate::{doctor, vendors};

/// For applications that would pass the driver over. The user's own values stay.
const INVITATIONS: [(&str, &str); 3] = [
    // Intel's SYCL runtime lists only Intel's drivers unless it is given a list of its own.
    ("SYCL_DEVICE_ALLOWLIST", "BackendName:opencl"),
    // OpenCV takes no CPU unasked. This is the first device, of any type.
    ("OPENCV_OPENCL_DEVICE", "::0"),
    // On a CPU, ArrayFire hands linear algebra to the host's own library.
    ("AF_OPENCL_CPU_OFFLOAD", "0"),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// Report bad accesses, divergent barriers and races on local memory, and fail if there are any; with =all, which is slower, also races on global memory and unset values
    #[arg(long, value_name = "all", num_args = 0..=1, require_equals = true, default_missing_value = "1", value_parser = parse_level)]
    check: Option<Level>,
    /// Record builds, transfers and launches for Perfetto, and list the kernels by time
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// The devices that the application sees, in order, as in gpu, gpu,cpu or gpu1,gpu0; most applications take the first
    #[arg(long, value_name = "LIST", value_parser = parse_devices)]
    devices: Option<String>,
    /// Give the CPU's type as GPU, for an application that accepts nothing else
    #[arg(long)]
    cpu_as_gpu: bool,
    /// The application and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

fn parse_level(name: &str) -> std::result::Result<Level, &'static str> {
    match name {
        "1" => Ok(Level::Basic),
        "all" => Ok(Level::All),
        _ => Err("expected --check or --check=all"),
    }
}

fn parse_devices(list: &str) -> std::result::Result<String, String> {
    DeviceChoice::parse_list(list).map(|_| list.into()).ok_or(format!("expected {}", DeviceChoice::EXPECTED))
}

/// Waits for the application, prints what there is to say of it, and gives the exit code.
pub fn run(arguments: &Arguments, settings: &Settings, as_json: bool) -> Result<ExitCode> {
    let library = doctor::library();
    at(&library, library.metadata())?;
    let mut command = Command::new(&arguments.command[0]);
    vendors::select(command.args(&arguments.command[1..]), &library, settings);
    command.envs(INVITATIONS.into_iter().filter(|(name, _)| std::env::var_os(name).is_none()));
    command.envs(arguments.cpu_as_gpu.then_some(("BULKHEAD_CPU_AS_GPU", "1")));
    command.envs(arguments.devices.iter().map(|list| ("BULKHEAD_DEVICES", list)));
    let level = arguments.check.max(settings.check);
    command.envs(level.map(|level| ("BULKHEAD_CHECK", if level == Level::All { "all" } else { "1" })));
    let has_summary = level.is_some() || arguments.trace.is_some();
    let (board, file) = match new_board() {
        Ok(made) => made,
        // The application matters more than a note on its crash.
        Err(_) if !has_summary => {
            let error = command.exec();
            return Err(not_started(&command, &error));
        }
        Err(error) => return at(&std::env::temp_dir(), Err(error)),
    };
    command.env(board::VARIABLE, file.path());
    let recording = arguments.trace.as_deref().map(Recording::start).transpose()?;
    command.envs(recording.as_ref().map(|recording| ("BULKHEAD_TRACE", recording.journal())));
    let status = match signals::run_to_its_end(&mut command) {
        Ok(status) => status,
        Err(error) => {
            recording.into_iter().for_each(Recording::abandon);
            return Err(not_started(&command, &error));
        }
    };
    drop(file);

    let verdict = Verdict::new(status, level, board);
    let mut outcome = match recording {
        Some(recording) => recording.finish(verdict.has_unfinished_launch()).unwrap_or_else(|failed| failed),
        None => Outcome::success(String::new(), json!({})),
    };
    outcome.log += &verdict.text();
    verdict.describe(&mut outcome.json);
    if verdict.has_reports() {
        outcome.status = Status::Invalid;
    }
    let own_code = outcome.finish(as_json && has_summary);
    Ok(match status.signal() {
        Some(signal) if arguments.trace.is_some() => ExitCode::from(128 + signal as u8),
        Some(signal) => signals::die_of(signal),
        None if status.success() => own_code,
        None => ExitCode::from(status.code().unwrap_or(1) as u8),
    })
}

fn new_board() -> io::Result<(Board, NamedTempFile)> {
    let file = NamedTempFile::with_prefix("bulkhead-run-")?;
    Ok((Board::create(file.as_file())?, file))
}

pub fn not_started(command: &Command, error: &io::Error) -> Outcome {
    let status = if error.kind() == ErrorKind::NotFound { Status::NotFound } else { Status::NotStarted };
    let program = Path::new(command.get_program());
    let mut outcome = Outcome::error(status, format_args!("cannot run {}: {error}", program.display()));
    if program.extension().is_some_and(|extension| extension == "cl" || extension == "spv") {
        outcome.log += "note: `run` takes an application that uses OpenCL; `bulkhead build` takes kernels\n";
    } else if program == Path::new("all") {
        outcome.log += "note: the level is written --check=all\n";
    } else if status == Status::NotFound && program.to_string_lossy().contains('=') {
        outcome.log += "note: variables are set ahead of the command, as in `NAME=VALUE bulkhead run ...`\n";
    } else if status == Status::NotFound && program.parent() == Some(Path::new("")) && program.is_file() {
        outcome.log += &format!("note: only PATH is searched; the file here is ./{}\n", program.display());
    }
    outcome
}
