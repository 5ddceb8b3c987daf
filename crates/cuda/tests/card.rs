//! What the GPU's code does in its own way. These need a card, and are counted as ignored without one.

use std::process::ExitCode;
use std::thread;

use bulkhead_testkit::{Device, Local, is_on_gpu, output_of, record_skip};
use libtest_mimic::{Arguments, Completion, Trial};

macro_rules! trials {
    ($($test:ident,)*) => { vec![$(trial(stringify!($test), $test)),*] };
}

fn main() -> ExitCode {
    let trials = trials![
        ids_are_right_in_short_groups_and_past_the_limits_of_a_grid,
        all_local_memory_can_be_used_beside_collectives,
        kernels_share_variables_and_the_pointers_between_them,
        printf_takes_strings_and_vectors_from_the_card,
        native_and_relaxed_functions_are_close_for_ordinary_arguments,
        quotients_by_constants_and_roots_keep_to_their_bounds,
        a_variant_that_knows_a_divisor_gives_the_same_quotient,
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn trial(name: &'static str, test: fn()) -> Trial {
    Trial::ignorable_test(name, move || {
        if !is_on_gpu() {
            record_skip(name, "a GPU");
            return Ok(Completion::ignored_with("it needs a GPU; `cargo xtask gpu` runs it"));
        }
        // A child process finds its test by the name of the thread.
        thread::Builder::new().name(name.into()).spawn(test)?.join().map_err(|_| "it panicked")?;
        Ok(Completion::Completed)
    })
}

fn ids_are_right_in_short_groups_and_past_the_limits_of_a_grid() {
    let device = Device::open();
    let source = "kernel void ids(global ulong4 *out) {
        out[get_global_linear_id()] = (ulong4)(get_global_id(0) - get_local_id(0), get_group_id(1),
                                               get_local_size(0), get_local_size(1));
    }";
    let (program, rows) = (device.build(source, "-cl-std=CL3.0").unwrap(), 2 * 70_000 + 1);
    let out = device.buffer(&vec![[0u64; 4]; 5 * rows]);
    program.kernel("ids").unwrap().set(&[&out]).unwrap().launch(&[1 << 40, 9], &[5, rows], &[3, 2]).unwrap();
    for (index, got) in (0..).zip(out.read()) {
        let (x, y) = (index % 5, index / 5);
        assert_eq!(got, [(1 << 40) + x / 3 * 3, y / 2, 3 - x / 3, 2 - y / 140_000], "at {x}, {y}");
    }
}

fn all_local_memory_can_be_used_beside_collectives() {
    let device = Device::open();
    let source = "kernel void sum(global int *out, local int *first, local int *second) {
        local int own[12000];
        int i = get_local_id(0);
        own[11 * i] = i, first[i % 2] = 1, second[i % 286] = 2;
        int before = work_group_scan_exclusive_add(i);
        out[i] = before + own[11 * (1023 - i)] + first[1] + second[285];
    }";
    let (program, out) = (device.build(source, "-cl-std=CL3.0").unwrap(), device.buffer(&[0; 1024]));
    program.launch("sum", &[1024], &[1024], &[&out, &Local(8), &Local(286 * 4)]).unwrap();
    assert!(out.read().into_iter().eq((0..1024).map(|i| i * (i - 1) / 2 + 1023 - i + 3)));
}

fn kernels_share_variables_and_the_pointers_between_them() {
    let device = Device::open();
    let source = "global int counts[2] = {5, 7};
        global int *global second = &counts[1];
        global int *constant both[] = {&counts[0], &counts[1]};
        kernel void step(void) { *second += 10; }
        kernel void tell(global int *out) { out[get_global_id(0)] = *both[get_global_id(0)]; }";
    let (program, out) = (device.build(source, "-cl-std=CL3.0").unwrap(), device.buffer(&[0; 2]));
    program.launch("step", &[1], &[], &[]).unwrap();
    program.launch("tell", &[2], &[], &[&out]).unwrap();
    assert_eq!(out.read(), [5, 17]);
}

