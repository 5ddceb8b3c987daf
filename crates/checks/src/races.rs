//! Finds races on local memory: two work-items use one cell between the same barriers, and not both only read
//! it, use it atomically, or write the same value.
//!
//! A shadow holds a stamp for each cell and each kind of use. Most accesses need none, since nothing that could
//! race with them lies in their stretch.

use std::collections::{BTreeMap, HashMap};

use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Builder, IntPredicate::*, Module, Opcode::*, Value};
use bulkhead_protocol::check::{Check, Use, stamp};

use super::accesses::Access;
use super::barriers::Epochs;
use super::bounds::Test;
use super::faults::{Fault, Faults, query, rarely};
use super::objects::Objects;
use super::stretches;

const USES: [Use; 3] = [Use::Read, Use::Write, Use::Atomic];
const STAMP_BYTES: u64 = 8;

/// An access that may race.
struct Watched {
    site: usize,
    /// Whether it may meet each of [`USES`].
    rivals: [bool; 3],
}

pub struct Races<'a> {
    objects: &'a Objects,
    /// By their place among the accesses.
    watched: BTreeMap<usize, Watched>,
    /// Every watched access covers whole cells of this size.
    cell_bytes: u64,
    /// The shadows of `local` variables.
    shadows: HashMap<usize, Value>,
}

