//! Loads and stores, each as [`crate::plan::lowering`] has chosen. An idle lane never touches the application's memory.

use crate::plan::lowering::NEAR_WORDS;
use bulkhead_llvm::{IntPredicate::LLVMIntEQ, Opcode::*, Type, Value};
use bulkhead_protocol::tuning::Optimisation::*;
use bulkhead_protocol::tuning::Optimisation::{NearLoads, WordGathers};

use super::addresses::Addresses;
use super::body::{Body, Part};
use crate::analysis::access::{Access, Window, carrier, classify};
use crate::plan::lowering::{LARGEST_COPIED_BLOCK, Lowering, Masking, Scattering, is_own_row};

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
        let ty = carrier(instruction.accessed_type(), self.layout);
        let transfer = || {
            let value = instruction.is(LLVMStore).then(|| self.vector(instruction.operand(0), part.index));
            Transfer { instruction, part, ty, stored: value.map(|value| wide.bitcast(value, wide.ty(ty))) }
        };
        let loaded = match self.lowerings.of(instruction) {
            Lowering::Scalar => return self.scalar_access(instruction, part),
            Lowering::Serial => return self.serially(instruction, part),
            Lowering::Window(window, masking) => {
                self.options.note(Windows);
                self.prefetch(instruction, pointer, part);
                self.through_window(transfer(), self.window_start(pointer, part), window, masking)
            }
            Lowering::CheckedWindow(window, masking, otherwise) => {
                let transfer = transfer();
                self.if_strided(transfer, window.stride_bytes, otherwise, |first| {
                    self.prefetch_checked(instruction, first, window);
                    self.through_window(transfer, first, window, masking)
                })
            }
            Lowering::CheckedScalar(otherwise) => self.if_strided(transfer(), 0, otherwise, |first| {
                Some(wide.broadcast(wide.load_aligned(ty, self.safe_while_idle(first, ty, part), 1)))
            }),
            Lowering::Spaced(otherwise) => {
                if let Access::Window(_) = classify(instruction, self.shapes) {
                    self.prefetch(instruction, pointer, part);
                }
                self.spaced(transfer(), pointer, None, otherwise)
            }
            Lowering::CheckedSpacing(window, otherwise) => {
                self.spaced(transfer(), pointer, Some(window), otherwise)
            }
            Lowering::Table(words, otherwise) => {
                self.options.note(Tables);
                self.through_table(transfer(), self.lane_addresses(pointer, part), words, otherwise)
            }
            Lowering::Near(otherwise) => {
                self.options.note(NearLoads);
                let addresses = self.around_first_lane(self.lane_addresses(pointer, part), part.mask);
                self.through_table(transfer(), addresses, NEAR_WORDS, otherwise)
            }
            Lowering::Scattered(how) => self.scattered(transfer(), self.lane_addresses(pointer, part), how),
        };
        loaded.map(|loaded| wide.bitcast(loaded, wide.ty(instruction.ty())))
    }

    fn through_table(
        &self,
        transfer: Transfer,
        addresses: Addresses,
        words: u32,
        otherwise: Scattering,
    ) -> Option<Value> {
        let gather = |ty: Type, addresses| {
            // Narrow elements are fetched within their words, which every processor with tables can gather.
            let how = if ty == transfer.ty { otherwise } else { Scattering::Instruction };
            self.scattered(Transfer { ty, ..transfer }, addresses, how)
        };
        self.look_up(transfer.ty, addresses, words, transfer.part.mask, gather)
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
        self.wide.in_space(self.tile.spare(ty), like)
    }

    fn safe_while_idle(&self, address: Value, ty: Type, part: Part) -> Value {
        if !part.may_be_idle {
            return address;
        }
        self.wide.select(self.wide.any(part.mask), address, self.spare(ty, address.ty()))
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

    fn through_window(
        &self,
        transfer: Transfer,
        first: Value,
        window: Window,
        masking: Masking,
    ) -> Option<Value> {
        let (wide, part) = (self.wide, transfer.part);
        let unmasked = || self.window_access(transfer, first, window, wide.full());
        let partial = || match masking {
            Masking::SerialIfPartial => self.slowly(transfer),
            _ => self.window_access(transfer, first, window, part.mask),
        };
        let reads_own_row =
            is_own_row(transfer.instruction) && !part.may_be_idle && transfer.stored.is_none();
        match masking {
            _ if wide.is_full(part.mask) || reads_own_row => unmasked(),
            Masking::Blended => {
                self.options.note(BlendedStores);
                self.through_own_window(transfer, first)
            }
            Masking::Masked => partial(),
            _ if part.is_partial => partial(),
            _ => wide.choose(wide.all(part.mask), Some(true), unmasked, partial),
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
        let (length, is_volatile) = (span - pitch + components, transfer.instruction.is_volatile());
        let is_unmasked = is_whole || wide.is_full(mask) && !self.options.target.has_predication();
        if is_unmasked && !is_volatile && length.count_ones() > 1 {
            let order = (0..width * components).map(|at| mirror(at / components) * pitch + at % components);
            return Some(self.load_in_pieces(element, start, length, order));
        }
        let loaded = if is_unmasked {
            let load = wide.load_aligned(element.vector(length as u32), start, 1);
            load.set_volatile(is_volatile);
            load
        } else {
            let ty = element.vector(span as u32);
            wide.intrinsic("llvm.masked.load", ty, &[start, enabled(), ty.zero()])
        };
        let order = (0..width * components).map(|at| mirror(at / components) * pitch + at % components);
        Some(if in_order { loaded } else { wide.pick(loaded, order) })
    }

    /// LLVM loads a vector of an odd length one element at a time. The last piece overlaps the one before it.
    fn load_in_pieces(
        &self,
        element: Type,
        start: Value,
        length: i32,
        order: impl Iterator<Item = i32>,
    ) -> Value {
        let (wide, bytes) = (self.wide, self.layout.size(element) as i32);
        let each = (self.options.target.vector_bytes() as i32 / bytes).min(1 << length.ilog2());
        let (count, last) = ((length + each - 1) / each, length - each);
        let piece = |number: i32| {
            let offset = (number * each).min(last) * bytes;
            wide.load_aligned(element.vector(each as u32), wide.offset_by(start, offset.into()), 1)
        };
        let place = |at: i32| if at < (count - 1) * each { at } else { (count - 1) * each + at - last };
        wide.pick(wide.concatenate(&Vec::from_iter((0..count).map(piece))), order.map(place))
    }

    /// Tests whether the active lanes' addresses have a stride, and if so gives `then` lane 0's.
    fn if_strided(
        &self,
        transfer: Transfer,
        stride: i64,
        otherwise: Scattering,
        then: impl FnOnce(Value) -> Option<Value>,
    ) -> Option<Value> {
        let (wide, mask) = (self.wide, transfer.part.mask);
        self.options.note(CheckedStrides);
        let addresses = self.lane_addresses(transfer.instruction.address()?, transfer.part);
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
        wide.choose(wide.all(agrees), None, || then(first), || self.seldom(transfer, || addresses, otherwise))
    }

    /// The way out of a test that nearly always passes. A loop is shorter than an access for each lane, which
    /// only a short kernel can afford.
    fn seldom(
        &self,
        transfer: Transfer,
        addresses: impl FnOnce() -> Addresses,
        how: Scattering,
    ) -> Option<Value> {
        let is_short = self.wide.is_full(transfer.part.mask)
            && self.cfg.instructions().nth(LARGEST_COPIED_BLOCK).is_none();
        match how {
            Scattering::LaneByLane if !is_short => self.slowly(transfer),
            _ => self.scattered(transfer, addresses(), how),
        }
    }

    /// Scalar arithmetic finds evenly spaced addresses sooner than a gather takes them from a vector.
    fn spaced(
        &self,
        transfer: Transfer,
        pointer: Value,
        likely: Option<Window>,
        otherwise: Scattering,
    ) -> Option<Value> {
        let (wide, part) = (self.wide, transfer.part);
        let anywhere = || self.lane_addresses(pointer, part);
        let spaced = || {
            self.options.note(SpacedAccesses);
            let part = Part { mask: wide.full(), ..part };
            let (transfer, addresses) = (Transfer { part, ..transfer }, self.spaced_addresses(pointer, part));
            let apart = || self.scattered(transfer, addresses, Scattering::LaneByLane);
            let (Some(window), Addresses::Spaced { first, distance }) = (likely, addresses) else {
                return apart();
            };
            self.options.note(CheckedStrides);
            let is = |bytes: i64| wide.compare(LLVMIntEQ, distance, distance.ty().constant(bytes));
            let once = || Some(wide.broadcast(wide.load_aligned(transfer.ty, first, 1)));
            let otherwise =
                || if transfer.stored.is_some() { apart() } else { wide.choose(is(0), None, once, apart) };
            wide.choose(
                is(window.stride_bytes),
                None,
                || self.window_access(transfer, first, window, part.mask),
                otherwise,
            )
        };
        if wide.is_full(part.mask) {
            spaced()
        } else if part.is_partial {
            self.scattered(transfer, anywhere(), otherwise)
        } else {
            wide.choose(wide.all(part.mask), None, spaced, || self.seldom(transfer, anywhere, otherwise))
        }
    }

    fn scattered(&self, transfer: Transfer, addresses: Addresses, how: Scattering) -> Option<Value> {
        let (wide, ty, mask) = (self.wide, transfer.ty, transfer.part.mask);
        if how == Scattering::InWords {
            self.options.note(WordGathers);
            return Some(self.gather_in_words(ty, addresses, mask));
        } else if how == Scattering::Instruction {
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
