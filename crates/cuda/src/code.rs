//! One variant of a kernel on the GPU, and its launches.

use std::any::Any;
use std::ffi::CString;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bulkhead_os::sync::Mutex;
use bulkhead_protocol::abi::{ENTRY_SYMBOL, Image};
use bulkhead_protocol::code::{KernelCode, Variant};
use bulkhead_protocol::gpu::{VARIABLES_SYMBOL, printed};
use bulkhead_protocol::signature::{Access, Argument, ArgumentKind, ImageKind};
use bulkhead_runtime::device::{Code, Failure, Launch, VariableBlock};
use bulkhead_runtime::stream::{Region, Stream};
use smallvec::SmallVec;

use crate::api::Handle;
use crate::gpu::{Current, Gpu, cuda};
use crate::grid::{self, Piece};
use crate::stream::{GpuDevice, GpuStream};
use crate::{printf, textures};

const STATIC_SHARED_BYTES: i32 = 1;
const STACK_BYTES: i32 = 3;
const REGISTERS: i32 = 4;
const MOST_DYNAMIC_SHARED_BYTES: i32 = 8;
const MOST_STACK_BYTES: i32 = 512 << 10;

struct Module {
    gpu: &'static Gpu,
    handle: Handle,
}

impl Module {
    /// The address and size of a variable, if the module has it.
    fn variable(&self, current: &Current, name: &str) -> Option<(usize, usize)> {
        let (name, mut address, mut bytes) = (CString::new(name).ok()?, 0, 0);
        // SAFETY: the module is loaded, and the call gets room for its answers.
        let found = unsafe {
            cuda!(current, cuModuleGetGlobal_v2(&mut address, &mut bytes, self.handle, name.as_ptr()))
        };
        found.ok().map(|()| (address, bytes))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        if let Ok(current) = self.gpu.enter() {
            // SAFETY: a launch holds its code until it has ended.
            _ = unsafe { cuda!(current, cuModuleUnload(self.handle)) };
        }
    }
}

pub struct LoadedCode {
    /// Without its cubin, which `module` has replaced.
    pub about: KernelCode,
    pub requested: Variant,
    /// The work-items that have been launched since it was last looked at for a better variant.
    pub items: AtomicU64,
    /// Kept alive for as long as the code can reach them.
    pub variables: Option<Arc<dyn VariableBlock>>,
    arguments: Vec<Argument>,
    function: Handle,
    /// The address and size of the buffer for `printf`, which launches take in turn.
    printed: Option<Mutex<(usize, usize)>>,
    module: Module,
}

impl LoadedCode {
    /// `variables` is the address of the program's.
    pub fn new(
        gpu: &'static Gpu,
        about: KernelCode,
        requested: Variant,
        arguments: Vec<Argument>,
        variables: usize,
    ) -> Result<Self, Failure> {
        let (current, name) = (gpu.enter()?, CString::new(ENTRY_SYMBOL).unwrap_or_default());
        let (mut handle, mut function, mut static_bytes, mut stack_bytes) = Default::default();
        // SAFETY: the object is a cubin, and the call gets room for its answer.
        unsafe { cuda!(current, cuModuleLoadData(&mut handle, about.object.as_ptr())) }?;
        let module = Module { gpu, handle };
        // SAFETY: the module is loaded, and each call gets room for its answer.
        unsafe {
            cuda!(current, cuModuleGetFunction(&mut function, handle, name.as_ptr()))?;
            cuda!(current, cuFuncGetAttribute(&mut stack_bytes, STACK_BYTES, function))?;
            // A block gets only 48 KiB unasked.
            cuda!(current, cuFuncGetAttribute(&mut static_bytes, STATIC_SHARED_BYTES, function))?;
            let dynamic_bytes = gpu.hardware.most_shared_bytes as i32 - static_bytes;
            cuda!(current, cuFuncSetAttribute(function, MOST_DYNAMIC_SHARED_BYTES, dynamic_bytes))?;
        }
        if stack_bytes > MOST_STACK_BYTES {
            return Err(Failure(format!(
                "a work-item needs {stack_bytes} bytes of private memory, and a GPU gives it {MOST_STACK_BYTES}"
            )));
        }
        if let Some((address, 8)) = module.variable(&current, VARIABLES_SYMBOL) {
            // SAFETY: the variable has 8 bytes.
            unsafe { upload(&GpuStream::shared(gpu), address, variables as u64) }?;
        }
        Ok(Self {
            about: KernelCode { object: Vec::new(), ..about },
            requested,
            items: 0.into(),
            variables: None,
            arguments,
            function,
            printed: module
                .variable(&current, printed::SYMBOL)
                .filter(|(_, bytes)| *bytes > 8)
                .map(Mutex::new),
            module,
        })
    }

    pub fn prints(&self) -> bool {
        self.printed.is_some()
    }

