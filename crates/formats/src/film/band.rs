//! One band of a film as bytes, before compression.

use burnish_core::film::{Band, Dropped, Layer, SampleId, Samples};
use burnish_core::scene::Settings;

const SUM_BYTES: usize = size_of::<i128>();

pub fn encode(band: &Band) -> Vec<u8> {
    let SampleId { x, y, index } = band.dropped.first.unwrap_or(SampleId { x: 0, y: 0, index: 0 });
    let mut numbers = vec![band.dropped.count, x.into(), y.into(), index.into()];
    for held in &band.held {
        numbers.push(held.ranges().len() as u64);
        numbers.extend(held.ranges().iter().flat_map(|range| [range.start, range.end]));
    }
    let mut bytes: Vec<u8> = numbers.into_iter().flat_map(u64::to_le_bytes).collect();
    for sums in &band.sums {
        // With the sign in the lowest bit, and sorted into planes, the high bytes make long runs of zeros.
        let zigzag: Vec<u128> = sums.iter().map(|sum| (sum << 1 ^ sum >> 127) as u128).collect();
        let used = zigzag.iter().fold(0, |all, value| all | value).to_le_bytes();
        for (plane, used) in used.into_iter().enumerate() {
            match used {
                0 => bytes.resize(bytes.len() + zigzag.len(), 0),
                _ => bytes.extend(zigzag.iter().map(|value| value.to_le_bytes()[plane])),
            }
        }
    }
    bytes
}

/// `None` unless the bytes are just one band of this shape.
pub fn decode(bytes: &[u8], blocks: usize, pixels: usize, layers: &[Layer]) -> Option<Band> {
    let counts = layers.iter().map(|layer| pixels * layer.pass.sums());
    let (numbers, mut rest) = bytes.split_at(bytes.len().checked_sub(counts.clone().sum::<usize>() * SUM_BYTES)?);
    let (numbers, []) = numbers.as_chunks() else { return None };
    let mut numbers = numbers.iter().copied().map(u64::from_le_bytes);

    let count = numbers.next()?;
    let mut small = || u32::try_from(numbers.next()?).ok();
    let first = SampleId { x: small()?, y: small()?, index: small()? };
    let mut block = || {
        let mut held = Samples::default();
        for _ in 0..numbers.next()? {
            let range = numbers.next()?..numbers.next()?;
            (held.end() <= range.start && range.end <= Settings::MAX_SAMPLES).then(|| held.insert(range))?;
        }
        Some(held)
    };
    let held = (0..blocks).map(|_| block()).collect::<Option<_>>()?;
    let layer = |count: usize| {
        let mut zigzag = vec![[0; SUM_BYTES]; count];
        let planes = rest.split_off(..count * SUM_BYTES)?;
        for (plane, bytes) in planes.chunks_exact(count).enumerate() {
            if bytes.iter().fold(0, |all, byte| all | byte) != 0 {
                zigzag.iter_mut().zip(bytes).for_each(|(value, &byte)| value[plane] = byte);
            }
        }
        let sum = |bytes: [u8; SUM_BYTES]| (u128::from_le_bytes(bytes) >> 1) as i128 ^ -i128::from(bytes[0] & 1);
        Some(zigzag.into_iter().map(sum).collect())
    };
    let sums = counts.map(layer).collect::<Option<_>>()?;
    let dropped = Dropped { count, first: (count > 0).then_some(first) };
    numbers.next().is_none().then_some(Band { held, sums, dropped })
}

#[cfg(test)]
mod tests {
    use burnish_core::film::Pass;

    use super::*;

    #[test]
    fn extreme_sums_survive_and_no_other_length_is_taken() {
        let band = Band {
            held: vec![[0..5, 9..1 << 32].into_iter().collect(), Samples::default()],
            sums: vec![vec![0, -1, 1, i128::MAX, i128::MIN, -(1 << 70)], vec![7, 0]],
            dropped: Dropped { count: 2, first: Some(SampleId { x: 1, y: 2, index: u32::MAX }) },
        };
        let bytes = encode(&band);
        let layers = [Pass::Radiance, Pass::Id].map(|pass| Layer { pass, step_exponent: 0 });
        assert_eq!(decode(&bytes, 2, 2, &layers), Some(band));
        assert!((0..bytes.len()).all(|length| decode(&bytes[..length], 2, 2, &layers).is_none()));
    }
}
