//! Makes a store to some components of a vector write only those.
//!
//! Front ends write `v[i].x = 1` as a load of the whole vector, an insertion and a store of the whole. That would
//! undo what another work-item stores to `v[i].y` meanwhile. So a lane that only carries back what the memory
//! holds is left out of the store. An optimiser may have merged such stores from several paths, as in
//! `store (c ? insert(old, x, 0) : insert(old, y, 1))`, and then a flag tells at run time which lanes are new.

use std::collections::HashMap;

use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Block, Builder, IntPredicate, Layout, Module, Opcode::*, TypeKind, Value};

/// For the program's own code, before the library is linked.
pub fn narrow_stores(module: &Module) {
    let layout = module.layout();
    for function in module.functions() {
        let stores = Vec::from_iter(function.instructions().filter(|at| is_shared_vector_store(*at, layout)));
        if stores.is_empty() {
            continue;
        }
        let mut predecessors: HashMap<Block, Vec<Block>> = HashMap::new();
        for block in function.blocks() {
            block.successors().for_each(|next| predecessors.entry(next).or_default().push(block));
        }
        // One store's plan may rest on another's whole form, so none is changed before all are planned.
        let plans = Vec::from_iter(stores.into_iter().map(|at| (at, plan(at, &predecessors, layout))));
        for (store, plan) in plans {
            match plan {
                Plan::Whole => continue,
                Plan::Indexed(insertion) => write_indexed(store, insertion, layout),
                Plan::Lanes(are_kept) => write_lanes(store, &are_kept, layout),
            }
            store.erase();
        }
    }
}

fn is_shared_vector_store(store: Value, layout: Layout) -> bool {
    store.is(LLVMStore) && store.accessed_type().is_vector() && {
        let element = store.accessed_type().scalar();
        store.operand(1).ty().address_space() != space::PRIVATE
            && layout.bits(element) == 8 * layout.size(element)
    }
}

enum Plan {
    Whole,
    /// All that is new is this insertion, whose index is not constant.
    Indexed(Value),
    /// For each lane, an `i1` that is true if the memory keeps what it has.
    Lanes(Vec<Value>),
}

fn plan(store: Value, predecessors: &HashMap<Block, Vec<Block>>, layout: Layout) -> Plan {
    let (value, lanes) = (unfrozen(store.operand(0)), 0..store.accessed_type().lanes());
    let search =
        |lane| Search { store, lane, predecessors, layout, steps: Vec::new(), known: HashMap::new() };
    if value.is(LLVMInsertElement)
        && !value.operand(2).is_constant()
        && lanes.clone().all(|lane| search(lane).run(value.operand(0)).is_always_kept())
    {
        return Plan::Indexed(value);
    }
    let searches = Vec::from_iter(lanes.map(|lane| search(lane).run(value)));
    // Where all lanes go the same way, the program has stored a whole vector.
    if !searches.iter().any(Search::is_ever_kept) || !is_assembled(value) {
        return Plan::Whole;
    }
    let is_padding = |lane| Lane::of(value, lane).value.is_undefined();
    let yes = store.ty().types().int(1).constant(1);
    Plan::Lanes(
        (0..).zip(&searches).map(|(lane, it)| if is_padding(lane) { yes } else { it.flag() }).collect(),
    )
}

fn unfrozen(value: Value) -> Value {
    if value.is(LLVMFreeze) { unfrozen(value.operand(0)) } else { value }
}

/// Whether, on some path, a vector is put together from parts.
fn is_assembled(vector: Value) -> bool {
    let sources = |value: Value| match value.opcode() {
        Some(LLVMPHI | LLVMFreeze) => value.operands().collect(),
        Some(LLVMSelect) => value.operands().skip(1).collect(),
        _ => Vec::new(),
    };
    let all = bulkhead_kernel_ir::graph::closure(&[vector], sources);
    all.into_iter().any(|value| value.is(LLVMInsertElement) || value.is(LLVMShuffleVector))
}

/// One lane of a vector, or a scalar.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Lane {
    value: Value,
    index: u32,
}

