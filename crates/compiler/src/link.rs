//! Joins modules that were compiled earlier, by us or by others.

use bulkhead_llvm::{Context, Module};
use bulkhead_protocol::job::{self, Bitcode, ModuleKind};

use crate::progress::{Progress, Result, Stop};
use crate::{portable, spir};

pub fn link(
    context: &Context,
    inputs: &[Bitcode],
    output: ModuleKind,
    progress: &mut Progress,
) -> Result<job::Module> {
    progress.begin("read");
    let modules: Vec<Module> = inputs.iter().map(|input| read(context, &input.0)).collect::<Result<_>>()?;
    let mut modules = modules.into_iter();
    let joined = modules.next().ok_or_else(|| Stop::rejected("there is nothing to link"))?;
    progress.advance(&joined, "link");
    for module in modules {
        joined.link(module).map_err(Stop::rejected)?;
    }
    portable::finish(&joined, output, progress)
}

fn read(context: &Context, bytes: &[u8]) -> Result<Module> {
    let module = match str::from_utf8(bytes) {
        Ok(text) => context.parse_text(text),
        Err(_) => context.parse_bitcode(bytes),
    };
    let module = module.map_err(|why| Stop::rejected(format!("cannot read the module: {why}")))?;
    module.verify().map_err(|why| Stop::rejected(format!("the module is invalid: {why}")))?;
    spir::normalise(&module)?;
    Ok(module)
}
