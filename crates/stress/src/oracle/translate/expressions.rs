//! The syntax of expressions.

use super::super::arithmetic::Operation::{self, *};
use super::super::code::{Label, Step};
use super::super::types::{INT, LONG, Scalar, Type, UINT, ULONG};
use super::super::{Result, memory};
use super::values::{Location, Term, Value};
use super::{Function, Meaning, Translator};

/// How tightly a binary operator binds, and what it does. `&&` and `||` are the two loosest.
fn operator(token: &str) -> Option<(u8, Operation)> {
    Some(match token {
        "||" => (1, Or),
        "&&" => (2, And),
        "|" => (3, Or),
        "^" => (4, Xor),
        "&" => (5, And),
        "==" => (6, Equal),
        "!=" => (6, Unequal),
        "<" => (7, Less),
        "<=" => (7, LessOrEqual),
        ">" => (7, Greater),
        ">=" => (7, GreaterOrEqual),
        "<<" => (8, ShiftLeft),
        ">>" => (8, ShiftRight),
        "+" => (9, Add),
        "-" => (9, Subtract),
        "*" => (10, Multiply),
        "/" => (10, Divide),
        "%" => (10, Remainder),
        _ => return None,
    })
}

pub fn literal(token: &str) -> Option<(Scalar, u64)> {
    if token.contains('.') {
        return match token.strip_suffix('f') {
            Some(digits) => Some((Scalar::Float, digits.parse::<f32>().ok()?.to_bits().into())),
            None => Some((Scalar::Double, token.parse::<f64>().ok()?.to_bits())),
        };
    }
    let digits = token.trim_end_matches(['u', 'l']);
    let (suffix, hexadecimal) = (&token[digits.len()..], digits.strip_prefix("0x"));
    let value = hexadecimal.map_or_else(|| digits.parse(), |digits| u64::from_str_radix(digits, 16)).ok()?;
    let (is_short, is_signed) = (!suffix.contains('l'), !suffix.contains('u'));
    let ty = match value {
        ..0x8000_0000 if is_short && is_signed => INT,
        ..0x1_0000_0000 if is_short && (!is_signed || hexadecimal.is_some()) => UINT,
        ..0x8000_0000_0000_0000 if is_signed => LONG,
        _ => ULONG,
    };
    Some((ty, value))
}

fn components(name: &str, count: usize) -> Option<Vec<usize>> {
    match name {
        "lo" => Some((0..count / 2).collect()),
        "hi" => Some((count / 2..count).collect()),
        "even" => Some((0..count).step_by(2).collect()),
        "odd" => Some((1..count).step_by(2).collect()),
        _ => match name.strip_prefix('s') {
            Some(digits) => digits.chars().map(|digit| Some(digit.to_digit(16)? as usize)).collect(),
            None => name.chars().map(|letter| "xyzw".find(letter)).collect(),
        },
    }
}

