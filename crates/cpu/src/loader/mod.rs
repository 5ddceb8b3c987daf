//! Loads a relocatable object into this process.
//!
//! An image has two parts. The first holds a link for each symbol that needs one, code and constants;
//! it is executable and no longer writable once it is filled. The second holds variables.

pub mod imports;
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
mod processor;
mod tools;

use std::collections::HashMap;
use std::{fmt, io};

use bulkhead_os::pages::{Mapping, PAGE_BYTES};
use bulkhead_protocol::abi::ENTRY_SYMBOL;
use bulkhead_protocol::memory::{self, OutOfMemory};
use object::elf::{self, FileHeader64, Rela64};
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, SectionIndex, SymbolIndex};

use processor::LINK_JUMP;
use tools::Registration;

/// 32-bit displacements have to reach across an image.
const LARGEST_IMAGE: usize = 1 << 31;
/// A link is a jump through the address that follows it, which is also the symbol's GOT entry.
const LINK_JUMP_BYTES: usize = 8;
const LINK_BYTES: usize = 16;

#[derive(Debug)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        Self(error.to_string())
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self(if error.kind() == io::ErrorKind::OutOfMemory {
            OutOfMemory.to_string()
        } else {
            error.to_string()
        })
    }
}

fn ensure(holds: bool, fault: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error(fault.into())) }
}

/// An object in memory.
pub struct Image {
    /// The address of [`ENTRY_SYMBOL`].
    pub entry: usize,
    _debugger: Option<Registration>,
    _pages: Mapping,
}

impl Image {
    /// `resolve` gives the addresses of undefined symbols. With a `perf_name`, the code is named to perf.
    pub fn load(
        bytes: &[u8],
        resolve: &dyn Fn(&str) -> Option<usize>,
        perf_name: Option<&str>,
    ) -> Result<Self, Error> {
        let object = Object::parse(bytes)?;
        let entry = object.entry()?;
        let pages =
            Mapping::with_code(object.image_bytes, object.code_bytes, |image| object.fill(image, resolve))?;
        let base = pages.start().addr();
        if let Some(name) = perf_name {
            tools::name_to_perf(base, object.code_bytes, name);
        }
        let has_debug_information = object.sections.section_by_name(LE, b".debug_info").is_some();
        memory::check_room(if has_debug_information { bytes.len() } else { 0 }).map_err(io::Error::from)?;
        let debugger = has_debug_information.then(|| Registration::new(object.placed_at(base)));
        Ok(Self { entry: base + entry, _debugger: debugger, _pages: pages })
    }
}

/// A parsed object, and where its pieces go in the image.
struct Object<'a> {
    bytes: &'a [u8],
    header: &'a FileHeader64<LE>,
    sections: SectionTable<'a, FileHeader64<LE>>,
    symbols: SymbolTable<'a, FileHeader64<LE>>,
    /// By section; `None` for those that are not loaded.
    offsets: Vec<Option<usize>>,
    relocations: Vec<(SectionIndex, &'a [Rela64<LE>])>,
    links: HashMap<SymbolIndex, usize>,
    code_bytes: usize,
    image_bytes: usize,
}

