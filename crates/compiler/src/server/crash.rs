//! A dying worker's last word on standard error: the cause, the stage and a backtrace.

use std::any::Any;
use std::backtrace::Backtrace;
use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicUsize, Ordering};

use bulkhead_llvm::sys::error_handling::LLVMInstallFatalErrorHandler;
use bulkhead_os::faults::{self, Fault};
use bulkhead_os::signals;
use bulkhead_os::streams::write_error;
use bulkhead_os::sync::Mutex;

/// A fault this close to the end of the stack is an overflow.
const OVERFLOW_MARGIN: usize = 1 << 20;
/// A backtrace allocates, so it can deadlock when the crash was inside the allocator.
const BACKTRACE_SECONDS: u32 = 3;

static STACK_END: AtomicUsize = AtomicUsize::new(0);
static STAGE: Mutex<String> = Mutex::new(String::new());

pub fn note_stage(name: &str) {
    name.clone_into(&mut STAGE.lock());
}

pub fn describe_panic(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    format!("the compiler panicked: {}", text.unwrap_or("no message"))
}

/// Call this first on the thread that runs jobs.
pub fn guard_this_thread(stack_bytes: usize) {
    let marker = 0u8;
    STACK_END.store((&raw const marker).addr().saturating_sub(stack_bytes), Ordering::Relaxed);
    faults::report_with(on_fault);
    // SAFETY: the handler has the type that LLVM asks for.
    unsafe { LLVMInstallFatalErrorHandler(Some(on_fatal_error)) };
}

fn on_fault(fault: Fault, address: usize) {
    if fault == faults::BAD_ADDRESS && address.abs_diff(STACK_END.load(Ordering::Relaxed)) < OVERFLOW_MARGIN {
        last_word(&[b"stack overflow: the program nests too deeply"]);
    } else {
        last_word(&[fault.meaning.as_bytes()]);
        backtrace();
    }
}

extern "C" fn on_fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a C string.
    last_word(&[b"LLVM gave up: ", unsafe { CStr::from_ptr(reason) }.to_bytes().trim_ascii_end()]);
    backtrace();
    signals::die_of(faults::ABORT.signal)
}

fn last_word(cause: &[&[u8]]) {
    write_error(b"bulkhead-compiler: ");
    cause.iter().for_each(|part| write_error(part));
    if let Some(stage) = STAGE.try_lock() {
        [b" (in stage ", stage.as_bytes(), b")"].into_iter().for_each(write_error);
    }
    write_error(b"\n");
}

fn backtrace() {
    faults::end_within(BACKTRACE_SECONDS);
    let frames = Backtrace::force_capture().to_string();
    let innermost: String = frames.split_inclusive('\n').take(64).collect();
    write_error(innermost.as_bytes());
}
