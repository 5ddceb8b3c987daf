//! `cl_khr_command_buffer_mutable_dispatch`.

use std::ffi::c_void;
use std::sync::Arc;

use bulkhead_runtime::{CommandBuffer, Dispatch, Error, Kernel, MutableDispatch, Result, Shape, require};
use opencl_sys::*;

use super::kernel;
use super::properties::Properties;
use crate::abi::entry::{look_up, plain, query};
use crate::abi::{Array, Info, Parameter, Recording, handle};

pub const EXTENSION: &str = "cl_khr_command_buffer_mutable_dispatch";
pub const VERSION: cl_version = make_version(0, 9, 5);
pub const ALL_FIELDS: cl_mutable_dispatch_fields_khr = (CL_MUTABLE_DISPATCH_EXEC_INFO_KHR << 1) - 1;
/// `CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR`, for which `opencl-sys` has a wrong value.
pub const BUFFER_ASSERTS: cl_command_buffer_properties_khr = 0x12B7;

pub fn function_address(name: &[u8]) -> Option<*mut c_void> {
    look_up! { name;
        clUpdateMutableCommandsKHR: plain(update),
        clGetMutableCommandInfoKHR: query(info),
    }
}

/// Says whether the application promises to add no groups, which nothing here relies on.
pub fn check_asserts(asserts: Option<cl_bitfield>) -> Result<bool> {
    let asserts = asserts.unwrap_or(0);
    require(
        asserts & !CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR == 0,
        CL_INVALID_VALUE,
        "an assertion is unknown",
    )?;
    Ok(asserts != 0)
}

pub fn record(recording: &Recording, kernel: Arc<Kernel>, shape: Shape) -> Result<()> {
    let known = [CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, CL_MUTABLE_DISPATCH_ASSERTS_KHR];
    // SAFETY: it is a property list.
    let properties = unsafe { Properties::read(recording.properties, &known, CL_INVALID_VALUE) }?;
    let fields = properties.get(CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR).unwrap_or(ALL_FIELDS);
    require(fields & !ALL_FIELDS == 0, CL_INVALID_VALUE, "an updatable field is unknown")?;
    let of_buffer = Properties(recording.buffer.properties.clone()).get(BUFFER_ASSERTS);
    let counts_groups =
        check_asserts(properties.get(CL_MUTABLE_DISPATCH_ASSERTS_KHR))? || check_asserts(of_buffer)?;
    require(
        !counts_groups || shape.local.is_some(),
        CL_INVALID_VALUE,
        "an assertion about groups needs a local size",
    )?;
    let command = MutableDispatch::record(&recording.buffer, kernel, shape, properties.0, fields)?;
    recording.point.set(command.point);
    recording.handle.set(handle::lend(&command));
    Ok(())
}

/// # Safety
/// `list` is null, or has `count` elements that outlive `'a`.
unsafe fn listed<'a, T>(list: *const T, count: cl_uint) -> Result<&'a [T]> {
    require(list.is_null() == (count == 0), CL_INVALID_VALUE, "a count disagrees with its pointer")?;
    // SAFETY: the caller's promise.
    Ok(if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(list, count as usize) } })
}

fn update(
    buffer: Arc<CommandBuffer>,
    count: cl_uint,
    types: Array<cl_command_buffer_update_type_khr>,
    configurations: Array<*const cl_mutable_dispatch_config_khr>,
) -> Result<()> {
    let agrees = types.is_null() == (count == 0) && configurations.is_null() == (count == 0);
    require(agrees, CL_INVALID_VALUE, "the count disagrees with a pointer")?;
    // SAFETY: `count` is that of both lists.
    let (types, configurations) =
        unsafe { (types.slice(count as usize), configurations.slice(count as usize)) };
    let is_known = |kind| kind == &CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR;
    require(
        types.unwrap_or_default().iter().all(is_known),
        CL_INVALID_VALUE,
        "the type of a change is unknown",
    )?;
    let mut changes = Vec::new();
    for configuration in configurations.unwrap_or_default() {
        // SAFETY: the application passes null or a structure of that type.
        let asked = unsafe { configuration.as_ref() }
            .ok_or_else(|| Error::new(CL_INVALID_VALUE, "a change is null"))?;
        // SAFETY: it passes null or a live object.
        let command: Arc<MutableDispatch> = unsafe { handle::resolve(asked.command) }?;
        let fields = command.fields;
        // SAFETY: the structure is the application's, and this runs within its call.
        changes.push((command, move |dispatch: &mut Dispatch| unsafe { apply(asked, fields, dispatch) }));
    }
    MutableDispatch::update(&buffer, changes)
}

