//! SPIR-V modules, and the values of their specialisation constants.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};

use bulkhead_builder::Builder;
use bulkhead_protocol::features::SPIRV_VERSIONS;
use opencl_sys::*;

use crate::object::lock;
use crate::{Error, Result, require};

const MAGIC: u32 = 0x0723_0203;

pub struct IlModule {
    pub bytes: Vec<u8>,
    /// The id and size of each constant. Finding them takes the compiler, so it waits until one is set.
    declared: OnceLock<Vec<(u32, u32)>>,
    values: Mutex<BTreeMap<u32, Vec<u8>>>,
}

impl IlModule {
    /// Only recognises the format. The build validates the module, because only a build has a log.
    pub(crate) fn new(bytes: &[u8]) -> Result<Self> {
        require(!SPIRV_VERSIONS.is_empty(), CL_INVALID_OPERATION)?;
        let is_spirv = bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes());
        require(is_spirv, CL_INVALID_VALUE)?;
        Ok(Self { bytes: bytes.to_vec(), declared: OnceLock::new(), values: Mutex::default() })
    }

    pub(crate) fn specialise(&self, builder: &Builder, id: u32, value: &[u8]) -> Result<()> {
        let declared = match self.declared.get() {
            Some(declared) => declared,
            None => {
                let found = builder.inspect_il(&self.bytes).or(Err(Error(CL_INVALID_PROGRAM)))?;
                self.declared.get_or_init(|| found)
            }
        };
        let (_, bytes) = declared.iter().find(|(known, _)| *known == id).ok_or(Error(CL_INVALID_SPEC_ID))?;
        require(value.len() == *bytes as usize, CL_INVALID_VALUE)?;
        lock(&self.values).insert(id, value.to_vec());
        Ok(())
    }

    pub(crate) fn constants(&self) -> Vec<(u32, Vec<u8>)> {
        lock(&self.values).clone().into_iter().collect()
    }
}
