//! The part of a program binary that lets it run where there is no compiler: signatures and machine code.
//!
//! It is a sequence of [named fields](crate::fields): `abi`, `globals-bytes`, a group that begins with `signature`
//! for each kernel, and a group that begins with `code` for each object. Version 3 adds named variables, the fields
//! of structs, sub-group requirements, pipes, blocks, and facts for each pointer.

use std::str::FromStr;

use bulkhead_protocol::abi;
use bulkhead_protocol::code::{Isa, KernelCode, Schedule, Variant};
use bulkhead_protocol::job::EntryPoint;
use bulkhead_protocol::pointers::Slots;
use bulkhead_protocol::signature::{
    Access, Argument, ArgumentInfo, ArgumentKind, ImageKind, KernelSignature, NamedVariable, ProgramSignature,
};
use bulkhead_settings::names::{isa_name, parse_isa};

use crate::fields::{Parsed, Reader, Writer};
use crate::variant_fields::{read_entry, read_variant, write_entry, write_variant};
use crate::worker::{Product, check_signature};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Precompiled {
    pub signature: ProgramSignature,
    /// Where several serve a launch, the first is the best.
    pub objects: Vec<Object>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    pub isa: Isa,
    pub entry: EntryPoint,
    pub code: KernelCode,
}

impl Precompiled {
    /// The best code that is right on this processor for launches with these facts.
    pub fn find(&self, entry: &EntryPoint, isa: Isa, facts: &Variant) -> Option<&KernelCode> {
        let serves = |object: &&Object| {
            object.entry == *entry && isa.includes(object.isa) && object.code.check(facts).is_ok()
        };
        self.objects.iter().filter(serves).rev().max_by_key(|object| object.isa).map(|object| &object.code)
    }

    pub fn write(&self) -> Vec<u8> {
        let mut file = Writer::default();
        file.words("abi", [abi::REVISION]);
        file.words("globals-bytes", [self.signature.globals_bytes]);
        for NamedVariable { name, offset, bytes } in &self.signature.variables {
            file.words("variable", [offset, bytes]);
            file.bytes("name", name);
        }
        self.signature.kernels.iter().for_each(|kernel| write_signature(&mut file, kernel));
        self.objects.iter().for_each(|object| write_object(&mut file, object));
        file.0
    }

    /// `None` if the code follows another launch ABI. The binary's module still serves then.
    pub fn read(bytes: &[u8]) -> Parsed<Option<Self>> {
        let file = &mut Reader(bytes);
        if required::<u32, 1>(file, "abi")? != [abi::REVISION] {
            return Ok(None);
        }
        let mut whole = Self::default();
        [whole.signature.globals_bytes] = required(file, "globals-bytes")?;
        while let Some([offset, bytes]) = file.words("variable")? {
            whole.signature.variables.push(NamedVariable { name: file.text("name")?, offset, bytes });
        }
        while let Some(name) = file.optional("signature") {
            whole.signature.kernels.push(read_signature(file, name)?);
        }
        check_signature(&whole.signature).or(Err("argument"))?;
        while !file.0.is_empty() {
            whole.objects.push(read_object(file)?);
        }
        // Version 2 promised all pointers at once, which also meant that the program has no variables.
        let has_variables = whole.signature.globals_bytes > 0;
        whole.objects.retain(|object| !has_variables || object.code.assumes.pointers.exclusive != Slots::ALL);
        Ok(Some(whole))
    }
}

fn required<T: FromStr, const N: usize>(file: &mut Reader<'_>, name: &'static str) -> Parsed<[T; N]> {
    file.words(name)?.ok_or(name)
}

fn write_signature(file: &mut Writer, kernel: &KernelSignature) {
    // No `..`, so that a new member cannot be forgotten here.
    let KernelSignature {
        name,
        arguments,
        fields,
        argument_bytes,
        required_local_size,
        required_sub_group_size,
        required_sub_groups,
        attributes,
        local_bytes,
        private_bytes,
        uniform_groups,
        flushes_denormals,
        enqueues,
        block_number,
        // These concern only GPUs, whose code is not stored.
        brings_assembly: _,
        is_verbose: _,
    } = kernel;
    file.bytes("signature", name);
    file.bytes("attributes", attributes);
    file.words("argument-bytes", [argument_bytes]);
    file.words("local-and-private-bytes", [local_bytes, private_bytes]);
    file.words("uniform-groups", [uniform_groups]);
    file.words("flushes-denormals", [flushes_denormals]);
    required_local_size.iter().for_each(|size| file.words("required-local-size", size));
    required_sub_group_size.iter().for_each(|size| file.words("required-sub-group-size", [size]));
    required_sub_groups.iter().for_each(|count| file.words("required-sub-groups", [count]));
    if *enqueues {
        file.words("enqueues", [true]);
    }
    block_number.iter().for_each(|number| file.words("block-number", [number]));
    write_slots(file, "argument", arguments);
    write_slots(file, "field", fields);
}

fn write_slots(file: &mut Writer, name: &str, slots: &[Argument]) {
    for Argument { kind, offset, bytes, info } in slots {
        file.words(name, [offset, bytes]);
        file.words("kind", kinds().filter(|known| known.1 == *kind).map(|known| known.0));
        if let Some(info) = info {
            file.words("const-restrict-volatile", [info.is_const, info.is_restrict, info.is_volatile]);
            file.bytes("name", &info.name);
            file.bytes("type", &info.type_name);
        }
    }
}

