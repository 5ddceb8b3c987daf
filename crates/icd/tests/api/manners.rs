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
fn the_library_exports_only_opencl_and_brings_no_cxx_runtime() {
    let show = |option| {
        let output =
            Command::new("readelf").args([option, "--wide"]).arg(built_file("libbulkhead.so")).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    let (symbols, dynamic) = (show("--dyn-syms"), show("--dynamic"));
    let defined = symbols
        .lines()
        .filter(|line| line.contains(" DEFAULT ") && !line.contains(" UND ") && !line.contains(" LOCAL "));
    let names = Vec::from_iter(defined.filter_map(|line| line.split(' ').next_back()));
    assert!(names.iter().all(|name| name.starts_with("cl")), "{names:?}");
    assert!(
        ["clIcdGetPlatformIDsKHR", "clGetPlatformIDs", "clSVMAlloc"].iter().all(|name| names.contains(name))
    );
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

fn cores_of(thread: i32) -> Vec<usize> {
    // SAFETY: all zeros is the empty set, and the calls stay within it.
    unsafe {
        let mut set = std::mem::zeroed();
        assert_eq!(libc::sched_getaffinity(thread, size_of_val(&set), &mut set), 0);
        (0..libc::CPU_SETSIZE as usize).filter(|core| libc::CPU_ISSET(*core, &set)).collect()
    }
}

fn pin(thread: i32, core: usize) {
    // SAFETY: as above.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::CPU_SET(core, &mut set);
        assert_eq!(libc::sched_setaffinity(thread, size_of_val(&set), &set), 0);
    }
}

fn thread_ids() -> Vec<i32> {
    let threads = fs::read_dir("/proc/self/task").unwrap();
    threads.map(|thread| thread.unwrap().file_name().to_str().unwrap().parse().unwrap()).collect()
}

/// The cores of a thread that the driver starts from this one.
fn cores_of_a_helper(device: &Device) -> Vec<usize> {
    extern "C" fn nothing(_: *mut std::ffi::c_void) {}
    let (own, before) = (cores_of(0), thread_ids());
    after!([], clEnqueueNativeKernel(device.queue(), Some(nothing), null_mut(), 0, 0, null(), null_mut()));
    assert_eq!(cores_of(0), own);
    cores_of(thread_ids().into_iter().find(|id| !before.contains(id)).unwrap())
}

#[test]
fn a_pinned_thread_does_not_pin_the_drivers_but_a_pinned_process_does() {
    let all = cores_of(0);
    let pin_every_thread = || thread_ids().into_iter().for_each(|id| pin(id, all[0]));
    in_child(&[], || {
        let device = Device::open();
        pin_every_thread();
        assert_eq!(cores_of_a_helper(&device), all);
    });
    in_child(&[], || {
        std::thread::spawn(|| {
            loop {
                std::thread::park()
            }
        });
        pin(0, all[0]);
        assert_eq!(cores_of_a_helper(&Device::open()), all);
    });
    in_child(&[("OMP_PROC_BIND", "true")], || {
        // SAFETY: the name is a C string.
        assert!(!unsafe { libc::dlopen(c"libgomp.so.1".as_ptr(), libc::RTLD_NOW) }.is_null());
        pin_every_thread();
        assert_eq!(cores_of_a_helper(&Device::open()), all);
    });
    in_child(&[], || {
        pin_every_thread();
        assert_eq!(cores_of_a_helper(&Device::open()), all[..1]);
    });
}

#[test]
fn kernels_run_where_no_page_may_become_executable() {
    in_child(&[], || {
        // SAFETY: the call takes no memory.
        if unsafe {
            libc::prctl(
                libc::PR_SET_MDWE,
                libc::c_ulong::from(libc::PR_MDWE_REFUSE_EXEC_GAIN),
                0u64,
                0u64,
                0u64,
            )
        } != 0
        {
            return eprintln!("skipped: PR_SET_MDWE needs Linux 6.3");
        }
        let device = Device::open();
        let source = "constant int table[] = {5, 7}; kernel void k(global int *v) { *v = table[*v]; }";
        let value = device.buffer(&[1]);
        device.build(source, "").unwrap().launch("k", &[1], &[], &[&value]).unwrap();
        assert_eq!(value.read(), [7]);
    });
}