impl<'a> Races<'a> {
    /// Call this before any other site is numbered, since a stamp has room for low numbers only.
    pub fn plan(
        kernel: Value,
        accesses: &[Access],
        barriers: &[Value],
        objects: &'a Objects,
        faults: &mut Faults,
    ) -> Self {
        let mut local: HashMap<Value, Vec<usize>> = HashMap::new();
        for (index, access) in accesses.iter().enumerate() {
            let is_move = access.instruction.callee().is_some_and(|to| to.name().starts_with("llvm.memmove"));
            let sources = &access.origin.sources;
            if !is_move && !sources.is_guessed && sources.objects.iter().all(|at| objects.get(*at).is_local())
            {
                local.entry(access.instruction).or_default().push(index);
            }
        }
        let mut rivals: BTreeMap<usize, [bool; 3]> = BTreeMap::new();
        // An access that some stretch orders by hand would look like a race there.
        let mut exempt = Vec::new();
        for stretch in if local.is_empty() { Vec::new() } else { stretches::all(kernel, barriers) } {
            let members: Vec<usize> =
                stretch.iter().filter_map(|at| local.get(at)).flatten().copied().collect();
            if stretches::has_own_order(&stretch) {
                exempt.extend(members);
                continue;
            }
            let uses = |index: &usize| {
                let access = &accesses[*index];
                access.origin.sources.objects.iter().map(|object| (*object, access.kind))
            };
            let mut present: HashMap<usize, [bool; 3]> = HashMap::new();
            for (object, kind) in members.iter().flat_map(uses) {
                present.entry(object).or_default()[kind as usize] = true;
            }
            for (index, (object, kind)) in members.iter().flat_map(|at| uses(at).map(move |own| (*at, own))) {
                let clashes =
                    |other: &Use| present[&object][*other as usize] && (*other != kind || kind == Use::Write);
                for other in USES.into_iter().filter(clashes) {
                    rivals.entry(index).or_default()[other as usize] = true;
                }
            }
        }
        exempt.iter().for_each(|index| _ = rivals.remove(index));

        let steps =
            rivals.keys().map(|at| u64::from(accesses[*at].alignment) | accesses[*at].bytes.unwrap_or(1));
        let cell_bytes = 1 << steps.fold(STAMP_BYTES, |all, step| all | step).trailing_zeros();
        let watch = |(index, rivals): (usize, _)| {
            let site = faults.site(accesses[index].instruction, Check::Race(accesses[index].kind));
            (index, Watched { site, rivals })
        };
        Self {
            objects,
            watched: rivals.into_iter().map(watch).collect(),
            cell_bytes,
            shadows: HashMap::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.watched.is_empty()
    }

    /// The accesses have their guards already, so only good ones get here.
    pub fn watch(
        &mut self,
        module: &Module,
        accesses: &[Access],
        tests: &[Test],
        epochs: &Epochs,
        zero: Value,
        faults: &Faults,
    ) {
        for (&index, watched) in &std::mem::take(&mut self.watched) {
            let (access, test) = (&accesses[index], &tests[index]);
            let builder = Builder::before(access.instruction);
            let (types, origin) = (builder.types, &access.origin);
            let (objects, possible) = (self.objects, &origin.sources.objects);
            let shadow = objects.choose(&builder, possible, origin.object, |at| self.shadow(module, at));
            let bytes = objects.choose(&builder, possible, origin.object, |at| objects.get(at).bytes[0]);
            let padded = builder.and(builder.add(bytes, types.i64(7)), types.i64(-8));
            let item = query(module, &builder, "local_linear_id");
            let site = (watched.site as u64).min(stamp::LAST_SITE) << stamp::SITE_SHIFT;
            let stamp = builder.or(builder.or(epochs.current(&builder), types.i64(site as i64)), item);
            let content = Content::of(&builder, access);
            for_each_cell(access.instruction, test.bytes, self.cell_bytes, |next, within| {
                let builder = Builder::before(next);
                let offset = builder.add(test.offset, within);
                let slots = USES.map(|kind| {
                    let place = builder.add(builder.mul(padded, types.i64(kind as i64)), offset);
                    let scale = types.i64((STAMP_BYTES / self.cell_bytes) as i64);
                    inside(&builder, shadow, builder.mul(place, scale))
                });
                let cell = Cell { next, access, watched, offset, slots, item, stamp, zero, epochs, faults };
                cell.look_for_rivals();
                match content {
                    Some(content) => cell.note_write(content.at(&builder, within, self.cell_bytes), within),
                    None => cell.note_shared_use(),
                }
            });
        }
    }

    fn shadow(&mut self, module: &Module, number: usize) -> Value {
        let (object, cell_bytes) = (self.objects.get(number), self.cell_bytes);
        let create = || {
            let cells = object.bytes[0].as_uint().unwrap_or(0).next_multiple_of(8) / cell_bytes;
            let ty = module.types().int(64).array(cells * USES.len() as u64);
            let shadow = module.add_global("shadow", ty, space::LOCAL);
            shadow.set_initialiser(Some(ty.poison()));
            shadow
        };
        object.shadow.unwrap_or_else(|| *self.shadows.entry(number).or_insert_with(create))
    }
}

/// Telling the vectoriser that an address stays in its object lets it trust a stride.
fn inside(builder: &Builder, base: Value, offset: Value) -> Value {
    let address = builder.offset(base, offset);
    address.promise_in_bounds();
    address
}

/// `code` gets the instruction before which it is to build, and the cell's offset within the access.
fn for_each_cell(access: Value, bytes: Value, cell_bytes: u64, code: impl FnOnce(Value, Value)) {
    let types = bytes.ty().types();
    if bytes.as_uint() == Some(cell_bytes) {
        return code(access, types.i64(0));
    }
    let before = access.block();
    let [head, body, after] = [(); 3].map(|()| access.split_before());
    let builder = Builder::before(head.terminator());
    let within = builder.phi(types.int(64), &[(types.i64(0), before)]);
    let jump = head.terminator();
    builder.branch(builder.compare(LLVMIntULT, within, bytes), body, after);
    jump.erase();
    let latch = body.terminator();
    latch.set_successor(0, head);
    builder.go_before(latch);
    within.add_incoming(builder.add(within, types.i64(cell_bytes as i64)), body);
    code(latch, within);
}

/// What a write puts into memory.
#[derive(Clone, Copy)]
enum Content {
    At(Value),
    Byte(Value),
}

impl Content {
    fn of(builder: &Builder, access: &Access) -> Option<Self> {
        let instruction = access.instruction;
        (access.kind == Use::Write).then(|| match instruction.is(LLVMStore) {
            true => {
                let copy = builder.variable(instruction.operand(0).ty());
                builder.store(builder.freeze(instruction.operand(0)), copy);
                Self::At(copy)
            }
            false if instruction.operand(1).ty().is_pointer() => Self::At(instruction.operand(1)),
            false => Self::Byte(instruction.operand(1)),
        })
    }

