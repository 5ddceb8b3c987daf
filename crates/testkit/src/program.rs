//! Programs, kernels and launches.

use std::ffi::CString;
use std::ptr::{self, null, null_mut};

use crate::cl::{self, Owned, Raw, check};
use crate::{Buffer, Device, Error, Handle, Image, Local, Plain, Result, Sampler};

const PROGRAM_BINARY_SIZES: u32 = 0x1165;
const PROGRAM_BINARIES: u32 = 0x1166;
const PROGRAM_BUILD_LOG: u32 = 0x1183;

/// What a kernel can be given.
pub trait Argument {
    /// The size and the address that `clSetKernelArg` takes.
    fn value(&self) -> (usize, *const u8);
}

fn place_of<T>(value: &T) -> (usize, *const u8) {
    (size_of::<T>(), ptr::from_ref(value).cast())
}

impl<T: Plain> Argument for T {
    fn value(&self) -> (usize, *const u8) {
        place_of(self)
    }
}

impl<T> Argument for Buffer<T> {
    fn value(&self) -> (usize, *const u8) {
        place_of(&self.object.raw)
    }
}

impl<T> Argument for Image<T> {
    fn value(&self) -> (usize, *const u8) {
        place_of(&self.object.raw)
    }
}

impl Argument for Sampler {
    fn value(&self) -> (usize, *const u8) {
        place_of(&self.0.raw)
    }
}

impl Argument for Handle {
    fn value(&self) -> (usize, *const u8) {
        place_of(&self.0.raw)
    }
}

impl Argument for Local {
    fn value(&self) -> (usize, *const u8) {
        (self.0, null())
    }
}

impl Device {
    pub fn build(&self, source: impl AsRef<[u8]>, options: &str) -> Result<Program> {
        let source = source.as_ref();
        // SAFETY: one string is passed, with its length.
        self.create_and_build("clCreateProgramWithSource", options, |status| unsafe {
            cl::clCreateProgramWithSource(self.context(), 1, &source.as_ptr(), &source.len(), status)
        })
    }

    /// Builds a program binary or a SPIR module.
    pub fn build_binary(&self, binary: &[u8], options: &str) -> Result<Program> {
        let (context, id) = (self.context(), self.id());
        // SAFETY: one binary is passed, with its length.
        self.create_and_build("clCreateProgramWithBinary", options, |status| unsafe {
            cl::clCreateProgramWithBinary(
                context,
                1,
                &id,
                &binary.len(),
                &binary.as_ptr(),
                null_mut(),
                status,
            )
        })
    }

    /// Builds a SPIR-V module.
    pub fn build_il(&self, il: &[u8], options: &str) -> Result<Program> {
        // SAFETY: the module is passed with its length.
        self.create_and_build("clCreateProgramWithIL", options, |status| unsafe {
            cl::clCreateProgramWithIL(self.context(), il.as_ptr(), il.len(), status)
        })
    }

    fn create_and_build(
        &self,
        call: &'static str,
        options: &str,
        create: impl FnOnce(*mut i32) -> Raw,
    ) -> Result<Program> {
        let program =
            Program { object: Owned::create(call, cl::clReleaseProgram, create)?, device: self.clone() };
        let options = CString::new(options).expect("options without a NUL");
        // SAFETY: the program is live, and the options are a string.
        let status =
            unsafe { cl::clBuildProgram(program.raw(), 0, null(), options.as_ptr(), null(), null()) };
        check("clBuildProgram", status).map_err(|error| program.with_log(error))?;
        crate::gpu::keep_for_ptxas(|| program.binary());
        Ok(program)
    }
}

/// A program that has been built.
#[derive(Debug)]
pub struct Program {
    object: Owned,
    device: Device,
}

