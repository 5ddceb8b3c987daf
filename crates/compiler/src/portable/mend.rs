//! Mends what OpenCL forbids, where an optimiser would have removed it before anyone looked.
//!
//! Other drivers check a program after optimising it, so kernels are written that call an undefined function in a
//! branch that is never taken, or themselves as their last act. Valid programs pass through unchanged.

use bulkhead_kernel_ir::calls;
use bulkhead_llvm::{Builder, Linkage, Module, Ordering, Value};

use super::check;
use super::globals::is_reserved;
use super::references::References;
use crate::generate::{distrust, keep_defined, some_machine};
use crate::progress::{Result, Stop};

/// The optimiser would take longer over more than anyone waits for an error message.
const MOST_OPTIMISED_INSTRUCTIONS: usize = 200_000;

/// Returns whether the module has changed.
pub fn mend(module: &Module, roots: &[Value], references: &References) -> Result<bool> {
    let mut has_changed = false;
    for user in references.reached.iter().copied() {
        let calls = &references.of(user).calls;
        let is_recursive = calls.iter().any(|call| call.callee() == Some(user));
        for call in calls.iter().filter(|call| call.callee().is_none()) {
            has_changed |= remove_empty_assembly(*call).is_some();
        }
        if is_recursive {
            keep_defined(module, user);
            let passes = "mem2reg,instsimplify,simplifycfg,jump-threading,simplifycfg,tailcallelim";
            some_machine()?.run_function_passes(user, passes).map_err(Stop::Failed)?;
            has_changed = true;
        }
    }
    let undefined = Vec::from_iter(
        references.reached.iter().copied().filter(|at| check::is_undefined(*at) && !is_reserved(*at)),
    );
    let size = || module.functions().into_iter().flat_map(Value::instructions).count();
    if !undefined.is_empty() && size() <= MOST_OPTIMISED_INSTRUCTIONS {
        let optimised = optimised_copy(module, roots, &undefined)?;
        let is_needed = |symbol: &Value| find(&optimised, &disguise(*symbol)).is_some_and(Value::is_used);
        for unneeded in undefined.iter().copied().filter(|symbol| !is_needed(symbol)) {
            has_changed |= define(unneeded);
        }
    }
    Ok(has_changed)
}

fn find(module: &Module, name: &str) -> Option<Value> {
    module.function(name).or_else(|| module.global(name))
}

/// Under its own name, the optimiser would compute a call of `strlen` itself, though the call is not dead.
fn disguise(symbol: Value) -> String {
    format!("undefined {}", symbol.name())
}

/// Only a copy is optimised, since what the program leaves undefined has yet to be given its meaning.
fn optimised_copy(module: &Module, roots: &[Value], undefined: &[Value]) -> Result<Module> {
    let copy = module.clone();
    copy.strip_debug_info();
    distrust(&copy);
    for symbol in undefined.iter().copied() {
        let Some(twin) = find(&copy, &symbol.name()) else { continue };
        twin.set_name(&disguise(symbol));
        // It would also drop a call whose convention is not its callee's.
        calls::to(twin).into_iter().for_each(|call| call.set_calling_convention(twin.calling_convention()));
    }
    let roots = Vec::from_iter(roots.iter().map(|root| root.name()));
    for symbol in copy.functions().into_iter().chain(copy.globals()).filter(|at| !at.is_declaration()) {
        if roots.contains(&symbol.name()) {
            symbol.set_linkage(Linkage::LLVMExternalLinkage);
        } else if symbol.is_function() {
            symbol.internalise();
        }
        if symbol.is_function() {
            keep_defined(&copy, symbol);
        }
    }
    some_machine()?.run_passes(&copy, "default<O2>").map_err(Stop::Failed)?;
    Ok(copy)
}

/// Gives a symbol that is never used a definition that does nothing.
fn define(symbol: Value) -> bool {
    let ty = symbol.value_type();
    if !symbol.is_function() && !ty.is_sized() {
        return false;
    }
    if symbol.is_function() {
        let result = ty.return_type();
        Builder::at_end(symbol.append_block("")).ret((!result.is_void()).then(|| result.poison()));
    } else {
        symbol.set_initialiser(Some(ty.poison()));
    }
    symbol.set_linkage(Linkage::LLVMInternalLinkage);
    true
}

/// `asm volatile("" : "+r"(x) : : "memory")` has no instruction. It gives back its operands, and keeps accesses to
/// memory in their place.
fn remove_empty_assembly(call: Value) -> Option<()> {
    let [_, constraints] = call.inline_assembly().filter(|[text, _]| text.trim().is_empty())?;
    let constraints = Vec::from_iter(constraints.split(',').filter(|constraint| !constraint.is_empty()));
    // An output is a part of the call's result, unless its address is passed.
    let is_returned = |constraint: &str| constraint.starts_with('=') && !constraint.contains('*');
    let passed = constraints.iter().enumerate().filter(|(_, it)| !is_returned(it) && !it.starts_with('~'));
    let passed = Vec::from_iter(passed.zip(call.arguments()));
    let (mut stores, mut members) = (Vec::new(), Vec::new());
    for ((_, constraint), input) in passed.iter().copied() {
        let Some(output) = constraint.split('|').next().and_then(|tie| tie.parse::<usize>().ok()) else {
            continue;
        };
        match passed.iter().find(|((number, _), _)| *number == output) {
            Some((_, address)) => stores.push((input, *address)),
            None => members
                .push((constraints[..output].iter().filter(|it| is_returned(it)).count() as u32, input)),
        }
    }
    let ty = call.ty();
    if members
        .iter()
        .any(|(index, input)| input.ty() != if ty.is_aggregate() { ty.member(*index) } else { ty })
    {
        return None;
    }
    let builder = Builder::before(call);
    stores.into_iter().for_each(|(input, address)| _ = builder.store_aligned(input, address, 1));
    if constraints.iter().any(|constraint| constraint.contains('*') || *constraint == "~{memory}") {
        builder.fence(Ordering::LLVMAtomicOrderingAcquireRelease);
    }
    if call.is_used() {
        call.replace_uses_with(members.into_iter().fold(ty.zero(), |result, (index, input)| {
            match ty.is_aggregate() {
                true => builder.insert_member(result, input, index),
                false => builder.freeze(input),
            }
        }));
    }
    call.erase();
    Some(())
}
