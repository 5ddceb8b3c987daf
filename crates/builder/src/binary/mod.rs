//! A portable module, and the form in which applications store it.
//!
//! | Bytes | Content |
//! |---|---|
//! | 8 | `BULKHEAD` |
//! | 4 | The version, little-endian |
//! | 1 | The kind: 1 object, 2 library, 3 executable |
//! | 1 | Flags: 1 keeps debug information, 2 is not to be optimised, 4 tells of its kernels' arguments |
//! | 2 | Zero |
//! | 8 | The module's length, little-endian |
//! | any | The module, as LLVM bitcode |
//! | any | From version 2 on: signatures and machine code, as [`precompiled`] describes |
//! | 32 | The BLAKE3 hash of all that precedes it |
//!
//! A binary without machine code is written as version 1.

mod precompiled;

use std::sync::Arc;

use bulkhead_protocol::job::ModuleKind;
use bulkhead_protocol::memory::{self, OutOfMemory};

use crate::input::{Form, Origin, Unit};
use crate::{Error, ErrorKind};

pub(crate) use precompiled::{Object, Precompiled};

const MAGIC: &[u8; 8] = b"BULKHEAD";
/// LLVM bitcode, bare and wrapped.
const SPIR_MAGICS: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];
const PORTABLE_VERSION: u32 = 1;
const PRECOMPILED_VERSION: u32 = 3;
const HEADER_BYTES: usize = 24;
const KINDS: [(u8, ModuleKind); 3] =
    [(1, ModuleKind::Object), (2, ModuleKind::Library), (3, ModuleKind::Executable)];

/// The options that still matter once the module is made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Flags {
    pub debug: bool,
    pub unoptimised: bool,
    pub argument_info: bool,
}

impl Flags {
    pub fn union(self, other: Self) -> Self {
        Self {
            debug: self.debug || other.debug,
            unoptimised: self.unoptimised || other.unoptimised,
            argument_info: self.argument_info || other.argument_info,
        }
    }
}

/// A compiled object, library or executable. Clones share their bytes.
#[derive(Clone, Debug)]
pub struct Binary {
    kind: ModuleKind,
    flags: Flags,
    bytes: Arc<Vec<u8>>,
    module_bytes: usize,
    precompiled: Option<Arc<Precompiled>>,
    is_spir: bool,
    /// What this process built it from, for a crash report.
    pub(crate) origin: Option<Origin>,
}

impl Origin {
    pub fn of_binary(binary: &Binary) -> Result<Self, OutOfMemory> {
        if let Some(origin) = &binary.origin {
            return Ok(origin.clone());
        }
        let unit = Unit { form: Form::Binary, bytes: memory::copy(binary.export())?, ..Unit::default() };
        Ok(Self { link_options: Some(Vec::new()), ..Self::of_unit(unit) })
    }

    pub fn of_link(inputs: &[&Binary], options: &[u8]) -> Result<Self, OutOfMemory> {
        let mut units = Vec::new();
        for input in inputs {
            units.extend(Self::of_binary(input)?.units);
        }
        Ok(Self { units, link_options: Some(memory::copy(options)?) })
    }
}

impl Binary {
    pub(crate) fn new(kind: ModuleKind, flags: Flags, module: &[u8]) -> Result<Self, OutOfMemory> {
        Self::assemble(kind, flags, module, None)
    }

    /// The same module, with machine code.
    pub(crate) fn with(&self, flags: Flags, precompiled: Precompiled) -> Result<Self, OutOfMemory> {
        Self::assemble(self.kind, flags, self.module(), Some(precompiled))
    }

    fn assemble(
        kind: ModuleKind,
        flags: Flags,
        module: &[u8],
        precompiled: Option<Precompiled>,
    ) -> Result<Self, OutOfMemory> {
        let code = precompiled.as_ref().map(Precompiled::write).unwrap_or_default();
        let mut bytes = memory::with_capacity(HEADER_BYTES + module.len() + code.len() + blake3::OUT_LEN)?;
        bytes.extend(MAGIC);
        bytes
            .extend(if precompiled.is_some() { PRECOMPILED_VERSION } else { PORTABLE_VERSION }.to_le_bytes());
        bytes.extend(KINDS.iter().find(|known| known.1 == kind).map(|known| known.0));
        bytes.extend([
            u8::from(flags.debug) | u8::from(flags.unoptimised) << 1 | u8::from(flags.argument_info) << 2,
            0,
            0,
        ]);
        bytes.extend((module.len() as u64).to_le_bytes());
        bytes.extend(module);
        bytes.extend(code);
        let checksum = blake3::hash(&bytes);
        bytes.extend(checksum.as_bytes());
        let (bytes, precompiled) = (Arc::new(bytes), precompiled.map(Arc::new));
        Ok(Self { kind, flags, bytes, module_bytes: module.len(), precompiled, is_spir: false, origin: None })
    }

