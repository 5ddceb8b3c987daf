//! Finds the memory behind each pointer of a launch.

use std::sync::Arc;

use bulkhead_protocol::capabilities::Capability::UnifiedSharedMemory;
use bulkhead_protocol::signature::{Argument, ArgumentKind, KernelSignature};
use opencl_sys::*;
use smallvec::SmallVec;

use super::arguments::{Arguments, Binding};
use crate::device::Pointer;
use crate::memory::Usage;
use crate::{Error, Memory, Queue, Result, require};

#[derive(Default)]
pub(super) struct Reach {
    /// The memory objects, in the order of the arguments.
    pub objects: SmallVec<[Arc<Memory>; 8]>,
    pub pointers: SmallVec<[Pointer; 8]>,
    pub image_formats: SmallVec<[(u32, [u32; 2]); 4]>,
    pub usage: Usage,
}

impl Reach {
    /// Fails if an argument is not set, or has been released.
    pub fn fill(&mut self, queue: &Queue, signature: &KernelSignature, arguments: &Arguments) -> Result<()> {
        let invalid = |fault: std::fmt::Arguments<'_>| Error::new(CL_INVALID_KERNEL_ARGS, fault);
        self.usage.is_indirect = !arguments.indirect_settings.is_empty();
        for ((slot, binding), argument) in (0..).zip(&arguments.bindings).zip(&signature.arguments) {
            match binding {
                Binding::Unset => return Err(invalid(format_args!("argument {slot} has not been set"))),
                Binding::Plain | Binding::LocalBytes(_) => {}
                Binding::Pointer => self.add_pointer(queue, slot, argument, arguments)?,
                Binding::Memory(memory) => {
                    let released =
                        || invalid(format_args!("the memory object of argument {slot} has been released"));
                    self.add_object(slot, memory.upgrade().ok_or_else(released)?);
                }
            }
        }
        for (slot, field) in (signature.arguments.len() as u32..).zip(&signature.fields) {
            if field.kind == ArgumentKind::Global {
                self.add_pointer(queue, slot, field, arguments)?;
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
            is_exclusive: !object.uses_svm(),
        });
        self.objects.push(object);
    }

    fn add_pointer(
        &mut self,
        queue: &Queue,
        slot: u32,
        place: &Argument,
        arguments: &Arguments,
    ) -> Result<()> {
        let address = place.address_in(arguments.block());
        if address == 0 {
            return Ok(());
        }
        let allocation = queue.context.allocations.reached_by(address);
        if let Some(allocation) = &allocation {
            require(
                !allocation.kind.is_usm() || queue.device.description().has(UnifiedSharedMemory),
                CL_INVALID_OPERATION,
                "an argument points to unified shared memory, which the queue's device cannot reach",
            )?;
            self.usage.add(allocation);
        }
        self.pointers.push(Pointer { slot, memory: allocation.map(|at| at.addresses), is_exclusive: false });
        Ok(())
    }
}
