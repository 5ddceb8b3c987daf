//! What is true of one launch, and how that compares with what code assumes.

use bulkhead_protocol::code::MANY_GROUPS;
use bulkhead_protocol::code::{LARGE_RANGE, LONG_EXTENT, NARROW_ID_LIMIT, SMALL_BUFFER_BYTES, Variant};
use bulkhead_protocol::pointers::{PointerFacts, Slots};
use bulkhead_protocol::signature::{ArgumentKind, KernelSignature};
use bulkhead_runtime::device::{LaunchRequest, Pointer};

const WIDEST_VECTOR: u64 = 16;

pub struct Facts<'a> {
    /// The facts that take no allocation: its lists are empty.
    cheap: Variant,
    pub request: &'a LaunchRequest<'a>,
    signature: &'a KernelSignature,
}

impl<'a> Facts<'a> {
    pub fn new(request: &'a LaunchRequest<'a>, signature: &'a KernelSignature, local_size: [u64; 3]) -> Self {
        let (size, offset) = (request.range.size, request.range.offset);
        let divides = |axis: usize| size[axis].is_multiple_of(local_size[axis]);
        let cheap = Variant {
            local_size: (0..3).all(divides).then(|| local_size.map(|length| length as u32)),
            zero_offset: offset == [0; 3],
            narrow_ids: (0..3).all(|axis| offset[axis].saturating_add(size[axis]) < NARROW_ID_LIMIT),
            pointers: pointer_facts(request.pointers),
            extents: Some(size.map(|length| (length.min(LONG_EXTENT.into()) as u32).next_power_of_two())),
            is_large: request.range.items() >= LARGE_RANGE,
            ..Variant::default()
        };
        Self { cheap, request, signature }
    }

    /// Shortens the extents of a short range, so that the items that run in step leave some for every thread.
    /// A vector stays whole unless the application asked for smaller groups.
    pub fn shared_among(mut self, threads: u32) -> Self {
        self.cheap.groups = self.cheap.local_size.map(|local| {
            let mut groups = [0, 1, 2].map(|axis| self.request.range.size[axis] / u64::from(local[axis]));
            let share = groups.into_iter().fold(1, u64::saturating_mul) / u64::from(threads);
            groups.iter_mut().for_each(|length| *length = share.min(*length).min(MANY_GROUPS.into()));
            // Rounding down leaves vectors along this dimension at least three quarters full.
            groups.map(|length| 1 << (length as u32 * 4 / 3).max(1).ilog2())
        });
        let count = |size: [u64; 3]| size.into_iter().fold(1, u64::saturating_mul);
        let least = self.request.local_size.map_or(WIDEST_VECTOR, count).min(WIDEST_VECTOR);
        let share = (count(self.request.range.size) / u64::from(threads))
            .clamp(least, LONG_EXTENT.into())
            .next_power_of_two();
        if let Some(extents) = self.cheap.extents.as_mut().filter(|_| share < LONG_EXTENT.into()) {
            while count(extents.map(u64::from)) > share {
                extents.iter_mut().max().into_iter().for_each(|longest| *longest /= 2);
            }
        }
        self
    }

    /// Leaves out the facts that only guide the vectoriser, so that they do not multiply a GPU's variants.
    pub fn without_vector_facts(self) -> Self {
        let pointers = PointerFacts { small: Slots::default(), ..self.cheap.pointers };
        let cheap = Variant { zero_offset: false, pointers, extents: None, is_large: false, ..self.cheap };
        Self { cheap, ..self }
    }

    /// The bytes of a slot.
    fn argument(&self, slot: u32) -> Option<&'a [u8]> {
        self.signature.slot(slot)?.value_in(self.request.arguments)
    }

    /// Whether code that relies on `assumed` is right for this launch.
    pub fn satisfy(&self, assumed: &Variant) -> bool {
        self.cheap.implies_of_range_and_pointers(assumed)
            && assumed.constants.iter().all(|(index, bytes)| self.argument(*index) == Some(bytes))
            && assumed.image_formats.iter().all(|format| self.request.image_formats.contains(format))
    }

    /// Whether the compiler, when it was asked for `requested`, knew all that it could learn from this launch.
    pub fn are_known_to(&self, requested: &Variant, local_size_matters: bool) -> bool {
        let is_constant = |index| requested.constants.iter().any(|constant| constant.0 == index);
        (!local_size_matters || requested.local_size == self.cheap.local_size)
            && requested.implies_of_range_and_pointers(&Variant { local_size: None, ..self.cheap.clone() })
            && requested.extents == self.cheap.extents
            && (requested.is_large || !self.cheap.is_large)
            && requested.image_formats.len() == self.request.image_formats.len()
            && self.samplers().all(is_constant)
    }

    /// Every fact, with the samplers and these other arguments as constants.
    pub fn variant(&self, constants: &[u32]) -> Variant {
        let mut indices: Vec<u32> = self.samplers().chain(constants.iter().copied()).collect();
        indices.sort_unstable();
        Variant {
            constants: indices
                .into_iter()
                .filter_map(|index| Some((index, self.argument(index)?.to_vec())))
                .collect(),
            image_formats: self.request.image_formats.to_vec(),
            ..self.cheap.clone()
        }
    }

    fn samplers(&self) -> impl Iterator<Item = u32> {
        let arguments = (0..).zip(&self.signature.arguments);
        arguments.filter(|(_, argument)| argument.kind == ArgumentKind::Sampler).map(|(index, _)| index)
    }
}

