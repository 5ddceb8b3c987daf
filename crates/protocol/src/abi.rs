//! The launch ABI: how the CPU device calls compiled code, and what that code may call back.

use std::ffi::c_void;

/// Program binaries with machine code name this. Raise it with any change that older code would not survive.
pub const REVISION: u32 = 1;

/// The one symbol that an object defines for the host. Its type is [`Entry`].
pub const ENTRY_SYMBOL: &str = "__bh_entry";
/// Undefined in objects: the block that holds the program's variables in the global address space.
pub const GLOBALS_SYMBOL: &str = "__bh_globals";
/// Undefined in objects: `int (const Launch *, const char *format, const PrintfArgument *, uint count)`.
pub const PRINTF_SYMBOL: &str = "__bh_printf";

/// Undefined in audited objects: `void (uint claim, uint line)`, called when a [`Claim`] turns out false.
pub const REFUTED_SYMBOL: &str = "__bh_refuted";

/// Argument blocks, scratch blocks, program variables and buffers all have the alignment of `long16`.
pub const ALIGNMENT: usize = 128;

/// Runs every group or work-item of the tile, in order. The floating-point state is the caller's to set.
pub type Entry = unsafe extern "C" fn(*const Launch, *const Scratch, *const Tile);

/// One launch. Unused dimensions have size 1 and offset 0.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    pub work_dim: u64,
    pub global_size: [u64; 3],
    pub global_offset: [u64; 3],
    /// As enqueued. The last group of a dimension is smaller if this does not divide the global size.
    pub local_size: [u64; 3],
    pub num_groups: [u64; 3],
    /// Laid out as [`crate::signature::Argument`] says.
    pub arguments: *const u8,
    /// The device's own, for its printf.
    pub printf_sink: *const c_void,
    /// If not 0, no other thread reaches the [`crate::code::KernelCode::tallies`] that `arguments` points to.
    pub owns_tallies: u64,
    /// The device's own, for the calls of [`enqueue`].
    pub enqueuer: *const c_void,
}

/// One thread's memory. Its content need not be initialised or kept.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Scratch {
    /// [`crate::code::KernelCode::local_bytes`], then the memory of the `local` arguments.
    pub local: *mut u8,
    pub local_bytes: u64,
    /// At least [`crate::code::KernelCode::private_bytes`].
    pub private: *mut u8,
    pub private_bytes: u64,
    /// The bounds of the running thread's stack, which `to_private` has to recognise.
    pub stack: *const u8,
    pub stack_bytes: u64,
}

/// A box that is not empty, in the units of [`crate::code::Schedule`]. Offsets are not included.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile {
    pub begin: [u64; 3],
    pub end: [u64; 3],
}

/// One argument of a `printf` call, as the call passed it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PrintfArgument {
    /// `lanes` consecutive elements.
    pub data: *const u8,
    /// One of the constants of this type.
    pub kind: u16,
    pub element_bytes: u16,
    pub lanes: u32,
}

impl PrintfArgument {
    pub const INTEGER: u16 = 0;
    pub const FLOAT: u16 = 1;
    pub const POINTER: u16 = 2;
}

/// What the compiler took for granted, and an audit tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    Range,
    Uniform,
    Stride,
    Index,
    Bound,
    KeptOnce,
}

impl Claim {
    /// In the order of their numbers.
    pub const ALL: [Self; 6] =
        [Self::Range, Self::Uniform, Self::Stride, Self::Index, Self::Bound, Self::KeptOnce];
}

/// What an image argument points to. Enumerations hold the API's values, which OpenCL C shares.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Image {
    pub data: *mut u8,
    pub row_pitch: u64,
    /// The distance between slices of a 3D image, and between the layers of 1D and 2D arrays.
    pub slice_pitch: u64,
    /// Dimensions that the image lacks are 1.
    pub width: u32,
    pub height: u32,
    pub depth: u32,
    pub layers: u32,
    pub channel_order: u32,
    pub channel_type: u32,
    pub pixel_bytes: u32,
    /// On a GPU, the objects that filter it with each of [`crate::gpu::TEXTURE_ADDRESSING`]. 0 where there is none.
    pub textures: [u64; 3],
}

impl Image {
    /// Kernels index a slice with 32 bits: `row_pitch * height / min(pixel_bytes, 4)` may not exceed this.
    pub const MOST_SLICE_UNITS: u64 = i32::MAX as u64;
}

/// A sampler is the union of these bits, which are those of OpenCL C's `CLK_*` constants.
pub mod sampler {
    pub const NORMALIZED_COORDS: u64 = 0x1;
    pub const ADDRESS_NONE: u64 = 0x0;
    pub const ADDRESS_CLAMP_TO_EDGE: u64 = 0x2;
    pub const ADDRESS_CLAMP: u64 = 0x4;
    pub const ADDRESS_REPEAT: u64 = 0x6;
    pub const ADDRESS_MIRRORED_REPEAT: u64 = 0x8;
    pub const FILTER_NEAREST: u64 = 0x10;
    pub const FILTER_LINEAR: u64 = 0x20;
}

/// The start of a pipe's memory. `builtins/cl/pipe.cl` says how kernels use it.
#[repr(C, align(128))]
pub struct Pipe {
    pub packet_bytes: u32,
    pub capacity: u32,
    /// One less than the number of slots that follow, which is a power of two.
    pub slot_mask: u32,
    pub padding: [u32; 29],
    /// The writers' counters and the readers', each in a cache line of their own. They start as zeros.
    pub counters: [[u32; 32]; 2],
}

/// What kernels that enqueue others call. Each function is undefined in objects, and takes the [`Launch`] first.
/// A queue or an event is a `ulong` that is not 0, and an error is negative. `builtins/cl/enqueue.cl` declares them.
pub mod enqueue {
    pub const DEFAULT_QUEUE_SYMBOL: &str = "__bh_default_queue";
    pub const COMMAND_SYMBOL: &str = "__bh_enqueue";
    pub const EVENT_SYMBOL: &str = "__bh_event";
    pub const GROUP_ITEMS_SYMBOL: &str = "__bh_group_items";

    /// In place of a block's number.
    pub const MARKER: u32 = u32::MAX;

    pub const CREATE: u32 = 0;
    pub const IS_VALID: u32 = 1;
    pub const RETAIN: u32 = 2;
    pub const RELEASE: u32 = 3;
    pub const SET_STATUS: u32 = 4;
    pub const CAPTURE_TIMES: u32 = 5;

    /// OpenCL C's `ndrange_t`. A local size of 0 leaves the choice to the device.
    #[repr(C)]
    #[derive(Clone, Copy, Debug)]
    pub struct Range {
        pub dimensions: u32,
        pub offset: [usize; 3],
        pub global: [usize; 3],
        pub local: [usize; 3],
    }
}
