//! The arguments of a launch, as a GPU with memory of its own needs them.

use std::sync::Arc;

use bulkhead_protocol::abi;
use bulkhead_protocol::signature::{Access, Argument, ArgumentKind, KernelSignature};
use opencl_sys::*;
use smallvec::SmallVec;

use super::arguments::{Arguments, Binding};
use crate::Memory;
use crate::device::Failure;
use crate::memory::Use;
use crate::stream::Stream;

pub(super) struct Relocated {
    pub block: Vec<u8>,
    /// What the image arguments point to.
    _images: Vec<abi::Image>,
}

// SAFETY: the images are never changed, and only kernels follow their pointers.
unsafe impl Send for Relocated {}

pub(super) type Uses = SmallVec<[Use; 16]>;

/// The arguments that are memory objects.
fn memory_arguments<'a>(
    signature: &'a KernelSignature,
    bindings: &'a [Binding],
) -> impl Iterator<Item = &'a Argument> {
    let all = signature.arguments.iter().zip(bindings);
    all.filter(|(_, binding)| matches!(binding, Binding::Memory(_))).map(|(argument, _)| argument)
}

/// What the kernel may do with each object that `held` lists in the order of the arguments.
pub(super) fn uses(signature: &KernelSignature, arguments: &Arguments, held: &[Arc<Memory>]) -> Uses {
    let how = |(argument, memory): (&Argument, &Arc<Memory>)| match argument.kind {
        ArgumentKind::Constant | ArgumentKind::Image(_, Access::Read) => Use::Read,
        _ if memory.flags & CL_MEM_READ_ONLY != 0 => Use::Read,
        _ => Use::Change,
    };
    memory_arguments(signature, &arguments.bindings).zip(held).map(how).collect()
}

/// Gives the objects room on the GPU, and puts their addresses there in place of the host's.
pub(super) fn relocate(
    stream: &dyn Stream,
    signature: &KernelSignature,
    arguments: &Arguments,
    held: &[Arc<Memory>],
) -> Result<Relocated, Failure> {
    let mut block = arguments.block().to_vec();
    // It never grows, so its elements stay where they are.
    let mut images = Vec::with_capacity(held.iter().filter(|memory| memory.image.is_some()).count());
    for (argument, memory) in memory_arguments(signature, &arguments.bindings).zip(held) {
        let mut address = memory.address_for(stream)?;
        if let Some(image) = &memory.image {
            images.push(abi::Image { data: address as *mut u8, ..image.description() });
            address = images.as_ptr().wrapping_add(images.len() - 1) as usize;
        }
        block[argument.offset as usize..][..size_of::<usize>()].copy_from_slice(&address.to_ne_bytes());
    }
    Ok(Relocated { block, _images: images })
}
