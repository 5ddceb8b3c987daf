//! What has to hold of a reply before the host sizes or indexes memory by it.

use bulkhead_protocol::abi::ALIGNMENT;
use bulkhead_protocol::code::{KernelCode, Variant};
use bulkhead_protocol::job::{Module, Reply};
use bulkhead_protocol::signature::{ArgumentKind, KernelSignature};
use serde::Serialize;
use serde::de::DeserializeOwned;

type Verdict = Result<(), &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// What a job makes if its input is good.
pub trait Product: Sized + Serialize + DeserializeOwned {
    /// What the job promised the worker.
    type Promise;

    fn from_reply(reply: Reply) -> Option<Self>;

    fn check(&self, promise: &Self::Promise) -> Verdict;

    /// Whether the same job would make this again now.
    fn is_current(&self) -> bool {
        true
    }
}

impl Product for Module {
    type Promise = ();

    fn from_reply(reply: Reply) -> Option<Self> {
        if let Reply::Module(module) = reply { Some(module) } else { None }
    }

    fn check(&self, (): &()) -> Verdict {
        require(self.bitcode.0.starts_with(b"BC\xc0\xde"), "the module is not bitcode")?;
        self.signature.kernels.iter().try_for_each(check_signature)
    }

    fn is_current(&self) -> bool {
        let hash = |path| crate::files::read_include(path).map(|text| *blake3::hash(&text).as_bytes());
        self.files.iter().all(|file| hash(&file.path) == file.hash)
    }
}

impl Product for KernelCode {
    type Promise = Variant;

    fn from_reply(reply: Reply) -> Option<Self> {
        if let Reply::Code(code) = reply { Some(code) } else { None }
    }

    fn check(&self, offered: &Variant) -> Verdict {
        code(self, offered)
    }
}

/// The id and the size of each specialisation constant.
impl Product for Vec<(u32, u32)> {
    type Promise = ();

    fn from_reply(reply: Reply) -> Option<Self> {
        if let Reply::Constants(constants) = reply { Some(constants) } else { None }
    }

    fn check(&self, (): &()) -> Verdict {
        require(self.iter().all(|(_, bytes)| (1..=8).contains(bytes)), "a constant is not a scalar")
    }
}

pub fn check_signature(kernel: &KernelSignature) -> Verdict {
    kernel.arguments.iter().try_for_each(|argument| {
        let end = argument.offset.checked_add(argument.bytes);
        require(end.is_some_and(|end| end <= kernel.argument_bytes), "an argument lies outside its block")?;
        require(argument.kind == ArgumentKind::Value || argument.bytes == 8, "an address is not 8 bytes long")
    })
}

fn code(code: &KernelCode, offered: &Variant) -> Verdict {
    require(code.object.starts_with(b"\x7fELF"), "the code is not an ELF object")?;
    require(!code.step.contains(&0), "the code has a step of 0")?;
    require(code.local_bytes.is_multiple_of(ALIGNMENT as u64), "local memory is not aligned")?;
    let assumes = &code.assumes;
    let is_offered = (assumes.local_size.is_none() || assumes.local_size == offered.local_size)
        && assumes.zero_offset <= offered.zero_offset
        && assumes.narrow_ids <= offered.narrow_ids
        && assumes.small_buffers <= offered.small_buffers
        && assumes.disjoint_buffers <= offered.disjoint_buffers
        && assumes.constants.iter().all(|constant| offered.constants.contains(constant))
        && assumes.image_formats.iter().all(|format| offered.image_formats.contains(format));
    require(is_offered, "the code assumes what the launch does not promise")
}
