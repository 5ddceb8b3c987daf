//! A program on a card: its variables, and the way from its module to loaded code.

use std::sync::{Arc, Mutex, Once};

use bulkhead_backend::facts::Facts;
use bulkhead_builder::HotNotes;
use bulkhead_builder::log::print_finding;
use bulkhead_builder::{Binary, Built};
use bulkhead_protocol::code::{Processor, Variant};
use bulkhead_protocol::job::EntryPoint;
use bulkhead_protocol::signature::{Argument, KernelSignature};
use bulkhead_runtime::device::{
    Code, Device, Failure, Launch, LaunchRequest, LoadedProgram, NdRange, Prepared, VariableBlock,
};
use bulkhead_runtime::stream::Allocation;

use crate::card::Card;
use crate::code::LoadedCode;
use crate::memory::DeviceMemory;
use crate::stream::CardStream;
use crate::variants::Kernel;
use crate::{Gpu, grid, lock};

pub struct Program {
    source: Arc<Source>,
    kernels: Vec<Arc<Kernel>>,
}

impl Program {
    pub fn new(card: &'static Card, executable: &Built) -> Result<Self, Failure> {
        let source = Arc::new(Source {
            card,
            binary: executable.binary.clone(),
            globals_bytes: executable.signature.globals_bytes,
            variables: Mutex::default(),
            log: Mutex::default(),
        });
        // Only the assembler can judge inline PTX, and programs learn from a build whether they may use it.
        for kernel in
            executable.signature.kernels.iter().filter(|kernel| kernel.brings_assembly || kernel.is_verbose)
        {
            let variant =
                Variant { local_size: kernel.required_local_size, narrow_ids: true, ..Variant::default() };
            let code = source.load_kernel(kernel, variant)?;
            if kernel.is_verbose {
                let line = format!("info: kernel {}: {}\n", kernel.name, code.resources()?);
                lock(&source.log).push_str(&line);
            }
        }
        let kernels = executable.signature.kernels.iter().map(|signature| Kernel::new(signature, &source));
        Ok(Self { kernels: kernels.collect(), source })
    }
}

impl LoadedProgram for Program {
    fn prepare(&self, request: &LaunchRequest<'_>) -> Result<Prepared, Failure> {
        static WARNING: Once = Once::new();
        self.source.card.check()?;
        // Silence would suggest that nothing was found.
        if self.source.card.builder.settings().check.is_some() {
            WARNING.call_once(|| {
                print_finding("kernels on a GPU are not checked; BULKHEAD_GPU=0 leaves only the CPU")
            });
        }
        let local_size = request.local_size.unwrap_or_else(|| grid::choose_local_size(request.range.size));
        let kernel = &self.kernels[request.kernel];
        let facts = Facts::new(request, kernel.signature(), local_size);
        let code = kernel.code_for(&facts.without_vector_facts())?;
        Ok(Prepared { brief: !code.prints(), code, local_size })
    }

    fn choose_local_size(&self, _kernel: usize, range: &NdRange) -> [u64; 3] {
        grid::choose_local_size(range.size)
    }

    fn log(&self) -> String {
        lock(&self.source.log).clone()
    }

    fn variables(&self) -> Result<Arc<dyn VariableBlock>, Failure> {
        Ok(self.source.variables()?.ok_or_else(|| Failure("the program has no variables".into()))?)
    }
}

/// What the code of all a program's kernels comes from.
pub struct Source {
    card: &'static Card,
    binary: Binary,
    globals_bytes: u64,
    variables: Mutex<Option<Arc<Variables>>>,
    /// Warnings from the making of machine code.
    log: Mutex<String>,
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

impl Source {
    pub fn load_kernel(&self, signature: &KernelSignature, variant: Variant) -> Result<LoadedCode, Failure> {
        let variables = self.variables()?;
        let address = variables.as_ref().map_or(0, |variables| variables.block.address());
        let mut code = self.load(
            &EntryPoint::Kernel(signature.name.clone()),
            variant,
            signature.slots().cloned().collect(),
            address,
        )?;
        code.variables = variables;
        Ok(code)
    }

    pub fn hot_notes(&self, signature: &KernelSignature) -> HotNotes<'static> {
        self.card.builder.hot_notes(
            &self.binary,
            &signature.name,
            Processor::Gpu(self.card.hardware.capability),
        )
    }

    fn variables(&self) -> Result<Option<Arc<Variables>>, Failure> {
        let mut variables = lock(&self.variables);
        if variables.is_some() || self.globals_bytes == 0 {
            return Ok(variables.clone());
        }
        let block = DeviceMemory::new(self.card, self.globals_bytes as usize)?;
        let initialiser =
            self.load(&EntryPoint::Initialiser, Variant::default(), Vec::new(), block.address())?;
        let device = &Gpu(CardStream::shared(self.card));
        let range = NdRange { dimensions: 1, size: [1; 3], offset: [0; 3] };
        let launch = Launch { device, range, local_size: [1; 3], arguments: &[], local_argument_bytes: 0 };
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
        let made = self.card.builder.generate_afresh(
            &self.binary,
            entry,
            Processor::Gpu(self.card.hardware.capability),
            &variant,
        );
        let made = made.map_err(|error| Failure(error.log))?;
        lock(&self.log).push_str(&made.log);
        LoadedCode::new(self.card, made.code, variant, arguments, variables)
    }
}
