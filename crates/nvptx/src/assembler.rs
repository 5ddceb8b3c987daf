//! NVIDIA's assembler, through the PTX Compiler API of a library that comes with its driver. It needs no GPU.

use std::ffi::{OsStr, c_char, c_int, c_void};
use std::mem::ManuallyDrop;
use std::os::unix::ffi::OsStrExt;
use std::ptr;

use libloading::Library;

type Handle = *mut c_void;
type Create = unsafe extern "C" fn(*mut Handle, usize, *const u8) -> c_int;
type Compile = unsafe extern "C" fn(Handle, c_int, *const *const c_char) -> c_int;
type Destroy = unsafe extern "C" fn(*mut Handle) -> c_int;
type GetSize = unsafe extern "C" fn(Handle, *mut usize) -> c_int;
type GetBytes = unsafe extern "C" fn(Handle, *mut u8) -> c_int;

pub enum AssemblerError {
    Unusable(String),
    /// With its log.
    Refused(String),
}

impl From<libloading::Error> for AssemblerError {
    fn from(error: libloading::Error) -> Self {
        Self::Unusable(format!("cannot load NVIDIA's assembler: {error}"))
    }
}

/// One of a compiler's results, through the functions that give its size and its bytes.
///
/// # Safety
/// The compiler is alive, and the library is its own.
unsafe fn result(library: &Library, compiler: Handle, name: &str) -> Result<Vec<u8>, AssemblerError> {
    // SAFETY: the types are those of `nvPTXCompiler.h`. A log is written with a NUL after its size.
    unsafe {
        let mut length = 0;
        library.get::<GetSize>(format!("nvPTXCompilerGet{name}Size").as_bytes())?(compiler, &mut length);
        let mut bytes = vec![0; length + 1];
        library.get::<GetBytes>(format!("nvPTXCompilerGet{name}").as_bytes())?(compiler, bytes.as_mut_ptr());
        bytes.truncate(length);
        Ok(bytes)
    }
}

/// Gives a cubin.
pub fn assemble(library: &[u8], ptx: &[u8], capability: u32, level: u32) -> Result<Vec<u8>, AssemblerError> {
    let words = [format!("--gpu-name=sm_{capability}\0"), format!("--opt-level={level}\0")];
    let (options, text) = (words.each_ref().map(|word| word.as_ptr().cast()), [ptx, b"\0"].concat());
    // SAFETY: the library is made to be loaded, and stays so for later jobs. The types are those of
    // `nvPTXCompiler.h`, and the compiler is used between its creation and its end.
    unsafe {
        let library = ManuallyDrop::new(Library::new(OsStr::from_bytes(library))?);
        let create = library.get::<Create>(b"nvPTXCompilerCreate")?;
        let compile = library.get::<Compile>(b"nvPTXCompilerCompile")?;
        let destroy = library.get::<Destroy>(b"nvPTXCompilerDestroy")?;
        let mut compiler = ptr::null_mut();
        let status = create(&mut compiler, ptx.len(), text.as_ptr());
        if status != 0 {
            return Err(AssemblerError::Refused(format!("NVIDIA's assembler did not start: error {status}")));
        }
        let cubin = match compile(compiler, options.len() as c_int, options.as_ptr()) {
            0 => result(&library, compiler, "CompiledProgram"),
            status => result(&library, compiler, "ErrorLog").and_then(|log| {
                let log = String::from_utf8_lossy(&log);
                Err(AssemblerError::Refused(format!("NVIDIA's assembler ended with error {status}:\n{log}")))
            }),
        };
        destroy(&mut compiler);
        cubin
    }
}
