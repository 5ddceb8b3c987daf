//! A dying worker's last word on standard error: the cause, the stage and a backtrace.

use std::any::Any;
use std::backtrace::Backtrace;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use bulkhead_llvm::sys::error_handling::LLVMInstallFatalErrorHandler;

const SIGNALS: [(c_int, &str); 6] = [
    (libc::SIGSEGV, "segmentation fault"),
    (libc::SIGBUS, "bus error"),
    (libc::SIGILL, "illegal instruction"),
    (libc::SIGFPE, "arithmetic fault"),
    (libc::SIGTRAP, "trap"),
    (libc::SIGABRT, "abort"),
];
/// Room for resolving a backtrace.
const SIGNAL_STACK_BYTES: usize = 1 << 20;
/// A fault this close to the end of the stack is an overflow.
const OVERFLOW_MARGIN: usize = 1 << 20;
/// A backtrace allocates, so it can deadlock when the crash was inside the allocator.
const BACKTRACE_SECONDS: u32 = 3;

static STACK_END: AtomicUsize = AtomicUsize::new(0);
static STAGE: Mutex<String> = Mutex::new(String::new());

pub fn note_stage(name: &str) {
    if let Ok(mut stage) = STAGE.lock() {
        name.clone_into(&mut stage);
    }
}

pub fn describe_panic(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    format!("the compiler panicked: {}", text.unwrap_or("no message"))
}

/// Call this first on the thread that runs jobs.
pub fn guard_this_thread(stack_bytes: usize) {
    let marker = 0u8;
    STACK_END.store((&raw const marker).addr().saturating_sub(stack_bytes), Ordering::Relaxed);
    let memory = Vec::<u8>::with_capacity(SIGNAL_STACK_BYTES).leak().as_mut_ptr();
    let stack = libc::stack_t { ss_sp: memory.cast(), ss_flags: 0, ss_size: SIGNAL_STACK_BYTES };
    // SAFETY: the signal stack is never freed, all zeros is a valid `sigaction`, and the handlers have the
    // types that `SA_SIGINFO` and LLVM ask for.
    unsafe {
        libc::sigaltstack(&stack, ptr::null_mut());
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESETHAND | libc::SA_NODEFER;
        for (signal, _) in SIGNALS {
            libc::sigaction(signal, &action, ptr::null_mut());
        }
        LLVMInstallFatalErrorHandler(Some(on_fatal_error));
    }
}

extern "C" fn on_signal(signal: c_int, details: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes the details of the signal.
    let address = unsafe { (*details).si_addr() }.addr();
    let overflow =
        signal == libc::SIGSEGV && address.abs_diff(STACK_END.load(Ordering::Relaxed)) < OVERFLOW_MARGIN;
    if overflow {
        last_word(&[b"stack overflow: the program nests too deeply"]);
    } else {
        let name = SIGNALS.iter().find(|(known, _)| *known == signal).map_or("signal", |(_, name)| name);
        last_word(&[name.as_bytes()]);
        backtrace();
    }
    die_of(signal)
}

extern "C" fn on_fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a C string.
    last_word(&[b"LLVM gave up: ", unsafe { CStr::from_ptr(reason) }.to_bytes().trim_ascii_end()]);
    backtrace();
    die_of(libc::SIGABRT)
}

fn last_word(cause: &[&[u8]]) {
    say(b"bulkhead-compiler: ");
    cause.iter().for_each(|part| say(part));
    if let Ok(stage) = STAGE.try_lock() {
        [b" (in stage ", stage.as_bytes(), b")"].into_iter().for_each(say);
    }
    say(b"\n");
}

fn backtrace() {
    // SAFETY: both calls take plain values.
    unsafe {
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
        libc::alarm(BACKTRACE_SECONDS);
    }
    let frames = Backtrace::force_capture().to_string();
    let innermost: String = frames.split_inclusive('\n').take(64).collect();
    say(innermost.as_bytes());
}

/// Takes no lock and allocates nothing.
fn say(text: &[u8]) {
    // SAFETY: `text` is readable for its length.
    unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
}

fn die_of(signal: c_int) -> ! {
    // SAFETY: all these calls take plain values.
    unsafe {
        // A system that pipes core dumps to a collector ignores the limit on their size.
        libc::prctl(libc::PR_SET_DUMPABLE, 0);
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
        libc::_exit(128 + signal)
    }
}
