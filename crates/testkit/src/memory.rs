//! Buffers, images and samplers.

use std::marker::PhantomData;
use std::ptr::{null, null_mut};

use crate::cl::{self, Owned, Raw, check};
use crate::{Device, Result};

const MEM_USE_HOST_PTR: u64 = 1 << 3;
const MEM_COPY_HOST_PTR: u64 = 1 << 5;

/// A type that can be copied to and from the device. Arrays stand for vectors, and `u16` for `half`.
///
/// # Safety
/// Every pattern of bits is a value.
pub unsafe trait Plain: Copy {}

macro_rules! plain {
    ($($number:ty)*) => {$(
        // SAFETY: it is a number.
        unsafe impl Plain for $number {}
    )*};
}
plain!(i8 u8 i16 u16 i32 u32 i64 u64 usize f32 f64);

// SAFETY: an array is its elements and nothing more.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

/// Has `read` fill `count` values.
fn fetch<T: Plain>(call: &'static str, count: usize, read: impl FnOnce(*mut u8) -> i32) -> Vec<T> {
    // SAFETY: all zeros is a value of a plain type.
    let mut values = vec![unsafe { std::mem::zeroed::<T>() }; count];
    check(call, read(values.as_mut_ptr().cast())).unwrap();
    values
}

/// A `local` argument of this many bytes.
#[derive(Clone, Copy, Debug)]
pub struct Local(pub usize);

#[derive(Debug)]
pub struct Buffer<T> {
    pub(crate) object: Owned,
    device: Device,
    count: usize,
    element: PhantomData<T>,
}

impl<T: Plain> Buffer<T> {
    pub fn read(&self) -> Vec<T> {
        let (queue, bytes) = (self.device.queue(), self.count * size_of::<T>());
        // SAFETY: `to` has room for the whole buffer, and the read blocks.
        fetch("clEnqueueReadBuffer", self.count, |to| unsafe {
            cl::clEnqueueReadBuffer(queue, self.raw(), 1, 0, bytes, to, 0, null(), null_mut())
        })
    }

    /// Replaces the first values.
    pub fn write(&self, values: &[T]) {
        let (queue, bytes, from) = (self.device.queue(), size_of_val(values), values.as_ptr().cast());
        // SAFETY: `from` holds that many bytes, and the write blocks.
        let status =
            unsafe { cl::clEnqueueWriteBuffer(queue, self.raw(), 1, 0, bytes, from, 0, null(), null_mut()) };
        check("clEnqueueWriteBuffer", status).unwrap();
    }

    pub fn raw(&self) -> Raw {
        self.object.raw
    }
}

/// An image's type, with its width, then its height, depth or layers.
#[derive(Clone, Copy, Debug)]
pub enum ImageShape {
    Line(usize),
    LineArray(usize, usize),
    Plane(usize, usize),
    PlaneArray(usize, usize, usize),
    Volume(usize, usize, usize),
}

impl ImageShape {
    /// The words of a `cl_image_desc`, and the region that covers the image.
    fn describe(self) -> ([usize; 9], [usize; 3]) {
        let (kind, [width, height, depth, layers], region) = match self {
            Self::Plane(x, y) => (0x10f1, [x, y, 0, 0], [x, y, 1]),
            Self::Volume(x, y, z) => (0x10f2, [x, y, z, 0], [x, y, z]),
            Self::PlaneArray(x, y, layers) => (0x10f3, [x, y, 0, layers], [x, y, layers]),
            Self::Line(x) => (0x10f4, [x, 0, 0, 0], [x, 1, 1]),
            Self::LineArray(x, layers) => (0x10f5, [x, 0, 0, layers], [x, layers, 1]),
        };
        ([kind, width, height, depth, layers, 0, 0, 0, 0], region)
    }
}

#[derive(Debug)]
pub struct Image<T> {
    pub(crate) object: Owned,
    device: Device,
    region: [usize; 3],
    count: usize,
    element: PhantomData<T>,
}

impl<T: Plain> Image<T> {
    pub fn read(&self) -> Vec<T> {
        let (queue, image) = (self.device.queue(), self.object.raw);
        // SAFETY: `to` is as long as the data that the image was made from, and the read blocks.
        fetch("clEnqueueReadImage", self.count, |to| unsafe {
            cl::clEnqueueReadImage(queue, image, 1, &[0; 3], &self.region, 0, 0, to, 0, null(), null_mut())
        })
    }
}

