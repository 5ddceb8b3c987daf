//! What every device does in the same way. It names none of them.

pub mod facts;
mod float_state;
mod history;
pub mod local_size;
pub mod printf;
pub mod variants;

pub use float_state::FloatState;
