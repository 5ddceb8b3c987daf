//! The worker, tested through its socket and through the whole driver.

mod assembled;
mod blocks;
mod client;
mod compiled;
mod components;
mod constants;
mod files;
mod front;
mod lenient;
mod pipes;
mod repeatable;
mod senseless;
mod server;
mod sycl;
mod unset;

use std::io::Write;
use std::process::{Command, Stdio};

/// Runs a command line of plain words as a filter.
fn filter(line: &str, input: &[u8]) -> Vec<u8> {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    let mut child = command.args(words).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect(line);
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{line} failed");
    output.stdout
}
