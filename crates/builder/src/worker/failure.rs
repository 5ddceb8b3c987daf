//! The ways in which a worker gives no answer.

use std::fmt;
use std::process::ExitStatus;
use std::time::Duration;

use bulkhead_os::faults::was_killed;

use super::Shortage;

/// What Rust, LLVM, C++, the dynamic loader and the worker itself say when they get no memory.
const OUT_OF_MEMORY_WORDS: [&str; 7] = [
    "memory allocation of",
    "out of memory",
    "std::bad_alloc",
    "failed to map segment",
    "cannot map zero-fill pages",
    "allocate memory",
    "cannot start a thread",
];

#[derive(Clone, Debug)]
pub struct Failure {
    pub cause: Cause,
    /// The last stage that the worker announced.
    pub stage: Option<String>,
    /// What the worker printed or replied.
    pub detail: String,
}

#[derive(Clone, Debug)]
pub enum Cause {
    NotStarted(String),
    /// The status is missing if the host reaped the worker.
    Died(Option<ExitStatus>),
    /// The worker caught its own fault, such as IR that does not verify.
    Reported,
    Garbled(String),
    CpuTime(Duration),
    WallTime(Duration),
    Memory(u64),
    GroupMemory(Shortage),
    Tokens,
}

impl Failure {
    pub fn new(cause: Cause) -> Self {
        Self { cause, stage: None, detail: String::new() }
    }

    /// Whether the same job may well succeed on another worker, since the cause came from outside.
    pub fn is_transient(&self) -> bool {
        match self.cause {
            Cause::Died(Some(status)) => was_killed(status),
            // A worker that crashes says so first.
            Cause::Died(None) => self.detail.is_empty(),
            Cause::GroupMemory(shortage) => !shortage.is_final,
            _ => false,
        }
    }

    /// Whether the job and the settings alone brought it about.
    pub fn may_repeat(&self) -> bool {
        !self.is_transient() && !matches!(self.cause, Cause::NotStarted(_) | Cause::GroupMemory(_))
    }

    /// Whether the worker died of a limit on address space that it inherited from the application.
    pub fn is_out_of_address_space(&self) -> bool {
        // One that cannot even be loaded dies without a word.
        let lacked_memory = (self.stage.is_none() && self.detail.is_empty())
            || OUT_OF_MEMORY_WORDS.iter().any(|words| self.detail.contains(words));
        matches!(self.cause, Cause::Died(_))
            && !self.is_transient()
            && lacked_memory
            && bulkhead_os::process::address_space_limit().is_some()
    }

    pub fn is_over_limit(&self) -> bool {
        matches!(
            self.cause,
            Cause::CpuTime(_) | Cause::WallTime(_) | Cause::Memory(_) | Cause::GroupMemory(_) | Cause::Tokens
        )
    }
}

impl Cause {
    /// The word for it in a report.
    pub fn name(&self) -> &'static str {
        match self {
            Self::NotStarted(_) => "start",
            Self::Died(_) => "crash",
            Self::Reported => "error",
            Self::Garbled(_) => "garbage",
            Self::CpuTime(_) => "time",
            Self::WallTime(_) => "hang",
            Self::Memory(_) | Self::GroupMemory(_) => "memory",
            Self::Tokens => "tokens",
        }
    }
}

/// One line, without the detail.
impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the compiler {}", self.cause)?;
        self.stage.iter().try_for_each(|stage| write!(formatter, " in stage '{stage}'"))
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = |limit: &Duration| match limit.subsec_millis() {
            0 => format!("{} s", limit.as_secs()),
            _ => format!("{} ms", limit.as_millis()),
        };
        match self {
            Self::NotStarted(why) => write!(formatter, "could not be started: {why}"),
            Self::Died(Some(status)) if was_killed(*status) => {
                write!(formatter, "was killed ({status})")
            }
            Self::Died(Some(status)) => write!(formatter, "crashed ({status})"),
            Self::Died(None) => write!(formatter, "crashed or was killed"),
            Self::Reported => write!(formatter, "had an internal error"),
            Self::Garbled(why) => write!(formatter, "sent a reply that makes no sense ({why})"),
            Self::CpuTime(limit) => {
                write!(formatter, "passed the time limit of {} (BULKHEAD_LIMIT_TIME)", time(limit))
            }
            Self::WallTime(limit) => {
                write!(
                    formatter,
                    "hung past the wall time limit of {} (BULKHEAD_LIMIT_WALL_TIME)",
                    time(limit)
                )
            }
            Self::Tokens => {
                write!(formatter, "passed the limit on a program's tokens (BULKHEAD_LIMIT_TOKENS)")
            }
            Self::GroupMemory(Shortage { limit_bytes, .. }) => {
                write!(formatter, "did not fit in the cgroup's memory limit of {} MiB", limit_bytes >> 20)
            }
            Self::Memory(limit) => {
                write!(formatter, "passed the memory limit of {} MiB (BULKHEAD_LIMIT_MEMORY)", limit >> 20)
            }
        }
    }
}
