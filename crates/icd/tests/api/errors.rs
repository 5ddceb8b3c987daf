//! Error codes as the specification lists them, and the reasons that go with them.

use std::ffi::{CStr, c_char, c_void};
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use bulkhead_testkit::output_of;

use crate::support::*;

const RGBA_BYTES: [u32; 2] = [CL_RGBA, CL_UNORM_INT8];
const TOO_MUCH_LOCAL: &str = "kernel void k(global int *v) {
    local int tile[1 << 20];
    tile[v[0]] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    v[0] = tile[v[1]];
}";

fn image(device: &Device, image_type: cl_mem_object_type, image_width: usize) -> Result<Raw, cl_int> {
    // SAFETY: all zeros is a valid descriptor.
    let empty = unsafe { std::mem::zeroed() };
    let description = cl_image_desc { image_type, image_width, image_height: 4, ..empty };
    create!(clCreateImage(device.context(), 0, RGBA_BYTES.as_ptr().cast(), &description, null_mut()))
}

#[test]
fn an_argument_has_to_be_of_the_kernels_context_and_type() {
    let (device, other) = (Device::open(), Device::open());
    let program =
        device.build("kernel void k(global int *v, read_only image2d_t i, sampler_t s) {}", "").unwrap();
    let kernel = program.kernel("k").unwrap();
    let set = |index, object: Raw| cl!(clSetKernelArg(kernel.raw(), index, 8, input(&object)));
    let sampler = create!(clCreateSampler(other.context(), 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST)).unwrap();
    let plane = image(&other, CL_MEM_OBJECT_IMAGE2D, 4).unwrap();
    assert_eq!([set(0, other.buffer(&[0]).raw()), set(1, plane), set(2, sampler)], [CL_INVALID_CONTEXT; 3]);
    let line = image(&device, CL_MEM_OBJECT_IMAGE1D, 4).unwrap();
    let absent = cl!(clSetKernelArg(kernel.raw(), 1, 8, null()));
    assert_eq!([set(1, line), set(1, null_mut()), absent], [CL_INVALID_MEM_OBJECT; 3]);
}

#[test]
fn headers_and_the_inputs_of_a_link_have_to_be_of_its_context() {
    let (device, other) = (Device::open(), Device::open());
    let (own, foreign) =
        (source_program(&device, "kernel void k() {}"), source_program(&other, "void f() {}"));
    let status =
        cl!(clCompileProgram(own, 0, null(), null(), 1, &foreign, &mut c"f.h".as_ptr(), None, null_mut()));
    assert_eq!(status, CL_INVALID_CONTEXT);
    ok!(clCompileProgram(foreign, 0, null(), null(), 0, null(), null_mut(), None, null_mut()));
    let linked = create!(clLinkProgram(device.context(), 0, null(), null(), 1, &foreign, None, null_mut()));
    assert_eq!(linked, Err(CL_INVALID_CONTEXT));
    let status = cl!(clGetProgramInfo(own, CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, 0, null_mut(), null_mut()));
    assert_eq!(status, CL_INVALID_PROGRAM_EXECUTABLE);
}

#[test]
fn maps_for_writing_may_not_overlap_even_through_a_sub_buffer() {
    let device = Device::open();
    let (queue, whole) = (device.queue(), buffer_with(&device, 0, 512).unwrap());
    let part =
        create!(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, input(&[256usize, 256]))).unwrap();
    let map = |buffer, flags, offset| {
        create!(clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, offset, 128, 0, null(), null_mut()))
    };
    let first = map(whole, CL_MAP_WRITE, 200).unwrap();
    assert_eq!(map(whole, CL_MAP_WRITE_INVALIDATE_REGION, 100), Err(CL_INVALID_OPERATION));
    assert_eq!(map(part, CL_MAP_WRITE, 0), Err(CL_INVALID_OPERATION));
    assert!(map(whole, CL_MAP_READ, 100).is_ok() && map(whole, CL_MAP_WRITE, 72).is_ok());
    assert_eq!(enqueue!(clEnqueueUnmapMemObject(queue, part, first)), CL_INVALID_VALUE);
    assert_eq!(enqueue!(clEnqueueUnmapMemObject(queue, whole, first)), CL_SUCCESS);
    map(part, CL_MAP_WRITE, 0).unwrap();
    assert_eq!([whole, part].map(|buffer| info!(u32, clGetMemObjectInfo(buffer, CL_MEM_MAP_COUNT))), [2, 1]);
}

