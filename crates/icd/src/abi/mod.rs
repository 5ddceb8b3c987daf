//! The crossing between C and Rust.

pub mod absent;
mod enqueue;
pub mod entry;
pub mod handle;
mod info;
mod parameter;

pub use enqueue::{Enqueue, Recording};
pub use info::Info;
pub use parameter::{Array, ArrayMut, Buffer, Parameter, Text, UserData};
