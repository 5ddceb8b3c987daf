//! Sees a value as a list of scalars, its leaves, and says which of them an access is really about.
//!
//! Clang loads a whole vector for `v[i].x`, which would then race with `v[i].y = 2`. It also loads and stores a whole
//! private one for `v.x = 1`, which would then be blamed as the first read of `v.y`.

use std::iter::successors;

use bulkhead_llvm::{Builder, Layout, Opcode::*, Type, TypeKind, Value};

/// A value with more leaves counts as set.
const MOST_LEAVES: u64 = 256;
/// How many insertions and shuffles a component is followed through.
const MOST_STEPS: u32 = 6;

#[derive(Clone)]
pub struct Leaf {
    pub ty: Type,
    /// In memory.
    pub offset: u64,
    path: Vec<u32>,
}

impl Leaf {
    /// An integer of the same size.
    pub fn bits_type(&self, layout: Layout) -> Type {
        self.ty.types().int(layout.bits(self.ty) as u32)
    }

    /// This leaf of a value, as such an integer.
    pub fn bits_of(&self, builder: &Builder, value: Value, layout: Layout) -> Value {
        let step = |whole: Value, index: &u32| match whole.ty().is_vector() {
            true => builder.extract(whole, builder.types.i32((*index).into())),
            false => builder.member(whole, *index),
        };
        let leaf = builder.freeze(self.path.iter().fold(value, step));
        builder.cast(
            if self.ty.is_pointer() { LLVMPtrToInt } else { LLVMBitCast },
            leaf,
            self.bits_type(layout),
        )
    }

    /// Whether it lies in the member of an aggregate that these indices lead to.
    pub fn is_within(&self, indices: &[u32]) -> bool {
        self.path.starts_with(indices)
    }
}

fn count(ty: Type) -> u64 {
    match ty.kind() {
        TypeKind::Struct => {
            (0..ty.member_count() as u32).map(|at| count(ty.member(at))).fold(0, u64::saturating_add)
        }
        TypeKind::Array => ty.member_count().saturating_mul(count(ty.member(0)).max(1)),
        _ if ty.is_void() => 0,
        _ => ty.lanes().into(),
    }
}

/// Empty for a type that is too big to follow.
pub fn of(ty: Type, layout: Layout) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    let mut waiting = Vec::from_iter((1..=MOST_LEAVES).contains(&count(ty)).then_some(Leaf {
        ty,
        offset: 0,
        path: Vec::new(),
    }));
    while let Some(Leaf { ty, offset, path }) = waiting.pop() {
        if !ty.is_vector() && !ty.is_aggregate() {
            leaves.push(Leaf { ty, offset, path });
            continue;
        }
        let members = if ty.is_vector() { ty.lanes() } else { ty.member_count() as u32 };
        waiting.extend((0..members).rev().map(|index| {
            let within = match ty.is_vector() {
                true => u64::from(index) * layout.bits(ty.scalar()) / 8,
                false => layout.offset(ty, index),
            };
            Leaf { ty: ty.member(index), offset: offset + within, path: [&path[..], &[index]].concat() }
        }));
    }
    leaves
}

/// The operand of a shuffle, and its component, that an entry of the mask names.
pub fn picked(shuffle: Value, entry: i32) -> Option<(Value, u32)> {
    let (entry, lanes) = (u32::try_from(entry).ok()?, shuffle.operand(0).ty().lanes());
    Some((shuffle.operand(entry / lanes), entry % lanes))
}

/// Whether a store only puts back a component that it has just loaded from the same place.
pub fn is_put_back(store: Value, lane: u32) -> bool {
    let step = |&(vector, lane): &(Value, u32)| match vector.opcode()? {
        LLVMInsertElement if vector.operand(2).as_uint()? != lane.into() => Some((vector.operand(0), lane)),
        LLVMShuffleVector => picked(vector, vector.shuffle_mask()[lane as usize]),
        _ => None,
    };
    if !store.operand(0).ty().is_vector() {
        return false;
    }
    let Some((load, from)) = successors(Some((store.operand(0), lane)), step).last() else { return false };
    load.is(LLVMLoad)
        && (load.operand(0), from) == (store.operand(1), lane)
        && load.ty().scalar() == store.operand(0).ty().scalar()
        && successors(load.next_instruction(), |at| at.next_instruction()).find(|at| at.may_write())
            == Some(store)
}

/// Whether anything is done with a component of a loaded value.
pub fn is_needed(value: Value, lane: u32) -> bool {
    fn follow(vector: Value, lane: u32, steps: u32) -> bool {
        let needs = |user: Value| match user.opcode() {
            Some(LLVMExtractElement) => user.operand(1).as_uint().is_none_or(|index| index == lane.into()),
            Some(LLVMInsertElement) => {
                user.operand(2).as_uint() != Some(lane.into()) && follow(user, lane, steps + 1)
            }
            Some(LLVMFreeze) => follow(user, lane, steps + 1),
            Some(LLVMShuffleVector) => (0..).zip(user.shuffle_mask()).any(|(to, entry)| {
                picked(user, entry) == Some((vector, lane)) && follow(user, to, steps + 1)
            }),
            Some(LLVMStore) => !is_put_back(user, lane),
            _ => true,
        };
        steps > MOST_STEPS || vector.users().into_iter().any(needs)
    }
    !value.ty().is_vector() || follow(value, lane, 0)
}
