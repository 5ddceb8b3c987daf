//! Runs kernels in a child process, which has settings of its own and may crash or hang.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Write};
use std::process::{self, Child, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use bulkhead_testkit::{Argument, Device};
use fastrand::Rng;

use crate::launch::{Launch, OUTPUTS};

const SERVE: &str = "STRESS_SERVE";
/// Tell the child's answers from whatever else it prints.
const RESULTS: &str = "results: ";
const REFUSAL: &str = "refusal: ";
/// A prime, so that no stride meets the same values again soon.
const INPUT_PERIOD: usize = 8191;
/// Far longer than any build and launch take on a busy machine.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// A digest of each buffer.
    Results(String),
    Refused(String),
    Crashed,
    Hung,
}

impl Outcome {
    /// What has to stay the same while a failure is reduced. A refusal begins with the call that failed.
    pub fn kind(&self) -> &str {
        match self {
            Self::Results(_) => "results",
            Self::Refused(why) => why.split(' ').next().unwrap_or_default(),
            Self::Crashed => "crash",
            Self::Hung => "hang",
        }
    }
}

pub struct Runner {
    pub name: String,
    variables: Vec<(String, String)>,
    server: Option<Server>,
}

impl Runner {
    /// The calling test has to begin with [`serve_if_asked`], since the child is another run of it.
    pub fn new(name: &str, variables: &[(&str, &str)]) -> Self {
        let variables = variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        Self { name: name.into(), variables, server: None }
    }

    pub fn run(&mut self, source: &str) -> Outcome {
        let mut server = self.server.take().unwrap_or_else(|| Server::start(&self.variables));
        let input = server.child.stdin.as_mut().expect("a pipe to the child");
        if write!(input, "{source}\0").is_err() {
            return Outcome::Crashed;
        }
        match server.answers.recv_timeout(PATIENCE) {
            Ok(outcome) => {
                self.server = Some(server);
                outcome
            }
            Err(RecvTimeoutError::Timeout) => Outcome::Hung,
            Err(RecvTimeoutError::Disconnected) => Outcome::Crashed,
        }
    }
}

struct Server {
    child: Child,
    answers: Receiver<Outcome>,
}

impl Server {
    fn start(variables: &[(String, String)]) -> Self {
        let mut command = bulkhead_testkit::this_test();
        command.env(SERVE, "1").env("BULKHEAD_CACHE", "0").envs(variables.iter().cloned());
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("a child process");
        let lines = BufReader::new(child.stdout.take().expect("a pipe from the child")).lines();
        let (sender, answers) = mpsc::channel();
        thread::spawn(move || {
            lines.map_while(Result::ok).filter_map(parse).try_for_each(|outcome| sender.send(outcome))
        });
        Self { child, answers }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // It may have died already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn parse(line: String) -> Option<Outcome> {
    let results = line.strip_prefix(RESULTS).map(|digests| Outcome::Results(digests.into()));
    results.or_else(|| line.strip_prefix(REFUSAL).map(|why| Outcome::Refused(why.into())))
}

/// In a runner's child, runs kernels until the parent has gone, then exits. Elsewhere it does nothing.
pub fn serve_if_asked() {
    if env::var_os(SERVE).is_none() {
        return;
    }
    let device = Device::open();
    for source in io::stdin().lock().split(0).map_while(Result::ok) {
        match execute(&device, &String::from_utf8_lossy(&source)) {
            Ok(digests) => println!("\n{RESULTS}{digests}"),
            Err(why) => println!("\n{REFUSAL}{}", why.to_string().replace('\n', " | ")),
        }
    }
    process::exit(0);
}

fn execute(device: &Device, source: &str) -> Result<String, Box<dyn std::error::Error>> {
    let launch = Launch::parse(source).ok_or("the first line does not describe a launch")?;
    let mut rng = Rng::with_seed(0);
    // Of all sizes, so that comparisons go both ways.
    let pattern: Vec<_> = (0..INPUT_PERIOD).map(|_| rng.u32(..) >> rng.u32(0..32)).collect();
    let words = &pattern.repeat(launch.words().div_ceil(INPUT_PERIOD))[..launch.words()];
    let (input, outputs) = (device.buffer(words), OUTPUTS.map(|_| device.buffer(words)));
    let scalars: Vec<_> = launch.scalars.iter().map(|&scalar| scalar as u32).collect();

    let buffers = [&input].into_iter().chain(&outputs).map(|buffer| buffer as &dyn Argument);
    let arguments: Vec<_> = buffers.chain(scalars.iter().map(|scalar| scalar as &dyn Argument)).collect();
    let program = device.build(source, if launch.has_short_groups() { "-w -cl-std=CL2.0" } else { "-w" })?;
    program.kernel("generated")?.set(&arguments)?.launch(&launch.offset, &launch.global, &launch.local)?;

    let digests = OUTPUTS.iter().zip(&outputs).map(|(name, buffer)| {
        let mut hasher = DefaultHasher::new();
        buffer.read().hash(&mut hasher);
        format!("{name}={:08x}", hasher.finish() as u32)
    });
    Ok(digests.collect::<Vec<_>>().join(" "))
}