impl Lane {
    /// Where the lane comes from, past all that only moves it.
    fn of(mut value: Value, mut index: u32) -> Self {
        let constant_operand = |value: Value, operand| value.operand(operand).as_uint().map(|at| at as u32);
        // Code that is never reached may be its own operand.
        for _ in 0..4096 {
            (value, index) = match value.opcode() {
                Some(LLVMFreeze) => (value.operand(0), index),
                Some(LLVMExtractElement) => match constant_operand(value, 1) {
                    Some(from) if from < value.operand(0).ty().lanes() => (value.operand(0), from),
                    _ => break,
                },
                Some(LLVMInsertElement) => match constant_operand(value, 2) {
                    Some(to) if to == index => (value.operand(1), 0),
                    Some(_) => (value.operand(0), index),
                    None => break,
                },
                Some(LLVMShuffleVector) => {
                    let count = value.operand(0).ty().lanes();
                    match u32::try_from(value.shuffle_mask()[index as usize]) {
                        Ok(from) => (value.operand(from / count), from % count),
                        Err(_) => (value.ty().scalar().poison(), 0),
                    }
                }
                _ => break,
            };
        }
        Self { value, index }
    }
}

/// The answer to: does the memory hold this lane's value here? Numbers name other steps.
enum Step {
    Is(bool),
    /// As a `select` instruction chooses.
    Select(Lane, [usize; 2]),
    /// Unless an insertion with a variable index hits the lane.
    Unless(Lane, usize),
    /// As in the block from which control came.
    Join(Block, Vec<(usize, Block)>),
}

/// Follows one lane of a store back to where its value was loaded from that place, or stored there.
struct Search<'a> {
    store: Value,
    lane: u32,
    predecessors: &'a HashMap<Block, Vec<Block>>,
    layout: Layout,
    /// The first is about the store itself.
    steps: Vec<Step>,
    known: HashMap<(Lane, Value), usize>,
}

