//! NVIDIA's assembler, through the PTX Compiler API of a library that comes with its driver. It needs no GPU.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::{mem, ptr};

use bulkhead_protocol::code::Rung;

use crate::progress::{Result, Stop};

type Handle = *mut c_void;

struct Library(*mut c_void);

impl Library {
    /// It stays loaded for later jobs.
    fn open(path: &[u8]) -> Result<Self> {
        let path = CString::new(path).map_err(|_| Stop::rejected("the assembler's path contains a NUL"))?;
        // SAFETY: `path` is a C string, and so is what `dlerror` gives after a failure.
        unsafe {
            let library = libc::dlopen(path.as_ptr(), libc::RTLD_LAZY);
            if library.is_null() {
                let why = CStr::from_ptr(libc::dlerror()).to_string_lossy();
                return Err(Stop::rejected(format!("cannot load NVIDIA's assembler: {why}")));
            }
            Ok(Self(library))
        }
    }

    /// # Safety
    /// `F` is the function's type.
    unsafe fn function<F>(&self, name: &CStr) -> Result<F> {
        // SAFETY: the library is loaded, and the caller answers for the type.
        let function: Option<F> = unsafe { mem::transmute_copy(&libc::dlsym(self.0, name.as_ptr())) };
        function.ok_or_else(|| Stop::rejected(format!("NVIDIA's assembler lacks {name:?}")))
    }

    /// One of a compiler's results, through the functions that give its size and its bytes.
    ///
    /// # Safety
    /// The compiler is alive, and the names are those of such a pair.
    unsafe fn result(&self, compiler: Handle, size: &CStr, content: &CStr) -> Result<Vec<u8>> {
        // SAFETY: the types are those of `nvPTXCompiler.h`. A log is written with a NUL after its size.
        unsafe {
            let mut length = 0;
            self.function::<unsafe extern "C" fn(Handle, *mut usize) -> c_int>(size)?(compiler, &mut length);
            let mut bytes = vec![0; length + 1];
            let copy = self.function::<unsafe extern "C" fn(Handle, *mut u8) -> c_int>(content)?;
            copy(compiler, bytes.as_mut_ptr());
            bytes.truncate(length);
            Ok(bytes)
        }
    }
}

/// Gives a cubin.
pub fn assemble(library: &[u8], ptx: Vec<u8>, capability: u32, rung: Rung) -> Result<Vec<u8>> {
    type Create = unsafe extern "C" fn(*mut Handle, usize, *const c_char) -> c_int;
    type Compile = unsafe extern "C" fn(Handle, c_int, *const *const c_char) -> c_int;
    type Destroy = unsafe extern "C" fn(*mut Handle) -> c_int;

    let library = Library::open(library)?;
    let ptx = CString::new(ptx).map_err(|_| Stop::Failed("the PTX contains a NUL".into()))?;
    let name = format!("--gpu-name=sm_{capability}\0");
    let level = match rung {
        Rung::Full => c"--opt-level=3",
        Rung::Narrow => c"--opt-level=1",
        Rung::Plain => c"--opt-level=0",
    };
    let options = [name.as_ptr().cast(), level.as_ptr()];
    // SAFETY: the types are those of `nvPTXCompiler.h`, and the compiler is used between its creation and its end.
    unsafe {
        let (create, compile, destroy) = (
            library.function::<Create>(c"nvPTXCompilerCreate")?,
            library.function::<Compile>(c"nvPTXCompilerCompile")?,
            library.function::<Destroy>(c"nvPTXCompilerDestroy")?,
        );
        let mut compiler = ptr::null_mut();
        let status = create(&mut compiler, ptx.count_bytes(), ptx.as_ptr());
        if status != 0 {
            return Err(Stop::Failed(format!("NVIDIA's assembler did not start: error {status}")));
        }
        let cubin = match compile(compiler, options.len() as c_int, options.as_ptr()) {
            0 => library.result(
                compiler,
                c"nvPTXCompilerGetCompiledProgramSize",
                c"nvPTXCompilerGetCompiledProgram",
            ),
            status => library
                .result(compiler, c"nvPTXCompilerGetErrorLogSize", c"nvPTXCompilerGetErrorLog")
                .and_then(|log| {
                    let log = String::from_utf8_lossy(&log);
                    Err(Stop::Failed(format!("NVIDIA's assembler ended with error {status}:\n{log}")))
                }),
        };
        destroy(&mut compiler);
        cubin
    }
}