fn printf_takes_strings_and_vectors_from_the_card() {
    let print = || {
        let device = Device::open();
        let source = r#"kernel void say(int n) { printf("100%% %-4s|%v2hlf|%ld\n", n ? "one" : "none", (float2)(n), 1L << 40); }"#;
        let program = device.build(source, "").unwrap();
        [0, 1].iter().for_each(|n| program.launch("say", &[1], &[], &[n]).unwrap());
    };
    output_of(&[], print, |printed| {
        let lines = ["none|0.000000,0.000000", "one |1.000000,1.000000"];
        assert_eq!(printed.stdout, lines.map(|line| format!("100% {line}|1099511627776\n")).concat());
    });
}

fn native_and_relaxed_functions_are_close_for_ordinary_arguments() {
    let device = Device::open();
    let values = |prefix: &str, options: &str| {
        let names = ["cos", "exp", "exp2", "exp10", "log", "log2", "log10", "rsqrt", "sin", "sqrt", "tan"];
        let calls = names.map(|name| format!("{prefix}{name}(x), ")).concat();
        let quotients =
            if prefix.is_empty() { "1 / x, 3 / x" } else { "native_recip(x), native_divide(3, x)" };
        let source = format!(
            "kernel void k(global float16 *out) {{
                float x = 0.01f + 0.01f * get_global_id(0);
                out[get_global_id(0)] = (float16)({calls} {quotients}, {prefix}powr(x, 1.5f), pow((float2)-x, (float2)(3, -4)));
            }}"
        );
        let out = device.buffer(&[f32::NAN; 16 * 140]);
        device.build(source, options).unwrap().launch("k", &[140], &[], &[&out]).unwrap();
        out.read()
    };
    let exact = values("", "");
    for coarse in [values("native_", ""), values("", "-cl-fast-relaxed-math")] {
        let is_close = |(coarse, exact): (f32, &f32)| (coarse - exact).abs() < 1e-5 * (1.0 + exact.abs());
        assert_eq!(coarse.into_iter().zip(&exact).position(|pair| !is_close(pair)), None);
    }
}

fn quotients_by_constants_and_roots_keep_to_their_bounds() {
    let device = Device::open();
    let source = "kernel void k(global float4 *v) {
        float4 x = v[get_global_id(0)];
        v[get_global_id(0)] = (float4)(x.lo / (float2)(3, -8), 5 / sqrt(x.hi));
    }";
    let numbers = (0..3000).map(|n| 3.0 * n as f32).chain([-0.0, 3e-30, 1e-40, f32::INFINITY]);
    let values = device.buffer(&Vec::from_iter(numbers.clone().map(|x| [x; 4])));
    device.build(source, "").unwrap().launch("k", &[3004], &[], &[&values]).unwrap();
    for (x, [third, eighth, _, by_root]) in numbers.zip(values.read()) {
        let apart = |got: f32, exact: f32| got.to_bits().abs_diff(exact.to_bits());
        assert!(apart(third, x / 3.0) <= u32::from(x.fract() != 0.0) && eighth == x / -8.0, "at {x}");
        assert!(apart(by_root, 5.0 / x.sqrt()) <= 4, "at {x}");
    }
}

fn a_variant_that_knows_a_divisor_gives_the_same_quotient() {
    let device = Device::open();
    let source = "kernel void k(global float *out, int n) {
        local int *none = 0;
        int i = get_global_id(0), *generic_none = none;
        out[i] = generic_none ? -1 : i / (float)n + exp(n / -500.0f) + 1000 * rsqrt((float)n);
    }";
    let (program, out) =
        (device.build(source, "-cl-std=CL3.0").unwrap(), device.buffer(&vec![0f32; 1 << 16]));
    let results = Vec::from_iter((0..20).map(|_| {
        program.launch("k", &[1 << 16], &[], &[&out, &1237]).unwrap();
        // The variant is made in the background.
        std::thread::sleep(std::time::Duration::from_millis(20));
        out.read()
    }));
    assert!(results[0][0] > 28.0 && results.iter().all(|result| *result == results[0]));
}
