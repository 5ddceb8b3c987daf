//! Lines on standard error, for the topics that `BULKHEAD_LOG` asks for.

use std::fmt;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// Calls that return an error, and why.
    Api,
    /// Builds, and each kernel's machine code.
    Compile,
    /// The optimisations that each kernel's code got.
    Optimise,
    Cache,
    /// Workers that start and end.
    Worker,
    /// Failed builds, fallbacks and the driver's own faults. Any other topic includes this one.
    Error,
}

const NAMES: [(&str, Topic); 6] = [
    ("api", Topic::Api),
    ("compile", Topic::Compile),
    ("optimise", Topic::Optimise),
    ("cache", Topic::Cache),
    ("worker", Topic::Worker),
    ("error", Topic::Error),
];

/// The topics that are printed. The default prints nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Log(u8);

impl Log {
    pub const ALL: Self = Self(u8::MAX);

    pub(crate) fn with(self, topic: Topic) -> Self {
        Self(self.0 | 1 << topic as u8 | 1 << Topic::Error as u8)
    }

    /// Reads a list of topics with commas between them.
    pub(crate) fn parse(list: &str) -> Option<Self> {
        list.split(',').try_fold(Self::default(), |log, name| match name.trim() {
            "" | "0" => Some(log),
            "all" | "1" => Some(Self::ALL),
            name => NAMES.iter().find(|known| known.0 == name).map(|known| log.with(known.1)),
        })
    }

    pub fn wants(self, topic: Topic) -> bool {
        self.0 & 1 << topic as u8 != 0
    }

    /// Prints with one write, so that the lines of several threads and processes stay whole.
    pub fn print(self, topic: Topic, message: fmt::Arguments<'_>) {
        if self.wants(topic) {
            print(NAMES[topic as usize].0, message);
        }
    }
}

/// A finding of the checked mode, which needs no topic.
pub fn print_finding(message: &str) {
    print("check", format_args!("{message}"));
}

/// A claim of the compiler's that an audit has found false. It needs no topic either.
pub fn print_refutation(message: &str) {
    print("audit", format_args!("{message}"));
}

fn print(heading: &str, message: fmt::Arguments<'_>) {
    let line = format!("bulkhead: {heading}: {message}");
    bulkhead_os::streams::write_error(format!("{}\n", line.trim_end()).as_bytes());
}

/// Shows a duration in milliseconds, without floating point.
pub struct Milliseconds(pub Duration);

impl fmt::Display for Milliseconds {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let micros = self.0.as_micros();
        write!(formatter, "{}.{:02} ms", micros / 1000, micros % 1000 / 10)
    }
}
