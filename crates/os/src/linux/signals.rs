//! Signals, for programs of ours that run an application. The driver's library handles none.

use std::ffi::{c_int, c_void};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use libc::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, siginfo_t};
use rustix::process::{self, DumpableBehavior, Pid, Signal};

static CHILD: AtomicI32 = AtomicI32::new(0);
static INTERRUPTION: AtomicI32 = AtomicI32::new(0);

fn take_default_action(signal: c_int) {
    // SAFETY: the default action needs no handler.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
}

extern "C" fn pass_on(signal: c_int, about: &siginfo_t, _: *mut c_void) {
    // What the terminal sends reaches the child by itself.
    if let (child @ 1.., ..=0) = (CHILD.load(Relaxed), about.si_code) {
        // SAFETY: this may be called in a handler, and takes no memory.
        unsafe { libc::kill(child, signal) };
    }
}

/// Waits for a child in such a way that a signal ends the child, and not this process.
pub fn run_to_its_end(command: &mut Command) -> io::Result<ExitStatus> {
    // A parent that ignores its children cannot wait for one.
    take_default_action(libc::SIGCHLD);
    // SIGKILL cannot be passed on, and whoever sends it means the application.
    let end_with_parent = || {
        _ = process::set_parent_process_death_signal(Some(Signal::KILL));
        Ok(())
    };
    // SAFETY: the closure makes one system call, which is allowed after a fork.
    let mut child = unsafe { command.pre_exec(end_with_parent) }.spawn()?;
    CHILD.store(child.id() as i32, Relaxed);
    for signal in [SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2] {
        // SAFETY: zero is valid for the other fields, and the handler has the type that the flags announce.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = pass_on as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
    let status = child.wait();
    CHILD.store(0, Relaxed);
    status
}

/// From now on, a request to end is only noted for [`interruption`], and children can be waited for.
pub fn defer_interruptions() {
    extern "C" fn note(signal: c_int) {
        INTERRUPTION.store(signal, Relaxed);
    }
    take_default_action(libc::SIGCHLD);
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
        // SAFETY: the handler only stores a number. Under `nohup`, a signal stays ignored.
        unsafe {
            if libc::signal(signal, note as *const () as usize) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
}

pub fn interruption() -> Option<c_int> {
    Some(INTERRUPTION.load(Relaxed)).filter(|signal| *signal != 0)
}

/// The child leads the group, and has not been reaped.
pub fn kill_group_of(child: &Child) {
    _ = process::kill_process_group(Pid::from_child(child), Signal::KILL);
}

/// Leaves no core file, not even where those are piped to a collector, which ignores the limit on their size.
pub fn die_of(signal: c_int) -> ! {
    _ = process::set_dumpable_behavior(DumpableBehavior::NotDumpable);
    take_default_action(signal);
    // SAFETY: this takes no memory.
    unsafe { libc::raise(signal) };
    // The signal is blocked, or this is a container's first process.
    super::process::exit_at_once(128 + signal)
}
