//! A launch gives the same bits whichever variant runs it.

use std::path::Path;
use std::{env, fs, process, thread};

use bulkhead_testkit::{Device, for_each_isa, isas, output_of};

/// `x` is the item's own number, and the arguments are `seven`, `one` and `zero`.
const EXPRESSIONS: &[&str] = &[
    "x / seven * 3 + x",
    "x * seven + x * (seven + 4) - x / 3",
    "(x + 1e6f * seven) - 7e6f",
    "x * one + 0.1f * seven * x",
    "x * zero * -1",
    "series(x, seven)",
    "x / sqrt((float)seven) + rsqrt((float)seven) + (float)rsqrt((double)seven)",
    "pow(x, (float)(one + one)) + exp((float)seven) + native_recip((float)seven)",
    "1e-20f * seven * 1e-20f",
    "as_float(i + 1) * one",
    "fmax((float)zero, -0.0f * x)",
    "fmin(-0.0f * x, (float)zero)",
    "as_float((int)(seven * 1e10f))",
    "as_float(convert_uint(seven * -1e3f) ^ (uint)(seven * 1e12))",
    "(uchar)(seven * 100.0f) + convert_short(seven * 1e4f) + (char)(x * 1e3f)",
    "(long)(seven * 1e30f) + convert_ulong_rte(seven * -1e10)",
    "((float4)(x, 2, 3, 4))[seven]",
    "i << seven * 5",
    "i / zero + i % zero",
];
const ITEMS: usize = 4096;

fn files_under(path: &Path) -> usize {
    path.read_dir().map_or(1, |entries| entries.flatten().map(|entry| files_under(&entry.path())).sum())
}

fn is_being_tuned() -> bool {
    let mut threads = fs::read_dir("/proc/self/task").unwrap().flatten();
    threads.any(|thread| fs::read(thread.path().join("comm")).is_ok_and(|name| name == b"bulkhead-tune\n"))
}

fn compare_cold_and_hot(options: &str) {
    let stores = (0..).zip(EXPRESSIONS).map(|(row, text)| format!("out[{row} * {ITEMS} + i] = {text};\n"));
    let source = format!(
        "float series(float x, int n) {{ float s = 0; for (int j = 1; j <= n; j++) s += x / j * x; return s; }}
        kernel void k(global float *out, global const float *in, int seven, int one, int zero) {{
            int i = get_global_id(0); float x = in[i]; {}
            for (int j = 0; j < 300 * seven; j++) x = x * x - 1;
            out[{} * {ITEMS} + i] = x; }}",
        String::from_iter(stores),
        EXPRESSIONS.len()
    );
    let device = Device::open();
    let program = device.build(source, options).unwrap();
    let input = device.buffer(&Vec::from_iter((1..=ITEMS).map(|i| i as f32 / 4099.0)));
    let out = device.buffer(&vec![0u32; (EXPRESSIONS.len() + 1) * ITEMS]);
    let launch = || program.launch("k", &[ITEMS], &[], &[&out, &input, &7, &1, &0]).unwrap();
    let entries = || files_under(env::var("BULKHEAD_CACHE_DIR").unwrap().as_ref());
    launch();
    let (cold, before) = (out.read(), entries());
    assert!((0..200_000).any(|_| {
        launch();
        entries() > before
    }));
    while is_being_tuned() {
        thread::yield_now();
    }
    launch();
    let hot = out.read();
    let differs = |row: &usize| cold[row * ITEMS..][..ITEMS] != hot[row * ITEMS..][..ITEMS];
    let changed = Vec::from_iter((0..=EXPRESSIONS.len()).filter(differs).map(|row| EXPRESSIONS.get(row)));
    assert!(changed.is_empty(), "with {options:?}, these changed: {changed:#?}");
}

#[test]
fn a_variant_that_knows_the_arguments_gives_the_same_bits() {
    let cache = format!("{}/repeatable-{}", env!("CARGO_TARGET_TMPDIR"), process::id());
    for isa in isas() {
        for options in ["", "-cl-fast-relaxed-math", "-cl-mad-enable -cl-denorms-are-zero"] {
            let variables = [("BULKHEAD_ISA", isa), ("BULKHEAD_CACHE", "1"), ("BULKHEAD_CACHE_DIR", &cache)];
            output_of(&variables, || compare_cold_and_hot(options), |_| fs::remove_dir_all(&cache).unwrap());
        }
    }
}

#[test]
fn conversions_that_are_in_range_are_exact_up_to_its_ends() {
    let source = "kernel void k(global long *out, global const double *in) {
        double x = in[get_global_id(0)];
        out += 6 * get_global_id(0);
        out[0] = (int)-x, out[1] = (uint)(2 * x - 1), out[2] = (uint)(float)x, out[3] = (ulong)(x * 0x1p32) >> 32;
        out[4] = (long)(x * -0x1p32), out[5] = (ushort)(float)(x / 32769);
    }";
    for_each_isa(|| {
        let device = Device::open();
        let numbers = [0.75, 1.5, 1e9, 2147483520.0, 2147483647.5, 2147483648.0];
        let out = device.buffer(&[0i64; 36]);
        device.build(source, "").unwrap().launch("k", &[6], &[], &[&out, &device.buffer(&numbers)]).unwrap();
        let expected = |x: f64| {
            let scaled = x * 2f64.powi(32);
            [
                -x as i64,
                (2.0 * x - 1.0) as i64,
                x as f32 as i64,
                x as i64,
                -scaled as i64,
                (x / 32769.0) as f32 as i64,
            ]
        };
        assert_eq!(out.read(), numbers.map(expected).concat());
    });
}

#[test]
fn a_relaxed_division_by_infinity_gives_zero() {
    let source = "kernel void k(global int *o) {
        int i = get_global_id(0); o[i] = 10 / (1 + exp(150.0f - 100 * o[i])) + 0.5f; }";
    for_each_isa(|| {
        let device = Device::open();
        let out = device.buffer(&Vec::from_iter(0..16));
        device.build(source, "-cl-fast-relaxed-math").unwrap().launch("k", &[16], &[8], &[&out]).unwrap();
        assert_eq!(out.read(), Vec::from_iter((0..16).map(|i| if i < 2 { 0 } else { 10 })));
    });
}
