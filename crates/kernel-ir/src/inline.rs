//! Decides what is inlined: everything, unless that would make the kernel too big to compile.
//!
//! `vector-calls`: a function that stays a call gets a form that takes a mask, where it would otherwise run for one
//! lane after another. Condition: it reaches no barrier and no `local` variable.

use bulkhead_llvm::{Layout, Module, Opcode::LLVMAlloca, Place, TargetMachine, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::graph::reverse_post_order;
use crate::intrinsics::Intrinsic;
use crate::{aliasing, is_atomic_or_volatile, is_local_variable, space};

/// LLVM's passes are not linear in a function's size, so past this one functions stay calls where that is cheap.
const COMFORTABLE_SIZE: u64 = 6000;
/// The instructions that inlining may add, to keep private variables in registers.
const GROWTH_BUDGET: u64 = 120_000;
/// The same for a kernel that keeps calls anyway. NVIDIA's assembler takes half a minute over 2,000 of them.
const CROWDED_BUDGET: u64 = 8000;
/// Inlining makes a deep tree of calls more than so many times as big.
const DEEP_TREE_GROWTH: u64 = 100;
const OUTLINED_PREFIX: &str = "outlined.";
/// The library's name for a pure step that several functions have in common, as `sin` and `cos` do.
/// It is inlined last, once calls with equal arguments have been merged.
const SHARED_STEP: &str = "__bh_shared_";
/// A call that needs more stack than this, with all that it calls, gets a vector form, whose variables lie in the arena.
const MOST_STACK_BYTES: u64 = 32 << 10;
/// Past this, a kernel would exhaust any limit, and it is better to say so at once.
const HOPELESS_SIZE: u64 = 20_000_000;

/// Makes the sizes of functions worth comparing.
pub const BEFORE: &str = "globaldce,function(lower-expect,sroa,simplifycfg)";

struct Node {
    function: Value,
    size: u64,
    /// One entry for each call, each lower than this node's own index.
    callees: Vec<usize>,
    /// It reaches a barrier or a `local` variable, which have a meaning only in the kernel's own body.
    belongs_to_kernel: bool,
    /// It reaches an intrinsic or an atomic. Only the emitter can write those, and a call hides them from analyses.
    must_inline: bool,
    /// The library keeps its rare paths out of line, and they run for one item at a time.
    is_rare: bool,
    /// A call would force its caller's variables into memory.
    takes_private_pointers: bool,
    /// A bound on the variables of the function and all that it calls, with the copies of its structs.
    stack_bytes: u64,
    /// It reaches an atomic or volatile access, and a loop, so it may wait.
    polls: bool,
    loops: bool,
    inline: bool,
}

/// Which of the functions that stay calls get vector forms.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VectorForms {
    All,
    /// Those that cannot run as they are on a CPU's thread.
    Needed,
    /// A GPU's threads each have a stack of their own.
    ForGpu,
}

struct CallGraph {
    layout: Layout,
    uses_sub_groups: bool,
    nodes: Vec<Node>,
    index: FxHashMap<Value, usize>,
}

