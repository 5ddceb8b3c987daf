//! The command as a user runs it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use bulkhead_testkit::{Device, built_file};
use serde_json::Value;

const ADD: &str = "#include \"step.h\"\nkernel void add(global int *v) { v[get_global_id(0)] += STEP; }\n";
const FAULT: &str = "BULKHEAD_INJECT_FAULT";

struct Shell(tempfile::TempDir);

struct Ran {
    code: i32,
    out: String,
    err: String,
}

impl Shell {
    /// The directory's name would be trouble in a script.
    fn new() -> Self {
        let shell = Self(tempfile::Builder::new().prefix("it's $(a) \"test\" ").tempdir().unwrap());
        fs::create_dir(shell.path("src")).unwrap();
        shell.write("src/add.cl", ADD);
        shell.write("src/step.h", "#ifndef STEP\n#define STEP 1\n#endif\n");
        shell
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::write(self.path(name), text).unwrap();
    }

    fn run_with(&self, variables: &[(&str, &str)], line: &str) -> Ran {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bulkhead"));
        command
            .env("BULKHEAD_COMPILER", built_file("bulkhead-compiler"))
            .env("BULKHEAD_CACHE_DIR", self.path("cache"));
        let output = command
            .args(line.split(' '))
            .envs(variables.iter().copied())
            .current_dir(&self.0)
            .output()
            .unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ran { code: output.status.code().unwrap(), out, err }
    }

    #[track_caller]
    fn check(&self, line: &str, code: i32, phrase: &str) {
        let ran = self.run_with(&[], line);
        let printed = if code == 0 { ran.out.clone() } else { format!("{}{}", ran.out, ran.err) };
        assert!(
            ran.code == code && printed.contains(phrase),
            "{line}: {}\n{}\n{}",
            ran.code,
            ran.out,
            ran.err
        );
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run_with(&[], &format!("--json {line}")).out).unwrap()
    }

    /// Builds with a fault, and moves the report to `bug.report`.
    fn provoke(&self, fault: &str, file: &str) {
        let ran = self.run_with(&[(FAULT, fault)], &format!("build {file}"));
        assert_eq!(ran.code, 3, "{}", ran.err);
        let report = fs::read_dir(self.path("cache/reports")).unwrap().next().unwrap().unwrap();
        fs::rename(report.path(), self.path("bug.report")).unwrap();
    }
}

#[test]
fn a_binary_built_offline_runs_on_the_driver() {
    let shell = Shell::new();
    shell.check("build src/add.cl -D STEP=5 -o add.bin", 0, "add: width");
    shell.check("verify add.bin", 0, "valid program binary");
    let device = Device::open();
    let values = device.buffer(&[1, 2]);
    let program = device.build_binary(&fs::read(shell.path("add.bin")).unwrap(), "").unwrap();
    program.launch("add", &[2], &[], &[&values]).unwrap();
    assert_eq!(values.read(), [6, 7]);
}

#[test]
fn a_binary_for_a_target_holds_its_code_and_keeps_that_of_others() {
    let shell = Shell::new();
    let without_compiler = |line| shell.run_with(&[("BULKHEAD_COMPILER", "/no/such/compiler")], line);
    shell.check("build src/add.cl --target aarch64 -o arm.bin", 0, "add: width 4");
    assert!(without_compiler("build arm.bin --target avx2").err.contains("holds no avx2 code for add"));
    shell.check("build arm.bin --target sse4.2 -o both.bin", 0, "");
    for line in ["build both.bin --target aarch64 --generic", "build both.bin --target avx2"] {
        assert!(without_compiler(line).out.starts_with("add: width 4"), "{line}");
    }
}

#[test]
fn every_stage_can_be_emitted_for_every_target() {
    let shell = Shell::new();
    for stage in shell.run_with(&[], "build src/add.cl --emit stages").out.lines() {
        shell.check(&format!("build src/add.cl --emit {stage}"), 0, "");
    }
    shell.check("build src/add.cl --emit ir", 0, "spir_kernel");
    for (target, register) in [("sse4.2", "xmm"), ("avx2", "ymm"), ("avx512", "zmm"), ("aarch64", ".4s")] {
        shell.check(&format!("build src/add.cl --emit asm --target {target} --local-size 64"), 0, register);
    }
    shell.check("build src/add.cl --emit object -o add.o", 0, "");
    assert!(fs::read(shell.path("add.o")).unwrap().starts_with(b"\x7fELF"));
}

#[test]
fn a_gather_is_explained_at_its_line() {
    let shell = Shell::new();
    let line = "int found = table[v[get_global_id(0)]];";
    shell.write(
        "k.cl",
        format!(
            "kernel void k(global int *v, global int *table) {{\n{line}\nv[get_global_id(0)] = found; }}"
        ),
    );
    shell.check("explain k.cl --target avx2", 0, line);
    let explained = shell.json("explain k.cl --target avx2");
    let is_it = |remark: &Value| {
        remark["file"] == "k.cl" && remark["line"] == 2 && remark["text"].as_str().unwrap().contains("gather")
    };
    assert!(explained["kernels"][0]["remarks"].as_array().unwrap().iter().any(is_it), "{explained}");
}

