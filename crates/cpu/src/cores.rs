//! The cores behind a device.

use bulkhead_builder::Builder;
use bulkhead_protocol::code::Isa;
use bulkhead_runtime::device::{Description, DeviceKind};

use crate::host;

/// The cores that the process may use, or some of them.
#[derive(Clone)]
pub struct Cpu {
    pub(crate) builder: &'static Builder,
    pub(crate) isa: Isa,
    pub(crate) description: Description,
    /// The compute units of the whole device, of which this may be a sub-device.
    pub(crate) all_threads: usize,
}

impl Cpu {
    /// `None` on a processor older than x86-64-v2. Starts no thread.
    pub fn new(builder: &'static Builder) -> Option<Self> {
        let settings = builder.settings();
        let isa = host::isa()?.min(settings.isa.unwrap_or(Isa::Avx512));
        let kind = if settings.cpu_as_gpu { DeviceKind::Gpu } else { DeviceKind::Cpu };
        let description = Description { kind, ..host::describe(isa, settings.threads) };
        Some(Self { builder, isa, all_threads: description.compute_units as usize, description })
    }
}