impl<'a> Object<'a> {
    fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let header = FileHeader64::<LE>::parse(bytes)?;
        let is_ours =
            header.e_type(header.endian()?) == elf::ET_REL && header.e_machine(LE) == processor::MACHINE;
        ensure(is_ours, "not a relocatable object for this processor")?;
        let sections = header.sections(LE, bytes)?;
        let mut object = Self {
            bytes,
            header,
            symbols: sections.symbols(LE, bytes, elf::SHT_SYMTAB)?,
            offsets: vec![None; sections.len()],
            sections,
            relocations: Vec::new(),
            links: HashMap::new(),
            code_bytes: 0,
            image_bytes: 0,
        };
        // Here calls reach them, however large the constants are.
        object.place_links()?;
        object.place_sections(false)?;
        object.code_bytes = object.reserve(0, PAGE_BYTES as u64)?;
        object.place_sections(true)?;
        Ok(object)
    }

    fn reserve(&mut self, bytes: u64, alignment: u64) -> Result<usize, Error> {
        ensure(alignment <= PAGE_BYTES as u64, "a section is aligned to more than a page")?;
        let offset = self.image_bytes.next_multiple_of(alignment.max(1) as usize);
        self.image_bytes = offset.saturating_add(bytes as usize);
        ensure(self.image_bytes < LARGEST_IMAGE, "the code and its constants take 2 GiB or more")?;
        Ok(offset)
    }

    fn is_loaded(&self, section: SectionIndex) -> Result<bool, Error> {
        Ok(self.sections.section(section)?.sh_flags(LE).contains(elf::SHF_ALLOC))
    }

    fn place_sections(&mut self, variables: bool) -> Result<(), Error> {
        for (index, section) in self.sections.enumerate().skip(1) {
            let is_variable = section.sh_flags(LE).contains(elf::SHF_WRITE)
                && !self.sections.section_name(LE, section)?.starts_with(b".data.rel.ro");
            if self.is_loaded(index)? && is_variable == variables {
                self.offsets[index.0] = Some(self.reserve(section.sh_size(LE), section.sh_addralign(LE))?);
            }
        }
        Ok(())
    }

    fn place_links(&mut self) -> Result<(), Error> {
        for section in self.sections.iter() {
            let Some((relocations, _)) = section.rela(LE, self.bytes)? else { continue };
            if !self.is_loaded(section.info_link(LE))? {
                continue;
            }
            self.relocations.push((section.info_link(LE), relocations));
            for relocation in relocations {
                let symbol = SymbolIndex(relocation.r_sym(LE, false) as usize);
                if self.link_part(relocation)?.is_some() && !self.links.contains_key(&symbol) {
                    let link = self.reserve(LINK_BYTES as u64, LINK_BYTES as u64)?;
                    self.links.insert(symbol, link);
                }
            }
        }
        Ok(())
    }

    /// Where in its symbol's link a relocation points, if it does not point at the symbol itself.
    fn link_part(&self, relocation: &Rela64<LE>) -> Result<Option<usize>, Error> {
        let symbol = self.symbols.symbol(SymbolIndex(relocation.r_sym(LE, false) as usize))?;
        Ok(match relocation.r_type(LE, false) {
            kind if processor::reads_got(kind) => Some(LINK_JUMP_BYTES),
            kind if processor::is_call(kind) && symbol.is_undefined(LE) => Some(0),
            _ => None,
        })
    }

    /// The offset in the image of a symbol that the object defines.
    fn offset_of(&self, index: SymbolIndex) -> Result<usize, Error> {
        let symbol = self.symbols.symbol(index)?;
        let section = self.symbols.symbol_section(LE, symbol, index)?;
        let offset = section.and_then(|section| *self.offsets.get(section.0)?);
        let offset = offset.ok_or_else(|| Error("a symbol lies in no loaded section".into()))?;
        Ok(offset.wrapping_add(symbol.st_value(LE) as usize))
    }

    fn entry(&self) -> Result<usize, Error> {
        let is_entry = |symbol| self.symbols.symbol_name(LE, symbol) == Ok(ENTRY_SYMBOL.as_bytes());
        let found = self.symbols.enumerate().find(|(_, symbol)| is_entry(*symbol));
        let offset = self.offset_of(found.ok_or_else(|| Error(format!("{ENTRY_SYMBOL} is missing")))?.0)?;
        ensure(offset < self.code_bytes, "the entry lies outside the code")?;
        Ok(offset)
    }

    fn fill(&self, image: &mut [u8], resolve: &dyn Fn(&str) -> Option<usize>) -> Result<(), Error> {
        let base = image.as_ptr().addr();
        let address_of = |index| {
            let symbol = self.symbols.symbol(index)?;
            if !symbol.is_undefined(LE) {
                return Ok(base.wrapping_add(self.offset_of(index)?));
            }
            let name = String::from_utf8_lossy(self.symbols.symbol_name(LE, symbol)?);
            resolve(&name).ok_or_else(|| Error(format!("undefined symbol {name}")))
        };
        for (section, offset) in self.sections.iter().zip(&self.offsets) {
            if let Some(offset) = *offset {
                let content = section.data(LE, self.bytes)?;
                image[offset..][..content.len()].copy_from_slice(content);
            }
        }
        for (&symbol, &link) in &self.links {
            let content = [LINK_JUMP, address_of(symbol)?.to_le_bytes()];
            image[link..][..LINK_BYTES].copy_from_slice(content.as_flattened());
        }
        for &(section, relocations) in &self.relocations {
            let Some(start) = self.offsets[section.0] else { continue };
            let content = &mut image[start..][..self.sections.section(section)?.sh_size(LE) as usize];
            for relocation in relocations {
                let symbol = SymbolIndex(relocation.r_sym(LE, false) as usize);
                let target = match self.link_part(relocation)? {
                    Some(part) => base + self.links[&symbol] + part,
                    None => address_of(symbol)?,
                };
                let place = content.get_mut(relocation.r_offset(LE) as usize..).unwrap_or_default();
                let target = (target as i64).wrapping_add(relocation.r_addend(LE));
                processor::relocate(relocation.r_type(LE, false), place, target)?;
            }
        }
        Ok(())
    }

    /// A copy of the object whose section headers hold the loaded addresses, which is what gdb reads.
    fn placed_at(&self, base: usize) -> Vec<u8> {
        let mut copy = self.bytes.to_vec();
        let table = &mut copy[self.header.e_shoff(LE) as usize..];
        let headers =
            object::pod::slice_from_bytes_mut::<elf::SectionHeader64<LE>>(table, self.offsets.len());
        for (header, offset) in headers.into_iter().flat_map(|(headers, _)| headers).zip(&self.offsets) {
            header.sh_addr.set(LE, offset.map_or(0, |offset| (base + offset) as u64));
        }
        copy
    }
}

/// The bytes that a relocation changes, given the rest of its section.
fn field<const BYTES: usize>(place: &mut [u8]) -> Result<&mut [u8; BYTES], Error> {
    place.first_chunk_mut().ok_or_else(|| Error("a relocation lies outside its section".into()))
}

/// A distance that has to fit a signed field of this many bits.
fn within_reach(distance: i64, bits: u32) -> Result<i64, Error> {
    ensure(matches!(distance >> (bits - 1), 0 | -1), "a symbol is out of a relocation's reach")?;
    Ok(distance)
}

#[cfg(test)]
mod tests;
