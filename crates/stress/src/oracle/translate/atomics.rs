//! The atomic functions of OpenCL C 1.1 and 2.0.

use super::super::Result;
use super::super::arithmetic::Operation::*;
use super::super::types::INT;
use super::Translator;
use super::library::operation;
use super::values::Value;

impl Translator<'_> {
    /// `name` is what follows `atomic_`.
    pub(super) fn atomic(&mut self, name: &str, arguments: &[Value]) -> Result<Value> {
        let name = name.trim_start_matches("fetch_").trim_end_matches("_explicit");
        let (pointer, operands) = arguments.split_first().ok_or("an argument is missing")?;
        let ty = pointer.pointee()?.ty;
        let place = Value { ty: ty.clone().pointer(true), ..pointer.clone() }.pointee()?;
        if let ("store" | "init", [value, ..]) = (name, operands) {
            return self.write(&place, value);
        }
        let (old, one) = (self.read(&place)?, self.constant(INT, 1));
        // Signed atomics wrap.
        let unsigned = old.shape()?.0.integer(false).into();
        let mut result = old.clone();
        let new = match (name, operands) {
            ("load", _) => return Ok(old),
            ("xchg" | "exchange", [value, ..]) => value.clone(),
            ("inc" | "dec", _) => {
                self.apply(if name == "inc" { Add } else { Subtract }, &unsigned, &old, &one)?
            }
            ("cmpxchg", [expected, desired]) => {
                let (matches, desired) =
                    (self.apply(Equal, &ty, &old, expected)?, self.convert(desired, &ty)?);
                self.choose(&matches, &desired, &old)
            }
            ("compare_exchange_strong" | "compare_exchange_weak", [expected, desired, ..]) => {
                let (expected, desired) = (expected.pointee()?, self.convert(desired, &ty)?);
                let wanted = self.read(&expected)?;
                result = self.operate(Equal, &old, &wanted)?;
                self.write(&expected, &old)?;
                self.choose(&result, &desired, &old)
            }
            (_, [value, ..]) => {
                let operation = operation(name).ok_or("the function is unknown")?;
                self.apply(
                    operation,
                    if matches!(operation, Min | Max) { &ty } else { &unsigned },
                    &old,
                    value,
                )?
            }
            _ => return Err("the function is unknown".into()),
        };
        self.write(&place, &new).map(|_| result)
    }
}
