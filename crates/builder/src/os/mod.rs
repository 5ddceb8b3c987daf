//! The system calls that the standard library lacks. All of this crate's `unsafe` is here.

mod descriptor;
mod location;
mod process;

pub use descriptor::{Descriptor, wait_for};
pub use location::own_file;
pub use process::Process;

use std::io;

/// Turns the -1 of a failed call into its error.
fn checked<T: PartialOrd + Default>(result: T) -> io::Result<T> {
    if result < T::default() { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Takes no lock, so it also works in a forked child.
pub fn write_standard_error(bytes: &[u8]) {
    // SAFETY: the pointer and the length are those of one slice.
    unsafe { libc::write(libc::STDERR_FILENO, bytes.as_ptr().cast(), bytes.len()) };
}

/// Whether the program has more rights than the user who started it.
pub fn is_privileged() -> bool {
    // SAFETY: this only reads the auxiliary vector.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}
