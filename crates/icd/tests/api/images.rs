use bulkhead_testkit::ImageShape;

use crate::support::*;

const BYTES: cl_image_format =
    cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_UNSIGNED_INT8 };

fn shape(image_type: cl_mem_object_type, [image_width, image_height, slices]: [usize; 3]) -> cl_image_desc {
    cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth: slices,
        image_array_size: slices,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    }
}

fn pixels(device: &Device, image: Raw, region: [usize; 3]) -> Vec<u8> {
    let mut bytes = vec![0; region.iter().product()];
    after!(
        [],
        clEnqueueReadImage(
            device.queue(),
            image,
            1,
            [0; 3].as_ptr(),
            region.as_ptr(),
            0,
            0,
            output(&mut bytes)
        )
    );
    bytes
}

#[test]
fn impossible_images_are_refused() {
    let device = Device::open();
    let make = |format, shape| create!(clCreateImage(device.context(), 0, &format, &shape, null_mut()));
    let plane = |width| shape(CL_MEM_OBJECT_IMAGE2D, [width, 2, 0]);
    assert_eq!(make(BYTES, plane(0)), Err(CL_INVALID_IMAGE_SIZE));
    assert_eq!(make(BYTES, plane(usize::MAX)), Err(CL_INVALID_IMAGE_SIZE));
    assert_eq!(
        make(BYTES, cl_image_desc { image_row_pitch: 8, ..plane(2) }),
        Err(CL_INVALID_IMAGE_DESCRIPTOR)
    );
    assert_eq!(
        make(cl_image_format { image_channel_order: CL_RGB, ..BYTES }, plane(2)),
        Err(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)
    );
    assert_eq!(
        make(cl_image_format { image_channel_order: CL_RGx, ..BYTES }, plane(2)),
        Err(CL_IMAGE_FORMAT_NOT_SUPPORTED)
    );
    let buffer = buffer_with(&device, 0, 8).unwrap();
    assert_eq!(
        make(BYTES, cl_image_desc { buffer, ..shape(CL_MEM_OBJECT_IMAGE1D_BUFFER, [9, 0, 0]) }),
        Err(CL_INVALID_IMAGE_SIZE)
    );
}

#[test]
fn the_layers_of_a_line_array_are_a_slice_pitch_apart() {
    let (device, host) = (Device::open(), [1u8, 2, 0, 0, 0, 0, 3, 4, 0, 0, 0, 0]);
    let lines = cl_image_desc {
        image_row_pitch: 3,
        image_slice_pitch: 6,
        ..shape(CL_MEM_OBJECT_IMAGE1D_ARRAY, [2, 0, 2])
    };
    for flags in [CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR] {
        let image = create!(clCreateImage(device.context(), flags, &BYTES, &lines, input(&host))).unwrap();
        assert_eq!(pixels(&device, image, [2, 2, 1]), [1, 2, 3, 4]);
    }
}

#[test]
fn fills_and_copies_reach_the_buffer_behind_an_image() {
    let device = Device::open();
    let (queue, values) = (device.queue(), device.buffer(&[0u8; 8]));
    let plane =
        cl_image_desc { buffer: values.raw(), image_row_pitch: 4, ..shape(CL_MEM_OBJECT_IMAGE2D, [3, 2, 0]) };
    let image = create!(clCreateImage(device.context(), 0, &BYTES, &plane, null_mut())).unwrap();
    let (left, right, column) = ([0; 3].as_ptr(), [2, 0, 0].as_ptr(), [1, 2, 1].as_ptr());
    after!([], clEnqueueFillImage(queue, image, input(&[300u32; 4]), left, column));
    after!([], clEnqueueCopyImage(queue, image, image, left, right, column));
    assert_eq!(values.read(), [255, 0, 255, 0, 255, 0, 255, 0]);
    assert_eq!(enqueue!(clEnqueueCopyImage(queue, image, image, left, left, column)), CL_MEM_COPY_OVERLAP);
    assert_eq!(
        enqueue!(clEnqueueFillImage(queue, image, input(&[0u32; 4]), [3, 0, 0].as_ptr(), column)),
        CL_INVALID_VALUE
    );
}

#[test]
fn an_image_argument_takes_only_its_own_type() {
    let device = Device::open();
    let program = device.build("kernel void k(image2d_t plane) {}", "").unwrap();
    let set = |argument: &dyn bulkhead_testkit::Argument| {
        program.kernel("k").unwrap().set(&[argument]).map(drop).map_err(|error| error.code)
    };
    let image = |shape| device.image(shape, [CL_R, CL_UNSIGNED_INT8], &[0u8; 4]).unwrap();
    assert_eq!(set(&image(ImageShape::Plane(2, 2))), Ok(()));
    assert_eq!(set(&image(ImageShape::Line(4))), Err(CL_INVALID_MEM_OBJECT));
    assert_eq!(set(&device.buffer(&[0])), Err(CL_INVALID_MEM_OBJECT));
}

/// Only the pages that the kernels touch take memory.
#[test]
fn kernels_reach_the_far_corner_of_the_largest_image() {
    let device = Device::open();
    let side = info!(usize, clGetDeviceInfo(device.id(), CL_DEVICE_IMAGE2D_MAX_WIDTH));
    let format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_UNSIGNED_INT8 };
    let image =
        create!(clCreateImage2D(device.context(), 0, input(&format).cast(), side, side, 0, null_mut()))
            .unwrap();
    let source = "kernel void k(global uint *out, read_write image2d_t image) {
        int2 corner = get_image_dim(image) - (int2)(1 + get_global_id(0), 1);
        write_imageui(image, corner, (uint4)(7 + get_global_id(0)));
        atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
        out[get_global_id(0)] = read_imageui(image, corner).x;
    }";
    let (program, out, mut last) =
        (device.build(source, "-cl-std=CL3.0").unwrap(), device.buffer(&[0; 20]), [0u8]);
    let mut kernel = program.kernel("k").unwrap();
    ok!(clSetKernelArg(kernel.raw(), 1, 8, input(&image)));
    kernel.set(&[&out]).unwrap().launch(&[], &[20], &[]).unwrap();
    after!(
        [],
        clEnqueueReadImage(
            device.queue(),
            image,
            CL_TRUE,
            [side - 1, side - 1, 0].as_ptr(),
            [1; 3].as_ptr(),
            0,
            0,
            output(&mut last)
        )
    );
    assert!(side == 32768 && last == [7] && out.read().into_iter().eq(7..27));
    ok!(clReleaseMemObject(image));
}
