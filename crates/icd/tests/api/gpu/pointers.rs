//! SVM and USM in a GPU's own memory.

use bulkhead_testkit::with_gpus;

use super::*;

type Allocate = Option<unsafe extern "C" fn(Raw, Raw, *const u64, usize, u32, *mut cl_int) -> Raw>;
type Free = Option<unsafe extern "C" fn(Raw, Raw) -> cl_int>;

impl Machine {
    fn try_to_add_at(&self, queue: Raw, pointer: Raw, count: usize, addend: i32) -> cl_int {
        self.set(null_mut(), addend);
        ok!(clSetKernelArgSVMPointer(self.kernel, 0, pointer));
        enqueue!(clEnqueueNDRangeKernel(queue, self.kernel, 1, null(), &count, null()))
    }

    fn device_memory(&self, device: Raw, bytes: usize) -> Result<Raw, cl_int> {
        let mut status = 0;
        let pointer = extension!(
            c"clDeviceMemAllocINTEL" as Allocate,
            self.context,
            device,
            null(),
            bytes,
            0,
            &mut status
        );
        if status == CL_SUCCESS { Ok(pointer) } else { Err(status) }
    }
}

fn fetch(queue: Raw, pointer: Raw, count: usize) -> Vec<i32> {
    let mut values = vec![-1; count];
    after!([], clEnqueueSVMMemcpy(queue, CL_TRUE, output(&mut values), pointer, 4 * count));
    values
}

fn while_mapped<T>(
    queue: Raw,
    flags: cl_map_flags,
    pointer: Raw,
    count: usize,
    look: impl FnOnce(&mut [i32]) -> T,
) -> T {
    after!([], clEnqueueSVMMap(queue, CL_TRUE, flags, pointer, 4 * count));
    // SAFETY: so many values are mapped.
    let seen = look(unsafe { std::slice::from_raw_parts_mut(pointer.cast(), count) });
    after!([], clEnqueueSVMUnmap(queue, pointer));
    seen
}

#[test]
fn maps_join_svm_on_a_gpu_and_its_mirror() {
    with_gpus(|| {
        let machine = Machine::of_one_gpu();
        let queue = machine.gpu;
        // A part of a slab, and a slab of its own.
        for count in [6, (1 << 20) + 3] {
            let shared = cl!(clSVMAlloc(machine.context, 0, 4 * count, 0));
            while_mapped(queue, CL_MAP_WRITE_INVALIDATE_REGION, shared, count, |values| values.fill(1));
            assert_eq!(machine.try_to_add_at(queue, shared.wrapping_byte_add(4), count - 1, 10), CL_SUCCESS);
            // A kernel works on one part while the host has another.
            while_mapped(queue, CL_MAP_WRITE, shared.wrapping_byte_add(8), 2, |values| {
                assert_eq!(machine.try_to_add_at(queue, shared, 2, 100), CL_SUCCESS);
                values[0] += 5;
            });
            let expected = [&[101, 111, 16][..], &vec![11; count - 3]].concat();
            assert!(while_mapped(queue, CL_MAP_READ, shared, count, |values| *values == expected));
            assert!(fetch(queue, shared, count) == expected);
            cl!(clSVMFree(machine.context, shared));
        }
    });
}

#[test]
fn svm_on_a_gpu_serves_as_host_memory_and_as_a_buffer() {
    with_gpus(|| {
        let machine = Machine::of_one_gpu();
        let (queue, shared) = (machine.gpu, cl!(clSVMAlloc(machine.context, 0, 16, 0)));
        let other = machine.buffer(&[1, 2, 3, 4]);
        after!([], clEnqueueSVMMemFill(queue, shared, input(&[7, 8]), 8, 16));
        while_mapped(queue, CL_MAP_WRITE, shared, 4, |values| {
            after!([], clEnqueueReadBuffer(queue, other, CL_TRUE, 0, 4, output(values)));
            assert_eq!(values, [1, 8, 7, 8]);
        });
        after!([], clEnqueueWriteBuffer(queue, other, CL_TRUE, 8, 8, shared));
        assert_eq!(read(queue, other, 4), [1, 2, 1, 8]);

        let [copied, upon] = [CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR]
            .map(|flags| create!(clCreateBuffer(machine.context, flags, 16, shared)).unwrap());
        machine.add(queue, upon, 4, 10, &[]);
        let mapped =
            create!(clEnqueueMapBuffer(queue, upon, CL_TRUE, CL_MAP_WRITE, 4, 4, 0, null(), null_mut()))
                .unwrap();
        // SAFETY: the map is open, and has one value.
        assert_eq!(unsafe { mapped.cast::<i32>().replace(50) }, 18);
        after!([], clEnqueueUnmapMemObject(queue, upon, mapped));
        assert_eq!(
            [read(queue, copied, 4), read(queue, upon, 4), fetch(queue, shared, 4)],
            [[1, 8, 7, 8], [11, 50, 17, 18], [11, 50, 17, 18]]
        );
    });
}

