//! The instructions of `OpenCL.std`, nearly all of which are the built-in of the same name.

use bulkhead_kernel_ir::space;
use bulkhead_llvm::Value;
use spirv::OpenclStd100Op;

use super::builtins::{Argument, Sign, lanes_suffix, rounding_suffix};
use super::reader::Instruction;
use super::{Made, Translator};
use crate::portable::PRINTF;
use crate::progress::Result;

pub fn is_debug_information(set: &str) -> bool {
    set.contains("DebugInfo") || set == "SPIRV.debug"
}

impl Translator<'_> {
    pub(super) fn extended(&self, instruction: &Instruction) -> Result<Made> {
        let set = self.spirv.definition(instruction.words[0]).text(0);
        if set.starts_with("NonSemantic.") || is_debug_information(&set) {
            return Ok(Made::Nothing);
        }
        match OpenclStd100Op::from_u32(instruction.words[1]).filter(|_| set == "OpenCL.std") {
            Some(op) => self.standard(&format!("{op:?}"), instruction).map(Made::Value),
            None => instruction.unsupported(&format!("instruction {} of {set}", instruction.words[1])),
        }
    }

    fn standard(&self, name: &str, instruction: &Instruction) -> Result<Value> {
        let (result, mut ids) = (self.ty(instruction.ty)?, &instruction.words[2..]);
        if name == PRINTF {
            let types = self.builder.types;
            let printf = self
                .module
                .declare(PRINTF, types.int(32).variadic_function(&[types.pointer(space::CONSTANT)]));
            let mut arguments = self.operands(ids)?;
            arguments[0] =
                bulkhead_kernel_ir::calls::cast(&self.builder, arguments[0], types.pointer(space::CONSTANT));
            return Ok(self.builder.call(printf, &arguments));
        }
        let (name, sign) = match name {
            // These end in a literal: a number of lanes, or a rounding mode.
            "vloadn" | "vload_halfn" | "vloada_halfn" => {
                ids = &ids[..2];
                (format!("{}{}", name.trim_end_matches('n'), lanes_suffix(result)), Sign::Unsigned)
            }
            _ if name.starts_with("vstore") => {
                let rounding = rounding_suffix(ids.get(3).copied());
                ids = &ids[..3];
                let stem = name.trim_end_matches("_r").trim_end_matches('n');
                (format!("{stem}{}{rounding}", lanes_suffix(self.value(ids[0])?.ty())), Sign::Unsigned)
            }
            "fclamp" => ("clamp".into(), Sign::Either),
            "fmax_common" => ("max".into(), Sign::Either),
            "fmin_common" => ("min".into(), Sign::Either),
            _ => match name.split_once('_') {
                Some(("s", rest)) => (rest.into(), Sign::Signed),
                Some(("u", rest)) => (rest.into(), Sign::Unsigned),
                _ => (name.into(), Sign::Either),
            },
        };
        let mut arguments = ids.iter().map(|id| self.argument(*id)).collect::<Result<Vec<_>>>()?;
        if name == "upsample" {
            arguments[1] = Argument::unsigned(self.value(ids[1])?);
        }
        self.built_in(&name, result, &arguments, sign)
    }
}
