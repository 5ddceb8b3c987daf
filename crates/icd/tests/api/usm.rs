use std::time::Duration;
use std::{fs, slice, thread};

use bulkhead_testkit::{Program, in_child, output_of};

use crate::support::*;

type Status = cl_int;
type Properties = *const u64;
type AllocateHost = Option<unsafe extern "C" fn(Raw, Properties, usize, u32, *mut Status) -> Raw>;
type Allocate = Option<unsafe extern "C" fn(Raw, Raw, Properties, usize, u32, *mut Status) -> Raw>;
type Free = Option<unsafe extern "C" fn(Raw, Raw) -> Status>;
type Query = Option<unsafe extern "C" fn(Raw, Raw, u32, usize, Raw, *mut usize) -> Status>;
type Copy = Option<unsafe extern "C" fn(Raw, cl_bool, Raw, Raw, usize, u32, *const Raw, *mut Raw) -> Status>;
type Fill = Option<unsafe extern "C" fn(Raw, Raw, Raw, usize, usize, u32, *const Raw, *mut Raw) -> Status>;
type Set = Option<unsafe extern "C" fn(Raw, Raw, i32, usize, u32, *const Raw, *mut Raw) -> Status>;
type Migrate = Option<unsafe extern "C" fn(Raw, Raw, usize, u64, u32, *const Raw, *mut Raw) -> Status>;
type Advise = Option<unsafe extern "C" fn(Raw, Raw, usize, u32, u32, *const Raw, *mut Raw) -> Status>;
type SetArgument = Option<unsafe extern "C" fn(Raw, u32, Raw) -> Status>;

const FLAGS: u64 = 0x4195;
const KINDS: [u32; 3] = [CL_MEM_TYPE_HOST_INTEL, CL_MEM_TYPE_DEVICE_INTEL, CL_MEM_TYPE_SHARED_INTEL];

fn allocate(
    device: &Device,
    kind: u32,
    properties: &[u64],
    bytes: usize,
    alignment: u32,
) -> Result<Raw, Status> {
    let (context, list, mut status) = (device.context(), [properties, &[0]].concat(), Status::MAX);
    let (id, list, status_at) = (device.id(), list.as_ptr(), &raw mut status);
    let pointer = match kind {
        CL_MEM_TYPE_HOST_INTEL => {
            extension!(c"clHostMemAllocINTEL" as AllocateHost, context, list, bytes, alignment, status_at)
        }
        CL_MEM_TYPE_DEVICE_INTEL => {
            extension!(c"clDeviceMemAllocINTEL" as Allocate, context, id, list, bytes, alignment, status_at)
        }
        _ => extension!(c"clSharedMemAllocINTEL" as Allocate, context, id, list, bytes, alignment, status_at),
    };
    assert_eq!(pointer.is_null(), status != CL_SUCCESS);
    if pointer.is_null() { Err(status) } else { Ok(pointer) }
}

/// Shared memory that holds these values.
fn shared(device: &Device, values: &[i32]) -> Raw {
    let pointer = allocate(device, CL_MEM_TYPE_SHARED_INTEL, &[], size_of_val(values), 0).unwrap();
    assert_eq!(copy(device, pointer, input(values), size_of_val(values)), CL_SUCCESS);
    pointer
}

fn read(pointer: Raw, count: usize) -> Vec<i32> {
    // SAFETY: the tests pass live allocations of at least this size, which no command is using.
    unsafe { slice::from_raw_parts(pointer.cast(), count) }.to_vec()
}

fn copy(device: &Device, to: Raw, from: Raw, bytes: usize) -> Status {
    extension!(
        c"clEnqueueMemcpyINTEL" as Copy,
        device.queue(),
        CL_TRUE,
        to,
        from,
        bytes,
        0,
        null(),
        null_mut()
    )
}

fn free(device: &Device, pointer: Raw) -> Status {
    extension!(c"clMemBlockingFreeINTEL" as Free, device.context(), pointer)
}

fn query(device: &Device, pointer: Raw, name: u32) -> usize {
    let mut answer = [0usize];
    let status = extension!(
        c"clGetMemAllocInfoINTEL" as Query,
        device.context(),
        pointer,
        name,
        8,
        output(&mut answer),
        null_mut()
    );
    assert_eq!(status, CL_SUCCESS);
    answer[0]
}

