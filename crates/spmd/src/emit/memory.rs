//! Loads and stores. An idle lane never touches the application's memory.

use bulkhead_llvm::{IntPredicate::LLVMIntEQ, Opcode::*, Type, Value};
use bulkhead_protocol::code::Isa;

use super::addresses::Addresses;
use super::body::{Body, Part};
use crate::analysis::access::{Access, Window, carrier, classify, table_words};
use crate::analysis::linear::is_progression;
use crate::intrinsics::{Intrinsic, space};

/// One access in one part.
#[derive(Clone, Copy)]
struct Transfer {
    instruction: Value,
    part: Part,
    /// What one lane moves.
    ty: Type,
    /// The wide value to store; `None` for a load.
    stored: Option<Value>,
}

impl Body<'_> {
    pub fn access(&self, instruction: Value, part: Part) -> Option<Value> {
        let (wide, pointer) = (self.wide, instruction.address()?);
        let kind = classify(instruction, self.shapes);
        match kind {
            Access::Scalar => return self.scalar_access(instruction, part),
            Access::Serial => return self.serially(instruction, part),
            _ => {}
        }
        let ty = carrier(instruction.accessed_type(), self.layout);
        let value = instruction.is(LLVMStore).then(|| self.vector(instruction.operand(0), part.index));
        let transfer =
            Transfer { instruction, part, ty, stored: value.map(|value| wide.bitcast(value, wide.ty(ty))) };
        if let Access::Window(_) = kind {
            self.prefetch(instruction, pointer, part);
        }
        let loaded = match kind {
            Access::Window(window) if self.is_better_apart(transfer, window) => {
                self.far_apart(transfer, pointer)
            }
            Access::Window(window) => self.through_window(transfer, self.window_start(pointer, part), window),
            Access::LikelyWindow(window) => self.if_strided(transfer, window.stride_bytes, |first| {
                self.through_window(transfer, first, window)
            }),
            Access::LikelyScalar => self.if_strided(transfer, 0, |first| {
                Some(wide.broadcast(wide.load_aligned(ty, self.safe_while_idle(first, ty, part), 1)))
            }),
            _ => self.far_apart(transfer, pointer),
        };
        loaded.map(|loaded| wide.bitcast(loaded, wide.ty(instruction.ty())))
    }

    fn scalar_access(&self, instruction: Value, part: Part) -> Option<Value> {
        let address = self.base(instruction.address()?, part.index);
        let address = self.safe_while_idle(address, instruction.accessed_type(), part);
        let copy = self.wide.copy(instruction, |operand| self.base(operand, part.index));
        copy.set_operand(instruction.is(LLVMStore).into(), address);
        if part.may_be_idle {
            copy.drop_poison_flags();
            copy.set_alignment(1);
        }
        instruction.is(LLVMLoad).then_some(copy)
    }

    /// Memory of no consequence, for idle lanes to use instead of branching.
    fn spare(&self, ty: Type, like: Type) -> Value {
        self.wide.in_space(self.around.spare(ty), like)
    }

    fn safe_while_idle(&self, address: Value, ty: Type, part: Part) -> Value {
        if !part.may_be_idle {
            return address;
        }
        self.wide.select(self.wide.any(part.mask), address, self.spare(ty, address.ty()))
    }

    fn has_masked_access(&self, element: Type) -> bool {
        match self.around.isa {
            Isa::Neon | Isa::Sse42 => false,
            Isa::Avx2 => matches!(self.layout.size(element), 4 | 8),
            Isa::Avx512 => self.layout.size(element) <= 8,
        }
    }

    /// A store with gaps needs a mask, which before AVX-512 costs more than a store for each lane.
    fn is_better_apart(&self, transfer: Transfer, window: Window) -> bool {
        self.around.isa != Isa::Avx512 && transfer.stored.is_some() && !window.is_dense()
    }

    /// For consecutive lanes in private or local memory. That belongs to one thread and has slack at both ends,
    /// so idle lanes may read it and write it back.
    fn through_own_window(&self, transfer: Transfer, first: Value) -> Option<Value> {
        let (wide, part) = (self.wide, transfer.part);
        let first = self.safe_while_idle(first, wide.ty(transfer.ty), part);
        let old = wide.load_aligned(wide.ty(transfer.ty), first, 1);
        let Some(new) = transfer.stored else { return Some(old) };
        // LLVM would turn this back into a masked store.
        old.set_volatile(true);
        wide.store_aligned(wide.blend(part.mask, new, old), first, 1);
        None
    }

    fn through_window(&self, transfer: Transfer, first: Value, window: Window) -> Option<Value> {
        let (wide, part) = (self.wide, transfer.part);
        let unmasked = |transfer| self.window_access(transfer, first, window, wide.full());
        let masked = || self.window_access(transfer, first, window, part.mask);
        // A vector's private rows are its own, and valid as a whole if one lane's is.
        let is_own_row = Intrinsic::of_call(transfer.instruction.address()?) == Some(Intrinsic::Private);
        if wide.is_full(part.mask) || is_own_row && !part.may_be_idle && transfer.stored.is_none() {
            unmasked(transfer)
        } else if first.ty().address_space() == space::LOCAL
            && self.around.rewrites_local_memory
            && window.pitch == window.components
            && !transfer.instruction.is_volatile()
        {
            self.through_own_window(transfer, first)
        } else if self.around.isa == Isa::Avx512 && self.has_masked_access(transfer.ty.scalar()) {
            masked()
        } else if is_own_row && window.pitch == window.components {
            self.through_own_window(transfer, first)
        } else if part.is_partial {
            if self.has_masked_access(transfer.ty.scalar()) { masked() } else { self.slowly(transfer) }
        } else if !self.has_masked_access(transfer.ty.scalar()) {
            wide.choose(wide.all(part.mask), Some(true), || unmasked(transfer), || self.slowly(transfer))
        } else if transfer.stored.is_some() {
            // AVX2's masked stores take dozens of cycles on AMD's cores.
            wide.choose(wide.all(part.mask), Some(true), || unmasked(transfer), masked)
        } else {
            masked()
        }
    }

    fn slowly(&self, transfer: Transfer) -> Option<Value> {
        let loaded = self.lane_by_lane(transfer.instruction, transfer.part, false);
        loaded.map(|loaded| self.wide.bitcast(loaded, self.wide.ty(transfer.ty)))
    }

    fn window_access(&self, transfer: Transfer, first: Value, window: Window, mask: Value) -> Option<Value> {
        let (wide, element) = (self.wide, transfer.ty.scalar());
        let (width, pitch, components) = (wide.width as i32, window.pitch.abs(), window.components);
        let mirror = |lane: i32| if window.pitch < 0 { width - 1 - lane } else { lane };
        let start = wide.offset_by(first, window.stride_bytes * i64::from(mirror(0)));
        // For each element of the window, its place in the wide value.
        let owner = |at: i32| (at % pitch < components).then(|| mirror(at / pitch) * components + at % pitch);
        let (span, in_order) = (width * pitch, window.pitch == components);
        let is_whole = wide.is_full(mask) && window.is_dense();
        let enabled = || {
            let lanes = (0..span).map(|at| owner(at).map_or(width, |place| place / components));
            if window.pitch == 1 { mask } else { wide.shuffle(mask, mask.ty().zero(), lanes) }
        };

        if let Some(value) = transfer.stored {
            let spread =
                if in_order { value } else { wide.pick(value, (0..span).map(|at| owner(at).unwrap_or(-1))) };
            match is_whole {
                true => wide.store_aligned(spread, start, 1).set_volatile(transfer.instruction.is_volatile()),
                false => {
                    _ = wide.intrinsic("llvm.masked.store", wide.types.void(), &[spread, start, enabled()])
                }
            }
            return None;
        }
        let loaded = if is_whole || wide.is_full(mask) && !self.has_masked_access(element) {
            let load = wide.load_aligned(element.vector((span - pitch + components) as u32), start, 1);
            load.set_volatile(transfer.instruction.is_volatile());
            load
        } else {
            let ty = element.vector(span as u32);
            wide.intrinsic("llvm.masked.load", ty, &[start, enabled(), ty.zero()])
        };
        let order = (0..width * components).map(|at| mirror(at / components) * pitch + at % components);
        Some(if in_order { loaded } else { wide.pick(loaded, order) })
    }

    /// Tests whether the active lanes' addresses have a stride, and if so gives `then` lane 0's.
    fn if_strided(
        &self,
        transfer: Transfer,
        stride: i64,
        then: impl FnOnce(Value) -> Option<Value>,
    ) -> Option<Value> {
        let (wide, mask) = (self.wide, transfer.part.mask);
        let addresses = self.lane_addresses(transfer.instruction.address()?, transfer.part.index);
        let (claims, indexed) = match addresses {
            Addresses::Indexed { root, indices, scale } if stride % scale == 0 => {
                (wide.sub(indices, wide.ramp(wide.types.int(32), stride / scale)), Some((root, scale)))
            }
            _ => (wide.offset(self.pointers(addresses), wide.ramp(wide.types.int(64), -stride)), None),
        };
        let claims = wide.freeze(claims);
        // Finding an active lane would delay the access. An idle one that disagrees only costs a gather.
        let witness = wide.types.i32(if wide.is_full(mask) { 0 } else { i64::from(wide.width / 2) });
        let claim = wide.extract(claims, witness);
        let agrees = wide.or(wide.compare(LLVMIntEQ, claims, wide.broadcast(claim)), wide.not(mask));
        let first = indexed.map_or(claim, |(root, scale)| wide.index(self.bytes(scale), root, &[claim]));
        wide.choose(
            wide.all(agrees),
            None,
            || then(first),
            || match self.has_gather(transfer) {
                true => self.scattered(transfer, addresses),
                false => self.slowly(transfer),
            },
        )
    }

    fn has_gather(&self, transfer: Transfer) -> bool {
        let least = if transfer.stored.is_some() { Isa::Avx512 } else { Isa::Avx2 };
        self.around.isa >= least && !transfer.ty.is_vector() && matches!(self.layout.size(transfer.ty), 4 | 8)
    }

    /// Scalar arithmetic finds evenly spaced addresses sooner than a gather takes them from a vector.
    fn far_apart(&self, transfer: Transfer, pointer: Value) -> Option<Value> {
        let (wide, part) = (self.wide, transfer.part);
        let anywhere = || self.anywhere(transfer, self.lane_addresses(pointer, part.index));
        let spaced = || {
            self.scattered(
                Transfer { part: Part { mask: wide.full(), ..part }, ..transfer },
                self.spaced_addresses(pointer, part.index),
            )
        };
        if !self.shapes.of(pointer).has_base() && !is_progression(pointer, self.shapes) {
            anywhere()
        } else if wide.is_full(part.mask) {
            spaced()
        } else if !part.is_partial
            && self.cfg.place_of(pointer).is_some_and(|block| self.cfg.depth(block) > 0)
        {
            wide.choose(wide.all(part.mask), None, spaced, || {
                if self.has_gather(transfer) { anywhere() } else { self.slowly(transfer) }
            })
        } else {
            anywhere()
        }
    }

    fn anywhere(&self, transfer: Transfer, addresses: Addresses) -> Option<Value> {
        let Some(words) = table_words(transfer.instruction, self.shapes, self.around.isa) else {
            return self.scattered(transfer, addresses);
        };
        let gather = |ty, addresses| self.scattered(Transfer { ty, ..transfer }, addresses);
        let found = self.look_up(transfer.ty, addresses, words, transfer.part.mask, gather)?;
        Some(self.wide.bitcast(found, self.wide.ty(transfer.ty)))
    }

    fn scattered(&self, transfer: Transfer, addresses: Addresses) -> Option<Value> {
        let (wide, ty, mask) = (self.wide, transfer.ty, transfer.part.mask);
        if self.has_gather(transfer) && !matches!(addresses, Addresses::Spaced { .. }) {
            let pointers = self.pointers(addresses);
            let Some(value) = transfer.stored else {
                return Some(wide.intrinsic(
                    "llvm.masked.gather",
                    wide.ty(ty),
                    &[pointers, mask, wide.ty(ty).zero()],
                ));
            };
            wide.intrinsic("llvm.masked.scatter", wide.types.void(), &[value, pointers, mask]);
            return None;
        }
        let addresses = match wide.is_full(mask) {
            true => addresses,
            false => {
                let pointers = self.pointers(addresses);
                let spare = wide.broadcast(self.spare(ty, pointers.ty().scalar()));
                Addresses::Pointers(wide.select(mask, pointers, spare))
            }
        };
        let lanes = (0..wide.width.into()).map(|lane| wide.types.i32(lane));
        let Some(value) = transfer.stored else {
            let loads: Vec<Value> =
                lanes.map(|lane| wide.load_aligned(ty, self.address_of(addresses, lane), 1)).collect();
            return Some(wide.gather_lanes(&loads));
        };
        for lane in lanes {
            wide.store_aligned(wide.lane(value, ty, lane), self.address_of(addresses, lane), 1);
        }
        None
    }
}
