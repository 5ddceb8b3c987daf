//! What the host has to know about a program to answer queries and to set arguments.

use serde::{Deserialize, Serialize};

use crate::capabilities::{Capabilities, Capability};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProgramSignature {
    pub kernels: Vec<KernelSignature>,
    /// The size of the block behind [`crate::abi::GLOBALS_SYMBOL`]; 0 if there are no such variables.
    pub globals_bytes: u64,
    /// Those of them that the host can ask for.
    pub variables: Vec<NamedVariable>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NamedVariable {
    pub name: String,
    /// Its place in the block.
    pub offset: u64,
    pub bytes: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KernelSignature {
    pub name: String,
    pub arguments: Vec<Argument>,
    /// The first pointers and integers within the arguments that are structs, as if they were arguments.
    pub fields: Vec<Argument>,
    /// The size of the argument block.
    pub argument_bytes: u32,
    pub required_local_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    /// The sub-groups of a group, which only SPIR-V can ask for.
    pub required_sub_groups: Option<u32>,
    /// The text of `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
    /// The `local` variables that the kernel declares or reaches.
    pub local_bytes: u64,
    /// An estimate of one work-item's private variables.
    pub private_bytes: u64,
    /// Whether the local size has to divide the global size.
    pub uniform_groups: bool,
    /// Built with `-cl-denorms-are-zero`.
    pub flushes_denormals: bool,
    /// It reaches inline PTX that no earlier kernel of the program does.
    pub brings_assembly: bool,
    /// Built with `-cl-nv-verbose`.
    pub is_verbose: bool,
    /// It reaches a function of device-side enqueue.
    pub enqueues: bool,
    /// Present if it is a block, which only kernels launch. It takes its literal, and then `local` pointers.
    pub block_number: Option<u32>,
}

impl KernelSignature {
    /// All that a launch can have facts about: the arguments, then the fields.
    pub fn slots(&self) -> impl Iterator<Item = &Argument> {
        self.arguments.iter().chain(&self.fields)
    }

    pub fn slot(&self, slot: u32) -> Option<&Argument> {
        self.arguments.get(slot as usize).or_else(|| self.fields.get(slot as usize - self.arguments.len()))
    }

    /// The error is a line of the log.
    pub fn check_against(&self, device: Capabilities) -> Result<(), String> {
        let has_pipes = self.arguments.iter().any(|argument| matches!(argument.kind, ArgumentKind::Pipe(_)));
        let uses = [
            (has_pipes, Capability::Pipes, "pipes"),
            (self.enqueues, Capability::DeviceEnqueue, "device-side enqueue"),
        ];
        match uses.into_iter().find(|(is_used, capability, _)| *is_used && !device.has(*capability)) {
            Some((.., what)) => {
                Err(format!("kernel '{}' uses {what}, which only the CPU device has", self.name))
            }
            None => Ok(()),
        }
    }

    /// Its sub-group size on a device that offers these, the default first. The error is a line of the log.
    pub fn sub_group_size(&self, offered: &[u32]) -> Result<u32, String> {
        match self.required_sub_group_size {
            None => Ok(offered[0]),
            Some(size) if offered.contains(&size) => Ok(size),
            Some(size) => Err(format!(
                "kernel '{}' requires sub-groups of {size}, and the device has {offered:?}",
                self.name
            )),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Argument {
    pub kind: ArgumentKind,
    /// Its place in the argument block, aligned for its type.
    pub offset: u32,
    /// Its size there: that of its type for a value, and otherwise 8.
    pub bytes: u32,
    /// Absent if the module does not say.
    pub info: Option<ArgumentInfo>,
}

impl Argument {
    /// Its bytes in an argument block.
    pub fn value_in<'a>(&self, block: &'a [u8]) -> Option<&'a [u8]> {
        block.get(self.offset as usize..)?.get(..self.bytes as usize)
    }

    /// What a pointer holds in an argument block.
    pub fn address_in(&self, block: &[u8]) -> usize {
        self.value_in(block).and_then(|bytes| bytes.try_into().ok()).map_or(0, usize::from_ne_bytes)
    }

    pub fn contains(&self, field: &Self) -> bool {
        self.offset <= field.offset && field.offset - self.offset < self.bytes
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgumentKind {
    /// A scalar, vector or struct, stored as it is.
    Value,
    /// An address.
    Global,
    /// An address.
    Constant,
    /// An aligned offset from the end of the kernel's own local memory.
    Local,
    /// The address of an [`crate::abi::Image`].
    Image(ImageKind, Access),
    /// The bits of [`crate::abi::sampler`].
    Sampler,
    /// The address of an [`crate::abi::Pipe`].
    Pipe(Access),
    /// A handle of [`crate::abi::enqueue`].
    Queue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageKind {
    Line,
    LineArray,
    LineBuffer,
    Plane,
    PlaneArray,
    DepthPlane,
    DepthPlaneArray,
    Volume,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ArgumentInfo {
    pub name: String,
    pub type_name: String,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}