#[test]
fn an_allocation_describes_itself_from_any_address_within_it() {
    let device = Device::open();
    assert_eq!(info!(u64, clGetDeviceInfo(device.id(), CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL)), 15);
    for kind in KINDS {
        let start = allocate(&device, kind, &[FLAGS, 1], 100, 64).unwrap();
        let owner = if kind == CL_MEM_TYPE_HOST_INTEL { 0 } else { device.id() as usize };
        let names = [
            CL_MEM_ALLOC_TYPE_INTEL,
            CL_MEM_ALLOC_BASE_PTR_INTEL,
            CL_MEM_ALLOC_SIZE_INTEL,
            CL_MEM_ALLOC_DEVICE_INTEL,
            FLAGS as u32,
        ];
        let describe = |offset| names.map(|name| query(&device, start.wrapping_add(offset), name));
        assert_eq!(describe(99), [kind as usize, start as usize, 100, owner, 1]);
        let unknown = [CL_MEM_TYPE_UNKNOWN_INTEL as usize, 0, 0, 0, 0];
        assert_eq!(describe(100), unknown);
        cl!(clSVMFree(device.context(), start));
        assert_eq!(
            [free(&device, start.wrapping_add(4)), free(&device, start)],
            [CL_INVALID_VALUE, CL_SUCCESS]
        );
        assert_eq!(describe(0), unknown);
        assert_eq!(extension!(c"clMemFreeINTEL" as Free, device.context(), start), CL_INVALID_VALUE);
    }
    assert_eq!(free(&device, null_mut()), CL_SUCCESS);
}

#[test]
fn bad_requests_get_the_extensions_codes() {
    let device = Device::open();
    for kind in KINDS {
        let fault = |properties: &[u64], bytes, alignment| {
            allocate(&device, kind, properties, bytes, alignment).err()
        };
        assert_eq!([fault(&[], 0, 0), fault(&[], usize::MAX, 0)], [Some(CL_INVALID_BUFFER_SIZE); 2]);
        assert_eq!([fault(&[], 4, 3), fault(&[], 4, 256)], [Some(CL_INVALID_VALUE); 2]);
        for properties in [&[7, 0][..], &[FLAGS, 0, FLAGS, 0], &[FLAGS, 8], &[FLAGS, 6]] {
            assert_eq!(fault(properties, 4, 0), Some(CL_INVALID_PROPERTY));
        }
        assert_eq!(
            fault(&[FLAGS, 2], 4, 0),
            (kind != CL_MEM_TYPE_SHARED_INTEL).then_some(CL_INVALID_PROPERTY)
        );
    }
}

#[test]
fn commands_keep_within_an_allocation_and_have_their_own_types() {
    let (device, mut event) = (Device::open(), null_mut());
    let (queue, memory) = (device.queue(), shared(&device, &[1, 2, 3, 4]));
    let fill = |bytes| {
        extension!(
            c"clEnqueueMemFillINTEL" as Fill,
            queue,
            memory,
            input(&7),
            4,
            bytes,
            0,
            null(),
            null_mut()
        )
    };
    assert_eq!([fill(20), fill(6), fill(8)], [CL_INVALID_VALUE, CL_INVALID_VALUE, CL_SUCCESS]);
    assert_eq!(
        extension!(
            c"clEnqueueMemsetINTEL" as Set,
            queue,
            memory.wrapping_add(12),
            -1,
            4,
            0,
            null(),
            &mut event
        ),
        CL_SUCCESS
    );
    assert_eq!(info!(u32, clGetEventInfo(event, CL_EVENT_COMMAND_TYPE)), CL_COMMAND_MEMFILL_INTEL);
    let migrate = |flags| {
        extension!(c"clEnqueueMigrateMemINTEL" as Migrate, queue, memory, 16, flags, 0, null(), null_mut())
    };
    let advise = |advice| {
        extension!(c"clEnqueueMemAdviseINTEL" as Advise, queue, memory, 16, advice, 0, null(), null_mut())
    };
    assert_eq!(
        [migrate(1), migrate(8), advise(0), advise(1)],
        [CL_SUCCESS, CL_INVALID_VALUE, CL_SUCCESS, CL_INVALID_VALUE]
    );
    let mut host = [0; 5];
    assert_eq!(copy(&device, output(&mut host), memory, 20), CL_INVALID_VALUE);
    assert_eq!(copy(&device, memory, memory.wrapping_add(4), 8), CL_MEM_COPY_OVERLAP);
    assert_eq!(copy(&device, output(&mut host), memory, 16), CL_SUCCESS);
    assert_eq!(host, [7, 7, 3, -1, 0]);
}

