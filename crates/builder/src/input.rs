//! What a program was built from. It is kept so that a later failure can be reported with its source.

use std::sync::Arc;

use crate::Binary;

/// An absolute path, and the file's content.
pub type DiskFile = (Vec<u8>, Vec<u8>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Source,
    SpirV,
    /// What [`Binary::export`] gives.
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
    pub directory: Vec<u8>,
    /// The paths of the files that its build has read.
    pub paths: Vec<Vec<u8>>,
    /// Copies of those files, in a report. They then stand in for the disk.
    pub disk: Option<Vec<DiskFile>>,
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

    pub fn of_binary(binary: &Binary) -> Self {
        binary.origin.clone().unwrap_or_else(|| Self {
            link_options: Some(Vec::new()),
            ..Self::of_unit(Unit { form: Form::Binary, bytes: binary.export().to_vec(), ..Unit::default() })
        })
    }

    pub fn of_link(inputs: &[&Binary], options: &[u8]) -> Self {
        let units = inputs.iter().flat_map(|input| Self::of_binary(input).units).collect();
        Self { units, link_options: Some(options.to_vec()) }
    }
}
