//! Gets code for the runtime, from the host's side of the wall.
//!
//! This crate never links LLVM, and never trusts a reply or a file unchecked. It uses no floating point,
//! because the application may have unmasked its traps.

#![forbid(unsafe_code)]

pub mod assembler;
mod binary;
mod builder;
pub mod cache;
mod error;
mod fields;
mod files;
mod front;
#[cfg(test)]
mod fuzz;
mod hot;
mod input;
mod jobs;
mod ladder;
mod options;
mod replay;
pub mod report;
mod stored;
mod strikes;
mod target;
mod temps;
mod variant_fields;
mod worker;

pub use binary::Binary;
pub use builder::{Builder, Built, Il, Source};
pub use error::{Error, ErrorKind};
pub use hot::HotNotes;
pub use ladder::Generated;
pub use options::quote_option;
pub use replay::{Replayed, SourceFile};
pub use worker::Listing;
