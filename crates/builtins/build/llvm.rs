//! The little of LLVM's C API that the build needs.
//!
//! It comes from the shared library that Clang itself runs on: linking LLVM statically into the build
//! script would take longer than most builds of the library.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::marker::PhantomData;
use std::{iter, ptr, slice};

use crate::Result;

type Ref = *mut c_void;

const EXTERNAL_LINKAGE: c_int = 0;
const AVAILABLE_EXTERNALLY_LINKAGE: c_int = 1;
const FLOAT_TO_INTEGER_OPCODES: [c_int; 2] = [33, 34];
const FUNCTION_ATTRIBUTES: c_uint = c_uint::MAX;

#[link(name = "LLVM-22")]
unsafe extern "C" {
    safe fn LLVMContextCreate() -> Ref;
    fn LLVMContextDispose(context: Ref);
    fn LLVMCreateMemoryBufferWithMemoryRangeCopy(data: *const u8, size: usize, name: *const c_char) -> Ref;
    fn LLVMGetBufferStart(buffer: Ref) -> *const u8;
    fn LLVMGetBufferSize(buffer: Ref) -> usize;
    fn LLVMDisposeMemoryBuffer(buffer: Ref);
    fn LLVMParseBitcodeInContext2(context: Ref, buffer: Ref, module: *mut Ref) -> c_int;
    fn LLVMWriteBitcodeToMemoryBuffer(module: Ref) -> Ref;
    fn LLVMCloneModule(module: Ref) -> Ref;
    fn LLVMDisposeModule(module: Ref);
    fn LLVMCreatePassBuilderOptions() -> Ref;
    fn LLVMDisposePassBuilderOptions(options: Ref);
    fn LLVMRunPasses(module: Ref, passes: *const c_char, machine: Ref, options: Ref) -> Ref;
    fn LLVMGetErrorMessage(error: Ref) -> *const c_char;
    fn LLVMGetFirstFunction(module: Ref) -> Ref;
    fn LLVMGetNextFunction(function: Ref) -> Ref;
    fn LLVMGetFirstBasicBlock(function: Ref) -> Ref;
    fn LLVMGetNextBasicBlock(block: Ref) -> Ref;
    fn LLVMGetFirstInstruction(block: Ref) -> Ref;
    fn LLVMGetNextInstruction(instruction: Ref) -> Ref;
    fn LLVMGetInstructionOpcode(instruction: Ref) -> c_int;
    fn LLVMCreateBuilderInContext(context: Ref) -> Ref;
    fn LLVMDisposeBuilder(builder: Ref);
    fn LLVMPositionBuilderBefore(builder: Ref, instruction: Ref);
    fn LLVMBuildFreeze(builder: Ref, value: Ref, name: *const c_char) -> Ref;
    fn LLVMReplaceAllUsesWith(old: Ref, new: Ref);
    fn LLVMSetOperand(user: Ref, index: c_uint, value: Ref);
    fn LLVMIsDeclaration(global: Ref) -> c_int;
    fn LLVMGetLinkage(global: Ref) -> c_int;
    fn LLVMSetLinkage(global: Ref, linkage: c_int);
    fn LLVMGetValueName2(value: Ref, size: *mut usize) -> *const u8;
    fn LLVMTypeOf(value: Ref) -> Ref;
    fn LLVMGetTypeContext(of: Ref) -> Ref;
    fn LLVMGetEnumAttributeKindForName(name: *const u8, size: usize) -> c_uint;
    fn LLVMGetEnumAttributeAtIndex(function: Ref, index: c_uint, kind: c_uint) -> Ref;
    fn LLVMCreateEnumAttribute(context: Ref, kind: c_uint, value: u64) -> Ref;
    fn LLVMAddAttributeAtIndex(function: Ref, index: c_uint, attribute: Ref);
}

pub struct Context(Ref);
pub struct Module<'c>(Ref, PhantomData<&'c Context>);
/// Borrows its module, which cannot lose functions meanwhile.
pub struct Function<'m>(Ref, PhantomData<&'m ()>);

impl Context {
    pub fn new() -> Self {
        Self(LLVMContextCreate())
    }

    pub fn parse(&self, bitcode: &[u8]) -> Result<Module<'_>> {
        let mut module = ptr::null_mut();
        // SAFETY: the buffer is a copy, and a module that is parsed whole does not refer to it.
        let failed = unsafe {
            let buffer =
                LLVMCreateMemoryBufferWithMemoryRangeCopy(bitcode.as_ptr(), bitcode.len(), c"".as_ptr());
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
            let bytes = slice::from_raw_parts(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)).to_vec();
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
        let name = unsafe { slice::from_raw_parts(LLVMGetValueName2(self.0, &mut size), size) };
        String::from_utf8_lossy(name).into_owned()
    }

    pub fn is_external(&self) -> bool {
        // SAFETY: the function is live.
        unsafe { LLVMGetLinkage(self.0) == EXTERNAL_LINKAGE }
    }

    /// Marks the body as a copy of one that another module holds.
    pub fn make_available_externally(&self) {
        // SAFETY: the function is live.
        unsafe { LLVMSetLinkage(self.0, AVAILABLE_EXTERNALLY_LINKAGE) }
    }

    pub fn has_attribute(&self, name: &str) -> bool {
        // SAFETY: the function is live.
        unsafe { !LLVMGetEnumAttributeAtIndex(self.0, FUNCTION_ATTRIBUTES, attribute_kind(name)).is_null() }
    }

    pub fn add_attribute(&self, name: &str) {
        // SAFETY: the function is live, and the attribute is made in its context.
        unsafe {
            let attribute = LLVMCreateEnumAttribute(self.context(), attribute_kind(name), 0);
            LLVMAddAttributeAtIndex(self.0, FUNCTION_ATTRIBUTES, attribute);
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
                if FLOAT_TO_INTEGER_OPCODES.contains(&LLVMGetInstructionOpcode(cast)) {
                    LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(cast));
                    let frozen = LLVMBuildFreeze(builder, cast, c"".as_ptr());
                    LLVMReplaceAllUsesWith(cast, frozen);
                    LLVMSetOperand(frozen, 0, cast);
                }
            }
            LLVMDisposeBuilder(builder);
        }
    }

    fn instructions(&self) -> impl Iterator<Item = Ref> {
        // SAFETY: the iterator borrows the function, and only passes remove instructions.
        unsafe {
            list(LLVMGetFirstBasicBlock(self.0), LLVMGetNextBasicBlock)
                .flat_map(|block| list(LLVMGetFirstInstruction(block), LLVMGetNextInstruction))
        }
    }

    fn context(&self) -> Ref {
        // SAFETY: the function is live.
        unsafe { LLVMGetTypeContext(LLVMTypeOf(self.0)) }
    }
}

fn attribute_kind(name: &str) -> c_uint {
    // SAFETY: the name is passed with its size.
    let kind = unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr(), name.len()) };
    assert_ne!(kind, 0, "LLVM has no attribute {name}");
    kind
}

/// # Safety
/// `first` is null or starts a list that `next` walks, and that outlives the iterator.
unsafe fn list(first: Ref, next: unsafe extern "C" fn(Ref) -> Ref) -> impl Iterator<Item = Ref> {
    let present = |item: Ref| (!item.is_null()).then_some(item);
    // SAFETY: each item is a member of the caller's list.
    iter::successors(present(first), move |&item| present(unsafe { next(item) }))
}
