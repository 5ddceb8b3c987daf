//! `bulkhead run --trace`: makes one trace of the events that the application's processes have left, and sums
//! them up.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::outcome::{Outcome, Result, Status, at, count};

const OPENING: &[u8] = b"{\"traceEvents\":[";

pub struct Recording {
    path: PathBuf,
    /// Opened ahead of the run, so that a bad path costs no run, but emptied only after it.
    file: File,
    is_new: bool,
    directory: TempDir,
}

impl Recording {
    pub fn start(path: &Path) -> Result<Self> {
        // Whoever forgets the trace's name gives that of the application.
        if path.metadata().is_ok_and(|old| old.is_file() && old.mode() & 0o111 != 0) && !is_trace(path) {
            let message =
                format!("{} is a program; --trace takes the name of a file to write", path.display());
            return Err(Outcome::error(Status::Usage, message));
        }
        let directory = at(&std::env::temp_dir(), tempfile::tempdir())?;
        let is_new = path.symlink_metadata().is_err();
        let file = at(path, File::options().append(true).create(true).open(path))?;
        let recording = Self { path: path.into(), file, is_new, directory };
        at(&recording.journal(), fs::write(recording.journal(), "[\n"))?;
        Ok(recording)
    }

    /// Where the driver is to put its events.
    pub fn journal(&self) -> PathBuf {
        self.directory.path().join("events")
    }

    /// For an application that did not start.
    pub fn abandon(self) {
        if self.is_new {
            _ = fs::remove_file(&self.path);
        }
    }

    pub fn finish(self, has_unfinished_launch: bool) -> Result {
        let mut summary = Summary { has_unfinished_launch, ..Summary::default() };
        at(&self.path, self.write(&mut summary))?;
        Ok(Outcome { log: summary.text(&self.path), ..Outcome::success(String::new(), summary.json()) })
    }

    fn write(&self, summary: &mut Summary) -> io::Result<()> {
        let journal = BufReader::new(File::open(self.journal())?);
        if self.file.metadata()?.is_file() {
            self.file.set_len(0)?;
        }
        let (mut trace, mut separator) = (BufWriter::new(&self.file), "");
        trace.write_all(OPENING)?;
        for line in journal.split(b'\n') {
            // A full disk may have cut a line short.
            let line = line?;
            let Some(Ok(event)) = line.strip_suffix(b",").map(serde_json::from_slice::<Value>) else {
                continue;
            };
            write!(trace, "{}\n{event}", std::mem::replace(&mut separator, ","))?;
            summary.add(&event);
        }
        trace.write_all(b"\n]}\n")?;
        trace.flush()
    }
}

/// Some file systems call every file executable. An empty one is left by a run that was killed.
fn is_trace(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(OPENING.len() as u64).read_to_end(&mut start));
    read.is_ok() && OPENING.starts_with(&start)
}

#[derive(Clone, Copy, Default)]
struct Total {
    count: u64,
    milliseconds: f64,
}

#[derive(Default)]
struct Summary {
    kernels: BTreeMap<String, Total>,
    builds: Total,
    transfers: Total,
    cache_hits: u64,
    /// A launch leaves its event only as it ends.
    has_unfinished_launch: bool,
}

impl Summary {
    fn add(&mut self, event: &Value) {
        let name = event["name"].as_str().unwrap_or_default();
        self.cache_hits += u64::from(event["cat"] == "cache" && name == "cache hit");
        let total = match event["cat"].as_str() {
            Some("kernel") => self.kernels.entry(name.into()).or_default(),
            Some("build") => &mut self.builds,
            Some("transfer") => &mut self.transfers,
            _ => return,
        };
        total.count += 1;
        total.milliseconds += event["dur"].as_f64().unwrap_or_default() / 1000.0;
    }

    fn by_time(&self) -> Vec<(&String, &Total)> {
        let mut kernels = Vec::from_iter(&self.kernels);
        kernels.sort_by(|one, other| other.1.milliseconds.total_cmp(&one.1.milliseconds));
        kernels
    }

    fn text(&self, path: &Path) -> String {
        let all: f64 = self.kernels.values().map(|total| total.milliseconds).sum();
        let mut text = match self.kernels.is_empty() {
            true if self.has_unfinished_launch => String::from("No launch ran to its end.\n"),
            true => String::from("No kernel was launched.\n"),
            false => {
                format!("{:>12} {:>6} {:>9} {:>12}  kernel\n", "total ms", "share", "launches", "mean ms")
            }
        };
        for (name, Total { count, milliseconds }) in self.by_time() {
            let (share, mean) =
                (100.0 * milliseconds / all.max(f64::MIN_POSITIVE), milliseconds / *count as f64);
            _ = writeln!(
                text,
                "{milliseconds:12.3} {share:5.1}% {count:9} {mean:12.3}  {}",
                name.escape_debug()
            );
        }
        let Self { builds, transfers, cache_hits, .. } = self;
        text + &format!(
            "{} in {:.3} ms, with {}; {} in {:.3} ms. The trace is in {}\n",
            count(builds.count, "build step", "build steps"),
            builds.milliseconds,
            count(*cache_hits, "cache hit", "cache hits"),
            count(transfers.count, "transfer", "transfers"),
            transfers.milliseconds,
            path.display(),
        )
    }

    fn json(&self) -> Value {
        let row = |(name, total): (&String, &Total)| json!({ "name": name, "launches": total.count, "milliseconds": total.milliseconds });
        json!({ "kernels": Vec::from_iter(self.by_time().into_iter().map(row)) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_are_listed_by_their_total_time() {
        let mut summary = Summary::default();
        for (name, microseconds) in [("a", 3000), ("b", 2500), ("c", 2000), ("b", 2500)] {
            summary.add(&json!({ "name": name, "cat": "kernel", "dur": microseconds }));
        }
        let text = summary.text(Path::new("t.json"));
        let rows =
            Vec::from_iter(text.lines().skip(1).take(3).map(|row| Vec::from_iter(row.split_whitespace())));
        assert_eq!(rows[0], ["5.000", "50.0%", "2", "2.500", "b"]);
        assert_eq!([rows[1][4], rows[2][4]], ["a", "c"]);
    }
}
