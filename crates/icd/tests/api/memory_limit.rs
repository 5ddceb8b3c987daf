//! An application that runs out of address space gets an error code, and can go on.

use std::ffi::{CString, c_void};
use std::fs;

use bulkhead_testkit::in_child;

use crate::support::*;

const INPUT_BYTES: usize = 24 << 20;

/// Runs `call` with only this much address space left.
fn with_room<T>(bytes: usize, call: impl FnOnce() -> T) -> T {
    let sizes = fs::read_to_string("/proc/self/statm").unwrap();
    let pages: u64 = sizes.split(' ').next().unwrap().parse().unwrap();
    // SAFETY: the calls only read and write `old`, and a copy of it.
    unsafe {
        let mut old = std::mem::zeroed();
        libc::getrlimit(libc::RLIMIT_AS, &mut old);
        let rlim_cur = pages * libc::sysconf(libc::_SC_PAGESIZE) as u64 + bytes as u64;
        assert_eq!(libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur, ..old }), 0);
        let result = call();
        libc::setrlimit(libc::RLIMIT_AS, &old);
        result
    }
}

/// With one arena and a fixed threshold, the allocator holds no address space in advance.
fn in_limited_child(body: impl FnOnce(&Device)) {
    in_child(&[("MALLOC_ARENA_MAX", "1"), ("MALLOC_MMAP_THRESHOLD_", "131072")], || body(&Device::open()));
}

/// Gives `call` more and more room. It has to fail in the right way at first, and to succeed in the end.
#[track_caller]
fn sweep(device: &Device, call: impl Fn() -> cl_int) {
    let outcomes = (0..40).map(|step| {
        // A worker that started under the limit would inherit it.
        device.build("#error", "").unwrap_err();
        with_room(step * INPUT_BYTES / 2, &call)
    });
    let (failures, last) = outcomes.enumerate().find(|(_, status)| *status != CL_OUT_OF_HOST_MEMORY).unwrap();
    assert!(failures > 0 && last == CL_SUCCESS, "{last} after {failures} failures");
}

fn status(made: Result<Raw, cl_int>) -> cl_int {
    made.map_or_else(|status| status, |program| cl!(clReleaseProgram(program)))
}

#[test]
fn a_large_source_header_or_option_may_not_fit() {
    in_limited_child(|device| {
        let text = format!("kernel void k() {{}}{}", " ".repeat(INPUT_BYTES));
        let (large, small) = (source_program(device, &text), source_program(device, "#include \"h\""));
        let (context, start) = (device.context(), text.as_ptr().cast());
        sweep(device, || status(create!(clCreateProgramWithSource(context, 1, &mut { start }, &text.len()))));
        sweep(device, || cl!(clGetProgramInfo(large, CL_PROGRAM_SOURCE, 0, null_mut(), &mut 0)));
        sweep(device, || cl!(clBuildProgram(large, 0, null(), null(), None, null_mut())));
        let name = c"h".as_ptr();
        sweep(device, || {
            cl!(clCompileProgram(small, 0, null(), null(), 1, &large, &mut { name }, None, null_mut()))
        });
        let (plain, option) = (
            source_program(device, " "),
            CString::new(format!("-cl-nv-{}", "x".repeat(INPUT_BYTES))).unwrap(),
        );
        sweep(device, || cl!(clBuildProgram(plain, 0, null(), option.as_ptr(), None, null_mut())));
    });
}

#[test]
fn a_large_module_or_argument_block_may_not_fit() {
    extern "C" fn nothing(_: *mut c_void) {}
    in_limited_child(|device| {
        let (context, id) = (device.context(), device.id());
        // A header, OpMemoryModel, and then OpNop over and over.
        let mut words = vec![0x0723_0203u32, 0x0001_0000, 0, 1, 0, 0x3_000e, 2, 2];
        words.resize(INPUT_BYTES / 4, 0x1_0000);
        sweep(device, || status(create!(clCreateProgramWithIL(context, input(&words[..]), INPUT_BYTES))));
        words[0] = u32::from_le_bytes(*b"BC\xc0\xde");
        let start = words.as_ptr().cast();
        sweep(device, || {
            status(create!(clCreateProgramWithBinary(
                context,
                1,
                &id,
                &INPUT_BYTES,
                &mut { start },
                null_mut()
            )))
        });
        let (queue, block) = (device.queue(), input(&words[..]));
        sweep(device, || {
            enqueue!(clEnqueueNativeKernel(queue, Some(nothing), block, INPUT_BYTES, 0, null(), null_mut()))
        });
    });
}

#[test]
fn small_objects_run_out_too_and_releasing_them_helps() {
    in_limited_child(|device| {
        let (context, mut events) = (device.context(), Vec::with_capacity(1 << 20));
        with_room(4 << 20, || {
            let refusal = loop {
                match create!(clCreateUserEvent(context)) {
                    Ok(event) => events.push(event),
                    Err(status) => break status,
                }
            };
            assert_eq!(
                [refusal, enqueue!(clEnqueueMarkerWithWaitList(device.queue()))],
                [CL_OUT_OF_HOST_MEMORY; 2]
            );
            events.iter().for_each(|event| ok!(clReleaseEvent(*event)));
            assert_eq!(device.buffer(&[3]).read(), [3]);
        });
    });
}

#[test]
fn a_worker_that_inherits_too_low_a_limit_is_not_held_against_the_kernel() {
    in_child(&[("MALLOC_ARENA_MAX", "1"), ("BULKHEAD_CACHE", "0")], || {
        let device = Device::open();
        let (program, value) =
            (device.build("kernel void k(global int *v) { *v = 7; }", "").unwrap(), device.buffer(&[0]));
        // This ends the worker that started without the limit.
        device.build("#pragma clang __debug crash\n", "").unwrap_err();
        let launch = || program.launch("k", &[1], &[], &[&value]).map_err(|error| error.code);
        assert_eq!(with_room(8 << 20, || [launch(), launch(), launch()]), [Err(CL_OUT_OF_HOST_MEMORY); 3]);
        assert_eq!((launch(), value.read()), (Ok(()), vec![7]));
    });
}
