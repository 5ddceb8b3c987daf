//! The Itanium mangling of the types that built-ins take, as Clang does it.

use bulkhead_llvm::{Type, TypeKind};

#[derive(Clone, PartialEq)]
pub enum CType {
    /// A type with a code of its own, such as `f`.
    Scalar(&'static str),
    Vector(u32, &'static str),
    /// An image, a sampler or an event.
    Named(String),
    Qualified {
        space: u32,
        is_const: bool,
        ty: Box<CType>,
    },
    Pointer(Box<CType>),
}

impl CType {
    /// A number or a vector of numbers.
    pub fn number(ty: Type, signed: bool) -> Option<Self> {
        let (element, types) = (ty.scalar(), ty.types());
        let code = match element.kind() {
            TypeKind::Float if element == types.half() => "Dh",
            TypeKind::Float if element == types.float() => "f",
            TypeKind::Float => "d",
            TypeKind::Integer => {
                let codes = if signed { ["c", "s", "i", "l"] } else { ["h", "t", "j", "m"] };
                codes[[8, 16, 32, 64].iter().position(|bits| *bits == element.bits())?]
            }
            _ => return None,
        };
        Some(if ty.is_vector() { Self::Vector(ty.lanes(), code) } else { Self::Scalar(code) })
    }

    pub fn pointer_to(self, space: u32, is_const: bool) -> Self {
        Self::Pointer(Box::new(Self::Qualified { space, is_const, ty: Box::new(self) }))
    }

    /// A type that has been written before is named by its place in `earlier`.
    fn write(&self, earlier: &mut Vec<Self>) -> String {
        if let Some(place) = earlier.iter().position(|ty| ty == self) {
            return place.checked_sub(1).map_or("S_".into(), |number| format!("S{number}_"));
        }
        let text = match self {
            Self::Scalar(code) => return (*code).into(),
            Self::Vector(lanes, code) => format!("Dv{lanes}_{code}"),
            Self::Named(name) => format!("{}{name}", name.len()),
            Self::Qualified { space, is_const, ty } => {
                let space = if *space == 0 { String::new() } else { format!("U3AS{space}") };
                format!("{space}{}{}", if *is_const { "K" } else { "" }, ty.write(earlier))
            }
            Self::Pointer(to) => format!("P{}", to.write(earlier)),
        };
        earlier.push(self.clone());
        text
    }
}

pub fn mangle(name: &str, parameters: &[CType]) -> String {
    let mut earlier = Vec::new();
    let parameters: String = parameters.iter().map(|parameter| parameter.write(&mut earlier)).collect();
    format!("_Z{}{name}{}", name.len(), if parameters.is_empty() { "v" } else { &parameters })
}
