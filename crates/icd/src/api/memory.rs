//! Creating buffers, and what buffers and images share.

use std::ffi::c_void;
use std::sync::Arc;

use bulkhead_runtime::memory::{ADDRESS_PROPERTY, Map, MemoryRequest, Migration, Rectangle, Use, View};
use bulkhead_runtime::{Context, Error, Memory, Result, require};
use opencl_sys::*;

use super::properties::Properties;
use super::{Notify, add_destructor};
use crate::abi::{Array, ArrayMut, Buffer, Enqueue, Info, UserData};

pub fn request(context: Arc<Context>, flags: cl_mem_flags, host: ArrayMut<c_void>) -> MemoryRequest {
    MemoryRequest { context, flags, properties: Vec::new(), host: host.as_const().host().ok() }
}

pub fn read_properties(
    properties: Array<cl_mem_properties>,
    known: &[cl_mem_properties],
) -> Result<Vec<cl_mem_properties>> {
    // SAFETY: it is a property list.
    Ok(unsafe { Properties::read(properties, known, CL_INVALID_PROPERTY) }?.0)
}

pub fn create_buffer(
    context: Arc<Context>,
    flags: cl_mem_flags,
    bytes: usize,
    host: ArrayMut<c_void>,
) -> Result<Arc<Memory>> {
    request(context, flags, host).buffer(bytes)
}

pub fn create_buffer_with_properties(
    context: Arc<Context>,
    properties: Array<cl_mem_properties>,
    flags: cl_mem_flags,
    bytes: usize,
    host: ArrayMut<c_void>,
) -> Result<Arc<Memory>> {
    MemoryRequest {
        properties: read_properties(properties, &[ADDRESS_PROPERTY])?,
        ..request(context, flags, host)
    }
    .buffer(bytes)
}

pub fn create_sub_buffer(
    Buffer(buffer): Buffer,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: Array<c_void>,
) -> Result<Arc<Memory>> {
    require(
        kind == CL_BUFFER_CREATE_TYPE_REGION,
        CL_INVALID_VALUE,
        "the type is not CL_BUFFER_CREATE_TYPE_REGION",
    )?;
    // SAFETY: that type says what `region` points to.
    let region = unsafe { region.value::<cl_buffer_region>() }
        .ok_or_else(|| Error::new(CL_INVALID_VALUE, "the region is null"))?;
    buffer.sub_buffer(flags, region.origin, region.size)
}

pub fn info(memory: Arc<Memory>, name: cl_mem_info) -> Result<Info> {
    let start = memory.addresses().start;
    Ok(match name {
        CL_MEM_TYPE if memory.pipe.is_some() => Info::of(CL_MEM_OBJECT_PIPE),
        CL_MEM_TYPE => {
            Info::of(memory.image.as_ref().map_or(CL_MEM_OBJECT_BUFFER, |image| image.image_type as u32))
        }
        CL_MEM_FLAGS => Info::of(memory.flags),
        CL_MEM_SIZE => Info::of(memory.addresses().len()),
        CL_MEM_HOST_PTR => Info::of(if memory.flags & CL_MEM_USE_HOST_PTR != 0 { start } else { 0 }),
        CL_MEM_MAP_COUNT => Info::of(memory.map_count() as cl_uint),
        CL_MEM_REFERENCE_COUNT => Info::reference_count(&*memory),
        CL_MEM_CONTEXT => Info::handle(&memory.context),
        CL_MEM_ASSOCIATED_MEMOBJECT => Info::handle_or_null(memory.parent()),
        CL_MEM_OFFSET => Info::of(memory.parent().map_or(0, |parent| start - parent.addresses().start)),
        CL_MEM_USES_SVM_POINTER => Info::flag(memory.uses_svm()),
        CL_MEM_DEVICE_ADDRESS_EXT => Info::list(vec![memory.device_address()?; memory.context.devices.len()]),
        CL_MEM_PROPERTIES => Info::list(memory.properties.iter().copied()),
        _ => return Err(Error::unknown_query(name)),
    })
}

pub fn set_destructor(memory: Arc<Memory>, notify: Notify, data: UserData) -> Result<()> {
    add_destructor(&memory, &memory.destructors, notify, data)
}

pub(super) fn use_of_map(flags: cl_map_flags) -> Result<Use> {
    let (_, writes) = bulkhead_runtime::memory::check_map_flags(flags)?;
    Ok(match flags {
        CL_MAP_WRITE_INVALIDATE_REGION => Use::Overwrite,
        _ if writes => Use::Change,
        _ => Use::Read,
    })
}

/// Maps are the object's own memory, so the command only has to bring its content there.
pub fn map(
    enqueue: &Enqueue,
    command_type: cl_command_type,
    memory: &Arc<Memory>,
    blocking: bool,
    flags: cl_map_flags,
    mapped: View,
) -> Result<usize> {
    let (reads, writes) = bulkhead_runtime::memory::check_map_flags(flags)?;
    memory.check_host_access(reads, writes)?;
    let address = mapped.address();
    memory.open_map(Map::new(memory, &mapped, writes))?;
    let (how, submit) = (use_of_map(flags)?, |work| enqueue.submit_or_block(command_type, blocking, work));
    let submitted = if memory.is_mirrored() {
        // The gaps between an image's rows go back with the rest.
        let how = if how == Use::Overwrite && memory.image.is_some() { Use::Change } else { how };
        memory.context.map_svm(address..address + mapped.span(), how, submit)
    } else {
        submit(Migration::to_host(Some(mapped), how))
    };
    submitted.inspect_err(|_| _ = memory.close_map(address)).map(|()| address)
}

pub fn unmap(enqueue: &Enqueue, memory: Arc<Memory>, mapped: ArrayMut<c_void>) -> Result<()> {
    enqueue.admit(&memory)?;
    let map = memory.close_map(mapped.as_const().address())?;
    let written = Rectangle::line(map.address() - memory.addresses().start, map.writable_bytes());
    let submit = |work| enqueue.submit(CL_COMMAND_UNMAP_MEM_OBJECT, work);
    let submitted = if memory.is_mirrored() {
        memory.context.unmap_svm(map.address(), submit)
    } else {
        submit(Migration::to_host(memory.view(&written).ok().filter(|view| view.span() != 0), Use::Overwrite))
    };
    submitted.inspect_err(|_| _ = memory.open_map(map))
}

pub fn check_migration_flags(flags: cl_mem_migration_flags) -> Result<()> {
    require(
        flags & !(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) == 0,
        CL_INVALID_VALUE,
        "a flag is unknown",
    )
}

pub fn migrate(
    enqueue: &Enqueue,
    count: cl_uint,
    objects: Array<cl_mem>,
    flags: cl_mem_migration_flags,
) -> Result<()> {
    require(count != 0, CL_INVALID_VALUE, "the list of objects is empty")?;
    // SAFETY: `count` is that of `objects`.
    let objects = unsafe { objects.objects::<Memory>(count) }?;
    objects.iter().try_for_each(|memory| enqueue.admit(memory))?;
    check_migration_flags(flags)?;
    let how = if flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED == 0 { Use::Read } else { Use::Overwrite };
    let work = Migration::of_objects(&objects, flags & CL_MIGRATE_MEM_OBJECT_HOST != 0, how)?;
    enqueue.submit(CL_COMMAND_MIGRATE_MEM_OBJECTS, work)
}
