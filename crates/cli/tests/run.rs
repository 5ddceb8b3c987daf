//! `bulkhead run`, with this test's own executable as the application.

use std::env;
use std::process::{Command, Output};

use bulkhead_testkit::{Device, built_file};

const IS_APPLICATION: &str = "BULKHEAD_TEST_APPLICATION";

fn bulkhead_run(options: &[&str]) -> Command {
    built_file("libbulkhead.so");
    let mut command = Command::new(env!("CARGO_BIN_EXE_bulkhead"));
    command.arg("run").args(options).arg("--").env("OCL_ICD_VENDORS", "/nowhere");
    command
}

/// Runs the calling test again under the command, where `application` is all that it does.
fn under_run(options: &[&str], application: impl FnOnce(&Device)) -> Output {
    if env::var_os(IS_APPLICATION).is_some() {
        application(&Device::open());
        std::process::exit(7);
    }
    let mut command = bulkhead_run(options);
    command.arg(env::current_exe().unwrap()).env(IS_APPLICATION, "1");
    let output = command.args(["--exact", std::thread::current().name().unwrap()]).output().unwrap();
    assert_eq!(output.status.code(), Some(7), "{output:?}");
    output
}

#[test]
fn an_application_finds_the_driver_and_its_exit_code_is_kept() {
    let output = under_run(&[], |device| {
        let values = device.buffer(&[20]);
        let program = device.build("kernel void twice(global int *v) { *v *= 2; }", "").unwrap();
        program.launch("twice", &[1], &[], &[&values]).unwrap();
        assert_eq!(values.read(), [40]);
    });
    assert_eq!(output.stderr, b"");
}

#[test]
fn arguments_arrive_as_they_were_given() {
    let output = bulkhead_run(&[]).args(["printf", "[%s]", "--json", "$(a) b", "", "--"]).output().unwrap();
    assert_eq!(output.stdout, b"[--json][$(a) b][][--]");
}

#[test]
fn a_program_that_cannot_start_is_named() {
    for (program, code) in [("/no/such/program", 127), ("/", 126)] {
        let output = bulkhead_run(&[]).arg(program).output().unwrap();
        assert_eq!(output.status.code(), Some(code));
        assert!(String::from_utf8_lossy(&output.stderr).contains(&format!("cannot run {program}:")));
    }
}
