use std::ffi::c_void;
use std::sync::mpsc::{Sender, channel};
use std::thread;
use std::time::Duration;

use bulkhead_testkit::with_gpus;

use super::*;

#[test]
fn content_follows_commands_from_device_to_device() {
    with_gpus(|| {
        let machine = Machine::open();
        // The larger is staged, in chunks of which the last is short.
        for count in [5, (5 << 18) + 3] {
            let buffer = machine.buffer(&Vec::from_iter(0..count as i32));
            let mut last = Vec::new();
            for queue in [machine.gpu, machine.cpu, machine.other_gpu, machine.gpu] {
                last = vec![machine.add(queue, buffer, count, 10, &last)];
            }
            ok!(clWaitForEvents(1, last.as_ptr()));
            for queue in [machine.gpu, machine.other_gpu, machine.cpu] {
                assert!(read(queue, buffer, count).into_iter().eq(40..40 + count as i32));
            }
        }
    });
}

#[test]
fn devices_change_different_sub_buffers_at_once() {
    with_gpus(|| {
        let machine = Machine::open();
        let buffer = machine.buffer(&[1; 128]);
        let events = [(0, machine.gpu), (1, machine.cpu), (2, machine.other_gpu)].map(|(index, queue)| {
            let region = cl_buffer_region { origin: 128 * index, size: 128 };
            let part =
                create!(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, input(&region))).unwrap();
            machine.add(queue, part, 32, 10 << index, &[])
        });
        ok!(clWaitForEvents(3, events.as_ptr()));
        assert_eq!(read(machine.gpu, buffer, 128), [[11; 32], [21; 32], [41; 32], [1; 32]].concat());
    });
}

#[test]
fn a_map_sees_the_kernels_before_it_and_those_after_it_see_the_map() {
    with_gpus(|| {
        let machine = Machine::open();
        let mut own = [0; 4];
        for (flags, host) in
            [(0, null_mut()), (CL_MEM_ALLOC_HOST_PTR, null_mut()), (CL_MEM_USE_HOST_PTR, output(&mut own))]
        {
            let buffer = create!(clCreateBuffer(machine.context, flags, 16, host)).unwrap();
            after!([], clEnqueueFillBuffer(machine.gpu, buffer, input(&7), 4, 0, 16));
            machine.add(machine.gpu, buffer, 4, 1, &[]);
            let both = CL_MAP_READ | CL_MAP_WRITE;
            let mapped =
                create!(clEnqueueMapBuffer(machine.gpu, buffer, CL_TRUE, both, 4, 8, 0, null(), null_mut()))
                    .unwrap();
            // SAFETY: the map is open, and has two values.
            assert_eq!(unsafe { mapped.cast::<[i32; 2]>().replace([20, 30]) }, [8, 8]);
            after!([], clEnqueueUnmapMemObject(machine.gpu, buffer, mapped));
            machine.add(machine.gpu, buffer, 4, 1, &[]);
            assert_eq!(read(machine.gpu, buffer, 4), [9, 21, 31, 9]);
        }
    });
}

#[test]
fn fills_and_copies_of_boxes_give_what_the_cpu_gives() {
    with_gpus(|| {
        let machine = Machine::open();
        let outcome = |queue| {
            let [one, other] =
                [0, 1].map(|step| machine.buffer(&Vec::from_iter((0..20_000).map(|n| n * step))));
            let pattern = Vec::from_iter(1..=128u8);
            for (bytes, offset, length) in
                [(128, 128, 70_016), (2, 2, 10), (2, 20, 12), (4, 40, 40), (1, 99, 3)]
            {
                after!([], clEnqueueFillBuffer(queue, one, input(&pattern[..]), bytes, offset, length));
            }
            let (from, to, region) = ([4, 1, 1], [8, 2, 0], [12, 3, 2]);
            after!(
                [],
                clEnqueueCopyBufferRect(
                    queue,
                    other,
                    one,
                    from.as_ptr(),
                    to.as_ptr(),
                    region.as_ptr(),
                    16,
                    64,
                    32,
                    320
                )
            );
            let format =
                cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNSIGNED_INT32 };
            let image =
                create!(clCreateImage3D(machine.context, 0, &format, 5, 5, 5, 0, 0, null_mut())).unwrap();
            let (corner, whole) = ([0; 3].as_ptr(), [5; 3].as_ptr());
            after!([], clEnqueueCopyBufferToImage(queue, other, image, 0, corner, whole));
            after!(
                [],
                clEnqueueFillImage(queue, image, input(&[1, 2, 3, 4]), [1; 3].as_ptr(), [3; 3].as_ptr())
            );
            after!([], clEnqueueCopyImageToBuffer(queue, image, one, corner, whole, 72_000));
            read(queue, one, 20_000)
        };
        assert!(outcome(machine.gpu) == outcome(machine.cpu));
    });
}

