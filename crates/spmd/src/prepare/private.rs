//! Moves the private variables that stayed in memory to the arena.
//!
//! `interleave-private`: the copies of a vector's items are interleaved, so that `array[i]` with a uniform `i` is
//! one contiguous access. Condition: every use of the variable's address is a plain, aligned access.

use bulkhead_kernel_ir::intrinsics::{self, calls_llvm};
use bulkhead_kernel_ir::is_atomic;
use bulkhead_llvm::{Builder, IntPredicate::LLVMIntULT, Layout, Module, Opcode::*, Value};
use bulkhead_protocol::tuning::Optimisation::InterleavePrivate;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::options::Options;

/// The offsets of one work-item's private memory.
#[derive(Default)]
pub struct Frame {
    pub bytes: u64,
    pub alignment: u64,
}

impl Frame {
    pub fn reserve(&mut self, bytes: u64, alignment: u64) -> u64 {
        let start = self.bytes.next_multiple_of(alignment);
        self.bytes = start.saturating_add(bytes).min(1 << 56);
        self.alignment = self.alignment.max(alignment);
        start
    }

    pub fn padded_bytes(&self) -> u64 {
        self.bytes.next_multiple_of(self.alignment.max(1))
    }
}

/// Everything that a variable's address reaches.
#[derive(Default)]
struct Uses {
    pointers: FxHashSet<Value>,
    accesses: Vec<Value>,
    block_operations: Vec<Value>,
}

pub fn lower(
    module: &Module,
    function: Value,
    frame: &mut Frame,
    options: &Options,
    whole_vectors: bool,
) -> Result<(), String> {
    let (layout, interleave) = (module.layout(), options.allows(InterleavePrivate));
    let variables: Vec<Value> = function.instructions().filter(|at| at.is(LLVMAlloca)).collect();
    let mut granules = FxHashMap::default();
    for variable in variables.iter().filter(|_| interleave) {
        // Expanding a copy gives the variable at its other end new accesses, so all is expanded first.
        if let Some(uses) = uses_of(*variable, layout) {
            let unit = granule(&uses, layout, whole_vectors).min(8);
            uses.block_operations.into_iter().for_each(|operation| expand(operation, unit));
        }
    }
    for variable in variables.iter().filter(|_| interleave) {
        if let Some(uses) = uses_of(*variable, layout).filter(|uses| uses.block_operations.is_empty()) {
            let granule = granule(&uses, layout, whole_vectors);
            uses.accesses.into_iter().for_each(|access| split(access, granule, layout));
            granules.insert(*variable, granule);
        }
    }
    for variable in variables {
        let count = variable.operand(0).as_uint().ok_or("a private array has no fixed size")?;
        let bytes = layout.size(variable.allocated_type()).saturating_mul(count).clamp(1, 1 << 56);
        let builder = Builder::before(variable);
        match granules.get(&variable).zip(uses_of(variable, layout)) {
            Some((&granule, uses)) => {
                let row = frame.reserve(bytes.next_multiple_of(granule), granule);
                options.note(InterleavePrivate);
                interleave_accesses(module, variable, &uses, row, granule);
                variable.replace_with(variable.ty().poison());
            }
            None => {
                let alignment = u64::from(variable.alignment());
                let bytes = bytes.next_multiple_of(alignment);
                let row = builder.types.i64(frame.reserve(bytes, alignment) as i64);
                variable.replace_with(intrinsics::private(module, &builder, row, bytes, None));
            }
        }
    }
    Ok(())
}

