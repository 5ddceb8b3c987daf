//! The standard streams. These take no lock of Rust's and allocate nothing, so they work in a forked child too.

use std::os::fd::BorrowedFd;

use rustix::io::{retry_on_intr, write};
use rustix::stdio;

fn write_all(stream: BorrowedFd<'_>, mut text: &[u8]) {
    while !text.is_empty()
        && let Ok(written @ 1..) = retry_on_intr(|| write(stream, text))
    {
        text = &text[written..];
    }
}

pub fn write_error(text: &[u8]) {
    write_all(stdio::stderr(), text);
}

/// What the application has printed so far comes first.
pub fn write_output(text: &[u8]) {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    if !text.is_empty() {
        // SAFETY: the standard stream stays a valid object even after it is closed.
        unsafe { libc::fflush(stdout) };
        write_all(stdio::stdout(), text);
    }
}
