//! The checked mode's higher level: races on global memory, and the use of values that were never set.
//! `bulkhead_protocol::watch` says how code and device share the work.
//!
//! An unset value may be copied and computed with. It is reported when it decides a branch or an address, is
//! stored to global memory other than within a whole struct, or reaches an atomic or a function with an effect.

mod calls;
pub mod leaves;
mod manners;
mod marks;

use std::collections::{HashMap, HashSet};

use bulkhead_kernel_ir::graph::closure;
use bulkhead_llvm::{AtomicOp, Block, Builder, IntPredicate::*, Module, Opcode::*, Value};
use bulkhead_protocol::abi::PRINTF_SYMBOL;
use bulkhead_protocol::check::{Check, Use};
use bulkhead_protocol::watch::{Event, Manner, Origin, SITE_BITS, Sink, Space};

use self::calls::{Calls, Span};
use self::leaves::Leaf;
use self::manners::Role;
pub use self::marks::moves_components;
use self::marks::{Mark, Marks};
use super::accesses::Access;
use super::bounds::Test;
use super::faults::{Fault, Faults, rarely};
use super::unset::Markers;
use super::{images, stretches};

/// The address through which a sub-group's barrier releases and acquires.
const SUB_GROUP_TOKEN: i64 = 1;

/// What is learnt from the kernel before other checks add to it.
pub struct Plan {
    /// Each comes after its operands, unless it is a phi.
    instructions: Vec<Value>,
    /// For each access.
    roles: Vec<Role>,
    /// For each load and store, which leaves it is about.
    is_meant: HashMap<Value, Vec<bool>>,
    /// The stores that hand values to `printf`.
    printed: HashSet<Value>,
}

impl Plan {
    pub fn new(module: &Module, kernel: Value, accesses: &[Access], barriers: &[Value]) -> Self {
        let is_meant = |at: Value| {
            let lanes = 0..leaves::of(at.accessed_type(), module.layout()).len() as u32;
            let is_meant = |lane| {
                if at.is(LLVMLoad) { leaves::is_needed(at, lane) } else { !leaves::is_put_back(at, lane) }
            };
            (at, lanes.map(is_meant).collect())
        };
        Self {
            instructions: blocks_in_order(kernel).into_iter().flat_map(Block::instructions).collect(),
            roles: manners::of(kernel, accesses, barriers),
            is_meant: kernel
                .instructions()
                .filter(|at| at.is(LLVMLoad) || at.is(LLVMStore))
                .map(is_meant)
                .collect(),
            printed: printed(module),
        }
    }
}

/// Each block is reached from one before it, so it comes after its dominators.
fn blocks_in_order(kernel: Value) -> Vec<Block> {
    let next = |end: Value| end.block().successors().map(Block::terminator).collect();
    closure(&[kernel.entry_block().terminator()], next).into_iter().map(Value::block).collect()
}

/// `printf` gets a list with the addresses of copies of its arguments.
fn printed(module: &Module) -> HashSet<Value> {
    let stores_into = |variable: Value| {
        let places = closure(&[variable], |place| {
            place.users().into_iter().filter(|at| at.is(LLVMGetElementPtr)).collect()
        });
        places.into_iter().flat_map(|place| {
            place.users().into_iter().filter(move |at| at.is(LLVMStore) && at.operand(1) == place)
        })
    };
    let lists = module.function(PRINTF_SYMBOL).into_iter().flat_map(Value::users).map(|call| call.operand(2));
    let copies =
        lists.flat_map(stores_into).map(|store| store.operand(0)).filter(|value| value.is(LLVMAlloca));
    copies.flat_map(stores_into).collect()
}

/// The kernel, with its accesses and their tests. The guards are not placed yet.
pub struct Subject<'a> {
    pub kernel: Value,
    pub watcher: Value,
    pub barriers: &'a [Value],
    pub accesses: &'a [Access],
    pub tests: &'a [Test],
    pub markers: &'a Markers,
}

pub fn instrument(module: &Module, plan: &Plan, subject: &Subject, faults: &mut Faults) {
    let mut accesses: HashMap<Value, Vec<usize>> = HashMap::new();
    for (index, access) in subject.accesses.iter().enumerate() {
        accesses.entry(access.instruction).or_default().push(index);
    }
    let loads = accesses.keys().filter(|at| !at.ty().is_void());
    let sources = Vec::from_iter(loads.chain(subject.markers.sources.keys()).copied());
    let may_be_unset: HashSet<Value> = closure(&sources, Value::users).into_iter().collect();
    let is_sub_group_barrier = |at: &Value| at.callee().is_some_and(stretches::is_sub_group_barrier);
    let mut watch = Watch {
        module,
        plan,
        subject,
        faults,
        calls: Calls::new(module, subject.kernel, subject.watcher, subject.barriers),
        marks: Marks::new(module.layout()),
        has_own_order: plan.roles.iter().any(|role| role.acquires)
            || plan.instructions.iter().any(is_sub_group_barrier),
    };
    for &instruction in &plan.instructions {
        if let Some(indices) = accesses.get(&instruction) {
            watch.access(instruction, indices);
        } else if may_be_unset.contains(&instruction) {
            watch.other(instruction);
        } else if instruction.is(LLVMFence) {
            watch.order(instruction, Event::Fence, None);
        } else if is_sub_group_barrier(&instruction) {
            watch.order(instruction, Event::Release { is_ordered: true }, None);
            watch.order(instruction, Event::Acquire, None);
        }
    }
    let phis = plan.instructions.iter().filter(|at| at.is(LLVMPHI) && may_be_unset.contains(at));
    phis.for_each(|phi| watch.marks.close(*phi));
}

