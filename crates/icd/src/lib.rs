//! The C ABI of the driver: handles, argument checks and error codes.
//!
//! Each function in [`api`] is ordinary Rust that returns a `Result`. [`abi`] turns it into an entry point,
//! and [`dispatch`] lists them all for the ICD loader. No panic leaves this crate.

mod abi;
mod api;
mod dispatch;
mod exports;
mod reserve;
