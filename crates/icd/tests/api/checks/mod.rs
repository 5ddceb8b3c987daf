//! The checked mode finds the bugs in `bugs.cl`, and neither reports nor changes anything in `sound.cl`.

mod all;

use std::io::Write;
use std::process::{Command, Stdio};

use bulkhead_testkit::{Argument, Buffer, ImageShape, Local, Printed, Program, isas, output_of};

use crate::support::*;

const BUGS: &str = include_str!("bugs.cl");
const SOUND: &str = include_str!("sound.cl");
const CHECK: (&str, &str) = ("BULKHEAD_CHECK", "1");
const ITEMS: usize = 64;
const UNTOUCHED: i32 = 77;

struct Handle(Raw);

impl Argument for Handle {
    fn value(&self) -> (usize, *const u8) {
        (size_of::<Raw>(), input(&self.0).cast())
    }
}

fn kernels(source: &str) -> impl Iterator<Item = &str> {
    source.lines().filter_map(|line| Some(line.strip_prefix("KERNEL(")?.split_once(')')?.0))
}

fn launch(device: &Device, program: &Program, name: &str) -> (bool, Vec<i32>) {
    launch_with(device, program, name, &Handle(null_mut()))
}

/// Gives whether the launch succeeded, and what it left in `out` and `next`. Those are neighbours in one buffer,
/// between two parts that no kernel may change.
fn launch_with(device: &Device, program: &Program, name: &str, last: &Handle) -> (bool, Vec<i32>) {
    let (whole, numbers) =
        (device.buffer(&[UNTOUCHED; 4 * ITEMS]), device.buffer(&Vec::from_iter(0..ITEMS as i32)));
    let part = |of: &Buffer<i32>, flags, index: usize| {
        let region = [index * ITEMS * 4, ITEMS * 4];
        Handle(
            create!(clCreateSubBuffer(of.raw(), flags, CL_BUFFER_CREATE_TYPE_REGION, input(&region)))
                .unwrap(),
        )
    };
    let (out, next, read_only) =
        (part(&whole, 0, 1), part(&whole, 0, 2), part(&numbers, CL_MEM_READ_ONLY, 0));
    let table = device.buffer(&[3; 8]);
    let picture = device.image(ImageShape::Plane(8, 4), [CL_R, CL_SIGNED_INT32], &[0; 32]).unwrap();
    let arguments: [&dyn Argument; _] = [&out, &next, &read_only, &table, &Local(64), &64, &picture, last];
    let outcome = program.launch(name, &[ITEMS], &[16], &arguments);
    assert!(
        outcome.as_ref().err().is_none_or(|error| error.call == "clWaitForEvents"),
        "{name}: {outcome:?}"
    );

    let values = whole.read();
    let mut outside = values[..ITEMS].iter().chain(&values[3 * ITEMS..]);
    assert!(outside.all(|value| *value == UNTOUCHED) && numbers.read().into_iter().eq(0..64), "{name}");
    (outcome.is_ok(), values[ITEMS..3 * ITEMS].to_vec())
}

/// The settings of each width that the processor has.
fn widths() -> impl Iterator<Item = (&'static str, &'static str)> {
    isas().map(|isa| ("BULKHEAD_ISA", isa)).chain([("BULKHEAD_RUNG", "plain")])
}

fn has_in_order(line: &str, parts: &str) -> bool {
    parts.split(" ... ").try_fold(line, |rest, part| Some(rest.split_once(part)?.1)).is_some()
}

/// The place of each marked line, and what its report has to say.
fn marks(source: &str) -> Vec<(String, &str)> {
    let mark =
        |(number, line)| Some((format!("program.cl:{number}"), str::split_once(line, "// finds: ")?.1));
    (1..).zip(source.lines()).filter_map(mark).collect()
}

/// Each marked line is named by a report that says what is expected.
fn find_marked(source: &str, stderr: &str) {
    for (place, text) in &marks(source) {
        let names_it = |line: &&str| line.split([' ', ',']).any(|word| word.trim_end_matches(':') == place);
        assert!(
            stderr.lines().filter(names_it).any(|line| has_in_order(line, text)),
            "{place}: {text}\n{stderr}"
        );
    }
}

/// The same, and no report is about another line.
fn compare(source: &str, Printed { stderr, .. }: Printed) {
    find_marked(source, &stderr);
    let marks = marks(source);
    for line in stderr.lines().filter(|line| !line.ends_with("had finished")) {
        assert!(
            marks.iter().any(|(place, _)| line.starts_with(&format!("bulkhead: check: {place}: "))),
            "{line}"
        );
    }
}

#[test]
fn each_bug_is_reported_at_its_line_and_fails_its_event_at_every_width() {
    for width in widths() {
        let body = || {
            let device = Device::open();
            // A program binary keeps what the reports need.
            let program =
                device.build_binary(&device.build(BUGS, "-cl-std=CL3.0").unwrap().binary(), "").unwrap();
            kernels(BUGS).for_each(|name| assert!(!launch(&device, &program, name).0, "{name}"));
        };
        output_of(&[CHECK, width], body, |printed| compare(BUGS, printed));
    }
}

#[test]
fn sound_kernels_get_no_report_and_the_results_of_unchecked_code() {
    check_sound(SOUND, CHECK, launch);
}

