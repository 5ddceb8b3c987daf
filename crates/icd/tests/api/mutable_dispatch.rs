use crate::command_buffers::{finalise, replay};
use crate::support::*;

const SOURCE: &str = "kernel void add(global int *v, int by) { v[get_global_id(0)] += by; }";

fn mutable_buffer(device: &Device) -> Raw {
    let properties = [
        CL_COMMAND_BUFFER_FLAGS_KHR,
        CL_COMMAND_BUFFER_MUTABLE_KHR | CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR,
        0,
    ];
    extension!(
        c"clCreateCommandBufferKHR" as clCreateCommandBufferKHR_t,
        1,
        &device.queue(),
        properties.as_ptr(),
        null_mut()
    )
}

/// A launch of two work-items.
fn record(commands: Raw, kernel: Raw, fields: cl_mutable_dispatch_fields_khr) -> Raw {
    let (properties, mut handle) = ([CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, fields, 0], null_mut());
    let status = extension!(
        c"clCommandNDRangeKernelKHR" as clCommandNDRangeKernelKHR_t,
        commands,
        null_mut(),
        properties.as_ptr(),
        kernel,
        1,
        null(),
        &2,
        null(),
        0,
        null(),
        null_mut(),
        &mut handle
    );
    assert_eq!(status, CL_SUCCESS);
    handle
}

fn change(
    command: Raw,
    arguments: &[cl_mutable_dispatch_arg_khr],
    size: Option<&usize>,
) -> cl_mutable_dispatch_config_khr {
    cl_mutable_dispatch_config_khr {
        command,
        num_args: arguments.len() as u32,
        num_svm_args: 0,
        num_exec_infos: 0,
        work_dim: 0,
        arg_list: if arguments.is_empty() { null() } else { arguments.as_ptr() },
        arg_svm_list: null(),
        exec_info_list: null(),
        global_work_offset: null(),
        global_work_size: size.map_or(null(), |size| size),
        local_work_size: null(),
    }
}

fn argument<T>(arg_index: u32, value: &T) -> [cl_mutable_dispatch_arg_khr; 1] {
    [cl_mutable_dispatch_arg_khr { arg_index, arg_size: size_of::<T>(), arg_value: input(value) }]
}

fn update(commands: Raw, changes: &[cl_mutable_dispatch_config_khr]) -> cl_int {
    type Update = Option<unsafe extern "C" fn(Raw, u32, *const u32, *const Raw) -> cl_int>;
    let (types, list) = (
        vec![CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR; changes.len()],
        Vec::from_iter(changes.iter().map(input)),
    );
    extension!(
        c"clUpdateMutableCommandsKHR" as Update,
        commands,
        changes.len() as u32,
        types.as_ptr(),
        list.as_ptr()
    )
}

#[test]
fn an_update_reaches_later_replays_only_and_is_all_or_nothing() {
    let device = Device::open();
    let (program, values, commands) =
        (device.build(SOURCE, "").unwrap(), device.buffer(&[0; 3]), mutable_buffer(&device));
    let mut kernel = program.kernel("add").unwrap();
    let kernel = kernel.set(&[&values, &1]).unwrap().raw();
    let open =
        record(commands, kernel, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR);
    let fixed = record(commands, kernel, 0);
    assert_eq!(update(commands, &[change(open, &[], Some(&3))]), CL_INVALID_OPERATION);
    assert_eq!(finalise(commands), CL_SUCCESS);

    let gate = user_event(&device);
    assert_eq!(replay(commands, &mut [], &[gate]), CL_SUCCESS);
    assert_eq!(
        update(commands, &[change(open, &argument(1, &100), None), change(open, &[], Some(&3))]),
        CL_SUCCESS
    );
    assert_eq!(
        update(commands, &[change(open, &argument(1, &7), None), change(fixed, &[], Some(&3))]),
        CL_INVALID_OPERATION
    );
    assert_eq!(update(commands, &[change(open, &argument(1, &7u8), None)]), CL_INVALID_ARG_SIZE);
    assert_eq!(replay(commands, &mut [], &[]), CL_SUCCESS);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(values.read(), [103, 103, 100]);
}

#[test]
fn a_launch_may_be_recorded_before_its_arguments_are_set() {
    let device = Device::open();
    let (program, values, commands) =
        (device.build(SOURCE, "").unwrap(), device.buffer(&[0; 2]), mutable_buffer(&device));
    let launch = record(commands, program.kernel("add").unwrap().raw(), CL_MUTABLE_DISPATCH_ARGUMENTS_KHR);
    assert_eq!(finalise(commands), CL_SUCCESS);
    assert_eq!(update(commands, &[change(launch, &argument(0, &values.raw()), None)]), CL_SUCCESS);
    assert_eq!(replay(commands, &mut [], &[]), CL_INVALID_OPERATION);
    assert_eq!(update(commands, &[change(launch, &argument(1, &9), None)]), CL_SUCCESS);
    assert_eq!(replay(commands, &mut [], &[]), CL_SUCCESS);
    assert_eq!(values.read(), [9, 9]);
}
