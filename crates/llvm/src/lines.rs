//! Line tables, for a front end that has no other debug information.

use std::collections::HashMap;

use llvm_sys::LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorWarning;
use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;

use crate::kind::Kind;
use crate::text::UNNAMED;
use crate::{Builder, Module, Value};

/// The tables are complete once this is dropped.
pub struct Lines {
    raw: LLVMDIBuilderRef,
    first_file: LLVMMetadataRef,
    /// The current function's scope for each file, by the file's name.
    scopes: HashMap<String, LLVMMetadataRef>,
    subprogram: LLVMMetadataRef,
}

fn file(builder: LLVMDIBuilderRef, name: &str) -> LLVMMetadataRef {
    llvm!(LLVMDIBuilderCreateFile(builder, name.as_ptr().cast(), name.len(), c".".as_ptr(), 1))
}

impl Lines {
    pub fn new(module: &Module, first_file: &str) -> Self {
        let version = llvm!(LLVMValueAsMetadata(module.types().i32(LLVMDebugMetadataVersion().into()).raw()));
        let key = "Debug Info Version";
        llvm!(LLVMAddModuleFlag(
            module.raw(),
            LLVMModuleFlagBehaviorWarning,
            key.as_ptr().cast(),
            key.len(),
            version
        ));
        let raw = llvm!(LLVMCreateDIBuilder(module.raw()));
        let (first_file, none) = (file(raw, first_file), UNNAMED);
        let language = LLVMDWARFSourceLanguage::LLVMDWARFSourceLanguageOpenCL;
        let kind = LLVMDWARFEmissionKind::LLVMDWARFEmissionKindLineTablesOnly;
        llvm!(LLVMDIBuilderCreateCompileUnit(
            raw, language, first_file, none, 0, 1, none, 0, 0, none, 0, kind, 0, 0, 0, none, 0, none, 0
        ));
        Self { raw, first_file, scopes: HashMap::new(), subprogram: std::ptr::null_mut() }
    }

    /// Begins a function. What `builder` makes in it has no line until [`Self::locate`].
    pub fn enter(&mut self, function: Value, builder: &Builder) {
        let (name, file) = (function.name(), self.first_file);
        let (text, length) = (name.as_ptr().cast(), name.len());
        let ty = llvm!(LLVMDIBuilderCreateSubroutineType(self.raw, file, std::ptr::null_mut(), 0, 0));
        self.subprogram = llvm!(LLVMDIBuilderCreateFunction(
            self.raw, file, text, length, UNNAMED, 0, file, 0, ty, 0, 1, 0, 0, 1
        ));
        llvm!(LLVMSetSubprogram(function.raw_as(Kind::Function), self.subprogram));
        self.scopes.clear();
        self.locate(builder, None);
    }

    /// Gives a file and a line to what `builder` makes from now on.
    pub fn locate(&mut self, builder: &Builder, place: Option<(String, u32)>) {
        let (raw, subprogram) = (self.raw, self.subprogram);
        let (scope, line) = place.map_or((subprogram, 0), |(name, line)| {
            let create = |name: &String| {
                llvm!(LLVMDIBuilderCreateLexicalBlockFile(raw, subprogram, file(raw, name), 0))
            };
            (*self.scopes.entry(name).or_insert_with_key(create), line)
        });
        let location =
            llvm!(LLVMDIBuilderCreateDebugLocation(builder.types.0, line, 0, scope, std::ptr::null_mut()));
        llvm!(LLVMSetCurrentDebugLocation2(builder.raw, location));
    }
}

impl Drop for Lines {
    fn drop(&mut self) {
        llvm!(LLVMDIBuilderFinalize(self.raw));
        llvm!(LLVMDisposeDIBuilder(self.raw));
    }
}
