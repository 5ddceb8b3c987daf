//! SPIR-V modules, and the values of their specialisation constants.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use bulkhead_builder::Builder;
use bulkhead_os::sync::Mutex;
use bulkhead_protocol::features::SPIRV_VERSIONS;
use bulkhead_protocol::memory;
use bulkhead_settings::log::Topic;
use opencl_sys::*;

use crate::{Context, Error, Result, require};

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;
const OP_MEMORY_MODEL: u32 = 14;
const OP_FUNCTION: u32 = 54;
const OP_FUNCTION_END: u32 = 56;

pub struct IlModule {
    pub bytes: Vec<u8>,
    /// The id and size of each constant. Finding them takes the compiler, so it waits until one is set.
    declared: OnceLock<Vec<(u32, u32)>>,
    values: Mutex<BTreeMap<u32, Vec<u8>>>,
}

impl IlModule {
    /// Refuses what is not well formed. The rules of the language are left to the build, which has a log.
    pub(crate) fn new(context: &Context, bytes: &[u8]) -> Result<Self> {
        require(!SPIRV_VERSIONS.is_empty(), CL_INVALID_OPERATION, "no device takes SPIR-V")?;
        check_form(bytes).map_err(|why| {
            let message = format!("malformed SPIR-V: {why}");
            context.builder.settings().log.print(Topic::Error, format_args!("{message}"));
            context.report(&message);
            Error::new(CL_INVALID_VALUE, message)
        })?;
        Ok(Self { bytes: memory::copy(bytes)?, declared: OnceLock::new(), values: Mutex::default() })
    }

    pub(crate) fn specialise(&self, builder: &Builder, id: u32, value: &[u8]) -> Result<()> {
        let declared = match self.declared.get() {
            Some(declared) => declared,
            None => {
                let found = builder.inspect_il(&self.bytes);
                let found = found.map_err(|error| Error::of_build(&error, CL_INVALID_PROGRAM))?;
                self.declared.get_or_init(|| found)
            }
        };
        let (_, bytes) = declared.iter().find(|(known, _)| *known == id).ok_or_else(|| {
            Error::new(CL_INVALID_SPEC_ID, format_args!("the module has no constant with the id {id}"))
        })?;
        require(
            value.len() == *bytes as usize,
            CL_INVALID_VALUE,
            format_args!("the constant {id} takes {bytes} bytes, not {}", value.len()),
        )?;
        self.values.lock().insert(id, value.to_vec());
        Ok(())
    }

    pub(crate) fn constants(&self) -> Vec<(u32, Vec<u8>)> {
        self.values.lock().clone().into_iter().collect()
    }
}

/// Whether the bytes are a header of a known version and whole instructions, with no function left open.
fn check_form(bytes: &[u8]) -> std::result::Result<(), String> {
    let decode =
        if bytes.starts_with(&MAGIC.to_be_bytes()) { u32::from_be_bytes } else { u32::from_le_bytes };
    let (words, rest) = bytes.as_chunks();
    let word = |index: usize| words.get(index).copied().map(decode);
    if word(0) != Some(MAGIC) {
        return Err("it does not begin with the magic number".into());
    } else if !rest.is_empty() || words.len() < HEADER_WORDS {
        return Err(format!("{} bytes are not a header and whole words", bytes.len()));
    }
    let version = word(1).map(|version| (version >> 16, version >> 8 & 0xff)).unwrap_or_default();
    if !SPIRV_VERSIONS.contains(&version) {
        return Err(format!("version {}.{} is not supported", version.0, version.1));
    }
    let (mut at, mut has_model, mut is_in_function) = (HEADER_WORDS, false, false);
    while let Some(first) = word(at) {
        let length = (first >> 16) as usize;
        if length == 0 || at + length > words.len() {
            return Err(format!("the instruction at word {at} has a length of {length}, which does not fit"));
        }
        match first & 0xffff {
            OP_MEMORY_MODEL => has_model = true,
            OP_FUNCTION => is_in_function = true,
            OP_FUNCTION_END => is_in_function = false,
            _ => {}
        }
        at += length;
    }
    match (has_model, is_in_function) {
        (false, _) => Err("it has no OpMemoryModel".into()),
        (_, true) => Err("it ends within a function".into()),
        _ => Ok(()),
    }
}
