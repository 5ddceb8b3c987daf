//! The little that the build does to LLVM's modules.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::{iter, ptr, slice};

use bulkhead_llvm::sys::bit_reader::LLVMParseBitcodeInContext2;
use bulkhead_llvm::sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use bulkhead_llvm::sys::core::*;
use bulkhead_llvm::sys::error::LLVMGetErrorMessage;
use bulkhead_llvm::sys::prelude::*;
use bulkhead_llvm::sys::transforms::pass_builder::*;
use bulkhead_llvm::sys::{LLVMAttributeFunctionIndex, LLVMLinkage, LLVMOpcode};

use crate::Result;

pub struct Context(LLVMContextRef);
pub struct Module<'c>(LLVMModuleRef, PhantomData<&'c Context>);
/// Borrows its module, which cannot lose functions meanwhile.
pub struct Function<'m>(LLVMValueRef, PhantomData<&'m ()>);

impl Context {
    pub fn new() -> Self {
        // SAFETY: the call takes nothing.
        Self(unsafe { LLVMContextCreate() })
    }

    pub fn parse(&self, bitcode: &[u8]) -> Result<Module<'_>> {
        let mut module = ptr::null_mut();
        // SAFETY: the buffer is a copy, and a module that is parsed whole does not refer to it.
        let failed = unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
                bitcode.as_ptr().cast(),
                bitcode.len(),
                c"".as_ptr(),
            );
            let failed = LLVMParseBitcodeInContext2(self.0, buffer, &mut module);
            LLVMDisposeMemoryBuffer(buffer);
            failed != 0
        };
        if failed { Err("LLVM cannot read Clang's bitcode".into()) } else { Ok(Module(module, PhantomData)) }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: modules borrow the context, so none is left.
        unsafe { LLVMContextDispose(self.0) }
    }
}

impl Module<'_> {
    pub fn definitions(&self) -> impl Iterator<Item = Function<'_>> {
        // SAFETY: the iterator borrows the module, and only passes remove functions.
        unsafe {
            list(LLVMGetFirstFunction(self.0), LLVMGetNextFunction)
                .filter(|&function| LLVMIsDeclaration(function) == 0)
                .map(|function| Function(function, PhantomData))
        }
    }

    pub fn run_passes(&mut self, passes: &CStr) -> Result<()> {
        // SAFETY: no function is borrowed, a target machine is optional, and a message is a C string.
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            let error = LLVMRunPasses(self.0, passes.as_ptr(), ptr::null_mut(), options);
            LLVMDisposePassBuilderOptions(options);
            if error.is_null() {
                return Ok(());
            }
            Err(CStr::from_ptr(LLVMGetErrorMessage(error)).to_string_lossy().into_owned().into())
        }
    }

    pub fn bitcode(&self) -> Vec<u8> {
        // SAFETY: the bytes are copied before their buffer is freed.
        unsafe {
            let buffer = LLVMWriteBitcodeToMemoryBuffer(self.0);
            let bytes =
                slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer)).to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            bytes
        }
    }
}

impl Clone for Module<'_> {
    fn clone(&self) -> Self {
        // SAFETY: the module is live, and its copy belongs to the same context.
        Self(unsafe { LLVMCloneModule(self.0) }, PhantomData)
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the module's one owner.
        unsafe { LLVMDisposeModule(self.0) }
    }
}

impl Function<'_> {
    pub fn name(&self) -> String {
        let mut size = 0;
        // SAFETY: the name has `size` bytes, and lives as long as the function.
        let name = unsafe { slice::from_raw_parts(LLVMGetValueName2(self.0, &mut size).cast(), size) };
        String::from_utf8_lossy(name).into_owned()
    }

    pub fn is_external(&self) -> bool {
        // SAFETY: the function is live.
        unsafe { LLVMGetLinkage(self.0) == LLVMLinkage::LLVMExternalLinkage }
    }

    /// Marks the body as a copy of one that another module holds.
    pub fn make_available_externally(&self) {
        // SAFETY: the function is live.
        unsafe { LLVMSetLinkage(self.0, LLVMLinkage::LLVMAvailableExternallyLinkage) }
    }

    pub fn has_attribute(&self, name: &str) -> bool {
        // SAFETY: the function is live.
        unsafe {
            !LLVMGetEnumAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, attribute_kind(name)).is_null()
        }
    }

    pub fn add_attribute(&self, name: &str) {
        // SAFETY: the function is live, and the attribute is made in its context.
        unsafe {
            let attribute = LLVMCreateEnumAttribute(self.context(), attribute_kind(name), 0);
            LLVMAddAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, attribute);
        }
    }

    pub fn instruction_count(&self) -> usize {
        self.instructions().count()
    }

    /// Makes a cast of a float that is out of range give some integer, where LLVM would give poison.
    pub fn freeze_casts_to_integers(&self) {
        // SAFETY: instructions are only added, and a cast is never the last of its block.
        unsafe {
            let builder = LLVMCreateBuilderInContext(self.context());
            for cast in self.instructions() {
                if matches!(LLVMGetInstructionOpcode(cast), LLVMOpcode::LLVMFPToUI | LLVMOpcode::LLVMFPToSI) {
                    LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(cast));
                    let frozen = LLVMBuildFreeze(builder, cast, c"".as_ptr());
                    LLVMReplaceAllUsesWith(cast, frozen);
                    LLVMSetOperand(frozen, 0, cast);
                }
            }
            LLVMDisposeBuilder(builder);
        }
    }

    fn instructions(&self) -> impl Iterator<Item = LLVMValueRef> {
        // SAFETY: the iterator borrows the function, and only passes remove instructions.
        unsafe {
            list(LLVMGetFirstBasicBlock(self.0), LLVMGetNextBasicBlock)
                .flat_map(|block| list(LLVMGetFirstInstruction(block), LLVMGetNextInstruction))
        }
    }

    fn context(&self) -> LLVMContextRef {
        // SAFETY: the function is live.
        unsafe { LLVMGetTypeContext(LLVMTypeOf(self.0)) }
    }
}

fn attribute_kind(name: &str) -> u32 {
    // SAFETY: the name is passed with its size.
    let kind = unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) };
    assert_ne!(kind, 0, "LLVM has no attribute {name}");
    kind
}

/// # Safety
/// `first` is null or starts a list that `next` walks, and that outlives the iterator.
unsafe fn list<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    // SAFETY: each item is a member of the caller's list.
    iter::successors(present(first), move |&item| present(unsafe { next(item) }))
}
