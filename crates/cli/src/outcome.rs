//! What a command has to say, for people and as JSON, and its exit code.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use bulkhead_builder::{Error, ErrorKind};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Success = 0,
    Invalid = 1,
    Usage = 2,
    CompilerFailed = 3,
    /// `run` answers as a shell does.
    NotStarted = 126,
    NotFound = 127,
}

#[derive(Debug)]
pub struct Outcome {
    pub status: Status,
    /// For standard output.
    pub text: String,
    /// Diagnostics, for standard error.
    pub log: String,
    /// An object. It gains `ok` and `log`.
    pub json: Value,
}

/// A command ends early with an outcome too.
pub type Result<T = Outcome> = std::result::Result<T, Outcome>;

impl Outcome {
    pub fn success(text: String, json: Value) -> Self {
        Self { status: Status::Success, text, log: String::new(), json }
    }

    pub fn error(status: Status, message: impl Display) -> Self {
        Self { status, text: String::new(), log: format!("error: {message}\n"), json: json!({}) }
    }

    pub fn finish(mut self, as_json: bool) -> ExitCode {
        if as_json {
            self.json["ok"] = (self.status == Status::Success).into();
            self.json["log"] = std::mem::take(&mut self.log).into();
            self.text = format!("{:#}\n", self.json);
        }
        _ = io::stderr().write_all(self.log.as_bytes());
        match io::stdout().write_all(self.text.as_bytes()).and_then(|()| io::stdout().flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                _ = writeln!(io::stderr(), "error: cannot write the output: {error}");
                ExitCode::from(Status::Invalid as u8)
            }
            _ => ExitCode::from(self.status as u8),
        }
    }
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        let status = match error.kind {
            ErrorKind::InvalidOptions => Status::Usage,
            ErrorKind::InvalidBinary | ErrorKind::Rejected => Status::Invalid,
            ErrorKind::Internal | ErrorKind::OutOfMemory => Status::CompilerFailed,
        };
        Self { status, text: String::new(), log: error.log, json: json!({}) }
    }
}

/// Names the file in the message of an error.
pub fn at<T>(path: &Path, result: io::Result<T>) -> Result<T> {
    result.map_err(|error| Outcome::error(Status::Invalid, format_args!("{}: {error}", path.display())))
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    at(path, std::fs::read(path))
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    at(path, std::fs::write(path, bytes))
}

/// `1 line`, `2 lines`.
pub fn count(number: impl TryInto<u8> + Display + Copy, one: &str, many: &str) -> String {
    format!("{number} {}", if number.try_into().is_ok_and(|number| number == 1) { one } else { many })
}