    fn at(self, builder: &Builder, within: Value, bytes: u64) -> Value {
        let ty = builder.types.int(8 * bytes as u32);
        match self {
            Self::At(source) => builder.freeze(builder.load_aligned(ty, builder.offset(source, within), 1)),
            Self::Byte(byte) => {
                builder.mul(builder.resize(byte, ty, false), ty.constant(0x0101_0101_0101_0101))
            }
        }
    }
}

/// One cell of one access.
struct Cell<'a> {
    /// Code goes before this.
    next: Value,
    access: &'a Access,
    watched: &'a Watched,
    offset: Value,
    /// The addresses of its stamps.
    slots: [Value; 3],
    item: Value,
    stamp: Value,
    zero: Value,
    epochs: &'a Epochs,
    faults: &'a Faults<'a>,
}

impl Cell<'_> {
    fn stamp_of(&self, builder: &Builder, kind: Use) -> Value {
        builder.load(builder.types.int(64), self.slots[kind as usize])
    }

    /// Reads what was just written. The items of a vector write at once, so another's value may have won.
    fn read_back(&self, builder: &Builder, like: Value, address: Value) -> Value {
        builder.load_aligned(like.ty(), inside(builder, address, self.zero), 1)
    }

    fn is_anothers(&self, builder: &Builder, stamp: Value) -> Value {
        let user = builder.and(stamp, builder.types.i64((stamp::ITEM | stamp::SHARED) as i64));
        builder.and(self.epochs.is_current(builder, stamp), builder.compare(LLVMIntNE, user, self.item))
    }

    fn report_if(&self, condition: Value, rival: impl FnOnce(&Builder) -> Value) {
        rarely(self.next, condition, |builder| {
            let (site, object) = (self.watched.site, self.access.origin.object);
            self.faults.report(builder, Fault { site, object, offset: self.offset, detail: rival(builder) });
        });
    }

    fn look_for_rivals(&self) {
        for kind in USES.into_iter().filter(|at| *at != self.access.kind && self.watched.rivals[*at as usize])
        {
            let builder = Builder::before(self.next);
            let rival = self.stamp_of(&builder, kind);
            self.report_if(self.is_anothers(&builder, rival), |_| rival);
        }
    }

    /// The first user's stamp stays, and the others mark it as shared.
    fn note_shared_use(&self) {
        let (builder, slot) = (Builder::before(self.next), self.slots[self.access.kind as usize]);
        let earlier = self.stamp_of(&builder, self.access.kind);
        builder.store(builder.select(self.epochs.is_current(&builder, earlier), earlier, self.stamp), slot);
        let first = self.read_back(&builder, earlier, slot);
        let user = builder.and(first, builder.types.i64((stamp::ITEM | stamp::SHARED) as i64));
        let is_unmarked = builder.compare(LLVMIntULE, user, builder.types.i64(stamp::ITEM as i64));
        let is_second = builder.and(is_unmarked, builder.compare(LLVMIntNE, user, self.item));
        rarely(self.next, is_second, |builder| {
            builder.store(builder.or(first, builder.types.i64(stamp::SHARED as i64)), slot);
        });
    }

    /// Makes the write early, to see whether it changes what another work-item has written.
    fn note_write(&self, value: Value, within: Value) {
        let (builder, slot) = (Builder::before(self.next), self.slots[Use::Write as usize]);
        let address = inside(&builder, self.access.pointer(), within);
        let (earlier, old) =
            (self.stamp_of(&builder, Use::Write), builder.load_aligned(value.ty(), address, 1));
        builder.store(self.stamp, slot);
        builder.store_aligned(value, address, 1);
        let replaces =
            builder.and(self.is_anothers(&builder, earlier), builder.compare(LLVMIntNE, old, value));
        let is_lost = builder.compare(LLVMIntNE, self.read_back(&builder, value, address), value);
        self.report_if(builder.or(replaces, is_lost), |builder| {
            builder.select(replaces, earlier, self.read_back(builder, earlier, slot))
        });
    }
}