impl Program {
    /// Runs a kernel to its end. An empty `local` leaves the local size to the driver.
    pub fn launch(
        &self,
        name: &str,
        global: &[usize],
        local: &[usize],
        arguments: &[&dyn Argument],
    ) -> Result<()> {
        self.kernel(name)?.set(arguments)?.launch(&[], global, local)
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel<'_>> {
        let name = CString::new(name).expect("a name without a NUL");
        // SAFETY: the program is live, and the name is a string.
        let object = Owned::create("clCreateKernel", cl::clReleaseKernel, |status| unsafe {
            cl::clCreateKernel(self.raw(), name.as_ptr(), status)
        })?;
        Ok(Kernel { object, program: self })
    }

    pub fn log(&self) -> String {
        // SAFETY: `query` passes as much room as it says.
        let log = cl::query("clGetProgramBuildInfo", |room, value, size| unsafe {
            cl::clGetProgramBuildInfo(self.raw(), self.device.id(), PROGRAM_BUILD_LOG, room, value, size)
        });
        cl::text(&log.unwrap())
    }

    pub fn binary(&self) -> Vec<u8> {
        let get = |name, word: &mut usize| {
            // SAFETY: both queries take one word for the one device; an address in it has room for the binary.
            let status =
                unsafe { cl::clGetProgramInfo(self.raw(), name, 8, ptr::from_mut(word).cast(), null_mut()) };
            check("clGetProgramInfo", status).unwrap();
        };
        let mut size = 0;
        get(PROGRAM_BINARY_SIZES, &mut size);
        let mut binary = vec![0u8; size];
        get(PROGRAM_BINARIES, &mut (binary.as_mut_ptr() as usize));
        binary
    }

    pub fn raw(&self) -> Raw {
        self.object.raw
    }

    fn with_log(&self, error: Error) -> Error {
        Error { log: self.log(), ..error }
    }
}

#[derive(Debug)]
pub struct Kernel<'a> {
    object: Owned,
    program: &'a Program,
}

impl Kernel<'_> {
    /// Sets the first arguments. Keep them alive until the last launch that uses them.
    pub fn set(&mut self, arguments: &[&dyn Argument]) -> Result<&mut Self> {
        for (index, argument) in (0..).zip(arguments) {
            let (size, value) = argument.value();
            // SAFETY: the value is that long, or null.
            check("clSetKernelArg", unsafe { cl::clSetKernelArg(self.raw(), index, size, value) })?;
        }
        Ok(self)
    }

    /// Starts a launch and does not wait for it. `offset` and `local` may be empty.
    pub fn enqueue(&self, offset: &[usize], global: &[usize], local: &[usize]) -> Result<()> {
        self.submit(offset, global, local, null_mut())
    }

    /// Runs a launch to its end. `offset` and `local` may be empty.
    pub fn launch(&self, offset: &[usize], global: &[usize], local: &[usize]) -> Result<()> {
        let mut event = null_mut();
        self.submit(offset, global, local, &mut event)?;
        // SAFETY: the enqueue gave us this event.
        let (waited, released) = unsafe { (cl::clWaitForEvents(1, &event), cl::clReleaseEvent(event)) };
        check("clWaitForEvents", waited).and(check("clReleaseEvent", released))
    }

    pub fn raw(&self) -> Raw {
        self.object.raw
    }

    fn submit(&self, offset: &[usize], global: &[usize], local: &[usize], event: *mut Raw) -> Result<()> {
        let [offset, local] = [offset, local].map(|sizes| {
            assert!(sizes.is_empty() || sizes.len() == global.len(), "the dimensions differ");
            sizes.first().map_or(null(), |_| sizes.as_ptr())
        });
        let (queue, dimensions, global) = (self.program.device.queue(), global.len() as u32, global.as_ptr());
        // SAFETY: each array is null or has that many dimensions.
        let status = unsafe {
            cl::clEnqueueNDRangeKernel(queue, self.raw(), dimensions, offset, global, local, 0, null(), event)
        };
        check("clEnqueueNDRangeKernel", status).map_err(|error| self.program.with_log(error))
    }
}