#[test]
fn all_devices_reach_coarse_shared_memory() {
    with_gpus(|| {
        let machine = Machine::open();
        assert!(cl!(clSVMAlloc(machine.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 8, 0)).is_null());
        let shared = cl!(clSVMAlloc(machine.context, 0, 8, 0));
        after!([], clEnqueueSVMMemFill(machine.gpu, shared, input(&1), 4, 8));
        machine.set(null_mut(), 10);
        ok!(clSetKernelArgSVMPointer(machine.kernel, 0, shared));
        let mut last = Vec::new();
        for queue in [machine.gpu, machine.cpu, machine.other_gpu] {
            last = vec![after!(last, clEnqueueNDRangeKernel(queue, machine.kernel, 1, null(), &2, null()))];
        }
        let mut values = [0; 2];
        after!([], clEnqueueSVMMemcpy(machine.other_gpu, CL_TRUE, output(&mut values), shared, 8));
        assert_eq!(values, [31, 31]);
    });
}

#[test]
fn exhausted_memory_is_an_error_that_passes() {
    extern "C" fn linger(_: cl_mem, sender: *mut c_void) {
        data_of::<Sender<()>>(sender).clone().send(()).unwrap();
        thread::sleep(Duration::from_millis(50));
    }
    with_gpus(|| {
        let machine = Machine::open();
        // The GPU has room for four, and the host never touches its copies.
        let most = info!(u64, clGetDeviceInfo(machine.devices[1], CL_DEVICE_MAX_MEM_ALLOC_SIZE)) as usize;
        let create = || create!(clCreateBuffer(machine.context, 0, most / 16 * 13, null_mut())).unwrap();
        let buffers = [(); 5].map(|()| create());
        let fill = |buffer| enqueue!(clEnqueueFillBuffer(machine.gpu, buffer, input(&3), 4, 0, 4));
        assert_eq!(buffers.map(fill), [0, 0, 0, 0, CL_MEM_OBJECT_ALLOCATION_FAILURE]);
        machine.set(buffers[4], 1);
        let launch = || enqueue!(clEnqueueNDRangeKernel(machine.gpu, machine.kernel, 1, null(), &1, null()));
        assert_eq!(launch(), CL_MEM_OBJECT_ALLOCATION_FAILURE);
        ok!(clReleaseMemObject(buffers[0]));
        assert_eq!([fill(buffers[4]), launch()], [0, 0]);
        assert_eq!(read(machine.gpu, buffers[4], 1), [4]);

        // Each takes the place of one that only a command in flight still holds.
        let last = (0..3).fold(buffers[4], |old, _| {
            ok!(clReleaseMemObject(old));
            let new = create();
            assert_eq!(fill(new), CL_SUCCESS);
            new
        });
        // And this of one that the driver's own thread is in the middle of freeing.
        let (sender, receiver) = channel::<()>();
        ok!(clSetMemObjectDestructorCallback(last, Some(linger), input(&sender)));
        ok!(clReleaseMemObject(last));
        receiver.recv().unwrap();
        assert_eq!(fill(create()), CL_SUCCESS);
    });
}