#[test]
fn a_blocking_free_waits_for_the_commands_that_may_use_the_memory_and_for_no_others() {
    let device = Device::open();
    let program = device.build("kernel void k(global int *x) { *x = 1; }", "").unwrap();
    for is_indirect in [false, true] {
        let (kernel, [used, other]) = (program.kernel("k").unwrap(), [(); 2].map(|()| shared(&device, &[0])));
        assert_eq!(
            extension!(c"clSetKernelArgMemPointerINTEL" as SetArgument, kernel.raw(), 0, used),
            CL_SUCCESS
        );
        ok!(clSetKernelExecInfo(
            kernel.raw(),
            CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL,
            4,
            input(&u32::from(is_indirect))
        ));
        let gate = user_event(&device);
        let launch =
            after!([gate], clEnqueueNDRangeKernel(device.queue(), kernel.raw(), 1, null(), &1, null()));
        if !is_indirect {
            assert_eq!(free(&device, other), CL_SUCCESS);
        }
        let gate = gate as usize;
        let opener = thread::spawn(move || {
            thread::sleep(Duration::from_millis(30));
            ok!(clSetUserEventStatus(gate as Raw, CL_COMPLETE));
        });
        assert_eq!(free(&device, if is_indirect { other } else { used }), CL_SUCCESS);
        assert_eq!(status_of(launch), CL_COMPLETE);
        opener.join().unwrap();
    }
}

const SHIFT: &str =
    "typedef struct { int count; global int *from; struct { global int *to; long step; } inner; } Work;
    kernel void shift(Work work) {
        for (int i = 0; i < work.count; i++) work.inner.to[i * work.inner.step] = work.from[i] + work.from[0];
    }";

fn shift(program: &Program, count: usize, from: Raw, to: Raw) -> bool {
    program.launch("shift", &[1], &[], &[&[count as u64, from as u64, to as u64, 1]]).is_ok()
}

#[test]
fn pointers_in_a_struct_have_facts_until_they_overlap() {
    let body = || {
        let device = Device::open();
        let program = device.build(SHIFT, "-cl-std=CL3.0").unwrap();
        let (from, to, mut system) = (shared(&device, &[1, 2, 3, 4]), shared(&device, &[0; 4]), [5, 6, 7]);
        assert!(shift(&program, 3, from, to));
        assert_eq!(read(to, 4), [2, 3, 4, 0]);
        assert!(shift(&program, 3, from, from));
        assert_eq!(read(from, 4), [2, 4, 5, 4]);
        assert!(shift(&program, 2, from.wrapping_add(4), from.wrapping_add(8)));
        assert_eq!(read(from, 4), [2, 4, 8, 12]);
        let host = output(&mut system);
        assert!(shift(&program, 3, host, host));
        assert_eq!(read(host, 3), [10, 16, 17]);
    };
    output_of(&[("BULKHEAD_LOG", "optimise")], body, |printed| {
        let has = |name| Vec::from_iter(printed.stderr.lines().map(|line| line.contains(name)));
        assert_eq!(has("disjoint-buffers"), [true, false, false], "{}", printed.stderr);
        assert_eq!(has("small-buffers")[..2], [true, true]);
    });
}

#[test]
fn the_checked_mode_knows_the_allocation_behind_a_pointer_in_a_struct() {
    let body = || {
        let device = Device::open();
        let program = device.build(SHIFT, "-cl-std=CL3.0").unwrap();
        let (from, to) = (shared(&device, &[1, 2, 3, 4]), shared(&device, &[0; 4]));
        assert!(shift(&program, 3, from, to.wrapping_add(4)));
        let mut kernel = program.kernel("shift").unwrap();
        kernel.set(&[&[4, from as u64, to as u64 + 4, 1]]).unwrap();
        let launch = after!([], clEnqueueNDRangeKernel(device.queue(), kernel.raw(), 1, null(), &1, null()));
        assert_eq!(cl!(clWaitForEvents(1, &launch)), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    };
    output_of(&[("BULKHEAD_CHECK", "1")], body, |printed| {
        let expected = "argument 0, field at byte 16 (at offset 4 of an allocation of 16 bytes)";
        assert_eq!(printed.stderr.matches(expected).count(), 1, "{}", printed.stderr);
    });
}

#[test]
fn the_trace_names_allocations_and_copies() {
    let file = concat!(env!("CARGO_TARGET_TMPDIR"), "/usm-trace.json");
    let body = || {
        fs::write(file, "").unwrap();
        let device = Device::open();
        assert_eq!(free(&device, shared(&device, &[0; 25])), CL_SUCCESS);
        let trace = fs::read_to_string(file).unwrap();
        for name in ["allocate shared USM", "copy USM", "free USM"] {
            assert!(trace.lines().any(|line| line.contains(name) && line.contains("100")), "{trace}");
        }
    };
    in_child(&[("BULKHEAD_TRACE", file)], body);
}
