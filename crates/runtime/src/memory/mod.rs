//! Memory objects. Each is one range of the host's addresses, which the CPU and maps use in place.
//! A GPU gets a copy when it first needs one.

mod addressed;
mod allocation;
mod block;
mod flags;
mod format;
mod image;
mod maps;
mod migration;
pub mod pipe;
mod residence;
mod spares;
mod svm;
mod transfer;
pub mod unset;
mod usm;
mod view;

use std::ops::Range;
use std::sync::Arc;

use bulkhead_os::sync::Mutex;
use bulkhead_protocol::abi::ALIGNMENT;
use bulkhead_protocol::check::Level;
use opencl_sys::*;

use self::allocation::Lease;
use self::block::Block;
use self::pipe::Pipe;
use self::residence::Residence;
use crate::device::Device;
use crate::object::object;
use crate::{Context, Destructors, Error, Header, Result, require};

pub use self::addressed::ADDRESS_PROPERTY;
pub(crate) use self::addressed::AddressedBuffers;
pub(crate) use self::allocation::AddressMap;
pub use self::allocation::{Allocation, Kind};
pub use self::flags::{check_flags, check_map_flags};
pub use self::format::Format;
pub use self::image::{Image, ImageRequest, ImageType};
pub use self::maps::Map;
pub use self::migration::Migration;
pub(crate) use self::residence::Place;
pub use self::residence::Use;
pub(crate) use self::spares::Spares;
pub(crate) use self::svm::MirrorMaps;
pub use self::transfer::{Fill, Transfer};
pub(crate) use self::usm::PendingUses;
pub use self::usm::Usage;
pub use self::view::{HostMemory, Rectangle, View};

/// A buffer, an image or a pipe.
#[repr(C)]
pub struct Memory {
    header: Header,
    pub destructors: Destructors,
    pub context: Arc<Context>,
    pub flags: cl_mem_flags,
    /// As the application gave them.
    pub properties: Vec<cl_mem_properties>,
    pub image: Option<Image>,
    pub pipe: Option<Pipe>,
    addresses: Range<usize>,
    /// Dropped before the storage.
    _unset: Option<unset::Tracked>,
    storage: Storage,
    /// Absent if the context has no GPU, or if GPUs reach the host's copy in place.
    residence: Option<Arc<Residence>>,
    /// The GPU, if the object lies in SVM there.
    home: Option<Arc<dyn Device>>,
    /// The open maps of this object and of all that share its memory. Empty if it has a parent.
    maps: Mutex<Vec<Map>>,
}
object!(Memory, CL_INVALID_MEM_OBJECT);

enum Storage {
    Own { _lease: Lease },
    Host { is_svm: bool },
    Parent(Arc<Memory>),
}

/// What buffers and images are both created from.
pub struct MemoryRequest {
    pub context: Arc<Context>,
    pub flags: cl_mem_flags,
    pub properties: Vec<cl_mem_properties>,
    pub host: Option<HostMemory>,
}

impl MemoryRequest {
    fn check(&self) -> Result<()> {
        check_flags(self.flags)?;
        flags::check_host_pointer(self.flags, self.host.is_some())
    }

    fn host_with(&self, flag: cl_mem_flags) -> Option<HostMemory> {
        self.host.filter(|_| self.flags & flag != 0)
    }

    /// Finds a place for the object's bytes.
    fn place(&self, bytes: usize) -> Result<(Range<usize>, Storage)> {
        let Some(host) = self.host_with(CL_MEM_USE_HOST_PTR) else {
            // Applications ask for host memory to get the fastest transfers.
            let stream = self.context.streams().next().filter(|_| self.flags & CL_MEM_ALLOC_HOST_PTR != 0);
            let pinned = stream.and_then(|stream| Block::pinned(stream, bytes, ALIGNMENT));
            let block = pinned.or_else(|| Block::new(bytes, ALIGNMENT, self.context.node()));
            let block = block.ok_or_else(|| {
                Error::new(
                    CL_MEM_OBJECT_ALLOCATION_FAILURE,
                    format_args!("{bytes} bytes cannot be allocated"),
                )
            })?;
            return Ok((
                block.addresses(),
                Storage::Own { _lease: Lease::new(&self.context.allocations, block) },
            ));
        };
        let end = host.address().checked_add(bytes).ok_or_else(|| {
            Error::new(CL_INVALID_HOST_PTR, "the host memory passes the end of the address space")
        })?;
        let around = self.context.allocation_around(host.address());
        require(
            around.is_none_or(|allocation| allocation.kind != Kind::Device || allocation.home.is_none()),
            CL_INVALID_HOST_PTR,
            "the host pointer is a device allocation of a GPU, which the host cannot reach",
        )?;
        Ok((host.address()..end, Storage::Host { is_svm: self.check_svm(host, bytes)? }))
    }

    /// Says whether host memory lies in an SVM or USM allocation, whose end it must not pass.
    fn check_svm(&self, host: HostMemory, bytes: usize) -> Result<bool> {
        let allocation = self.context.allocation_around(host.address()).filter(|at| at.kind != Kind::Object);
        let room = allocation.map(|allocation| allocation.addresses.end - host.address());
        require(
            room.is_none_or(|room| bytes <= room),
            CL_INVALID_BUFFER_SIZE,
            "the size passes the end of the SVM or USM allocation",
        )?;
        Ok(room.is_some())
    }

