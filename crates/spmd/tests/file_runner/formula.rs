//! The formulas in which a file states its inputs and its right values, without any help from the compiler.
//!
//! They are C's expressions on 64-bit integers that wrap, such as `i < n ? x[i] * 2 : -1`. There are also
//! `min(a, b)`, `max(a, b)`, the conversions `int(a)` and `uint(a)`, and two loops of `j` from 0 up to `count`:
//! `sum(j, count, term)`, and `fold(j, count, s, start, next)`, in which `s` is the value so far.

use std::collections::HashMap;

use crate::Result;
use crate::tokens::Tokens;

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

pub enum Formula {
    Number(i64),
    Name(String),
    Element(String, Box<Formula>),
    /// An operator or a function, with its operands.
    Apply(String, Vec<Formula>),
}

/// What the names in a formula stand for.
#[derive(Default)]
pub struct Scope {
    /// The last of a name counts.
    pub numbers: Vec<(String, i64)>,
    pub arrays: HashMap<String, Vec<i64>>,
}

impl Formula {
    fn parse(tokens: &mut Tokens) -> Result<Self> {
        let condition = Self::parse_operators(tokens, 0)?;
        if !tokens.accept("?") {
            return Ok(condition);
        }
        let then = Self::parse(tokens)?;
        tokens.expect(":")?;
        Ok(Self::Apply("?".into(), vec![condition, then, Self::parse(tokens)?]))
    }

    fn parse_operators(tokens: &mut Tokens, level: usize) -> Result<Self> {
        let Some(operators) = OPERATORS.get(level) else { return Self::parse_operand(tokens) };
        let mut left = Self::parse_operators(tokens, level + 1)?;
        while operators.contains(&tokens.peek()) {
            let operator = tokens.take().into();
            left = Self::Apply(operator, vec![left, Self::parse_operators(tokens, level + 1)?]);
        }
        Ok(left)
    }

    /// Formulas up to a closing bracket.
    pub fn parse_list(tokens: &mut Tokens, end: &str) -> Result<Vec<Self>> {
        let list = tokens.list(Self::parse)?;
        tokens.expect(end).map(|()| list)
    }

    /// A formula up to a closing bracket.
    pub fn parse_until(tokens: &mut Tokens, end: &str) -> Result<Self> {
        let formula = Self::parse(tokens)?;
        tokens.expect(end).map(|()| formula)
    }

    /// A formula with no binary operator outside brackets.
    pub fn parse_operand(tokens: &mut Tokens) -> Result<Self> {
        let token = tokens.take();
        let number =
            token.strip_prefix("0x").map_or_else(|| token.parse(), |hex| i64::from_str_radix(hex, 16));
        Ok(match (token, number) {
            (_, Ok(number)) => Self::Number(number),
            ("-" | "!" | "~", _) => Self::Apply(token.into(), vec![Self::parse_operand(tokens)?]),
            ("(", _) => Self::parse_until(tokens, ")")?,
            _ if !token.starts_with(char::is_alphabetic) => {
                return Err(format!("expected a value at `{token}`"));
            }
            _ if tokens.accept("(") => Self::Apply(token.into(), Self::parse_list(tokens, ")")?),
            _ if tokens.accept("[") => Self::Element(token.into(), Self::parse_until(tokens, "]")?.into()),
            _ => Self::Name(token.into()),
        })
    }
}

impl Scope {
    pub fn evaluate(&mut self, formula: &Formula) -> Result<i64> {
        match formula {
            Formula::Number(number) => Ok(*number),
            Formula::Name(name) => {
                let found = self.numbers.iter().rfind(|(known, _)| known == name);
                found.map(|(_, number)| *number).ok_or_else(|| format!("unknown name `{name}`"))
            }
            Formula::Element(name, index) => {
                let index = self.evaluate(index)?;
                let element = self.arrays.get(name).and_then(|array| array.get(index as usize));
                element.copied().ok_or_else(|| format!("there is no `{name}[{index}]`"))
            }
            Formula::Apply(operation, operands) => self.apply(operation, operands),
        }
    }

    /// The formula's value while the names have these values.
    pub fn evaluate_with(&mut self, names: &[(&str, i64)], formula: &Formula) -> Result<i64> {
        let outer = self.numbers.len();
        self.numbers.extend(names.iter().map(|(name, number)| (name.to_string(), *number)));
        let value = self.evaluate(formula);
        self.numbers.truncate(outer);
        value
    }

    fn apply(&mut self, operation: &str, operands: &[Formula]) -> Result<i64> {
        use Formula::Name;
        match (operation, operands) {
            ("?", [condition, then, otherwise]) => {
                let holds = self.evaluate(condition)? != 0;
                self.evaluate(if holds { then } else { otherwise })
            }
            ("&&", [a, b]) => Ok((self.evaluate(a)? != 0 && self.evaluate(b)? != 0).into()),
            ("||", [a, b]) => Ok((self.evaluate(a)? != 0 || self.evaluate(b)? != 0).into()),
            ("sum", [Name(counter), count, term]) => (0..self.evaluate(count)?)
                .try_fold(0i64, |sum, j| Ok(sum.wrapping_add(self.evaluate_with(&[(counter, j)], term)?))),
            ("fold", [Name(counter), count, Name(so_far), start, next]) => (0..self.evaluate(count)?)
                .try_fold(self.evaluate(start)?, |s, j| {
                    self.evaluate_with(&[(counter, j), (so_far, s)], next)
                }),
            _ => {
                let values =
                    operands.iter().map(|operand| self.evaluate(operand)).collect::<Result<Vec<_>>>()?;
                calculate(operation, &values)
                    .ok_or_else(|| format!("`{operation}` has no value for {values:?}"))
            }
        }
    }
}

fn calculate(operation: &str, operands: &[i64]) -> Option<i64> {
    Some(match (operation, operands) {
        ("-", &[a]) => a.wrapping_neg(),
        ("!", &[a]) => (a == 0).into(),
        ("~", &[a]) => !a,
        ("int", &[a]) => (a as i32).into(),
        ("uint", &[a]) => (a as u32).into(),
        ("+", &[a, b]) => a.wrapping_add(b),
        ("-", &[a, b]) => a.wrapping_sub(b),
        ("*", &[a, b]) => a.wrapping_mul(b),
        ("/", &[a, b]) => a.checked_div(b)?,
        ("%", &[a, b]) => a.checked_rem(b)?,
        ("<<", &[a, b]) => a.checked_shl(b.try_into().ok()?)?,
        (">>", &[a, b]) => a.checked_shr(b.try_into().ok()?)?,
        ("&", &[a, b]) => a & b,
        ("|", &[a, b]) => a | b,
        ("^", &[a, b]) => a ^ b,
        ("==", &[a, b]) => (a == b).into(),
        ("!=", &[a, b]) => (a != b).into(),
        ("<", &[a, b]) => (a < b).into(),
        ("<=", &[a, b]) => (a <= b).into(),
        (">", &[a, b]) => (a > b).into(),
        (">=", &[a, b]) => (a >= b).into(),
        ("min", &[a, b]) => a.min(b),
        ("max", &[a, b]) => a.max(b),
        _ => return None,
    })
}
