//! OpenCL's objects in safe Rust, above the back ends and below the C ABI.
//!
//! This crate never sees a raw handle and never names a back end.

pub mod callbacks;
mod command_buffer;
mod context;
pub mod device;
pub mod device_queue;
pub mod enqueuer;
mod error;
mod event;
mod il;
mod kernel;
pub mod limits;
pub mod memory;
mod mutable_dispatch;
mod object;
mod pipeline;
mod platform;
mod program;
mod queue;
mod sampler;
mod schedule;
pub mod stream;
mod trace;
mod variable;
pub mod work;

pub use command_buffer::CommandBuffer;
pub use context::{Context, Listener};
pub use error::{Error, Result, require};
pub use event::Event;
pub use il::IlModule;
pub use kernel::{Kernel, Shape};
pub use memory::Memory;
pub use mutable_dispatch::{Dispatch, MutableDispatch};
pub use object::{Destructors, Header, Object};
pub use platform::{ComputeDevice, Origin, Partition, Platform};
pub use program::{BuildState, Content, Program};
pub use queue::{QUEUE_MODES, Queue, Submission};
pub use sampler::{Sampler, SamplerModes};