struct Watch<'a, 'b> {
    module: &'a Module,
    plan: &'a Plan,
    subject: &'a Subject<'a>,
    faults: &'a mut Faults<'b>,
    calls: Calls<'a>,
    marks: Marks,
    /// Without an acquire, releases and fences order nothing.
    has_own_order: bool,
}

impl Watch<'_, '_> {
    fn site(&mut self, instruction: Value, event: Event) -> usize {
        self.faults.site(instruction, Check::Watch(event))
    }

    fn order(&mut self, instruction: Value, event: Event, span: Option<Span>) {
        if self.has_own_order {
            let next = instruction.next_instruction().filter(|_| event == Event::Acquire);
            let (builder, site) =
                (Builder::before(next.unwrap_or(instruction)), self.site(instruction, event));
            self.calls.tell(&builder, site, span.unwrap_or(Span::token(&builder, SUB_GROUP_TOKEN)), None);
        }
    }

    /// Reports, before the instruction, if any of the marks is unset.
    fn require_set(&mut self, instruction: Value, sink: Sink, marks: impl IntoIterator<Item = Mark>) {
        let (builder, types) = (Builder::before(instruction), self.module.types());
        let any = Mark::of_any(&builder, marks, types.int(1));
        if any.is_surely_set() {
            return;
        }
        let site = self.faults.site(instruction, Check::Unset(sink));
        rarely(instruction, any.bits, |builder| {
            let object = builder.lshr(any.origin, types.i32(SITE_BITS.into()));
            let detail = builder.resize(any.origin, types.int(64), false);
            self.faults.report(builder, Fault { site, object, offset: types.i64(0), detail });
        });
    }

    /// An instruction that has no tested access.
    fn other(&mut self, instruction: Value) {
        let (builder, layout) = (Builder::before(instruction), self.module.layout());
        let (types, markers) = (builder.types, self.subject.markers);
        if let Some(object) = markers.sources.get(&instruction) {
            let origin = types.i32(Origin::new(*object, None).0.into());
            let unset = |leaf: &Leaf| Mark { bits: leaf.bits_type(layout).constant(-1), origin };
            return self
                .marks
                .define(instruction, leaves::of(instruction.ty(), layout).iter().map(unset).collect());
        }
        if markers.reads.contains(&instruction) {
            let site = self.site(instruction, Event::Load(Manner::Read));
            let (read, field) =
                (types.i32(Origin::new(0, Some(site)).0.into()), types.i32(Origin::READ.into()));
            let note_read = |mark: Mark| {
                let is_first = builder.compare(LLVMIntEQ, builder.and(mark.origin, field), types.i32(0));
                Mark { origin: builder.select(is_first, builder.or(mark.origin, read), mark.origin), ..mark }
            };
            let marks = self.marks.of(instruction.operand(0)).into_iter().map(note_read).collect();
            return self.marks.define(instruction, marks);
        }
        match instruction.opcode() {
            Some(LLVMBr | LLVMSwitch) => {
                self.require_set(instruction, Sink::Branch, self.marks.of(instruction.operand(0)))
            }
            // Into the memory of a work-group function.
            Some(LLVMStore) => {
                self.require_set(instruction, Sink::Argument, self.marks.of(instruction.operand(0)))
            }
            Some(LLVMCall) if instruction.callee().is_some_and(images::takes_an_image) => {
                // An image may have one channel, and has at most three coordinates.
                let colour = instruction.arguments().last().filter(|_| instruction.ty().is_void());
                let used =
                    |value| self.marks.of(value).into_iter().take(if Some(value) == colour { 1 } else { 3 });
                let marks = Vec::from_iter(instruction.arguments().flat_map(used));
                self.require_set(instruction, Sink::Argument, marks);
            }
            _ => self.marks.derive(instruction),
        }
    }

    /// A copy has two accesses, and reads first.
    fn access(&mut self, instruction: Value, indices: &[usize]) {
        let Subject { accesses, tests, .. } = self.subject;
        let length = instruction.is(LLVMCall).then(|| instruction.operand(2));
        let places = indices.iter().map(|at| accesses[*at].pointer()).chain(length);
        self.require_set(
            instruction,
            Sink::Address,
            Vec::from_iter(places.flat_map(|value| self.marks.of(value))),
        );

        let mut source = None;
        for &index in indices {
            let (access, role) = (&accesses[index], self.plan.roles[index]);
            let span = Span::of(self.module, &Builder::before(instruction), access, &tests[index]);
            if access.kind == Use::Read {
                self.read(access, role, span);
                source = Some(span);
            } else {
                self.write(access, role, span, source);
            }
            if role.manner == Manner::AtomicWrite {
                self.order(instruction, Event::Release { is_ordered: role.is_ordered }, Some(span));
            }
            if role.acquires {
                self.order(instruction, Event::Acquire, Some(span));
            }
        }
    }

