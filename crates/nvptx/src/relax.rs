//! What a program's fast-math options allow. This comes before the library is linked.

use bulkhead_builtins::find_for_gpu;
use bulkhead_kernel_ir::calls;
use bulkhead_llvm::Module;

use crate::shim;

/// Of the functions in `cl/nvptx/relaxed.cl`.
const PREFIX: &str = "__bh_relaxed_";

pub fn relax(module: &Module) {
    shim::allow_contraction(module);
    for exact in module.functions().into_iter().filter(|function| function.is_declaration()) {
        let Some(name) = relaxed_name(&exact.name()).filter(|name| find_for_gpu(name).is_some()) else {
            continue;
        };
        for call in calls::to(exact).into_iter().filter(|call| shim::is_relaxed(*call)) {
            call.set_operand(call.operand_count() - 1, module.declare(&name, exact.value_type()));
        }
    }
}

/// Both names are mangled, and have the same parameters.
fn relaxed_name(exact: &str) -> Option<String> {
    let counted = exact.strip_prefix("_Z")?;
    let (length, rest) = counted.split_at(counted.find(|letter: char| !letter.is_ascii_digit())?);
    Some(format!("_Z{}{PREFIX}{rest}", usize::from(length.parse::<u16>().ok()?) + PREFIX.len()))
}
