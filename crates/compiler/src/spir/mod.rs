//! Brings SPIR 1.2 into the form of the portable module. Our own modules pass through unchanged.

mod names;
mod pointer_size;

use bulkhead_llvm::{Builder, Linkage, Module, Opcode, Value};

use crate::portable::{self, KERNEL_CONVENTION};
use crate::progress::{Result, Stop};
use crate::shim;

const KERNEL_LIST: &str = "opencl.kernels";

/// The module has to be valid IR.
pub fn normalise(module: &Module) -> Result<()> {
    let triple = module.triple();
    let is_32_bit = match triple.split('-').next() {
        Some("spir64") => false,
        Some("spir") => true,
        _ => {
            return Err(Stop::rejected(format!(
                "the module is for the target '{triple}', not for spir64 or spir"
            )));
        }
    };
    mark_kernels(module);
    name_symbols(module);
    module.functions().into_iter().try_for_each(check_instructions)?;
    if is_32_bit {
        pointer_size::check(module)?;
    }
    module.functions().into_iter().flat_map(Value::instructions).for_each(wrap_shift_count);
    module.set_target(portable::TRIPLE, portable::LAYOUT);
    for function in module.functions().into_iter().filter(|function| function.is_declaration()) {
        let Some(name) = names::modern(&function.name(), is_32_bit) else { continue };
        match module.function(&name) {
            Some(namesake) => function.replace_uses_with(namesake),
            None => function.set_name(&name),
        }
    }
    Ok(())
}

/// SPIR describes kernels in one list, where each entry is a function followed by labelled nodes.
fn mark_kernels(module: &Module) {
    for entry in module.named_nodes(KERNEL_LIST) {
        let entry = entry.node_items();
        let Some((kernel, nodes)) = entry.split_first() else { continue };
        if !kernel.is_function() || kernel.is_declaration() {
            continue;
        }
        kernel.set_calling_convention(KERNEL_CONVENTION);
        for items in nodes.iter().map(|node| node.node_items()) {
            let label = items.first().and_then(|label| label.as_node_string()).unwrap_or_default();
            // Other labels could mean something to LLVM.
            if label.starts_with("kernel_arg_")
                || label.contains("work_group_size")
                || label == "vec_type_hint"
            {
                kernel.set_attachment(&label, &items[1..]);
            }
        }
    }
    shim::erase_named_nodes(module, KERNEL_LIST);
}

/// Later stages find symbols by name, and know no aliases.
fn name_symbols(module: &Module) {
    for alias in module.aliases() {
        alias.replace_uses_with(alias.operand(0));
    }
    for symbol in
        module.functions().into_iter().chain(module.globals()).filter(|symbol| symbol.name().is_empty())
    {
        symbol.set_name("unnamed");
        if !symbol.is_declaration() && symbol.linkage() == Linkage::LLVMExternalLinkage {
            symbol.set_linkage(Linkage::LLVMInternalLinkage);
        }
    }
}

/// OpenCL C takes a shift's count modulo the width. SPIR's front end left that to the hardware, but to LLVM
/// a larger count gives poison.
fn wrap_shift_count(shift: Value) {
    if !matches!(shift.opcode(), Some(Opcode::LLVMShl | Opcode::LLVMLShr | Opcode::LLVMAShr)) {
        return;
    }
    let (count, bits) = (shift.operand(1), shift.ty().scalar().bits());
    let mask = shift.ty().constant((bits - 1).into());
    let is_wrapped = count.is(Opcode::LLVMAnd) && count.operand(1) == mask;
    if bits.is_power_of_two() && !is_wrapped {
        shift.set_operand(1, Builder::before(shift).and(count, mask));
    }
}

fn check_instructions(function: Value) -> Result<()> {
    use Opcode::*;
    let is_foreign = |instruction: &Value| {
        matches!(
            instruction.opcode(),
            Some(LLVMInvoke | LLVMResume | LLVMLandingPad | LLVMIndirectBr | LLVMCallBr | LLVMVAArg)
        )
    };
    function.instructions().find(is_foreign).map_or(Ok(()), |instruction| {
        Err(Stop::rejected(format!(
            "SPIR does not allow this instruction, in '{}': {instruction:?}",
            function.name()
        )))
    })
}