fn check_sound(
    source: &str,
    level: (&str, &str),
    launch: impl Fn(&Device, &Program, &str) -> (bool, Vec<i32>),
) {
    let body = || {
        let device = Device::open();
        let program = device.build(source, "-cl-std=CL3.0").unwrap();
        kernels(source).for_each(|name| println!("{name}: {:?}", launch(&device, &program, name)));
    };
    let mut unchecked = String::new();
    output_of(&[], body, |printed| unchecked = printed.stdout);
    for width in widths() {
        output_of(&[level, width], body, |printed| {
            assert_eq!(printed.stderr, "");
            assert_eq!(printed.stdout.lines().count(), unchecked.lines().count());
            printed.stdout.lines().zip(unchecked.lines()).for_each(|(own, right)| assert_eq!(own, right));
        });
    }
}

#[test]
fn the_good_accesses_of_a_faulty_launch_are_made_and_a_refused_read_gives_zero() {
    let body = || {
        let device = Device::open();
        let program = device.build(BUGS, "-cl-std=CL3.0").unwrap();
        let expected = [0].into_iter().chain(0..63).chain([UNTOUCHED; ITEMS]).collect();
        assert_eq!(launch(&device, &program, "one_too_early"), (false, expected));
        // The sums are in registers while the faults are reported.
        let sums = (0..64).map(|item| (item..64).sum()).chain([UNTOUCHED; ITEMS]).collect();
        assert_eq!(launch(&device, &program, "sliding_window"), (false, sums));
    };
    for width in widths() {
        output_of(&[CHECK, width], body, |printed| assert_eq!(printed.stderr.lines().count(), 2));
    }
}

#[test]
fn shared_virtual_memory_is_bounded_by_its_allocation_and_the_hosts_own_is_trusted() {
    let body = || {
        let device = Device::open();
        let source = "kernel void k(global int *global *list, global int *v, int at) { v[at] = **list; }";
        let program = device.build(source, "-cl-std=CL3.0").unwrap();
        let (mut kernel, own) = (program.kernel("k").unwrap(), 5);
        let list = [input(&own)];
        let memory = cl!(clSVMAlloc(device.context(), CL_MEM_SVM_FINE_GRAIN_BUFFER, 64, 0));
        let mut run = |at: i32| {
            kernel.set(&[&Handle(null_mut()), &Handle(null_mut()), &at]).unwrap();
            ok!(clSetKernelArgSVMPointer(kernel.raw(), 0, input(&list)));
            ok!(clSetKernelArgSVMPointer(kernel.raw(), 1, memory.wrapping_add(16)));
            kernel.launch(&[], &[1], &[]).is_ok()
        };
        assert_eq!([-5, -4, 11, 12].map(&mut run), [false, true, true, false]);
    };
    output_of(&[CHECK], body, |Printed { stderr, .. }| {
        let object = "of global argument 'v' (at offset 16 of an allocation of 64 bytes)";
        assert!(has_in_order(&stderr, &format!("offset -20 {object} ... offset 48 {object}")), "{stderr}");
    });
}

#[test]
fn a_struct_argument_is_named_and_a_temporary_is_not() {
    let source = "typedef struct { int v[2]; } Pair;
        int at(Pair pair, int index) { return pair.v[index]; }
        kernel void k(global int *out, Pair limits, write_only image2d_t picture) {
            out[0] = limits.v[out[1]] + at(*(global Pair *)out, out[1]);
        }";
    let body = || {
        let device = Device::open();
        let picture = device.image(ImageShape::Plane(1, 1), [CL_R, CL_SIGNED_INT32], &[0]).unwrap();
        let arguments: [&dyn Argument; _] = [&device.buffer(&[0, 2]), &0u64, &picture];
        device.build(source, "").unwrap().launch("k", &[1], &[], &arguments).unwrap_err();
    };
    output_of(&[CHECK], body, |Printed { stderr, .. }| {
        let parts =
            "program.cl:2 ... private variable (8 bytes) ... program.cl:4 ... variable 'limits' (8 bytes)";
        assert!(has_in_order(&stderr, parts), "{stderr}");
    });
}

#[test]
fn spirv_is_reported_with_the_lines_and_names_that_it_has() {
    const MODULE: &str = r#"OpCapability Addresses  OpCapability Kernel  OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"  %file = OpString "odd\\name.cl"  OpName %out "results"
        %void = OpTypeVoid  %int = OpTypeInt 32 0  %four = OpConstant %int 4
        %address = OpTypePointer CrossWorkgroup %int  %kernel = OpTypeFunction %void %address
        %k = OpFunction %void None %kernel  %out = OpFunctionParameter %address  %entry = OpLabel
        %at = OpPtrAccessChain %address %out %four  OpLine %file 12 1  OpStore %at %four  OpReturn OpFunctionEnd"#;
    let body = || {
        let mut assembler = Command::new("spirv-as");
        assembler
            .args(["--target-env", "spv1.0", "-", "-o", "-"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut assembler = assembler.spawn().unwrap();
        assembler.stdin.take().unwrap().write_all(MODULE.as_bytes()).unwrap();
        let device = Device::open();
        let program = device.build_il(&assembler.wait_with_output().unwrap().stdout, "").unwrap();
        program.launch("k", &[1], &[], &[&device.buffer(&[0; 5])]).unwrap();
        program.launch("k", &[1], &[], &[&device.buffer(&[0; 4])]).unwrap_err();
    };
    output_of(&[CHECK], body, |Printed { stderr, .. }| {
        assert!(
            has_in_order(&stderr, r"odd\name.cl:12: kernel 'k' ... argument 'results' (16 bytes)"),
            "{stderr}"
        );
    });
}