impl Translator<'_> {
    /// Any expression without a comma.
    pub(super) fn expression(&mut self) -> Result<Value> {
        let term = self.unary()?;
        if self.eat("=") {
            let value = self.expression()?;
            return self.write(&term, &value);
        }
        let compound = self.peek().strip_suffix('=').and_then(operator);
        if let Some((_, operation)) = compound.filter(|(_, operation)| !operation.compares()) {
            self.next();
            let (value, old) = (self.expression()?, self.read(&term)?);
            let new = self.operate(operation, &old, &value)?;
            return self.write(&term, &new);
        }
        let first = self.read(&term)?;
        let value = self.binary(first, 1)?;
        if self.eat("?") { self.conditional(&value) } else { Ok(value) }
    }

    pub(super) fn jump_if(&mut self, value: &Value, is: bool, target: Label) -> Result<()> {
        let (Scalar::Integer { .. }, 1) = value.shape()? else { return Err("an integer is needed".into()) };
        self.emit(Step::JumpIf { condition: value.registers[0], is, target });
        Ok(())
    }

    /// The result's type is known only after both arms, so the first is converted last.
    fn conditional(&mut self, condition: &Value) -> Result<Value> {
        let [second, finish_first, end] = [(); 3].map(|()| self.label());
        self.jump_if(condition, false, second)?;
        let then = self.expression()?;
        self.emit(Step::Jump(finish_first));
        self.expect(":")?;
        self.place(second);
        let otherwise = self.expression()?;
        let result = self.fresh(&Self::common_type(&then, &otherwise)?);
        self.write(&result.clone().into(), &otherwise)?;
        self.emit(Step::Jump(end));
        self.place(finish_first);
        self.write(&result.clone().into(), &then)?;
        self.place(end);
        Ok(result)
    }

    fn binary(&mut self, mut left: Value, loosest: u8) -> Result<Value> {
        while let Some((level, operation)) = operator(self.peek()).filter(|(level, _)| *level >= loosest) {
            self.next();
            let right = |this: &mut Self| {
                let first = this.operand()?;
                this.binary(first, level + 1)
            };
            left = if level <= 2 {
                let (result, end) = (self.test(Unequal, &left)?, self.label());
                self.jump_if(&result, operation == Or, end)?;
                let right = right(self)?;
                let truth = self.test(Unequal, &right)?;
                self.write(&result.clone().into(), &truth)?;
                self.place(end);
                result
            } else {
                let right = right(self)?;
                self.operate(operation, &left, &right)?
            };
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Value> {
        let term = self.unary()?;
        self.read(&term)
    }

    fn unary(&mut self) -> Result<Term> {
        let value = match self.peek() {
            "(" if self.is_type(self.ahead(1)) => {
                self.next();
                self.cast()?
            }
            "sizeof" => {
                self.next();
                self.expect("(")?;
                let size = self.type_name()?.size();
                self.constant(ULONG, size as u64)
            }
            "*" | "&" | "++" | "--" | "!" | "-" | "~" => {
                let (symbol, term) = (self.next(), self.unary()?);
                match symbol {
                    "*" => return self.read(&term)?.pointee(),
                    "&" => self.address_of(&term, term.ty.clone())?,
                    "++" | "--" => self.count(&term, symbol)?.1,
                    _ => {
                        let (value, minus_one) = (self.read(&term)?, self.constant(INT, u64::MAX));
                        match symbol {
                            "!" => self.test(Equal, &value)?,
                            "-" => self.operate(Multiply, &value, &minus_one)?,
                            _ => self.operate(Xor, &value, &minus_one)?,
                        }
                    }
                }
            }
            _ => {
                let term = self.primary()?;
                return self.postfix(term);
            }
        };
        Ok(value.into())
    }

    /// Applies `++` or `--`, and gives the old value and the new.
    fn count(&mut self, term: &Term, symbol: &str) -> Result<(Value, Value)> {
        let (old, one) = (self.read(term)?, self.constant(INT, 1));
        let old = self.copied(&old);
        let new = self.operate(if symbol == "++" { Add } else { Subtract }, &old, &one)?;
        Ok((old, self.write(term, &new)?))
    }

    /// A type, and the parenthesis that closes it.
    fn type_name(&mut self) -> Result<Type> {
        let base = self.specifiers()?;
        let ty = self.pointers(&base);
        self.expect(")").map(|()| ty)
    }

    /// A cast or a vector literal, after its first parenthesis.
    fn cast(&mut self) -> Result<Value> {
        let ty = self.type_name()?;
        let value = match ty {
            Type::Number(scalar, 2..) if self.eat("(") => {
                let mut registers = Vec::new();
                for part in self.list(")", Self::expression)? {
                    registers.extend(self.convert(&part, &Type::Number(scalar, part.shape()?.1))?.registers);
                }
                Value::vector(scalar, registers)
            }
            _ => self.operand()?,
        };
        self.convert(&value, &ty)
    }

    fn postfix(&mut self, mut term: Term) -> Result<Term> {
        while ["[", ".", "->", "++", "--"].contains(&self.peek()) {
            term = match self.next() {
                "[" => {
                    let (pointer, index) = (self.read(&term)?, self.expression()?);
                    self.expect("]")?;
                    self.operate(Add, &pointer, &index)?.pointee()?
                }
                "." => self.member(term)?,
                "->" => {
                    let whole = self.read(&term)?.pointee()?;
                    self.member(whole)?
                }
                symbol => self.count(&term, symbol)?.0.into(),
            };
        }
        Ok(term)
    }

    fn member(&mut self, whole: Term) -> Result<Term> {
        let name = self.next();
        match &whole.ty {
            Type::Struct(fields) => {
                let field = fields.iter().find(|field| field.name == name).ok_or("no such member")?;
                whole.part(field.offset, field.ty.clone())
            }
            ty => {
                let lanes = components(name, ty.leaves().len()).ok_or("no such component")?;
                whole.swizzled(&lanes)
            }
        }
    }

    fn primary(&mut self) -> Result<Term> {
        let token = self.next();
        let value = match self.meaning(token).cloned() {
            Some(Meaning::Registers(term)) => return Ok(term),
            Some(Meaning::Object { index, ty, is_volatile }) => {
                return Ok(self.object(index, ty, is_volatile));
            }
            Some(Meaning::Function(function)) => self.call(&function)?,
            _ if token == "(" => {
                let value = self.expression()?;
                self.expect(")")?;
                value
            }
            _ if self.eat("(") => {
                let arguments = self.list(")", Self::expression)?;
                self.built_in(token, &arguments)?
            }
            // Fences, orders and scopes make no difference here.
            _ if token.starts_with("CLK_") || token.starts_with("memory_") => self.constant(INT, 0),
            _ => {
                let (ty, bits) = literal(token).ok_or_else(|| format!("`{token}` is unknown"))?;
                self.constant(ty, bits)
            }
        };
        Ok(value.into())
    }

    pub(super) fn object(&mut self, index: usize, ty: Type, is_volatile: bool) -> Term {
        let pointer = self.constant(ULONG, memory::address(index)).registers[0];
        Term { ty, at: Location::Memory { pointer, offset: 0, components: None, is_volatile } }
    }

    fn call(&mut self, function: &Function) -> Result<Value> {
        self.expect("(")?;
        for (argument, parameter) in self.list(")", Self::expression)?.iter().zip(&function.parameters) {
            self.write(&parameter.clone().into(), argument)?;
        }
        self.emit(Step::Call { target: function.start, link: function.link.ok_or("a call of the kernel")? });
        Ok(self.copied(&function.result))
    }
}
