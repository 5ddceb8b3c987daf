//! The local size of a launch that gives none.

/// Big enough to fill several vectors, small enough to leave groups for every thread.
const MOST_ITEMS: u64 = 256;
/// A power of two this long is worth more than a longer divisor: it fills vectors, and launches share it.
const FULL_VECTOR: u64 = 16;

/// A divisor of `size`, with dimension 0 as long as it can usefully be.
pub fn choose(size: [u64; 3]) -> [u64; 3] {
    let mut room = MOST_ITEMS;
    size.map(|extent| {
        let power_of_two = 1 << extent.trailing_zeros().min(room.ilog2());
        let chosen = if power_of_two >= FULL_VECTOR.min(room) {
            power_of_two
        } else {
            (1..=room.min(extent)).rfind(|length| extent % length == 0).unwrap_or(1)
        };
        room /= chosen;
        chosen
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_divides_the_range_and_fills_vectors() {
        assert_eq!(choose([1 << 20, 1, 1]), [256, 1, 1]);
        assert_eq!(choose([1920, 1080, 1]), [128, 2, 1]);
        assert_eq!(choose([1000, 1, 1]), [250, 1, 1]);
        assert_eq!(choose([1_000_003, 64, 5]), [1, 64, 1]);
        assert_eq!(choose([3, 5, 7]), [3, 5, 7]);
    }
}
