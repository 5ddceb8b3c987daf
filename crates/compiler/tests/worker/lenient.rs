//! Source that the specification does not promise to build, but that has one meaning and builds elsewhere.

use std::fs;
use std::path::Path;

use bulkhead_testkit::{Device, Program};

use crate::client::{compile, source};

fn kernel(before: &str, body: &str) -> String {
    format!("{before}\nkernel void k(global int *o) {{ int i = get_global_id(0);\n{body}\n}}\n")
}

/// Runs 16 work-items in groups of 8, on a buffer that starts as their ids.
fn run(device: &Device, program: &Program) -> Vec<i32> {
    let out = device.buffer(&Vec::from_iter(0..16));
    program.launch("k", &[16], &[8], &[&out]).unwrap();
    out.read()
}

#[track_caller]
fn check(before: &str, body: &str, expected: fn(i32) -> i32) {
    let device = Device::open();
    let program = device.build(kernel(before, body), "").unwrap();
    assert_eq!(run(&device, &program), Vec::from_iter((0..16).map(expected)), "{body}");
}

#[track_caller]
fn check_refusal(before: &str, body: &str, words: &str) {
    let log = compile(source(kernel(before, body), "")).rejection();
    assert!(log.contains(words), "no {words:?} in:\n{log}");
}

#[test]
fn version_3_needs_no_option() {
    check("", "o[i] = sub_group_reduce_add(1) - get_sub_group_size();", |_| 0);
    check("const int STEP[] = {3, 4};", "o[i] = STEP[i & 1];", |i| 3 + i % 2);
    check("", "work_group_barrier(CLK_LOCAL_MEM_FENCE); o[i] = get_global_linear_id() + ctz(4);", |i| i + 2);
    check("void twice(int *p) { *p *= 2; }", "twice(o + i);", |i| 2 * i);
    check("", "half h = o[i]; o[i] = h * 2;", |i| 2 * i);
    let signature = compile(source(kernel("const int T[] = {3, 4};", "o[i] = T[i];"), "")).module().signature;
    assert!(signature.globals_bytes == 0 && signature.kernels[0].uniform_groups);
}

#[test]
fn version_1_2_stays_what_it_was() {
    check(
        "int ctz(int x) { return 5; }",
        "int pipe = 1; o[i] = __OPENCL_C_VERSION__ + ctz(i) + pipe;",
        |_| 126,
    );
    let text = kernel("", "o[i] = ctz(i);");
    assert!(compile(source(text, "-cl-std=CL1.2")).rejection().contains("'ctz'"));
    // Each log names the real mistake, and nothing that is only wrong in the other version.
    for (body, valid) in
        [("int pipe = 1; o[i] = pipe + typo;", "expected"), ("o[i] = ctz(i);\no[i] = typo;", "ctz")]
    {
        let log = compile(source(kernel("", body), "")).rejection();
        assert!(log.contains("'typo'") && !log.contains(valid), "{log}");
    }
}

#[test]
fn text_may_come_from_windows() {
    let utf16 = |text: &str, write: fn(u16) -> [u8; 2]| Vec::from_iter(text.encode_utf16().flat_map(write));
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("windows");
    fs::create_dir_all(folder.join("inc/sub")).unwrap();
    fs::write(folder.join("inc/sub/outer.h"), "#include \"inner.h\"\r\n").unwrap();
    fs::write(folder.join("inc/sub/inner.h"), utf16("\u{feff}#define STEP 3 // größe\r\n", u16::to_le_bytes))
        .unwrap();
    let text = kernel(r#"  # include "inc\sub\outer.h" // a\b"#, "o[i] += STEP + '\\0';");
    let marked = format!("\u{feff}{text}");
    let device = Device::open();
    for (number, form) in [
        text.clone().into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(&text, u16::to_le_bytes),
        [&b"#define N 4\n"[..], &utf16(&marked, u16::to_le_bytes), b"\0"].concat(),
        [text.as_bytes(), b"\0", &[0xcd; 11]].concat(),
        [text.as_bytes(), b"\0\n}\r"].concat(),
        [&b"int one(void) { return 1; }\n\0"[..], text.as_bytes(), b"\0\xfd\xfd\0\xab"].concat(),
    ]
    .iter()
    .enumerate()
    {
        let program = device.build(form, &format!("-I \"{}\"", folder.display())).unwrap();
        assert_eq!(run(&device, &program), Vec::from_iter(3..19), "form {number}");
    }
    check_refusal("kernel void first() {}\n\0", "o[i] = typo;", "'typo'");
}
