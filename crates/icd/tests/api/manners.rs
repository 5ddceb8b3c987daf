//! The driver as a guest in the application's process.

use std::fs;
use std::process::Command;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use bulkhead_testkit::{built_file, cl, in_child, output_of};

use crate::support::*;

/// Whether the kernel of [`start_waiting`] has started, and whether it may stop.
static FLAGS: [AtomicI32; 2] = [const { AtomicI32::new(0) }; 2];

/// Returns once a kernel is waiting for the host.
fn start_waiting(device: &Device) {
    let source = "kernel void k(volatile global int *flags) { flags[0] = 1; while (!flags[1]); }";
    let program = device.build(source, "").unwrap();
    let kernel = program.kernel("k").unwrap();
    ok!(clSetKernelArgSVMPointer(kernel.raw(), 0, input(&FLAGS)));
    kernel.enqueue(&[], &[1], &[]).unwrap();
    while FLAGS[0].load(Relaxed) == 0 {
        std::thread::yield_now();
    }
}

fn threads() -> usize {
    fs::read_dir("/proc/self/task").unwrap().count()
}

#[test]
fn the_library_exports_only_what_loaders_need_and_brings_no_cxx_runtime() {
    let show = |option| {
        let output =
            Command::new("readelf").args([option, "--wide"]).arg(built_file("libbulkhead.so")).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    let (symbols, dynamic) = (show("--dyn-syms"), show("--dynamic"));
    let defined = symbols
        .lines()
        .filter(|line| line.contains(" DEFAULT ") && !line.contains(" UND ") && !line.contains(" LOCAL "));
    let mut names = Vec::from_iter(defined.filter_map(|line| line.split(' ').next_back()));
    names.sort_unstable();
    assert_eq!(names, ["clGetExtensionFunctionAddress", "clGetPlatformInfo", "clIcdGetPlatformIDsKHR"]);
    assert!(
        dynamic.contains("NODELETE") && !dynamic.contains("stdc++") && !dynamic.contains("LLVM"),
        "{dynamic}"
    );
}

#[test]
fn listing_devices_starts_no_thread_or_process_and_small_transfers_no_thread() {
    in_child(&[("BULKHEAD_CACHE", "0")], || {
        let (before, mut platform) = (threads(), null_mut());
        // SAFETY: each call has room for its answer, and the last only asks whether there is a child.
        unsafe {
            assert_eq!(cl::clGetPlatformIDs(1, &mut platform, null_mut()), CL_SUCCESS);
            assert_eq!(cl::clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, null_mut(), &mut 0), CL_SUCCESS);
            assert_eq!(libc::waitpid(-1, null_mut(), libc::WNOHANG | libc::__WALL), -1);
        }
        assert_eq!(Device::open().buffer(&[1, 2]).read(), [1, 2]);
        assert_eq!(threads(), before);
    });
}

#[test]
fn the_process_exits_quietly_with_work_in_flight() {
    let leave = || start_waiting(&Device::open());
    output_of(&[], leave, |printed| assert_eq!(printed.stdout + &printed.stderr, ""));
}

#[test]
fn a_forked_child_works_while_its_parent_has_work_in_flight() {
    in_child(&[], || {
        let device = Device::open();
        start_waiting(&device);
        // SAFETY: the child only uses the driver, which has to cope, and then exits.
        let child = unsafe { libc::fork() };
        if child == 0 {
            assert_eq!(cl!(clFinish(device.queue())), CL_OUT_OF_RESOURCES);
            let own = Device::open();
            let values = own.buffer(&vec![1; 1 << 20]);
            let program =
                own.build("kernel void k(global int *v) { v[get_global_id(0)] += 1; }", "").unwrap();
            program.launch("k", &[1 << 20], &[], &[&values]).unwrap();
            std::process::exit(values.read()[12345]);
        }
        let mut status = 0;
        // SAFETY: `status` is writable.
        unsafe { libc::waitpid(child, &mut status, 0) };
        assert!(libc::WIFEXITED(status) && libc::WEXITSTATUS(status) == 2, "{status:#x}");
        FLAGS[1].store(1, Relaxed);
        device.finish();
    });
}
