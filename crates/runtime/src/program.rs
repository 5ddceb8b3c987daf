//! Programs, and the state of their build for each device.

use std::collections::HashMap;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bulkhead_builder::{Binary, Built, ErrorKind, Il, Source};
use bulkhead_os::sync::Mutex;
use bulkhead_protocol::capabilities::Capabilities;
use bulkhead_protocol::capabilities::Capability::NvidiaDialect;
use bulkhead_protocol::job::ModuleKind;
use bulkhead_protocol::memory::{self, OutOfMemory};
use opencl_sys::*;

use crate::device::{Failure, LoadedProgram};
use crate::object::object;
use crate::{ComputeDevice, Context, Error, Header, IlModule, Result, require};

#[repr(C)]
pub struct Program {
    header: Header,
    pub context: Arc<Context>,
    pub devices: Vec<Arc<ComputeDevice>>,
    pub content: Content,
    /// One for each device.
    states: Mutex<Vec<BuildState>>,
    /// While any exist, the program cannot be built again. It rises only under the lock of `states`.
    kernels: AtomicUsize,
}
object!(Program, CL_INVALID_PROGRAM);

/// What a program was made from.
pub enum Content {
    Source(Vec<u8>),
    Il(IlModule),
    /// One for each device.
    Binaries(Vec<Binary>),
    Linked {
        is_from_source: bool,
    },
}

/// The outcome of the latest build, compile or link for one device.
#[derive(Clone)]
pub struct BuildState {
    pub status: cl_build_status,
    pub options: Arc<Vec<u8>>,
    log: Arc<String>,
    pub binary: Option<Binary>,
    executable: Option<Executable>,
}

#[derive(Clone)]
pub(crate) struct Executable {
    pub device: Arc<ComputeDevice>,
    pub built: Arc<Built>,
    pub loaded: Arc<dyn LoadedProgram>,
}

impl BuildState {
    fn new(status: cl_build_status, options: Arc<Vec<u8>>, binary: Option<Binary>) -> Self {
        Self { status, options, log: Arc::default(), binary, executable: None }
    }

    /// That of the build, and then that of the kernels' machine code.
    pub fn log(&self) -> std::result::Result<Vec<u8>, OutOfMemory> {
        let later = self.executable.as_ref().map(|executable| executable.loaded.log()).unwrap_or_default();
        memory::concat(&[self.log.as_bytes(), later.as_bytes()])
    }

    pub fn globals_bytes(&self) -> u64 {
        self.executable.as_ref().map_or(0, |executable| executable.built.signature.globals_bytes)
    }
}

/// The error codes of one way to build.
#[derive(Clone, Copy)]
struct Codes {
    options: cl_int,
    failure: cl_int,
}

const BUILD: Codes = Codes { options: CL_INVALID_BUILD_OPTIONS, failure: CL_BUILD_PROGRAM_FAILURE };
const COMPILE: Codes = Codes { options: CL_INVALID_COMPILER_OPTIONS, failure: CL_COMPILE_PROGRAM_FAILURE };
const LINK: Codes = Codes { options: CL_INVALID_LINKER_OPTIONS, failure: CL_LINK_PROGRAM_FAILURE };

type Outcome = std::result::Result<Arc<Built>, bulkhead_builder::Error>;

impl Program {
    fn new(context: Arc<Context>, devices: Vec<Arc<ComputeDevice>>, content: Content) -> Arc<Self> {
        let states = (0..devices.len())
            .map(|slot| BuildState::new(CL_BUILD_NONE, Arc::default(), content.binary(slot)));
        let (header, states) =
            (crate::Object::header(&*context).child::<Self>(), Mutex::new(states.collect()));
        Arc::new(Self { header, context, devices, content, states, kernels: 0.into() })
    }

    pub fn from_source(context: Arc<Context>, text: Vec<u8>) -> Arc<Self> {
        let devices = context.devices.clone();
        Self::new(context, devices, Content::Source(text))
    }

    pub fn from_il(context: Arc<Context>, module: &[u8]) -> Result<Arc<Self>> {
        let (devices, module) = (context.devices.clone(), IlModule::new(&context, module)?);
        Ok(Self::new(context, devices, Content::Il(module)))
    }

