//! A program on a GPU: the code that each launch gets.

use std::sync::{Arc, Once};

use bulkhead_backend::facts::Facts;
use bulkhead_builder::Built;
use bulkhead_protocol::code::Variant;
use bulkhead_runtime::device::{Failure, LaunchRequest, LoadedProgram, NdRange, Prepared, VariableBlock};
use bulkhead_settings::log::print_finding;

use crate::gpu::Gpu;
use crate::grid;
use crate::module::Module;
use crate::variants::Kernel;

pub struct Program {
    module: Arc<Module>,
    kernels: Vec<Arc<Kernel>>,
}

impl Program {
    pub fn new(gpu: &'static Gpu, executable: &Built) -> Result<Self, Failure> {
        let module = Arc::new(Module::new(gpu, executable));
        // Only the assembler can judge inline PTX, and programs learn from a build whether they may use it.
        for kernel in
            executable.signature.kernels.iter().filter(|kernel| kernel.brings_assembly || kernel.is_verbose)
        {
            let variant =
                Variant { local_size: kernel.required_local_size, narrow_ids: true, ..Variant::default() };
            let code = module.load_kernel(kernel, variant)?;
            if kernel.is_verbose {
                let line = format!("info: kernel {}: {}\n", kernel.name, code.resources()?);
                module.log.lock().push_str(&line);
            }
        }
        let kernels = executable.signature.kernels.iter().map(|signature| Kernel::new(signature, &module));
        Ok(Self { kernels: kernels.collect(), module })
    }
}

impl LoadedProgram for Program {
    fn prepare(&self, request: &LaunchRequest<'_>) -> Result<Prepared, Failure> {
        static WARNING: Once = Once::new();
        self.module.gpu.check()?;
        // Silence would suggest that nothing was found.
        if self.module.gpu.builder.settings().check.is_some() {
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
        self.module.log.lock().clone()
    }

    fn variables(&self) -> Result<Arc<dyn VariableBlock>, Failure> {
        Ok(self.module.variables()?.ok_or_else(|| Failure("the program has no variables".into()))?)
    }
}
