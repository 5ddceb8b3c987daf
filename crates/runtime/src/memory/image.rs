//! Images: rows of pixels in plain memory.

use std::sync::Arc;

use bulkhead_protocol::abi;
use bulkhead_protocol::signature::ImageKind;
use opencl_sys::*;

use super::{Format, HostMemory, Memory, MemoryRequest, Rectangle, Storage, View, flags};
use crate::limits::{self, MAX_BUFFER_PIXELS, MAX_IMAGE_LAYERS, MAX_PLANE_EXTENT, MAX_VOLUME_EXTENT};
use crate::{Error, Result, require};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum ImageType {
    Line = CL_MEM_OBJECT_IMAGE1D,
    LineBuffer = CL_MEM_OBJECT_IMAGE1D_BUFFER,
    LineArray = CL_MEM_OBJECT_IMAGE1D_ARRAY,
    Plane = CL_MEM_OBJECT_IMAGE2D,
    PlaneArray = CL_MEM_OBJECT_IMAGE2D_ARRAY,
    Volume = CL_MEM_OBJECT_IMAGE3D,
}
use ImageType::*;

impl ImageType {
    pub fn from_code(code: cl_mem_object_type) -> Option<Self> {
        [Line, LineBuffer, LineArray, Plane, PlaneArray, Volume]
            .into_iter()
            .find(|known| *known as u32 == code)
    }

    pub fn has_height(self) -> bool {
        matches!(self, Plane | PlaneArray | Volume)
    }

    pub fn has_layers(self) -> bool {
        matches!(self, LineArray | PlaneArray)
    }

    pub fn has_slices(self) -> bool {
        self.has_layers() || self == Volume
    }

    fn max_extent(self) -> [usize; 3] {
        match self {
            Volume => [MAX_VOLUME_EXTENT; 3],
            LineBuffer => [MAX_BUFFER_PIXELS, 1, 1],
            _ => [MAX_PLANE_EXTENT, MAX_PLANE_EXTENT, MAX_IMAGE_LAYERS],
        }
    }
}

/// The shape that the application asks for. What the type lacks is ignored.
pub struct ImageRequest {
    pub image_type: ImageType,
    pub format: Format,
    pub width: usize,
    pub height: usize,
    pub depth: usize,
    pub layers: usize,
    /// Those of the host's memory or of the parent; 0 leaves no gap.
    pub pitches: [usize; 2],
    pub parent: Option<Arc<Memory>>,
}

impl ImageRequest {
    fn extent(&self) -> [usize; 3] {
        let slices = if self.image_type == Volume { self.depth } else { self.layers };
        let or_one = |present, size| if present { size } else { 1 };
        [
            self.width,
            or_one(self.image_type.has_height(), self.height),
            or_one(self.image_type.has_slices(), slices),
        ]
    }

    /// All the pixels, laid out with these pitches.
    fn layout(&self, [row, slice]: [usize; 2]) -> Result<Rectangle> {
        let ([width, height, slices], pixel_bytes) = (self.extent(), self.format.pixel_bytes);
        let slice = if self.image_type.has_slices() { slice } else { 0 };
        let whole = Rectangle::new([0; 3], [width * pixel_bytes, height, slices], [row, slice]).ok();
        let regular =
            |whole: &Rectangle| whole.pitches().iter().all(|pitch| pitch.is_multiple_of(pixel_bytes));
        let whole = whole.filter(regular).ok_or_else(|| {
            Error::new(
                CL_INVALID_IMAGE_DESCRIPTOR,
                "a pitch is too small, or no multiple of the size of a pixel",
            )
        })?;
        let slice_units = whole.pitches()[0] * height / pixel_bytes.min(4);
        require(
            slice_units as u64 <= abi::Image::MOST_SLICE_UNITS,
            CL_INVALID_IMAGE_SIZE,
            "a slice has 2^31 words or more, which kernels cannot index",
        )?;
        Ok(whole)
    }

