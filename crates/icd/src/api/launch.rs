//! Commands that run kernels.

use std::ffi::c_void;
use std::iter::zip;
use std::ptr;
use std::sync::Arc;

use bulkhead_protocol::capabilities::Capability::NativeKernels;
use bulkhead_protocol::memory;
use bulkhead_runtime::memory::{Migration, Use};
use bulkhead_runtime::work::{HostCall, Nothing};
use bulkhead_runtime::{Error, Kernel, Memory, Queue, Result, Shape, require};
use opencl_sys::*;

use super::mutable_dispatch;
use crate::abi::{Array, ArrayMut, Enqueue};

fn submit(enqueue: &Enqueue, command_type: cl_command_type, kernel: &Kernel, shape: Shape) -> Result<()> {
    match kernel.launch(&enqueue.queue, shape)? {
        Some((work, usage)) => enqueue.submit_launch(command_type, kernel, usage, work),
        None => enqueue.submit(command_type, Nothing),
    }
}

/// A missing global size is an empty range.
///
/// # Safety
/// `dimensions` is the length that the application gave for the lists.
unsafe fn shape<'a>(
    dimensions: cl_uint,
    offset: &'a Array<usize>,
    global: &'a Array<usize>,
) -> Result<Shape<'a>> {
    require(
        (1..=3).contains(&dimensions),
        CL_INVALID_WORK_DIMENSION,
        format_args!("a range has 1 to 3 dimensions, not {dimensions}"),
    )?;
    // SAFETY: the caller's promise.
    let [offset, global] = [offset, global].map(|list| unsafe { list.slice(dimensions as usize) });
    Ok(Shape { offset, global: global.unwrap_or(&[0; 3][..dimensions as usize]), local: None })
}

pub fn nd_range(
    enqueue: &Enqueue,
    kernel: Arc<Kernel>,
    dimensions: cl_uint,
    offset: Array<usize>,
    global: Array<usize>,
    local: Array<usize>,
) -> Result<()> {
    // SAFETY: `dimensions` is the length of all three lists.
    let (shape, local) = unsafe { (shape(dimensions, &offset, &global)?, local.slice(dimensions as usize)) };
    match enqueue.recording.as_ref().filter(|recording| !recording.is_plain()) {
        Some(recording) => mutable_dispatch::record(recording, kernel, Shape { local, ..shape }),
        None => submit(enqueue, CL_COMMAND_NDRANGE_KERNEL, &kernel, Shape { local, ..shape }),
    }
}

pub fn task(enqueue: &Enqueue, kernel: Arc<Kernel>) -> Result<()> {
    submit(enqueue, CL_COMMAND_TASK, &kernel, Shape { offset: None, global: &[1], local: Some(&[1]) })
}

pub fn suggest_local_size(
    queue: Arc<Queue>,
    kernel: Arc<Kernel>,
    dimensions: cl_uint,
    offset: Array<usize>,
    global: Array<usize>,
    suggestion: ArrayMut<usize>,
) -> Result<()> {
    // SAFETY: `dimensions` is the length of both lists.
    let local = kernel.suggest_local_size(&queue, unsafe { shape(dimensions, &offset, &global) }?)?;
    require(!suggestion.is_null(), CL_INVALID_VALUE, "the place for the answer is null")?;
    // SAFETY: `dimensions` is the length of `suggestion` too.
    unsafe { suggestion.fill(local[..dimensions as usize].iter().map(|size| *size as usize)) };
    Ok(())
}

pub fn native(
    enqueue: &Enqueue,
    function: Option<unsafe extern "C" fn(*mut c_void)>,
    arguments: ArrayMut<c_void>,
    bytes: usize,
    count: cl_uint,
    buffers: Array<cl_mem>,
    places: ArrayMut<*const c_void>,
) -> Result<()> {
    let function = function.ok_or_else(|| Error::new(CL_INVALID_VALUE, "the function is null"))?;
    require(
        enqueue.queue.device.description().has(NativeKernels),
        CL_INVALID_OPERATION,
        "the device runs no native kernels",
    )?;
    let (arguments, places) = (arguments.as_const(), places.as_const());
    require(
        arguments.is_null() == (bytes == 0) && places.is_null() == (count == 0),
        CL_INVALID_VALUE,
        "a size or count disagrees with its pointer",
    )?;
    // SAFETY: `bytes` is the size of `arguments`, and `count` that of the lists.
    let (mut block, buffers, places) = unsafe {
        let block = memory::copy(arguments.bytes(bytes).unwrap_or_default())?;
        (block, buffers.objects::<Memory>(count)?, places.slice(count as usize).unwrap_or_default())
    };
    for (buffer, place) in zip(&buffers, places) {
        require(buffer.is_buffer(), CL_INVALID_MEM_OBJECT, "an image or a pipe was given for a buffer")?;
        enqueue.admit(buffer)?;
        let field = block.get_mut((*place as usize).wrapping_sub(arguments.address())..);
        *field
            .and_then(<[u8]>::first_chunk_mut)
            .ok_or_else(|| Error::new(CL_INVALID_VALUE, "a buffer's place lies outside the arguments"))? =
            buffer.addresses().start.to_ne_bytes();
    }
    let to_host = Migration::of_objects(&buffers, true, Use::Change)?;
    let call = move || {
        buffers.iter().for_each(|buffer| bulkhead_runtime::memory::unset::note_set(buffer.addresses()));
        // SAFETY: the application gave the function for this call. The copy is aligned as malloc aligns.
        unsafe { function(if block.is_empty() { ptr::null_mut() } else { block.as_mut_ptr().cast() }) }
    };
    enqueue.submit(CL_COMMAND_NATIVE_KERNEL, (to_host, HostCall(call)))
}
