//! Drives the built `libbulkhead.so` through the system's ICD loader, as an application would.
//!
//! ```no_run
//! use bulkhead_testkit::Device;
//!
//! let device = Device::open();
//! let source = "kernel void scale(global int *v, int k) { v[get_global_id(0)] *= k; }";
//! let program = device.build(source, "").unwrap();
//! let values = device.buffer(&[1, 2, 3, 4]);
//! program.launch("scale", &[4], &[], &[&values, &10]).unwrap();
//! assert_eq!(values.read(), [10, 20, 30, 40]);
//! ```
//!
//! What a test may want to see fail returns a [`Result`]; the rest panics. Kernels are trusted to stay
//! within their memory. To run tests on another driver, name its library or vendors folder in `TESTKIT_ICD`.
//! To run them on the first GPU, set `TESTKIT_DEVICE=gpu`.

mod child;
pub mod cl;
mod deadline;
mod device;
mod directives;
mod driver;
mod gpu;
mod host;
mod isa;
mod memory;
mod program;
mod skipped;

use std::fmt;

pub use child::{Printed, in_child, output_of, this_program, this_test};
pub use deadline::fail_on_hang;
pub use device::Device;
pub use directives::{Directive, directives};
pub use driver::{built_file, install};
pub use gpu::{build_mocks, is_on_gpu, mock_environment, with_gpus};
pub use host::HostMemory;
pub use isa::{ALL_ISAS, for_each_isa, for_each_plan, for_each_plan_applying, isas, known_isas};
pub use memory::{Buffer, Handle, Image, ImageShape, Local, Plain, Sampler};
pub use program::{Argument, Kernel, Program};
pub use skipped::{record_skip, skip_part};

/// An OpenCL call that failed.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    pub call: &'static str,
    pub code: i32,
    /// The program's build log, if the call concerned one.
    pub log: String,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} returned {}\n{}", self.call, self.code, self.log)
    }
}

/// As `Display`, so that `unwrap` shows the log with its line breaks.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {}
