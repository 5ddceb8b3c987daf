//! Child processes that make the runs, since the driver reads its settings only once.
//!
//! One child serves all the files for its settings. It reads a line `RUN PATH`, and prints [`PASSED`] after what the
//! driver has logged. When a run fails, crashes or hangs, the child ends, and the next run starts another.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::process::{Child, ExitCode, Stdio};
use std::sync::{Arc, Mutex};
use std::{env, fmt};

use bulkhead_protocol::tuning::Optimisations;
use bulkhead_testkit::{Device, fail_on_hang, this_program};

use crate::file::TestFile;
use crate::{Result, launch};

const IS_CHILD: &str = "TESTKIT_FILE_RUNNER";
const PASSED: &str = "--- the run has passed ---";

pub type Variables = BTreeMap<String, String>;

pub fn variables<const N: usize>(pairs: [(&str, &str); N]) -> Variables {
    pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
}

pub fn is_child() -> bool {
    env::var_os(IS_CHILD).is_some()
}

/// The child's side.
pub fn serve() -> ExitCode {
    let device = Device::open();
    for request in io::stdin().lines().map_while(io::Result::ok) {
        let (index, path) = request.split_once(' ').expect("a run and a path");
        let index: usize = index.parse().expect("the index of a run");
        let check = |file: TestFile| fail_on_hang(|| launch::check(&device, &file, &file.runs[index]));
        if let Err(why) = TestFile::read(path.as_ref()).and_then(check) {
            println!("{why}");
            return ExitCode::FAILURE;
        }
        println!("{PASSED}");
    }
    ExitCode::SUCCESS
}

/// What the driver printed during one run.
pub struct Log(String);

impl Log {
    fn about_kernels(&self, topic: &str) -> Vec<&str> {
        let lead = format!("bulkhead: {topic}: kernel ");
        self.0.lines().filter_map(|line| Some(line.strip_prefix(&lead)?.split_once(": ")?.1)).collect()
    }

    /// The width of each variant that was made.
    pub fn widths(&self) -> Vec<u32> {
        let width = |summary: &str| summary.strip_prefix("width ")?.split(' ').next()?.parse().ok();
        self.about_kernels("compile").into_iter().filter_map(width).collect()
    }

    pub fn applied(&self) -> Optimisations {
        Optimisations::parse(&self.about_kernels("optimise").join(",")).expect("the names of optimisations")
    }

    /// Such as a setting that was ignored.
    fn has_complaints(&self) -> bool {
        self.0.contains("bulkhead: error: ") || self.0.contains("bulkhead: audit: ")
    }
}

impl fmt::Display for Log {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

pub struct Runner {
    variables: Variables,
    child: Child,
    /// Both of its output streams.
    output: BufReader<PipeReader>,
}

impl Runner {
    pub fn start(variables: &Variables) -> Result<Self> {
        let start = || {
            let (output, writer) = io::pipe()?;
            let mut command = this_program();
            command.env(IS_CHILD, "1").env("BULKHEAD_LOG", "compile,optimise");
            // The code for a short range depends on how many threads share it.
            command.env("BULKHEAD_THREADS", "2").envs(variables);
            let child = command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
            Ok(Self { variables: variables.clone(), child, output: BufReader::new(output) })
        };
        start().map_err(|error: io::Error| format!("cannot start a child: {error}"))
    }

    pub fn run(&mut self, file: &TestFile, index: usize) -> Result<Log> {
        // If the child has gone, its output says why.
        _ = writeln!(self.child.stdin.as_ref().expect("a pipe"), "{index} {}", file.path.display());
        let place = format!("{}:{}, with {:?}", file.path.display(), file.runs[index].line, self.variables);
        let mut log = Log(String::new());
        for line in (&mut self.output).lines().map_while(io::Result::ok) {
            if line == PASSED {
                return if log.has_complaints() { Err(format!("{place}:\n{log}")) } else { Ok(log) };
            }
            log.0 += &(line + "\n");
        }
        let end = self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        Err(format!("{place}, {end}:\n{log}"))
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        // This closes its input, at which it ends.
        _ = self.child.wait();
    }
}

/// Makes a run in the child that all tests with these variables share.
pub fn run_shared(variables: &Variables, file: &TestFile, index: usize) -> Result<Log> {
    type Slot = Arc<Mutex<Option<Runner>>>;
    static RUNNERS: Mutex<BTreeMap<Variables, Slot>> = Mutex::new(BTreeMap::new());
    let slot = Arc::clone(RUNNERS.lock().unwrap().entry(variables.clone()).or_default());
    let mut slot = slot.lock().unwrap();
    let mut runner = slot.take().map_or_else(|| Runner::start(variables), Ok)?;
    let log = runner.run(file, index)?;
    *slot = Some(runner);
    Ok(log)
}
