//! The values that a kernel's arguments have been given.

use std::slice;
use std::sync::Weak;

use bulkhead_protocol::abi::ALIGNMENT;
use bulkhead_protocol::signature::{Argument, KernelSignature};
use opencl_sys::cl_kernel_exec_info;
use smallvec::SmallVec;

use crate::{Memory, Queue};

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Chunk([u8; ALIGNMENT]);
const _: () = assert!(align_of::<Chunk>() == ALIGNMENT);

/// What an argument refers to, apart from its bytes.
#[derive(Clone)]
pub(super) enum Binding {
    Unset,
    Plain,
    LocalBytes(usize),
    /// A kernel does not keep its arguments alive.
    Memory(Weak<Memory>),
    /// An address that is not null.
    Pointer,
    Queue(Weak<Queue>),
}

/// Launches that have yet to run share this with the kernel, which copies it before a change.
#[derive(Clone)]
pub(super) struct Arguments {
    chunks: Vec<Chunk>,
    length: usize,
    pub bindings: Vec<Binding>,
    /// The `local` arguments together, as they were asked for.
    pub local_bytes: u64,
    /// The same with each one aligned.
    pub padded_local_bytes: u64,
    /// The settings of `clSetKernelExecInfo` by which it may reach any USM.
    pub indirect_settings: SmallVec<[cl_kernel_exec_info; 4]>,
    /// Addresses in buffers that it reaches only through pointers in memory.
    pub indirect_addresses: Vec<usize>,
}

impl Arguments {
    pub fn new(signature: &KernelSignature) -> Self {
        let length = signature.argument_bytes as usize;
        Self {
            chunks: vec![Chunk([0; ALIGNMENT]); length.div_ceil(ALIGNMENT)],
            length,
            bindings: vec![Binding::Unset; signature.arguments.len()],
            local_bytes: 0,
            padded_local_bytes: 0,
            indirect_settings: SmallVec::new(),
            indirect_addresses: Vec::new(),
        }
    }

    pub fn block(&self) -> &[u8] {
        // SAFETY: chunks are plain bytes without padding, and hold at least `length`.
        unsafe { slice::from_raw_parts(self.chunks.as_ptr().cast(), self.length) }
    }

    pub fn place_of(&mut self, argument: &Argument) -> &mut [u8] {
        // SAFETY: as in `block`.
        let block: &mut [u8] =
            unsafe { slice::from_raw_parts_mut(self.chunks.as_mut_ptr().cast(), self.length) };
        &mut block[argument.offset as usize..][..argument.bytes as usize]
    }

    pub fn write(&mut self, argument: &Argument, bytes: &[u8]) {
        self.place_of(argument).copy_from_slice(bytes);
    }

    /// Gives each `local` argument its offset. Sums saturate, and a launch then refuses them.
    pub fn lay_out_local_memory(&mut self, signature: &KernelSignature) {
        (self.local_bytes, self.padded_local_bytes) = (0, 0);
        for (index, argument) in signature.arguments.iter().enumerate() {
            if let Binding::LocalBytes(bytes) = self.bindings[index] {
                self.write(argument, &self.padded_local_bytes.to_ne_bytes());
                let padded = bytes.checked_next_multiple_of(ALIGNMENT).unwrap_or(usize::MAX);
                self.local_bytes = self.local_bytes.saturating_add(bytes as u64);
                self.padded_local_bytes = self.padded_local_bytes.saturating_add(padded as u64);
            }
        }
    }
}