impl Search<'_> {
    fn run(mut self, vector: Value) -> Self {
        self.ask(Lane::of(vector, self.lane), self.store);
        self
    }

    fn is_ever_kept(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Is(true)))
    }

    fn is_always_kept(&self) -> bool {
        self.is_ever_kept()
            && !self.steps.iter().any(|step| matches!(step, Step::Is(false) | Step::Unless(..)))
    }

    fn ask(&mut self, lane: Lane, before: Value) -> usize {
        if let Some(number) = self.known.get(&(lane, before)) {
            return *number;
        }
        let number = self.steps.len();
        self.known.insert((lane, before), number);
        self.steps.push(Step::Is(false));
        self.steps[number] = self.answer(lane, before);
        number
    }

    fn answer(&mut self, lane: Lane, before: Value) -> Step {
        let Lane { value, index } = lane;
        let is_loaded = value.is(LLVMLoad) && index == self.lane && self.has_the_place(value);
        if !is_loaded && !matches!(value.opcode(), Some(LLVMPHI | LLVMSelect | LLVMInsertElement)) {
            return Step::Is(false);
        }
        let mut at = before;
        while let Some(earlier) = at.previous_instruction().filter(|earlier| !earlier.is(LLVMPHI)) {
            at = earlier;
            if at == value {
                break;
            } else if at.is(LLVMStore) && self.has_the_place(at) && Lane::of(at.operand(0), self.lane) == lane
            {
                return Step::Is(true);
            } else if self.may_change_the_place(at) {
                return Step::Is(false);
            }
        }
        let block = before.block();
        if at == value && at != before {
            let mut source = |operand| self.ask(Lane::of(value.operand(operand), index), value);
            return match value.opcode() {
                Some(LLVMSelect) => Step::Select(lane, [source(1), source(2)]),
                Some(LLVMInsertElement) if !value.operand(2).is_constant() => Step::Unless(lane, source(0)),
                _ => Step::Is(is_loaded),
            };
        }
        let sources: Vec<(Lane, Block)> = match self.predecessors.get(&block) {
            None => return Step::Is(false),
            Some(_) if value.is(LLVMPHI) && value.block() == block => {
                value.incoming().map(|(source, from)| (Lane::of(source, index), from)).collect()
            }
            Some(blocks) => blocks.iter().map(|from| (lane, *from)).collect(),
        };
        let ask = |(lane, from): (Lane, Block)| (self.ask(lane, from.terminator()), from);
        Step::Join(block, sources.into_iter().map(ask).collect())
    }

    /// Whether a load or store covers the lane's place with the lane of the same number.
    fn has_the_place(&self, access: Value) -> bool {
        let ty = access.accessed_type();
        ty.scalar() == self.store.accessed_type().scalar()
            && self.lane < ty.lanes()
            && access.address().is_some_and(|address| is_same_address(address, self.store.operand(1)))
    }

    /// By writing it, or by letting the work-item see another's write.
    fn may_change_the_place(&self, instruction: Value) -> bool {
        match instruction.opcode() {
            Some(LLVMStore) => !self.misses_the_place(instruction),
            Some(LLVMLoad) => instruction.may_write() && !instruction.is_volatile(),
            Some(LLVMCall) => !only_computes(instruction),
            _ => instruction.may_write(),
        }
    }

    fn misses_the_place(&self, store: Value) -> bool {
        let [(base, start), (own_base, own_start)] =
            [store, self.store].map(|store| base_and_offset(store.operand(1), self.layout));
        let spaces = [base, own_base].map(|base| base.ty().address_space());
        if spaces[0] != spaces[1] && !spaces.contains(&space::GENERIC) {
            return true;
        }
        let bytes = self.layout.size(self.store.accessed_type().scalar()) as i64;
        let distance = own_start.wrapping_add(i64::from(self.lane) * bytes).wrapping_sub(start);
        is_same_address(base, own_base)
            && (distance <= -bytes || distance >= self.layout.store_size(store.accessed_type()) as i64)
    }

    /// An `i1` that is true at the store if the lane is kept.
    fn flag(&self) -> Value {
        let bit = self.store.ty().types().int(1);
        if self.is_always_kept() || !self.is_ever_kept() {
            return bit.constant(self.is_ever_kept().into());
        }
        let phi_for = |step: &Step| match step {
            Step::Join(block, _) => Some(Builder::before(block.first_non_phi()).phi(bit, &[])),
            _ => None,
        };
        let mut flags = Vec::from_iter(self.steps.iter().map(phi_for));
        for (number, step) in self.steps.iter().enumerate() {
            let Step::Join(_, sources) = step else { continue };
            for (source, from) in sources {
                self.build(number, &mut flags).add_incoming(self.build(*source, &mut flags), *from);
            }
        }
        self.build(0, &mut flags)
    }

    fn build(&self, number: usize, flags: &mut [Option<Value>]) -> Value {
        if let Some(flag) = flags[number] {
            return flag;
        }
        let types = self.store.ty().types();
        let flag = match self.steps[number] {
            Step::Is(is_kept) => types.int(1).constant(is_kept.into()),
            Step::Select(Lane { value, index }, sources) => {
                let [then, otherwise] = sources.map(|source| self.build(source, flags));
                let (builder, mut condition) = (Builder::before(value), value.operand(0));
                if condition.ty().is_vector() {
                    condition = builder.extract(condition, types.i32(index.into()));
                }
                builder.select(condition, then, otherwise)
            }
            Step::Unless(Lane { value, index }, source) => {
                let (was_kept, builder, hit) =
                    (self.build(source, flags), Builder::before(value), value.operand(2));
                builder.and(
                    was_kept,
                    builder.compare(IntPredicate::LLVMIntNE, hit, hit.ty().constant(index.into())),
                )
            }
            Step::Join(..) => unreachable!("a join has its phi"),
        };
        *flags[number].insert(flag)
    }
}

