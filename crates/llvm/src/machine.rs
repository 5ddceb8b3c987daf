//! Target machines: running passes and generating code.

use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::Once;

use llvm_sys::core::LLVMSetTarget;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::support::LLVMParseCommandLineOptions;
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;

use crate::kind::Kind;
use crate::module::take_buffer;
use crate::text::{UNNAMED, c_string, take_message};
use crate::{Module, Value};

/// Sets LLVM's process-wide options. Call it once, before any other use.
pub fn set_llvm_options(options: &[&str]) {
    let options: Vec<_> = ["bulkhead"].iter().chain(options).map(|option| c_string(option)).collect();
    let pointers: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
    llvm!(LLVMParseCommandLineOptions(pointers.len() as i32, pointers.as_ptr(), UNNAMED));
}

#[derive(Clone, Copy)]
pub enum Output {
    Object,
    Assembly,
}

/// Only when a job needs it, so that the others add nothing to the worker's start.
fn register_back_end(triple: &str) {
    macro_rules! once {
        ($($part:ident),*) => {{
            static REGISTERED: Once = Once::new();
            REGISTERED.call_once(|| { $(llvm!($part());)* });
        }};
    }
    match triple.split('-').next() {
        Some("x86_64") => once!(
            LLVMInitializeX86TargetInfo,
            LLVMInitializeX86Target,
            LLVMInitializeX86TargetMC,
            LLVMInitializeX86AsmPrinter
        ),
        Some("aarch64") => once!(
            LLVMInitializeAArch64TargetInfo,
            LLVMInitializeAArch64Target,
            LLVMInitializeAArch64TargetMC,
            LLVMInitializeAArch64AsmPrinter
        ),
        Some("nvptx64") => once!(
            LLVMInitializeNVPTXTargetInfo,
            LLVMInitializeNVPTXTarget,
            LLVMInitializeNVPTXTargetMC,
            LLVMInitializeNVPTXAsmPrinter
        ),
        _ => {}
    }
}

/// Makes position-independent code.
pub struct TargetMachine(LLVMTargetMachineRef);

impl TargetMachine {
    pub fn new(triple: &str, cpu: &str, features: &str, optimise: bool) -> Result<Self, String> {
        register_back_end(triple);
        let (triple, mut target, mut message) = (c_string(triple), null_mut(), null_mut());
        if llvm!(LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message)) != 0 {
            return Err(take_message(message));
        }
        let level = match optimise {
            true => LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
            false => LLVMCodeGenOptLevel::LLVMCodeGenLevelNone,
        };
        let machine = llvm!(LLVMCreateTargetMachine(
            target,
            triple.as_ptr(),
            c_string(cpu).as_ptr(),
            c_string(features).as_ptr(),
            level,
            LLVMRelocMode::LLVMRelocPIC,
            LLVMCodeModel::LLVMCodeModelSmall,
        ));
        // For unoptimised aarch64, LLVM would pick an instruction selector that knows fewer types of vector.
        llvm!(LLVMSetTargetMachineGlobalISel(machine, 0));
        Ok(Self(machine))
    }

    pub fn raw(&self) -> LLVMTargetMachineRef {
        self.0
    }

    /// Gives the module this machine's triple and data layout.
    pub fn claim(&self, module: &Module) {
        let triple = c_string(&take_message(llvm!(LLVMGetTargetMachineTriple(self.0))));
        llvm!(LLVMSetTarget(module.raw(), triple.as_ptr()));
        let layout = llvm!(LLVMCreateTargetDataLayout(self.0));
        llvm!(LLVMSetModuleDataLayout(module.raw(), layout));
        llvm!(LLVMDisposeTargetData(layout));
    }

    /// Runs a pipeline written as for `opt -passes`.
    pub fn run_passes(&self, module: &Module, passes: &str) -> Result<(), String> {
        run(|options| llvm!(LLVMRunPasses(module.raw(), c_string(passes).as_ptr(), self.0, options)))
    }

    pub fn run_function_passes(&self, function: Value, passes: &str) -> Result<(), String> {
        run(|options| {
            llvm!(LLVMRunPassesOnFunction(
                function.raw_as(Kind::Function),
                c_string(passes).as_ptr(),
                self.0,
                options
            ))
        })
    }

    /// Gives pointers of the `generic` address space their own, where that is plain to see.
    pub fn infer_address_spaces(&self, function: Value, generic: u32) {
        llvm!(crate::shim::bh_infer_address_spaces(function.raw_as(Kind::Function), self.0, generic));
    }

    pub fn emit(&self, module: &Module, output: Output) -> Result<Vec<u8>, String> {
        let kind = match output {
            Output::Object => LLVMCodeGenFileType::LLVMObjectFile,
            Output::Assembly => LLVMCodeGenFileType::LLVMAssemblyFile,
        };
        let (mut message, mut buffer) = (null_mut(), null_mut());
        if llvm!(LLVMTargetMachineEmitToMemoryBuffer(self.0, module.raw(), kind, &mut message, &mut buffer))
            != 0
        {
            return Err(take_message(message));
        }
        let (bytes, errors) = (take_buffer(buffer), module.context().take_errors());
        if errors.is_empty() { Ok(bytes) } else { Err(errors) }
    }
}

impl Drop for TargetMachine {
    fn drop(&mut self) {
        llvm!(LLVMDisposeTargetMachine(self.0));
    }
}

fn run(passes: impl FnOnce(LLVMPassBuilderOptionsRef) -> LLVMErrorRef) -> Result<(), String> {
    let options = llvm!(LLVMCreatePassBuilderOptions());
    let error = passes(options);
    llvm!(LLVMDisposePassBuilderOptions(options));
    if error.is_null() {
        return Ok(());
    }
    let message = llvm!(LLVMGetErrorMessage(error));
    let text = llvm!(CStr::from_ptr(message)).to_string_lossy().into_owned();
    llvm!(LLVMDisposeErrorMessage(message));
    Err(text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Context;

    #[test]
    fn text_is_optimised_and_becomes_assembly() {
        let text = "define i32 @f() {\n %p = alloca i32\n store i32 42, ptr %p\n %v = load i32, ptr %p\n ret i32 %v\n}";
        let module = Context::default().parse_text(text).unwrap();
        let machine = TargetMachine::new("x86_64-unknown-linux-gnu", "x86-64-v2", "", true).unwrap();
        machine.claim(&module);
        machine.run_passes(&module, "sroa").unwrap();
        assert!(module.to_text().contains("ret i32 42"));
        assert!(String::from_utf8(machine.emit(&module, Output::Assembly).unwrap()).unwrap().contains("$42"));
    }

    #[test]
    fn broken_bitcode_is_an_error() {
        assert!(Context::default().parse_bitcode(b"BC\xc0\xde....").is_err_and(|log| !log.is_empty()));
    }
}
