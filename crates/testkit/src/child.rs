//! Runs part of a test in a process of its own, because the driver reads its settings only once.
//!
//! The child runs the same test from its start, passes over the earlier calls of these functions, runs the
//! body that it was started for, and exits. So do little before the call, and make it on the test's thread.

use std::cell::Cell;
use std::process::{self, Command, Stdio};
use std::{env, thread};

/// Which call a child was started for.
const CALL: &str = "TESTKIT_CALL";
const BEGIN: &str = "--- the child's part begins ---\n";
/// Neither the test harness nor a driver exits with this.
const FINISHED: i32 = 77;

/// What a body and the driver wrote.
#[derive(Debug)]
pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

pub(crate) fn is_child() -> bool {
    env::var_os(CALL).is_some()
}

/// A command that starts the running program again, under the emulator in `TESTKIT_RUNNER` if there is one.
pub fn this_program() -> Command {
    crate::install();
    let mut words = env::var_os("TESTKIT_RUNNER").into_iter().chain(env::current_exe().map(Into::into));
    let mut command = Command::new(words.next().expect("the test's own path"));
    command.args(words);
    command
}

/// A command that runs the calling test again.
pub fn this_test() -> Command {
    let mut command = this_program();
    command.args(["--exact", thread::current().name().expect("a test's thread"), "--nocapture"]);
    command
}

/// Runs `body` in a child with these environment variables, then gives its output to `check`.
#[track_caller]
pub fn output_of(variables: &[(&str, &str)], body: impl FnOnce(), check: impl FnOnce(Printed)) {
    thread_local!(static CALLS: Cell<u32> = const { Cell::new(0) });
    let call = CALLS.replace(CALLS.get() + 1).to_string();
    if let Ok(wanted) = env::var(CALL) {
        if wanted == call {
            print!("{BEGIN}");
            body();
            process::exit(FINISHED);
        }
        return;
    }
    let mut child = this_test();
    child.env(CALL, call).envs(variables.iter().copied()).stdin(Stdio::null());
    let output = child.output().expect("a child process");
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let status = output.status;
    assert!(status.code() == Some(FINISHED), "with {variables:?}, {status}\n{stdout}\n{stderr}");
    let (_, stdout) = stdout.split_once(BEGIN).unwrap_or_default();
    check(Printed { stdout: stdout.into(), stderr: stderr.into() });
}

/// Runs `body` in a child with these environment variables.
#[track_caller]
pub fn in_child(variables: &[(&str, &str)], body: impl FnOnce()) {
    output_of(variables, body, |printed| print!("{}{}", printed.stdout, printed.stderr));
}