/// Whether this calls a built-in that takes only numbers and meets no other work-item, or only ends a scope.
fn only_computes(call: Value) -> bool {
    let is_number = |value: Value| matches!(value.ty().scalar().kind(), TypeKind::Integer | TypeKind::Float);
    call.callee().filter(|callee| callee.is_declaration()).map(Value::name).is_some_and(|name| {
        let meets_others =
            ["barrier", "fence", "work_group_", "sub_group_"].iter().any(|it| name.contains(it));
        name.starts_with("llvm.lifetime.") || call.arguments().all(is_number) && !meets_others
    })
}

/// The same value, or the same arithmetic on the same values.
fn is_same_address(one: Value, other: Value) -> bool {
    let is_same_step = || match one.opcode() {
        Some(LLVMGetElementPtr) => one.indexed_type() == other.indexed_type(),
        opcode => matches!(opcode, Some(LLVMAddrSpaceCast | LLVMBitCast | LLVMSExt | LLVMZExt)),
    };
    one == other
        || one.opcode() == other.opcode()
            && is_same_step()
            && (one.ty(), one.operand_count()) == (other.ty(), other.operand_count())
            && one.operands().zip(other.operands()).all(|(one, other)| is_same_address(one, other))
}

fn base_and_offset(mut address: Value, layout: Layout) -> (Value, i64) {
    let mut offset = 0i64;
    while address.is(LLVMGetElementPtr) || address.is(LLVMBitCast) {
        if address.is(LLVMGetElementPtr) {
            let (terms, constant) = address.offset_terms(layout);
            if !terms.is_empty() {
                break;
            }
            offset = offset.wrapping_add(constant);
        }
        address = address.operand(0);
    }
    (address, offset)
}

/// Stores a part of what `store` does, at an index whose offset in bytes is a multiple of `multiple`.
fn write(builder: &Builder, store: Value, part: Value, index: Value, multiple: u64) {
    let address = builder.index(part.ty().scalar(), store.operand(1), &[index]);
    address.promise_in_bounds();
    let alignment = 1 << (multiple | u64::from(store.alignment())).trailing_zeros();
    builder.store_aligned(part, address, alignment).set_volatile(store.is_volatile());
}

fn write_indexed(store: Value, insertion: Value, layout: Layout) {
    let (builder, part) = (Builder::before(store), insertion.operand(1));
    let (long, last) = (builder.types.int(64), insertion.ty().lanes() - 1);
    // An index that is out of range stays within the vector.
    let index = [builder.resize(insertion.operand(2), long, false), long.constant(last.into())];
    write(&builder, store, part, builder.intrinsic("llvm.umin", long, &index), layout.size(part.ty()));
}

fn write_lanes(store: Value, are_kept: &[Value], layout: Layout) {
    let (vector, types) = (store.operand(0), store.ty().types());
    let mut first = 0;
    while let Some(is_kept) = are_kept.get(first).copied() {
        // Neighbours go together, in the vectors that `.lo` and `.hi` give.
        let is_run = |count: &usize| {
            let lanes = are_kept.get(first..first + count);
            first % count == 0 && lanes.is_some_and(|lanes| lanes.iter().all(|other| *other == is_kept))
        };
        let count = [8, 4, 2].into_iter().find(is_run).unwrap_or(1);
        if !is_kept.is_constant() || is_kept.is_zero() {
            let builder = if is_kept.is_constant() { Builder::before(store) } else { unless(is_kept, store) };
            let part = match count {
                1 => builder.extract(vector, types.i64(first as i64)),
                _ => builder.pick(vector, first as i32..(first + count) as i32),
            };
            let offset = first as u64 * layout.size(vector.ty().scalar());
            write(&builder, store, part, types.i64(first as i64), offset);
        }
        first += count;
    }
}

/// Builds code that runs before the instruction if the condition is false.
fn unless(condition: Value, instruction: Value) -> Builder {
    let (builder, block) = (Builder::before(instruction), instruction.block());
    let rest = instruction.split_before();
    block.terminator().erase();
    builder.go_to_end(block);
    let body = builder.new_block("component");
    builder.branch(condition, rest, body);
    builder.go_to_end(body);
    Builder::before(builder.jump(rest))
}
