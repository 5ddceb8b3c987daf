//! The built-in functions that concern one work-item.

use super::super::Result;
use super::super::arithmetic::Operation::{self, *};
use super::super::code::{Query, Step};
use super::super::types::{INT, Type, UINT, ULONG};
use super::Translator;
use super::values::{Term, Value};

fn query(name: &str) -> Option<Query> {
    Some(match name.strip_prefix("get_")? {
        "global_id" => Query::GlobalId,
        "global_size" => Query::GlobalSize,
        "global_offset" => Query::GlobalOffset,
        "local_id" => Query::LocalId,
        "local_size" => Query::LocalSize,
        "group_id" => Query::GroupId,
        "num_groups" => Query::Groups,
        "local_linear_id" => Query::LocalLinearId,
        "sub_group_local_id" => Query::SubGroupLocalId,
        "sub_group_id" => Query::SubGroupId,
        "sub_group_size" => Query::SubGroupSize,
        "num_sub_groups" => Query::SubGroups,
        _ => return None,
    })
}

/// Also by the names that end atomic and collective functions.
pub fn operation(name: &str) -> Option<Operation> {
    Some(match name {
        "add" => Add,
        "sub" => Subtract,
        "mul" => Multiply,
        "and" => And,
        "or" => Or,
        "xor" => Xor,
        "min" | "fmin" => Min,
        "max" | "fmax" => Max,
        "rotate" => Rotate,
        "mul_hi" => MultiplyHigh,
        "add_sat" => AddSaturating,
        "sub_sat" => SubtractSaturating,
        "popcount" => CountOnes,
        "clz" => LeadingZeros,
        _ => return None,
    })
}

impl Translator<'_> {
    pub(super) fn built_in(&mut self, name: &str, arguments: &[Value]) -> Result<Value> {
        let after = |prefix: &str| name.strip_prefix(prefix);
        if let Some(query) = query(name) {
            return Ok(self.ask(query, arguments.first(), name.contains("sub_group")));
        } else if let Some(rest) = after("atomic_").or(after("atom_")) {
            return self.atomic(rest, arguments);
        } else if let Some(rest) = after("work_group_").or(after("sub_group_")) {
            return self.collective(rest, name.starts_with("sub"), arguments);
        }
        match (name, arguments) {
            ("barrier", _) => self.collective(name, false, arguments),
            ("mem_fence", _) => Ok(Value::VOID),
            (_, [a] | [a, _]) if operation(name).is_some() => {
                self.apply(operation(name).unwrap_or(Add), &a.ty, a, &arguments[arguments.len() - 1])
            }
            ("clamp", [value, least, most]) => {
                let raised = self.apply(Max, &value.ty, value, least)?;
                self.apply(Min, &value.ty, &raised, most)
            }
            ("bitselect", [a, b, mask]) => {
                let difference = self.apply(Xor, &a.ty, a, b)?;
                let taken = self.apply(And, &a.ty, &difference, mask)?;
                self.apply(Xor, &a.ty, a, &taken)
            }
            ("select", [a, b, condition]) if condition.registers.len() == 1 => {
                Ok(self.choose(condition, b, a))
            }
            ("select", [a, b, condition]) => {
                let signs = self.signs(condition)?;
                Ok(self.choose(&signs, b, a))
            }
            ("any" | "all", [vector]) => {
                let (signs, mut result) = (self.signs(vector)?, self.constant(INT, (name == "all").into()));
                for sign in signs.registers {
                    result = self.operate(
                        if name == "all" { And } else { Or },
                        &result,
                        &Value::scalar(INT, sign),
                    )?;
                }
                Ok(result)
            }
            ("shuffle", [vector, indices]) => self.shuffle(vector, indices),
            (_, [value]) => {
                match (after("convert_").and_then(Type::named), after("as_").and_then(Type::named)) {
                    (Some(ty), _) => self.convert(value, &ty),
                    (_, Some(ty)) => self.reinterpret(value, &ty),
                    _ => Err(format!("`{name}` is unknown")),
                }
            }
            (_, [index, pointer]) => {
                let place = self.vector_at(after("vload"), index, pointer)?;
                self.read(&place)
            }
            (_, [value, index, pointer]) => {
                let place = self.vector_at(after("vstore"), index, pointer)?;
                self.write(&place, value)
            }
            _ => Err(format!("`{name}` is unknown")),
        }
    }

    pub(super) fn ask(&mut self, query: Query, dimension: Option<&Value>, is_narrow: bool) -> Value {
        let dimension = dimension.cloned().unwrap_or_else(|| self.constant(INT, 0)).registers[0];
        Value::scalar(
            if is_narrow { UINT } else { ULONG },
            self.compute(|to| Step::Query { to, query, dimension }),
        )
    }

    /// 1 for each element whose top bit is set.
    fn signs(&mut self, vector: &Value) -> Result<Value> {
        let (scalar, lanes) = vector.shape()?;
        let zero = self.constant(INT, 0);
        self.apply(Less, &Type::Number(scalar.integer(true), lanes), vector, &zero)
    }

    fn shuffle(&mut self, vector: &Value, indices: &Value) -> Result<Value> {
        let ((scalar, lanes), count) = (vector.shape()?, indices.registers.len());
        let last = self.constant(INT, lanes as u64 - 1);
        let (indices, mut result) =
            (self.operate(And, indices, &last)?, self.zero(&Type::Number(scalar, count)));
        for (lane, element) in (0..).zip(&vector.registers) {
            let lane = self.constant(INT, lane);
            let is_wanted = self.operate(Equal, &indices, &lane)?;
            result = self.choose(&is_wanted, &Value::vector(scalar, vec![*element; count]), &result);
        }
        Ok(result)
    }

    /// Puts each element of the result together from the elements that share bytes with it.
    fn reinterpret(&mut self, value: &Value, target: &Type) -> Result<Value> {
        let (source, mut registers) = (value.shape()?.0.integer(false), Vec::new());
        for (start, ty) in target.leaves() {
            let mut bits = self.constant(ULONG, 0);
            for ((offset, _), &from) in value.ty.leaves().into_iter().zip(&value.registers) {
                if offset < start + ty.bytes() && start < offset + source.bytes() {
                    let piece =
                        Value::scalar(ULONG, self.compute(|to| Step::Reinterpret { to, from, ty: source }));
                    let distance = self.constant(INT, 8 * offset.abs_diff(start) as u64);
                    let piece =
                        self.operate(if offset > start { ShiftLeft } else { ShiftRight }, &piece, &distance)?;
                    bits = self.operate(Or, &bits, &piece)?;
                }
            }
            registers.push(self.compute(|to| Step::Reinterpret { to, from: bits.registers[0], ty }));
        }
        Ok(Value { ty: target.clone(), registers })
    }

    /// The place that `vloadN` or `vstoreN` reaches.
    fn vector_at(&mut self, lanes: Option<&str>, index: &Value, pointer: &Value) -> Result<Term> {
        let lanes: usize = lanes.and_then(|digits| digits.parse().ok()).ok_or("the function is unknown")?;
        let Type::Number(scalar, 1) = pointer.pointee()?.ty else { return Err("a scalar is needed".into()) };
        let step = self.constant(ULONG, lanes as u64);
        let first = self.operate(Multiply, index, &step)?;
        self.operate(Add, pointer, &first)?.pointee()?.part(0, Type::Number(scalar, lanes))
    }
}