    /// What `-cl-nv-verbose` says of it.
    pub fn resources(&self) -> Result<String, Failure> {
        let (current, mut amounts) = (self.module.gpu.enter()?, [0; 3]);
        for (amount, attribute) in amounts.iter_mut().zip([REGISTERS, STACK_BYTES, STATIC_SHARED_BYTES]) {
            // SAFETY: the module is loaded, and the call gets room for its answer.
            unsafe { cuda!(current, cuFuncGetAttribute(amount, attribute, self.function)) }?;
        }
        let ([registers, stack, shared], dynamic) =
            (amounts.map(|amount| amount as u64), self.about.local_bytes);
        Ok(format!(
            "Used {registers} registers, {stack} bytes of stack, {} bytes of local memory",
            shared + dynamic
        ))
    }

    /// The description of each image argument, with its textures if the code filters it.
    ///
    /// # Safety
    /// As for [`Code::run`].
    unsafe fn images(&self, current: &Current, launch: &Launch<'_>) -> SmallVec<[Image; 2]> {
        let gpu = self.module.gpu;
        let describe = |argument: &Argument| {
            let ArgumentKind::Image(kind, access) = argument.kind else { return None };
            // SAFETY: such an argument is the address of a description.
            let image = unsafe { *(argument.address_in(launch.arguments) as *const Image) };
            let is_plane = matches!(kind, ImageKind::Plane | ImageKind::DepthPlane);
            let is_filtered = self.about.uses_textures && is_plane && access == Access::Read;
            Some(if is_filtered {
                Image { textures: textures::of(gpu, current, &image), ..image }
            } else {
                image
            })
        };
        self.arguments.iter().filter_map(describe).collect()
    }

    /// # Safety
    /// As for [`Code::run`].
    unsafe fn issue(&self, stream: &GpuStream, launch: &Launch<'_>) -> Result<(), Failure> {
        stream.should_ring.store(true, Relaxed);
        let (current, stream) = stream.enter()?;
        // SAFETY: the caller's promise.
        let images = unsafe { self.images(&current, launch) };
        let mut images = images.iter();
        let address_of = |argument: &Argument| match argument.kind {
            ArgumentKind::Image(..) => ptr::from_ref(images.next().expect("each has a description")).cast(),
            // An empty struct is passed as one byte.
            _ if argument.bytes == 0 => &0,
            _ => launch.arguments[argument.offset as usize..][..argument.bytes as usize].as_ptr(),
        };
        let mut parameters: SmallVec<[*const u8; 32]> =
            [ptr::null()].into_iter().chain(self.arguments.iter().map(address_of)).collect();
        let shared = (self.about.local_bytes + launch.local_argument_bytes).try_into().unwrap_or(u32::MAX);
        let is_forced = self.module.gpu.builder.settings().tuning.parts.is_some();
        let item_stride =
            if self.about.step[0] > 1 { grid::item_stride(&launch.range, is_forced) } else { 0 };
        grid::cover(&launch.range, launch.local_size, (self.about.schedule, item_stride), |piece| {
            let Piece { blocks: [bx, by, bz], threads: [x, y, z], .. } = *piece;
            parameters[0] = ptr::from_ref(&piece.grid).cast();
            let (function, parameters) = (self.function, parameters.as_ptr());
            // SAFETY: there is one parameter of the right size for each of the entry's, and CUDA copies them.
            unsafe {
                cuda!(
                    current,
                    cuLaunchKernel(function, bx, by, bz, x, y, z, shared, stream, parameters, ptr::null())
                )
            }
        })
    }
}

impl Code for LoadedCode {
    unsafe fn run(&self, launch: &Launch<'_>) -> Result<(), Failure> {
        let GpuDevice(stream) =
            (launch.device as &dyn Any).downcast_ref().expect("a GPU's code runs on the GPU");
        let buffer = self.printed.as_ref().map(Mutex::lock);
        // SAFETY: the caller's promise.
        unsafe { self.issue(stream, launch) }?;
        let Some(&(address, room)) = buffer.as_deref() else { return Ok(()) };
        let mut claimed = [0; 8];
        // SAFETY: the parts lie within the module's buffer.
        unsafe {
            download(stream, address, &mut claimed)?;
            let mut calls = vec![0; usize::from_le_bytes(claimed).min(room - 8)];
            download(stream, address + 8, &mut calls)?;
            printf::print(&calls);
            if calls.is_empty() { Ok(()) } else { upload(stream, address, 0) }
        }
    }
}

fn line(address: usize, bytes: usize, is_on_device: bool) -> Region {
    Region { address, pitches: [bytes; 2], is_on_device }
}

/// # Safety
/// The GPU has 8 bytes at the address.
unsafe fn upload(stream: &GpuStream, address: usize, value: u64) -> Result<(), Failure> {
    // SAFETY: the caller's promise, and the stream passes the copy here.
    unsafe { stream.copy(line(&raw const value as usize, 8, false), line(address, 8, true), [8, 1, 1]) }?;
    stream.finish()
}

/// # Safety
/// The GPU has as many bytes at the address.
unsafe fn download(stream: &GpuStream, address: usize, to: &mut [u8]) -> Result<(), Failure> {
    let bytes = to.len();
    // SAFETY: the caller's promise, and the stream passes the copy here.
    unsafe {
        stream.copy(line(address, bytes, true), line(to.as_mut_ptr() as usize, bytes, false), [bytes, 1, 1])
    }?;
    stream.finish()
}