/// # Safety
/// The pointers in `asked` are as the specification demands.
unsafe fn apply(
    asked: &cl_mutable_dispatch_config_khr,
    fields: cl_mutable_dispatch_fields_khr,
    dispatch: &mut Dispatch,
) -> Result<()> {
    let changed = [
        (CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR, !asked.global_work_offset.is_null()),
        (CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, !asked.global_work_size.is_null()),
        (CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR, !asked.local_work_size.is_null()),
        (CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, asked.num_args != 0 || asked.num_svm_args != 0),
        (CL_MUTABLE_DISPATCH_EXEC_INFO_KHR, asked.num_exec_infos != 0),
    ];
    let is_allowed = changed.into_iter().all(|(field, is_changed)| !is_changed || fields & field != 0);
    require(is_allowed, CL_INVALID_OPERATION, "the launch was recorded without a field that is to change")?;
    let dimensions = dispatch.global.len() as cl_uint;
    require(
        [0, dimensions].contains(&asked.work_dim),
        CL_INVALID_OPERATION,
        "the number of dimensions cannot change",
    )?;
    let own = || dispatch.kernel.clone();
    // SAFETY: the caller's promise.
    unsafe {
        for argument in listed(asked.arg_list, asked.num_args)? {
            kernel::set_argument(
                own(),
                argument.arg_index,
                argument.arg_size,
                Array::accept(argument.arg_value)?,
            )?;
        }
        for argument in listed(asked.arg_svm_list, asked.num_svm_args)? {
            dispatch.kernel.set_pointer(argument.arg_index, argument.arg_value as usize)?;
        }
        for setting in listed(asked.exec_info_list, asked.num_exec_infos)? {
            kernel::set_execution_info(
                own(),
                setting.param_name,
                setting.param_value_size,
                Array::accept(setting.param_value)?,
            )?;
        }
        let sizes = |list| listed(list, dimensions).ok().map(<[usize]>::to_vec);
        sizes(asked.global_work_offset).into_iter().for_each(|offset| dispatch.offset = offset);
        sizes(asked.global_work_size).into_iter().for_each(|global| dispatch.global = global);
        dispatch.local = sizes(asked.local_work_size).or(dispatch.local.take());
    }
    Ok(())
}

fn info(command: Arc<MutableDispatch>, name: cl_mutable_command_info_khr) -> Result<Info> {
    let released = || Error::new(CL_INVALID_MUTABLE_COMMAND_KHR, "the command buffer has been released");
    let (buffer, dispatch) = (command.buffer.upgrade().ok_or_else(released)?, command.dispatch.lock());
    Ok(match name {
        CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => Info::handle(&buffer.queue),
        CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => Info::handle(&buffer),
        CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => Info::of(CL_COMMAND_NDRANGE_KERNEL),
        CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => Info::list(command.properties.iter().copied()),
        CL_MUTABLE_DISPATCH_KERNEL_KHR => Info::handle(&command.kernel),
        CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => Info::of(dispatch.global.len() as cl_uint),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => Info::list(dispatch.offset.clone()),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => Info::list(dispatch.global.clone()),
        CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => {
            Info::list(dispatch.local.clone().unwrap_or(vec![0; dispatch.global.len()]))
        }
        _ => return Err(Error::unknown_query(name)),
    })
}
