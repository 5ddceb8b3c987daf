//! The call into `shim/clang.cpp`, and its calls back.

use std::ffi::{CString, c_char};
use std::{ptr, slice};

use bulkhead_llvm::sys::prelude::{LLVMContextRef, LLVMModuleRef};
use bulkhead_llvm::{Context, Module};
use bulkhead_protocol::job::{Limit, Reply, SourceBounds};

use super::files::Files;

#[repr(C)]
struct File {
    text: *const u8,
    bytes: usize,
    identity: u64,
}

struct Session<'a> {
    files: Files<'a>,
    log: String,
    preprocessed: String,
}

#[repr(C)]
struct Host<'a, 'files> {
    session: &'a mut Session<'files>,
    open: unsafe extern "C" fn(&mut Session, *const u8, usize, *mut File) -> bool,
    log: unsafe extern "C" fn(&mut Session, *const u8, usize),
    preprocessed: unsafe extern "C" fn(&mut Session, *const u8, usize),
    too_many_tokens: extern "C" fn(&mut Session),
    bounds: SourceBounds,
}

unsafe extern "C" {
    #[expect(improper_ctypes, reason = "the shim only passes the session back")]
    fn bh_clang(
        host: *mut Host,
        arguments: *const *const c_char,
        count: usize,
        context: LLVMContextRef,
        module: *mut LLVMModuleRef,
    ) -> bool;
}

/// The module unless there were errors, the diagnostics, and the files with their record of use.
pub fn compile<'a>(
    context: &Context,
    line: &[CString],
    files: Files<'a>,
) -> (Option<Module>, String, Files<'a>) {
    let mut module = ptr::null_mut();
    let (succeeded, session) = run(context, line, files, Some(&mut module));
    (succeeded.then(|| context.adopt(module)), session.log, session.files)
}

pub fn preprocess(context: &Context, line: &[CString], files: Files) -> String {
    run(context, line, files, None).1.preprocessed
}

fn run<'a>(
    context: &Context,
    line: &[CString],
    files: Files<'a>,
    module: Option<&mut LLVMModuleRef>,
) -> (bool, Session<'a>) {
    let bounds = files.bounds;
    let mut session = Session { files, log: String::new(), preprocessed: String::new() };
    let mut host = Host { session: &mut session, open, log, preprocessed, too_many_tokens, bounds };
    let words: Vec<_> = line.iter().map(|word| word.as_ptr()).collect();
    let module = module.map_or(ptr::null_mut(), ptr::from_mut);
    // SAFETY: everything passed outlives the call, as do the texts that `open` lends.
    let succeeded = unsafe { bh_clang(&mut host, words.as_ptr(), words.len(), context.raw(), module) };
    (succeeded, session)
}

unsafe extern "C" fn open(session: &mut Session, path: *const u8, bytes: usize, file: *mut File) -> bool {
    // SAFETY: the shim passes a string with its length.
    let path = unsafe { slice::from_raw_parts(path, bytes) };
    let Some((identity, text)) = session.files.open(path) else { return false };
    // SAFETY: the shim passes room for one `File`.
    unsafe { file.write(File { text: text.as_ptr(), bytes: text.len(), identity: identity as u64 }) };
    true
}

/// Clang cannot be stopped without checking the huge expression that it is in. The driver ends this process.
extern "C" fn too_many_tokens(session: &mut Session) {
    (session.files.announce)(Reply::OverLimit(Limit::Tokens));
}

unsafe extern "C" fn log(session: &mut Session, text: *const u8, bytes: usize) {
    // SAFETY: the shim passes a string with its length.
    session.log = String::from_utf8_lossy(unsafe { slice::from_raw_parts(text, bytes) }).into_owned();
}

unsafe extern "C" fn preprocessed(session: &mut Session, text: *const u8, bytes: usize) {
    // SAFETY: the shim passes a string with its length.
    session.preprocessed =
        String::from_utf8_lossy(unsafe { slice::from_raw_parts(text, bytes) }).into_owned();
}
