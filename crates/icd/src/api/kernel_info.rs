//! Queries about kernels.

use std::ffi::c_void;
use std::sync::Arc;

use bulkhead_protocol::capabilities::Capability::IntelSubGroups;
use bulkhead_protocol::signature::{Access, ArgumentKind};
use bulkhead_runtime::{ComputeDevice, Error, Kernel, Result, require};
use opencl_sys::*;

use super::device_info::max_sub_groups;
use crate::abi::{Array, ArrayMut, Info};

pub fn info(kernel: Arc<Kernel>, name: cl_kernel_info) -> Result<Info> {
    let signature = kernel.signature();
    Ok(match name {
        CL_KERNEL_FUNCTION_NAME => Info::text(&signature.name),
        CL_KERNEL_NUM_ARGS => Info::of(signature.arguments.len() as cl_uint),
        CL_KERNEL_REFERENCE_COUNT => Info::reference_count(&*kernel),
        CL_KERNEL_CONTEXT => Info::handle(&kernel.program().context),
        CL_KERNEL_PROGRAM => Info::handle(kernel.program()),
        CL_KERNEL_ATTRIBUTES if kernel.program().is_from_source() => Info::text(&signature.attributes),
        CL_KERNEL_ATTRIBUTES => Info::text(""),
        _ => return Err(Error::unknown_query(name)),
    })
}

pub fn argument_info(kernel: Arc<Kernel>, index: cl_uint, name: cl_kernel_arg_info) -> Result<Info> {
    let (argument, info) = (kernel.argument(index)?, kernel.argument_info(index)?);
    Ok(match name {
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => Info::of(match argument.kind {
            ArgumentKind::Global | ArgumentKind::Image(..) | ArgumentKind::Pipe(_) => {
                CL_KERNEL_ARG_ADDRESS_GLOBAL
            }
            ArgumentKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ArgumentKind::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
            ArgumentKind::Value | ArgumentKind::Sampler | ArgumentKind::Queue => {
                CL_KERNEL_ARG_ADDRESS_PRIVATE
            }
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => Info::of(match argument.kind {
            ArgumentKind::Image(_, Access::Read) | ArgumentKind::Pipe(Access::Read) => {
                CL_KERNEL_ARG_ACCESS_READ_ONLY
            }
            ArgumentKind::Image(_, Access::Write) | ArgumentKind::Pipe(Access::Write) => {
                CL_KERNEL_ARG_ACCESS_WRITE_ONLY
            }
            ArgumentKind::Image(_, Access::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_QUALIFIER if matches!(argument.kind, ArgumentKind::Pipe(_)) => {
            Info::of(u64::from(CL_KERNEL_ARG_TYPE_PIPE))
        }
        CL_KERNEL_ARG_TYPE_QUALIFIER => Info::of(
            (u64::from(info.is_const) * u64::from(CL_KERNEL_ARG_TYPE_CONST))
                | (u64::from(info.is_restrict) * u64::from(CL_KERNEL_ARG_TYPE_RESTRICT))
                | (u64::from(info.is_volatile) * u64::from(CL_KERNEL_ARG_TYPE_VOLATILE)),
        ),
        CL_KERNEL_ARG_TYPE_NAME => Info::text(&info.type_name),
        CL_KERNEL_ARG_NAME => Info::text(&info.name),
        _ => return Err(Error::unknown_query(name)),
    })
}

pub fn work_group_info(
    kernel: Arc<Kernel>,
    device: Option<Arc<ComputeDevice>>,
    name: cl_kernel_work_group_info,
) -> Result<Info> {
    let signature = kernel.signature_on(device.as_deref())?;
    let device = device.as_ref().unwrap_or(&kernel.program().devices[0]);
    Ok(match name {
        CL_KERNEL_WORK_GROUP_SIZE => {
            let required = signature.required_local_size.map(|size| size.map(|size| size as usize));
            let items = required.map_or(usize::MAX, |size| size.into_iter().fold(1, usize::saturating_mul));
            Info::of(items.min(device.description().max_group_size))
        }
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            Info::list(signature.required_local_size.unwrap_or_default().map(|size| size as usize))
        }
        CL_KERNEL_LOCAL_MEM_SIZE => {
            Info::of(signature.local_bytes.saturating_add(kernel.local_argument_bytes()))
        }
        // Spills are on the thread's stack, and counted nowhere.
        CL_KERNEL_SPILL_MEM_SIZE_INTEL if device.description().has(IntelSubGroups) => Info::of::<cl_ulong>(0),
        CL_KERNEL_PRIVATE_MEM_SIZE => Info::of::<cl_ulong>(signature.private_bytes),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            Info::of(device.description().preferred_group_multiple)
        }
        _ => return Err(Error::unknown_query(name)),
    })
}

pub fn sub_group_info(
    kernel: Arc<Kernel>,
    device: Option<Arc<ComputeDevice>>,
    name: cl_kernel_sub_group_info,
    input_bytes: usize,
    input: Array<c_void>,
    capacity: usize,
    value: ArrayMut<c_void>,
    size: ArrayMut<usize>,
) -> Result<()> {
    let signature = kernel.signature_on(device.as_deref())?;
    let required = signature.required_local_size;
    let device = device.as_ref().unwrap_or(&kernel.program().devices[0]).description();
    let width = signature.sub_group_size(device.sub_group_sizes);
    let width = width.map_err(|why| Error::new(CL_INVALID_KERNEL, why))? as usize;
    let required_width = signature.required_sub_group_size.unwrap_or(0) as usize;
    require(max_sub_groups(device) != 0, CL_INVALID_OPERATION, "the device has no sub-groups")?;
    let dimensions = |bytes: usize| (1..=3).find(|count| count * size_of::<usize>() == bytes);
    // SAFETY: `input_bytes` is the size of `input`.
    let input = dimensions(input_bytes).and_then(|count| unsafe { input.values::<usize>(count) });
    let product = |sizes: &[usize]| sizes.iter().copied().fold(1, usize::saturating_mul);
    let info = match (name, input) {
        (CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, Some(local)) => {
            Info::of(product(local).clamp(required_width, width))
        }
        (CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, Some(local)) => Info::of(product(local).div_ceil(width)),
        (CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, Some(&[count])) => {
            let dimensions = if value.is_null() { Some(3) } else { dimensions(capacity) };
            let dimensions = dimensions
                .ok_or_else(|| Error::new(CL_INVALID_VALUE, "the answer needs room for 1 to 3 sizes"))?;
            let items = count.saturating_mul(width);
            let local = required.map_or([items, 1, 1], |size| size.map(|size| size as usize));
            let is_possible =
                (1..=device.max_group_size).contains(&items) && product(&local[..dimensions]) == items;
            Info::list(if is_possible { local } else { [0; 3] }.into_iter().take(dimensions))
        }
        (CL_KERNEL_MAX_NUM_SUB_GROUPS, _) => Info::of(device.max_group_size / width),
        (CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, _) if device.has(IntelSubGroups) => Info::of(required_width),
        (CL_KERNEL_COMPILE_NUM_SUB_GROUPS, _) => {
            Info::of(signature.required_sub_groups.unwrap_or(0) as usize)
        }
        _ => {
            return Err(Error::new(
                CL_INVALID_VALUE,
                format_args!("the query {name:#x} is unknown, or its input is missing or of the wrong size"),
            ));
        }
    };
    // SAFETY: `capacity` is that of `value`.
    unsafe { info.deliver(capacity, value, size) }
}