fn read_signature(file: &mut Reader<'_>, name: &[u8]) -> Parsed<KernelSignature> {
    let attributes = file.text("attributes")?;
    let [argument_bytes] = required(file, "argument-bytes")?;
    let [local_bytes, private_bytes] = required(file, "local-and-private-bytes")?;
    let [uniform_groups] = required(file, "uniform-groups")?;
    let [flushes_denormals] = required(file, "flushes-denormals")?;
    Ok(KernelSignature {
        name: String::from_utf8_lossy(name).into_owned(),
        required_local_size: file.words("required-local-size")?,
        required_sub_group_size: file.words("required-sub-group-size")?.map(|[size]| size),
        required_sub_groups: file.words("required-sub-groups")?.map(|[count]| count),
        enqueues: file.words("enqueues")? == Some([true]),
        block_number: file.words("block-number")?.map(|[number]| number),
        arguments: read_slots(file, "argument")?,
        fields: read_slots(file, "field")?,
        attributes,
        argument_bytes,
        local_bytes,
        private_bytes,
        uniform_groups,
        flushes_denormals,
        brings_assembly: false,
        is_verbose: false,
    })
}

fn read_slots(file: &mut Reader<'_>, name: &'static str) -> Parsed<Vec<Argument>> {
    let mut slots = Vec::new();
    while let Some([offset, bytes]) = file.words(name)? {
        let kind = file.named("kind", |name| kinds().find(|known| known.0 == name))?.1;
        let mut info = None;
        if let Some([is_const, is_restrict, is_volatile]) = file.words("const-restrict-volatile")? {
            let (name, type_name) = (file.text("name")?, file.text("type")?);
            info = Some(ArgumentInfo { name, type_name, is_const, is_restrict, is_volatile });
        }
        slots.push(Argument { kind, offset, bytes, info });
    }
    Ok(slots)
}

/// Every kind of argument, with its name in the file.
fn kinds() -> impl Iterator<Item = (String, ArgumentKind)> {
    const PLAIN: [(&str, ArgumentKind); 8] = [
        ("value", ArgumentKind::Value),
        ("global", ArgumentKind::Global),
        ("constant", ArgumentKind::Constant),
        ("local", ArgumentKind::Local),
        ("sampler", ArgumentKind::Sampler),
        ("read_only pipe", ArgumentKind::Pipe(Access::Read)),
        ("write_only pipe", ArgumentKind::Pipe(Access::Write)),
        ("queue", ArgumentKind::Queue),
    ];
    const IMAGES: [(&str, ImageKind); 8] = [
        ("image1d", ImageKind::Line),
        ("image1d_array", ImageKind::LineArray),
        ("image1d_buffer", ImageKind::LineBuffer),
        ("image2d", ImageKind::Plane),
        ("image2d_array", ImageKind::PlaneArray),
        ("image2d_depth", ImageKind::DepthPlane),
        ("image2d_array_depth", ImageKind::DepthPlaneArray),
        ("image3d", ImageKind::Volume),
    ];
    const ACCESSES: [(&str, Access); 3] =
        [("read_only", Access::Read), ("write_only", Access::Write), ("read_write", Access::ReadWrite)];
    let images = IMAGES.into_iter().flat_map(|(name, image)| {
        ACCESSES
            .map(|(qualifier, access)| (format!("{qualifier} {name}"), ArgumentKind::Image(image, access)))
    });
    PLAIN.into_iter().map(|(name, kind)| (name.into(), kind)).chain(images)
}

fn write_object(file: &mut Writer, Object { isa, entry, code }: &Object) {
    file.bytes("code", isa_name(*isa));
    write_entry(file, entry);
    write_variant(file, &code.assumes);
    file.words("tiles-count-items", [code.schedule == Schedule::Items]);
    if code.schedule == Schedule::AcrossGroups {
        file.words("lanes-are-groups", [true]);
    }
    file.words("step", code.step);
    file.words("local-bytes", [code.local_bytes]);
    file.words("thread-and-item-bytes", [code.private_bytes_per_thread, code.private_bytes_per_item]);
    code.item_cost.iter().for_each(|cost| file.words("item-cost", [cost]));
    file.words("waits", [code.waits]);
    file.bytes("summary", &code.summary);
    file.bytes("object", &code.object);
}

fn read_object(file: &mut Reader<'_>) -> Parsed<Object> {
    let (isa, entry) = (file.named("code", parse_isa)?, read_entry(file).ok_or("kernel")?);
    let assumes = read_variant(file)?;
    let [counts_items] = required(file, "tiles-count-items")?;
    let [lanes_are_groups] = file.words("lanes-are-groups")?.unwrap_or([false]);
    let step = required(file, "step")?;
    let [local_bytes] = required(file, "local-bytes")?;
    let [private_bytes_per_thread, private_bytes_per_item] = required(file, "thread-and-item-bytes")?;
    let item_cost = file.words("item-cost")?.map(|[cost]| cost);
    let [waits] = required(file, "waits")?;
    let code = KernelCode {
        summary: file.text("summary")?,
        object: file.bytes("object")?,
        schedule: match (counts_items, lanes_are_groups) {
            (true, _) => Schedule::Items,
            (false, true) => Schedule::AcrossGroups,
            (false, false) => Schedule::Groups,
        },
        assumes,
        step,
        local_bytes,
        private_bytes_per_thread,
        private_bytes_per_item,
        item_cost,
        has_rival: false,
        is_stopgap: false,
        uses_textures: false,
        waits,
        tallies: Vec::new(),
        applied: Default::default(),
        legend: Default::default(),
    };
    code.check(&code.assumes).or(Err("object"))?;
    Ok(Object { isa, entry, code })
}
