//! Kernels.

mod arguments;
mod extents;
mod family;
mod graph;
mod host_launch;
mod launch;
mod pointers;
mod relocation;

use std::ptr;
use std::sync::Arc;

use bulkhead_os::sync::Mutex;
use bulkhead_protocol::memory;
use bulkhead_protocol::signature::{Access, Argument, ArgumentInfo, ArgumentKind, KernelSignature};
use opencl_sys::*;

use self::arguments::{Arguments, Binding};
use crate::object::object;
use crate::program::{Attachment, Executable};
use crate::{ComputeDevice, Error, Header, Memory, Program, Queue, Result, Sampler, require};

pub use self::launch::Shape;

#[repr(C)]
pub struct Kernel {
    header: Header,
    attachment: Attachment,
    /// The kernel's index in each of the attachment's executables.
    indices: Vec<usize>,
    arguments: Mutex<Arc<Arguments>>,
}
object!(Kernel, CL_INVALID_KERNEL);

impl Kernel {
    pub fn new(program: &Arc<Program>, name: &[u8]) -> Result<Arc<Self>> {
        let attachment = program.attach()?;
        let found = attachment.executables.iter().filter_map(|executable| {
            executable
                .built
                .signature
                .kernels
                .iter()
                .enumerate()
                .find(|(_, kernel)| kernel.name.as_bytes() == name && kernel.block_number.is_none())
        });
        let (indices, signatures): (Vec<_>, Vec<_>) = found.unzip();
        let first = *signatures.first().ok_or_else(|| {
            Error::new(
                CL_INVALID_KERNEL_NAME,
                format_args!("the program has no kernel '{}'", name.escape_ascii()),
            )
        })?;
        let layout = |argument: &Argument| (argument.kind, argument.offset, argument.bytes);
        let agrees = |other: &&KernelSignature| {
            other.arguments.iter().map(layout).eq(first.arguments.iter().map(layout))
        };
        let is_everywhere = indices.len() == attachment.executables.len();
        require(
            is_everywhere && signatures.iter().all(agrees),
            CL_INVALID_KERNEL_DEFINITION,
            "the kernel differs between devices",
        )?;
        memory::check_room(first.argument_bytes as usize)?;
        let arguments = Mutex::new(Arc::new(Arguments::new(first)));
        let header = crate::Object::header(&**program).child::<Self>();
        Ok(Arc::new(Self { header, attachment, indices, arguments }))
    }

    /// Another kernel with the same arguments.
    pub fn duplicate(&self) -> Result<Arc<Self>> {
        let copy = Self::new(self.program(), self.signature().name.as_bytes())?;
        *copy.arguments.lock() = self.arguments.lock().clone();
        Ok(copy)
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.attachment.program
    }

    /// Its name and arguments are the same on all devices.
    pub fn signature(&self) -> &KernelSignature {
        &self.attachment.executables[0].built.signature.kernels[self.indices[0]]
    }

    /// The executable that serves a device, and the kernel's index in it.
    fn target(&self, device: &ComputeDevice) -> Option<(&Executable, usize)> {
        let targets = || self.attachment.executables.iter().zip(self.indices.iter().copied());
        device
            .lineage()
            .find_map(|device| targets().find(|(executable, _)| ptr::eq(&*executable.device, device)))
    }

    /// The device may be left out if there is only one.
    pub fn signature_on(&self, device: Option<&ComputeDevice>) -> Result<&KernelSignature> {
        let only = (self.program().devices.len() == 1).then(|| &*self.attachment.executables[0].device);
        let target = device.or(only).and_then(|device| self.target(device));
        let (executable, index) = target.ok_or_else(|| {
            Error::new(
                CL_INVALID_DEVICE,
                "the device is not one of the program's, or is null though there are several",
            )
        })?;
        Ok(&executable.built.signature.kernels[index])
    }

    #[inline]
    pub fn argument(&self, index: u32) -> Result<&Argument> {
        self.signature().arguments.get(index as usize).ok_or_else(|| {
            Error::new(
                CL_INVALID_ARG_INDEX,
                format_args!(
                    "the kernel has {} arguments, so none has the index {index}",
                    self.signature().arguments.len()
                ),
            )
        })
    }

    /// Source always gives it, as on other drivers. A binary does if its build asked for it.
    pub fn argument_info(&self, index: u32) -> Result<&ArgumentInfo> {
        let was_asked_for = self.attachment.executables[0].built.binary.has_argument_info();
        let info = self.argument(index)?.info.as_ref();
        info.filter(|_| was_asked_for || self.program().is_from_source()).ok_or_else(|| {
            Error::new(
                CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
                "the program is from SPIR-V, or was built without -cl-kernel-arg-info",
            )
        })
    }

    /// The memory of the `local` arguments that have been set.
    pub fn local_argument_bytes(&self) -> u64 {
        self.arguments.lock().local_bytes
    }

    /// What its arguments are now, for a holder that keeps them alive.
    pub(crate) fn memory_objects(&self) -> Vec<Arc<Memory>> {
        let arguments = self.arguments.lock();
        arguments
            .bindings
            .iter()
            .filter_map(|binding| match binding {
                Binding::Memory(memory) => memory.upgrade(),
                _ => None,
            })
            .collect()
    }

