//! A `run:` directive: a range, the kernel's arguments in their order, and what the buffers must hold afterwards.
//!
//! ```text
//! global=8 local=4 x=float[8]:(i + 1) out=int[8] n=int:3 => out=(x[i] * n)
//! ```

use bulkhead_protocol::tuning::Tuning;

use crate::Result;
use crate::formula::{Formula, Scope};
use crate::tokens::Tokens;

/// With the compiler's own choice, these give scalar code, and vectors shorter and longer than a register.
const USUAL_WIDTHS: [u32; 3] = [1, 2, 16];

#[derive(Clone, Copy)]
pub enum Element {
    Integer {
        bytes: usize,
        is_signed: bool,
    },
    /// It holds whole numbers, so that a right result is exact whatever is fused or reordered.
    Float,
}

impl Element {
    fn named(name: &str) -> Option<Self> {
        let size = ["char", "short", "int", "long"].iter().position(|it| *it == name.trim_start_matches('u'));
        let integer = size.map(|size| Self::Integer { bytes: 1 << size, is_signed: !name.starts_with('u') });
        integer.or((name == "float").then_some(Self::Float))
    }

    /// The value as this type holds it. Integers wrap.
    fn convert(self, value: i64) -> Result<i64> {
        match self {
            Self::Integer { bytes, is_signed: true } => Ok(value << (64 - 8 * bytes) >> (64 - 8 * bytes)),
            Self::Integer { bytes, is_signed: false } => Ok(value & (u64::MAX >> (64 - 8 * bytes)) as i64),
            Self::Float if value as f32 as i64 == value => Ok(value),
            Self::Float => Err(format!("no float is exactly {value}")),
        }
    }

    pub fn encode(self, values: &[i64]) -> Vec<u8> {
        match self {
            Self::Integer { bytes, .. } => {
                values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(bytes)).collect()
            }
            Self::Float => values.iter().flat_map(|value| (*value as f32).to_le_bytes()).collect(),
        }
    }

    /// A float that is no whole number is given as an error.
    pub fn decode(self, data: &[u8]) -> Vec<std::result::Result<i64, f32>> {
        let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, byte| word << 8 | i64::from(*byte));
        let whole = |float: f32| if float.fract() == 0.0 { Ok(float as i64) } else { Err(float) };
        match self {
            Self::Integer { bytes, .. } => data
                .chunks(bytes)
                .map(|bytes| Ok(self.convert(word(bytes)).expect("integers wrap")))
                .collect(),
            Self::Float => data.chunks(4).map(|bytes| whole(f32::from_bits(word(bytes) as u32))).collect(),
        }
    }
}

pub enum Argument {
    Scalar(Element, i64),
    /// What it holds before the launch and after it, if that is defined.
    Buffer {
        element: Element,
        before: Vec<i64>,
        after: Option<Vec<i64>>,
    },
    /// The same buffer as the argument with this index.
    Alias(usize),
    Local {
        bytes: usize,
    },
    /// A line of `int` pixels with one channel.
    Image(Vec<i64>),
    /// It takes the nearest pixel, and clamps to the edge.
    Sampler,
}

#[derive(Default)]
pub struct Run {
    pub line: usize,
    pub widths: Vec<u32>,
    pub global: Vec<usize>,
    pub local: Vec<usize>,
    pub offset: Vec<usize>,
    pub arguments: Vec<(String, Argument)>,
}

impl Run {
    pub fn parse(text: &str, line: usize) -> Result<Self> {
        let run = Self { line, widths: USUAL_WIDTHS.into(), ..Self::default() };
        let mut parser = Parser { tokens: Tokens(text), scope: Scope::default(), run };
        while !parser.tokens.accept("=>") {
            parser.input()?;
        }
        let mut states_a_result = false;
        while !parser.tokens.peek().is_empty() {
            states_a_result |= parser.output()?;
        }
        match parser.run {
            _ if !states_a_result => Err("the run states no result".into()),
            run if run.global.is_empty() => Err("the run has no `global=`".into()),
            run if run.widths.iter().any(|width| !Tuning::WIDTHS.contains(width)) => {
                Err("unknown width".into())
            }
            run => Ok(run),
        }
    }
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    /// The arguments so far, as they are before the launch.
    scope: Scope,
    run: Run,
}