    fn into_memory(
        self,
        (addresses, storage): (Range<usize>, Storage),
        image: Option<Image>,
        pipe: Option<Pipe>,
    ) -> Arc<Memory> {
        let residence = match &storage {
            _ if pipe.is_some() => None,
            Storage::Parent(parent) => parent.residence.clone(),
            Storage::Host { is_svm: true } => None,
            _ => self.context.streams().next().map(|_| {
                Arc::new(Residence::new(addresses.clone(), matches!(storage, Storage::Host { .. })))
            }),
        };
        let home = match &storage {
            Storage::Parent(parent) => parent.home.clone(),
            Storage::Host { is_svm: true } => {
                self.context.allocation_around(addresses.start).and_then(|at| at.home)
            }
            _ => None,
        };
        // Only the CPU's kernels say what they set, and only in buffers.
        let is_tracked = self.context.builder.settings().check == Some(Level::All)
            && matches!((&storage, &image, &pipe, &residence), (Storage::Own { .. }, None, None, None));
        if image.is_some() {
            unset::note_set(addresses.clone());
        }
        Arc::new(Memory {
            _unset: is_tracked.then(|| unset::Tracked::new(addresses.clone())).flatten(),
            residence,
            home,
            header: crate::Object::header(&*self.context).child::<Memory>(),
            destructors: Destructors::default(),
            context: self.context,
            flags: self.flags,
            properties: self.properties,
            image,
            pipe,
            addresses,
            storage,
            maps: Mutex::default(),
        })
    }

    pub fn buffer(mut self, bytes: usize) -> Result<Arc<Memory>> {
        self.check()?;
        require(
            self.context.can_allocate(bytes),
            CL_INVALID_BUFFER_SIZE,
            format_args!("the size {bytes} is 0 or above CL_DEVICE_MAX_MEM_ALLOC_SIZE"),
        )?;
        if self.flags == 0 {
            self.flags = CL_MEM_READ_WRITE;
        }
        let content = self.host_with(CL_MEM_COPY_HOST_PTR);
        content.map(|host| self.check_svm(host, bytes)).transpose()?;
        let place = self.place(bytes)?;
        let buffer = self.into_memory(place, None, None);
        buffer.publish_address()?;
        if let Some(content) = content {
            let whole = Rectangle::line(0, bytes);
            buffer.initialise(buffer.context.view(content, &whole)?, buffer.view(&whole)?)?;
        }
        Ok(buffer)
    }
}

impl Memory {
    fn initialise(&self, from: View, to: View) -> Result<()> {
        let device = &*self.context.devices[0].back_end;
        Transfer::new(from, to).initialise(device).map_err(|failure| self.context.refuse(&failure))
    }

    pub fn sub_buffer(
        self: &Arc<Self>,
        flags: cl_mem_flags,
        offset: usize,
        bytes: usize,
    ) -> Result<Arc<Self>> {
        require(
            self.is_buffer() && self.parent().is_none(),
            CL_INVALID_MEM_OBJECT,
            "an image, a pipe or a sub-buffer has no sub-buffers",
        )?;
        let flags = flags::inherit(self.flags, flags)?;
        require(bytes != 0, CL_INVALID_BUFFER_SIZE, "the size is 0")?;
        let start = self.view(&Rectangle::line(offset, bytes))?.address();
        require(
            offset.is_multiple_of(ALIGNMENT),
            CL_MISALIGNED_SUB_BUFFER_OFFSET,
            format_args!("the origin {offset} is no multiple of {ALIGNMENT}"),
        )?;
        let request =
            MemoryRequest { context: self.context.clone(), flags, properties: Vec::new(), host: None };
        Ok(request.into_memory((start..start + bytes, Storage::Parent(self.clone())), None, None))
    }

    pub fn is_buffer(&self) -> bool {
        self.image.is_none() && self.pipe.is_none()
    }

    pub fn addresses(&self) -> Range<usize> {
        self.addresses.clone()
    }

    /// The object whose memory this one shares.
    pub fn parent(&self) -> Option<&Arc<Memory>> {
        match &self.storage {
            Storage::Parent(parent) => Some(parent),
            _ => None,
        }
    }

    pub fn is_mirrored(&self) -> bool {
        self.home.is_some()
    }

    pub(crate) fn is_aligned_on_gpu(&self) -> bool {
        self.is_mirrored() && self.addresses.start.is_multiple_of(ALIGNMENT)
    }

    pub fn uses_svm(&self) -> bool {
        match &self.storage {
            Storage::Own { .. } => false,
            Storage::Host { is_svm } => *is_svm,
            Storage::Parent(parent) => parent.uses_svm(),
        }
    }

    pub fn check_host_access(&self, reads: bool, writes: bool) -> Result<()> {
        let forbids = |only| self.flags & (only | CL_MEM_HOST_NO_ACCESS) != 0;
        let refused =
            (reads && forbids(CL_MEM_HOST_WRITE_ONLY)) || (writes && forbids(CL_MEM_HOST_READ_ONLY));
        require(!refused, CL_INVALID_OPERATION, "the object's CL_MEM_HOST flags forbid this access")
    }
}
