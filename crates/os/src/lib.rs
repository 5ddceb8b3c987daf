//! All that the other crates ask of the operating system beyond the standard library.
//!
//! A port adds a sibling of `linux` with the same modules. `docs/porting.md` says what each has to provide.

#[cfg(any(target_os = "linux", target_os = "android"))]
mod linux;
mod per_process;
pub mod sync;

#[cfg(any(target_os = "linux", target_os = "android"))]
pub use linux::*;
pub use per_process::PerProcess;
