//! What crosses the wall: requests, kernel signatures, artefacts and the launch ABI.
//!
//! The driver and the worker of one release always travel together, so these types may change freely.
//! Formats that users store are versioned where they are written, and embed none of them.

#![forbid(unsafe_code)]

pub mod abi;
pub mod capabilities;
pub mod check;
pub mod code;
pub mod features;
pub mod gpu;
pub mod job;
pub mod memory;
pub mod pointers;
pub mod signature;
pub mod tuning;
pub mod watch;
pub mod wire;