impl<'a> Parser<'a> {
    fn name(&mut self) -> Result<&'a str> {
        match self.tokens.take() {
            "" => Err("the run has no `=>`".into()),
            name => self.tokens.expect("=").map(|()| name),
        }
    }

    fn number(&mut self) -> Result<i64> {
        self.scope.evaluate(&Formula::parse_operand(&mut self.tokens)?)
    }

    fn sizes(&mut self) -> Result<Vec<usize>> {
        self.tokens.list(|tokens| tokens.take().parse().map_err(|_| "expected a size".into()))
    }

    fn position(&self, name: &str) -> Result<usize> {
        let position = self.run.arguments.iter().position(|(known, _)| known == name);
        position.ok_or_else(|| format!("`{name}` is no type and no earlier argument"))
    }

    fn input(&mut self) -> Result {
        match self.name()? {
            "global" => self.run.global = self.sizes()?,
            "local" => self.run.local = self.sizes()?,
            "offset" => self.run.offset = self.sizes()?,
            "widths" => self.run.widths = self.sizes()?.into_iter().map(|width| width as u32).collect(),
            name => {
                let argument = self.argument()?;
                match &argument {
                    Argument::Scalar(_, value) => self.scope.numbers.push((name.into(), *value)),
                    Argument::Buffer { before: values, .. } | Argument::Image(values) => {
                        self.scope.arrays.insert(name.into(), values.clone());
                    }
                    _ => {}
                }
                self.run.arguments.push((name.into(), argument));
            }
        }
        Ok(())
    }

    fn argument(&mut self) -> Result<Argument> {
        let kind = self.tokens.take();
        Ok(match (kind, Element::named(kind)) {
            ("sampler", _) => Argument::Sampler,
            ("local", _) => Argument::Local { bytes: self.count()? },
            ("image", _) => Argument::Image(self.array(Element::Integer { bytes: 4, is_signed: true })?),
            (_, None) => Argument::Alias(self.position(kind)?),
            (_, Some(element)) if self.tokens.accept(":") => {
                Argument::Scalar(element, element.convert(self.number()?)?)
            }
            (_, Some(element)) => {
                let before = self.array(element)?;
                Argument::Buffer { element, after: Some(before.clone()), before }
            }
        })
    }

    fn count(&mut self) -> Result<usize> {
        self.tokens.expect("[")?;
        let count = self.scope.evaluate(&Formula::parse_until(&mut self.tokens, "]")?)?;
        count.try_into().map_err(|_| format!("{count} is no count"))
    }

    /// `[COUNT]` for zeros, or `[COUNT]:VALUES`.
    fn array(&mut self, element: Element) -> Result<Vec<i64>> {
        let count = self.count()?;
        if self.tokens.accept(":") { self.values(element, count) } else { Ok(vec![0; count]) }
    }

    /// A list in square brackets, or a formula for element `i`.
    fn values(&mut self, element: Element, count: usize) -> Result<Vec<i64>> {
        if self.tokens.accept("[") {
            let list = Formula::parse_list(&mut self.tokens, "]")?;
            if list.len() != count {
                return Err(format!("a list has {} values for {count} elements", list.len()));
            }
            return list.iter().map(|formula| element.convert(self.scope.evaluate(formula)?)).collect();
        }
        let formula = Formula::parse_operand(&mut self.tokens)?;
        (0..count as i64).map(|i| element.convert(self.scope.evaluate_with(&[("i", i)], &formula)?)).collect()
    }

    /// Returns whether it states values, which `NAME=any` does not.
    fn output(&mut self) -> Result<bool> {
        let name = self.name()?;
        let index = self.position(name)?;
        let Argument::Buffer { element, ref before, .. } = self.run.arguments[index].1 else {
            return Err(format!("`{name}` is no buffer"));
        };
        let before = before.clone();
        let after = if self.tokens.accept("any") { None } else { Some(self.values(element, before.len())?) };
        let states_values = after.is_some();
        self.run.arguments[index].1 = Argument::Buffer { element, before, after };
        Ok(states_values)
    }
}
