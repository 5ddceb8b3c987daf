//! How the GPU device launches compiled code, and what that code leaves for it.
//!
//! The entry, [`crate::abi::ENTRY_SYMBOL`], takes a [`Grid`] and then one parameter for each slot of the
//! kernel. An image is passed as its [`crate::abi::Image`], and any other as in the argument block.

use crate::abi::sampler;

pub const MAX_GROUP_SIZE: u32 = 1024;
pub const MAX_LOCAL_SIZE: [u32; 3] = [1024, 1024, 64];
pub const WARP_SIZE: u32 = 32;
/// The largest block for code with [`crate::code::Schedule::Items`].
pub const MAX_ITEM_BLOCK: u32 = 256;
/// The most that one thread runs, in code whose step says so.
pub const ITEMS_PER_THREAD: u32 = 4;
/// Volta, the first whose threads make progress independently.
pub const OLDEST_CAPABILITY: u32 = 70;

/// What a texture object does outside its image. Only that which repeats takes normalised coordinates.
pub const TEXTURE_ADDRESSING: [u64; 3] =
    [sampler::ADDRESS_CLAMP_TO_EDGE, sampler::ADDRESS_CLAMP, sampler::ADDRESS_REPEAT];

/// A variable of the module, which the device sets to the address of the program's variables.
pub const VARIABLES_SYMBOL: &str = "__bh_variables";

/// The attributes of functions by which NVIDIA's build options reach code generation.
pub mod nvidia_options {
    pub const MOST_REGISTERS: &str = "cl-nv-maxrregcount";
    pub const LEVEL: &str = "cl-nv-opt-level";
    pub const VERBOSE: &str = "cl-nv-verbose";
}

/// What a launch of blocks knows about the range. A range takes several if it is very long, or if its last
/// groups are smaller.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Grid {
    /// The global id of the first thread of the first block.
    pub first_id: [u64; 3],
    pub first_group: [u64; 3],
    /// With [`crate::code::Schedule::Items`], threads from this one on in dimension 0 have no work-item.
    pub row_length: u64,
    /// How far apart in dimension 0 the items of one thread are, or 0 if each thread has one.
    pub item_stride: u64,
    pub global_size: [u64; 3],
    pub global_offset: [u64; 3],
    pub num_groups: [u64; 3],
    /// As enqueued.
    pub local_size: [u64; 3],
    pub work_dim: u64,
}

/// The calls of `printf` that a launch has made, as `cl/nvptx/printf.cl` of the built-in library writes them.
///
/// The first 8 bytes count the bytes that have been claimed after them. A call is a list of fields, each
/// with an 8-byte head and then its data, padded to 8 bytes. A head has a `kind`, `element_bytes` and `lanes`
/// as a [`crate::abi::PrintfArgument`] does. A call's first field is its format, and its last has no lanes.
pub mod printed {
    /// A variable of the module, if the kernel prints.
    pub const SYMBOL: &str = "__bh_printed";
    /// The kind of a field that holds a string with its NUL.
    pub const TEXT: u16 = 3;
}
