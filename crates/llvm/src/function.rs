//! Values that are functions, and the attributes of functions and calls.

use std::iter::successors;

use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMGetSubprogram, LLVMSetSubprogram};
use llvm_sys::prelude::*;

use crate::kind::Kind;
use crate::text::c_string;
use crate::{Block, Type, Value, shim};

/// What an attribute describes.
#[derive(Clone, Copy)]
pub enum Place {
    Function,
    Return,
    Parameter(u32),
}

impl Place {
    fn index(self) -> u32 {
        match self {
            Self::Function => u32::MAX,
            Self::Return => 0,
            Self::Parameter(index) => index + 1,
        }
    }
}

pub(crate) fn attribute_kind(name: &str) -> u32 {
    let kind = llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
    assert!(kind != 0, "LLVM has no attribute {name}");
    kind
}

impl Value {
    fn parameter_count(self) -> u32 {
        llvm!(LLVMCountParams(self.raw_as(Kind::Function)))
    }

    pub fn parameters(self) -> impl Iterator<Item = Value> {
        (0..self.parameter_count()).map(move |index| self.parameter(index))
    }

    pub fn parameter(self, index: u32) -> Value {
        debug_assert!(index < self.parameter_count(), "`{}` has no parameter {index}", self.name());
        Self::wrap(llvm!(LLVMGetParam(self.raw(), index)))
    }

    /// Of a parameter.
    pub fn parent_function(self) -> Value {
        Self::wrap(llvm!(LLVMGetParamParent(self.raw_as(Kind::Argument))))
    }

    pub fn blocks(self) -> impl Iterator<Item = Block> {
        let present = |block: LLVMBasicBlockRef| (!block.is_null()).then_some(Block::wrap(block));
        successors(present(llvm!(LLVMGetFirstBasicBlock(self.raw_as(Kind::Function)))), move |block| {
            present(llvm!(LLVMGetNextBasicBlock(block.raw())))
        })
    }

