//! Lets an access happen only if it lies within its object, is aligned, and writes nothing that is read-only.

use bulkhead_llvm::{Builder, IntPredicate::*, Opcode::*, Value};
use bulkhead_protocol::check::{Check, Use};

use super::accesses::Access;
use super::faults::{Fault, Faults};
use super::objects::Objects;

/// Elements up to this size keep a count of them from overflowing an `int`.
const LARGEST_ELEMENT: i64 = 1 << 20;

/// What is computed just before an access.
pub struct Test {
    pub passes: Value,
    pub offset: Value,
    pub bytes: Value,
}

pub fn test(access: &Access, objects: &Objects) -> Test {
    let (builder, origin) = (&Builder::before(access.instruction), &access.origin);
    let (long, writes) = (builder.types.int(64), usize::from(access.kind != Use::Read));
    let offset = origin.offset.value(builder);
    let bytes = match access.bytes {
        Some(bytes) => long.constant(bytes as i64),
        None => builder.freeze(builder.resize(access.instruction.operand(2), long, false)),
    };
    let fits = |position: Value, size: Value| {
        let starts = saturating_sub(builder, size, builder.sub(bytes, long.constant(1)));
        builder.compare(LLVMIntULT, position, starts)
    };
    let of_object = |property: &dyn Fn(usize) -> Value| {
        objects.choose(builder, &origin.sources.objects, origin.object, property)
    };
    let address = || builder.cast(LLVMPtrToInt, access.pointer(), long);

    let position = builder.add(offset, of_object(&|number| objects.get(number).before));
    let mut passes = by_index(builder, access, objects, writes)
        .unwrap_or_else(|| fits(position, of_object(&|number| objects.get(number).bytes[writes])));
    if origin.sources.is_guessed {
        for object in objects.exposed_to(access.pointer().ty().address_space()).map(|at| objects.get(at)) {
            let position = builder.add(object.offset_of(builder, address()), object.before);
            passes = builder.or(passes, fits(position, object.bytes[writes]));
        }
    }
    origin.sources.objects.iter().for_each(|at| objects.get(*at).align_to(access.alignment));
    if !is_surely_aligned(access, objects) {
        // The application's own memory may start anywhere, and then either view of alignment will do.
        let low_bits = long.constant(i64::from(access.alignment) - 1);
        let is_aligned = |value| builder.compare(LLVMIntEQ, builder.and(value, low_bits), long.zero());
        passes = builder.and(passes, builder.or(is_aligned(position), is_aligned(address())));
    }
    if access.bytes.is_none() {
        passes = builder.or(passes, builder.compare(LLVMIntEQ, bytes, long.zero()));
    }
    Test { passes, offset, bytes }
}

fn saturating_sub(builder: &Builder, left: Value, right: Value) -> Value {
    match left.as_uint().zip(right.as_uint()) {
        Some((minuend, subtrahend)) => left.ty().constant(minuend.saturating_sub(subtrahend) as i64),
        None => builder.intrinsic("llvm.usub.sat", left.ty(), &[left, right]),
    }
}

fn is_surely_aligned(access: &Access, objects: &Objects) -> bool {
    let (origin, low_bits) = (&access.origin, i64::from(access.alignment) - 1);
    let steps = origin.offset.terms.iter().fold(origin.offset.constant, |steps, (_, scale)| steps | scale);
    low_bits == 0
        || steps & low_bits == 0 && origin.sources.objects.iter().all(|at| objects.get(*at).before.is_zero())
}

/// Most accesses are `array[index]`. Comparing the index with a count keeps the lanes at 32 bits.
fn by_index(builder: &Builder, access: &Access, objects: &Objects, writes: usize) -> Option<Value> {
    let (origin, types) = (&access.origin, builder.types);
    let (&[object], &[(index, scale)]) = (&origin.sources.objects[..], &origin.offset.terms[..]) else {
        return None;
    };
    let (size, bytes) = (objects.get(object).short_bytes?[writes], i64::try_from(access.bytes?).ok()?);
    if !(0..scale).contains(&origin.offset.constant) || scale.max(bytes) > LARGEST_ELEMENT {
        return None;
    }
    let room = builder.add(size, types.i32(scale));
    let room = saturating_sub(builder, room, types.i32(origin.offset.constant + bytes));
    let count = builder.and(builder.udiv(room, types.i32(scale)), types.i32(i32::MAX.into()));
    let long = types.int(64);
    Some(builder.compare(LLVMIntULT, builder.resize(index, long, true), builder.resize(count, long, false)))
}

/// An access that is not made gives zero.
pub fn guard(access: &Access, test: &Test, faults: &mut Faults) {
    let instruction = access.instruction;
    if test.passes.as_uint() == Some(1) {
        return;
    }
    let (users, before) = (instruction.users(), instruction.block());
    let made = instruction.split_before();
    let after = instruction.next_instruction().expect("a terminator follows").split_before();
    let builder = Builder::before(before.terminator());
    builder.locate_at(instruction);
    let (jump, refused) = (before.terminator(), builder.new_block("refused"));
    builder.branch(test.passes, made, refused).expect_branch(true);
    jump.erase();

    builder.go_to_end(refused);
    let site = faults.site(instruction, Check::Access { kind: access.kind, alignment: access.alignment });
    let fault = Fault { site, object: access.origin.object, offset: test.offset, detail: test.bytes };
    faults.report(&builder, fault);
    builder.jump(after);
    if users.is_empty() {
        return;
    }

    let merge = |value: Value| {
        Builder::before(after.first_non_phi()).phi(value.ty(), &[(value, made), (value.ty().zero(), refused)])
    };
    let result = if instruction.is(LLVMAtomicCmpXchg) {
        // The vectoriser expects this pair to be taken apart at once.
        let members =
            [0, 1].map(|index| merge(Builder::before(made.terminator()).member(instruction, index)));
        let builder = Builder::before(after.first_non_phi());
        (0..)
            .zip(members)
            .fold(instruction.ty().poison(), |pair, (at, own)| builder.insert_member(pair, own, at))
    } else {
        merge(instruction)
    };
    for user in users {
        let places = (0..user.operand_count()).filter(|at| user.operand(*at) == instruction);
        places.for_each(|at| user.set_operand(at, result));
    }
}
