//! The GPU device. What needs only one simple kernel runs on a mock of CUDA where there is no GPU.

mod commands;
mod devices;
mod memory;
mod pointers;

use bulkhead_testkit::{mock_environment, output_of};

use crate::support::*;

/// A context of the CPU and all GPUs, with the one kernel that the mock can run.
struct Machine {
    context: Raw,
    devices: Vec<Raw>,
    cpu: Raw,
    gpu: Raw,
    /// A queue of the last GPU, which may be the first too.
    other_gpu: Raw,
    kernel: Raw,
}

fn devices_of(types: cl_device_type) -> Vec<Raw> {
    let (mut devices, mut count) = (vec![null_mut(); 32], 0);
    ok!(clGetDeviceIDs(null_mut(), types, 32, devices.as_mut_ptr(), &mut count));
    devices.truncate(count as usize);
    devices
}

impl Machine {
    fn open() -> Self {
        Self::of(devices_of(CL_DEVICE_TYPE_ALL))
    }

    /// Every queue is then one of the first GPU.
    fn of_one_gpu() -> Self {
        Self::of(devices_of(CL_DEVICE_TYPE_GPU)[..1].to_vec())
    }

    fn of(devices: Vec<Raw>) -> Self {
        let context =
            create!(clCreateContext(null(), devices.len() as u32, devices.as_ptr(), None, null_mut()))
                .unwrap();
        let source = c"kernel void add(global int *v, int k) { v[get_global_id(0)] += k; }";
        let program = create!(clCreateProgramWithSource(context, 1, &mut source.as_ptr(), null())).unwrap();
        ok!(clBuildProgram(program, 0, null(), null(), None, null_mut()));
        let kernel = create!(clCreateKernel(program, c"add".as_ptr())).unwrap();
        let [cpu, gpu, other_gpu] = [0, 1.min(devices.len() - 1), devices.len() - 1]
            .map(|index| create!(clCreateCommandQueue(context, devices[index], 0)).unwrap());
        Self { context, devices, cpu, gpu, other_gpu, kernel }
    }

    fn gpu_queue(&self, modes: cl_command_queue_properties) -> Raw {
        create!(clCreateCommandQueue(self.context, self.devices[1], modes)).unwrap()
    }

    fn buffer(&self, values: &[i32]) -> Raw {
        create!(clCreateBuffer(self.context, CL_MEM_COPY_HOST_PTR, size_of_val(values), input(values)))
            .unwrap()
    }

    fn set(&self, buffer: Raw, addend: i32) {
        ok!(clSetKernelArg(self.kernel, 0, size_of::<Raw>(), input(&buffer)));
        ok!(clSetKernelArg(self.kernel, 1, 4, input(&addend)));
    }

    /// Adds to the first `count` values, and gives the event.
    fn add(&self, queue: Raw, buffer: Raw, count: usize, addend: i32, wait_list: &[Raw]) -> Raw {
        self.set(buffer, addend);
        after!(*wait_list, clEnqueueNDRangeKernel(queue, self.kernel, 1, null(), &count, null()))
    }
}

fn read(queue: Raw, buffer: Raw, count: usize) -> Vec<i32> {
    let mut values = vec![-1; count];
    assert_eq!(
        enqueue!(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4 * count, output(&mut values))),
        CL_SUCCESS
    );
    values
}
