//! An entry point and a variant as [named fields](crate::fields), in crash reports and program binaries. Users store those.

use bulkhead_protocol::code::Variant;
use bulkhead_protocol::job::EntryPoint;
use bulkhead_protocol::pointers::{PointerFacts, Slots};

use crate::fields::{Parsed, Reader, Writer};

pub fn write_constants(file: &mut Writer, constants: &[(u32, Vec<u8>)]) {
    for (number, value) in constants {
        file.words("constant", [number]);
        file.bytes("value", value);
    }
}

pub fn read_constants(file: &mut Reader<'_>) -> Parsed<Vec<(u32, Vec<u8>)>> {
    let mut constants = Vec::new();
    while let Some([number]) = file.words("constant")? {
        constants.push((number, file.bytes("value")?));
    }
    Ok(constants)
}

/// The facts of a variant that are either promised or not, by name.
fn promises(variant: &mut Variant) -> [(&'static str, &mut bool); 2] {
    [("zero-offset", &mut variant.zero_offset), ("narrow-ids", &mut variant.narrow_ids)]
}

pub fn write_entry(file: &mut Writer, entry: &EntryPoint) {
    match entry {
        EntryPoint::Kernel(name) | EntryPoint::Checked(name, _) => file.bytes("kernel", name),
        EntryPoint::Initialiser => file.bytes("initialiser", ""),
    }
}

pub fn write_variant(file: &mut Writer, variant: &Variant) {
    write_facts(file, variant, &[]);
}

pub fn write_facts(file: &mut Writer, variant: &Variant, more: &[String]) {
    let mut variant = variant.clone();
    file.words(
        "promises",
        promises(&mut variant)
            .into_iter()
            .filter_map(|(name, holds)| holds.then_some(name))
            .chain(more.iter().map(String::as_str)),
    );
    for (name, slots) in variant.pointers.sets().into_iter().filter(|(_, slots)| !slots.is_empty()) {
        file.words(name, [slots.0]);
    }
    variant.local_size.iter().for_each(|size| file.words("local-size", size));
    variant.extents.iter().for_each(|extents| file.words("extents", extents));
    if variant.is_rival {
        file.words("rival", [true]);
    }
    if variant.is_urgent {
        file.words("urgent", [true]);
    }
    variant.groups.iter().for_each(|groups| file.words("groups", groups));
    for (argument, [order, channel_type]) in variant.image_formats {
        file.words("image-format", [argument, order, channel_type]);
    }
    write_constants(file, &variant.constants);
}

pub fn read_entry(file: &mut Reader<'_>) -> Option<EntryPoint> {
    let kernel =
        file.optional("kernel").map(|name| EntryPoint::Kernel(String::from_utf8_lossy(name).into_owned()));
    kernel.or_else(|| file.optional("initialiser").map(|_| EntryPoint::Initialiser))
}

pub fn read_variant(file: &mut Reader<'_>) -> Parsed<Variant> {
    let mut variant = Variant::default();
    let promised = file.text("promises")?;
    for (name, holds) in promises(&mut variant) {
        *holds = promised.split(' ').any(|word| word == name);
    }
    // Version 1 of the report, and version 2 of the binary, promise these of all pointers at once.
    let [small, apart] = ["small-buffers", "disjoint-buffers"]
        .map(|name| if promised.split(' ').any(|word| word == name) { Slots::ALL } else { Slots::default() });
    variant.pointers =
        PointerFacts { known: Slots(small.0 | apart.0), small, apart, exclusive: Slots(small.0 | apart.0) };
    for (name, slots) in variant.pointers.sets() {
        *slots = file.words(name)?.map_or(*slots, |[bits]| Slots(bits));
    }
    (variant.local_size, variant.extents) = (file.words("local-size")?, file.words("extents")?);
    [variant.is_rival] = file.words("rival")?.unwrap_or([false]);
    [variant.is_urgent] = file.words("urgent")?.unwrap_or([false]);
    variant.groups = file.words("groups")?;
    while let Some([argument, order, channel_type]) = file.words("image-format")? {
        variant.image_formats.push((argument, [order, channel_type]));
    }
    variant.constants = read_constants(file)?;
    Ok(variant)
}
