use bulkhead_testkit::{Local, in_child};

use crate::support::*;

#[test]
fn devices_are_found_by_type() {
    let find = |types| cl!(clGetDeviceIDs(null_mut(), types, 0, null_mut(), &mut 0));
    let types = [CL_DEVICE_TYPE_DEFAULT, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, 0, 1 << 20];
    assert_eq!(types.map(find), [0, 0, CL_DEVICE_NOT_FOUND, CL_INVALID_DEVICE_TYPE, CL_INVALID_DEVICE_TYPE]);
}

#[test]
fn property_lists_are_checked_and_kept() {
    let device = Device::open();
    let platform = info!(isize, clGetDeviceInfo(device.id(), CL_DEVICE_PLATFORM));
    let context = |list: &[isize]| create!(clCreateContext(list.as_ptr(), 1, &device.id(), None, null_mut()));
    let good = [CL_CONTEXT_PLATFORM, platform, 0];
    let made = context(&good).unwrap();
    assert_eq!(list!(isize, clGetContextInfo(made, CL_CONTEXT_PROPERTIES)), good);
    assert_eq!(context(&[CL_CONTEXT_PLATFORM, 0, 0]), Err(CL_INVALID_PLATFORM));
    assert_eq!(context(&[&good[..2], &good].concat()), Err(CL_INVALID_PROPERTY));
    assert_eq!(context(&[1, 1, 0]), Err(CL_INVALID_PROPERTY));

    let queue = |modes| {
        let list = [CL_QUEUE_PROPERTIES.into(), modes, 0];
        create!(clCreateCommandQueueWithProperties(made, device.id(), list.as_ptr()))
    };
    assert_eq!(queue(1 << 30), Err(CL_INVALID_VALUE));
    assert_eq!(queue(CL_QUEUE_ON_DEVICE), Err(CL_INVALID_VALUE));
    let default = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    assert_eq!(queue(default), queue(default));
    assert_eq!(cl!(clFinish(queue(default).unwrap())), CL_INVALID_COMMAND_QUEUE);
}

#[test]
fn sub_devices_share_out_the_units_and_run_their_parents_programs() {
    in_child(&[("BULKHEAD_THREADS", "4")], || {
        let device = Device::open();
        let divide = |scheme: &[isize], parts: &mut [Raw]| {
            cl!(clCreateSubDevices(
                device.id(),
                scheme.as_ptr(),
                parts.len() as u32,
                parts.as_mut_ptr(),
                null_mut()
            ))
        };
        let (by_counts, mut parts) = ([CL_DEVICE_PARTITION_BY_COUNTS, 3, 1, 0, 0], [null_mut(); 2]);
        assert_eq!(divide(&[CL_DEVICE_PARTITION_EQUALLY, 1, 0], &mut parts), CL_INVALID_VALUE);
        assert_eq!(
            divide(&[CL_DEVICE_PARTITION_BY_COUNTS, 3, 2, 0, 0], &mut parts),
            CL_INVALID_DEVICE_PARTITION_COUNT
        );
        assert_eq!(divide(&by_counts, &mut parts), CL_SUCCESS);
        assert_eq!(
            parts.map(|part| info!(cl_uint, clGetDeviceInfo(part, CL_DEVICE_MAX_COMPUTE_UNITS))),
            [3, 1]
        );
        assert_eq!(list!(isize, clGetDeviceInfo(parts[1], CL_DEVICE_PARTITION_TYPE)), by_counts);

        let program = device.build("kernel void k(global int *v) { v[get_global_id(0)] += 1; }", "").unwrap();
        let (mut kernel, values) = (program.kernel("k").unwrap(), device.buffer(&vec![0; 1 << 18]));
        kernel.set(&[&values]).unwrap();
        for part in parts {
            let queue = create!(clCreateCommandQueue(device.context(), part, 0)).unwrap();
            assert_eq!(
                enqueue!(clEnqueueNDRangeKernel(queue, kernel.raw(), 1, null(), &(1 << 18), null())),
                0
            );
            ok!(clFinish(queue));
        }
        let family = [parts[0], device.id()];
        let context = create!(clCreateContext(null(), 2, family.as_ptr(), None, null_mut())).unwrap();
        let empty = create!(clCreateProgramWithSource(context, 1, &mut c"".as_ptr(), null())).unwrap();
        ok!(clBuildProgram(empty, 1, &device.id(), null(), None, null_mut()));
        assert_eq!(
            info!(cl_int, clGetProgramBuildInfo(empty, parts[0], CL_PROGRAM_BUILD_STATUS)),
            CL_BUILD_SUCCESS
        );
        assert!(values.read().iter().all(|value| *value == 2));
    });
}

#[test]
fn what_version_3_1_adds_is_there() {
    let device = Device::open();
    assert!(text!(clGetDeviceInfo(device.id(), CL_DEVICE_VERSION)).starts_with("OpenCL 3.1 "));
    let [own, driver] =
        [CL_DEVICE_UUID, CL_DRIVER_UUID].map(|name| list!(u8, clGetDeviceInfo(device.id(), name)));
    assert!(own.len() == 16 && driver.len() == 16 && own != driver);
    let set = info!(usize, clGetDeviceInfo(device.id(), CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS));
    // SAFETY: the answer is the address of a string.
    assert_eq!(unsafe { std::ffi::CStr::from_ptr(set as *const _) }, c"OpenCL.std");

    let source =
        "kernel void k(global int *v, local int *unused) { *v = __OPENCL_VERSION__ + __OPENCL_C_VERSION__; }";
    for (options, sum) in [("", 430), ("-cl-std=CL3.0", 610), ("-cl-std=CL3.1", 620)] {
        let versions = device.buffer(&[0]);
        device.build(source, options).unwrap().launch("k", &[1], &[], &[&versions, &Local(0)]).unwrap();
        assert_eq!(versions.read(), [sum]);
    }
}

#[test]
fn the_platform_lists_the_extensions_that_every_device_has() {
    let device = Device::open();
    let platform = info!(Raw, clGetDeviceInfo(device.id(), CL_DEVICE_PLATFORM));
    let listed = text!(clGetPlatformInfo(platform, CL_PLATFORM_EXTENSIONS));
    assert!(listed.contains("cl_khr_fp64"));
    let own = device.text_info(CL_DEVICE_EXTENSIONS);
    assert_eq!(listed, own);
}
