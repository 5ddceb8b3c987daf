//! Why a build gave nothing.

use std::fmt;

use bulkhead_protocol::memory::OutOfMemory;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    /// The text for the program's build log.
    pub log: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The options of a build, compile or link.
    InvalidOptions,
    /// A program binary that is foreign or damaged.
    InvalidBinary,
    /// The program is at fault, or passed a limit.
    Rejected,
    /// The compiler is at fault, or could not be started.
    Internal,
    /// The application's own process lacks the memory.
    OutOfMemory,
}

impl Error {
    /// An error whose log is one diagnostic of ours.
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, log: format!("error: {message}\n") }
    }
}

impl From<OutOfMemory> for Error {
    fn from(error: OutOfMemory) -> Self {
        Self::new(ErrorKind::OutOfMemory, error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.log.trim_end())
    }
}

impl std::error::Error for Error {}
