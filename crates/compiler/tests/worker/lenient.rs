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

#[test]
fn constants_and_math_functions_of_c_work() {
    check("", "o[i] = o[i] * 3.14159265358979323846L;", |i| (f64::from(i) * std::f64::consts::PI) as i32);
    let one = "acos asin atan cos cosh exp exp2 exp10 log log2 log10 sin sinh tan tanh asinh atanh cbrt erf erfc \
        expm1 ilogb lgamma log1p logb tgamma";
    let calls = one.split(' ').map(|name| (name, name, "x"));
    let two = "atan2 pow fdim hypot nextafter remainder".split(' ').map(|name| (name, name, "x, x + 1"));
    let renamed = [("powi", "pown", "x, i"), ("ldexp", "ldexp", "x, i"), ("scalbn", "ldexp", "x, i")];
    let mut body = String::from("float x = 0.05f * (i + 1), whole; o[i] = 0;\n");
    for (name, builtin, arguments) in calls.chain(two).chain(renamed) {
        let wide = arguments.replace('x', "(double)x");
        body += &format!("o[i] += __builtin_{name}f({arguments}) != {builtin}({arguments});\n");
        body += &format!("o[i] += __builtin_{name}({wide}) != {builtin}({wide});\n");
    }
    check("", &body, |_| 0);
    check("", "o[i] = __builtin_lroundf(i * 0.5f) + 100 * __builtin_llrint(i * 0.5);", |i| {
        (i + 1) / 2 + 100 * (f64::from(i) / 2.0).round_ties_even() as i32
    });
    check("", "float4 x = i; o[i] = all(__builtin_elementwise_tanh(x) == tanh(x));", |_| 1);
}

/// Earlier releases stored such a type for `long double`.
#[test]
fn numbers_of_128_bits_find_their_functions() {
    let text = r#"target triple = "spir64"
        define spir_kernel void @k(i32 addrspace(1)* %o) {
          %place = getelementptr i32, i32 addrspace(1)* %o, i64 3
          %three = load i32, i32 addrspace(1)* %place
          %wide = sitofp i32 %three to fp128
          %square = fmul fp128 %wide, %wide
          %nine = fptosi fp128 %square to i32
          store i32 %nine, i32 addrspace(1)* %o
          ret void
        }"#;
    let spir = crate::filter("clang-15 -x ir -target spir64 -w -emit-llvm -c - -o -", text.as_bytes());
    // Only a CPU has them, so this program is kept apart from those that a GPU has to accept.
    bulkhead_testkit::in_child(&[("TESTKIT_KEEP_PROGRAMS", env!("CARGO_TARGET_TMPDIR"))], || {
        let device = Device::open();
        assert_eq!(run(&device, &device.build_binary(&spir, "").unwrap())[0], 9);
    });
}

#[test]
fn what_could_not_be_launched_is_refused_with_its_line() {
    check_refusal("int exact(int);", "o[i] = exact(i);", "program.cl:3: error: undefined function 'exact'");
    check_refusal(
        "",
        "o[i] = __builtin_scalblnf(i, i);",
        "program.cl:3: error: undefined function 'scalblnf'",
    );
    check_refusal("", "o[i] = *(char *)__builtin_alloca(i);", "program.cl:3: error: 'k' has a private array");
    let words = "program.cl:3: error: 1073741824 bytes pass CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE";
    check_refusal("constant int big[1 << 28] = {1};", "o[i] = big[i];", words);
    compile(source(kernel("constant int most[1 << 22] = {1};", "o[i] = most[i];"), "")).module();
}

#[test]
fn a_kernel_may_be_inline() {
    check("inline", "o[i] += 3;", |i| i + 3);
    let device = Device::open();
    let program = device.build(kernel("inline", "o[i] += 3;"), "-cl-std=CLC++").unwrap();
    assert_eq!(run(&device, &program), Vec::from_iter(3..19));
}

#[test]
fn a_symbol_that_only_dead_code_uses_need_not_exist() {
    let shade = "int exact(int x); extern constant int fine[];
        int shade(int x, int mode) { return mode == 2 ? exact(x) + fine[x] : (mode + 1) * x; }";
    check(shade, "o[i] = shade(i, 0) + shade(i, 1);", |i| 3 * i);
    check_refusal(
        shade,
        "o[i] = shade(i, 0) + shade(i, o[0]);",
        "program.cl:2: error: undefined function 'exact'",
    );
    check_refusal("", r#"o[i] = __builtin_memcmp("a", "b", i & 1);"#, "undefined function 'memcmp'");
    check_refusal(shade, "int unset; o[i] = exact(unset);", "undefined function 'exact'");
}

#[test]
fn a_last_call_to_itself_is_a_loop() {
    let divisor = "int divisor(int a, int b) { return b ? divisor(b, a % b) : a; }";
    check(divisor, "o[i] = divisor(o[i] + 1, 12);", |i| {
        (1..=12).rfind(|d| 12 % d == 0 && (i + 1) % d == 0).unwrap()
    });
    check("int sum(int n) { if (n == 0) return 0; return n + sum(n - 1); }", "o[i] = sum(i);", |i| {
        i * (i + 1) / 2
    });
    let search = "int search(int *t, int low, int high, int x) {
            if (high - low < 2) return low;
            int middle = (low + high) / 2;
            if (t[middle] > x) return search(t, low, middle, x); else return search(t, middle, high, x); }";
    check(search, "int t[] = {0, 4, 8, 12}; o[i] = search(t, 0, 4, i);", |i| i / 4);
    let count = "void count(global int *p, int n) { int unset; if (n & 1) unset = 1; *p += unset; if (n) count(p, n - 1); }";
    check(count, "count(o + i, i);", |i| i + (i + 1) / 2);
    let tree = "int tree(int n) { return n < 2 ? n : tree(n - 1) + tree(n - 2); }";
    check_refusal(
        tree,
        "o[i] = tree(i);",
        "program.cl:1: error: recursion is not allowed in OpenCL: tree -> tree",
    );
}

#[test]
fn assembly_with_no_instruction_gives_back_its_operands() {
    check("", r#"int x = 5 * i; __asm__ volatile("" : "+r"(x) : : "memory"); o[i] = x;"#, |i| 5 * i);
    let several = r#"int x = i, y = 2, z; float f = 3;
        __asm__("" : "+r"(f), "+rm"(y), "=r"(z), "+m"(x) : "2"(7), "r"(i)); __asm__ volatile(""); o[i] = x + y * f * z;"#;
    check("", several, |i| i + 42);
    check_refusal(
        "",
        r#"__asm__("nop");"#,
        "program.cl:3: error: 'k' calls through a pointer or uses inline assembly",
    );
}
