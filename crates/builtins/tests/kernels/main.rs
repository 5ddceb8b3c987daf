//! Runs the built-in functions other than math on the device, against references computed here.

mod atomics;
mod conversions;
mod elementwise;
mod extensions;
mod floats;
mod groups;
mod image_formats;
mod image_sampling;
mod integers;
mod memory;
mod number;
