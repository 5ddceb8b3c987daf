//! A program on the CPU: its variables, and the way from its module to loaded code.

use std::sync::{Arc, Mutex, PoisonError};

use bulkhead_backend::facts::Facts;
use bulkhead_backend::variants::Loaded;
use bulkhead_backend::{local_size, printf};
use bulkhead_builder::HotNotes;
use bulkhead_builder::settings::Settings;
use bulkhead_builder::{Binary, Built};
use bulkhead_protocol::abi::{ALIGNMENT, GLOBALS_SYMBOL, PRINTF_SYMBOL, REFUTED_SYMBOL};
use bulkhead_protocol::code::Processor;
use bulkhead_protocol::code::Variant;
use bulkhead_protocol::job::EntryPoint;
use bulkhead_protocol::signature::KernelSignature;
use bulkhead_runtime::device::{
    Code, Failure, Launch, LaunchRequest, LoadedProgram, NdRange, Prepared, VariableBlock,
};

use crate::Cpu;
use crate::audit::{self, AuditedCode};
use crate::checks::{self, CheckedCode};
use crate::code::LoadedCode;
use crate::loader::{Image, imports};
use crate::mapping::Mapping;
use crate::tallies::TallyingCode;
use crate::variants::Kernel;

pub struct Program {
    module: Arc<Module>,
    kernels: Vec<Arc<Kernel>>,
}

impl Program {
    pub fn new(cpu: &Cpu, executable: &Built) -> Self {
        let module = Arc::new(Module {
            cpu: cpu.clone(),
            binary: executable.binary.clone(),
            globals_bytes: executable.signature.globals_bytes,
            variables: Mutex::default(),
            log: Mutex::default(),
        });
        let kernel = |signature| Kernel::new(signature, &module);
        Self { kernels: executable.signature.kernels.iter().map(kernel).collect(), module }
    }

    fn prepare_code(&self, request: &LaunchRequest<'_>) -> Result<Prepared, Failure> {
        let local_size = request.local_size.unwrap_or_else(|| local_size::choose(request.range.size));
        let kernel = &self.kernels[request.kernel];
        let facts = Facts::new(request, kernel.signature(), local_size);
        let code = kernel.code_for(&facts.shared_among(self.module.cpu.description.compute_units))?;
        // Here the application can still be told by the enqueue's own result.
        code.layout(local_size, 0, &self.module.cpu.description)?;
        if self.module.settings().check.is_some() {
            let (kernel, extents) = (kernel.clone(), request.extents.to_vec());
            // A fault has to fail the launch's event, and not its enqueue.
            return Ok(Prepared {
                brief: false,
                code: Arc::new(CheckedCode { kernel, code, extents, board: self.module.settings().board }),
                local_size,
            });
        }
        let (brief, signature) = (code.is_brief(&request.range), kernel.signature());
        if !brief && let Some(code) = TallyingCode::new(&code, signature, request) {
            return Ok(Prepared { brief, code: Arc::new(code), local_size });
        }
        Ok(Prepared { brief, code, local_size })
    }
}

impl LoadedProgram for Program {
    fn prepare(&self, request: &LaunchRequest<'_>) -> Result<Prepared, Failure> {
        let prepared = self.prepare_code(request)?;
        Ok(match self.module.cpu.builder.settings().tuning.audit {
            true => Prepared { brief: false, code: Arc::new(AuditedCode(prepared.code)), ..prepared },
            false => prepared,
        })
    }

    fn choose_local_size(&self, _kernel: usize, range: &NdRange) -> [u64; 3] {
        local_size::choose(range.size)
    }

    fn log(&self) -> String {
        self.module.log.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn variables(&self) -> Result<Arc<dyn VariableBlock>, Failure> {
        Ok(self.module.variables()?)
    }
}

/// What all the kernels of a program share.
pub struct Module {
    cpu: Cpu,
    binary: Binary,
    globals_bytes: u64,
    /// Made for the first kernel. A failure is not kept, since memory may only be short for now.
    variables: Mutex<Option<Arc<Variables>>>,
    /// Warnings from the making of machine code.
    log: Mutex<String>,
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
    fn settings(&self) -> &'static Settings {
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

    fn variables(&self) -> Result<Arc<Variables>, Failure> {
        let mut variables = self.variables.lock().unwrap_or_else(PoisonError::into_inner);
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
        self.log.lock().unwrap_or_else(PoisonError::into_inner).push_str(&made.log);
        let name = match entry {
            EntryPoint::Kernel(name) | EntryPoint::Checked(name, _) => name,
            EntryPoint::Initialiser => "initialiser",
        };
        let resolve = |symbol: &str| match symbol {
            GLOBALS_SYMBOL => globals.map(|block| block.start().addr()),
            PRINTF_SYMBOL => Some(printf::printf as *const () as usize),
            REFUTED_SYMBOL => Some(audit::refuted as *const () as usize),
            _ => imports::find(symbol).or_else(|| checks::import(symbol)),
        };
        let image = Image::load(&made.code.object, &resolve, builder.settings().perf_map.then_some(name))
            .map_err(|error| Failure(format!("error: cannot load the code of {name}: {error}\n")))?;
        let mut code = LoadedCode::new(made.code, variant, image);
        code.is_cached = made.is_cached;
        Ok(code)
    }
}
