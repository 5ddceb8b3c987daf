//! Links the built-in functions that a kernel calls.

use std::collections::BTreeSet;

use bulkhead_builtins::{Chunk, find, find_for_gpu};
use bulkhead_kernel_ir::calls;
use bulkhead_llvm::{Builder, Module, Value};
use bulkhead_protocol::code::Processor;

use crate::portable::MAKE_SAMPLER;
use crate::progress::{Result, Stop};
use crate::shim;

pub fn link(module: &Module, processor: Processor) -> Result<()> {
    let is_gpu = matches!(processor, Processor::Gpu(_));
    let replacement = |name: &str| is_gpu.then(|| find_for_gpu(name)).flatten();
    let find = |name: String| replacement(&name).or_else(|| find(name));
    // Each link walks the whole of its destination, so the chunks meet in a small module first.
    let library = module.context().new_module("library");
    for function in module.functions().into_iter().filter(|function| function.is_declaration()) {
        if find(function.name()).is_some() {
            library.add_function(&function.name(), function.value_type());
        }
    }
    loop {
        let missing = library.functions().into_iter().filter(|function| function.is_declaration());
        let chunks: BTreeSet<Chunk> = missing.filter_map(|function| find(function.name())).collect();
        if chunks.is_empty() {
            return shim::link_needed(module, library);
        }
        for chunk in chunks {
            let part = module.context().parse_bitcode_lazily(chunk.bitcode()).map_err(Stop::Failed)?;
            if is_gpu {
                let is_replaced =
                    |function: &Value| replacement(&function.name()).is_some_and(|own| own != chunk);
                part.functions().into_iter().filter(is_replaced).for_each(Value::delete_body);
            }
            shim::link_needed(&library, part)?;
        }
    }
}

/// An image is the address of its description, and a sampler is its bits. These functions only change the type.
pub fn lower_casts(module: &Module) {
    for function in module.functions().into_iter().filter(|function| function.is_declaration()) {
        let name = function.name();
        if name == MAKE_SAMPLER || name == "__bh_sampler_bits" || name.starts_with("_Z18__bh_image_address") {
            for call in calls::to(function) {
                call.replace_with(calls::cast(&Builder::before(call), call.operand(0), call.ty()));
            }
            function.delete_function();
        }
    }
}
