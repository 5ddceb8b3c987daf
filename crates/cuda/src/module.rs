//! A program's variables, and the way from its module to loaded code.

use std::sync::Arc;

use bulkhead_builder::{Binary, Built, HotNotes};
use bulkhead_os::sync::Mutex;
use bulkhead_protocol::code::{Processor, Variant};
use bulkhead_protocol::job::EntryPoint;
use bulkhead_protocol::signature::{Argument, KernelSignature};
use bulkhead_runtime::device::{Code, Device, Failure, Launch, NdRange, VariableBlock};
use bulkhead_runtime::stream::Allocation;

use crate::code::LoadedCode;
use crate::gpu::Gpu;
use crate::memory::DeviceMemory;
use crate::stream::{GpuDevice, GpuStream};

/// What the code of all a program's kernels comes from.
pub struct Module {
    pub gpu: &'static Gpu,
    binary: Binary,
    globals_bytes: u64,
    variables: Mutex<Option<Arc<Variables>>>,
    /// Warnings from the making of machine code.
    pub log: Mutex<String>,
}

/// A program's variables in the global address space.
pub struct Variables {
    block: DeviceMemory,
    /// Variables may point into its constants.
    _initialiser: Box<LoadedCode>,
}

impl VariableBlock for Variables {
    fn address(&self) -> usize {
        self.block.address()
    }
}

impl Module {
    pub fn new(gpu: &'static Gpu, executable: &Built) -> Self {
        Self {
            gpu,
            binary: executable.binary.clone(),
            globals_bytes: executable.signature.globals_bytes,
            variables: Mutex::default(),
            log: Mutex::default(),
        }
    }

    pub fn load_kernel(&self, signature: &KernelSignature, variant: Variant) -> Result<LoadedCode, Failure> {
        let variables = self.variables()?;
        let address = variables.as_ref().map_or(0, |variables| variables.block.address());
        let mut code = self.load(
            &EntryPoint::Kernel(signature.name.clone()),
            variant,
            signature.slots().cloned().collect(),
            address,
        )?;
        code.variables = variables.map(|variables| variables as _);
        Ok(code)
    }

    pub fn hot_notes(&self, signature: &KernelSignature) -> HotNotes<'static> {
        self.gpu.builder.hot_notes(
            &self.binary,
            &signature.name,
            Processor::Gpu(self.gpu.hardware.capability),
        )
    }

    pub fn variables(&self) -> Result<Option<Arc<Variables>>, Failure> {
        let mut variables = self.variables.lock();
        if variables.is_some() || self.globals_bytes == 0 {
            return Ok(variables.clone());
        }
        let block = DeviceMemory::new(self.gpu, self.globals_bytes as usize)?;
        let initialiser =
            self.load(&EntryPoint::Initialiser, Variant::default(), Vec::new(), block.address())?;
        let device = &GpuDevice(GpuStream::shared(self.gpu));
        let range = NdRange { dimensions: 1, size: [1; 3], offset: [0; 3] };
        let launch = Launch {
            device,
            range,
            local_size: [1; 3],
            arguments: &[],
            local_argument_bytes: 0,
            enqueuer: None,
        };
        // SAFETY: the code assumes nothing, takes no arguments and touches only `block`.
        unsafe { initialiser.run(&launch) }.and(device.catch_up())?;
        *variables = Some(Arc::new(Variables { block, _initialiser: Box::new(initialiser) }));
        Ok(variables.clone())
    }

    fn load(
        &self,
        entry: &EntryPoint,
        variant: Variant,
        arguments: Vec<Argument>,
        variables: usize,
    ) -> Result<LoadedCode, Failure> {
        let made = self.gpu.builder.generate_afresh(
            &self.binary,
            entry,
            Processor::Gpu(self.gpu.hardware.capability),
            &variant,
        );
        let made = made.map_err(|error| Failure(error.log))?;
        self.log.lock().push_str(&made.log);
        LoadedCode::new(self.gpu, made.code, variant, arguments, variables)
    }
}
