//! Values and places, and C's rules for converting and combining them.

use super::super::Result;
use super::super::arithmetic::Operation;
use super::super::code::{Access, Register, Step};
use super::super::types::{INT, LONG, Scalar, Type, ULONG};
use super::Translator;

/// Has one register for each leaf of its type.
#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub registers: Vec<Register>,
}

#[derive(Clone)]
pub enum Location {
    Registers(Vec<Register>),
    /// A swizzle has the offsets of its components, and touches only those.
    Memory {
        pointer: Register,
        offset: usize,
        components: Option<Vec<usize>>,
        is_volatile: bool,
    },
}

/// What an expression stands for, before it is read.
#[derive(Clone)]
pub struct Term {
    pub ty: Type,
    pub at: Location,
}

impl From<Value> for Term {
    fn from(value: Value) -> Self {
        Self { ty: value.ty, at: Location::Registers(value.registers) }
    }
}

impl Value {
    pub const VOID: Self = Self { ty: Type::Void, registers: Vec::new() };

    pub fn scalar(ty: Scalar, register: Register) -> Self {
        Self { ty: ty.into(), registers: vec![register] }
    }

    pub fn vector(ty: Scalar, registers: Vec<Register>) -> Self {
        Self { ty: Type::Number(ty, registers.len()), registers }
    }

    /// The type of its elements, and how many there are. A pointer counts as a `ulong`.
    pub fn shape(&self) -> Result<(Scalar, usize)> {
        match self.ty {
            Type::Number(scalar, lanes) => Ok((scalar, lanes)),
            Type::Pointer { .. } => Ok((ULONG, 1)),
            _ => Err("a number is needed".into()),
        }
    }

    pub fn pointee(&self) -> Result<Term> {
        let Type::Pointer { to, is_volatile } = &self.ty else { return Err("a pointer is needed".into()) };
        let (pointer, is_volatile) = (self.registers[0], *is_volatile);
        Ok(Term {
            ty: Type::clone(to),
            at: Location::Memory { pointer, offset: 0, components: None, is_volatile },
        })
    }
}

impl Term {
    /// A member, or anything else that lies this far into it.
    pub fn part(&self, further: usize, ty: Type) -> Result<Self> {
        let mut at = self.at.clone();
        let Location::Memory { offset, .. } = &mut at else {
            return Err("a temporary has no members".into());
        };
        *offset += further;
        Ok(Self { ty, at })
    }

    pub fn swizzled(mut self, lanes: &[usize]) -> Result<Self> {
        let (Type::Number(scalar, count), leaves) = (self.ty.clone(), self.ty.leaves()) else {
            return Err("a vector is needed".into());
        };
        if lanes.iter().any(|lane| *lane >= count) {
            return Err("no such component".into());
        }
        let all = match &mut self.at {
            Location::Registers(registers) => registers,
            Location::Memory { components, .. } => {
                components.get_or_insert(leaves.iter().map(|(offset, _)| *offset).collect())
            }
        };
        *all = lanes.iter().map(|lane| all[*lane]).collect();
        Ok(Self { ty: Type::Number(scalar, lanes.len()), ..self })
    }

    fn accesses(&self) -> Vec<Access> {
        let Location::Memory { pointer, offset, components, is_volatile } = &self.at else {
            return Vec::new();
        };
        let access = |(index, (own, ty))| {
            let further = components.as_ref().map_or(own, |components| components[index]);
            Access { pointer: *pointer, offset: offset + further, ty, is_atomic: *is_volatile }
        };
        self.ty.leaves().into_iter().enumerate().map(access).collect()
    }
}