    /// The layout within the parent's memory.
    fn layout_in(&self, parent: &Arc<Memory>) -> Result<Rectangle> {
        require(parent.pipe.is_none(), CL_INVALID_IMAGE_DESCRIPTOR, "an image cannot be made from a pipe")?;
        let whole = match (&parent.image, self.image_type) {
            (None, LineBuffer) => self.layout([0; 2])?,
            (None, Plane) if limits::offers("cl_khr_image2d_from_buffer") => {
                self.layout(self.pitches).map_err(|error| match error.code() {
                    CL_INVALID_IMAGE_DESCRIPTOR => error.with_code(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
                    _ => error,
                })?
            }
            (None, Plane) => {
                return Err(Error::new(CL_INVALID_OPERATION, "2D images cannot be made from buffers"));
            }
            (Some(image), Plane) if image.image_type == Plane && image.extent == self.extent() => {
                require(
                    self.format.can_reinterpret(image.format),
                    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                    "the format does not match that of the parent image",
                )?;
                self.layout(image.pitches)?
            }
            _ => {
                return Err(Error::new(
                    CL_INVALID_IMAGE_DESCRIPTOR,
                    "this image cannot be made from that memory object",
                ));
            }
        };
        require(
            whole.pitches()[1] <= parent.addresses.len(),
            CL_INVALID_IMAGE_SIZE,
            "the image is larger than its buffer",
        )?;
        Ok(whole)
    }
}

pub struct Image {
    pub image_type: ImageType,
    pub format: Format,
    /// Pixels, rows and slices. Layers count as slices, in 1D arrays too.
    pub extent: [usize; 3],
    pub pitches: [usize; 2],
    descriptor: Descriptor,
}

/// What a kernel's image argument points to.
struct Descriptor(abi::Image);

// SAFETY: it is never changed, and only kernels follow its pointer.
unsafe impl Send for Descriptor {}
// SAFETY: as above.
unsafe impl Sync for Descriptor {}

impl Image {
    fn new(request: &ImageRequest, pitches: [usize; 2], address: usize) -> Self {
        let (image_type, format, extent) = (request.image_type, request.format, request.extent());
        let [width, height, slices] = extent.map(|size| size as u32);
        let (depth, layers) = if image_type == Volume { (slices, 1) } else { (1, slices) };
        let descriptor = Descriptor(abi::Image {
            data: address as *mut u8,
            row_pitch: pitches[0] as u64,
            slice_pitch: pitches[1] as u64,
            width,
            height,
            depth,
            layers,
            textures: [0; 3],
            channel_order: format.order,
            channel_type: format.channel_type,
            pixel_bytes: format.pixel_bytes as u32,
        });
        Self { image_type, format, extent, pitches, descriptor }
    }

    pub(crate) fn descriptor_address(&self) -> usize {
        &raw const self.descriptor.0 as usize
    }

    pub(crate) fn description(&self) -> abi::Image {
        self.descriptor.0
    }

    /// The type of kernel argument that takes this image.
    pub(crate) fn kind(&self) -> ImageKind {
        match (self.image_type, self.format.order == CL_DEPTH) {
            (Line, _) => ImageKind::Line,
            (LineBuffer, _) => ImageKind::LineBuffer,
            (LineArray, _) => ImageKind::LineArray,
            (Plane, false) => ImageKind::Plane,
            (Plane, true) => ImageKind::DepthPlane,
            (PlaneArray, false) => ImageKind::PlaneArray,
            (PlaneArray, true) => ImageKind::DepthPlaneArray,
            (Volume, _) => ImageKind::Volume,
        }
    }

    /// The slice pitch as the API tells it.
    pub fn slice_pitch(&self) -> usize {
        if self.image_type.has_slices() { self.pitches[1] } else { 0 }
    }

