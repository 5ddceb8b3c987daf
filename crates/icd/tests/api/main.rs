//! The API as an application sees it. Calls go straight through the dispatch table, so that the driver's
//! own checks are tested and not the loader's.

#[macro_use]
mod support;

mod buffers;
mod callbacks;
mod checks;
mod command_buffers;
mod device_addresses;
mod devices;
mod domains;
mod errors;
mod events;
mod gpu;
mod handles;
mod il;
mod images;
mod kernels;
mod manners;
mod memory_limit;
mod mutable_dispatch;
mod programs;
mod svm;
mod usm;
mod variables;
