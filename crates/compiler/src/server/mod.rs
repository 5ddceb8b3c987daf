//! The worker process: it serves requests on its socket, one at a time, until the socket closes.

mod crash;
mod fault;
mod watchdog;

use std::io::{self, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::sync::Arc;
use std::thread;

use bulkhead_llvm::Context;
use bulkhead_os::sync::Mutex;
use bulkhead_os::{process, worker};
use bulkhead_protocol::job::{Reply, Request};
use bulkhead_protocol::wire;

use crate::progress::Progress;
use watchdog::Watchdog;

/// Clang and LLVM recurse on the nesting of their input. Pages that are never touched cost nothing.
/// The smaller size is for hosts that limit address space.
const STACK_BYTES: [usize; 2] = [512 << 20, 32 << 20];
/// A worker that still holds more than this after a job makes way for a new one.
const RETIREMENT_BYTES: u64 = 384 << 20;

/// The socket, shared so that the replies of the job and of the watchdog never interleave.
struct Channel {
    socket: UnixStream,
    turn: Mutex<()>,
}

impl Channel {
    fn send(&self, reply: &Reply) {
        let bytes = wire::frame(reply)
            .or_else(|error| wire::frame(&Reply::Failed { log: format!("cannot send the result: {error}") }));
        self.send_bytes(&bytes.unwrap_or_default());
    }

    fn send_bytes(&self, bytes: &[u8]) {
        let _turn = self.turn.lock();
        if (&self.socket).write_all(bytes).is_err() {
            process::exit_at_once(0);
        }
    }
}

/// The whole of the worker's `main`.
pub fn serve() -> ExitCode {
    let Some(socket) = worker::take_socket() else {
        eprintln!(
            "bulkhead-compiler is started by the Bulkhead driver. To compile a file, run `bulkhead build`."
        );
        return ExitCode::from(2);
    };
    worker::prepare();
    bulkhead_llvm::set_llvm_options(&[
        // We verify every module ourselves, and refuse one that is broken. LLVM's reader would abort.
        "-disable-auto-upgrade-debug-info",
        // A short loop that straddles a 32-byte line can take half as long again.
        "-x86-experimental-pref-innermost-loop-alignment=5",
    ]);
    let channel = Arc::new(Channel { socket, turn: Mutex::new(()) });
    let watchdog = Arc::new(Watchdog::default());
    let started =
        STACK_BYTES[usize::from(worker::is_short_of_address_space())..].iter().any(|&stack_bytes| {
            let (channel, watchdog) = (Arc::clone(&channel), Arc::clone(&watchdog));
            let jobs = move || {
                crash::guard_this_thread(stack_bytes);
                process::exit_at_once(run_jobs(&channel, &watchdog))
            };
            thread::Builder::new().name("jobs".into()).stack_size(stack_bytes).spawn(jobs).is_ok()
        });
    if !started {
        eprintln!("bulkhead-compiler: cannot start a thread");
        return ExitCode::FAILURE;
    }
    watchdog.watch(&channel)
}

/// Returns the process's exit status.
fn run_jobs(channel: &Channel, watchdog: &Watchdog) -> i32 {
    let mut requests = BufReader::new(&channel.socket);
    loop {
        let request: Request = match wire::read(&mut requests) {
            Ok(request) => request,
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                eprintln!("bulkhead-compiler: cannot understand the request: {error}");
                return 1;
            }
            Err(_) => return 0,
        };
        watchdog.arm(request.limits);
        let context = Context::default();
        let outcome = catch_unwind(AssertUnwindSafe(|| run_job(&context, &request, channel)));
        watchdog.disarm();
        match outcome {
            Ok(reply) => channel.send(&reply),
            Err(panic) => {
                channel.send(&Reply::Failed { log: crash::describe_panic(&*panic) });
                return 1;
            }
        }
        drop((context, request));
        if process::resident_bytes() > RETIREMENT_BYTES {
            return 0;
        }
    }
}

fn run_job(context: &Context, request: &Request, channel: &Channel) -> Reply {
    let mut send = |note: Reply| {
        channel.send(&note);
        if let Reply::Stage(stage) = &note {
            crash::note_stage(stage);
            if let Some(fault) = request.fault.as_ref().filter(|fault| fault.stage == *stage) {
                fault::commit(fault.kind, channel);
            }
        }
    };
    crate::run(context, &request.job, &mut Progress::new(&mut send, request.listings))
}