    /// The box of bytes for a box of pixels. In both, a 1D array's layers are the second dimension.
    fn rectangle(&self, origin: [usize; 3], region: [usize; 3]) -> Result<Rectangle> {
        let ([width, height, slices], [row, slice]) = (self.extent, self.pitches);
        let (bounds, pitches) = match self.image_type {
            LineArray => ([width, slices, 1], [slice, 0]),
            _ => ([width, height, slices], [row, slice]),
        };
        let inside =
            |axis: usize| origin[axis].checked_add(region[axis]).is_some_and(|end| end <= bounds[axis]);
        require((0..3).all(inside), CL_INVALID_VALUE, "the region lies outside the image")?;
        let in_bytes = |[x, y, z]: [usize; 3]| [x * self.format.pixel_bytes, y, z];
        Rectangle::new(in_bytes(origin), in_bytes(region), pitches)
    }
}

/// A GPU's texture units take only rows that are a multiple of this apart.
const TEXTURE_PITCH: usize = 32;

impl MemoryRequest {
    pub fn image(mut self, request: &ImageRequest) -> Result<Arc<Memory>> {
        require(limits::has_images(), CL_INVALID_OPERATION, "no device has images")?;
        self.check()?;
        let (image_type, extent) = (request.image_type, request.extent());
        require(!extent.contains(&0), CL_INVALID_IMAGE_SIZE, "a dimension is 0")?;
        let within_limits = extent.iter().zip(image_type.max_extent()).all(|(size, most)| *size <= most);
        require(
            within_limits,
            CL_INVALID_IMAGE_SIZE,
            format_args!("the size {extent:?} passes the limits {:?}", image_type.max_extent()),
        )?;
        let supported = Format::supported(image_type, CL_MEM_READ_ONLY).any(|known| known == request.format);
        require(
            supported,
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
            "clGetSupportedImageFormats does not list the format",
        )?;

        if let Some(parent) = &request.parent {
            self.context.check_same(&parent.context)?;
            self.flags = flags::inherit(parent.flags, self.flags)?;
            let (pitches, start) = (request.layout_in(parent)?.pitches(), parent.addresses.start);
            let place = (start..start + pitches[1], Storage::Parent(parent.clone()));
            return Ok(self.into_memory(place, Some(Image::new(request, pitches, start)), None));
        }
        let has_stray_pitch = self.host.is_none() && request.pitches != [0; 2];
        require(
            image_type != LineBuffer && !has_stray_pitch,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "the type needs a buffer, or there is a pitch but no host pointer",
        )?;
        let given = request.layout(request.pitches)?;
        let own = match image_type {
            _ if self.flags & CL_MEM_USE_HOST_PTR != 0 => given,
            Plane if self.context.streams().next().is_some() => request
                .layout([(extent[0] * request.format.pixel_bytes).next_multiple_of(TEXTURE_PITCH), 0])?,
            _ => request.layout([0; 2])?,
        };
        let bytes = own.pitches()[1].checked_mul(extent[2]).filter(|bytes| self.context.can_allocate(*bytes));
        let place = self.place(bytes.ok_or_else(|| {
            Error::new(
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
                "the image is larger than CL_DEVICE_MAX_MEM_ALLOC_SIZE",
            )
        })?)?;
        let (shape, content) =
            (Image::new(request, own.pitches(), place.0.start), self.host_with(CL_MEM_COPY_HOST_PTR));
        let image = self.into_memory(place, Some(shape), None);
        if let Some(content) = content {
            image.initialise(image.context.view(content, &given)?, image.view(&own)?)?;
        }
        Ok(image)
    }
}

impl Memory {
    pub fn as_image(&self) -> Result<&Image> {
        self.image
            .as_ref()
            .ok_or_else(|| Error::new(CL_INVALID_MEM_OBJECT, "a buffer was given for an image"))
    }

    pub fn pixels(self: &Arc<Self>, origin: [usize; 3], region: [usize; 3]) -> Result<View> {
        self.view(&self.as_image()?.rectangle(origin, region)?)
    }

    /// The application's side of a read or write of `pixels`, a view of this image.
    pub fn host_pixels(&self, pixels: &View, host: HostMemory, [row, slice]: [usize; 2]) -> Result<View> {
        let pitches = match self.as_image()?.image_type {
            LineArray => [if slice == 0 { row } else { slice }, 0],
            PlaneArray | Volume => [row, slice],
            // The slice pitch should be 0, but applications pass the size of the plane and peers accept it.
            Line | LineBuffer | Plane => [row, 0],
        };
        self.context.view(host, &Rectangle::new([0; 3], pixels.extent, pitches)?)
    }

    /// The part of this buffer that holds as many bytes as `pixels`, without gaps.
    pub fn packed_pixels(self: &Arc<Self>, pixels: &View, offset: usize) -> Result<View> {
        self.view(&Rectangle::new([offset, 0, 0], pixels.extent, [0; 2])?)
    }
}
