//! Loading and joining modules, and what has to be known about their symbols.

use std::ffi::CStr;
use std::iter::successors;

use llvm_sys::bit_reader::LLVMGetBitcodeModuleInContext2;
use llvm_sys::comdat::LLVMSetComdat;
use llvm_sys::core::*;
use llvm_sys::linker::LLVMLinkModules2;

use crate::kind::Kind;
use crate::text::{UNNAMED, c_string, copy};
use crate::{Context, Linkage, Module, Type, Value};

impl Context {
    /// Bodies of functions are read only when a linker takes them.
    pub fn parse_bitcode_lazily(&self, bytes: &[u8]) -> Result<Module, String> {
        let buffer =
            llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.as_ptr().cast(), bytes.len(), UNNAMED));
        let mut raw = std::ptr::null_mut();
        // The module takes over the buffer.
        let failed = llvm!(LLVMGetBitcodeModuleInContext2(self.raw(), buffer, &mut raw)) != 0;
        if failed { Err(self.take_errors()) } else { Ok(self.adopt(raw)) }
    }
}

impl Module {
    pub fn link(&self, other: Module) -> Result<(), String> {
        let failed = llvm!(LLVMLinkModules2(self.raw(), other.into_raw())) != 0;
        if failed { Err(self.context().take_errors()) } else { Ok(()) }
    }

    pub fn triple(&self) -> String {
        llvm!(CStr::from_ptr(LLVMGetTarget(self.raw()))).to_string_lossy().into_owned()
    }

    pub fn set_target(&self, triple: &str, layout: &str) {
        llvm!(LLVMSetTarget(self.raw(), c_string(triple).as_ptr()));
        llvm!(LLVMSetDataLayout(self.raw(), c_string(layout).as_ptr()));
    }

    pub fn global(&self, name: &str) -> Option<Value> {
        Value::new(llvm!(LLVMGetNamedGlobalWithLength(self.raw(), name.as_ptr().cast(), name.len())))
    }

    pub fn aliases(&self) -> Vec<Value> {
        let first = Value::new(llvm!(LLVMGetFirstGlobalAlias(self.raw())));
        successors(first, |alias| Value::new(llvm!(LLVMGetNextGlobalAlias(alias.raw())))).collect()
    }
}

impl Value {
    /// Hides a definition from other modules, and takes it out of its own section and group.
    pub fn internalise(self) {
        llvm!(LLVMSetComdat(self.raw_as(Kind::Global), std::ptr::null_mut()));
        llvm!(LLVMSetSection(self.raw(), UNNAMED));
        if self.linkage() != Linkage::LLVMPrivateLinkage {
            self.set_linkage(Linkage::LLVMInternalLinkage);
        }
    }

    /// The type of the function as a call sees it, which may differ from the callee's own.
    pub fn called_type(self) -> Type {
        Type(llvm!(LLVMGetCalledFunctionType(self.raw_as(Kind::CALL))))
    }

    /// A function's attribute of the form `"key"="value"`.
    pub fn text_attribute(self, key: &str) -> Option<String> {
        let attribute = llvm!(LLVMGetStringAttributeAtIndex(
            self.raw_as(Kind::Function),
            u32::MAX,
            key.as_ptr().cast(),
            key.len() as u32
        ));
        (!attribute.is_null()).then(|| {
            let mut length = 0;
            let text = llvm!(LLVMGetStringAttributeValue(attribute, &mut length));
            copy(text, length as usize)
        })
    }
}

impl Type {
    pub fn is_sized(self) -> bool {
        llvm!(LLVMTypeIsSized(self.0)) != 0
    }

    pub fn is_variadic(self) -> bool {
        llvm!(LLVMIsFunctionVarArg(self.0)) != 0
    }
}
