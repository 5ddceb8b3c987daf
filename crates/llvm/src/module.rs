//! Contexts and modules, the two things that own IR.

use std::cell::RefCell;
use std::ffi::c_void;
use std::iter::successors;
use std::ptr::null_mut;
use std::rc::Rc;

use llvm_sys::LLVMDiagnosticSeverity;
use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::bit_reader::LLVMParseBitcodeInContext2;
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMStripModuleDebugInfo;
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::prelude::*;
use llvm_sys::target::LLVMGetModuleDataLayout;

use crate::text::{UNNAMED, c_string, take_message};
use crate::{Layout, Type, Types, Value};

struct Owner {
    raw: LLVMContextRef,
    errors: RefCell<String>,
}

impl Drop for Owner {
    fn drop(&mut self) {
        crate::handle::forget_values_of(self.raw);
        llvm!(LLVMContextDispose(self.raw));
    }
}

/// Shared by its modules, which keep it alive.
#[derive(Clone)]
pub struct Context(Rc<Owner>);

/// Without a handler, LLVM prints an error and exits.
extern "C" fn collect(diagnostic: LLVMDiagnosticInfoRef, owner: *mut c_void) {
    if llvm!(LLVMGetDiagInfoSeverity(diagnostic)) == LLVMDiagnosticSeverity::LLVMDSError {
        let text = take_message(llvm!(LLVMGetDiagInfoDescription(diagnostic)));
        // SAFETY: the handler was registered with the address of its context's owner.
        let mut errors = unsafe { &*owner.cast::<Owner>() }.errors.borrow_mut();
        errors.push_str(&text);
        errors.push('\n');
    }
}

impl Default for Context {
    fn default() -> Self {
        let owner = Rc::new(Owner { raw: llvm!(LLVMContextCreate()), errors: RefCell::default() });
        llvm!(LLVMContextSetDiagnosticHandler(
            owner.raw,
            Some(collect),
            Rc::as_ptr(&owner).cast_mut().cast()
        ));
        Self(owner)
    }
}

impl Context {
    pub fn raw(&self) -> LLVMContextRef {
        self.0.raw
    }

    /// The errors that LLVM has reported since the last call.
    pub fn take_errors(&self) -> String {
        self.0.errors.take()
    }

    /// Saves the time that naming local values takes.
    pub fn discard_names(&self) {
        llvm!(LLVMContextSetDiscardValueNames(self.raw(), 1));
    }

    pub fn new_module(&self, name: &str) -> Module {
        self.adopt(llvm!(LLVMModuleCreateWithNameInContext(c_string(name).as_ptr(), self.raw())))
    }

    /// Takes ownership of a module that was made in this context.
    pub fn adopt(&self, raw: LLVMModuleRef) -> Module {
        Module { raw, context: self.clone() }
    }

    pub fn parse_bitcode(&self, bytes: &[u8]) -> Result<Module, String> {
        let buffer =
            llvm!(LLVMCreateMemoryBufferWithMemoryRange(bytes.as_ptr().cast(), bytes.len(), UNNAMED, 0));
        let mut raw = null_mut();
        let failed = llvm!(LLVMParseBitcodeInContext2(self.raw(), buffer, &mut raw)) != 0;
        llvm!(LLVMDisposeMemoryBuffer(buffer));
        if failed { Err(self.take_errors()) } else { Ok(self.adopt(raw)) }
    }

    pub fn parse_text(&self, text: &str) -> Result<Module, String> {
        let buffer =
            llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(text.as_ptr().cast(), text.len(), UNNAMED));
        let (mut raw, mut message) = (null_mut(), null_mut());
        let failed = llvm!(LLVMParseIRInContext2(self.raw(), buffer, &mut raw, &mut message)) != 0;
        llvm!(LLVMDisposeMemoryBuffer(buffer));
        if failed { Err(take_message(message)) } else { Ok(self.adopt(raw)) }
    }
}

pub struct Module {
    raw: LLVMModuleRef,
    context: Context,
}

/// Copies and frees a buffer that LLVM allocated.
pub(crate) fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    let bytes =
        llvm!(std::slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer)));
    let bytes = bytes.to_vec();
    llvm!(LLVMDisposeMemoryBuffer(buffer));
    bytes
}

impl Module {
    pub fn raw(&self) -> LLVMModuleRef {
        self.raw
    }

    /// Gives up ownership, for a call that consumes the module.
    pub fn into_raw(mut self) -> LLVMModuleRef {
        std::mem::replace(&mut self.raw, null_mut())
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub fn types(&self) -> Types {
        Types(self.context.raw())
    }

    pub fn layout(&self) -> Layout {
        Layout(llvm!(LLVMGetModuleDataLayout(self.raw)))
    }

    /// A copy of the list, so functions may be added or deleted meanwhile.
    pub fn functions(&self) -> Vec<Value> {
        let first = Value::new(llvm!(LLVMGetFirstFunction(self.raw)));
        successors(first, |function| Value::new(llvm!(LLVMGetNextFunction(function.raw())))).collect()
    }

    /// A copy of the list of global variables.
    pub fn globals(&self) -> Vec<Value> {
        let first = Value::new(llvm!(LLVMGetFirstGlobal(self.raw)));
        successors(first, |global| Value::new(llvm!(LLVMGetNextGlobal(global.raw())))).collect()
    }

    pub fn function(&self, name: &str) -> Option<Value> {
        Value::new(llvm!(LLVMGetNamedFunctionWithLength(self.raw, name.as_ptr().cast(), name.len())))
    }

    /// Gets another name if this one is taken.
    pub fn add_function(&self, name: &str, ty: Type) -> Value {
        Value::wrap(llvm!(LLVMAddFunction(self.raw, c_string(name).as_ptr(), ty.0)))
    }

    /// The function of this name, declared with this type if there is none.
    pub fn declare(&self, name: &str, ty: Type) -> Value {
        self.function(name).unwrap_or_else(|| self.add_function(name, ty))
    }

    pub fn add_global(&self, name: &str, ty: Type, address_space: u32) -> Value {
        Value::wrap(llvm!(LLVMAddGlobalInAddressSpace(
            self.raw,
            ty.0,
            c_string(name).as_ptr(),
            address_space
        )))
    }

    pub fn strip_debug_info(&self) {
        llvm!(LLVMStripModuleDebugInfo(self.raw));
    }

    pub fn verify(&self) -> Result<(), String> {
        let mut message = null_mut();
        let action = LLVMVerifierFailureAction::LLVMReturnStatusAction;
        let broken = llvm!(LLVMVerifyModule(self.raw, action, &mut message)) != 0;
        let message = take_message(message);
        if broken { Err(message) } else { Ok(()) }
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        take_buffer(llvm!(LLVMWriteBitcodeToMemoryBuffer(self.raw)))
    }

    pub fn to_text(&self) -> String {
        take_message(llvm!(LLVMPrintModuleToString(self.raw)))
    }
}

impl Clone for Module {
    fn clone(&self) -> Self {
        self.context.adopt(llvm!(LLVMCloneModule(self.raw)))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        if !self.raw.is_null() {
            llvm!(LLVMDisposeModule(self.raw));
        }
    }
}
