//! The device's side of the checked mode: it tells a kernel how big its arguments are, and prints what it finds.

mod findings;
mod watch;
mod wording;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::{ptr, slice};

use bulkhead_backend::variants::{Kernel, Maker};
use bulkhead_protocol::abi::ALIGNMENT;
use bulkhead_protocol::check::{Check, Extent, Header, shadow_bytes};
use bulkhead_protocol::signature::{ArgumentKind, KernelSignature};
use bulkhead_runtime::device::{Code, Failure, Launch};
use bulkhead_settings::board::Board;
use bulkhead_settings::log::print_finding;

use self::findings::Findings;
use self::watch::Watcher;
use self::wording::Wording;
use crate::code::LoadedCode;

pub use self::findings::import;

/// The groups of all launches so far.
static GROUPS: AtomicU64 = AtomicU64::new(1);

/// Checked code, with the extents of one launch's arguments.
pub struct CheckedCode<M: Maker> {
    pub kernel: Arc<Kernel<M>>,
    pub code: Arc<LoadedCode>,
    pub extents: Vec<Extent>,
    pub board: Option<Board>,
}

impl<M: Maker> Code for CheckedCode<M> {
    unsafe fn run(&self, launch: &Launch<'_>) -> Result<(), Failure> {
        let (signature, legend) = (self.kernel.signature(), &self.code.about.legend);
        let findings = Findings::new(legend, launch.range.items());
        let is_watched = legend.sites.iter().any(|site| matches!(site.check, Check::Watch(_)));
        let watcher = is_watched.then(|| Watcher::new(legend, &findings, launch));
        let groups = (0..3).map(|axis| launch.range.size[axis].div_ceil(launch.local_size[axis])).product();
        let header = Header {
            findings: ptr::from_ref(&findings).expose_provenance() as u64,
            watcher: watcher.as_ref().map_or(0, |watcher| ptr::from_ref(watcher).expose_provenance() as u64),
            first_group: GROUPS.fetch_add(groups, Relaxed),
            zero: 0,
        };
        let (extents, local_argument_bytes) = self.with_shadows(signature, launch.local_argument_bytes);
        let block = Block::new(signature, launch.arguments, header, &extents);
        // SAFETY: the caller's promise, and the block has what checked code expects beyond the arguments.
        let outcome =
            unsafe { self.code.run(&Launch { arguments: block.bytes(), local_argument_bytes, ..*launch }) };

        if watcher.is_some_and(|watcher| watcher.may_have_missed_races()) {
            let kernel = signature.name.escape_debug();
            print_finding(&format!(
                "kernel '{kernel}': note: it uses too much global memory to watch all of it for races"
            ));
        }
        let (mut lines, reports) = Wording { signature, legend, extents: &extents, launch }.lines(findings);
        self.board.inspect(|board| board.count_checked_launch(reports));
        lines.extend(outcome.err().map(|Failure(why)| why));
        lines.iter().for_each(|line| print_finding(line));
        if lines.is_empty() { Ok(()) } else { Err(Failure(lines.join("\n"))) }
    }
}

impl<M: Maker> CheckedCode<M> {
    /// Puts the shadows of the `local` arguments behind their memory, and gives the new size of that.
    fn with_shadows(&self, signature: &KernelSignature, mut bytes: u64) -> (Vec<Extent>, u64) {
        let mut extents = self.extents.clone();
        for (extent, argument) in extents.iter_mut().zip(&signature.arguments) {
            if argument.kind == ArgumentKind::Local {
                extent.shadow = bytes;
                bytes += shadow_bytes(extent.bytes).next_multiple_of(ALIGNMENT as u64);
            }
        }
        (extents, bytes)
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Chunk([u8; ALIGNMENT]);

/// An argument block, with the header and the extents behind it.
struct Block(Vec<Chunk>);

impl Block {
    fn new(signature: &KernelSignature, arguments: &[u8], header: Header, extents: &[Extent]) -> Self {
        let start = Header::offset(signature) as usize;
        let arguments = &arguments[..signature.argument_bytes as usize];
        let length = start + size_of::<Header>() + size_of_val(extents);
        let mut chunks = vec![Chunk([0; _]); length.div_ceil(ALIGNMENT)];
        // SAFETY: the three parts lie within `length`, the last two at multiples of 8, and have no padding.
        unsafe {
            let bytes = chunks.as_mut_ptr().cast::<u8>();
            bytes.copy_from(arguments.as_ptr(), arguments.len());
            let place = bytes.add(start).cast::<Header>();
            place.write(header);
            place.add(1).cast::<Extent>().copy_from(extents.as_ptr(), extents.len());
        }
        Self(chunks)
    }

    fn bytes(&self) -> &[u8] {
        // SAFETY: chunks are plain bytes.
        unsafe { slice::from_raw_parts(self.0.as_ptr().cast(), size_of_val(&self.0[..])) }
    }
}