    /// All instructions of a function. The current one may be erased.
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        self.blocks().flat_map(Block::instructions)
    }

    pub fn entry_block(self) -> Block {
        self.blocks().next().expect("a definition has a block")
    }

    pub fn append_block(self, name: &str) -> Block {
        Block::wrap(llvm!(LLVMAppendBasicBlockInContext(
            self.ty().types().0,
            self.raw_as(Kind::Function),
            c_string(name).as_ptr()
        )))
    }

    pub fn delete_function(self) {
        llvm!(LLVMDeleteFunction(self.raw_as(Kind::Function)));
    }

    /// Leaves an external declaration.
    pub fn delete_body(self) {
        llvm!(shim::bh_delete_body(self.raw_as(Kind::Function)));
    }

    /// Of a function or a call.
    pub fn calling_convention(self) -> u32 {
        if self.is_function() {
            llvm!(LLVMGetFunctionCallConv(self.raw()))
        } else {
            llvm!(LLVMGetInstructionCallConv(self.raw_as(Kind::CALL)))
        }
    }

    pub fn set_calling_convention(self, convention: u32) {
        if self.is_function() {
            llvm!(LLVMSetFunctionCallConv(self.raw(), convention));
        } else {
            llvm!(LLVMSetInstructionCallConv(self.raw_as(Kind::CALL), convention));
        }
    }

    /// LLVM's number for this function, if it is one of its intrinsics.
    pub fn intrinsic_id(self) -> Option<u32> {
        Some(llvm!(LLVMGetIntrinsicID(self.raw()))).filter(|id| *id != 0)
    }

    /// Whether this is an intrinsic that only one kind of processor has.
    pub fn is_target_intrinsic(self) -> bool {
        self.intrinsic_id().is_some() && llvm!(shim::bh_is_target_intrinsic(self.raw()))
    }

    /// Whether this is an intrinsic that does the same to each lane of vectors.
    pub fn is_elementwise(self) -> bool {
        self.intrinsic_id().is_some_and(|id| llvm!(shim::bh_is_elementwise(id)))
    }

    /// Whether an element-wise intrinsic takes this argument as a scalar even in its vector form.
    pub fn takes_scalar_at(self, index: u32) -> bool {
        self.intrinsic_id().is_some_and(|id| llvm!(shim::bh_takes_scalar_at(id, index)))
    }

    /// Hands this function's debug information to another.
    pub fn move_subprogram_to(self, other: Value) {
        llvm!(LLVMSetSubprogram(
            other.raw_as(Kind::Function),
            LLVMGetSubprogram(self.raw_as(Kind::Function))
        ));
        llvm!(LLVMSetSubprogram(self.raw_as(Kind::Function), std::ptr::null_mut()));
    }

    pub(crate) fn attach(self, place: Place, attribute: LLVMAttributeRef) {
        if self.is_function() {
            llvm!(LLVMAddAttributeAtIndex(self.raw(), place.index(), attribute));
        } else {
            llvm!(LLVMAddCallSiteAttribute(self.raw_as(Kind::CALL), place.index(), attribute));
        }
    }

    fn attribute(self, place: Place, name: &str) -> LLVMAttributeRef {
        if self.is_function() {
            llvm!(LLVMGetEnumAttributeAtIndex(self.raw(), place.index(), attribute_kind(name)))
        } else {
            llvm!(LLVMGetCallSiteEnumAttribute(self.raw_as(Kind::CALL), place.index(), attribute_kind(name)))
        }
    }

    /// Of a function or a call. Attributes that carry no number take 0.
    pub fn add_attribute(self, place: Place, name: &str, number: u64) {
        self.attach(place, llvm!(LLVMCreateEnumAttribute(self.ty().types().0, attribute_kind(name), number)));
    }

    pub fn add_text_attribute(self, place: Place, key: &str, value: &str) {
        let (context, key_length, length) = (self.ty().types().0, key.len() as u32, value.len() as u32);
        let (key, value) = (key.as_ptr().cast(), value.as_ptr().cast());
        self.attach(place, llvm!(LLVMCreateStringAttribute(context, key, key_length, value, length)));
    }

    /// Whether this is a parameter that has a text attribute.
    pub fn is_parameter_with(self, key: &str) -> bool {
        self.is_argument() && llvm!(shim::bh_parameter_has(self.raw(), key.as_ptr(), key.len()))
    }

    /// Promises that an integer result lies in `low..high`.
    pub fn add_range(self, bits: u32, low: u64, high: u64) {
        let (context, kind) = (self.ty().types().0, attribute_kind("range"));
        self.attach(Place::Return, llvm!(LLVMCreateConstantRangeAttribute(context, kind, bits, &low, &high)));
    }

    pub fn has_attribute(self, place: Place, name: &str) -> bool {
        !self.attribute(place, name).is_null()
    }

    /// The number that an attribute such as `align` carries.
    pub fn attribute_number(self, place: Place, name: &str) -> Option<u64> {
        let attribute = self.attribute(place, name);
        (!attribute.is_null()).then(|| llvm!(LLVMGetEnumAttributeValue(attribute)))
    }

    /// The type that `byval` or `sret` names.
    pub fn attribute_type(self, place: Place, name: &str) -> Option<Type> {
        let attribute = self.attribute(place, name);
        (!attribute.is_null()).then(|| Type(llvm!(LLVMGetTypeAttributeValue(attribute))))
    }

    pub fn remove_attribute(self, place: Place, name: &str) {
        if self.is_function() {
            llvm!(LLVMRemoveEnumAttributeAtIndex(self.raw(), place.index(), attribute_kind(name)));
        } else {
            llvm!(LLVMRemoveCallSiteEnumAttribute(
                self.raw_as(Kind::CALL),
                place.index(),
                attribute_kind(name)
            ));
        }
    }

    /// Of a function.
    pub fn remove_text_attribute(self, place: Place, key: &str) {
        llvm!(LLVMRemoveStringAttributeAtIndex(
            self.raw_as(Kind::Function),
            place.index(),
            key.as_ptr().cast(),
            key.len() as u32
        ));
    }
}