    /// Sets a specialisation constant for later builds.
    pub fn specialise(&self, id: u32, value: &[u8]) -> Result<()> {
        let Content::Il(module) = &self.content else {
            return Err(Error::new(CL_INVALID_PROGRAM, "the program was not made from SPIR-V"));
        };
        module.specialise(self.context.builder, id, value)
    }

    /// There is one binary for each device.
    pub fn from_binaries(
        context: Arc<Context>,
        devices: Vec<Arc<ComputeDevice>>,
        binaries: Vec<Binary>,
    ) -> Result<Arc<Self>> {
        devices.iter().try_for_each(|device| context.check_device(device))?;
        Ok(Self::new(context, devices, Content::Binaries(binaries)))
    }

    /// The index of a device, or else of its nearest ancestor, whose build serves it too.
    fn slot(&self, device: &ComputeDevice) -> Result<usize> {
        let position = |device: &ComputeDevice| self.devices.iter().position(|own| ptr::eq(&**own, device));
        device
            .lineage()
            .find_map(position)
            .ok_or_else(|| Error::new(CL_INVALID_DEVICE, "the device is not one of the program's"))
    }

    /// No devices stand for all of them, and a device stands for its sub-devices too.
    fn slots(&self, devices: &[Arc<ComputeDevice>]) -> Result<Vec<usize>> {
        let named = devices.iter().map(|device| self.slot(device)).collect::<Result<Vec<_>>>()?;
        let is_named =
            |device: &ComputeDevice| named.iter().any(|slot| ptr::eq(&*self.devices[*slot], device));
        let is_meant = |slot: &usize| named.is_empty() || self.devices[*slot].lineage().any(is_named);
        Ok((0..self.devices.len()).filter(is_meant).collect())
    }

    pub fn state(&self, device: &ComputeDevice) -> Result<BuildState> {
        Ok(self.states.lock()[self.slot(device)?].clone())
    }

    /// One for each device.
    pub fn binaries(&self) -> Vec<Option<Binary>> {
        self.states.lock().iter().map(|state| state.binary.clone()).collect()
    }

    /// Called as the application takes the binaries.
    pub fn expect_binaries_back(&self) {
        let executables = self.executables(&self.states.lock()).unwrap_or_default();
        if matches!(self.content, Content::Source(_) | Content::Il(_)) {
            executables
                .iter()
                .for_each(|executable| self.context.builder.expect_binary_back(&executable.built));
        }
    }

    /// The outer error says that the build could not begin, the inner one how it ended.
    pub fn build(&self, devices: &[Arc<ComputeDevice>], options: &[u8]) -> Result<Result<()>> {
        let (builder, slots) = (self.context.builder, self.slots(devices)?);
        match &self.content {
            Content::Source(text) => {
                let build = self
                    .once(|capabilities| builder.build(Source { text, headers: &[], capabilities }, options));
                self.run(&slots, options, BUILD, build)
            }
            Content::Il(il) => {
                let build = self.once(|capabilities| {
                    builder
                        .build_il(Il { module: &il.bytes, constants: &il.constants(), capabilities }, options)
                });
                self.run(&slots, options, BUILD, build)
            }
            Content::Binaries(binaries) => self.run(&slots, options, BUILD, |slot| {
                builder.build_binary(&binaries[slot], options).map(Arc::new)
            }),
            Content::Linked { .. } => {
                Err(Error::new(CL_INVALID_OPERATION, "a linked program cannot be built again"))
            }
        }
    }

    /// The errors are as for [`Self::build`].
    pub fn compile(
        &self,
        devices: &[Arc<ComputeDevice>],
        options: &[u8],
        headers: &[(String, Arc<Program>)],
    ) -> Result<Result<()>> {
        headers.iter().try_for_each(|(_, header)| self.context.check_same(&header.context))?;
        let (builder, slots) = (self.context.builder, self.slots(devices)?);
        match &self.content {
            Content::Source(text) => {
                let headers =
                    headers.iter().map(|(name, header)| Ok((name.clone(), memory::copy(header.source()?)?)));
                let headers = &headers.collect::<Result<Vec<_>>>()?;
                self.run(
                    &slots,
                    options,
                    COMPILE,
                    self.once(|capabilities| {
                        builder.compile(Source { text, headers, capabilities }, options)
                    }),
                )
            }
            Content::Il(il) => {
                let compile = self.once(|capabilities| {
                    builder.compile_il(
                        Il { module: &il.bytes, constants: &il.constants(), capabilities },
                        options,
                    )
                });
                self.run(&slots, options, COMPILE, compile)
            }
            Content::Binaries(binaries) if binaries.iter().all(Binary::is_spir) => {
                let compile = |slot: usize| builder.compile_binary(&binaries[slot], options).map(Arc::new);
                self.run(&slots, options, COMPILE, compile)
            }
            Content::Binaries(_) | Content::Linked { .. } => {
                Err(Error::new(CL_INVALID_OPERATION, "the program has no source or SPIR-V to compile"))
            }
        }
    }

