//! Takes from the portable module what one entry point reaches, and reads no other function's body.

use bulkhead_kernel_ir::{KERNEL, calls, space};
use bulkhead_llvm::{Builder, Context, Linkage, Module, Value};
use bulkhead_protocol::abi::{ALIGNMENT, GLOBALS_SYMBOL};
use bulkhead_protocol::job::{EntryPoint, Generate};
use bulkhead_protocol::signature::KernelSignature;

use crate::portable::globals::{self, Block};
use crate::portable::references::References;
use crate::portable::{KERNEL_CONVENTION, signature};
use crate::progress::{Result, Stop};
use crate::shim;

/// All other definitions become internal, under names that cannot clash with the library's or with those
/// that mean something to LLVM, such as `memcpy`.
pub fn entry(context: &Context, job: &Generate) -> Result<(Module, KernelSignature)> {
    let program = context.parse_bitcode_lazily(&job.module.0);
    let program = program.map_err(|why| Stop::rejected(format!("cannot read the module: {why}")))?;
    let is_checked = matches!(job.entry, EntryPoint::Checked(..));
    if !job.debug && !is_checked {
        program.strip_debug_info();
    }
    let block = Block::of(&program);
    let base = place_variables(&program, &block, is_checked);
    let root = match &job.entry {
        EntryPoint::Initialiser => initialiser(&program, &block, base),
        EntryPoint::Kernel(name) | EntryPoint::Checked(name, _) => program
            .function(name)
            .filter(|kernel| kernel.calling_convention() == KERNEL_CONVENTION && !kernel.is_declaration())
            .ok_or_else(|| Stop::rejected(format!("the program has no kernel '{name}'")))?,
    };
    program.globals().into_iter().filter(|list| globals::is_reserved(*list)).for_each(Value::delete_global);
    root.set_linkage(Linkage::LLVMExternalLinkage);

    let (module, name) = (context.new_module("program"), root.name());
    module.add_function(&name, root.value_type());
    shim::link_needed(&module, program)?;
    let kernel = module.function(&name).ok_or_else(|| Stop::Failed(format!("linking lost '{name}'")))?;
    let signature = signature::of(&module, kernel, &References::from(&module, &[kernel]))?;
    for symbol in
        module.functions().into_iter().chain(module.globals()).filter(|symbol| !symbol.is_declaration())
    {
        symbol.internalise();
        symbol.set_name(&format!("{}.cl", symbol.name()));
    }
    kernel.set_name(KERNEL);
    kernel.set_linkage(Linkage::LLVMExternalLinkage);
    Ok((module, signature))
}

/// Turns each variable into an offset from the symbol that is returned. Bodies that are read later follow.
fn place_variables(program: &Module, block: &Block, is_checked: bool) -> Value {
    if let Some(namesake) = program.global(GLOBALS_SYMBOL).or(program.function(GLOBALS_SYMBOL)) {
        namesake.set_name(&format!("{GLOBALS_SYMBOL}.cl"));
    }
    let base = program.add_global(GLOBALS_SYMBOL, program.types().int(8).array(block.bytes), space::GLOBAL);
    base.set_alignment(ALIGNMENT as u32);
    let constants = Builder::new(program.types());
    for (variable, offset) in &block.places {
        let address = match is_checked {
            true => bulkhead_checks::variables::stand_in(program, *variable, *offset),
            false => constants.offset_by(base, *offset as i64),
        };
        variable.replace_uses_with(calls::cast(&constants, address, variable.ty()));
    }
    base
}

fn initialiser(program: &Module, block: &Block, base: Value) -> Value {
    let types = program.types();
    let function = program.add_function("__bh_initialiser", types.void().function(&[]));
    function.set_calling_convention(KERNEL_CONVENTION);
    let builder = Builder::at_end(function.append_block("entry"));
    let clear = [base, types.int(8).zero(), types.i64(block.bytes as i64), types.int(1).zero()];
    builder.intrinsic("llvm.memset", types.void(), &clear);
    for (variable, offset) in &block.places {
        let Some(value) = variable.initialiser().filter(|value| !value.is_zero() && !value.is_undefined())
        else {
            continue;
        };
        let original = program.add_global("first", value.ty(), space::CONSTANT);
        original.set_initialiser(Some(value));
        original.set_read_only(true);
        original.set_linkage(Linkage::LLVMPrivateLinkage);
        let bytes = types.i64(program.layout().size(value.ty()) as i64);
        builder.copy_memory(builder.offset_by(base, *offset as i64), original, bytes, 1);
    }
    for constructor in globals::constructors(program) {
        builder.call(constructor, &[]);
    }
    builder.ret(None);
    function
}