#[test]
fn each_of_several_files_is_explained_under_its_name_whatever_ends_its_lines() {
    let shell = Shell::new();
    let line = "v[get_global_id(0)] = table[v[get_global_id(0)]];";
    let source =
        |name, end| format!("kernel void {name}(global int *v, global int *table) {{{end}{line}{end}}}");
    shell.write("dos\\\"é.cl", format!("\u{feff}{}", source("dos", "\r\n")));
    shell.write("mac.cl", source("mac", "\r"));
    let ran = shell.run_with(&[], "explain dos\\\"é.cl mac.cl --target avx2");
    assert!(
        ran.out.contains("  dos\\\"é.cl:2: ") && ran.out.contains("  mac.cl:2: "),
        "{}{}",
        ran.out,
        ran.err
    );
    assert_eq!(ran.out.matches(line).count(), 2);
}

#[test]
fn several_files_are_linked() {
    let shell = Shell::new();
    shell.write("k.cl", "int f(void); kernel void k(global int *v) { *v = f(); }");
    shell.write("f.cl", "int f(void) { return 1; }");
    shell.check("build k.cl", 1, "'f'");
    assert_eq!(shell.json("build k.cl f.cl")["kernels"][0]["name"], "k");
}

#[test]
fn mistakes_get_their_exit_code_and_lose_nothing() {
    let shell = Shell::new();
    shell.write("bad.cl", "\nkernel void k(void) { oops; }");
    shell.check("build bad.cl", 1, "bad.cl:2:");
    shell.check("build src/add.cl bad.cl", 1, "bad.cl:2:");
    shell.write("a.out", b"\x7fELF\0\0\xff");
    shell.check("build a.out", 1, "a.out is not OpenCL C");
    assert_eq!(shell.json("build src/step.h")["log"], "warning: the program has no kernel\n");
    shell.check("run a.out", 127, "./a.out");
    shell.check("build absent.cl", 1, "absent.cl");
    shell.check("build src/add.cl --kernel sub", 1, "among: add");
    shell.check("build src/add.cl --options -bogus", 2, "'-bogus'");
    shell.check("build src/add.cl --emit nonsense", 2, "asm");
    shell.check("build src/add.cl --emit binary", 2, "--output");
    shell.check("build src/add.cl --local-size 0", 2, "positive");
    shell.check("build src/add.cl -o src/../src/add.cl", 2, "also an input");
    shell.check("replay src/add.cl", 1, "not a crash report");
    shell.check("verify src/add.cl", 1, "not SPIR");
    assert_eq!(fs::read_to_string(shell.path("src/add.cl")).unwrap(), ADD);
    let failed = shell.json("build bad.cl");
    assert!(failed["ok"] == false && failed["log"].as_str().unwrap().contains("oops"));
}

#[test]
fn modules_are_verified() {
    let shell = Shell::new();
    shell.check("build src/add.cl --emit bitcode -o add.bc", 0, "");
    shell.check("verify add.bc", 0, "valid SPIR");
    shell.write("half.bc", &fs::read(shell.path("add.bc")).unwrap()[..600]);
    shell.check("verify half.bc", 1, "error");
    shell.write("bad.spv", [3, 2, 0x23, 7, 0, 0, 1, 0]);
    shell.check("verify bad.spv", 1, "error");
}

#[test]
fn the_cache_is_counted_checked_and_cleared() {
    let shell = Shell::new();
    assert_eq!(shell.json("cache info")["entries"], 0);
    shell.check("build src/add.cl", 0, "");
    shell.check("cache verify", 0, "2 entries");
    let mut entries = fs::read_dir(shell.path("cache/kernels")).unwrap().map(|found| found.unwrap().path());
    fs::write(entries.find(|path| !path.ends_with("ledger")).unwrap(), "damage").unwrap();
    shell.check("cache verify", 1, "Damaged and removed");
    shell.check("cache clear", 0, "Removed 1 entry");
    assert_eq!(shell.json("cache info")["bytes"], 0);
}

#[test]
fn build_options_may_stand_by_themselves() {
    let shell = Shell::new();
    shell.write(
        "new.cl",
        "#if __OPENCL_C_VERSION__ != 300 || defined OLD\n#error old\n#endif\nkernel void k() {}",
    );
    shell.check("build new.cl -cl-std=CL3.0", 0, "k: width");
    shell.check("explain --cl-std=CL3.0 -Werror --options -DOLD -U OLD new.cl", 0, "k: width");
    shell.check("build new.cl --options -cl-std=CL3.0 -DOLD", 1, "error: old");
    shell.check("build new.cl -std=CL3.0", 2, "such as -cl-std=");
}

#[test]
fn a_wrong_word_gets_a_tip_that_helps_or_none() {
    let shell = Shell::new();
    shell.check("build src/add.cl --std=CL3.0", 2, "as in -cl-std=CL3.0");
    shell.check("build src/add.cl -o -", 2, "writes to standard output");
    shell.check("src/add.cl", 2, "`bulkhead build FILE`");
    shell.check("devices", 2, "`bulkhead doctor`");
    shell.check("run NAME=1 true", 127, "ahead of the command");
    let said = shell.run_with(&[], "run --chek true").err;
    assert!(said.contains("'--check'") && !said.contains("as a value"), "{said}");
}