    /// A link that fails still gives a program, which holds the log.
    pub fn link(
        context: Arc<Context>,
        devices: Vec<Arc<ComputeDevice>>,
        options: &[u8],
        inputs: &[Arc<Program>],
    ) -> Result<(Arc<Self>, Result<()>)> {
        inputs.iter().try_for_each(|input| context.check_same(&input.context))?;
        let devices = if devices.is_empty() { context.devices.clone() } else { devices };
        let mut objects = Vec::new();
        for device in &devices {
            context.check_device(device)?;
            let found = inputs.iter().filter_map(|input| input.state(device).ok()?.binary);
            let found: Vec<_> = found.filter(|binary| binary.kind() != ModuleKind::Executable).collect();
            require(
                found.is_empty() || found.len() == inputs.len(),
                CL_INVALID_OPERATION,
                "some inputs are compiled objects or libraries for a device, and some are not",
            )?;
            objects.push(found);
        }
        let slots: Vec<_> = (0..devices.len()).filter(|slot| !objects[*slot].is_empty()).collect();
        require(!slots.is_empty(), CL_INVALID_OPERATION, "the inputs are not compiled objects or libraries")?;
        let is_from_source = inputs.iter().all(|input| input.is_from_source());
        let program = Self::new(context, devices, Content::Linked { is_from_source });
        let link = |slot: usize| {
            program.context.builder.link(&Vec::from_iter(&objects[slot]), options).map(Arc::new)
        };
        match program.run(&slots, options, LINK, link)? {
            Err(error) if error.code() == CL_INVALID_LINKER_OPTIONS => Err(error),
            outcome => Ok((program, outcome)),
        }
    }

    /// Whether all of it was compiled from OpenCL C here, and none came as a binary or as SPIR-V.
    pub fn is_from_source(&self) -> bool {
        matches!(self.content, Content::Source(_) | Content::Linked { is_from_source: true })
    }

    pub fn source(&self) -> Result<&[u8]> {
        match &self.content {
            Content::Source(text) => Ok(text),
            _ => Err(Error::new(CL_INVALID_OPERATION, "the program has no source")),
        }
    }

    /// A module is portable, so one build serves all devices with the same capabilities.
    fn once(
        &self,
        make: impl Fn(Capabilities) -> std::result::Result<Built, bulkhead_builder::Error>,
    ) -> impl FnMut(usize) -> Outcome {
        let mut made = HashMap::new();
        move |slot| {
            let capabilities = self.devices[slot].description().capabilities;
            made.entry(capabilities).or_insert_with(|| make(capabilities).map(Arc::new)).clone()
        }
    }

    fn run(
        &self,
        slots: &[usize],
        options: &[u8],
        codes: Codes,
        mut make: impl FnMut(usize) -> Outcome,
    ) -> Result<Result<()>> {
        let options = Arc::new(memory::copy(options)?);
        let mut states = self.states.lock();
        let busy = slots.iter().any(|slot| states[*slot].status == CL_BUILD_IN_PROGRESS);
        require(
            !busy && self.kernels.load(Relaxed) == 0,
            CL_INVALID_OPERATION,
            "the program is being built, or still has kernels",
        )?;
        let fresh = |slot, status| BuildState::new(status, options.clone(), self.content.binary(slot));
        slots.iter().for_each(|&slot| states[slot] = fresh(slot, CL_BUILD_IN_PROGRESS));
        drop(states);

        let mut result = Ok(());
        for &slot in slots {
            let state = match make(slot).and_then(|built| Ok((self.load(slot, &built)?, built))) {
                Ok((executable, built)) => {
                    let (log, binary) = (built.log.clone().into(), Some(built.binary.clone()));
                    BuildState { log, binary, executable, ..fresh(slot, CL_BUILD_SUCCESS) }
                }
                Err(error) => {
                    let code =
                        if error.kind == ErrorKind::InvalidOptions { codes.options } else { codes.failure };
                    result = Err(Error::of_build(&error, code));
                    BuildState { log: error.log.into(), ..fresh(slot, CL_BUILD_ERROR) }
                }
            };
            self.states.lock()[slot] = state;
        }
        Ok(result)
    }

