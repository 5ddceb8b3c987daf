//! What is true of one launch, and how that compares with what code assumes.

use std::array;
use std::ops::Range;

use bulkhead_protocol::code::{LARGE_RANGE, LONG_EXTENT, NARROW_ID_LIMIT, SMALL_BUFFER_BYTES, Variant};
use bulkhead_protocol::signature::{ArgumentKind, KernelSignature};
use bulkhead_runtime::device::LaunchRequest;

const WIDEST_VECTOR: u64 = 16;

pub struct Facts<'a> {
    /// The facts that take no allocation: its lists are empty.
    cheap: Variant,
    pub request: &'a LaunchRequest<'a>,
    signature: &'a KernelSignature,
}

impl<'a> Facts<'a> {
    /// `globals_bytes` is the size of the program's variables, which may hold pointers to buffers.
    pub fn new(
        request: &'a LaunchRequest<'a>,
        signature: &'a KernelSignature,
        local_size: [u64; 3],
        globals_bytes: u64,
    ) -> Self {
        let (size, offset) = (request.range.size, request.range.offset);
        let divides = |axis: usize| size[axis].is_multiple_of(local_size[axis]);
        let is_small = |buffer: &Range<usize>| (buffer.len() as u64) < SMALL_BUFFER_BYTES;
        let sees_only_arguments = !request.reaches_svm && globals_bytes == 0;
        let cheap = Variant {
            local_size: (0..3).all(divides).then(|| local_size.map(|length| length as u32)),
            zero_offset: offset == [0; 3],
            narrow_ids: (0..3).all(|axis| offset[axis].saturating_add(size[axis]) < NARROW_ID_LIMIT),
            small_buffers: sees_only_arguments && request.buffers.iter().all(is_small),
            disjoint_buffers: sees_only_arguments && are_disjoint(request.buffers),
            extents: Some(size.map(|length| (length.min(LONG_EXTENT.into()) as u32).next_power_of_two())),
            is_large: request.range.items() >= LARGE_RANGE,
            ..Variant::default()
        };
        Self { cheap, request, signature }
    }

    /// Shortens the extents of a short range, so that the items that run in step leave some for every thread.
    /// A vector stays whole unless the application asked for smaller groups.
    pub fn shared_among(mut self, threads: u32) -> Self {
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
        let cheap = Variant {
            zero_offset: false,
            small_buffers: false,
            extents: None,
            is_large: false,
            ..self.cheap
        };
        Self { cheap, ..self }
    }

    /// The bytes of an argument.
    pub fn argument(&self, index: u32) -> Option<&'a [u8]> {
        let argument = self.signature.arguments.get(index as usize)?;
        self.request.arguments.get(argument.offset as usize..)?.get(..argument.bytes as usize)
    }

    /// Whether code that relies on `assumed` is right for this launch.
    pub fn satisfy(&self, assumed: &Variant) -> bool {
        assumed.local_size.is_none_or(|size| self.cheap.local_size == Some(size))
            && implies(flags(assumed), flags(&self.cheap))
            && assumed.constants.iter().all(|(index, bytes)| self.argument(*index) == Some(bytes))
            && assumed.image_formats.iter().all(|format| self.request.image_formats.contains(format))
    }

    /// Whether the compiler, when it was asked for `requested`, knew all that it could learn from this launch.
    pub fn are_known_to(&self, requested: &Variant, local_size_matters: bool) -> bool {
        let is_constant = |index| requested.constants.iter().any(|constant| constant.0 == index);
        (!local_size_matters || requested.local_size == self.cheap.local_size)
            && implies(flags(&self.cheap), flags(requested))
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

fn flags(variant: &Variant) -> [bool; 4] {
    [variant.zero_offset, variant.narrow_ids, variant.small_buffers, variant.disjoint_buffers]
}

fn implies(premises: [bool; 4], conclusions: [bool; 4]) -> bool {
    premises.into_iter().zip(conclusions).all(|(premise, conclusion)| !premise || conclusion)
}

fn are_disjoint(buffers: &[Range<usize>]) -> bool {
    let apart = |one: &Range<usize>, other: &Range<usize>| one.end <= other.start || other.end <= one.start;
    buffers.iter().enumerate().all(|(index, one)| buffers[..index].iter().all(|other| apart(one, other)))
}

/// What both variants promise, with lanes laid out for the longer range.
pub fn common(mut one: Variant, other: &Variant) -> Variant {
    let longer = |(one, other): ([u32; 3], [u32; 3])| array::from_fn(|axis| one[axis].max(other[axis]));
    one.local_size = one.local_size.filter(|size| other.local_size == Some(*size));
    one.is_large |= other.is_large;
    one.zero_offset &= other.zero_offset;
    one.narrow_ids &= other.narrow_ids;
    one.small_buffers &= other.small_buffers;
    one.disjoint_buffers &= other.disjoint_buffers;
    one.extents = one.extents.zip(other.extents).map(longer);
    one.constants.retain(|constant| other.constants.contains(constant));
    one.image_formats.retain(|format| other.image_formats.contains(format));
    one
}

#[cfg(test)]
mod tests {
    use bulkhead_protocol::signature::Argument;
    use bulkhead_runtime::device::NdRange;

    use super::*;

    const BASE: LaunchRequest = LaunchRequest {
        kernel: 0,
        range: NdRange { dimensions: 2, size: [100, 6, 1], offset: [0; 3] },
        local_size: Some([10, 2, 1]),
        arguments: &[1, 0, 0, 0],
        buffers: &[0..64, 64..128],
        reaches_svm: false,
        extents: &[],
        image_formats: &[(1, [2, 3])],
    };

    fn with_facts<T>(request: LaunchRequest, look: impl FnOnce(&Facts) -> T) -> T {
        let arguments = vec![Argument { kind: ArgumentKind::Value, offset: 0, bytes: 4, info: None }];
        let signature = KernelSignature { arguments, ..KernelSignature::default() };
        look(&Facts::new(&request, &signature, request.local_size.unwrap(), 0))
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
            LaunchRequest { buffers: &[0..65, 64..128], ..BASE },
            LaunchRequest { buffers: &[0..64, 64..1 << 31], ..BASE },
            LaunchRequest { reaches_svm: true, ..BASE },
            LaunchRequest { image_formats: &[(1, [2, 4])], ..BASE },
        ] {
            assert!(!with_facts(other, |facts| facts.satisfy(&assumed)), "{other:?}");
            let shared = common(with_facts(other, |facts| facts.variant(&[0])), &assumed);
            assert!(
                [BASE, other].into_iter().all(|request| with_facts(request, |facts| facts.satisfy(&shared)))
            );
        }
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
            let facts = Facts::new(&request, &signature, [1; 3], 0).shared_among(threads);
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
