//! Gets code for the runtime, from the host's side of the wall.
//!
//! This crate never links LLVM, and never trusts a reply or a file unchecked. It uses no floating point,
//! because the application may have unmasked its traps.

#![deny(unsafe_code)]

pub mod assembler;
mod binary;
pub mod board;
mod builder;
pub mod cache;
mod control_group;
mod error;
mod fault;
mod fields;
mod files;
mod front;
#[cfg(test)]
mod fuzz;
mod hot;
mod input;
mod jobs;
mod ladder;
pub mod log;
mod options;
#[allow(unsafe_code)]
mod os;
mod per_process;
pub mod report;
pub mod settings;
mod stored;
mod strikes;
mod temps;
pub mod trace;
mod worker;

pub use binary::Binary;
pub use builder::{Builder, Built, Il, Source};
pub use control_group::ControlGroup;
pub use error::{Error, ErrorKind};
pub use hot::HotNotes;
pub use ladder::Generated;
pub use options::quote_option;
pub use os::{allows_file_size, with_all_cores};
pub use per_process::PerProcess;
pub use worker::Listing;
