use crate::support::*;

fn sub_buffer(parent: Raw, flags: cl_mem_flags, origin: usize, size: usize) -> Result<Raw, cl_int> {
    create!(clCreateSubBuffer(
        parent,
        flags,
        CL_BUFFER_CREATE_TYPE_REGION,
        input(&cl_buffer_region { origin, size })
    ))
}

#[test]
fn bad_flags_and_sizes_are_refused() {
    let device = Device::open();
    assert_eq!(buffer_with(&device, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4), Err(CL_INVALID_VALUE));
    assert_eq!(buffer_with(&device, CL_MEM_COPY_HOST_PTR, 4), Err(CL_INVALID_HOST_PTR));
    assert_eq!(buffer_with(&device, 0, 0), Err(CL_INVALID_BUFFER_SIZE));
    assert_eq!(buffer_with(&device, 0, usize::MAX), Err(CL_INVALID_BUFFER_SIZE));

    let parent = buffer_with(&device, CL_MEM_READ_ONLY, 512).unwrap();
    assert_eq!(sub_buffer(parent, CL_MEM_READ_WRITE, 0, 4), Err(CL_INVALID_VALUE));
    assert_eq!(sub_buffer(parent, 0, 4, 4), Err(CL_MISALIGNED_SUB_BUFFER_OFFSET));
    assert_eq!(sub_buffer(parent, 0, usize::MAX - 127, 256), Err(CL_INVALID_VALUE));
    let part = sub_buffer(parent, 0, 128, 384).unwrap();
    assert_eq!(info!(cl_mem_flags, clGetMemObjectInfo(part, CL_MEM_FLAGS)), CL_MEM_READ_ONLY);
    assert_eq!(sub_buffer(part, 0, 0, 4), Err(CL_INVALID_MEM_OBJECT));
}

#[test]
fn ranges_that_leave_the_buffer_or_wrap_around_are_refused() {
    let device = Device::open();
    let (queue, values, mut host) = (device.queue(), device.buffer(&[7u8; 16]), [0u8; 16]);
    let buffer = values.raw();
    for (offset, bytes) in [(16, 1), (1, 16), (usize::MAX, 2), (2, usize::MAX)] {
        let statuses = [
            enqueue!(clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, bytes, output(&mut host))),
            enqueue!(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, bytes, input(&host))),
            enqueue!(clEnqueueCopyBuffer(queue, buffer, buffer, 0, offset, bytes)),
            enqueue!(clEnqueueFillBuffer(queue, buffer, input(&0u8), 1, offset, bytes)),
            create!(clEnqueueMapBuffer(queue, buffer, 1, CL_MAP_READ, offset, bytes, 0, null(), null_mut()))
                .unwrap_err(),
        ];
        assert_eq!(statuses, [CL_INVALID_VALUE; 5]);
    }
    assert_eq!((values.read(), host), (vec![7; 16], [0; 16]));
}

#[test]
fn overlap_is_found_through_sub_buffers() {
    let device = Device::open();
    let parent = buffer_with(&device, 0, 512).unwrap();
    let [low, high] = [0, 128].map(|origin| sub_buffer(parent, 0, origin, 256).unwrap());
    let copy = |bytes| enqueue!(clEnqueueCopyBuffer(device.queue(), low, high, 0, 0, bytes));
    assert_eq!([copy(128), copy(129)], [CL_SUCCESS, CL_MEM_COPY_OVERLAP]);
}

#[test]
fn rectangles_touch_only_their_own_bytes() {
    let device = Device::open();
    let (queue, values) = (device.queue(), device.buffer(&[0u8; 24]));
    let (buffer, zero, region) = (values.raw(), [0; 3].as_ptr(), [2, 1, 2].as_ptr());
    let (near, far, mut back) = ([0, 1, 0].as_ptr(), [2, 1, 0].as_ptr(), [9u8; 6]);
    after!(
        [],
        clEnqueueWriteBufferRect(queue, buffer, 1, near, zero, region, 4, 12, 0, 0, input(&[1u8, 2, 3, 4]))
    );
    after!([], clEnqueueCopyBufferRect(queue, buffer, buffer, near, far, region, 4, 12, 4, 12));
    after!([], clEnqueueReadBufferRect(queue, buffer, 1, far, zero, region, 4, 12, 3, 0, output(&mut back)));
    assert_eq!(values.read(), [[0; 4], [1, 2, 1, 2], [0; 4], [0; 4], [3, 4, 3, 4], [0; 4]].concat());
    assert_eq!(back, [1, 2, 9, 3, 4, 9]);
}

#[test]
fn transfers_that_threads_share_cover_everything_once() {
    const COUNT: usize = (3 << 18) + 6;
    let device = Device::open();
    let mut expected = Vec::from_iter(0..COUNT as u32);
    let (source, target) = (device.buffer(&expected), device.buffer(&vec![0u32; COUNT]));
    after!(
        [],
        clEnqueueFillBuffer(device.queue(), source.raw(), input(&[5u32, 6]), 8, 8, 4 * (COUNT - 1000))
    );
    after!([], clEnqueueCopyBuffer(device.queue(), source.raw(), target.raw(), 0, 0, 4 * COUNT));
    expected[2..COUNT - 998].chunks_mut(2).for_each(|pair| pair.copy_from_slice(&[5, 6]));
    assert!(target.read() == expected);
}

#[test]
fn a_host_pointer_is_used_in_place_however_it_is_aligned() {
    let (device, mut host) = (Device::open(), [1.0f32; 66]);
    let (queue, inner) = (device.queue(), output(&mut host[1..]));
    let buffer = create!(clCreateBuffer(device.context(), CL_MEM_USE_HOST_PTR, 256, inner)).unwrap();
    let program = device.build("kernel void k(global float16 *v) { v[get_global_id(0)] *= 2; }", "").unwrap();
    program.launch("k", &[4], &[], &[&(buffer as usize)]).unwrap();
    let mapped = create!(clEnqueueMapBuffer(queue, buffer, 1, CL_MAP_READ, 0, 256, 0, null(), null_mut()));
    assert_eq!(mapped, Ok(inner));
    assert_eq!(host[..], [&[1.0][..], &[2.0; 64], &[1.0]].concat());
    let unmap = || enqueue!(clEnqueueUnmapMemObject(queue, buffer, inner));
    assert_eq!([unmap(), unmap()], [CL_SUCCESS, CL_INVALID_VALUE]);
}

#[test]
fn host_access_flags_are_enforced() {
    let (device, mut host) = (Device::open(), [0u8; 4]);
    for (flags, allowed) in [
        (CL_MEM_HOST_READ_ONLY, [true, false]),
        (CL_MEM_HOST_WRITE_ONLY, [false, true]),
        (CL_MEM_HOST_NO_ACCESS, [false; 2]),
    ] {
        let buffer = buffer_with(&device, flags, 4).unwrap();
        let read = enqueue!(clEnqueueReadBuffer(device.queue(), buffer, CL_TRUE, 0, 4, output(&mut host)));
        let write = enqueue!(clEnqueueWriteBuffer(device.queue(), buffer, CL_TRUE, 0, 4, input(&host)));
        assert_eq!(
            [read, write],
            allowed.map(|allowed| if allowed { CL_SUCCESS } else { CL_INVALID_OPERATION })
        );
    }
}