    fn load(
        &self,
        slot: usize,
        built: &Arc<Built>,
    ) -> std::result::Result<Option<Executable>, bulkhead_builder::Error> {
        // The program keeps a copy of the log.
        memory::check_room(built.log.len())?;
        if built.binary.kind() != ModuleKind::Executable {
            return Ok(None);
        }
        let device = self.devices[slot].clone();
        for kernel in &built.signature.kernels {
            let refuse =
                |why| bulkhead_builder::Error { kind: ErrorKind::Rejected, log: format!("error: {why}\n") };
            kernel.sub_group_size(device.description().sub_group_sizes).map_err(refuse)?;
            kernel.check_against(device.description().capabilities).map_err(refuse)?;
            if kernel.brings_assembly && !device.description().has(NvidiaDialect) {
                return Err(refuse(format!(
                    "kernel '{}' has inline PTX, which only an NVIDIA GPU runs",
                    kernel.name
                )));
            }
        }
        match device.back_end.load(built) {
            Ok(loaded) => Ok(Some(Executable { device, built: built.clone(), loaded })),
            Err(Failure(log)) => Err(bulkhead_builder::Error { kind: ErrorKind::Rejected, log }),
        }
    }

    /// The executables of all devices that have one, at least one.
    fn executables(&self, states: &[BuildState]) -> Result<Vec<Executable>> {
        let found: Vec<_> = states.iter().filter_map(|state| state.executable.clone()).collect();
        require(
            !found.is_empty(),
            CL_INVALID_PROGRAM_EXECUTABLE,
            "the program has not been built successfully",
        )?;
        Ok(found)
    }

    pub fn kernel_names(&self) -> Result<Vec<String>> {
        self.build_if_ready_made();
        let executables = self.executables(&self.states.lock())?;
        Ok(executables[0]
            .built
            .signature
            .kernels
            .iter()
            .filter(|kernel| kernel.block_number.is_none())
            .map(|kernel| kernel.name.clone())
            .collect())
    }

    /// Some applications take kernels from an executable binary without building it.
    fn build_if_ready_made(&self) {
        let is_ready_made = |state: &BuildState| {
            let kind = state.binary.as_ref().map(Binary::kind);
            state.status == CL_BUILD_NONE && kind == Some(ModuleKind::Executable)
        };
        if self.states.lock().iter().all(is_ready_made) {
            // A failure is in the log, and the caller finds no executable.
            let _ = self.build(&[], &[]);
        }
    }

    /// Keeps the program from being built again while the result lives.
    pub(crate) fn attach(self: &Arc<Self>) -> Result<Attachment> {
        self.build_if_ready_made();
        let states = self.states.lock();
        let executables = self.executables(&states)?;
        self.kernels.fetch_add(1, Relaxed);
        Ok(Attachment { program: self.clone(), executables })
    }

    pub(crate) fn executable_for(&self, device: &ComputeDevice) -> Result<Executable> {
        self.state(device)?.executable.ok_or_else(|| {
            Error::new(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built for the device")
        })
    }

    /// Tells why a kernel cannot run, which is found long after the build.
    pub(crate) fn refuse(&self, device: &ComputeDevice, failure @ Failure(why): &Failure) -> Error {
        if let Ok(slot) = self.slot(device) {
            let mut states = self.states.lock();
            let log = Arc::make_mut(&mut states[slot].log);
            if !log.contains(why) {
                log.push_str(why.trim_end());
                log.push('\n');
            }
        }
        self.context.refuse(failure)
    }
}

impl Content {
    fn binary(&self, slot: usize) -> Option<Binary> {
        match self {
            Self::Binaries(binaries) => Some(binaries[slot].clone()),
            _ => None,
        }
    }
}

/// A kernel's hold on its program.
pub(crate) struct Attachment {
    pub program: Arc<Program>,
    pub executables: Vec<Executable>,
}

impl Drop for Attachment {
    fn drop(&mut self) {
        self.program.kernels.fetch_sub(1, Relaxed);
    }
}
