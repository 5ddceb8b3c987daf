//! One run of the user's command.
//!
//! It gets a process group of its own, so that a time limit also ends what a script has started. The terminal's
//! signals then miss it, so they are caught here and end it too.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use bulkhead_os::signals;
use bulkhead_protocol::tuning::Optimisations;
use bulkhead_settings::Settings;

use super::Arguments;
use crate::outcome::{Result, at};
use crate::{doctor, run, vendors};

const POLLING_INTERVAL: Duration = Duration::from_millis(5);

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
        signals::defer_interruptions();
        Ok(Self { command, timeout: arguments.timeout })
    }

    pub fn run(&mut self, disabled: Optimisations) -> Result<Ending> {
        let child = self.command.env("BULKHEAD_DISABLE", disabled.to_string()).spawn();
        let ending = child.and_then(|child| self.wait_for(child));
        if let Some(signal) = signals::interruption() {
            signals::die_of(signal);
        }
        ending.map_err(|error| run::not_started(&self.command, &error))
    }

    fn wait_for(&self, mut child: Child) -> io::Result<Ending> {
        let start = Instant::now();
        while signals::interruption().is_none() && self.timeout.is_none_or(|limit| start.elapsed() < limit) {
            if let Some(status) = child.try_wait()? {
                return Ok(Ending::Exited(status));
            }
            thread::sleep(POLLING_INTERVAL);
        }
        signals::kill_group_of(&child);
        child.kill()?;
        child.wait().map(|_| Ending::TimedOut)
    }
}
