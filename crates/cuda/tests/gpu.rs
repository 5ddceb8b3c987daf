//! What the GPU's code does in its own way. These need a GPU, and are counted as ignored without one.

use std::process::ExitCode;
use std::thread;

use bulkhead_testkit::{Device, Local, is_on_gpu, output_of, record_skip};
use libtest_mimic::{Arguments, Completion, Trial};
use opencl_sys::CL_DEVICE_LOCAL_MEM_SIZE;

macro_rules! trials {
    ($($test:ident,)*) => { vec![$(trial(stringify!($test), $test)),*] };
}

fn main() -> ExitCode {
    let trials = trials![
        ids_are_right_in_short_groups_and_past_the_limits_of_a_grid,
        all_local_memory_can_be_used_beside_collectives,
        kernels_share_variables_and_the_pointers_between_them,
        printf_takes_strings_and_vectors_from_the_gpu,
        native_and_relaxed_functions_are_close_for_ordinary_arguments,
        quotients_by_constants_and_roots_keep_to_their_bounds,
        a_variant_that_knows_a_divisor_gives_the_same_quotient,
        inline_ptx_runs_and_a_mistake_in_it_fails_the_build,
        nvidias_options_bound_the_registers_and_report_them,
        statements_fuse_unless_the_program_forbids_it,
        structs_are_read_at_any_index,
        each_item_of_a_large_range_runs_once,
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
        local int own[WORDS];
        int i = get_local_id(0);
        own[WORDS - 1 - 11 * i] = i, first[i % 2] = 1, second[i % REST] = 2;
        int before = work_group_scan_exclusive_add(i);
        out[i] = before + own[WORDS - 1 - 11 * (1023 - i)] + first[1] + second[285];
    }";
    let all = usize::from_ne_bytes(device.info(CL_DEVICE_LOCAL_MEM_SIZE).unwrap().try_into().unwrap()) / 4;
    for words in [11_500, 12_288.min(all - 288), all - 288] {
        let (options, rest) = (format!("-cl-std=CL3.0 -DWORDS={words} -DREST=286"), all - words - 2);
        let (program, out) = (device.build(source, &options).unwrap(), device.buffer(&[0; 1024]));
        program.launch("sum", &[1024], &[1024], &[&out, &Local(8), &Local(4 * rest)]).unwrap();
        assert!(out.read().into_iter().eq((0..1024).map(|i| i * (i - 1) / 2 + 1023 - i + 3)));
    }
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

fn printf_takes_strings_and_vectors_from_the_gpu() {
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

fn inline_ptx_runs_and_a_mistake_in_it_fails_the_build() {
    let device = Device::open();
    let source = r#"uint swap(uint x) { uint y; asm("prmt.b32 %0, %1, 0, %2;" : "=r"(y) : "r"(x), "n"(0x0123)); return y; }
        kernel void k(global uint *v) {
            uint i = get_global_id(0), lane, next;
            asm("mov.u32 %0, %%laneid;" : "=r"(lane));
            asm volatile("{ .reg .u32 t; add.u32 t, %1, 1; shfl.sync.bfly.b32 %0, t, 1, 31, -1; }" : "=r"(next) : "r"(i));
            v[i] = 0;
            asm volatile("red.global.add.u32 [%0], %1;" : : "l"(v + i), "r"(swap(lane)) : "memory");
            float real; double wide; ulong big; ushort small;
            asm("add.f32 %0, %1, %1;" : "=f"(real) : "f"((float)next));
            asm("cvt.f64.f32 %0, %1;" : "=d"(wide) : "f"(real));
            asm("cvt.rzi.u64.f64 %0, %1;" : "=l"(big) : "d"(wide));
            asm("cvt.u16.u64 %0, %1;" : "=h"(small) : "l"(big));
            asm("shr.u16 %0, %0, 1;" : "+h"(small));
            v[i] += small;
        }"#;
    let values = device.buffer(&[0u32; 64]);
    device.build(source, "").unwrap().launch("k", &[64], &[64], &[&values]).unwrap();
    assert!(values.read().into_iter().eq((0..64).map(|i| ((i % 32) << 24) + (i ^ 1) + 1)));
    for (wrong, right, cause) in
        [("v_perm_b32", "prmt.b32", "inline PTX"), ("\"=v\"(y)", "\"=r\"(y)", "constraint '=v'")]
    {
        let log = device.build(source.replace(right, wrong), "").map(drop).unwrap_err().to_string();
        assert!(log.contains(cause), "{log}");
    }
}

fn nvidias_options_bound_the_registers_and_report_them() {
    let device = Device::open();
    let source = "kernel void k(global int *v) {
        int w[48], sum = 0;
        for (int k = 0; k < 48; k++) w[k] = v[k];
        barrier(CLK_GLOBAL_MEM_FENCE);
        for (int k = 0; k < 48; k++) v[k] = sum += w[47 - k];
    }";
    let registers = |options: &str| {
        let (program, values) =
            (device.build(source, &format!("-cl-nv-verbose {options}")).unwrap(), device.buffer(&[1; 48]));
        let log = program.log();
        program.launch("k", &[1], &[1], &[&values]).unwrap();
        assert!(values.read().into_iter().eq(1..=48));
        log.split(' ').skip_while(|word| *word != "Used").nth(1).expect(&log).parse::<u32>().unwrap()
    };
    assert!(registers("") > 48 && registers("-cl-nv-maxrregcount=32") <= 32);
    assert!(registers("-cl-nv-maxrregcount 200 -cl-nv-opt-level=1") <= 64);
}

fn statements_fuse_unless_the_program_forbids_it() {
    let device = Device::open();
    let error = |pragma: &str| {
        let source = format!(
            "{pragma}\nkernel void k(global float *v) {{ float square = v[0] * v[0]; v[0] = square - v[1]; }}"
        );
        let values = device.buffer(&[4097.0, 4097f32 * 4097.0]);
        device.build(source, "").unwrap().launch("k", &[1], &[], &[&values]).unwrap();
        values.read()[0]
    };
    assert_eq!(
        ["", "#pragma OPENCL FP_CONTRACT OFF", "#pragma OPENCL FP_CONTRACT ON"].map(error),
        [1.0, 0.0, 0.0]
    );
}

fn structs_are_read_at_any_index() {
    let device = Device::open();
    let source = "typedef struct { int count, table[7]; } Table;
        kernel void k(global int *out, Table read, Table changed) {
            int i = get_global_id(0);
            changed.table[i] += 100;
            out[i] = read.table[i % read.count] + changed.table[2];
        }";
    let (out, table) = (device.buffer(&[0; 5]), [3, 10, 20, 30, 40, 50, 60, 70]);
    device.build(source, "").unwrap().launch("k", &[5], &[], &[&out, &table, &table]).unwrap();
    assert_eq!(out.read(), [40, 50, 160, 40, 50]);
}

/// In such ranges a thread runs several.
fn each_item_of_a_large_range_runs_once() {
    let device = Device::open();
    let source = "kernel void k(global uint *v) {
        size_t x = get_global_id(0) - get_global_offset(0), at = get_global_id(1) * get_global_size(0) + x;
        if (x % 5 != 3) v[at] += at + 1;
    }";
    let program = device.build(source, "").unwrap();
    for [width, height] in [[1 << 21, 1], [3_000_001, 1], [131, 20_000], [127, 20_000], [1000, 3]] {
        let values = device.buffer(&vec![7u32; width * height + 1]);
        program.kernel("k").unwrap().set(&[&values]).unwrap().launch(&[9, 0], &[width, height], &[]).unwrap();
        let expected = (0..width * height).map(|at| if at % width % 5 == 3 { 7 } else { at as u32 + 8 });
        assert!(values.read().into_iter().eq(expected.chain([7])), "{width} x {height}");
    }
}