#[test]
fn maps_of_an_image_may_lie_side_by_side() {
    let device = Device::open();
    let image = image(&device, CL_MEM_OBJECT_IMAGE2D, 8).unwrap();
    let map = |x: usize| {
        let (origin, region) = ([x, 0, 0], [4usize, 4, 1]);
        let (queue, origin, region) = (device.queue(), origin.as_ptr(), region.as_ptr());
        let (row, slice) = (&mut 0, &mut 0);
        create!(clEnqueueMapImage(
            queue,
            image,
            CL_TRUE,
            CL_MAP_WRITE,
            origin,
            region,
            row,
            slice,
            0,
            null(),
            null_mut()
        ))
        .err()
    };
    assert_eq!([0, 4, 2].map(map), [None, None, Some(CL_INVALID_OPERATION)]);
}

#[test]
fn sizes_and_ranges_are_checked() {
    let device = Device::open();
    assert_eq!(image(&device, CL_MEM_OBJECT_IMAGE2D, 0), Err(CL_INVALID_IMAGE_SIZE));
    let shared = cl!(clSVMAlloc(device.context(), 0, 64, 0));
    for flags in [CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR] {
        let create = |bytes| create!(clCreateBuffer(device.context(), flags, bytes, shared)).err();
        assert_eq!([64, 65].map(create), [None, Some(CL_INVALID_BUFFER_SIZE)]);
    }
    let migrate =
        |pointer: Raw| enqueue!(clEnqueueSVMMigrateMem(device.queue(), 1, &mut pointer.cast_const(), &8, 0));
    assert_eq!([shared, input(&0u64)].map(migrate), [CL_SUCCESS, CL_INVALID_VALUE]);
}

#[test]
fn the_log_names_the_call_the_error_and_the_reason() {
    let body = || {
        let device = Device::open();
        let program = device.build("kernel void k(int n) {}", "").unwrap();
        let mut kernel = program.kernel("k").unwrap();
        kernel.set(&[&0u64]).unwrap_err();
        kernel.set(&[&0]).unwrap().launch(&[], &[10], &[4]).unwrap_err();
        cl!(clRetainSampler(device.queue()));
        cl!(clSetProgramReleaseCallback(program.raw(), None, null_mut()));
        device.build(" ", "-what").unwrap_err();
    };
    output_of(&[("BULKHEAD_LOG", "api")], body, |printed| {
        let lines = printed.stderr.lines().filter_map(|line| line.strip_prefix("bulkhead: api: "));
        let expected = [
            "clSetKernelArg returns CL_INVALID_ARG_SIZE (-51): argument 0 takes 4 bytes, not 8",
            "clEnqueueNDRangeKernel returns CL_INVALID_WORK_GROUP_SIZE (-54): the local size [4, 1, 1] does not \
             divide the global size [10, 1, 1], and the kernel needs uniform groups",
            "clRetainSampler returns CL_INVALID_SAMPLER (-41): a handle is null, released, or of another type or vendor",
            "clSetProgramReleaseCallback returns CL_INVALID_OPERATION (-59): no device has this feature",
            "clBuildProgram returns CL_INVALID_BUILD_OPTIONS (-43): unknown option '-what'",
        ];
        assert_eq!(Vec::from_iter(lines), expected);
    });
}

#[test]
fn too_much_local_memory_is_explained_in_all_three_places() {
    const REASON: &str = "kernel k needs 4194304 bytes of local memory";
    extern "C" fn listen(message: *const c_char, _: *const c_void, _: usize, sender: *mut c_void) {
        // SAFETY: the driver passes a C string.
        let message = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
        data_of::<Sender<String>>(sender).clone().send(message).unwrap();
    }
    let body = || {
        let (id, (sender, messages)) = (Device::open().id(), channel::<String>());
        let context = create!(clCreateContext(null(), 1, &id, Some(listen), input(&sender))).unwrap();
        let (mut text, length) = (TOO_MUCH_LOCAL.as_ptr().cast(), TOO_MUCH_LOCAL.len());
        let program = create!(clCreateProgramWithSource(context, 1, &mut text, &length)).unwrap();
        ok!(clBuildProgram(program, 0, null(), null(), None, null_mut()));
        let kernel = create!(clCreateKernel(program, c"k".as_ptr())).unwrap();
        ok!(clSetKernelArg(kernel, 0, 8, null()));
        let queue = create!(clCreateCommandQueue(context, id, 0)).unwrap();
        assert_eq!(enqueue!(clEnqueueTask(queue, kernel)), CL_OUT_OF_RESOURCES);
        assert!(text!(clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG)).contains(REASON));
        assert!(messages.recv_timeout(Duration::from_secs(60)).unwrap().contains(REASON));
    };
    output_of(&[("BULKHEAD_LOG", "api")], body, |printed| assert!(printed.stderr.contains(REASON)));
}