#[test]
fn an_output_whose_name_promises_another_format_is_explained() {
    let shell = Shell::new();
    shell.check("build src/add.cl -o add.spv", 2, "clang --target=spirv64");
    shell.check("build src/add.cl --emit spirv -o add.spv", 2, "does not write it");
    assert!(!shell.path("add.spv").exists());
    shell.check("build src/add.cl --emit binary -o add.spv", 0, "add: width");
    let ran = shell.run_with(&[], "build src/add.cl -o add.ll");
    assert!(ran.code == 0 && ran.err.contains("add `--emit ir`"), "{}", ran.err);
}

#[test]
fn the_doctor_says_what_to_mend() {
    let shell = Shell::new();
    shell.check("doctor", 0, "builds a kernel");
    shell.check("doctor", 0, &format!("devices: {} (", Device::open().text_info(opencl_sys::CL_DEVICE_NAME)));
    for (variable, remedy) in [
        ("BULKHEAD_COMPILER", "beside the library"),
        ("OCL_ICD_VENDORS", "Set OCL_ICD_VENDORS"),
        ("BULKHEAD_ISA", "Correct or unset"),
        ("BULKHEAD_THREAD", "BULKHEAD_THREAD is not a setting (did you mean BULKHEAD_THREADS?)"),
        ("BULKHEAD_CACHE_DIRECTORY", "did you mean BULKHEAD_CACHE_DIR?"),
        ("bulkhaed_log", "did you mean BULKHEAD_LOG?"),
        ("BULKHEAD_COLOUR", "BULKHEAD_COLOUR is not a setting\n"),
    ] {
        let ran = shell.run_with(&[(variable, "/nowhere")], "doctor");
        assert!(ran.code == 1 && ran.out.contains(remedy), "{}", ran.out);
    }
}

#[test]
fn the_doctor_says_what_is_wrong_with_a_gpu() {
    let shell = Shell::new();
    let mocks = shell.path("mocks");
    bulkhead_testkit::build_mocks(&mocks, None);
    let examine = |modes| {
        let variables =
            [("LD_LIBRARY_PATH", mocks.to_str().unwrap()), ("BULKHEAD_GPU", "1"), ("MOCK_CUDA_MODES", modes)];
        shell.run_with(&variables, "doctor").out
    };
    let says = |out: String, lines: &[&str]| assert!(lines.iter().all(|line| out.contains(line)), "{out}");
    says(
        examine("02"),
        &["ok       GPU: Mock 0, for which", "warning  GPU: Mock 1 is set to prohibit", "--compute-mode"],
    );
    says(examine("30"), &["warning  GPU: making a context on Mock 0 failed", "another process"]);
    fs::remove_file(mocks.join("libnvidia-ptxjitcompiler.so.1")).unwrap();
    let out = examine("00");
    assert!(!out.contains("Mock"), "{out}");
    says(out, &["warning  GPU: NVIDIA's assembler", "LD_LIBRARY_PATH"]);
}

#[test]
fn run_passes_on_a_choice_of_devices() {
    let shell = Shell::new();
    shell.check("run --devices gpu1,cpu -- printenv BULKHEAD_DEVICES", 0, "gpu1,cpu");
    shell.check("run --devices fpga -- true", 2, "a list of cpu, gpu");
}

fn helpers(count: u32) -> String {
    let operation = |index| if index == count / 2 { "popcount" } else { "clz" };
    let helper =
        |index| format!("uint f{index}(uint v)\n{{\n    return {}(v) + v * {index};\n}}\n", operation(index));
    let calls: String = (0..count).map(|index| format!("    *v = f{index}(*v);\n")).collect();
    format!("{}kernel void k(global uint *v)\n{{\n{calls}}}\n", (0..count).map(helper).collect::<String>())
}

/// `REDUCE_FUNCTIONS=400` gives a program of 2,000 lines.
#[test]
fn a_report_is_replayed_and_reduced() {
    let shell = Shell::new();
    shell.write(
        "big.cl",
        helpers(std::env::var("REDUCE_FUNCTIONS").map_or(3, |count| count.parse().unwrap())),
    );
    shell.provoke("garbage@load,text=popcount", "big.cl");
    shell.check("replay bug.report", 3, "in the same way");
    for (line, directory, name) in [
        ("reduce bug.report", "bug.reduced", "0-program.cl"),
        ("reduce bug.report --ir -o ir", "ir", "module.ll"),
    ] {
        let reduced = shell.json(line);
        assert!(reduced["lines"].as_u64().is_some_and(|lines| lines < 30), "{reduced}");
        let text = fs::read_to_string(shell.path(directory).join(name)).unwrap();
        assert!(text.contains("popcount") && !text.contains("clz"), "{text}");
        shell.check(&format!("replay {directory}/reduced.report"), 3, "in the same way");
        shell.check(&format!("build {directory}/{name}"), 0, "k: ");
        shell.check(line, 1, "exists");
    }
}
