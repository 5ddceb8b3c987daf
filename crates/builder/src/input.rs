//! What a program was built from. It is kept so that a later failure can be reported with its source.

use std::sync::Arc;

use bulkhead_protocol::capabilities::Capabilities;
use bulkhead_protocol::memory::{self, OutOfMemory};

/// An absolute path, and the file's content.
pub type DiskFile = (Vec<u8>, Vec<u8>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Source,
    SpirV,
    /// What [`Binary::export`](crate::Binary::export) gives.
    Binary,
}

/// One input of the front end or of the linker.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Unit {
    pub form: Form,
    pub bytes: Vec<u8>,
    /// The application's, then the user's extra ones.
    pub options: Vec<u8>,
    pub headers: Vec<(String, Vec<u8>)>,
    pub constants: Vec<(u32, Vec<u8>)>,
    pub capabilities: Capabilities,
    pub directory: Vec<u8>,
    /// The paths of the files that its build has read.
    pub paths: Vec<Vec<u8>>,
    /// Copies of those files, in a report. They then stand in for the disk.
    pub disk: Option<Vec<DiskFile>>,
}

impl Unit {
    pub fn size(&self) -> usize {
        let headers = self.headers.iter().map(|header| header.1.len());
        let files = self.disk.iter().flatten().map(|file| file.1.len());
        self.bytes.len() + self.options.len() + headers.chain(files).sum::<usize>()
    }
}

pub fn copy_headers(headers: &[(String, Vec<u8>)]) -> Result<Vec<(String, Vec<u8>)>, OutOfMemory> {
    headers.iter().map(|(name, text)| Ok((name.clone(), memory::copy(text)?))).collect()
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub units: Vec<Arc<Unit>>,
    /// The options of the link, if the units went through one.
    pub link_options: Option<Vec<u8>>,
}

impl Origin {
    pub fn of_unit(unit: Unit) -> Self {
        Self { units: vec![Arc::new(unit)], link_options: None }
    }
}
