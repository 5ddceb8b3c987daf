//! Waits for a child in such a way that a signal ends the child, and not this process.

use std::io;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, c_int, c_void, siginfo_t};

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
    let mut child = command.spawn()?;
    CHILD.store(child.id() as i32, Relaxed);
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2] {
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
