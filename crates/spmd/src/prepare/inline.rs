//! Decides what is inlined: everything, unless that would make the kernel too big to compile.

use bulkhead_llvm::{Linkage, Module, Place, Value};
use rustc_hash::FxHashMap;

use crate::analysis::is_atomic_or_volatile;
use crate::intrinsics::{Intrinsic, space};

/// The instructions that inlining may add to those that the program has anyway.
const GROWTH_BUDGET: u64 = 120_000;
/// Past this, a kernel would exhaust any limit, and it is better to say so at once.
const HOPELESS_SIZE: u64 = 20_000_000;

struct Node {
    function: Value,
    size: u64,
    /// One entry for each call, each lower than this node's own index.
    callees: Vec<usize>,
    /// It uses something that has a meaning only in the kernel's own body.
    must_inline: bool,
    inline: bool,
}

#[derive(Default)]
struct CallGraph {
    nodes: Vec<Node>,
    index: FxHashMap<Value, usize>,
}

impl CallGraph {
    fn add(&mut self, function: Value) -> usize {
        if let Some(index) = self.index.get(&function) {
            return *index;
        }
        let mut node = Node { function, size: 0, callees: Vec::new(), must_inline: false, inline: true };
        for instruction in function.instructions() {
            node.size += 1;
            node.must_inline |= is_atomic_or_volatile(instruction)
                || Intrinsic::of_call(instruction).is_some()
                || instruction.operands().any(is_local_variable);
            if let Some(callee) = instruction.callee().filter(|callee| !callee.is_declaration()) {
                let callee = self.add(callee);
                node.must_inline |= self.nodes[callee].must_inline;
                node.callees.push(callee);
            }
        }
        node.inline = node.must_inline || !function.has_attribute(Place::Function, "noinline");
        self.index.insert(function, self.nodes.len());
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Each function's size once its calls are inlined. Those that would be copied and pass `limit` stay calls.
    fn sizes(&mut self, limit: u64) -> Vec<u64> {
        let mut sizes: Vec<u64> = Vec::new();
        for node in 0..self.nodes.len() {
            let inlined = self.nodes[node].callees.iter().filter(|callee| self.nodes[**callee].inline);
            let size = inlined.fold(self.nodes[node].size, |sum, callee| sum.saturating_add(sizes[*callee]));
            let node = &mut self.nodes[node];
            node.inline &= node.must_inline || size <= limit || node.function.users().len() <= 1;
            sizes.push(size);
        }
        sizes
    }
}

pub fn is_local_variable(value: Value) -> bool {
    value.is_global_variable() && value.ty().address_space() == space::LOCAL
}

/// Hides everything but the kernel, so that unused definitions can be dropped.
pub fn internalise(module: &Module, kernel: Value) {
    for value in module.functions().into_iter().chain(module.globals()) {
        if is_local_variable(value) {
            // As a declaration it may be changed by any barrier, and its content is unknown.
            value.expand_constant_users();
            value.set_initialiser(None);
            value.set_linkage(Linkage::LLVMExternalLinkage);
        } else if value.name().starts_with("llvm.") && value.is_global_variable() {
            value.delete_global();
        } else if !value.is_declaration() {
            let linkage =
                if value == kernel { Linkage::LLVMExternalLinkage } else { Linkage::LLVMInternalLinkage };
            value.set_linkage(linkage);
        }
    }
}

/// Marks the functions that the `always-inline` pass is to inline.
pub fn choose(kernel: Value) -> Result<(), String> {
    let mut graph = CallGraph::default();
    let root = graph.add(kernel);
    let budget = graph.nodes.iter().map(|node| node.size).sum::<u64>() + GROWTH_BUDGET;
    let mut size = 0;
    for limit in [u64::MAX, 16_384, 4096, 1024, 256, 64] {
        size = graph.sizes(limit)[root];
        if size <= budget {
            break;
        }
    }
    if size > HOPELESS_SIZE {
        return Err(format!(
            "inlining the calls that use barriers or work-item functions gives {size} instructions"
        ));
    }
    for node in &graph.nodes[..root] {
        let (set, cleared) =
            if node.inline { ("alwaysinline", "noinline") } else { ("noinline", "alwaysinline") };
        node.function.remove_attribute(Place::Function, cleared);
        node.function.add_attribute(Place::Function, set, 0);
        for call in node.function.users().into_iter().filter(|user| user.callee().is_some()) {
            call.remove_attribute(Place::Function, cleared);
        }
        // The scopes that `restrict` leaves behind would let accesses move across barriers.
        for index in 0..node.function.parameters().count() as u32 {
            node.function.remove_attribute(Place::Parameter(index), "noalias");
        }
    }
    Ok(())
}