    pub fn has_all_arguments(&self) -> bool {
        self.arguments.lock().bindings.iter().all(|binding| !matches!(binding, Binding::Unset))
    }

    fn change(&self, change: impl FnOnce(&mut Arguments)) {
        change(Arc::make_mut(&mut self.arguments.lock()));
    }

    fn bind(&self, index: u32, bytes: &[u8], binding: Binding) -> Result<()> {
        let argument = self.argument(index)?;
        require(
            bytes.len() == argument.bytes as usize,
            CL_INVALID_ARG_SIZE,
            format_args!("argument {index} takes {} bytes, not {}", argument.bytes, bytes.len()),
        )?;
        // A launch that has yet to run may share the block, which is then copied.
        memory::check_room(self.signature().argument_bytes as usize)?;
        self.change(|arguments| {
            arguments.write(argument, bytes);
            arguments.bindings[index as usize] = binding;
            if argument.kind == ArgumentKind::Local {
                arguments.lay_out_local_memory(self.signature());
            }
        });
        Ok(())
    }

    fn expect(&self, index: u32, is_right: impl Fn(ArgumentKind) -> bool) -> Result<()> {
        require(
            is_right(self.argument(index)?.kind),
            CL_INVALID_ARG_VALUE,
            format_args!("argument {index} takes another kind of value"),
        )
    }

    pub fn set_value(&self, index: u32, bytes: &[u8]) -> Result<()> {
        self.expect(index, |kind| kind == ArgumentKind::Value)?;
        self.bind(index, bytes, Binding::Plain)
    }

    pub fn set_local(&self, index: u32, bytes: usize) -> Result<()> {
        self.expect(index, |kind| kind == ArgumentKind::Local)?;
        self.bind(index, &0u64.to_ne_bytes(), Binding::LocalBytes(bytes))
    }

    pub fn set_sampler(&self, index: u32, sampler: &Sampler) -> Result<()> {
        self.expect(index, |kind| kind == ArgumentKind::Sampler)?;
        self.program().context.check_same(&sampler.context)?;
        self.bind(index, &sampler.bits.to_ne_bytes(), Binding::Plain)
    }

    pub fn set_queue(&self, index: u32, queue: &Arc<Queue>) -> Result<()> {
        self.expect(index, |kind| kind == ArgumentKind::Queue)?;
        require(
            queue.device_bytes.is_some(),
            CL_INVALID_DEVICE_QUEUE,
            format_args!("argument {index} takes an on-device queue"),
        )?;
        self.program().context.check_same(&queue.context)?;
        self.bind(index, &family::handle_of(queue).to_ne_bytes(), Binding::Queue(Arc::downgrade(queue)))
    }

    /// Sets a pointer to SVM, USM or other memory of the host, or to null.
    pub fn set_pointer(&self, index: u32, address: usize) -> Result<()> {
        self.expect(index, |kind| matches!(kind, ArgumentKind::Global | ArgumentKind::Constant))?;
        self.bind(index, &address.to_ne_bytes(), if address == 0 { Binding::Plain } else { Binding::Pointer })
    }

    pub fn set_memory(&self, index: u32, memory: &Arc<Memory>) -> Result<()> {
        self.program().context.check_same(&memory.context)?;
        let address = match (self.argument(index)?.kind, &memory.image) {
            (ArgumentKind::Global | ArgumentKind::Constant, None) if memory.is_buffer() => {
                memory.addresses().start
            }
            (ArgumentKind::Pipe(_), _) if memory.pipe.is_some() => memory.addresses().start,
            (ArgumentKind::Image(kind, access), Some(image)) => {
                let excluded = match access {
                    Access::Read => CL_MEM_WRITE_ONLY,
                    Access::Write => CL_MEM_READ_ONLY,
                    Access::ReadWrite => 0,
                };
                require(
                    kind == image.kind(),
                    CL_INVALID_MEM_OBJECT,
                    format_args!("argument {index} takes another type of image"),
                )?;
                require(
                    memory.flags & excluded == 0,
                    CL_INVALID_ARG_VALUE,
                    format_args!("the image's flags forbid the access of argument {index}"),
                )?;
                image.descriptor_address()
            }
            _ => {
                return Err(Error::new(
                    CL_INVALID_MEM_OBJECT,
                    format_args!("argument {index} takes another kind of memory object"),
                ));
            }
        };
        self.bind(index, &address.to_ne_bytes(), Binding::Memory(Arc::downgrade(memory)))
    }

    pub fn set_indirect_addresses(&self, addresses: Vec<usize>) {
        self.change(|arguments| arguments.indirect_addresses = addresses);
    }

    /// Says whether, by this setting, the kernel follows pointers to USM that is not among its arguments.
    pub fn set_indirect_access(&self, setting: cl_kernel_exec_info, value: bool) {
        self.change(|arguments| {
            arguments.indirect_settings.retain(|other| *other != setting);
            arguments.indirect_settings.extend(value.then_some(setting));
        });
    }
}
