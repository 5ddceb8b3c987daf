//! A program's variables, and the way from its module to loaded code.

use std::sync::Arc;

use bulkhead_backend::printf;
use bulkhead_builder::{Binary, Built, HotNotes};
use bulkhead_os::pages::Mapping;
use bulkhead_os::sync::Mutex;
use bulkhead_protocol::abi::{ALIGNMENT, GLOBALS_SYMBOL, PRINTF_SYMBOL, REFUTED_SYMBOL};
use bulkhead_protocol::code::{Processor, Variant};
use bulkhead_protocol::job::EntryPoint;
use bulkhead_protocol::signature::KernelSignature;
use bulkhead_runtime::device::{Code, Failure, Launch, NdRange, VariableBlock};
use bulkhead_settings::Settings;

use crate::code::LoadedCode;
use crate::cores::Cpu;
use crate::loader::{Image, imports};
use crate::{audit, checks, enqueue};

/// What all the kernels of a program share.
pub struct Module {
    pub cpu: Cpu,
    binary: Binary,
    globals_bytes: u64,
    /// Made for the first kernel. A failure is not kept, since memory may only be short for now.
    variables: Mutex<Option<Arc<Variables>>>,
    /// Warnings from the making of machine code.
    pub log: Mutex<String>,
}

/// A program's variables in the global address space.
#[derive(Default)]
pub struct Variables {
    block: Option<Mapping>,
    /// Variables may point into its constants.
    _initialiser: Option<Box<LoadedCode>>,
}

impl VariableBlock for Variables {
    fn address(&self) -> usize {
        self.block.as_ref().map_or(0, |block| block.start().expose_provenance())
    }
}

impl Module {
    pub fn new(cpu: &Cpu, executable: &Built) -> Self {
        Self {
            cpu: cpu.clone(),
            binary: executable.binary.clone(),
            globals_bytes: executable.signature.globals_bytes,
            variables: Mutex::default(),
            log: Mutex::default(),
        }
    }

    pub fn settings(&self) -> &'static Settings {
        self.cpu.builder.settings()
    }

    pub fn load_kernel(&self, signature: &KernelSignature, variant: Variant) -> Result<LoadedCode, Failure> {
        let variables = self.variables()?;
        let entry = match self.settings().check {
            Some(level) => EntryPoint::Checked(signature.name.clone(), level),
            None => EntryPoint::Kernel(signature.name.clone()),
        };
        let mut code = self.load(&entry, variant, variables.block.as_ref())?;
        code.flushes_denormals = signature.flushes_denormals;
        code.label = self.settings().board.map(|board| board.label(&signature.name));
        code.variables = Some(variables);
        // The checked mode's reports follow the legend of one piece of code.
        code.about.has_rival &= self.settings().check.is_none();
        Ok(code)
    }

    pub fn cores(&self) -> u32 {
        self.cpu.description.compute_units
    }

    pub fn may_use_stopgaps(&self) -> bool {
        self.cpu.builder.has_cache() && self.settings().check.is_none()
    }

    pub fn has_in_cache(&self, signature: &KernelSignature, variant: &Variant) -> bool {
        self.cpu.builder.has_code(&self.binary, &signature.name, self.cpu.isa, variant)
    }

    /// A failure is left for the launch that needs the code.
    pub fn fill_cache(&self, signature: &KernelSignature, variant: &Variant) {
        _ = self.cpu.builder.generate(
            &self.binary,
            &EntryPoint::Kernel(signature.name.clone()),
            self.cpu.isa,
            variant,
        );
    }

    pub fn hot_notes(&self, signature: &KernelSignature) -> HotNotes<'static> {
        self.cpu.builder.hot_notes(&self.binary, &signature.name, Processor::Cpu(self.cpu.isa))
    }

    pub fn variables(&self) -> Result<Arc<Variables>, Failure> {
        let mut variables = self.variables.lock();
        match &*variables {
            Some(made) => Ok(made.clone()),
            None => Ok(variables.insert(self.initialise()?.into()).clone()),
        }
    }

    fn initialise(&self) -> Result<Variables, Failure> {
        #[repr(align(128))]
        struct NoArguments([u8; ALIGNMENT]);

        if self.globals_bytes == 0 {
            return Ok(Variables::default());
        }
        let block = Mapping::new(self.globals_bytes as usize).map_err(|error| {
            Failure(format!(
                "cannot allocate {} bytes for the program's variables: {error}",
                self.globals_bytes
            ))
        })?;
        let initialiser = self.load(&EntryPoint::Initialiser, Variant::default(), Some(&block))?;
        let launch = Launch {
            device: &self.cpu,
            range: NdRange { dimensions: 1, size: [1; 3], offset: [0; 3] },
            local_size: [1; 3],
            arguments: &NoArguments([0; _]).0,
            local_argument_bytes: 0,
            enqueuer: None,
        };
        // SAFETY: the code assumes nothing, takes no arguments and touches only `block`.
        unsafe { initialiser.run(&launch) }?;
        Ok(Variables { block: Some(block), _initialiser: Some(Box::new(initialiser)) })
    }

    fn load(
        &self,
        entry: &EntryPoint,
        variant: Variant,
        globals: Option<&Mapping>,
    ) -> Result<LoadedCode, Failure> {
        let Cpu { builder, isa, .. } = self.cpu;
        let made =
            builder.generate(&self.binary, entry, isa, &variant).map_err(|error| Failure(error.log))?;
        self.log.lock().push_str(&made.log);
        let name = match entry {
            EntryPoint::Kernel(name) | EntryPoint::Checked(name, _) => name,
            EntryPoint::Initialiser => "initialiser",
        };
        let resolve = |symbol: &str| match symbol {
            GLOBALS_SYMBOL => globals.map(|block| block.start().addr()),
            PRINTF_SYMBOL => Some(printf::printf as *const () as usize),
            REFUTED_SYMBOL => Some(audit::refuted as *const () as usize),
            _ => imports::find(symbol).or_else(|| checks::import(symbol)).or_else(|| enqueue::import(symbol)),
        };
        let image = Image::load(&made.code.object, &resolve, builder.settings().perf_map.then_some(name))
            .map_err(|error| Failure(format!("error: cannot load the code of {name}: {error}\n")))?;
        let mut code = LoadedCode::new(made.code, variant, image);
        code.is_cached = made.is_cached;
        Ok(code)
    }
}
