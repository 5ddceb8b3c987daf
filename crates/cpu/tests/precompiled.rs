//! Program binaries that hold machine code.

use std::env;

use bulkhead_testkit::{Device, HostMemory, ImageShape, Local, in_child, output_of};

const SAMPLE: &[u8] = include_bytes!("samples/version-2.bin");
const NO_COMPILER: (&str, &str) = ("BULKHEAD_COMPILER", "/no/such/compiler");

/// Runs every kernel of the sample, and returns the build log.
fn run_sample(options: &str) -> String {
    let device = Device::open();
    let program = device.build_binary(SAMPLE, options).unwrap();
    assert_eq!(program.binary() == SAMPLE, options.is_empty());

    let (from, to) = (device.buffer(&Vec::from_iter(0..37)), device.buffer(&[0; 37]));
    let (step, advanced) = ([3i64, 5], |i: i32| i + (i % 8).pow(2) + 15);
    program.launch("advance", &[37], &[], &[&from, &to, &step]).unwrap();
    assert_eq!(to.read(), Vec::from_iter((0..37).map(advanced)));
    // An offset and one buffer in two places need the generic code.
    let mut kernel = program.kernel("advance").unwrap();
    kernel.set(&[&from, &from, &step]).unwrap().launch(&[7], &[30], &[]).unwrap();
    assert_eq!(from.read(), Vec::from_iter((0..7).chain((7..37).map(advanced))));

    let values = device.buffer(&Vec::from_iter(0..16));
    program.launch("reverse", &[16], &[8], &[&values, &Local(32)]).unwrap();
    assert_eq!(values.read(), Vec::from_iter((0..16).map(|i| 2 * (i ^ 7))));

    let (red_floats, clamp_to_edge, nearest) = ([0x10b0, 0x10de], 0x1131, 0x1140);
    let image = device.image(ImageShape::Plane(2, 1), red_floats, &[1f32, 3.0]).unwrap();
    program.launch("report", &[1], &[], &[&image, &device.sampler(false, clamp_to_edge, nearest)]).unwrap();
    program.log()
}

#[test]
fn a_binary_of_version_2_runs_with_a_compiler_and_without() {
    for (variables, options) in [(&[][..], ""), (&[NO_COMPILER], ""), (&[NO_COMPILER], "-cl-kernel-arg-info")]
    {
        let run = || assert_eq!(run_sample(options), "");
        output_of(variables, run, |printed| assert_eq!(printed.stdout + &printed.stderr, "101 8.0\n"));
    }
}

#[test]
fn its_code_stands_in_for_a_compiler_that_fails() {
    let reports = concat!(env!("CARGO_TARGET_TMPDIR"), "/reports");
    let variables = [
        ("BULKHEAD_INJECT_FAULT", "crash@load"),
        ("BULKHEAD_CACHE", "0"),
        ("BULKHEAD_STRICT", "0"),
        ("BULKHEAD_REPORT_DIR", reports),
    ];
    in_child(&variables, || {
        assert!(run_sample("").contains("the program binary's own machine code is used"))
    });
}

#[test]
fn source_without_a_compiler_is_an_error() {
    in_child(&[NO_COMPILER], || {
        let error = Device::open().build("kernel void k() {}", "").unwrap_err();
        assert!(error.log.contains(&env::var("BULKHEAD_COMPILER").unwrap()), "{error}");
    });
}

#[test]
fn a_binary_of_version_3_keeps_its_sub_group_size_and_the_pointer_in_its_struct() {
    for variables in [&[][..], &[NO_COMPILER]] {
        in_child(variables, || {
            let (device, memory) = (Device::open(), HostMemory::new(4096));
            let program = device.build_binary(include_bytes!("samples/version-3.bin"), "").unwrap();
            program.launch("sums", &[20], &[20], &[&[memory.address(0), 3]]).unwrap();
            assert_eq!(memory.read::<i32>(0, 20), [&[148; 16][..], &[112; 4]].concat());
        });
    }
}
