use std::ffi::c_void;

use bulkhead_testkit::Local;

use crate::support::*;

const SOURCE: &str = "
    kernel void add(global int *restrict v, int k) { v[get_global_id(0)] += k; }
    kernel void scratch(global int *v, local char *a, local int *b) { *a = 1; *b = 2; *v = *a + *b; }
    __attribute__((reqd_work_group_size(2, 2, 1))) kernel void square(global int *v) { *v = get_local_size(1); }";

#[test]
fn arguments_are_checked_and_described() {
    let device = Device::open();
    let program = device.build(SOURCE, "-cl-kernel-arg-info").unwrap();
    let kernel = program.kernel("add").unwrap();
    let set = |index, bytes, value: *mut c_void| cl!(clSetKernelArg(kernel.raw(), index, bytes, value));
    assert_eq!(set(2, 4, input(&0)), CL_INVALID_ARG_INDEX);
    assert_eq!(set(1, 8, input(&0u64)), CL_INVALID_ARG_SIZE);
    assert_eq!(set(1, 4, null_mut()), CL_INVALID_ARG_VALUE);
    assert_eq!(set(0, 8, input(&device.queue())), CL_INVALID_MEM_OBJECT);
    assert_eq!(set(0, 8, null_mut()), CL_SUCCESS);
    assert_eq!(kernel.launch(&[], &[1], &[]).unwrap_err().code, CL_INVALID_KERNEL_ARGS);
    assert_eq!(text!(clGetKernelArgInfo(kernel.raw(), 0, CL_KERNEL_ARG_TYPE_NAME)), "int*");
    let qualifiers = info!(u64, clGetKernelArgInfo(kernel.raw(), 0, CL_KERNEL_ARG_TYPE_QUALIFIER));
    assert_eq!(qualifiers, CL_KERNEL_ARG_TYPE_RESTRICT.into());

    let silent = device.build(SOURCE, "").unwrap();
    let kernel = silent.kernel("add").unwrap();
    assert_eq!(text!(clGetKernelArgInfo(kernel.raw(), 0, CL_KERNEL_ARG_TYPE_NAME)), "int*");
    let stored = device.build_binary(&silent.binary(), "").unwrap();
    let kernel = stored.kernel("add").unwrap();
    let status = cl!(clGetKernelArgInfo(kernel.raw(), 0, CL_KERNEL_ARG_NAME, 0, null_mut(), null_mut()));
    assert_eq!(status, CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
}

#[test]
fn a_released_buffer_is_not_launched_on() {
    let device = Device::open();
    let program = device.build(SOURCE, "").unwrap();
    let mut kernel = program.kernel("add").unwrap();
    kernel.set(&[&device.buffer(&[0]), &1]).unwrap();
    assert_eq!(kernel.launch(&[], &[1], &[]).unwrap_err().code, CL_INVALID_KERNEL_ARGS);
}

#[test]
fn ranges_are_checked() {
    let device = Device::open();
    let (program, values) = (device.build(SOURCE, "").unwrap(), device.buffer(&[0]));
    let mut kernel = program.kernel("add").unwrap();
    kernel.set(&[&values, &1]).unwrap();
    let code = |offset: &[usize], global: &[usize], local: &[usize]| {
        kernel.launch(offset, global, local).unwrap_err().code
    };
    assert_eq!(code(&[], &[1; 4], &[]), CL_INVALID_WORK_DIMENSION);
    assert_eq!(code(&[], &[1 << 32; 2], &[]), CL_INVALID_GLOBAL_WORK_SIZE);
    assert_eq!(code(&[usize::MAX], &[2], &[]), CL_INVALID_GLOBAL_OFFSET);
    assert_eq!(code(&[], &[4], &[0]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(code(&[], &[4], &[3]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(code(&[], &[128; 2], &[128; 2]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(code(&[], &[8192], &[8192]), CL_INVALID_WORK_ITEM_SIZE);
    kernel.launch(&[], &[0], &[]).unwrap();
    assert_eq!(values.read(), [0]);

    assert_eq!(
        program.launch("square", &[4, 4], &[4, 1], &[&values]).unwrap_err().code,
        CL_INVALID_WORK_GROUP_SIZE
    );
    program.launch("square", &[4, 4], &[], &[&values]).unwrap();
    assert_eq!(values.read(), [2]);
}

#[test]
fn local_arguments_are_apart_and_limited() {
    let device = Device::open();
    let (program, value) = (device.build(SOURCE, "").unwrap(), device.buffer(&[0]));
    program.launch("scratch", &[1], &[], &[&value, &Local(1), &Local(4)]).unwrap();
    assert_eq!(value.read(), [3]);
    let too_big = program.launch("scratch", &[1], &[], &[&value, &Local(usize::MAX), &Local(4)]);
    assert_eq!(too_big.unwrap_err().code, CL_OUT_OF_RESOURCES);
}

#[test]
fn launches_and_clones_keep_the_arguments_of_their_moment() {
    let device = Device::open();
    let (program, value, gate) =
        (device.build(SOURCE, "").unwrap(), device.buffer(&[0]), user_event(&device));
    let mut kernel = program.kernel("add").unwrap();
    after!([gate], clEnqueueTask(device.queue(), kernel.set(&[&value, &1]).unwrap().raw()));
    let clone = create!(clCloneKernel(kernel.set(&[&value, &10]).unwrap().raw())).unwrap();
    kernel.set(&[&value, &100]).unwrap().enqueue(&[], &[1], &[]).unwrap();
    after!([], clEnqueueTask(device.queue(), clone));
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(value.read(), [111]);
}

#[test]
fn a_native_kernel_gets_addresses_for_buffers() {
    extern "C" fn store(arguments: *mut c_void) {
        let [value, address] = *data_of::<[usize; 2]>(arguments);
        // SAFETY: the buffer holds one word.
        unsafe { *(address as *mut usize) = value };
    }
    let device = Device::open();
    let (value, arguments) = (device.buffer(&[0usize]), [9usize, 0]);
    let run = |place: *mut c_void| {
        enqueue!(clEnqueueNativeKernel(
            device.queue(),
            Some(store),
            input(&arguments),
            16,
            1,
            &value.raw(),
            &mut place.cast_const()
        ))
    };
    assert_eq!(run(input(&arguments).wrapping_add(9)), CL_INVALID_VALUE);
    assert_eq!(run(input(&arguments[1])), CL_SUCCESS);
    assert_eq!(value.read(), [9]);
}

#[test]
fn only_a_kernel_from_source_tells_its_attributes() {
    let (device, source) =
        (Device::open(), "__attribute__((reqd_work_group_size(2,1,1))) kernel void k() {}");
    let attributes = |program: Raw| {
        let kernel = create!(clCreateKernel(program, c"k".as_ptr())).unwrap();
        text!(clGetKernelInfo(kernel, CL_KERNEL_ATTRIBUTES))
    };
    let (built, part) = (device.build(source, "").unwrap(), source_program(&device, source));
    ok!(clCompileProgram(part, 0, null(), null(), 0, null(), null_mut(), None, null_mut()));
    let linked =
        create!(clLinkProgram(device.context(), 0, null(), null(), 1, &part, None, null_mut())).unwrap();
    let stored = device.build_binary(&built.binary(), "").unwrap();
    let size = "reqd_work_group_size(2,1,1)";
    assert_eq!([built.raw(), linked, stored.raw()].map(attributes), [size, size, ""]);
}
