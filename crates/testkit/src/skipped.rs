//! Says what a test could not try on this machine.
//!
//! Rust's own harness cannot skip a test once it runs, nor a part of one. So each skip is printed, and is added to
//! the file that `TESTKIT_SKIPPED` names, from which `cargo xtask test` makes its last lines.

use std::env;
use std::fs::OpenOptions;
use std::io::{self, Write};

/// Records that `test` was not run on `lacked`, such as `avx512` or `a GPU`, for a harness that shows this itself.
pub fn record_skip(test: &str, lacked: &str) {
    let Some(path) = env::var_os("TESTKIT_SKIPPED") else { return };
    let mut list = OpenOptions::new().create(true).append(true).open(path).expect("a list of skipped tests");
    // One write, since other tests add to the list at the same time.
    list.write_all(format!("{lacked}\t{test}\n").as_bytes()).expect("room in the list of skipped tests");
}

/// Records and prints that the running test leaves out `lacked`.
pub fn skip_part(lacked: &str) {
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    record_skip(&test, lacked);
    // The harness does not capture this.
    _ = writeln!(io::stderr(), "skipped {test} on {lacked}, which this machine lacks");
}
