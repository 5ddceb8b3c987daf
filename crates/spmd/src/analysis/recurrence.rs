//! How accesses move from one iteration of a loop to the next.

use bulkhead_llvm::{Layout, Opcode::*, Value};

use super::cfg::{Cfg, Loop};
use super::linear::is_progression;
use super::shapes::Shapes;

/// A step of this length leaves no doubt that it goes from row to row.
const SHORTEST_ROW_BYTES: i64 = 2048;
const LONGEST_CHASE: usize = 24;

/// An address grows by `step * pitch * scale` bytes in each iteration.
pub struct Recurrence {
    pub step: Value,
    /// A factor that only the running code knows, such as the length of a row.
    pub pitch: Option<Value>,
    pub scale: i64,
}

impl Recurrence {
    pub fn bytes(&self) -> Option<i64> {
        self.step.as_int().filter(|_| self.pitch.is_none()).map(|step| step.saturating_mul(self.scale))
    }

    pub fn is_far(&self) -> bool {
        self.bytes().is_none_or(|bytes| bytes.saturating_abs() >= SHORTEST_ROW_BYTES)
    }
}

/// How an access moves in its innermost loop, if it does so evenly.
pub fn advance(cfg: &Cfg, access: Value, layout: Layout) -> Option<Recurrence> {
    follow(cfg, &cfg.loops[cfg.loop_of[cfg.place_of(access)?]?], access.address()?, layout)
}

/// Whether the innermost loop around an access plainly counts to `count` at most.
pub fn ends_within(cfg: &Cfg, access: Value, count: i64) -> bool {
    let around = cfg.place_of(access).and_then(|block| cfg.loop_of[block]);
    let test = around.and_then(|around| cfg.condition(cfg.loops[around].latch));
    let limit = test.filter(|test| test.is(LLVMICmp)).and_then(|test| test.operand(1).as_int());
    limit.is_some_and(|limit| (2..=count).contains(&limit))
}

/// Whether each lane has a cache line of its own, through which it moves in short steps.
/// Rows are often a power of two apart, and then all those lines compete for one set of the cache.
pub fn keeps_a_line_per_lane(cfg: &Cfg, access: Value, shapes: &Shapes) -> bool {
    let are_far_apart = |address: Value| match shapes.of(address).stride {
        Some(stride) if shapes.of(address).has_base() => stride.by.saturating_abs() >= SHORTEST_ROW_BYTES,
        _ => is_progression(address, shapes),
    };
    access.address().is_some_and(are_far_apart)
        && advance(cfg, access, shapes.premises.layout).is_some_and(|each_trip| !each_trip.is_far())
}

/// Whether a load's address depends on what it read in the last iteration, as in a search or a walk along a list.
pub fn chases_itself(cfg: &Cfg, load: Value) -> bool {
    let Some(around) = cfg.place_of(load).and_then(|block| cfg.loop_of[block]) else { return false };
    let (mut sources, mut done) = (vec![load], 0);
    while done < sources.len().min(LONGEST_CHASE) {
        for operand in sources[done].operands().filter(|at| cfg.defines(&cfg.loops[around], *at)) {
            if operand == load {
                return true;
            } else if !sources.contains(&operand) {
                sources.push(operand);
            }
        }
        done += 1;
    }
    false
}

fn follow(cfg: &Cfg, around: &Loop, mut value: Value, layout: Layout) -> Option<Recurrence> {
    let changes = |value: &Value| cfg.defines(around, *value);
    let (mut scale, mut pitch) = (1i64, None);
    while !value.is(LLVMPHI) {
        let [source] = Some(value).filter(changes)?.operands().filter(changes).collect::<Vec<_>>()[..] else {
            return None;
        };
        let factor = match value.opcode()? {
            LLVMGetElementPtr => {
                value.offset_terms(layout).0.iter().find(|term| term.0 == source).map_or(1, |term| term.1)
            }
            LLVMAdd | LLVMOr | LLVMSExt | LLVMZExt | LLVMTrunc => 1,
            LLVMMul => {
                let other = value.operand((value.operand(0) == source).into());
                other.as_int().or_else(|| pitch.replace(other).is_none().then_some(1))?
            }
            LLVMShl => 1i64.checked_shl(value.operand(1).as_uint()? as u32)?,
            _ => return None,
        };
        (value, scale) = (source, scale.checked_mul(factor)?);
    }
    let is_counter = cfg.place_of(value) == Some(around.header);
    let next = value.operands().find(changes).filter(|next| is_counter && next.is(LLVMAdd))?;
    let step = next.operand((next.operand(0) == value).into());
    (next.operands().any(|operand| operand == value) && !changes(&step)).then_some(Recurrence {
        step,
        pitch,
        scale,
    })
}
