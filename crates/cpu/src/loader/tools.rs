//! Tells gdb and perf about loaded code.

use std::arch::global_asm;
use std::fs::OpenOptions;
use std::io::Write;
use std::{process, ptr};

use bulkhead_os::files;
use bulkhead_os::sync::Mutex;

/// Adds a line to the file in which perf looks for the names of generated code.
pub fn name_to_perf(address: usize, bytes: usize, name: &str) {
    let path = format!("/tmp/perf-{}.map", process::id());
    if let Ok((mut map, _)) = files::open_private(path.as_ref(), OpenOptions::new().append(true).create(true))
    {
        _ = map.write_all(format!("{address:x} {bytes:x} {}\n", name.escape_debug()).as_bytes());
    }
}

// gdb's JIT interface: it finds these two by name in the library's symbol table. They are hidden, so that
// another JIT in the process keeps its own.
global_asm!(
    ".pushsection .text.__jit_debug_register_code, \"ax\"",
    ".globl __jit_debug_register_code",
    ".hidden __jit_debug_register_code",
    ".type __jit_debug_register_code, @function",
    "__jit_debug_register_code: ret",
    ".popsection",
    ".pushsection .data.__jit_debug_descriptor, \"aw\"",
    ".globl __jit_debug_descriptor",
    ".hidden __jit_debug_descriptor",
    ".type __jit_debug_descriptor, @object",
    ".balign 8",
    "__jit_debug_descriptor: .quad 1, 0, 0",
    ".popsection",
);

unsafe extern "C" {
    fn __jit_debug_register_code();
    static mut __jit_debug_descriptor: Descriptor;
}

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    relevant: *mut Entry,
    first: *mut Entry,
}

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    object: *const u8,
    bytes: usize,
}

/// Guards the descriptor and every entry.
static LIST: Mutex<()> = Mutex::new(());

/// Keeps an object's debug information known to gdb.
pub struct Registration {
    entry: *mut Entry,
    _object: Vec<u8>,
}

// SAFETY: the entry is only touched under `LIST`.
unsafe impl Send for Registration {}
// SAFETY: as above.
unsafe impl Sync for Registration {}

impl Registration {
    pub fn new(object: Vec<u8>) -> Self {
        let _list = LIST.lock();
        // SAFETY: the lock is held, and entries stay allocated while they are in the list.
        unsafe {
            let next = __jit_debug_descriptor.first;
            let entry =
                Entry { next, previous: ptr::null_mut(), object: object.as_ptr(), bytes: object.len() };
            let entry = Box::into_raw(Box::new(entry));
            if !next.is_null() {
                (*next).previous = entry;
            }
            __jit_debug_descriptor =
                Descriptor { version: 1, action: REGISTER, relevant: entry, first: entry };
            __jit_debug_register_code();
            Self { entry, _object: object }
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _list = LIST.lock();
        // SAFETY: the lock is held, and the entry, which came from a box, leaves the list before it is freed.
        unsafe {
            let Entry { next, previous, .. } = *self.entry;
            if !next.is_null() {
                (*next).previous = previous;
            }
            if previous.is_null() {
                __jit_debug_descriptor.first = next;
            } else {
                (*previous).next = next;
            }
            __jit_debug_descriptor.action = UNREGISTER;
            __jit_debug_descriptor.relevant = self.entry;
            __jit_debug_register_code();
            drop(Box::from_raw(self.entry));
        }
    }
}
