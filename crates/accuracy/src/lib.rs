//! Measures the errors of the math built-ins. `docs/math.md` says how to run it.

mod exhaustive;
mod format;
mod functions;
mod inputs;
mod measure;
mod reference;

pub use exhaustive::hardest_floats;
pub use format::Format;
pub use functions::{Function, functions};
pub use inputs::samples;
pub use measure::{Probe, Worst};