impl CallGraph {
    fn add(&mut self, function: Value) -> usize {
        if let Some(index) = self.index.get(&function) {
            return *index;
        }
        let may_be_private = |at: Value| {
            at.ty().is_pointer() && matches!(at.ty().address_space(), space::PRIVATE | space::GENERIC)
        };
        let mut node = Node {
            function,
            size: 0,
            callees: Vec::new(),
            belongs_to_kernel: false,
            must_inline: false,
            is_rare: function.has_attribute(Place::Function, "noinline") && !is_shared_step(function),
            takes_private_pointers: function.parameters().any(may_be_private),
            stack_bytes: (0..function.parameters().count() as u32)
                .filter_map(|index| function.attribute_type(Place::Parameter(index), "byval"))
                .fold(0, |sum, ty| sum.saturating_add(self.layout.size(ty))),
            polls: false,
            loops: has_a_cycle(function),
            inline: true,
        };
        for instruction in function.instructions() {
            node.size += 1;
            let intrinsic = Intrinsic::of_call(instruction);
            node.belongs_to_kernel |=
                intrinsic == Some(Intrinsic::Barrier) || instruction.operands().any(is_local_variable);
            self.uses_sub_groups |= intrinsic.is_some_and(Intrinsic::needs_sub_groups);
            node.polls |= is_atomic_or_volatile(instruction);
            if instruction.is(LLVMAlloca) {
                let count = instruction.operand(0).as_uint().unwrap_or(u64::MAX);
                let bytes = self.layout.size(instruction.allocated_type()).saturating_mul(count);
                node.stack_bytes = node.stack_bytes.saturating_add(bytes);
            }
            node.must_inline |=
                node.belongs_to_kernel || intrinsic.is_some() || is_atomic_or_volatile(instruction);
            if let Some(callee) = instruction.callee().filter(|callee| !callee.is_declaration()) {
                let callee = self.add(callee);
                node.belongs_to_kernel |= self.nodes[callee].belongs_to_kernel;
                node.must_inline |= self.nodes[callee].must_inline;
                node.polls |= self.nodes[callee].polls;
                node.loops |= self.nodes[callee].loops;
                node.stack_bytes = node.stack_bytes.saturating_add(self.nodes[callee].stack_bytes);
                node.callees.push(callee);
            }
        }
        node.inline = node.must_inline || !node.is_rare;
        self.index.insert(function, self.nodes.len());
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// The kernel's size, once the functions for which `stays_a_call` holds at their inlined size are left out.
    fn outline(&mut self, stays_a_call: impl Fn(&Node, u64) -> bool) -> u64 {
        let mut sizes: Vec<u64> = Vec::new();
        for node in 0..self.nodes.len() {
            let inlined = self.nodes[node].callees.iter().filter(|callee| self.nodes[**callee].inline);
            let size = inlined.fold(self.nodes[node].size, |sum, callee| sum.saturating_add(sizes[*callee]));
            let node = &mut self.nodes[node];
            node.inline &= node.must_inline || !stays_a_call(node, size);
            sizes.push(size);
        }
        sizes[sizes.len() - 1]
    }

    /// The kernel's size, with what has been left out so far.
    fn size(&mut self) -> u64 {
        self.outline(|_, _| false)
    }

    /// Leaves ever smaller functions as calls, until the kernel's size is within the budget. Returns that size.
    fn shrink(&mut self, budget: u64) -> u64 {
        let mut size = self.size();
        for limit in [16_384, 4096, 1024, 256, 64] {
            if size > budget {
                size = self.outline(|node, size| size > limit && node.function.users().len() > 1);
            }
        }
        size
    }

    /// What a rare path calls has to stay scalar too.
    fn reached_from_rare_paths(&self) -> Vec<bool> {
        let mut is_scalar: Vec<bool> = self.nodes.iter().map(|node| node.is_rare).collect();
        for (index, node) in self.nodes.iter().enumerate().rev() {
            let inherited = is_scalar[index];
            node.callees.iter().for_each(|callee| is_scalar[*callee] |= inherited);
        }
        is_scalar
    }
}

fn has_a_cycle(function: Value) -> bool {
    let order = reverse_post_order(function.entry_block(), |from| from.successors().collect());
    let mut earlier = FxHashSet::default();
    order.into_iter().any(|block| earlier.insert(block) && block.successors().any(|to| earlier.contains(&to)))
}

/// The function that a call leaves to a vector form of its own.
pub fn outlined_callee(call: Value) -> Option<Value> {
    call.callee().filter(|callee| !callee.is_declaration() && is_outlined(*callee))
}

pub fn is_outlined(function: Value) -> bool {
    function.name().starts_with(OUTLINED_PREFIX)
}

fn is_shared_step(function: Value) -> bool {
    function.name().contains(SHARED_STEP)
}

/// Tells the `always-inline` pass what to do with a function.
fn mark(function: Value, inline: bool) {
    let (set, cleared) = if inline { ("alwaysinline", "noinline") } else { ("noinline", "alwaysinline") };
    function.remove_attribute(Place::Function, cleared);
    function.add_attribute(Place::Function, set, 0);
    for call in function.users().into_iter().filter(|user| user.callee().is_some()) {
        call.remove_attribute(Place::Function, cleared);
    }
}

/// Inlines what [`choose`] picks.
pub fn run(
    module: &Module,
    machine: &TargetMachine,
    kernel: Value,
    forms: VectorForms,
) -> Result<(), String> {
    const INLINE: &str = "always-inline,globaldce,function(sroa,early-cse,simplifycfg)";
    let late = choose(kernel, module.layout(), forms)?;
    machine.run_passes(module, INLINE)?;
    let late: Vec<_> = late.iter().filter_map(|name| module.function(name)).collect();
    late.iter().for_each(|function| mark(*function, true));
    if late.is_empty() { Ok(()) } else { machine.run_passes(module, INLINE) }
}

/// Marks every function that the kernel reaches, and names those that are to be inlined in a second round.
fn choose(kernel: Value, layout: Layout, forms: VectorForms) -> Result<Vec<String>, String> {
    let mut graph =
        CallGraph { layout, uses_sub_groups: false, nodes: Vec::new(), index: FxHashMap::default() };
    let root = graph.add(kernel);
    let written: u64 = graph.nodes.iter().map(|node| node.size).sum();
    for limit in [1024, 256] {
        if graph.size() > COMFORTABLE_SIZE {
            graph.outline(|node, size| size > limit && !node.takes_private_pointers);
        }
    }
    // Past this size, the time to build and the processor's caches of instructions count for more than a struct in memory.
    // In a deep tree of calls, each function that stays one would itself be many copies of those below it.
    let first = if graph.size() > written.saturating_mul(DEEP_TREE_GROWTH) { 512 } else { 2048 };
    for limit in [first, 512].into_iter().filter(|_| forms == VectorForms::All) {
        if graph.size() > 3 * COMFORTABLE_SIZE {
            graph.outline(|node, size| size > limit && node.function.users().len() > 1);
        }
    }
    let is_scalar = graph.reached_from_rare_paths();
    let mut size = graph.shrink(written + GROWTH_BUDGET);
    let is_crowded = size > written + GROWTH_BUDGET;
    if is_crowded {
        for (node, is_scalar) in graph.nodes.iter_mut().zip(&is_scalar) {
            // The lanes of a sub-group can take turns at a wait only in the kernel's own body.
            let may_stall_lanes =
                graph.uses_sub_groups && node.polls && node.loops && forms != VectorForms::ForGpu;
            node.must_inline &= node.belongs_to_kernel || may_stall_lanes || *is_scalar;
        }
        size = graph.shrink(written + CROWDED_BUDGET);
    }
    if size > HOPELESS_SIZE {
        return Err(format!("inlining the calls that reach barriers gives {size} instructions"));
    }
    let mut late = Vec::new();
    for (node, is_scalar) in graph.nodes[..root].iter().zip(is_scalar) {
        let fills_stack = forms == VectorForms::Needed && node.stack_bytes > MOST_STACK_BYTES;
        let has_vector_form =
            (forms == VectorForms::All || is_crowded || fills_stack) && !node.inline && !is_scalar;
        let prefix = if has_vector_form { OUTLINED_PREFIX } else { "function." };
        node.function.set_name(&format!("{prefix}{}", node.function.name()));
        let is_late = node.inline && !node.must_inline && is_shared_step(node.function);
        late.extend(is_late.then(|| node.function.name()));
        mark(node.function, node.inline && !is_late);
        aliasing::drop_restrict(node.function);
    }
    Ok(late)
}