fn pointer_facts(pointers: &[Pointer]) -> PointerFacts {
    let mut facts = PointerFacts::ALL;
    for (index, pointer) in pointers.iter().enumerate() {
        if !pointer.is_exclusive {
            facts.exclusive.remove(pointer.slot);
        }
        let Some(memory) = &pointer.memory else {
            facts.sets().into_iter().for_each(|(_, slots)| slots.remove(pointer.slot));
            continue;
        };
        if memory.len() as u64 >= SMALL_BUFFER_BYTES {
            facts.small.remove(pointer.slot);
        }
        for earlier in &pointers[..index] {
            if earlier
                .memory
                .as_ref()
                .is_some_and(|other| other.start < memory.end && memory.start < other.end)
            {
                facts.apart.remove(earlier.slot);
                facts.apart.remove(pointer.slot);
            }
        }
    }
    facts
}

#[cfg(test)]
mod tests {
    use bulkhead_protocol::signature::Argument;
    use bulkhead_runtime::device::NdRange;

    use super::*;

    const fn buffer(slot: u32, start: usize, end: usize) -> Pointer {
        Pointer { slot, memory: Some(start..end), is_exclusive: true }
    }

    const BASE: LaunchRequest = LaunchRequest {
        kernel: 0,
        range: NdRange { dimensions: 2, size: [100, 6, 1], offset: [0; 3] },
        local_size: Some([10, 2, 1]),
        arguments: &[1, 0, 0, 0],
        pointers: &[buffer(1, 0, 64), buffer(2, 64, 128)],
        extents: &[],
        image_formats: &[(1, [2, 3])],
    };

    fn with_facts<T>(request: LaunchRequest, look: impl FnOnce(&Facts) -> T) -> T {
        let arguments = vec![Argument { kind: ArgumentKind::Value, offset: 0, bytes: 4, info: None }];
        let signature = KernelSignature { arguments, ..KernelSignature::default() };
        look(&Facts::new(&request, &signature, request.local_size.unwrap()))
    }

    #[test]
    fn each_broken_assumption_is_noticed_and_the_common_variant_serves_both_launches() {
        let assumed = with_facts(BASE, |facts| facts.variant(&[0]));
        assert_eq!(assumed.extents, Some([64, 8, 1]));
        assert!(with_facts(BASE, |facts| facts.satisfy(&assumed) && facts.are_known_to(&assumed, true)));
        for other in [
            LaunchRequest { local_size: Some([20, 1, 1]), ..BASE },
            LaunchRequest { range: NdRange { size: [101, 6, 1], ..BASE.range }, ..BASE },
            LaunchRequest { range: NdRange { size: [10 << 28, 6, 1], ..BASE.range }, ..BASE },
            LaunchRequest { range: NdRange { offset: [0, 1, 0], ..BASE.range }, ..BASE },
            LaunchRequest { arguments: &[2, 0, 0, 0], ..BASE },
            LaunchRequest { pointers: &[buffer(1, 0, 65), buffer(2, 64, 128)], ..BASE },
            LaunchRequest { pointers: &[buffer(1, 0, 64), buffer(2, 64, 1 << 31)], ..BASE },
            LaunchRequest { pointers: &[Pointer { is_exclusive: false, ..buffer(1, 0, 64) }], ..BASE },
            LaunchRequest { pointers: &[Pointer { memory: None, ..buffer(1, 0, 64) }], ..BASE },
            LaunchRequest { image_formats: &[(1, [2, 4])], ..BASE },
        ] {
            assert!(!with_facts(other, |facts| facts.satisfy(&assumed)), "{other:?}");
            let shared = with_facts(other, |facts| facts.variant(&[0])).meet(&assumed);
            assert!(
                [BASE, other].into_iter().all(|request| with_facts(request, |facts| facts.satisfy(&shared)))
            );
        }
    }

    #[test]
    fn a_pointer_keeps_its_facts_when_others_lose_theirs() {
        let unknown = Pointer { memory: None, ..buffer(4, 0, 0) };
        let facts = pointer_facts(&[
            buffer(0, 0, 64),
            buffer(1, 32, 96),
            buffer(2, 96, 128),
            buffer(3, 128, 1 << 32),
            unknown,
        ]);
        let members = |slots: Slots| Vec::from_iter((0..5).filter(|slot| slots.contains(*slot)));
        assert_eq!(members(facts.apart), [2, 3]);
        assert_eq!(members(facts.small), [0, 1, 2]);
        assert_eq!(members(facts.known), [0, 1, 2, 3]);
    }

    #[test]
    fn a_short_range_leaves_items_for_every_thread() {
        let signature = KernelSignature::default();
        for (size, local_size, threads, extents) in [
            ([16, 1, 1], Some([1, 1, 1]), 16, [1, 1, 1]),
            ([16, 1, 1], Some([1, 1, 1]), 2, [8, 1, 1]),
            ([16, 1, 1], None, 16, [16, 1, 1]),
            ([16, 16, 1], Some([8, 8, 1]), 8, [8, 4, 1]),
            ([1024, 9, 1], Some([1, 1, 1]), 16, [64, 16, 1]),
        ] {
            let request = LaunchRequest { range: NdRange { size, ..BASE.range }, local_size, ..BASE };
            let facts = Facts::new(&request, &signature, [1; 3]).shared_among(threads);
            assert_eq!(facts.variant(&[]).extents, Some(extents), "{size:?} on {threads} threads");
        }
    }

    #[test]
    fn other_extents_are_served_but_not_known() {
        let assumed = with_facts(BASE, |facts| facts.variant(&[]));
        let short = LaunchRequest { range: NdRange { size: [10, 6, 1], ..BASE.range }, ..BASE };
        assert!(with_facts(short, |facts| facts.satisfy(&assumed) && !facts.are_known_to(&assumed, true)));
    }
}