    /// The leaves of a load or a store, or none if it is treated as a run of bytes.
    fn leaves(&self, instruction: Value) -> Vec<(Leaf, bool)> {
        let Some(is_meant) = self.plan.is_meant.get(&instruction) else { return Vec::new() };
        leaves::of(instruction.accessed_type(), self.module.layout())
            .into_iter()
            .zip(is_meant.iter().copied())
            .collect()
    }

    fn read(&mut self, access: &Access, role: Role, span: Span) {
        let (instruction, layout) = (access.instruction, self.module.layout());
        let (builder, leaves) = (Builder::before(instruction), self.leaves(instruction));
        if leaves.is_empty() {
            let site = self.site(instruction, Event::Scan);
            self.calls.tell(&builder, site, span, None);
            return;
        }
        let site = self.site(instruction, Event::Load(role.manner));
        let load = |(leaf, is_meant): &(Leaf, bool)| match is_meant {
            true => self.calls.load(&builder, site, span, leaf),
            false => Mark::set(leaf.bits_type(layout)),
        };
        let marks = leaves.iter().map(load).collect();
        self.marks.define(instruction, marks);
    }

    fn write(&mut self, access: &Access, role: Role, span: Span, source: Option<Span>) {
        let (instruction, leaves) = (access.instruction, self.leaves(access.instruction));
        let builder = Builder::before(instruction);
        if access.kind == Use::Atomic {
            self.update(instruction, span);
        } else if !leaves.is_empty() {
            self.store(instruction, role, span, &leaves);
        } else if instruction.is(LLVMCall) && instruction.operand(1).ty().is_integer() {
            let (site, byte) = (self.site(instruction, Event::Fill), instruction.operand(1));
            let content = calls::content(&builder, builder.freeze(byte), self.marks.of(byte)[0]);
            self.calls.tell(&builder, site, span, Some(content));
        } else {
            let site = self.site(instruction, Event::Copy);
            let from = |from: Span| {
                [from.address(&builder), builder.resize(from.space, builder.types.int(64), false)]
            };
            self.calls.tell(&builder, site, span, source.map(from));
        }
    }

    fn store(&mut self, store: Value, role: Role, span: Span, leaves: &[(Leaf, bool)]) {
        let (builder, value) = (Builder::before(store), store.operand(0));
        let site = self.site(store, Event::Store(role.manner));
        let is_printed =
            self.plan.printed.contains(&store) && !self.subject.markers.sources.contains_key(&value);
        let types = builder.types;
        // A struct may be copied with some of its members unset.
        let is_use = match is_printed || value.ty().is_aggregate() {
            true => types.int(1).constant(is_printed.into()),
            false => builder.compare(LLVMIntEQ, span.space, types.i32(Space::Global as i64)),
        };
        let mut used = Vec::new();
        for ((leaf, _), mark) in
            leaves.iter().zip(self.marks.of(value)).filter(|((_, is_meant), _)| *is_meant)
        {
            let part = |wanted: u64| match is_use.as_uint() {
                Some(known) if known == wanted => mark,
                Some(_) => Mark::set(mark.bits.ty()),
                None => {
                    let is_wanted = builder.compare(LLVMIntEQ, is_use, types.int(1).constant(wanted as i64));
                    Mark { bits: builder.select(is_wanted, mark.bits, mark.bits.ty().zero()), ..mark }
                }
            };
            // What is reported here counts as set from now on.
            self.calls.store(
                &builder,
                site,
                span,
                leaf,
                leaf.bits_of(&builder, value, self.module.layout()),
                part(0),
            );
            used.push(part(1));
        }
        self.require_set(store, if is_printed { Sink::Argument } else { Sink::GlobalStore }, used);
    }

    /// An atomic that reads and writes. Only an exchange works whatever the memory held.
    fn update(&mut self, atomic: Value, span: Span) {
        let builder = Builder::before(atomic);
        let [load, store] = [Event::Load(Manner::Peek), Event::Store(Manner::AtomicWrite)]
            .map(|event| self.site(atomic, event));
        let mut old = Vec::new();
        for leaf in leaves::of(atomic.operand(1).ty(), self.module.layout()) {
            let set = Mark::set(leaf.bits_type(self.module.layout()));
            old.push(self.calls.load(&builder, load, span, &leaf));
            self.calls.store(&builder, store, span, &leaf, set.bits, set);
        }
        let mut used = Vec::from_iter(atomic.operands().skip(1).flat_map(|operand| self.marks.of(operand)));
        if atomic.is(LLVMAtomicRMW) && atomic.atomic_op() == AtomicOp::LLVMAtomicRMWBinOpXchg {
            self.marks.define(atomic, old);
        } else {
            used.extend(old);
        }
        self.require_set(atomic, Sink::Atomic, used);
    }
}
