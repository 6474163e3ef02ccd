//! The sums of samples whose paths have split.
//!
//! A sample with one path has its sum in that path. When the path splits, the sum moves here. The paths then end in an order
//! that depends on the rest of the wave, so the sum is an integer.

use super::path::Path;
use crate::simd::*;

/// 2³² samples of this many steps fit a sum.
pub const MOST_STEPS: f32 = (1u128 << 95) as f32;

/// A path's `owner` is the pixel of its sample, or with this bit, a place in [`SplitSamples`].
const SPLIT: u32 = 1 << 31;
const _: () = assert!(crate::film::Film::MAX_PIXELS <= SPLIT as u64);

#[derive(Clone, Copy)]
struct SplitSample {
    pixel: u32,
    /// How many have not ended yet.
    paths: u32,
    /// In the film's steps. It is `None` once a path has brought something that is not a number or does not fit.
    sum: Option<[i128; 3]>,
}

pub struct SplitSamples {
    samples: Vec<SplitSample>,
    free: Vec<u32>,
    steps_per_unit: f32,
}

impl SplitSamples {
    pub fn new(steps_per_unit: f32) -> Self {
        Self { samples: Vec::new(), free: Vec::new(), steps_per_unit }
    }

    pub fn clear(&mut self) {
        self.samples.clear();
        self.free.clear();
    }

    /// Returns a copy of the `lanes` of these paths, which have scattered at least once. It belongs to the same samples, and has
    /// gathered nothing. The caller divides the throughput, and gives the copy random numbers of its own.
    #[cfg_attr(not(test), allow(dead_code))]
    pub fn split<S: Simd>(&mut self, path: &mut Path<S>, lanes: Mask<S>) -> Path<S> {
        let mut owners = path.owner.to_array();
        for lane in set_bits(lanes.to_bitmask()) {
            if owners[lane] & SPLIT == 0 {
                owners[lane] = SPLIT | self.add(SplitSample { pixel: owners[lane], paths: 1, sum: Some([0; 3]) });
            }
            self.samples[(owners[lane] & !SPLIT) as usize].paths += 1;
        }
        path.owner = Uint::simd_from(path.owner.simd, owners);
        Path { radiance: Color::black(path.owner.simd), ..*path }
    }

    fn add(&mut self, sample: SplitSample) -> u32 {
        let Some(place) = self.free.pop() else {
            self.samples.push(sample);
            return self.samples.len() as u32 - 1;
        };
        self.samples[place as usize] = sample;
        place
    }

    /// Whether no sample has split since the last [`clear`](Self::clear).
    #[inline(always)]
    pub fn is_unused(&self) -> bool {
        self.samples.is_empty()
    }

    /// Takes the light of the paths that end. Returns those that are the last of their sample, and gives them its whole
    /// radiance and its pixel.
    #[inline(never)]
    pub fn join<S: Simd>(&mut self, radiance: &mut Color<S>, owner: &mut Uint<S>, ends: Mask<S>) -> Mask<S> {
        let simd = owner.simd;
        let mut channels = radiance.to_columns().map(|channel| channel.to_array());
        let mut owners = owner.to_array();
        let mut finished = ends.to_bitmask();
        for lane in set_bits((has_bits(*owner, SPLIT) & ends).to_bitmask()) {
            let place = owners[lane] & !SPLIT;
            let sample = &mut self.samples[place as usize];
            let steps = channels.map(|channel| (channel[lane] * self.steps_per_unit).round_ties_even());
            let fits = steps.iter().all(|steps| steps.abs() < MOST_STEPS);
            sample.sum = sample
                .sum
                .filter(|_| fits)
                .map(|sum| std::array::from_fn(|channel| sum[channel] + steps[channel] as i128));
            sample.paths -= 1;
            if sample.paths > 0 {
                finished &= !(1 << lane);
                continue;
            }
            for channel in 0..3 {
                channels[channel][lane] = sample.sum.map_or(f32::NAN, |sum| sum[channel] as f32 / self.steps_per_unit);
            }
            owners[lane] = sample.pixel;
            self.free.push(place);
        }
        *radiance = Color::from_columns(&channels.map(|channel| Float::simd_from(simd, channel)), 0);
        *owner = Uint::simd_from(simd, owners);
        Mask::from_bitmask(simd, finished)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_gets_the_same_sum_in_whatever_order_its_paths_end() {
        let simd = test_simd();
        let odd = has_bits(lane_numbers(simd), 1);
        // Floats would add these up to 2^24 or to 2^24 + 2, by the order.
        let lights = [16_777_216.0, 1.0, 1.0];
        for order in [[0, 1, 2], [2, 1, 0], [1, 0, 2]] {
            let mut samples = SplitSamples::new(4.0);
            let mut first: Path<_> = Queue::<_, _, LANES>::new(simd).load(0);
            first.owner = lane_numbers(simd) + 100;
            let mut second = samples.split(&mut first, odd);
            let third = samples.split(&mut second, odd);
            let mut paths = [first, second, third];
            for (ended, index) in order.into_iter().enumerate() {
                let path = &mut paths[index];
                path.add_light(Color::splat(simd, [lights[index]; 3]), all_lanes(simd));
                let finished =
                    samples.join(&mut path.radiance, &mut path.owner, if index == 0 { all_lanes(simd) } else { odd });
                assert_eq!([finished.test(4), finished.test(5)], [index == 0, ended == 2]);
            }
            let last = paths[order[2]];
            assert_eq!((last.owner[5], last.radiance.g[5]), (105, 16_777_218.0));
            assert_eq!((paths[0].owner[4], paths[0].radiance.g[4]), (104, 16_777_216.0));
            assert_eq!(samples.free.len(), LANES / 2);
        }
    }
}
