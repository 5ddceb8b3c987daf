//! Contexts.

use std::ptr;
use std::sync::Arc;

use bulkhead_builder::Builder;
use bulkhead_protocol::capabilities::Capability;
use opencl_sys::*;

use crate::device::Failure;
use crate::device_queue::DefaultQueues;
use crate::memory::{AddressMap, AddressedBuffers, MirrorMaps, PendingUses, Spares};
use crate::object::object;
use crate::stream::Stream;
use crate::variable::ShownVariables;
use crate::{ComputeDevice, Destructors, Error, Header, Object, Platform, Result, callbacks, require};

/// Hears of errors that a code alone cannot explain.
pub type Listener = Box<dyn Fn(&str) + Send + Sync>;

#[repr(C)]
pub struct Context {
    header: Header,
    pub destructors: Destructors,
    /// At least one, and none twice.
    pub devices: Vec<Arc<ComputeDevice>>,
    /// As the application gave them.
    pub properties: Vec<cl_context_properties>,
    pub(crate) builder: &'static Builder,
    pub(crate) allocations: Arc<AddressMap>,
    pub(crate) addressed_buffers: AddressedBuffers,
    pub(crate) default_queues: DefaultQueues,
    pub(crate) mirror_maps: MirrorMaps,
    pub(crate) shown_variables: ShownVariables,
    pub(crate) pending_uses: PendingUses,
    pub(crate) spares: Spares,
    listener: Option<Arc<Listener>>,
}
object!(Context, CL_INVALID_CONTEXT);

impl Context {
    pub fn new(
        platform: &Platform,
        listed: Vec<Arc<ComputeDevice>>,
        properties: Vec<cl_context_properties>,
        listener: Option<Listener>,
    ) -> Result<Arc<Self>> {
        require(!listed.is_empty(), CL_INVALID_VALUE, "the list of devices is empty")?;
        listed.iter().try_for_each(|device| device.check_availability())?;
        let mut devices = Vec::new();
        for device in listed {
            if !devices.iter().any(|known| Arc::ptr_eq(known, &device)) {
                devices.push(device);
            }
        }
        platform.builder.warm_up();
        Ok(Arc::new(Self {
            header: platform.header().child::<Self>(),
            destructors: Destructors::default(),
            devices,
            properties,
            builder: platform.builder,
            allocations: Arc::default(),
            addressed_buffers: AddressedBuffers::default(),
            default_queues: DefaultQueues::default(),
            mirror_maps: MirrorMaps::default(),
            shown_variables: ShownVariables::default(),
            pending_uses: PendingUses::default(),
            spares: Spares::default(),
            listener: listener.map(Arc::new),
        }))
    }

    /// Accepts the context's devices and their sub-devices.
    pub fn check_device(&self, device: &ComputeDevice) -> Result<()> {
        let listed = |device: &ComputeDevice| self.devices.iter().any(|own| ptr::eq(&**own, device));
        require(device.lineage().any(listed), CL_INVALID_DEVICE, "a device is not one of the context's")
    }

    pub fn check_same(&self, other: &Self) -> Result<()> {
        require(ptr::eq(self, other), CL_INVALID_CONTEXT, "the objects belong to different contexts")
    }

    /// Whether some device has a capability.
    pub fn has(&self, capability: Capability) -> bool {
        self.devices.iter().any(|device| device.description().has(capability))
    }

    pub(crate) fn can_allocate(&self, bytes: usize) -> bool {
        bytes != 0
            && self.devices.iter().any(|device| bytes as u64 <= device.description().max_allocation_bytes)
    }

    /// The node of the host's memory on which all its devices lie.
    pub(crate) fn node(&self) -> Option<u32> {
        self.devices.iter().map(|device| device.back_end.node()).reduce(|a, b| a.filter(|_| a == b))?
    }

    /// A stream of each device that has memory of its own.
    pub(crate) fn streams(&self) -> impl Iterator<Item = &dyn Stream> {
        self.devices.iter().filter_map(|device| device.back_end.stream())
    }

    pub(crate) fn stream_of(&self, gpu: u32) -> &dyn Stream {
        self.streams().find(|stream| stream.gpu() == gpu).expect("the GPU is one of the context's")
    }

    /// Tells the application why a call fails.
    pub(crate) fn refuse(&self, failure @ Failure(why): &Failure) -> Error {
        self.report(why);
        Error::new(
            if failure.is_out_of_host_memory() { CL_OUT_OF_HOST_MEMORY } else { CL_OUT_OF_RESOURCES },
            why,
        )
    }

    pub(crate) fn report(&self, message: &str) {
        if let Some(listener) = &self.listener {
            // The application may free the listener's data once the context is gone.
            let (listener, message) = (Arc::downgrade(listener), message.to_owned());
            callbacks::post(move || listener.upgrade().iter().for_each(|listener| listener(&message)));
        }
    }
}
