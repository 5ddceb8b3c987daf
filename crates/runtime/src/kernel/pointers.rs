//! Finds the memory behind each pointer of a launch.

use std::sync::Arc;

use bulkhead_protocol::abi::ALIGNMENT;
use bulkhead_protocol::signature::{Argument, ArgumentKind, KernelSignature};
use opencl_sys::*;
use smallvec::SmallVec;

use super::arguments::{Arguments, Binding};
use crate::device::Pointer;
use crate::memory::{Allocation, Kind, Usage};
use crate::{Error, Memory, Queue, Result, require};

#[derive(Default)]
pub(super) struct Reach {
    /// The memory objects, in the order of the arguments.
    pub objects: SmallVec<[Arc<Memory>; 8]>,
    /// Those that it reaches by their addresses.
    pub addressed: Vec<Arc<Memory>>,
    pub pointers: SmallVec<[Pointer; 8]>,
    pub image_formats: SmallVec<[(u32, [u32; 2]); 4]>,
    pub usage: Usage,
}

impl Reach {
    /// Fails if an argument is not set, or has been released.
    pub fn fill(&mut self, queue: &Queue, signature: &KernelSignature, arguments: &Arguments) -> Result<()> {
        let invalid = |fault: std::fmt::Arguments<'_>| Error::new(CL_INVALID_KERNEL_ARGS, fault);
        self.usage.is_indirect = !arguments.indirect_settings.is_empty();
        let listed = arguments.indirect_addresses.iter();
        self.addressed.extend(listed.filter_map(|address| queue.context.addressed_buffers.around(*address)));
        for ((slot, binding), argument) in (0..).zip(&arguments.bindings).zip(&signature.arguments) {
            match binding {
                Binding::Unset => return Err(invalid(format_args!("argument {slot} has not been set"))),
                Binding::Plain | Binding::LocalBytes(_) | Binding::Queue(_) => {}
                Binding::Pointer => require(
                    self.add_pointer(queue, slot, argument, arguments),
                    CL_INVALID_OPERATION,
                    format_args!("argument {slot} points to memory that the queue's device cannot reach"),
                )?,
                Binding::Memory(memory) => {
                    let released =
                        || invalid(format_args!("the memory object of argument {slot} has been released"));
                    self.add_object(slot, memory.upgrade().ok_or_else(released)?);
                }
            }
        }
        for (slot, field) in (signature.arguments.len() as u32..).zip(&signature.fields) {
            if field.kind == ArgumentKind::Global {
                // The kernel need not follow it.
                self.add_pointer(queue, slot, field, arguments);
            }
        }
        Ok(())
    }

    fn add_object(&mut self, slot: u32, object: Arc<Memory>) {
        if let Some(image) = &object.image {
            self.image_formats.push((slot, [image.format.order, image.format.channel_type]));
        }
        self.pointers.push(Pointer {
            slot,
            memory: Some(object.addresses()),
            is_exclusive: !object.uses_svm() || object.is_aligned_on_gpu(),
        });
        self.objects.push(object);
    }

    /// Says whether the queue's device could follow it.
    fn add_pointer(&mut self, queue: &Queue, slot: u32, place: &Argument, arguments: &Arguments) -> bool {
        let address = place.address_in(arguments.block());
        if address == 0 {
            return true;
        }
        self.addressed.extend(queue.context.addressed_buffers.around(address));
        let allocation = queue.context.allocations.reached_by(address);
        allocation.iter().for_each(|allocation| self.usage.add(allocation));
        let gpu = allocation.as_ref().and_then(Allocation::gpu);
        let is_reached = match (queue.device.back_end.stream(), allocation.as_ref().map(|at| at.kind)) {
            (stream, _) if gpu.is_some() => stream.map(|stream| stream.gpu()) == gpu,
            (None, _) | (_, Some(Kind::Svm | Kind::Host | Kind::Shared)) => true,
            (Some(stream), _) => stream.reaches(address),
        };
        let is_exclusive = gpu.is_some() && address.is_multiple_of(ALIGNMENT);
        self.pointers.push(Pointer { slot, memory: allocation.map(|at| at.addresses), is_exclusive });
        is_reached
    }
}