/// `None` if the address escapes, or is used in a way that depends on the variable's layout.
fn uses_of(variable: Value, layout: Layout) -> Option<Uses> {
    let (mut uses, mut waiting) = (Uses::default(), vec![variable]);
    while let Some(pointer) = waiting.pop() {
        if !uses.pointers.insert(pointer) {
            continue;
        }
        for user in pointer.users() {
            match user.opcode()? {
                LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMPHI | LLVMSelect if user.ty().is_pointer() => {
                    waiting.push(user)
                }
                LLVMStore if user.operand(0) == pointer => return None,
                LLVMLoad | LLVMStore if is_regular(user, layout) => uses.accesses.push(user),
                LLVMCall if is_block_operation(user) => {
                    if !uses.block_operations.contains(&user) {
                        uses.block_operations.push(user);
                    }
                }
                _ => return None,
            }
        }
    }
    let is_ours = |operand: Value| {
        !operand.ty().is_pointer() || operand.is_undefined() || uses.pointers.contains(&operand)
    };
    uses.pointers.iter().all(|pointer| pointer.operands().all(is_ours)).then_some(uses)
}

/// No element of such an access straddles two granules.
fn is_regular(access: Value, layout: Layout) -> bool {
    let element = access.accessed_type().scalar();
    let bytes = layout.size(element);
    let is_plain = !element.is_aggregate() && layout.bits(element) == 8 * bytes && bytes <= 8;
    is_plain && !is_atomic(access) && u64::from(access.alignment()) >= bytes.min(4)
}

fn is_block_operation(call: Value) -> bool {
    calls_llvm(call, &["llvm.memcpy", "llvm.memset"])
        && call.operand(2).as_uint().is_some_and(|bytes| bytes > 0)
}

/// The size of most accesses, but at least a word where any access is that wide.
fn granule(uses: &Uses, layout: Layout, whole_vectors: bool) -> u64 {
    let unit = |access: &Value| {
        let ty = access.accessed_type();
        let aligned = u64::from(access.alignment());
        let keeps_vector = whole_vectors && aligned >= layout.size(ty);
        layout.size(if keeps_vector { ty } else { ty.scalar() }).min(aligned)
    };
    let units: Vec<u64> = uses.accesses.iter().map(unit).collect();
    let floor = units.iter().copied().max().unwrap_or(4).min(4);
    let count = |size: &u64| units.iter().filter(|unit| *unit == size).count();
    (0..8).map(|power| 1 << power).max_by_key(|size| (count(size), *size == 4)).unwrap_or(4).max(floor)
}

/// Turns a `memcpy` or `memset` into a loop of accesses.
fn expand(operation: Value, unit: u64) {
    let bytes = operation.operand(2).as_uint().expect("the length is constant");
    let is_fill = !operation.operand(1).ty().is_pointer();
    let alignments = (0..if is_fill { 1 } else { 2 }).map(|index| private_alignment(operation, index));
    let unit = alignments.fold(unit.min(1 << bytes.trailing_zeros()), u64::min);

    let before = operation.block();
    let body = operation.split_before();
    let after = operation.next_instruction().expect("a terminator follows").split_before();
    let builder = Builder::before(operation);
    let (types, word) = (builder.types, builder.types.int(8 * unit as u32));
    let index = builder.phi(types.int(64), &[(types.i64(0), before)]);
    let at = |operand| builder.index(word, operation.operand(operand), &[index]);
    let value = match is_fill {
        true => builder
            .mul(builder.resize(operation.operand(1), word, false), word.constant(0x0101_0101_0101_0101)),
        false => builder.load_aligned(word, at(1), unit as u32),
    };
    builder.store_aligned(value, at(0), unit as u32);
    let next = builder.add(index, types.i64(1));
    index.add_incoming(next, body);
    builder.branch(builder.compare(LLVMIntULT, next, types.i64((bytes / unit) as i64)), body, after);
    body.instructions().last().expect("the jump that splitting left").erase();
    operation.erase();
}

/// Alignment matters only for memory that may be interleaved.
fn private_alignment(operation: Value, index: u32) -> u64 {
    let mut pointer = operation.operand(index);
    while pointer.is(LLVMGetElementPtr) || pointer.is(LLVMAddrSpaceCast) {
        pointer = pointer.operand(0);
    }
    if pointer.is_instruction() {
        operation.attribute_number(bulkhead_llvm::Place::Parameter(index), "align").unwrap_or(1)
    } else {
        8
    }
}

