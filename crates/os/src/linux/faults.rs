//! The signals that a program's own faults raise.

use std::ffi::{c_int, c_void};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::ptr;
use std::sync::OnceLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub signal: c_int,
    pub name: &'static str,
    pub meaning: &'static str,
}

const fn fault(signal: c_int, name: &'static str, meaning: &'static str) -> Fault {
    Fault { signal, name, meaning }
}

pub const BAD_ADDRESS: Fault = fault(libc::SIGSEGV, "SIGSEGV", "segmentation fault");
pub const ABORT: Fault = fault(libc::SIGABRT, "SIGABRT", "abort");
const ALL: [Fault; 6] = [
    BAD_ADDRESS,
    fault(libc::SIGBUS, "SIGBUS", "bus error"),
    fault(libc::SIGILL, "SIGILL", "illegal instruction"),
    fault(libc::SIGFPE, "SIGFPE", "arithmetic fault"),
    fault(libc::SIGTRAP, "SIGTRAP", "trap"),
    ABORT,
];
/// What a process's limits raise, and [`end_within`].
const LIMITS: [c_int; 4] = [libc::SIGALRM, libc::SIGSYS, libc::SIGXCPU, libc::SIGXFSZ];
/// Room for resolving a backtrace.
const SIGNAL_STACK_BYTES: usize = 1 << 20;

impl Fault {
    pub fn of_signal(signal: c_int) -> Option<Self> {
        ALL.into_iter().find(|fault| fault.signal == signal)
    }
}

/// Whether a process was ended from outside.
pub fn was_killed(status: ExitStatus) -> bool {
    status.signal().is_some_and(|signal| Fault::of_signal(signal).is_none() && !LIMITS.contains(&signal))
}

/// Has the process call `last_word` with the address of its first fault, and then die of that. Only this thread
/// gets a spare stack for it. The driver's library never does this.
pub fn report_with(last_word: fn(Fault, usize)) {
    static LAST_WORD: OnceLock<fn(Fault, usize)> = OnceLock::new();
    extern "C" fn on_signal(signal: c_int, details: &libc::siginfo_t, _: *mut c_void) {
        if let (Some(last_word), Some(fault)) = (LAST_WORD.get(), Fault::of_signal(signal)) {
            // SAFETY: any bits are an address.
            last_word(fault, unsafe { details.si_addr() }.addr());
        }
        super::signals::die_of(signal)
    }
    LAST_WORD.get_or_init(|| last_word);
    let memory = Vec::<u8>::with_capacity(SIGNAL_STACK_BYTES).leak().as_mut_ptr();
    let stack = libc::stack_t { ss_sp: memory.cast(), ss_flags: 0, ss_size: SIGNAL_STACK_BYTES };
    // SAFETY: the signal stack is never freed, all zeros is a valid `sigaction`, and the handler has the type that
    // the flags announce.
    unsafe {
        libc::sigaltstack(&stack, ptr::null_mut());
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESETHAND | libc::SA_NODEFER;
        ALL.iter().for_each(|fault| _ = libc::sigaction(fault.signal, &action, ptr::null_mut()));
    }
}

/// Ends the process if it is still there after that time.
pub fn end_within(seconds: u32) {
    // SAFETY: both calls take plain values.
    unsafe {
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
        libc::alarm(seconds);
    }
}
