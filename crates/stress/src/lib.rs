//! Hunts for miscompilations with generated kernels. `docs/generated-kernels.md` says how to run it.

mod draft;
mod generate;
mod launch;
mod runner;

pub use draft::Draft;
pub use generate::kernel;
pub use runner::{Outcome, Runner, serve_if_asked};