impl Translator<'_> {
    pub(super) fn constant(&mut self, ty: Scalar, bits: u64) -> Value {
        Value::scalar(ty, self.compute(|to| Step::Constant { to, bits: ty.wrap(bits) }))
    }

    /// Registers for a value that is yet to be set.
    pub(super) fn fresh(&mut self, ty: &Type) -> Value {
        Value { ty: ty.clone(), registers: ty.leaves().iter().map(|_| self.register()).collect() }
    }

    pub(super) fn copied(&mut self, value: &Value) -> Value {
        let registers =
            value.registers.iter().map(|&from| self.compute(|to| Step::Move { to, from })).collect();
        Value { ty: value.ty.clone(), registers }
    }

    pub(super) fn address_of(&mut self, term: &Term, ty: Type) -> Result<Value> {
        let Location::Memory { mut pointer, offset, components: None, is_volatile } = term.at else {
            return Err("this has no address".into());
        };
        if offset > 0 {
            let index = self.constant(LONG, offset as u64).registers[0];
            pointer = self.compute(|to| Step::Offset { to, pointer, index, scale: 1 });
        }
        Ok(Value { ty: ty.pointer(is_volatile), registers: vec![pointer] })
    }

    pub(super) fn read(&mut self, term: &Term) -> Result<Value> {
        let registers = match (&term.ty, &term.at) {
            (Type::Array(element, _), _) => return self.address_of(term, Type::clone(element)),
            (_, Location::Registers(registers)) => registers.clone(),
            _ => term
                .accesses()
                .into_iter()
                .map(|access| self.compute(|to| Step::Load { to, access }))
                .collect(),
        };
        Ok(Value { ty: term.ty.clone(), registers })
    }

    pub(super) fn write(&mut self, term: &Term, value: &Value) -> Result<Value> {
        let mut value = self.convert(value, &term.ty)?;
        if let Location::Registers(registers) = &term.at {
            // As in `v = v.yx`.
            if value.registers.iter().any(|from| registers.contains(from)) {
                value = self.copied(&value);
            }
            registers
                .iter()
                .zip(&value.registers)
                .for_each(|(&to, &from)| self.emit(Step::Move { to, from }));
        }
        for (access, &from) in term.accesses().into_iter().zip(&value.registers) {
            self.emit(Step::Store { from, access });
        }
        Ok(value)
    }

    pub(super) fn zero(&mut self, ty: &Type) -> Value {
        Value { ty: ty.clone(), registers: vec![self.constant(INT, 0).registers[0]; ty.leaves().len()] }
    }

    pub(super) fn convert(&mut self, value: &Value, ty: &Type) -> Result<Value> {
        let registers = match (ty, value.shape()) {
            _ if value.ty == *ty => value.registers.clone(),
            (Type::Pointer { .. }, Ok((_, 1))) => value.registers.clone(),
            (&Type::Number(target, lanes), Ok((source, count))) if count == 1 || count == lanes => {
                let convert = |&from: &Register| match source == target {
                    true => from,
                    false => self.compute(|to| Step::Convert { to, from, source, target }),
                };
                value.registers.iter().map(convert).collect::<Vec<_>>().repeat(lanes / count)
            }
            _ => return Err("no such conversion".into()),
        };
        Ok(Value { ty: ty.clone(), registers })
    }

    /// The type in which two operands are combined.
    pub(super) fn common_type(a: &Value, b: &Value) -> Result<Type> {
        Ok(match (&a.ty, &b.ty) {
            (Type::Number(a, 1), Type::Number(b, 1)) => a.common(*b).into(),
            (Type::Number(_, 1), other) | (other, _) => other.clone(),
        })
    }

    /// Converts both operands to this type, and applies the operation to each pair of elements.
    pub(super) fn apply(&mut self, operation: Operation, ty: &Type, a: &Value, b: &Value) -> Result<Value> {
        let (a, b) = (self.convert(a, ty)?, self.convert(b, ty)?);
        let (ty, pairs) = (a.shape()?.0, a.registers.into_iter().zip(b.registers));
        let results =
            pairs.map(|(a, b)| self.compute(|to| Step::Binary { to, a, b, operation, ty })).collect();
        Ok(Value::vector(if operation.compares() { ty.integer(true) } else { ty }, results))
    }

    /// One of C's binary operators.
    pub(super) fn operate(&mut self, operation: Operation, a: &Value, b: &Value) -> Result<Value> {
        if let (Type::Pointer { to, .. }, false) = (&a.ty, operation.compares()) {
            let size = to.size() as i64;
            if matches!(b.ty, Type::Pointer { .. }) {
                let (bytes, size) =
                    (self.apply(operation, &LONG.into(), a, b)?, self.constant(LONG, size as u64));
                return self.operate(Operation::Divide, &bytes, &size);
            }
            let scale = if operation == Operation::Subtract { -size } else { size };
            let (pointer, index) = (a.registers[0], b.registers[0]);
            let registers = vec![self.compute(|to| Step::Offset { to, pointer, index, scale })];
            return Ok(Value { ty: a.ty.clone(), registers });
        }
        let ty = match (operation, a.shape()?) {
            (Operation::ShiftLeft | Operation::ShiftRight, (scalar, 1)) => scalar.promoted().into(),
            _ => Self::common_type(a, b)?,
        };
        let result = self.apply(operation, &ty, a, b)?;
        match result.registers[..] {
            _ if !operation.compares() => Ok(result),
            [register] => Ok(Value::scalar(INT, register)),
            // In a vector, true is -1.
            _ => {
                let zero = self.zero(&result.ty);
                self.apply(Operation::Subtract, &zero.ty, &zero, &result)
            }
        }
    }

    /// Compares a value with zero.
    pub(super) fn test(&mut self, operation: Operation, value: &Value) -> Result<Value> {
        let zero = self.constant(INT, 0);
        self.operate(operation, value, &zero)
    }

    /// For each element, `then` if the condition is not zero.
    pub(super) fn choose(&mut self, condition: &Value, then: &Value, otherwise: &Value) -> Value {
        let triples = condition.registers.iter().zip(&then.registers).zip(&otherwise.registers);
        let select = |((&condition, &then), &otherwise)| {
            self.compute(|to| Step::Select { to, condition, then, otherwise })
        };
        Value { ty: then.ty.clone(), registers: triples.map(select).collect() }
    }
}
