//! Builds and commands as events in Chrome's trace format, for `BULKHEAD_TRACE`.
//!
//! Each event is one line, appended with one write, so threads and processes can share the file and a crash loses
//! nothing. The format lets the array stay open.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use bulkhead_os::{clock, files, threads};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::log::{Log, Topic};

/// What an event has to say beyond its name and its times.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Detail {
    Flag(bool),
    Number(u64),
    Numbers(Vec<u64>),
}

pub type Details = Vec<(&'static str, Detail)>;

#[derive(Clone, Debug)]
pub struct Span {
    /// `build`, `cache`, `kernel`, `transfer`, `memory` or `command`.
    pub category: &'static str,
    pub name: String,
    pub details: Details,
}

impl Span {
    /// `is_cached` is `None` if the step failed.
    pub fn of_build(name: String, is_cached: Option<bool>) -> Self {
        let detail = is_cached.map_or(("failed", Detail::Flag(true)), |flag| ("cached", Detail::Flag(flag)));
        Self { category: "build", name, details: vec![detail] }
    }
}

/// The default records nothing.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub(crate) file: Option<PathBuf>,
}

impl Trace {
    #[inline]
    pub fn is_on(&self) -> bool {
        self.file.is_some()
    }

    /// Records what this thread has done since `started`.
    pub fn record(&self, started: Instant, span: impl FnOnce() -> Span) {
        if self.is_on() {
            self.record_at([started, Instant::now()].map(nanoseconds), threads::id(), &span());
        }
    }

    /// The times are nanoseconds of the monotonic clock, and `track` stands for a thread.
    pub fn record_at(&self, [start, end]: [u64; 2], track: u32, span: &Span) {
        let Some(file) = &self.file else { return };
        let [ts, dur] = [start, end.saturating_sub(start)];
        let (pid, args) = (std::process::id(), &span.details);
        let event = Event { name: &span.name, cat: span.category, ph: "X", ts, dur, pid, tid: track, args };
        let line = serde_json::to_string(&event).map_err(io::Error::from);
        static HAS_COMPLAINED: AtomicBool = AtomicBool::new(false);
        if let Err(error) = line.and_then(|line| append(file, &(line + ",\n")))
            && !HAS_COMPLAINED.swap(true, Relaxed)
        {
            Log::ALL.print(Topic::Error, format_args!("cannot trace to {}: {error}", file.display()));
        }
    }
}

/// The file is not kept open, since the application may close any descriptor.
fn append(path: &Path, line: &str) -> io::Result<()> {
    let mut file = OpenOptions::new().create(true).append(true).open(path)?;
    let length = file.metadata()?.len();
    let text = if length == 0 { format!("[\n{line}") } else { line.into() };
    if !files::allows_size(length + text.len() as u64) {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    file.write_all(text.as_bytes())
}

/// One reading of both clocks serves all events, so that those that lie within others do so in the trace.
fn nanoseconds(moment: Instant) -> u64 {
    static ANCHOR: OnceLock<(Instant, u64)> = OnceLock::new();
    let (anchor, reading) = *ANCHOR.get_or_init(|| (Instant::now(), clock::now()));
    let [later, earlier] = [moment - anchor, anchor - moment].map(|distance| distance.as_nanos() as u64);
    (reading + later).saturating_sub(earlier)
}

/// Its names are the format's.
#[derive(Serialize)]
struct Event<'a> {
    name: &'a str,
    cat: &'a str,
    ph: &'a str,
    #[serde(serialize_with = "as_microseconds")]
    ts: u64,
    #[serde(serialize_with = "as_microseconds")]
    dur: u64,
    pid: u32,
    tid: u32,
    #[serde(serialize_with = "as_object")]
    args: &'a Details,
}

fn as_microseconds<S: Serializer>(nanoseconds: &u64, serializer: S) -> Result<S::Ok, S::Error> {
    let digits = format!("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
    RawValue::from_string(digits).map_err(serde::ser::Error::custom)?.serialize(serializer)
}

fn as_object<S: Serializer>(details: &Details, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(details.iter().map(|(name, detail)| (name, detail)))
}
