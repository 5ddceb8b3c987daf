//! Worker supervision: whatever a worker does, a job ends with a checked answer or with a [`Failure`].

mod channel;
mod check;
mod failure;
mod pool;

pub use failure::{Cause, Failure};
pub use pool::Pool;

use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use bulkhead_protocol::code::KernelCode;
use bulkhead_protocol::job::{Limit, Module, Reply, Request};
use bulkhead_protocol::wire;

use crate::os::{Descriptor, Process, wait_for};
use channel::Channel;

/// What a worker made of a job.
#[derive(Debug)]
pub enum Answer {
    Module(Module),
    Code(KernelCode),
    /// The input is at fault, as this log says.
    Rejected(String),
}

struct Worker {
    process: Process,
    socket: Descriptor,
    output: Descriptor,
}

impl Worker {
    /// Does not wait for the worker to be ready.
    fn start(program: &Path) -> io::Result<Self> {
        let (socket, their_socket) = Descriptor::socket_pair()?;
        let (output, their_output) = Descriptor::socket_pair()?;
        Ok(Self { process: Process::spawn(program, &their_socket, &their_output)?, socket, output })
    }

    /// An idle worker says nothing, so anything to read means that it has died or gone wrong.
    fn is_usable(&self) -> bool {
        self.socket.is_ours()
            && self.output.is_ours()
            && wait_for([Some((&self.socket, libc::POLLIN))], Duration::ZERO) == [false]
    }

    /// After a failure the worker is dead.
    fn run(&mut self, request: &Request, wall_time: Duration) -> Result<Answer, Failure> {
        let mut channel = Channel::new(&self.socket, &self.output, wall_time);
        let mut stage = None;
        let mut detail = String::new();
        let cause = match converse(&mut channel, request, &mut stage) {
            Ok(Reply::Failed { log }) => {
                detail = log;
                Cause::Reported
            }
            Ok(Reply::OverLimit(Limit::CpuTime)) => {
                Cause::CpuTime(Duration::from_millis(request.limits.cpu_milliseconds))
            }
            Ok(Reply::OverLimit(Limit::Memory)) => Cause::Memory(request.limits.memory_bytes),
            Ok(reply) => match check::answer(&request.job, reply) {
                Ok(answer) => return Ok(answer),
                Err(why) => Cause::Garbled(why.into()),
            },
            Err(error) if error.kind() == ErrorKind::TimedOut => Cause::WallTime(wall_time),
            Err(error) if error.kind() == ErrorKind::InvalidData => Cause::Garbled(error.to_string()),
            Err(_) => Cause::Died(self.process.end()),
        };
        self.process.end();
        Err(Failure { cause, stage, detail: detail + &channel.printed() })
    }
}

/// Sends a request, and returns the reply that ends it.
fn converse(channel: &mut Channel<'_>, request: &Request, stage: &mut Option<String>) -> io::Result<Reply> {
    match channel.write_all(&wire::frame(request)?) {
        // A worker that hung up in the middle of the request may have said why.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
        sent => sent?,
    }
    loop {
        match wire::read(channel)? {
            Reply::Stage(name) => *stage = Some(name),
            reply => return Ok(reply),
        }
    }
}
