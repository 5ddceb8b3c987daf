//! A program on the CPU: the code that each launch gets.

use std::sync::Arc;

use bulkhead_backend::facts::Facts;
use bulkhead_backend::local_size;
use bulkhead_backend::variants::Loaded;
use bulkhead_builder::Built;
use bulkhead_runtime::device::{Failure, LaunchRequest, LoadedProgram, NdRange, Prepared, VariableBlock};

use crate::audit::AuditedCode;
use crate::checks::CheckedCode;
use crate::cores::Cpu;
use crate::module::Module;
use crate::tallies::TallyingCode;
use crate::variants::Kernel;

pub struct Program {
    module: Arc<Module>,
    kernels: Vec<Arc<Kernel>>,
}

impl Program {
    pub fn new(cpu: &Cpu, executable: &Built) -> Self {
        let module = Arc::new(Module::new(cpu, executable));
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
        self.module.log.lock().clone()
    }

    fn variables(&self) -> Result<Arc<dyn VariableBlock>, Failure> {
        Ok(self.module.variables()?)
    }
}
