//! One run of the user's command.
//!
//! It gets a process group of its own, so that a time limit also ends what a script has started. The terminal's
//! signals then miss it, so they are caught here and end it too.

use std::fmt;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use bulkhead_builder::settings::Settings;
use bulkhead_protocol::tuning::Optimisations;
use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, c_int};

use super::Arguments;
use crate::outcome::{Result, at};
use crate::{doctor, run, vendors};

const POLLING_INTERVAL: Duration = Duration::from_millis(5);

/// The signal that has asked this process to end, or 0.
static INTERRUPTION: AtomicI32 = AtomicI32::new(0);

extern "C" fn note_interruption(signal: c_int) {
    INTERRUPTION.store(signal, Relaxed);
}

#[derive(Clone, Copy)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
}

impl Ending {
    pub fn is_good(self) -> bool {
        matches!(self, Self::Exited(status) if status.success())
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TimedOut => formatter.write_str("timed out"),
            Self::Exited(status) => match status.signal() {
                Some(signal) => write!(formatter, "signal {signal}"),
                None => write!(formatter, "exit code {}", status.code().unwrap_or_default()),
            },
        }
    }
}

pub struct Trial {
    command: Command,
    timeout: Option<Duration>,
}

impl Trial {
    pub fn new(arguments: &Arguments, settings: &Settings) -> Result<Self> {
        let library = doctor::library();
        at(&library, library.metadata())?;
        let mut command = Command::new(&arguments.command[0]);
        vendors::select(command.args(&arguments.command[1..]), &library, settings);
        let output = || if arguments.show_output { Stdio::from(io::stderr()) } else { Stdio::null() };
        command.stdin(Stdio::null()).stdout(output()).stderr(output()).process_group(0);
        // SAFETY: the handler only stores a number. A parent that ignores its children could not wait for one.
        unsafe {
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
                // Under `nohup`, a signal stays ignored.
                if libc::signal(signal, note_interruption as *const () as usize) == libc::SIG_IGN {
                    libc::signal(signal, libc::SIG_IGN);
                }
            }
        }
        Ok(Self { command, timeout: arguments.timeout })
    }

    pub fn run(&mut self, disabled: Optimisations) -> Result<Ending> {
        let child = self.command.env("BULKHEAD_DISABLE", disabled.to_string()).spawn();
        let ending = child.and_then(|child| self.wait_for(child));
        if let signal @ 1.. = INTERRUPTION.load(Relaxed) {
            // SAFETY: neither call takes memory, and the default action needs no handler.
            unsafe {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
            std::process::exit(128 + signal);
        }
        ending.map_err(|error| run::not_started(&self.command, &error))
    }

    fn wait_for(&self, mut child: Child) -> io::Result<Ending> {
        let start = Instant::now();
        while INTERRUPTION.load(Relaxed) == 0 && self.timeout.is_none_or(|limit| start.elapsed() < limit) {
            if let Some(status) = child.try_wait()? {
                return Ok(Ending::Exited(status));
            }
            thread::sleep(POLLING_INTERVAL);
        }
        // SAFETY: this takes no memory. The child has not been reaped, so the group of that number is still its own.
        unsafe { libc::killpg(child.id() as i32, libc::SIGKILL) };
        child.kill()?;
        child.wait().map(|_| Ending::TimedOut)
    }
}