    /// Checks what an application passes to `clCreateProgramWithBinary`. This starts no worker,
    /// so a SPIR module is only recognised here, and is validated when it is built.
    pub fn import(bytes: &[u8]) -> Result<Self, Error> {
        let invalid =
            |why: &str| Error::new(ErrorKind::InvalidBinary, format_args!("the program binary {why}"));
        if SPIR_MAGICS.iter().any(|magic| bytes.starts_with(magic)) {
            return Self::from_spir(bytes);
        }
        if !bytes.starts_with(MAGIC) {
            return Err(invalid("was not made by Bulkhead"));
        }
        let (header, rest) =
            bytes.split_first_chunk::<HEADER_BYTES>().ok_or_else(|| invalid("is cut short"))?;
        let [.., v0, v1, v2, v3, kind, flags, _, _, l0, l1, l2, l3, l4, l5, l6, l7] = *header;
        let version = u32::from_le_bytes([v0, v1, v2, v3]);
        if !(PORTABLE_VERSION..=PRECOMPILED_VERSION).contains(&version) {
            return Err(invalid("is damaged, or was made by a later release"));
        }
        let (content, checksum) =
            rest.split_last_chunk::<{ blake3::OUT_LEN }>().ok_or_else(|| invalid("is cut short"))?;
        let module_bytes = u64::from_le_bytes([l0, l1, l2, l3, l4, l5, l6, l7]) as usize;
        let code =
            content.get(module_bytes..).filter(|code| code.is_empty() == (version == PORTABLE_VERSION));
        let code = code.ok_or_else(|| invalid("has the wrong length"))?;
        if blake3::hash(&bytes[..HEADER_BYTES + content.len()]) != *checksum {
            return Err(invalid("is damaged"));
        }
        let kind =
            KINDS.iter().find(|known| known.0 == kind).ok_or_else(|| invalid("is of an unknown kind"))?;
        let flags =
            Flags { debug: flags & 1 != 0, unoptimised: flags & 2 != 0, argument_info: flags & 4 != 0 };
        memory::check_room(code.len())?;
        let precompiled = match (code, kind.1) {
            ([], _) => Ok(None),
            (_, ModuleKind::Executable) => Precompiled::read(code),
            _ => Err("kind"),
        };
        let precompiled = precompiled.map_err(|field| invalid(&format!("has a bad field '{field}'")))?;
        let (bytes, precompiled) = (Arc::new(memory::copy(bytes)?), precompiled.map(Arc::new));
        Ok(Self { kind: kind.1, flags, bytes, module_bytes, precompiled, is_spir: false, origin: None })
    }

    /// An object that holds a SPIR module, as bitcode or as text, which nothing has checked yet.
    pub fn from_spir(module: &[u8]) -> Result<Self, Error> {
        Ok(Self { is_spir: true, ..Self::new(ModuleKind::Object, Flags::default(), module)? })
    }

    /// Whether the type of this binary is `CL_PROGRAM_BINARY_TYPE_INTERMEDIATE`.
    pub fn is_spir(&self) -> bool {
        self.is_spir
    }

    /// Whether it, or a part of it, was built with `-cl-kernel-arg-info`.
    pub fn has_argument_info(&self) -> bool {
        self.flags.argument_info
    }

    /// The value of `CL_PROGRAM_BINARIES`.
    pub fn export(&self) -> &[u8] {
        &self.bytes
    }

    pub fn kind(&self) -> ModuleKind {
        self.kind
    }

    pub(crate) fn flags(&self) -> Flags {
        self.flags
    }

    /// The portable module, as LLVM bitcode.
    pub fn module(&self) -> &[u8] {
        &self.bytes[HEADER_BYTES..][..self.module_bytes]
    }

    pub(crate) fn precompiled(&self) -> Option<&Precompiled> {
        self.precompiled.as_deref()
    }

    /// Stands for the whole binary in a key.
    pub(crate) fn checksum(&self) -> &[u8] {
        &self.bytes[self.bytes.len() - blake3::OUT_LEN..]
    }
}
