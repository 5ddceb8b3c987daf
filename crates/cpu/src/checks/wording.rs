//! Puts the faults of a launch into words, one line for each kind at each place in the source.

use std::array;
use std::fmt::Write;

use bulkhead_protocol::check::{ALL_MEMORY_BYTES, Check, Extent, Legend, Object, Site, Use, stamp};
use bulkhead_protocol::signature::{ArgumentKind, KernelSignature};
use bulkhead_protocol::watch::{Event, Manner, Origin, SITE_BITS, Sink};
use bulkhead_runtime::device::Launch;

use super::findings::{Fault, Findings};
use super::watch::Grid;

const MOST_LINES: usize = 20;

pub struct Wording<'a> {
    pub signature: &'a KernelSignature,
    pub legend: &'a Legend,
    pub extents: &'a [Extent],
    pub launch: &'a Launch<'a>,
}

impl Wording<'_> {
    /// Also gives the number of places with a fault.
    pub fn lines(&self, findings: Findings) -> (Vec<String>, usize) {
        let tally = findings.into_tally();
        // Inlining makes several sites of one place.
        let mut places: Vec<(&Site, Fault, u64)> = Vec::new();
        for (fault, count) in tally.faults.into_values() {
            let Some(site) = self.culprit(&fault) else { continue };
            let subject = |fault: &Fault| (fault.object, self.is_about_unset_value(fault));
            match places
                .iter_mut()
                .find(|(known, other, _)| *known == site && subject(other) == subject(&fault))
            {
                Some((_, first, total)) => {
                    *first = if fault.rank() < first.rank() { fault } else { *first };
                    *total += count;
                }
                None => places.push((site, fault, count)),
            }
        }
        places.sort_by_key(|(site, ..)| (&site.file, site.line));

        let kernel = format!("kernel '{}'", self.signature.name);
        let line = |(site, fault, count): &(&Site, Fault, u64)| {
            let what = self.describe(site, fault).unwrap_or_else(|| "a fault".into());
            let place = if site.line == 0 { String::new() } else { format!("{}: ", place(site)) };
            let more = if *count > 1 { format!(" ({count} times in all)") } else { String::new() };
            format!("{place}{kernel}: {what}{more}")
        };
        let mut lines: Vec<String> = places.iter().take(MOST_LINES).map(line).collect();
        if places.len() > MOST_LINES {
            lines.push(format!("{kernel}: faults at {} more places", places.len() - MOST_LINES));
        }
        if tally.was_stopped {
            lines.push(format!("{kernel}: stopped before all its work-items had finished"));
        }
        (lines.iter().map(|line| printable(line)).collect(), places.len())
    }

    fn site(&self, number: u64) -> Option<&Site> {
        self.legend.sites.get(number as usize)
    }

    fn is_about_unset_value(&self, fault: &Fault) -> bool {
        self.site(fault.site as u64).is_some_and(|site| matches!(site.check, Check::Unset(_)))
    }

    /// An early return is blamed on the barrier that it misses, and an unset value on its first read.
    fn culprit(&self, fault: &Fault) -> Option<&Site> {
        let site = self.site(fault.site as u64)?;
        match site.check {
            Check::Return => self.site(fault.detail),
            Check::Unset(_) => {
                Origin(fault.detail as u32).read().map_or(Some(site), |read| self.site(read as u64))
            }
            _ => Some(site),
        }
    }

    fn describe(&self, site: &Site, fault: &Fault) -> Option<String> {
        let item = self.item(fault.item);
        let own = self.site(fault.site as u64)?;
        Some(match own.check {
            Check::Watch(event) => self.global_race(fault, event)?,
            Check::Unset(sink) => {
                let source = self
                    .object(fault.object)
                    .map(|(object, _)| format!(" from {object}"))
                    .unwrap_or_default();
                let at = if own.line == 0 { String::new() } else { format!(" at {}", place(own)) };
                format!("use of an unset value{source}, which {}{at}, by {item}", consequence(sink))
            }
            Check::Access { kind, alignment } => {
                format!("{}, by {item}", self.access(fault, kind, alignment)?)
            }
            Check::Race(kind) => {
                let (object, _) = self.object(fault.object)?;
                let (kind, offset, rival) = (name(kind), fault.offset, self.rival(fault));
                format!(
                    "data race: {kind} at offset {offset} of {object}, by {item}, with no barrier since {rival}"
                )
            }
            Check::Pixel { kind, dimensions } => {
                let place = [fault.offset as i32, (fault.offset >> 32) as i32, fault.detail as i32];
                let (place, (image, _)) =
                    (tuple(place.get(..dimensions as usize)?), self.object(fault.object)?);
                format!("out-of-bounds {} at pixel {place} of {image}, by {item}", name(kind))
            }
            Check::Return => format!("divergent barrier: {item} returned while others wait here"),
            Check::Barrier => match self.site(fault.detail)? {
                other if other.check == Check::Return => {
                    format!("divergent barrier: {item} waits here while others have returned")
                }
                other if other == site => {
                    format!("divergent barrier: {item} waits here, and others got here by another call")
                }
                other => {
                    format!("divergent barrier: {item} waits here while others wait at {}", place(other))
                }
            },
        })
    }

    fn access(&self, fault: &Fault, kind: Use, alignment: u32) -> Option<String> {
        let (bytes, offset) = (fault.detail, fault.offset);
        let access = format!("{} of {}", name(kind), size(bytes));
        let Some((object, extent)) = self.object(fault.object) else {
            let fault =
                if offset % i64::from(alignment.max(1)) == 0 { "out-of-bounds" } else { "misaligned" };
            return Some(format!("{fault} {access} at address {offset:#x}, through a null or stray pointer"));
        };
        let end = (offset as u64).wrapping_add(extent.before).checked_add(bytes);
        let access = format!("{access} at offset {offset} of {object}");
        Some(if end.is_none_or(|end| end > extent.bytes) {
            format!("out-of-bounds {access}")
        } else if kind != Use::Read && extent.writable_bytes == 0 {
            format!("{access}, which is read-only")
        } else {
            format!("misaligned {access}, which needs an alignment of {alignment}")
        })
    }

    /// `None` for memory that belongs to no known object.
    fn object(&self, number: usize) -> Option<(String, Extent)> {
        match self.legend.objects.get(number)? {
            Object::Unknown => None,
            Object::Argument { index, name } => self.argument(*index as usize, name),
            Object::Variable(variable) => {
                let name =
                    if variable.name.is_empty() { String::new() } else { format!(" '{}'", variable.name) };
                let text = format!("{} variable{name} ({})", variable.space, size(variable.bytes));
                let writable_bytes = if variable.is_read_only { 0 } else { variable.bytes };
                Some((text, Extent { bytes: variable.bytes, writable_bytes, ..Extent::default() }))
            }
        }
    }

    fn argument(&self, index: usize, name: &str) -> Option<(String, Extent)> {
        let (argument, extent) = (self.signature.slot(index as u32)?, *self.extents.get(index)?);
        let name = if name.is_empty() { index.to_string() } else { format!("'{name}'") };
        let holder = self.signature.arguments.iter().position(|holder| holder.contains(argument));
        let name = match holder.filter(|holder| *holder != index) {
            Some(holder) => format!(
                "{holder}, field at byte {}",
                argument.offset - self.signature.arguments[holder].offset
            ),
            None => name,
        };
        let space = match argument.kind {
            ArgumentKind::Image(..) => return Some((format!("image argument {name}"), extent)),
            ArgumentKind::Constant => "constant",
            ArgumentKind::Local => "local",
            _ => "global",
        };
        let room = match extent {
            Extent { bytes: 0, .. } if argument.kind != ArgumentKind::Local => "a null pointer".into(),
            Extent { bytes: ALL_MEMORY_BYTES, .. } => "the host's memory".into(),
            Extent { before: 0, bytes, .. } => size(bytes),
            Extent { before, bytes, .. } => format!("at offset {before} of an allocation of {}", size(bytes)),
        };
        Some((format!("{space} argument {name} ({room})"), extent))
    }

    fn global_race(&self, fault: &Fault, event: Event) -> Option<String> {
        let rival = self.site(fault.detail & ((1 << SITE_BITS) - 1))?;
        let Check::Watch(rivals_event) = rival.check else { return None };
        let target = match self.object(fault.object) {
            Some((object, _)) => format!("offset {} of {object}", fault.offset),
            None => format!("address {:#x}", fault.offset),
        };
        let at = if rival.line == 0 { String::new() } else { format!(" at {}", place(rival)) };
        Some(format!(
            "data race: {} at {target}, by {}, with nothing to order it after the {}{at} by {}",
            name(use_of(event)),
            self.item(fault.item),
            name(use_of(rivals_event)),
            self.item(Grid::of(self.launch).global_id(fault.detail >> SITE_BITS)),
        ))
    }

    /// The other half of a race on local memory, from its stamp.
    fn rival(&self, fault: &Fault) -> String {
        let number = fault.detail >> stamp::SITE_SHIFT & stamp::LAST_SITE;
        let site = self.site(number).filter(|_| number < stamp::LAST_SITE);
        let mut text = match site.map(|site| site.check) {
            Some(Check::Race(kind)) => format!("the {}", name(kind)),
            _ => "its use".into(),
        };
        site.filter(|site| site.line != 0).inspect(|site| _ = write!(text, " at {}", place(site)));

        let (range, local_size) = (&self.launch.range, self.launch.local_size);
        let mut linear = fault.detail & stamp::ITEM;
        let item: [u64; 3] = array::from_fn(|axis| {
            let position = fault.item[axis].wrapping_sub(range.offset[axis]);
            let first = position - position % local_size[axis];
            let length = local_size[axis].min(range.size[axis].saturating_sub(first)).max(1);
            let local = linear % length;
            linear /= length;
            first.wrapping_add(local).wrapping_add(range.offset[axis])
        });
        match item == fault.item {
            true => text + " by another work-item",
            false => format!("{text} by work-item {}", tuple(&item)),
        }
    }

    fn item(&self, id: [u64; 3]) -> String {
        let position = |axis: usize| id[axis].wrapping_sub(self.launch.range.offset[axis]);
        let group: [u64; 3] = array::from_fn(|axis| position(axis) / self.launch.local_size[axis]);
        format!("work-item {} of group {}", tuple(&id), tuple(&group))
    }
}

fn name(kind: Use) -> &'static str {
    match kind {
        Use::Read => "read",
        Use::Write => "write",
        Use::Atomic => "atomic write",
    }
}

fn use_of(event: Event) -> Use {
    match event {
        Event::Load(_) | Event::Scan => Use::Read,
        Event::Store(Manner::AtomicWrite) => Use::Atomic,
        _ => Use::Write,
    }
}

fn consequence(sink: Sink) -> &'static str {
    match sink {
        Sink::Branch => "decides a branch",
        Sink::Address => "decides an address",
        Sink::GlobalStore => "is written to global memory",
        Sink::Atomic => "goes into an atomic operation",
        Sink::Argument => "is passed to a built-in function",
    }
}

fn size(bytes: u64) -> String {
    format!("{bytes} byte{}", if bytes == 1 { "" } else { "s" })
}

fn place(site: &Site) -> String {
    match site.line {
        0 => "another place".into(),
        line => format!("{}:{line}", site.file),
    }
}

fn tuple(numbers: &[impl ToString]) -> String {
    format!("({})", numbers.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
}

/// Names come from the program, and must not steer a terminal or forge a line.
fn printable(line: &str) -> String {
    line.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}
