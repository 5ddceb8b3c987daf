//! How the lanes of a load or store lie in memory.

use bulkhead_kernel_ir::is_atomic;
use bulkhead_llvm::{Layout, Opcode::*, Type, Value};

use super::shape::Certainty;
use super::shapes::Shapes;

/// Lanes whose elements lie close enough together to be reached by one wide access and a shuffle.
#[derive(Clone, Copy)]
pub struct Window {
    /// The distance between lanes, in elements. It is negative where they run backwards.
    pub pitch: i32,
    /// The elements of one lane.
    pub components: i32,
    pub stride_bytes: i64,
}

impl Window {
    pub fn is_dense(self) -> bool {
        self.pitch.abs() == self.components
    }
}

#[derive(Clone, Copy)]
pub enum Access {
    /// One scalar access serves all lanes.
    Scalar,
    Window(Window),
    /// Probably a window, which the code checks.
    LikelyWindow(Window),
    /// A load whose lanes probably have one address, which the code checks.
    LikelyScalar,
    Scattered,
    /// One lane after another.
    Serial,
}

/// The type in which memory is accessed: a vector that fits a machine word moves as one.
pub fn carrier(ty: Type, layout: Layout) -> Type {
    let bits = layout.bits(ty);
    let fits_word = ty.is_vector() && !ty.scalar().is_pointer() && matches!(bits, 16 | 32 | 64);
    if fits_word { ty.types().int(bits as u32) } else { ty }
}

/// The argument or variable into which a pointer points, where that is plain to see.
pub fn object_of(mut pointer: Value) -> Option<Value> {
    while pointer.is(LLVMGetElementPtr) {
        pointer = pointer.operand(0);
    }
    (!pointer.is_instruction() && !pointer.is_zero()).then_some(pointer)
}

pub fn classify(instruction: Value, shapes: &Shapes) -> Access {
    let layout = shapes.premises.layout;
    let (is_load, ty) = (instruction.is(LLVMLoad), instruction.accessed_type());
    let address = shapes.of(instruction.address().expect("a load or store has an address"));
    let element_bytes = |ty: Type| layout.size(ty.scalar()) as i64;
    let is_packed = !ty.is_aggregate() && layout.bits(ty.scalar()) as i64 == 8 * element_bytes(ty);
    if is_atomic(instruction) {
        return Access::Serial;
    } else if shapes.of(instruction).is_uniform() {
        return Access::Scalar;
    } else if !is_packed || address.is_uniform() {
        return Access::Serial;
    }
    let Some(stride) = address.stride else { return Access::Scattered };
    if stride.by == 0 {
        return if is_load { Access::LikelyScalar } else { Access::Scattered };
    }
    let ty = carrier(ty, layout);
    let (pitch, components) = (stride.by / element_bytes(ty), i64::from(ty.lanes()));
    let widest = (4 * components).min(16).max(components);
    if stride.by % element_bytes(ty) != 0 || !(components..=widest).contains(&pitch.saturating_abs()) {
        return Access::Scattered;
    }
    let window = Window { pitch: pitch as i32, components: components as i32, stride_bytes: stride.by };
    let has_object = || object_of(instruction.operand(u32::from(!is_load))).is_some();
    if stride.certainty == Certainty::Exact || stride.certainty == Certainty::Modular && has_object() {
        Access::Window(window)
    } else {
        Access::LikelyWindow(window)
    }
}

/// The window of an access if its lanes turn out to lie side by side.
pub fn consecutive(access: Value, layout: Layout) -> Option<Window> {
    let ty = carrier(access.accessed_type(), layout);
    let components = ty.lanes() as i32;
    (ty.lanes().is_power_of_two()).then(|| Window {
        pitch: components,
        components,
        stride_bytes: layout.size(ty) as i64,
    })
}