#[test]
fn any_queue_copies_device_memory_and_only_its_gpu_computes_on_it() {
    with_gpus(|| {
        let machine = Machine::open();
        let last = machine.devices[machine.devices.len() - 1];
        let [of_cpu, near, far] = [machine.devices[0], machine.devices[1], last]
            .map(|device| machine.device_memory(device, 12).unwrap());
        for queue in [machine.cpu, machine.gpu, machine.other_gpu] {
            after!([], clEnqueueSVMMemFill(queue, near, input(&4), 4, 12));
            after!([], clEnqueueSVMMemcpy(queue, CL_TRUE, near, input(&[1, 2]), 8));
            assert_eq!(machine.try_to_add_at(machine.gpu, near, 3, 10), CL_SUCCESS);
            ok!(clFinish(machine.gpu));
            after!([], clEnqueueSVMMemcpy(queue, CL_FALSE, far, near, 12));
            after!([], clEnqueueSVMMemcpy(queue, CL_FALSE, of_cpu, far, 12));
            assert_eq!(fetch(queue, of_cpu, 3), [11, 12, 14]);
        }
        assert_eq!(machine.try_to_add_at(machine.cpu, near, 1, 1), CL_INVALID_OPERATION);
        assert_eq!(machine.try_to_add_at(machine.gpu, of_cpu, 1, 1), CL_INVALID_OPERATION);
        assert_eq!(
            create!(clCreateBuffer(machine.context, CL_MEM_USE_HOST_PTR, 4, near)),
            Err(CL_INVALID_HOST_PTR)
        );
    });
}

#[test]
fn device_memory_runs_out_and_comes_back() {
    with_gpus(|| {
        let machine = Machine::of_one_gpu();
        let most = info!(u64, clGetDeviceInfo(machine.devices[0], CL_DEVICE_MAX_MEM_ALLOC_SIZE)) as usize;
        let allocate = || machine.device_memory(machine.devices[0], most / 16 * 13);
        let held = [(); 4].map(|()| allocate().unwrap());
        assert_eq!(allocate(), Err(CL_OUT_OF_RESOURCES));
        assert_eq!(extension!(c"clMemBlockingFreeINTEL" as Free, machine.context, held[0]), CL_SUCCESS);
        assert!(allocate().is_ok());
    });
}

#[test]
fn the_host_and_every_device_reach_a_shared_allocation() {
    with_gpus(|| {
        let machine = Machine::open();
        let shared = extension!(
            c"clSharedMemAllocINTEL" as Allocate,
            machine.context,
            machine.devices[1],
            null(),
            4,
            0,
            &mut 0
        );
        // SAFETY: the allocation has one value, and no command uses it meanwhile.
        let exchange = |value: i32| unsafe { shared.cast::<i32>().replace(value) };
        exchange(1);
        for queue in [machine.gpu, machine.cpu, machine.other_gpu] {
            assert_eq!(machine.try_to_add_at(queue, shared, 1, 10), CL_SUCCESS);
            ok!(clFinish(queue));
        }
        assert_eq!(exchange(0), 31);
    });
}

#[test]
fn a_gpu_refuses_only_a_launch_that_passes_it_system_memory() {
    with_gpus(|| {
        let (machine, mut own) = (Machine::open(), [1]);
        ok!(clSetKernelExecInfo(
            machine.kernel,
            CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM,
            4,
            input(&CL_TRUE)
        ));
        assert_eq!(machine.try_to_add_at(machine.gpu, output(&mut own), 1, 1), CL_INVALID_OPERATION);
        let buffer = machine.buffer(&[1]);
        machine.add(machine.gpu, buffer, 1, 1, &[]);
        assert_eq!(read(machine.gpu, buffer, 1), [2]);
    });
}
