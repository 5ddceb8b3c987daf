//! The shape of every value and the divergence of every branch, found together as a fixed point.

use bulkhead_llvm::{Layout, Opcode::*, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cfg::Cfg;
use super::control::Control;
use super::shape::{Shape, Spread, Stride};

/// What the launch lets the analysis take for granted.
#[derive(Clone, Copy)]
pub struct Premises {
    pub layout: Layout,
    /// All the global memory that the kernel reaches is small. Otherwise single pointers may still be.
    pub small_buffers: bool,
    /// A vector's private memory is a small object too.
    pub small_frames: bool,
    pub sub_group_size: u32,
    /// In each dimension, a number of which the global id of each group's (or the range's) first item is a multiple.
    pub origin_multiple: [u32; 3],
    /// Lanes and parts are different groups, of this size, at the same local id.
    pub across_groups: Option<[u32; 3]>,
}

pub struct Shapes {
    pub spread: Spread,
    pub premises: Premises,
    /// If all items of a group are compared, rather than those of a box: the reads whose memory may change while
    /// one item after another makes them.
    pub(super) whole_group: Option<FxHashSet<Value>>,
    pub control: Control,
    known: FxHashMap<Value, Shape>,
}

impl Shapes {
    pub fn of_box(cfg: &Cfg, spread: Spread, premises: Premises) -> Self {
        Self::of_call(cfg, spread, premises, std::iter::empty())
    }

    /// For a function whose parameters need not be uniform.
    pub fn of_call(
        cfg: &Cfg,
        spread: Spread,
        premises: Premises,
        parameters: impl Iterator<Item = (Value, Shape)>,
    ) -> Self {
        Self { spread, premises, whole_group: None, control: Control::new(cfg), known: parameters.collect() }
            .solved(cfg)
    }

    /// Only tells what is the same for a whole group from what is not.
    pub fn of_group(cfg: &Cfg, premises: Premises, changing_reads: FxHashSet<Value>) -> Self {
        let (spread, known) = (Spread::single(2, 0), FxHashMap::default());
        Self { spread, premises, whole_group: Some(changing_reads), control: Control::new(cfg), known }
            .solved(cfg)
    }

    fn solved(mut self, cfg: &Cfg) -> Self {
        // Without loops, everything that a block depends on comes before it.
        while self.sweep(cfg) && !cfg.loops.is_empty() {}
        self
    }

    fn sweep(&mut self, cfg: &Cfg) -> bool {
        let mut changed = false;
        for (number, block) in cfg.blocks.iter().enumerate() {
            for instruction in block.instructions() {
                let found = match instruction.is(LLVMPHI) {
                    true => self.merge(cfg, number, instruction),
                    false => self.transfer(instruction),
                };
                let old = self.known.get(&instruction).copied();
                let new = self.normalise(old.map_or(found, |old| old.join(found)));
                changed |= old != Some(new);
                self.known.insert(instruction, new);
            }
            let divergent = cfg.condition(number).is_some_and(|condition| !self.of(condition).is_same());
            changed |= self.control.visit(cfg, number, divergent);
        }
        changed
    }

    fn normalise(&self, shape: Shape) -> Shape {
        let stride = if self.spread.width == 1 { Some(Stride::UNIFORM) } else { shape.stride };
        Shape { stride, per_part: shape.per_part && self.spread.parts > 1, ..shape }
    }

    fn merge(&self, cfg: &Cfg, block: usize, phi: Value) -> Shape {
        // Values from back edges are not known yet in the first sweep.
        let shapes = cfg.incoming(block, phi).filter(|value| self.knows(*value)).map(|value| self.of(value));
        if !self.blends(cfg, block, phi) {
            return shapes.reduce(Shape::join).unwrap_or(Shape::SAME);
        }
        let strides: Vec<_> = shapes.map(|shape| shape.stride).collect();
        let moving =
            strides.iter().copied().find(|stride| stride.is_none_or(|stride| stride.by != 0)).flatten();
        if phi.ty().is_pointer() && strides.iter().all(|stride| stride.is_some_and(|stride| stride.by == 0)) {
            return Shape { stride: Some(Stride::likely(0)), per_part: true, zeros: 0 };
        }
        Shape { stride: strides.into_iter().fold(moving, Stride::guess_either), per_part: true, zeros: 0 }
    }

    /// Whether the lanes of a phi may come from different edges or iterations.
    pub fn blends(&self, cfg: &Cfg, block: usize, phi: Value) -> bool {
        let mut defined = cfg.incoming(block, phi);
        let first = defined.next();
        // Lanes that bring no value may share their neighbours', but a whole box of them would have none to keep.
        let may_be_missing = || self.whole_group.is_some() && phi.operands().any(Value::is_undefined);
        self.control.mixed[block]
            && (defined.any(|value| Some(value) != first)
                || may_be_missing()
                || self.control.ends_divergent_loop(cfg, block))
    }

    /// Whether a condition follows from the ids, so that neighbours nearly always agree on it.
    pub fn compares_strides(&self, condition: Value) -> bool {
        condition.is(LLVMICmp) && condition.operands().all(|operand| self.of(operand).has_base())
    }

    /// False for an instruction that has not been analysed.
    pub fn knows(&self, value: Value) -> bool {
        !value.is_instruction() || self.known.contains_key(&value)
    }

    pub fn of(&self, value: Value) -> Shape {
        match self.known.get(&value) {
            Some(shape) => *shape,
            None if value.is_instruction() => panic!("`{value:?}` was not analysed"),
            None => Shape { zeros: value.as_int().map_or(0, i64::trailing_zeros), ..Shape::SAME },
        }
    }
}
