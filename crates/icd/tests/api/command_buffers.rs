use bulkhead_testkit::{Buffer, Program};

use crate::support::*;

fn command_buffer(device: &Device) -> Raw {
    extension!(
        c"clCreateCommandBufferKHR" as clCreateCommandBufferKHR_t,
        1,
        &device.queue(),
        null(),
        null_mut()
    )
}

pub fn finalise(commands: Raw) -> cl_int {
    extension!(c"clFinalizeCommandBufferKHR" as clFinalizeCommandBufferKHR_t, commands)
}

pub fn replay(commands: Raw, queues: &mut [Raw], wait_list: &[Raw]) -> cl_int {
    let list = |handles: &[Raw]| if handles.is_empty() { null_mut() } else { handles.as_ptr().cast_mut() };
    let (count, events) = (queues.len() as u32, wait_list.len() as u32);
    extension!(
        c"clEnqueueCommandBufferKHR" as clEnqueueCommandBufferKHR_t,
        count,
        list(queues),
        commands,
        events,
        list(wait_list),
        null_mut()
    )
}

/// Records `v = 2 * v + step`, and gives its synchronisation point.
fn record(
    commands: Raw,
    program: &Program,
    values: &Buffer<i32>,
    step: i32,
    after: &[u32],
) -> Result<u32, cl_int> {
    let (mut kernel, mut point) = (program.kernel("advance").unwrap(), 0);
    let kernel = kernel.set(&[values, &step]).unwrap().raw();
    let points = if after.is_empty() { null() } else { after.as_ptr() };
    let status = extension!(
        c"clCommandNDRangeKernelKHR" as clCommandNDRangeKernelKHR_t,
        commands,
        null_mut(),
        null(),
        kernel,
        1,
        null(),
        &2,
        null(),
        after.len() as u32,
        points,
        &mut point,
        null_mut()
    );
    if status == CL_SUCCESS { Ok(point) } else { Err(status) }
}

const STEP: &str = "kernel void advance(global int *v, int by) { v += get_global_id(0); *v = 2 * *v + by; }";

#[test]
fn commands_are_replayed_in_order_with_the_arguments_that_they_were_recorded_with() {
    let device = Device::open();
    let (program, values) = (device.build(STEP, "").unwrap(), device.buffer(&[0, 1]));
    let commands = command_buffer(&device);
    let first = record(commands, &program, &values, 1, &[]).unwrap();
    record(commands, &program, &values, 10, &[first]).unwrap();
    assert_eq!(finalise(commands), CL_SUCCESS);
    drop(program);

    let gate = user_event(&device);
    assert_eq!([replay(commands, &mut [], &[gate]), replay(commands, &mut [device.queue()], &[])], [0, 0]);
    assert_eq!(extension!(c"clReleaseCommandBufferKHR" as clReleaseCommandBufferKHR_t, commands), CL_SUCCESS);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(values.read(), [60, 76]);
}

#[test]
fn a_command_buffer_is_recorded_then_finalised_then_run_on_a_queue_like_its_own() {
    let (device, other) = (Device::open(), Device::open());
    let (program, values) = (device.build(STEP, "").unwrap(), device.buffer(&[0, 1]));
    let commands = command_buffer(&device);
    assert_eq!(record(commands, &program, &values, 1, &[1]), Err(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR));
    assert_eq!(record(device.queue(), &program, &values, 1, &[]), Err(CL_INVALID_COMMAND_BUFFER_KHR));
    assert_eq!(replay(commands, &mut [], &[]), CL_INVALID_OPERATION);
    assert_eq!([finalise(commands), finalise(commands)], [CL_SUCCESS, CL_INVALID_OPERATION]);
    assert_eq!(record(commands, &program, &values, 1, &[]), Err(CL_INVALID_OPERATION));
    assert_eq!(replay(commands, &mut [other.queue()], &[]), CL_INVALID_CONTEXT);
    assert_eq!(replay(commands, &mut [queue_with(&device, CL_QUEUE_PROFILING_ENABLE)], &[]), CL_SUCCESS);
}
