//! Optimises one file's module and cuts it into chunks.

use std::ffi::CStr;

use crate::Result;
use crate::llvm::{Context, Function, Module};

/// Only helpers are inlined, so a vector overload keeps calling the scalar one. Loops are unrolled
/// where that leaves them tiny or the source asks for it, and nothing is vectorised.
const OPTIMISE: &CStr = c"always-inline,globaldce,\
    function(sroa<modify-cfg>,early-cse,lower-expect,simplifycfg,instcombine<no-verify-fixpoint>,\
    loop(loop-rotate,loop-unroll-full),sroa<modify-cfg>,early-cse,simplifycfg,instcombine<no-verify-fixpoint>),\
    cgscc(function-attrs),verify";

const DROP_DISOWNED: &CStr = c"elim-avail-extern,globaldce";

/// Below these sizes, the fixed cost of reading a module outweighs that of its content.
const MOST_FUNCTIONS: usize = 24;
const MOST_INSTRUCTIONS: usize = 400;

pub struct Chunk {
    /// The functions that it defines for others.
    pub names: Vec<String>,
    pub bitcode: Vec<u8>,
}

pub fn from_bitcode(bitcode: &[u8]) -> Result<Vec<Chunk>> {
    let context = Context::new();
    let mut module = context.parse(bitcode)?;
    for function in module.definitions() {
        function.freeze_casts_to_integers();
        if !function.is_external() && !function.has_attribute("noinline") {
            function.add_attribute("alwaysinline");
        }
    }
    module.run_passes(OPTIMISE)?;
    let mut chunks = Vec::new();
    cut(module, &mut chunks)?;
    Ok(chunks)
}

/// Halves the module until it is small, since copying the whole of it for each chunk would take
/// quadratic time. Each half keeps a copy of the private functions and data that it uses.
fn cut(module: Module, chunks: &mut Vec<Chunk>) -> Result<()> {
    let count = exports(&module).count();
    let instructions: usize = exports(&module).map(|function| function.instruction_count()).sum();
    if count <= 1 || (count <= MOST_FUNCTIONS && instructions <= MOST_INSTRUCTIONS) {
        let names = exports(&module).map(|function| function.name()).collect();
        chunks.push(Chunk { names, bitcode: module.bitcode() });
        return Ok(());
    }
    for (mut half, others) in [(module.clone(), count / 2..count), (module, 0..count / 2)] {
        for function in exports(&half).skip(others.start).take(others.len()) {
            function.make_available_externally();
        }
        half.run_passes(DROP_DISOWNED)?;
        cut(half, chunks)?;
    }
    Ok(())
}

fn exports<'m>(module: &'m Module) -> impl Iterator<Item = Function<'m>> {
    module.definitions().filter(Function::is_external)
}
