//! Gets code for the runtime, from the host's side of the wall.
//!
//! This crate never links LLVM, and never trusts a reply or a file unchecked. It uses no floating point,
//! because the application may have unmasked its traps.

#![deny(unsafe_code)]

mod binary;
mod builder;
mod error;
mod ladder;
pub mod log;
mod options;
#[allow(unsafe_code)]
mod os;
pub mod settings;
mod worker;

pub use binary::Binary;
pub use builder::{Builder, Built, Source};
pub use error::{Error, ErrorKind};
pub use ladder::Generated;
