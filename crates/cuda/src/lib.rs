//! The NVIDIA device. It loads the CUDA driver's library when an application asks for GPUs, and gives it only
//! finished machine code. The CPU device lends it threads.

mod api;
mod backing;
mod bell;
mod code;
mod copy;
mod device;
mod gpu;
mod graph;
mod grid;
mod lifetime;
mod mark;
mod memory;
mod mirror;
mod module;
mod printf;
mod program;
mod spares;
mod staging;
mod stream;
mod survey;
mod textures;
mod variants;

use std::sync::Arc;

use bulkhead_builder::Builder;
use bulkhead_runtime::device::Device;
use bulkhead_settings::DeviceChoice;
use bulkhead_settings::log::Topic;

use gpu::Gpu;
use stream::{GpuDevice, GpuStream};

pub use api::Obstacle;

/// The GPUs that can be used, in CUDA's order. It starts CUDA, but makes no context.
pub fn find_gpus(builder: &'static Builder, host: &Arc<dyn Device>) -> Vec<Arc<dyn Device>> {
    let settings = builder.settings();
    if settings.devices.iter().all(|choice| *choice == DeviceChoice::Cpu) {
        return Vec::new();
    }
    let complain =
        |Obstacle { why, .. }| settings.log.print(Topic::Api, format_args!("a GPU is not listed: {why}"));
    let usable = survey::survey(builder).into_iter().filter_map(|found| found.map_err(complain).ok());
    // Like the platform, a GPU is never dropped.
    let gpus = usable.map(|hardware| &*Box::leak(Box::new(Gpu::new(hardware, builder, host.clone()))));
    gpus.map(|gpu| Arc::new(GpuDevice(GpuStream::shared(gpu))) as _).collect()
}

/// A GPU on which a context could be made.
pub struct Examined {
    pub name: String,
    pub capability: u32,
}

/// For `bulkhead doctor`.
pub fn examine(builder: &Builder) -> Vec<Result<Examined, Obstacle>> {
    let try_out = |hardware: survey::Hardware| {
        hardware.try_a_context()?;
        Ok(Examined { name: hardware.description.name, capability: hardware.capability })
    };
    survey::survey(builder).into_iter().map(|found| found.and_then(try_out)).collect()
}
