//! The first step of a build: from source, SPIR-V or binaries to one portable module.

use std::os::unix::ffi::OsStrExt;

use bulkhead_protocol::job::{Bitcode, Compile, IlOptions, Job, Module, ModuleKind};
use bulkhead_protocol::memory;

use crate::binary::Flags;
use crate::input::{Form, Unit, copy_headers};
use crate::jobs::{Obtained, Task};
use crate::options::Options;
use crate::temps::Temps;
use crate::worker::{Notes, Stop};
use crate::{Binary, Builder, Built, Error, ErrorKind};

impl Builder {
    /// Builds source or SPIR-V, and notes in the unit which files that took.
    pub(crate) fn translate(&self, unit: &mut Unit, output: ModuleKind) -> Result<Built, Stop> {
        let mut options = Options::for_compile(&unit.options)?;
        self.check_size(unit.bytes.len() + unit.headers.iter().map(|header| header.1.len()).sum::<usize>())?;
        // A program that includes nothing is the same in every directory.
        let directory = may_read_files(unit).then_some(&unit.directory);
        let bounds = self.settings.limits.bounds;
        let inputs = (Bytes(&unit.bytes), &unit.headers, &unit.constants, bounds, unit.capabilities);
        let facts =
            ("translate", unit.form == Form::Source, inputs, &options.arguments.clone(), directory, output);
        let key = self.key(&facts);
        let temps = Temps::new(&self.settings, "program", &facts);
        if let Some(temps) = &temps {
            keep_input(temps, unit);
            // A debugger then finds the source.
            options
                .arguments
                .push([b"-fdebug-compilation-dir=", temps.directory.as_os_str().as_bytes()].concat());
        }
        let has_option = |name: &[u8]| options.arguments.iter().any(|word| word == name);
        let job = || {
            Ok(match unit.form {
                Form::Source => Job::Compile(Compile {
                    source: memory::copy(&unit.bytes)?,
                    headers: copy_headers(&unit.headers)?,
                    arguments: options.arguments.clone(),
                    directory: unit.directory.clone(),
                    bounds,
                    capabilities: unit.capabilities,
                    disk: unit.disk.clone(),
                    output,
                }),
                _ => Job::Translate {
                    il: memory::copy(&unit.bytes)?,
                    constants: unit.constants.clone(),
                    options: IlOptions {
                        capabilities: unit.capabilities,
                        rounds_correctly: has_option(b"-cl-fp32-correctly-rounded-divide-sqrt"),
                        uniform_groups: has_option(b"-cl-uniform-work-group-size"),
                    },
                    output,
                },
            })
        };
        let may_store =
            |module: &Module| !module.uses_clock && (directory.is_some() || module.files.is_empty());
        let mut notes = Notes::default();
        let outcome = self.obtain(&Task { key, promise: &(), job: &job, may_store: &may_store }, &mut notes);
        unit.paths = match &outcome {
            Ok(obtained) => {
                let read = obtained.product.files.iter().filter(|file| file.hash.is_some());
                read.map(|file| file.path.clone()).collect()
            }
            Err(_) => std::mem::take(&mut notes.files),
        };
        temps.inspect(|temps| temps.keep_listings(&notes.listings));
        built(outcome?, output, options.flags, notes)
    }

    pub(crate) fn combine(
        &self,
        inputs: &[&Binary],
        flags: Flags,
        output: ModuleKind,
    ) -> Result<Built, Stop> {
        inputs.iter().try_for_each(|input| self.check_size(input.module().len()))?;
        let facts = link_facts(inputs, output);
        let job = || {
            let modules = inputs.iter().map(|input| memory::copy(input.module()).map(Bitcode));
            Ok(Job::Link { modules: modules.collect::<Result<_, _>>()?, output })
        };
        let mut notes = Notes::default();
        let outcome = self.obtain(
            &Task { key: self.key(&facts), promise: &(), job: &job, may_store: &|_| true },
            &mut notes,
        );
        Temps::new(&self.settings, "link", &facts).inspect(|temps| temps.keep_listings(&notes.listings));
        built(outcome?, output, inputs.iter().fold(flags, |flags, input| flags.union(input.flags())), notes)
    }

    /// An application that asks for a program's binary will build from it next time, which then needs no worker.
    pub fn expect_binary_back(&self, built: &Built) {
        let key = self.key(&link_facts(&[&built.binary], ModuleKind::Executable));
        let Some((cache, key)) = self.cache.as_ref().zip(key).filter(|_| !built.is_cached) else { return };
        let Ok(bitcode) = memory::copy(built.binary.module()).map(Bitcode) else { return };
        let (signature, log, files) = (built.signature.clone(), String::new(), Vec::new());
        cache.put(key, &Module { bitcode, signature, log, files, uses_clock: false, moves_constants: false });
    }

    pub(crate) fn inspect(&self, il: &[u8]) -> Result<Vec<(u32, u32)>, Stop> {
        self.check_size(il.len())?;
        let (key, job) = (self.key(&("inspect", Bytes(il))), || Ok(Job::Inspect { il: memory::copy(il)? }));
        Ok(self
            .obtain(&Task { key, promise: &(), job: &job, may_store: &|_| true }, &mut Notes::default())?
            .product)
    }

    fn check_size(&self, bytes: usize) -> Result<(), Error> {
        let limit = self.settings.limits.source_bytes;
        if bytes as u64 <= limit {
            return Ok(());
        }
        let message = format!("{bytes} bytes pass the source size limit of {limit} (BULKHEAD_LIMIT_SOURCE)");
        Err(Error::new(ErrorKind::Rejected, message))
    }
}

fn link_facts<'a>(inputs: &[&'a Binary], output: ModuleKind) -> (&'static str, Vec<&'a [u8]>, ModuleKind) {
    ("link", inputs.iter().map(|input| input.checksum()).collect::<Vec<_>>(), output)
}

/// Serialises with one copy, where a plain slice goes byte by byte.
struct Bytes<'a>(&'a [u8]);

impl serde::Serialize for Bytes<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// A guess. A program that proves it wrong is not stored.
fn may_read_files(unit: &Unit) -> bool {
    let texts = [&unit.bytes, &unit.options].into_iter().chain(unit.headers.iter().map(|header| &header.1));
    unit.form == Form::Source && { texts }.any(|text| memchr::memmem::find(text, b"include").is_some())
}

fn keep_input(temps: &Temps, unit: &Unit) {
    unit.headers.iter().for_each(|(name, text)| temps.keep(name, text));
    temps.keep(if unit.form == Form::Source { "program.cl" } else { "program.spv" }, &unit.bytes);
    temps.keep("options.txt", &unit.options);
}

fn built(obtained: Obtained<Module>, kind: ModuleKind, flags: Flags, notes: Notes) -> Result<Built, Stop> {
    let Obtained { product: module, is_cached } = obtained;
    let binary = Binary::new(kind, flags, &module.bitcode.0)?;
    let Module { signature, log, moves_constants, .. } = module;
    Ok(Built { binary, signature, log, is_cached, listings: notes.listings, moves_constants })
}
