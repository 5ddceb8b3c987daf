//! `bulkhead run`, with this test's own executable as the application.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use bulkhead_testkit::{Device, built_file, output_of};
use serde_json::{Value, json};

const IS_APPLICATION: &str = "TESTKIT_APPLICATION";

fn bulkhead_run(options: &[&str]) -> Command {
    built_file("libbulkhead.so");
    let mut command = Command::new(env!("CARGO_BIN_EXE_bulkhead"));
    command.arg("run").args(options).arg("--").env("OCL_ICD_VENDORS", "/nowhere");
    command
}

/// Runs the calling test again as the command's last words, where `application` is all that it does.
fn as_application(mut command: Command, code: i32, application: impl FnOnce(&Device)) -> Output {
    if env::var_os(IS_APPLICATION).is_some() {
        application(&Device::open());
        std::process::exit(code);
    }
    command.arg(env::current_exe().unwrap()).env(IS_APPLICATION, "1");
    command.args(["--exact", std::thread::current().name().unwrap()]).output().unwrap()
}

fn under_run(options: &[&str], application: impl FnOnce(&Device)) -> Output {
    let output = as_application(bulkhead_run(options), 7, application);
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
fn the_loader_is_given_the_library_once_and_also_where_there_is_no_cache() {
    let (cache, library) = (tempfile::tempdir().unwrap(), built_file("libbulkhead.so"));
    let named = |cache: &Path, script| {
        let mut command = bulkhead_run(&[]);
        command
            .args(["sh", "-c", script])
            .env("BULKHEAD_CACHE_DIR", cache)
            .env("OCL_ICD_FILENAMES", "other.so");
        String::from_utf8(command.output().unwrap().stdout).unwrap()
    };
    let expected = format!("{}\n", library.display());
    assert_eq!(named(cache.path(), r#"cat "$OCL_ICD_VENDORS"*; printf "$OCL_ICD_FILENAMES""#), expected);
    assert_eq!(named(Path::new("/dev/null"), r#"echo "$OCL_ICD_VENDORS""#), expected);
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

#[test]
fn a_checked_application_is_told_of_its_bug_and_lives() {
    let output = under_run(&["--check"], |device| {
        let program = device.build("kernel void poke(global int *v) { v[1 << 30] = 1; }", "").unwrap();
        program.launch("poke", &[1], &[], &[&device.buffer(&[0])]).unwrap_err();
    });
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(
        report.starts_with("bulkhead: check: program.cl:1: kernel 'poke': out-of-bounds write"),
        "{report}"
    );
}

fn errors(output: &Output) -> &str {
    str::from_utf8(&output.stderr).unwrap()
}

/// Launches a sound kernel, and then one that writes where no memory can be.
fn write_wildly(device: &Device) {
    let source = "kernel void fine(global int *v) { *v = 1; }
        kernel void wild(global int *v) { v[(long)*v << 58] = 1; }";
    let (program, values) = (device.build(source, "").unwrap(), device.buffer(&[0]));
    program.launch("fine", &[1], &[], &[&values]).unwrap();
    _ = program.launch("wild", &[1], &[], &[&values]);
}

/// The application is a shell's child, and leaves no core file.
fn through_shell(options: &[&str], script: &str) -> Command {
    let mut command = bulkhead_run(options);
    command.args(["sh", "-c", &format!("ulimit -c 0; {script}"), "sh"]);
    command
}

#[test]
fn a_report_fails_a_checked_run_and_is_counted_over_all_processes() {
    let output = as_application(through_shell(&["--check"], r#""$@"; "$@""#), 0, write_wildly);
    assert_eq!(output.status.code(), Some(1));
    assert!(
        errors(&output).ends_with("bulkhead: checked 4 launches: 2 reports in 2 of them\n"),
        "{output:?}"
    );
}

#[test]
fn a_clean_checked_run_says_so_and_succeeds() {
    let output = as_application(bulkhead_run(&["--check=all"]), 0, |device| {
        device.build("kernel void k() {}", "").unwrap().launch("k", &[1], &[], &[]).unwrap();
    });
    assert_eq!((output.status.code(), errors(&output)), (Some(0), "bulkhead: checked 1 launch: no faults\n"));
    let idle = bulkhead_run(&["--check"]).arg("true").output().unwrap();
    assert!(idle.status.success() && errors(&idle).contains("nothing was checked"), "{idle:?}");
}

#[test]
fn the_kernel_that_crashes_is_named() {
    let directory = tempfile::tempdir().unwrap();
    let trace = directory.path().join("trace.json");
    for (options, script, ending) in [
        (&[][..], r#"exec "$@""#, (None, Some(libc::SIGSEGV))),
        (&["--trace", trace.to_str().unwrap()], r#"exec "$@""#, (Some(128 + libc::SIGSEGV), None)),
        (&[], r#""$@" || exit 2"#, (Some(2), None)),
    ] {
        let output = as_application(through_shell(options, script), 0, write_wildly);
        assert_eq!((output.status.code(), output.status.signal()), ending, "{output:?}");
        let said = errors(&output);
        assert!(said.contains("while kernel 'wild' was running") && said.contains("run --check"), "{said}");
    }
}

#[test]
fn a_crash_outside_a_kernel_is_not_blamed_on_one() {
    let output = as_application(through_shell(&[], r#"exec "$@""#), 0, |device| {
        device.build("kernel void done() {}", "").unwrap().launch("done", &[1], &[], &[]).unwrap();
        std::process::abort();
    });
    assert!(
        errors(&output).contains("(SIGABRT) outside any kernel; the last to run was 'done'"),
        "{output:?}"
    );
    assert_eq!(errors(&through_shell(&[], "kill -SEGV $$").output().unwrap()), "");
}

#[test]
fn killing_the_command_ends_the_application() {
    // The output is complete only once the application has closed it.
    let output = through_shell(&[], "kill -KILL $PPID; sleep 5 >&- 2>&-; echo alive").output().unwrap();
    assert_eq!((output.status.signal(), &output.stdout[..]), (Some(libc::SIGKILL), &b""[..]));
}

/// Eleven bytes, which would end a JSON string and clear a terminal.
const ODD_NAME: &str = "\"},\\\n\x1b[2J<>";

fn empty_kernel_with_the_odd_name() -> Vec<u8> {
    // The header, two capabilities, the memory model and the start of the entry point.
    let before: [u32; _] =
        [0x0723_0203, 0x1_0000, 0, 5, 0, 0x2_0011, 4, 0x2_0011, 6, 0x3_000e, 2, 2, 0x6_000f, 6, 1];
    // Two types, then a function of one block.
    let after: [u32; _] =
        [0x2_0013, 2, 0x3_0021, 3, 2, 0x5_0036, 2, 1, 0, 3, 0x2_00f8, 4, 0x1_00fd, 0x1_0038];
    let bytes = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    [bytes(&before), format!("{ODD_NAME}\0").into(), bytes(&after)].concat()
}

#[test]
fn a_trace_holds_builds_cache_hits_transfers_and_launches() {
    let source = "kernel void slow(global uint *v) { for (int i = 0; i < 1000; i++) *v = *v * *v + i; }";
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("trace.json");
    fs::write(&path, "an old trace").unwrap();
    let output = under_run(&["--trace", path.to_str().unwrap()], |device| {
        let (values, _first) = (device.buffer(&[3u32; 5]), device.build(source, "").unwrap());
        let program = device.build(source, "").unwrap();
        program.launch("slow", &[1], &[1], &[&values]).unwrap();
        let odd = device.build_il(&empty_kernel_with_the_odd_name(), "").unwrap();
        (0..2).for_each(|_| odd.launch(ODD_NAME, &[1], &[1], &[]).unwrap());
        values.read();
    });

    let trace: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    assert!(
        events.iter().all(|event| event["ph"] == "X" && event["ts"].is_number() && event["dur"].is_number())
    );
    let details =
        |name: &str| Vec::from_iter(events.iter().filter(|at| at["name"] == name).map(|at| &at["args"]));
    assert_eq!(details(ODD_NAME), [&json!({ "global size": [1], "local size": [1] }); 2]);
    assert_eq!(details("read buffer"), [&json!({ "bytes": 20 })]);
    assert_eq!(details("build program")[1], &json!({ "cached": true }));
    assert!(!details("cache hit").is_empty() && details("code for slow").len() == 1);

    let summary = String::from_utf8(output.stderr).unwrap();
    let names = Vec::from_iter(summary.lines().skip(1).take(2).filter_map(|line| line.rsplit(' ').next()));
    let escaped = ODD_NAME.escape_debug().to_string();
    assert!(names.contains(&"slow") && names.contains(&escaped.as_str()), "{summary}");
}

#[test]
fn a_signal_reaches_a_traced_application_and_the_trace_is_still_written() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("trace.json");
    let mut command = bulkhead_run(&["--trace", path.to_str().unwrap()]);
    let script = "echo started; while :; do sleep 0.1; kill $PPID; done";
    let mut run =
        command.args(["sh", "-c", script]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    assert_eq!(BufReader::new(run.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "started");
    assert_eq!(run.wait().unwrap().code(), Some(128 + 15));
    assert_eq!(
        serde_json::from_slice::<Value>(&fs::read(&path).unwrap()).unwrap(),
        json!({ "traceEvents": [] })
    );
}

#[test]
fn a_trace_does_not_replace_a_program() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("application");
    for (content, code) in [("#!/bin/sh", 2), (r#"{"traceEvents":[{}]}"#, 0)] {
        fs::write(&path, content).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        let output = bulkhead_run(&["--trace", path.to_str().unwrap()]).arg("true").output().unwrap();
        assert_eq!(output.status.code(), Some(code));
        assert_eq!(fs::read_to_string(&path).unwrap() == content, code != 0);
    }
}

#[test]
fn a_trace_that_the_driver_cannot_write_gets_one_complaint() {
    let body = || assert_eq!([1, 2].map(|value| Device::open().buffer(&[value]).read()), [[1], [2]]);
    output_of(&[("BULKHEAD_TRACE", "/no/such/trace")], body, |printed| {
        assert_eq!(printed.stderr.matches("cannot trace to /no/such/trace").count(), 1);
    });
}

#[test]
fn a_run_that_cannot_begin_leaves_files_as_they_were() {
    let directory = tempfile::tempdir().unwrap();
    let [old, new, lost] = ["old", "new", "no/such"].map(|name| directory.path().join(name));
    fs::write(&old, "an old trace").unwrap();
    for (path, program, code) in
        [(&old, "/no/such/program", 127), (&new, "/no/such/program", 127), (&lost, "echo", 1)]
    {
        let output = bulkhead_run(&["--trace", path.to_str().unwrap()]).arg(program).output().unwrap();
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(code), &b""[..]));
    }
    assert!(fs::read(&old).unwrap() == b"an old trace" && !new.exists());
}

#[test]
fn applications_that_would_pass_the_driver_over_are_invited_unless_the_user_has_chosen() {
    let mut command = bulkhead_run(&[]);
    command.args(["printenv", "OPENCV_OPENCL_DEVICE", "AF_OPENCL_CPU_OFFLOAD"]);
    let output =
        command.env_remove("OPENCV_OPENCL_DEVICE").env("AF_OPENCL_CPU_OFFLOAD", "1").output().unwrap();
    assert_eq!(output.stdout, b"::0\n1\n");
}

#[test]
fn the_cpu_is_a_gpu_only_on_request() {
    let listed = |options| {
        let mut command = bulkhead_run(options);
        command.args([env!("CARGO_BIN_EXE_bulkhead"), "doctor"]).env("BULKHEAD_DEVICES", "cpu");
        String::from_utf8(command.output().unwrap().stdout).unwrap()
    };
    let [truthful, disguised] = [&[][..], &["--cpu-as-gpu"]].map(listed);
    assert!(truthful.contains("(CPU") && !truthful.contains("(GPU"), "{truthful}");
    assert!(disguised.contains("(GPU") && !disguised.contains("(CPU"), "{disguised}");
}
