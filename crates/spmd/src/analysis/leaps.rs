//! Finds loads that leap through memory, as in `for (i = id; i < n; i += global_size)`.
//!
//! The processor's prefetchers lose track of such steps, so the code has to prefetch for itself.

use bulkhead_llvm::{Layout, Opcode::*, Value};

use super::cfg::{Cfg, Loop};

/// Constant steps shorter than this are left to the processor.
const SHORTEST_LEAP_BYTES: i64 = 2048;

/// An address grows by `step * scale` bytes in each iteration.
pub struct Leap {
    pub step: Value,
    pub scale: i64,
}

impl Leap {
    pub fn bytes(&self) -> Option<i64> {
        self.step.as_int().map(|step| step.saturating_mul(self.scale))
    }

    pub fn is_far(&self) -> bool {
        self.bytes().is_none_or(|bytes| bytes.saturating_abs() >= SHORTEST_LEAP_BYTES)
    }
}

/// How a load moves in its innermost loop, if it does so evenly.
pub fn advance(cfg: &Cfg, load: Value, layout: Layout) -> Option<Leap> {
    follow(cfg, &cfg.loops[cfg.loop_of[cfg.place_of(load)?]?], load.operand(0), layout)
}

fn follow(cfg: &Cfg, around: &Loop, mut value: Value, layout: Layout) -> Option<Leap> {
    let changes = |value: &Value| cfg.defines(around, *value);
    let mut scale = 1i64;
    while !value.is(LLVMPHI) {
        let [source] = Some(value).filter(changes)?.operands().filter(changes).collect::<Vec<_>>()[..] else {
            return None;
        };
        let factor = match value.opcode()? {
            LLVMGetElementPtr => {
                value.offset_terms(layout).0.iter().find(|term| term.0 == source).map_or(1, |term| term.1)
            }
            LLVMAdd | LLVMOr | LLVMSExt | LLVMZExt | LLVMTrunc => 1,
            LLVMMul => value.operand(1).as_int()?,
            LLVMShl => 1i64.checked_shl(value.operand(1).as_uint()? as u32)?,
            _ => return None,
        };
        (value, scale) = (source, scale.checked_mul(factor)?);
    }
    let is_counter = cfg.place_of(value) == Some(around.header);
    let next = value.operands().find(changes).filter(|next| is_counter && next.is(LLVMAdd))?;
    let step = next.operand((next.operand(0) == value).into());
    (next.operands().any(|operand| operand == value) && !changes(&step)).then_some(Leap { step, scale })
}
