//! Values with a lane for each work-item of a vector, and masks.
//!
//! A scalar becomes a vector; a vector becomes a longer one, with each lane's components together;
//! an aggregate becomes an aggregate of such. At width 1 every type stays as it is.

use std::ops::Deref;

use bulkhead_llvm::{Builder, IntPredicate::*, Type, TypeKind, Value};

#[derive(Clone, Copy)]
pub struct Wide<'a> {
    pub builder: &'a Builder,
    pub width: u32,
}

impl Deref for Wide<'_> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        self.builder
    }
}

impl Wide<'_> {
    pub fn ty(self, narrow: Type) -> Type {
        match narrow.kind() {
            _ if self.width == 1 => narrow,
            TypeKind::Void => narrow,
            TypeKind::Array => self.ty(narrow.member(0)).array(narrow.member_count()),
            TypeKind::Struct => {
                let members: Vec<Type> = members(narrow).map(|index| self.ty(narrow.member(index))).collect();
                self.types.structure(&members, false)
            }
            _ => narrow.scalar().vector(narrow.lanes() * self.width),
        }
    }

    fn assemble(self, ty: Type, mut member: impl FnMut(u32) -> Value) -> Value {
        members(ty).fold(ty.poison(), |all, index| self.insert_member(all, member(index), index))
    }

    pub fn broadcast(self, value: Value) -> Value {
        let ty = value.ty();
        if self.width == 1 {
            value
        } else if ty.is_aggregate() {
            self.assemble(self.ty(ty), |index| self.broadcast(self.member(value, index)))
        } else if ty.is_vector() {
            self.pick(value, (0..self.width * ty.lanes()).map(|at| (at % ty.lanes()) as i32))
        } else {
            self.splat(value, self.width)
        }
    }

    /// `0, step, 2 * step, ...`
    pub fn ramp(self, ty: Type, step: i64) -> Value {
        let lanes: Vec<Value> =
            (0..self.width.into()).map(|lane| ty.constant(step.wrapping_mul(lane))).collect();
        Value::vector(&lanes)
    }

    /// Repeats each lane for the components of a vector type.
    pub fn stretch(self, value: Value, components: u32) -> Value {
        if self.width == 1 || components == 1 {
            return value;
        }
        self.pick(value, (0..self.width * components).map(|at| (at / components) as i32))
    }

    /// `then` in the lanes of the mask, `otherwise` in the rest.
    pub fn blend(self, mask: Value, then: Value, otherwise: Value) -> Value {
        let ty = then.ty();
        if self.is_full(mask) {
            then
        } else if ty.is_aggregate() && self.width > 1 {
            self.assemble(ty, |index| {
                self.blend(mask, self.member(then, index), self.member(otherwise, index))
            })
        } else {
            self.select(self.stretch(mask, ty.lanes() / self.width), then, otherwise)
        }
    }

    /// One lane's value. `lane` is an `int`.
    pub fn lane(self, wide: Value, narrow: Type, lane: Value) -> Value {
        if narrow.is_aggregate() {
            return self
                .assemble(narrow, |index| self.lane(self.member(wide, index), narrow.member(index), lane));
        } else if !narrow.is_vector() {
            return self.extract(wide, lane);
        }
        let components = narrow.lanes() as i32;
        match lane.as_int() {
            Some(lane) => self.pick(wide, (0..components).map(|at| lane as i32 * components + at)),
            None => self.components(narrow, lane).fold(narrow.poison(), |all, (own, among_all)| {
                self.insert_lane(all, self.extract(wide, among_all), own)
            }),
        }
    }

    pub fn with_lane(self, wide: Value, value: Value, lane: Value) -> Value {
        let narrow = value.ty();
        if narrow.is_aggregate() {
            self.assemble(wide.ty(), |index| {
                self.with_lane(self.member(wide, index), self.member(value, index), lane)
            })
        } else if narrow.is_vector() {
            let insert = |all, (own, among_all)| self.insert_lane(all, self.extract(value, own), among_all);
            self.components(narrow, lane).fold(wide, insert)
        } else {
            self.insert_lane(wide, value, lane)
        }
    }

    /// The index of each component of a lane, in the narrow and in the wide vector.
    fn components(self, narrow: Type, lane: Value) -> impl Iterator<Item = (Value, Value)> {
        let first = self.mul(lane, self.types.i32(narrow.lanes().into()));
        (0..narrow.lanes().into()).map(move |at| (self.types.i32(at), self.add(first, self.types.i32(at))))
    }

    /// The wide value that has these lanes.
    pub fn gather_lanes(self, lanes: &[Value]) -> Value {
        if lanes[0].ty().is_vector() {
            return self.concatenate(lanes);
        }
        let insert = |all, (lane, value): (i64, &Value)| self.with_lane(all, *value, self.types.i32(lane));
        (0..).zip(lanes).fold(self.ty(lanes[0].ty()).poison(), insert)
    }

    /// For each lane, the value of the lane that it names by its low bits.
    pub fn permute(self, values: Value, sources: Value) -> Value {
        let sources = self.and(sources, sources.ty().constant(i64::from(self.width) - 1));
        let fetch = |lane| self.extract(values, self.extract(sources, self.types.i32(lane)));
        self.gather_lanes(&(0..self.width.into()).map(fetch).collect::<Vec<_>>())
    }

    /// Joins vectors of one type. Their number is padded to a power of two.
    pub fn concatenate(self, vectors: &[Value]) -> Value {
        if let [only] = vectors {
            return *only;
        }
        let (ty, length) = (vectors[0].ty(), vectors[0].ty().lanes() as i32);
        let join = |pair: &[Value]| {
            self.shuffle(pair[0], pair.get(1).copied().unwrap_or(ty.poison()), 0..2 * length)
        };
        self.concatenate(&vectors.chunks(2).map(join).collect::<Vec<_>>())
    }

    pub fn full(self) -> Value {
        self.ty(self.types.int(1)).constant(-1)
    }

    pub fn is_full(self, mask: Value) -> bool {
        mask == self.full()
    }

    /// Outside the mask, `other` may be poison.
    pub fn both(self, mask: Value, other: Value) -> Value {
        self.blend(mask, other, mask.ty().zero())
    }

    pub fn union(self, masks: &[Value]) -> Value {
        let either = |a: Value, b: Value| if a == b || self.is_full(a) { a } else { self.or(a, b) };
        masks.iter().copied().reduce(either).expect("there is at least one part")
    }

    pub fn intersection(self, masks: &[Value]) -> Value {
        masks
            .iter()
            .copied()
            .reduce(|a, b| if a == b { a } else { self.and(a, b) })
            .expect("there is at least one part")
    }

    /// A mask as an integer with a bit for each lane.
    pub fn bits(self, mask: Value) -> Value {
        self.bitcast(mask, self.types.int(self.width))
    }

    pub fn any(self, mask: Value) -> Value {
        self.compare(LLVMIntNE, self.bits(mask), self.types.int(self.width).zero())
    }

    pub fn all(self, mask: Value) -> Value {
        self.compare(LLVMIntEQ, self.bits(mask), self.types.int(self.width).constant(-1))
    }

    /// The number of the lowest bit that is set, as an `int`.
    pub fn lowest(self, bits: Value) -> Value {
        let zero_is_poison = self.types.int(1).constant(1);
        self.resize(
            self.intrinsic("llvm.cttz", bits.ty(), &[bits, zero_is_poison]),
            self.types.int(32),
            false,
        )
    }

    /// Builds `if condition { then } else { otherwise }`, and merges the arms' values if they have any.
    pub fn choose(
        self,
        condition: Value,
        expected: Option<bool>,
        then: impl FnOnce() -> Option<Value>,
        otherwise: impl FnOnce() -> Option<Value>,
    ) -> Option<Value> {
        let [join, second, first] = ["join", "else", "then"].map(|name| self.new_block(name));
        let branch = self.branch(condition, first, second);
        expected.into_iter().for_each(|taken| branch.expect_branch(taken));
        self.go_to_end(first);
        let first = (then(), self.jump(join).block());
        self.go_to_end(second);
        let second = (otherwise(), self.jump(join).block());
        self.go_to_end(join);
        let (a, b) = first.0.zip(second.0)?;
        Some(self.phi(a.ty(), &[(a, first.1), (b, second.1)]))
    }
}

fn members(aggregate: Type) -> impl Iterator<Item = u32> {
    0..aggregate.member_count() as u32
}
