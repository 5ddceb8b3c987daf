//! Waits for a child in such a way that a signal ends the child, and not this process.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use libc::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, c_int, c_void, siginfo_t};

static CHILD: AtomicI32 = AtomicI32::new(0);

extern "C" fn pass_on(signal: c_int, about: &siginfo_t, _: *mut c_void) {
    // What the terminal sends reaches the child by itself.
    if let (child @ 1.., ..=libc::SI_USER) = (CHILD.load(Relaxed), about.si_code) {
        // SAFETY: this may be called in a handler, and takes no memory.
        unsafe { libc::kill(child, signal) };
    }
}

pub fn run_to_its_end(command: &mut Command) -> io::Result<ExitStatus> {
    // SAFETY: the default action needs no handler. A parent that ignores its children cannot wait for one.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
    // SIGKILL cannot be passed on, and whoever sends it means the application.
    let end_with_parent = || {
        // SAFETY: this sets a flag of the process, and takes no memory.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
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

/// Ends this process as the child ended, but leaves no core file that would replace the child's.
pub fn die_of(signal: c_int) -> ExitCode {
    // SAFETY: none of these takes memory, and the default action needs no handler.
    unsafe {
        libc::prctl(libc::PR_SET_DUMPABLE, 0);
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    // The signal is blocked, or this is a container's first process.
    ExitCode::from(128 + signal as u8)
}
