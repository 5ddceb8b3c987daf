//! Machine code in program binaries. It stands in for a compiler that is missing or fails.
//!
//! A working compiler comes first, since it knows each launch and makes faster code for it.

use bulkhead_protocol::code::{Isa, KernelCode, Variant};
use bulkhead_protocol::job::EntryPoint;
use bulkhead_protocol::memory;
use bulkhead_settings::log::Topic;
use bulkhead_settings::names::isa_name;

use crate::binary::{Object, Precompiled};
use crate::options::Options;
use crate::{Binary, Builder, Built, Error, ErrorKind, Generated};

const FALLBACK: &str = "warning: the compiler failed, so the program binary's own machine code is used\n";

impl Built {
    /// The executable with this machine code, the best first. It keeps what it holds for other instruction sets.
    pub fn with_machine_code(&self, isa: Isa, code: Vec<(EntryPoint, KernelCode)>) -> Result<Binary, Error> {
        let earlier = self.binary.precompiled().into_iter().flat_map(|stored| &stored.objects);
        let mut objects: Vec<_> = earlier.filter(|object| object.isa != isa).cloned().collect();
        for (entry, code) in code {
            let object = Object { isa, entry, code };
            if !objects.contains(&object) {
                objects.push(object);
            }
        }
        Ok(self
            .binary
            .with(self.binary.flags(), Precompiled { signature: self.signature.clone(), objects })?)
    }
}

impl Builder {
    /// `build` builds the binary with the compiler.
    pub(crate) fn build_or_take_stored(
        &self,
        binary: &Binary,
        options: &[u8],
        build: impl FnOnce() -> Result<Built, Error>,
    ) -> Result<Built, Error> {
        let Some(stored) = binary.precompiled() else { return build() };
        let flags = binary.flags().union(Options::for_compile(options)?.flags);
        let binary = if flags == binary.flags() {
            binary.clone()
        } else {
            // The code is cloned, and then written into a buffer that grows.
            memory::check_room(4 * binary.export().len())?;
            binary.with(flags, stored.clone())?
        };
        Ok(match self.try_compiler(build)? {
            Ok(built) if built.moves_constants => built,
            Ok(built) => Built { binary, ..built },
            Err(log) => {
                let signature = stored.signature.clone();
                Built {
                    binary,
                    signature,
                    log,
                    is_cached: false,
                    listings: Vec::new(),
                    moves_constants: false,
                }
            }
        })
    }

    /// `generate` makes the code with the compiler.
    pub(crate) fn generate_or_take_stored(
        &self,
        executable: &Binary,
        (entry, isa, variant): (&EntryPoint, Isa, &Variant),
        generate: impl FnOnce() -> Result<Generated, Error>,
    ) -> Result<Generated, Error> {
        let Some(stored) = executable.precompiled() else { return generate() };
        let name = crate::ladder::entry_name(entry);
        let Some(code) = stored.find(entry, isa, variant) else {
            let note = format!("note: the program binary holds no {} code for {name}\n", isa_name(isa));
            return generate().map_err(|error| Error { log: error.log + &note, ..error });
        };
        memory::check_room(code.object.len())?;
        Ok(self.try_compiler(generate)?.unwrap_or_else(|log| {
            let summary = &code.summary;
            self.settings
                .log
                .print(Topic::Compile, format_args!("kernel {name}: {summary} (from the binary)"));
            Generated { code: code.clone(), log, listings: Vec::new(), is_cached: true }
        }))
    }

    /// The inner error says that stored code is to be used, and holds the text for the build log.
    fn try_compiler<T>(&self, job: impl FnOnce() -> Result<T, Error>) -> Result<Result<T, String>, Error> {
        if !self.compiler().exists() {
            return Ok(Err(String::new()));
        }
        match job() {
            Err(error) if error.kind == ErrorKind::Internal && !self.settings.strict => {
                Ok(Err(error.log + FALLBACK))
            }
            outcome => outcome.map(Ok),
        }
    }
}
