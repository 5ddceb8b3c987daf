//! The GPU device. What needs only one simple kernel runs on a mock of CUDA where there is no card.

mod commands;
mod memory;

use std::collections::BTreeSet;

use bulkhead_testkit::{mock_environment, output_of, with_gpus};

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
        let devices = devices_of(CL_DEVICE_TYPE_ALL);
        let context =
            create!(clCreateContext(null(), devices.len() as u32, devices.as_ptr(), None, null_mut()))
                .unwrap();
        let source = c"kernel void add(global int *v, int k) { v[get_global_id(0)] += k; }";
        let program = create!(clCreateProgramWithSource(context, 1, &mut source.as_ptr(), null())).unwrap();
        ok!(clBuildProgram(program, 0, null(), null(), None, null_mut()));
        let kernel = create!(clCreateKernel(program, c"add".as_ptr())).unwrap();
        let [cpu, gpu, other_gpu] = [0, 1, devices.len() - 1]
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

#[test]
fn cuda_starts_only_when_a_gpu_is_asked_for() {
    let starts = |variables: &[(&str, &str)], types, expected: &[cl_device_type]| {
        let list = || {
            let type_of = |device| info!(cl_device_type, clGetDeviceInfo(device, CL_DEVICE_TYPE));
            assert_eq!(Vec::from_iter(devices_of(types).into_iter().map(type_of)), expected);
        };
        let variables = [&mock_environment(), &[("TESTKIT_DEVICE", "cpu")][..], variables].concat();
        output_of(&variables, list, |printed| {
            assert_eq!(printed.stderr.contains("CUDA has started"), expected.len() > 1);
        });
    };
    starts(&[], CL_DEVICE_TYPE_CPU, &[CL_DEVICE_TYPE_CPU]);
    starts(&[], CL_DEVICE_TYPE_DEFAULT, &[CL_DEVICE_TYPE_CPU]);
    starts(&[], CL_DEVICE_TYPE_ALL, &[CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_GPU]);
    starts(&[("BULKHEAD_GPU", "0")], CL_DEVICE_TYPE_ALL, &[CL_DEVICE_TYPE_CPU]);
}

#[test]
fn each_device_has_its_own_uuid() {
    with_gpus(|| {
        let uuid = |device| list!(u8, clGetDeviceInfo(device, CL_DEVICE_UUID));
        let uuids = Vec::from_iter(devices_of(CL_DEVICE_TYPE_ALL).into_iter().map(uuid));
        assert!(uuids.len() > 1 && BTreeSet::from_iter(&uuids).len() == uuids.len(), "{uuids:x?}");
    });
}
