//! What the host has to know about a program to answer queries and to set arguments.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProgramSignature {
    pub kernels: Vec<KernelSignature>,
    /// The size of the block behind [`crate::abi::GLOBALS_SYMBOL`]; 0 if there are no such variables.
    pub globals_bytes: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KernelSignature {
    pub name: String,
    pub arguments: Vec<Argument>,
    /// The size of the argument block.
    pub argument_bytes: u32,
    pub required_local_size: Option<[u32; 3]>,
    /// The work-items of a sub-group and the sub-groups of a group, which only SPIR-V can ask for.
    pub required_sub_group_size: Option<u32>,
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
