//! What has to hold of a reply before the host sizes or indexes memory by it.

use bulkhead_protocol::abi::ALIGNMENT;
use bulkhead_protocol::code::{KernelCode, Variant};
use bulkhead_protocol::job::{Module, Reply};
use bulkhead_protocol::signature::{ArgumentKind, KernelSignature, ProgramSignature};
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
        check_signature(&self.signature)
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

pub fn check_signature(program: &ProgramSignature) -> Verdict {
    let ends = program.variables.iter().map(|variable| variable.offset.checked_add(variable.bytes));
    require(
        { ends }.all(|end| end.is_some_and(|end| end <= program.globals_bytes)),
        "a variable lies outside its block",
    )?;
    program.kernels.iter().try_for_each(check_kernel)
}

fn check_kernel(kernel: &KernelSignature) -> Verdict {
    let mut kinds = kernel.arguments.iter().map(|argument| argument.kind);
    let takes_a_literal =
        kinds.next() == Some(ArgumentKind::Value) && kinds.all(|kind| kind == ArgumentKind::Local);
    require(kernel.block_number.is_none() || takes_a_literal, "a block has other arguments than a block's")?;
    kernel.slots().try_for_each(|argument| {
        let end = argument.offset.checked_add(argument.bytes);
        require(end.is_some_and(|end| end <= kernel.argument_bytes), "an argument lies outside its block")?;
        require(argument.kind == ArgumentKind::Value || argument.bytes == 8, "an address is not 8 bytes long")
    })
}

fn code(code: &KernelCode, offered: &Variant) -> Verdict {
    require(code.object.starts_with(b"\x7fELF"), "the code is not an ELF object")?;
    require(!code.step.contains(&0), "the code has a step of 0")?;
    require(code.local_bytes.is_multiple_of(ALIGNMENT as u64), "local memory is not aligned")?;
    require(offered.implies(&code.assumes), "the code assumes what the launch does not promise")
}