/// Cuts an access that may cover several granules into pieces that do not.
fn split(access: Value, granule: u64, layout: Layout) {
    let (ty, address) = (access.accessed_type(), access.address().expect("an access has an address"));
    let bytes = layout.store_size(ty);
    let piece_bytes = granule.min(access.alignment().into()).min(1 << bytes.trailing_zeros());
    if bytes == piece_bytes {
        return;
    }
    let builder = Builder::before(access);
    let types = builder.types;
    let element_bytes = layout.size(ty.scalar());
    // Pieces that are the vector's own components fold into the code that uses them.
    let piece = match piece_bytes >= element_bytes {
        true => ty.scalar(),
        false => types.int(8 * piece_bytes as u32),
    };
    let piece_bytes = layout.size(piece);
    let pieces = piece.vector((bytes / piece_bytes) as u32);
    let places = (0..pieces.lanes().into())
        .map(|n| (types.i64(n), builder.offset_by(address, n * piece_bytes as i64)));
    let number = if ty.is_pointer() { types.int(64) } else { ty };
    if access.is(LLVMStore) {
        let value = access.operand(0);
        let value = builder
            .bitcast(if ty.is_pointer() { builder.cast(LLVMPtrToInt, value, number) } else { value }, pieces);
        for (lane, place) in places {
            builder.store(builder.extract(value, lane), place);
        }
    } else {
        let insert = |all, (lane, place)| builder.insert_lane(all, builder.load(piece, place), lane);
        let value = builder.bitcast(places.fold(pieces.poison(), insert), number);
        access.replace_uses_with(if ty.is_pointer() { builder.cast(LLVMIntToPtr, value, ty) } else { value });
    }
    access.erase();
}

fn interleave_accesses(module: &Module, variable: Value, uses: &Uses, row: u64, granule: u64) {
    let (layout, types) = (module.layout(), module.types());
    let mut offsets = Offsets { layout, known: FxHashMap::from_iter([(variable, types.i64(0))]) };
    for access in &uses.accesses {
        let offset = offsets.of(access.address().expect("an access has an address"));
        let builder = Builder::before(*access);
        let fills_granule = layout.store_size(access.accessed_type()) == granule;
        let whole = if fills_granule { offset } else { builder.and(offset, types.i64(-(granule as i64))) };
        let mut address =
            intrinsics::private(module, &builder, builder.add(whole, types.i64(row as i64)), granule, None);
        if !fills_granule {
            address = builder.offset(address, builder.sub(offset, whole));
            address.set_in_bounds();
        }
        access.set_operand(access.is(LLVMStore).into(), address);
    }
}

/// Mirrors the arithmetic on a variable's address with arithmetic on offsets.
struct Offsets {
    layout: Layout,
    known: FxHashMap<Value, Value>,
}

impl Offsets {
    fn of(&mut self, pointer: Value) -> Value {
        let long = pointer.ty().types().int(64);
        if let Some(offset) = self.known.get(&pointer) {
            return *offset;
        }
        if pointer.is_undefined() {
            return long.zero();
        }
        let builder = Builder::before(pointer);
        let offset = match pointer.opcode() {
            Some(LLVMPHI) => {
                let phi = builder.phi(long, &[]);
                self.known.insert(pointer, phi);
                pointer.incoming().for_each(|(value, from)| phi.add_incoming(self.of(value), from));
                phi
            }
            Some(LLVMSelect) => {
                builder.select(pointer.operand(0), self.of(pointer.operand(1)), self.of(pointer.operand(2)))
            }
            Some(LLVMGetElementPtr) => {
                builder.add(self.of(pointer.operand(0)), super::added_bytes(&builder, pointer, self.layout))
            }
            _ => self.of(pointer.operand(0)),
        };
        self.known.insert(pointer, offset);
        offset
    }
}
