//! The types of OpenCL C, and their layout. Address spaces play no part.

use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Integer { bits: u8, signed: bool },
    Float,
    Double,
}

pub const INT: Scalar = Scalar::Integer { bits: 32, signed: true };
pub const UINT: Scalar = Scalar::Integer { bits: 32, signed: false };
pub const LONG: Scalar = Scalar::Integer { bits: 64, signed: true };
pub const ULONG: Scalar = Scalar::Integer { bits: 64, signed: false };

impl Scalar {
    fn named(name: &str) -> Option<Self> {
        let bits = match name.strip_prefix('u').unwrap_or(name) {
            "char" => 8,
            "short" => 16,
            "int" => 32,
            "long" => 64,
            "size_t" => return Some(ULONG),
            "float" => return Some(Self::Float),
            "double" => return Some(Self::Double),
            _ => return None,
        };
        Some(Self::Integer { bits, signed: !name.starts_with('u') })
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Integer { bits, .. } => usize::from(bits / 8),
            Self::Float => 4,
            Self::Double => 8,
        }
    }

    /// The integer of the same size.
    pub fn integer(self, signed: bool) -> Self {
        Self::Integer { bits: 8 * self.bytes() as u8, signed }
    }

    pub fn promoted(self) -> Self {
        if self.bytes() < 4 { INT } else { self }
    }

    /// C's usual arithmetic conversions.
    pub fn common(self, other: Self) -> Self {
        [Self::Double, Self::Float, ULONG, LONG, UINT]
            .into_iter()
            .find(|ty| [self, other].contains(ty))
            .unwrap_or(INT)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub offset: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Void,
    /// A scalar, or a vector of this many.
    Number(Scalar, usize),
    Pointer {
        to: Rc<Type>,
        is_volatile: bool,
    },
    Array(Rc<Type>, usize),
    Struct(Rc<[Field]>),
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Number(scalar, 1)
    }
}

impl Type {
    /// A built-in type, such as `uint4`. An atomic type is its integer.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.strip_prefix("atomic_").unwrap_or(name);
        let (element, lanes) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
        let lanes = if lanes.is_empty() { 1 } else { lanes.parse().ok()? };
        if name == "void" { Some(Self::Void) } else { Some(Self::Number(Scalar::named(element)?, lanes)) }
    }

    pub fn structure(members: Vec<(String, Type)>) -> Self {
        let mut end = 0usize;
        let place = |(name, ty): (String, Type)| {
            let offset = end.next_multiple_of(ty.alignment());
            end = offset + ty.size();
            Field { name, ty, offset }
        };
        Self::Struct(members.into_iter().map(place).collect())
    }

    pub fn pointer(self, is_volatile: bool) -> Self {
        Self::Pointer { to: self.into(), is_volatile }
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Void => 1,
            Self::Number(scalar, lanes) => scalar.bytes() * lanes.next_power_of_two(),
            Self::Pointer { .. } => 8,
            Self::Array(element, length) => element.size() * length,
            Self::Struct(fields) => fields
                .last()
                .map_or(0, |last| last.offset + last.ty.size())
                .next_multiple_of(self.alignment()),
        }
    }

    fn alignment(&self) -> usize {
        match self {
            Self::Array(element, _) => element.alignment(),
            Self::Struct(fields) => fields.iter().map(|field| field.ty.alignment()).max().unwrap_or(1),
            _ => self.size(),
        }
    }

    /// The parts of an array or a struct, with their offsets.
    pub fn members(&self) -> Option<Vec<(usize, Type)>> {
        match self {
            Self::Array(element, length) => {
                Some((0..*length).map(|index| (index * element.size(), Type::clone(element))).collect())
            }
            Self::Struct(fields) => {
                Some(fields.iter().map(|field| (field.offset, field.ty.clone())).collect())
            }
            _ => None,
        }
    }

    /// The scalars that make up a value, with their offsets. Each takes one register.
    pub fn leaves(&self) -> Vec<(usize, Scalar)> {
        match self {
            Self::Number(scalar, lanes) => (0..*lanes).map(|lane| (lane * scalar.bytes(), *scalar)).collect(),
            Self::Pointer { .. } => vec![(0, ULONG)],
            _ => {
                let shifted = |(start, ty): (usize, Type)| {
                    ty.leaves().into_iter().map(move |(offset, scalar)| (start + offset, scalar))
                };
                self.members().into_iter().flatten().flat_map(shifted).collect()
            }
        }
    }
}
