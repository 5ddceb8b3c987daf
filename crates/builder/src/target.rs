//! What one attempt at machine code is for.

use bulkhead_protocol::code::{Processor, Rung, Variant};
use bulkhead_protocol::job::EntryPoint;
use bulkhead_protocol::tuning::Tuning;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub entry: EntryPoint,
    pub processor: Processor,
    pub variant: Variant,
    pub rung: Rung,
    pub tuning: Tuning,
}
