//! `bulkhead bisect`, with shell scripts and with this test's own executable as the command.

use std::process::{Command, Output, Stdio};
use std::{env, fs, thread};

use bulkhead_testkit::{Device, built_file};
use serde_json::{Value, json};

const IS_APPLICATION: &str = "BULKHEAD_TEST_APPLICATION";
/// Defines a shell function that tells whether an optimisation is off.
const OFF: &str = r#"off() { case ",$BULKHEAD_DISABLE," in *",$1,"*) ;; *) return 1 ;; esac; };"#;

fn bisect(options: &[&str]) -> Command {
    built_file("libbulkhead.so");
    let mut command = Command::new(env!("CARGO_BIN_EXE_bulkhead"));
    command.arg("bisect").args(options).arg("--");
    command.env("OCL_ICD_VENDORS", "/nowhere").env_remove("BULKHEAD_DISABLE");
    command
}

fn on_script(options: &[&str], script: &str) -> Command {
    let mut command = bisect(options);
    command.args(["sh", "-c", &format!("{OFF} {script}")]);
    command
}

fn answer(command: &mut Command, code: i32) -> Value {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert_eq!(status.code(), Some(code), "{}", String::from_utf8_lossy(&stderr));
    serde_json::from_slice(&stdout).unwrap()
}

#[test]
fn the_optimisations_that_matter_are_named() {
    let output = on_script(&[], "echo noise; off tables && off tallies").output().unwrap();
    let [text, progress] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success() && text.contains("set BULKHEAD_DISABLE=tallies,tables\n"), "{text}");
    assert!(progress.starts_with("run 1, with nothing off: bad (exit code 1)\n"), "{progress}");
    assert!(!(text + &progress).contains("noise"));
}

#[test]
fn what_the_environment_switches_off_stays_off_and_a_crash_is_bad() {
    let mut command =
        on_script(&["--json", "--show-output"], "echo noise; off tables && off parts || kill -SEGV $$");
    let found = answer(command.env("BULKHEAD_DISABLE", "tables"), 0);
    assert_eq!([&found["optimisations"], &found["disable"]], [&json!(["parts"]), &json!("parts,tables")]);
    assert_eq!(found["runs"][0], json!({"disabled": [], "good": false, "ending": "signal 11"}));
}

#[test]
fn a_command_that_tells_nothing_is_an_error_that_says_why() {
    let folder = tempfile::tempdir().unwrap();
    for (script, verdict, words) in [
        ("true", "already-good", "good already"),
        ("exit 9", "always-bad", "even with all optimisations off (exit code 9)"),
        ("test -e ran || { touch ran; false; }", "unsteady", "both good and bad"),
    ] {
        let found = answer(on_script(&["--json"], script).current_dir(&folder), 1);
        assert_eq!([&found["verdict"], &found["ok"]], [&json!(verdict), &json!(false)]);
        assert!(found["log"].as_str().unwrap().contains(words), "{found}");
    }
    answer(bisect(&["--json"]).arg("/no/such/program"), 127);
    assert_eq!(on_script(&["--timeout", "0"], "true").output().unwrap().status.code(), Some(2));
}

/// The output ends only once every process that could write to it has.
#[test]
fn a_hang_is_bad_and_is_ended_with_all_that_it_started() {
    let script = "sleep 100000 & wait";
    let found = answer(&mut on_script(&["--json", "--show-output", "--timeout", "0.2"], script), 1);
    assert_eq!(found["runs"][0]["ending"], "timed out");
    assert!(found["log"].as_str().unwrap().contains("longer --timeout"), "{found}");

    let folder = tempfile::tempdir().unwrap();
    let mut command = on_script(&["--show-output"], "sleep 100000 & touch started; wait");
    let child = command.current_dir(&folder).stderr(Stdio::piped()).spawn().unwrap();
    while !fs::exists(folder.path().join("started")).unwrap() {
        thread::yield_now();
    }
    assert!(Command::new("sh").args(["-c", &format!("kill {}", child.id())]).status().unwrap().success());
    assert_eq!(child.wait_with_output().unwrap().status.code(), None);
}

/// The kernel has a race, and gives its author's result only if its work-items run one after the other.
#[test]
fn an_application_runs_on_the_driver_with_the_switches_in_force() {
    if env::var_os(IS_APPLICATION).is_some() {
        let device = Device::open();
        let source = "kernel void k(global int *v) { v[get_local_id(0) + 1] = v[get_local_id(0)] + 1; }";
        let values = device.buffer(&[0; 17]);
        device.build(source, "").unwrap().launch("k", &[16], &[16], &[&values]).unwrap();
        return assert_eq!(values.read()[16], 16);
    }
    let mut command = bisect(&["--json"]);
    command.arg(env::current_exe().unwrap()).args(["--exact", thread::current().name().unwrap()]);
    let found = answer(command.env(IS_APPLICATION, "1"), 0);
    assert!((1..=3).contains(&found["optimisations"].as_array().unwrap().len()), "{found}");
}
