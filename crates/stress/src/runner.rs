//! Has kernels tried in a child process, which has settings of its own and may crash or hang.
//!
//! The child takes messages that end in a NUL. Its answers share one pipe with the driver's log.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, fmt, fs, thread};

use bulkhead_protocol::gpu::WARP_SIZE;
use bulkhead_protocol::tuning::Optimisations;

pub const SERVE: &str = "STRESS_SERVE";
/// Tells the child that a second variant has been made.
pub const NEW_VARIANT: &str = "new variant";
/// The child begins a step that may take its whole allowance of time.
pub const PROGRESS: &str = "stress: progress";
pub const BUILT_SPIRV: &str = "stress: built SPIR-V";
pub const VERDICT: &str = "stress: verdict: ";

/// The child's own CPU time, in hundredths of a second. So a busy machine or a slow build is no hang.
const MOST_TICKS: u64 = 400;
const EMULATOR_SLOWDOWN: u64 = 20;
/// For a child that sleeps.
const PATIENCE: Duration = Duration::from_secs(240);
const POLL: Duration = Duration::from_millis(200);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Agrees,
    /// This machine cannot run it.
    Skipped(String),
    /// The oracle refused it, so the generator is at fault.
    Invalid(String),
    Differs(String),
    NotBuilt(String),
    Failed(String),
    Crashed(String),
    Hung,
}

impl Verdict {
    fn parse(line: &str) -> Option<Self> {
        let (kind, why) = line.split_once(": ").unwrap_or((line, ""));
        let kinds =
            [|_| Self::Agrees, Self::Skipped, Self::Invalid, Self::Differs, Self::NotBuilt, Self::Failed];
        kinds
            .into_iter()
            .map(|make: fn(String) -> Self| make(why.into()))
            .find(|verdict| verdict.parts().0 == kind)
    }

    fn parts(&self) -> (&str, &str) {
        match self {
            Self::Agrees => ("agrees", "every byte is as expected"),
            Self::Skipped(why) => ("skipped", why),
            Self::Invalid(why) => ("invalid kernel", why),
            Self::Differs(how) => ("wrong result", how),
            Self::NotBuilt(why) => ("failed build", why),
            Self::Failed(why) => ("failed launch", why),
            Self::Crashed(how) => ("crash", how),
            Self::Hung => ("hang", "it ran out of time"),
        }
    }
}

/// As one line.
impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: {}", self.parts().0, self.parts().1.replace('\n', " | "))
    }
}

pub struct Report {
    pub verdict: Verdict,
    /// Over all the variants that were made.
    pub applied: Optimisations,
    /// The greatest, or 0 if there was no code.
    pub width: u32,
    pub was_spirv: bool,
}

pub struct Runner {
    pub variables: Vec<(String, String)>,
    server: Option<Server>,
}

impl Runner {
    /// The calling test has to begin with [`crate::serve_if_asked`], since the child is another run of it.
    pub fn new(variables: Vec<(String, String)>) -> Self {
        Self { variables, server: None }
    }

    pub fn run(&mut self, source: &str) -> Report {
        let mut server = self.server.take().unwrap_or_else(|| Server::start(&self.variables));
        let mut report = Report {
            verdict: Verdict::Agrees,
            applied: Optimisations::default(),
            width: 0,
            was_spirv: false,
        };
        server.send(source);
        report.verdict = server.follow(&mut report);
        // Code that is wrong may have damaged its process.
        let is_sound = matches!(report.verdict, Verdict::Agrees | Verdict::Skipped(_) | Verdict::Invalid(_));
        self.server = is_sound.then_some(server);
        report
    }
}

struct Server {
    child: Child,
    lines: Receiver<String>,
}

impl Server {
    fn start(variables: &[(String, String)]) -> Self {
        let (reader, writer) = io::pipe().expect("a pipe");
        let mut command = bulkhead_testkit::this_test();
        command.envs([(SERVE, "1"), ("BULKHEAD_CACHE", "0"), ("BULKHEAD_LOG", "compile,optimise")]);
        // The number of threads is among the facts that shape the code, which should not vary by machine.
        command.env("BULKHEAD_THREADS", env::var_os("BULKHEAD_THREADS").unwrap_or("2".into()));
        command.envs(variables.iter().cloned());
        command.stdin(Stdio::piped()).stdout(writer.try_clone().expect("a pipe")).stderr(writer);
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(reader).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { child: command.spawn().expect("a child process"), lines }
    }

    fn send(&mut self, message: &str) {
        // If the child has died, that shows soon enough.
        _ = self
            .child
            .stdin
            .as_mut()
            .expect("a pipe to the child")
            .write_all(format!("{message}\0").as_bytes());
    }

    fn ticks(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/stat", self.child.id())).unwrap_or_default();
        let times = status.rsplit(") ").next().unwrap_or_default().split(' ').skip(11).take(2);
        times.filter_map(|ticks| ticks.parse::<u64>().ok()).sum()
    }

    /// Reads what the child prints about one kernel.
    fn follow(&mut self, report: &mut Report) -> Verdict {
        let allowance =
            MOST_TICKS * if env::var_os("TESTKIT_RUNNER").is_some() { EMULATOR_SLOWDOWN } else { 1 };
        let (start, mut last_tick, mut remarks) = (Instant::now(), u64::MAX, String::new());
        loop {
            let line = match self.lines.recv_timeout(POLL) {
                Ok(line) => line,
                Err(RecvTimeoutError::Timeout) if self.child.try_wait().is_ok_and(|end| end.is_none()) => {
                    if self.ticks() > last_tick || start.elapsed() > PATIENCE {
                        return Verdict::Hung;
                    }
                    continue;
                }
                Err(_) => {
                    let status = self.child.wait().expect("the child's status");
                    return Verdict::Crashed(format!("{status}{remarks}"));
                }
            };
            let logged = |topic| line.strip_prefix(&format!("bulkhead: {topic}: kernel generated: "));
            if let Some(verdict) = line.strip_prefix(VERDICT).and_then(Verdict::parse) {
                return match verdict {
                    Verdict::Failed(why) => Verdict::Failed(why + &remarks),
                    other => other,
                };
            } else if line == PROGRESS {
                last_tick = self.ticks() + allowance;
            } else if line == BUILT_SPIRV {
                report.was_spirv = true;
            } else if let Some(names) = logged("optimise") {
                report.applied =
                    report.applied.union(Optimisations::parse(names).expect("known optimisations"));
            } else if let Some(summary) = logged("compile") {
                if report.width > 0 {
                    self.send(NEW_VARIANT);
                }
                let width = match summary.strip_prefix("width ") {
                    Some(rest) => rest.split(' ').next().and_then(|width| width.parse().ok()),
                    None => Some(WARP_SIZE),
                };
                report.width = report.width.max(width.expect("a width"));
            } else if line.starts_with("bulkhead: audit") || line.contains("panicked") {
                remarks += &format!("\n{line}");
            }
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // It may have died already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
