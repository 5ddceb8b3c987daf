//! Worker supervision: whatever a worker does, a job ends with a checked product or with a [`Failure`].

mod budget;
mod channel;
mod check;
mod failure;
mod pool;

pub use check::{Product, check_signature};
pub use failure::{Cause, Failure};
pub use pool::Pool;

use std::cell::Cell;
use std::io::{self, BufReader, ErrorKind, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use bulkhead_os::channel::{Descriptor, Readiness, wait_for};
use bulkhead_os::child::Child;
use bulkhead_os::cores;
use bulkhead_protocol::job::{Limit, Reply, Request};
use bulkhead_protocol::memory::OutOfMemory;
use bulkhead_protocol::wire;
use bulkhead_settings::log::Milliseconds;

use crate::Error;
use budget::{Charge, Shortage};
use channel::Channel;

/// More files than any program includes, and more stages than any job has.
const MAX_NOTES: usize = 1 << 16;

/// What a stage of the compiler made: LLVM IR as text, or assembly.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    pub stage: String,
    pub text: String,
}

/// What a worker has said about a job on the way to its end.
#[derive(Debug, Default)]
pub struct Notes {
    pub listings: Vec<Listing>,
    /// The absolute paths of the files that it read.
    pub files: Vec<Vec<u8>>,
    /// Each with the moment at which it was announced.
    stages: Vec<(String, Instant)>,
}

impl Notes {
    fn stage(&self) -> Option<String> {
        self.stages.last().map(|stage| stage.0.clone())
    }

    /// The time of each stage of a job that has just ended, and the wait for the first.
    fn times(&self, started: Instant) -> String {
        let names = ["wait"].into_iter().chain(self.stages.iter().map(|stage| &stage.0[..]));
        let starts = || self.stages.iter().map(|stage| stage.1);
        let spans = [started].into_iter().chain(starts()).zip(starts().chain([Instant::now()]));
        let times =
            names.zip(spans).map(|(name, (start, end))| format!("{name} {}", Milliseconds(end - start)));
        times.collect::<Vec<_>>().join(", ")
    }
}

/// Why a job made nothing.
#[derive(Debug)]
pub enum Stop {
    /// The input or the host is at fault, and not the worker.
    Refused(Error),
    Failed(Failure),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl From<OutOfMemory> for Stop {
    fn from(error: OutOfMemory) -> Self {
        Self::Refused(error.into())
    }
}

pub struct Order<'a, T: Product> {
    pub request: &'a Request,
    pub promise: &'a T::Promise,
    pub wall_time: Duration,
}

struct Worker {
    process: Child,
    socket: Descriptor,
    output: Descriptor,
    charge: Charge,
}

/// Looks at the worker with this process id, and says whether its job has to stop.
type Watch<'a> = &'a dyn Fn(u32, &mut Charge) -> Option<Shortage>;

impl Worker {
    /// Does not wait for the worker to be ready.
    fn start(program: &Path) -> io::Result<Self> {
        let (socket, their_socket) = Descriptor::socket_pair()?;
        let (output, their_output) = Descriptor::socket_pair()?;
        let process = cores::with_all(|| Child::spawn(program, &their_socket, &their_output))?;
        Ok(Self { process, socket, output, charge: Charge::default() })
    }

    /// An idle worker says nothing, so anything to read means that it has died or gone wrong.
    fn is_usable(&self) -> bool {
        self.socket.is_ours()
            && self.output.is_ours()
            && wait_for([Some((&self.socket, Readiness::Readable))], Duration::ZERO) == [false]
    }

    /// After a failure the worker is dead.
    fn run<T: Product>(
        &mut self,
        order: &Order<'_, T>,
        watch: Option<Watch<'_>>,
        notes: &mut Notes,
    ) -> Result<T, Stop> {
        let limits = order.request.limits;
        let (id, charge, shortage) = (self.process.id(), &mut self.charge, Cell::new(None));
        let mut must_stop = || {
            shortage.set(watch.and_then(|watch| watch(id, charge)));
            shortage.get().is_some()
        };
        let mut channel = Channel::new(&self.socket, &self.output, order.wall_time);
        if watch.is_some() {
            channel.watch(&mut must_stop);
        }
        *notes = Notes::default();
        let mut detail = String::new();
        let cause = match converse(&mut channel, order.request, notes) {
            Ok(Reply::Rejected { log }) => return Err(Error { kind: crate::ErrorKind::Rejected, log }.into()),
            Ok(Reply::Failed { log }) => {
                detail = format!("{}\n", log.trim_end());
                Cause::Reported
            }
            Ok(Reply::OverLimit(Limit::CpuTime)) => {
                Cause::CpuTime(Duration::from_millis(limits.cpu_milliseconds))
            }
            Ok(Reply::OverLimit(Limit::Tokens)) => Cause::Tokens,
            Ok(Reply::OverLimit(Limit::Memory)) => Cause::Memory(limits.memory_bytes),
            Ok(reply) => {
                let product = T::from_reply(reply).ok_or("it answers another question");
                match product.and_then(|product| product.check(order.promise).map(|()| product)) {
                    Ok(product) => return Ok(product),
                    Err(why) => Cause::Garbled(why.into()),
                }
            }
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                // It may be in the middle of a reply.
                self.process.end();
                return Err(OutOfMemory.into());
            }
            Err(error) if error.kind() == ErrorKind::TimedOut => Cause::WallTime(order.wall_time),
            Err(error) if error.kind() == ErrorKind::InvalidData => Cause::Garbled(error.to_string()),
            Err(_) => shortage.get().map_or_else(|| Cause::Died(self.process.end()), Cause::GroupMemory),
        };
        self.process.end();
        Err(Stop::Failed(Failure { cause, stage: notes.stage(), detail: detail + &channel.printed() }))
    }
}

/// Sends a request, and returns the reply that ends it.
fn converse(channel: &mut Channel<'_>, request: &Request, notes: &mut Notes) -> io::Result<Reply> {
    match channel.write_all(&wire::frame(request)?) {
        // A worker that hung up in the middle of the request may have said why.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
        sent => sent?,
    }
    let mut replies = BufReader::new(channel);
    loop {
        match wire::read(&mut replies)? {
            Reply::Stage(name) if notes.stages.len() < MAX_NOTES => notes.stages.push((name, Instant::now())),
            Reply::Listing(text) if request.listings => {
                notes.listings.push(Listing { stage: notes.stage().unwrap_or_default(), text });
            }
            Reply::Reading(path) => notes.files.extend((notes.files.len() < MAX_NOTES).then_some(path)),
            reply => return Ok(reply),
        }
    }
}