#[derive(Debug)]
pub struct Sampler(pub(crate) Owned);

/// A pipe or an on-device queue.
pub struct Handle(pub(crate) Owned);

impl Device {
    pub fn pipe<T>(&self, packets: u32) -> Handle {
        // SAFETY: the context is live.
        let object = Owned::create("clCreatePipe", cl::clReleaseMemObject, |status| unsafe {
            cl::clCreatePipe(self.context(), 0, size_of::<T>() as u32, packets, Default::default(), status)
        });
        Handle(object.unwrap())
    }

    pub fn device_queue(&self, is_default: bool, bytes: u64) -> Handle {
        const PROPERTIES: u64 = 0x1093;
        const SIZE: u64 = 0x1094;
        const OUT_OF_ORDER_ON_DEVICE: u64 = 0b101;
        let properties = [PROPERTIES, OUT_OF_ORDER_ON_DEVICE | u64::from(is_default) << 3, SIZE, bytes, 0];
        // SAFETY: the context is live, and the list ends with a zero.
        let object =
            Owned::create("clCreateCommandQueueWithProperties", cl::clReleaseCommandQueue, |status| unsafe {
                cl::clCreateCommandQueueWithProperties(self.context(), self.id(), properties.as_ptr(), status)
            });
        Handle(object.unwrap())
    }

    /// A buffer that holds a copy of `values`.
    pub fn buffer<T: Plain>(&self, values: &[T]) -> Buffer<T> {
        let (bytes, from) = (size_of_val(values), values.as_ptr().cast());
        // SAFETY: `from` holds that many bytes.
        let object = Owned::create("clCreateBuffer", cl::clReleaseMemObject, |status| unsafe {
            cl::clCreateBuffer(self.context(), MEM_COPY_HOST_PTR, bytes, from, status)
        });
        Buffer { object: object.unwrap(), device: self.clone(), count: values.len(), element: PhantomData }
    }

    pub(crate) fn buffer_over(&self, host: *mut u8, bytes: usize) -> Buffer<u8> {
        // SAFETY: the caller has that many bytes there.
        let object = Owned::create("clCreateBuffer", cl::clReleaseMemObject, |status| unsafe {
            cl::clCreateBuffer(self.context(), MEM_USE_HOST_PTR, bytes, host, status)
        });
        Buffer { object: object.unwrap(), device: self.clone(), count: bytes, element: PhantomData }
    }

    /// An image with this channel order and channel type. `data` has to hold all its pixels, tightly packed.
    pub fn image<T: Plain>(&self, shape: ImageShape, format: [u32; 2], data: &[T]) -> Result<Image<T>> {
        self.image_with(MEM_COPY_HOST_PTR, shape, format, data)
    }

    pub fn read_only_image<T: Plain>(
        &self,
        shape: ImageShape,
        format: [u32; 2],
        data: &[T],
    ) -> Result<Image<T>> {
        const READ_ONLY: u64 = 1 << 2;
        self.image_with(MEM_COPY_HOST_PTR | READ_ONLY, shape, format, data)
    }

    fn image_with<T: Plain>(
        &self,
        flags: u64,
        shape: ImageShape,
        format: [u32; 2],
        data: &[T],
    ) -> Result<Image<T>> {
        let (description, region) = shape.describe();
        // SAFETY: the test passes enough data.
        let object = Owned::create("clCreateImage", cl::clReleaseMemObject, |status| unsafe {
            cl::clCreateImage(self.context(), flags, &format, &description, data.as_ptr().cast(), status)
        })?;
        Ok(Image { object, device: self.clone(), region, count: data.len(), element: PhantomData })
    }

    /// The modes are the API's `CL_ADDRESS_*` and `CL_FILTER_*` values.
    pub fn sampler(&self, normalized: bool, addressing: u32, filter: u32) -> Sampler {
        // SAFETY: the context is live.
        let object = Owned::create("clCreateSampler", cl::clReleaseSampler, |status| unsafe {
            cl::clCreateSampler(self.context(), normalized.into(), addressing, filter, status)
        });
        Sampler(object.unwrap())
    }
}
