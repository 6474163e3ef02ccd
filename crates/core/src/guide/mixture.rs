//! A pdf of directions that is a sum of sixteen lobes, each of which points at one place from wherever it is asked (Ruppert et
//! al. 2020, "Robust Fitting of Parallax-Aware Mixtures for Path Guiding").
//!
//! A lobe of sharpness κ has the pdf (1 + 2κ) / (4π (1 + κ (1 - cos θ))²). It needs no exponential, and its wide skirts forgive a
//! bad fit.

use std::f32::consts::PI;

use crate::sampling::warp;
use crate::simd::*;

lanes! {
    /// The lobes of one mixture, or one lobe of each of sixteen.
    pub struct Lobes<S> {
        /// Where a lobe points from the origin. It need not have unit length.
        pub axis: Vec3<S>,
        /// The lobe points at `axis / nearness`. With 0, it points the same way from everywhere.
        pub nearness: Float<S>,
        pub sharpness: Float<S>,
        /// Those of a mixture add up to 1.
        pub weight: Float<S>,
    }
}

impl<S: Simd> Lobes<S> {
    /// Where they point from a position, at any length.
    #[inline(always)]
    pub fn toward(&self, position: Vec3<S>) -> Vec3<S> {
        position.fma(-self.nearness, self.axis)
    }

    /// Each one's pdf times its weight.
    #[inline(always)]
    pub fn densities(&self, position: Vec3<S>, wi: Vec3<S>) -> Float<S> {
        let toward = self.toward(position);
        let length = toward.length();
        let falloff = length / (length - toward.dot(wi)).at_least(0.0).fma(self.sharpness, length).at_least(TINY);
        self.weight * self.sharpness.fma(0.5 / PI, 0.25 / PI) * falloff.squared()
    }

    #[inline(always)]
    fn sample(&self, position: Vec3<S>, u: Float<S>, v: Float<S>) -> Vec3<S> {
        let (x, y) = warp::disc(u, v);
        let quantile = x.fma(x, y * y).at_most(1.0);
        let drop_per_quantile = 2.0 / (self.sharpness * 2.0).fma(1.0 - quantile, 1.0);
        let drop = quantile * drop_per_quantile;
        let scale = (drop_per_quantile * (2.0 - drop)).safe_sqrt();
        Basis::around(self.toward(position).normalize()).transform(Vec3::new(x * scale, y * scale, 1.0 - drop))
    }

    #[inline(always)]
    fn from_columns(columns: &[Float<S>]) -> Self {
        Self { axis: Vec3::from_columns(columns, 0), nearness: columns[3], sharpness: columns[4], weight: columns[5] }
    }
}

#[derive(Clone, Debug)]
#[repr(align(64))]
pub struct Mixture {
    columns: [[f32; LANES]; 6],
    /// For each lobe, the weight of those before it.
    starts: [f32; LANES],
}

impl Mixture {
    #[inline(always)]
    pub fn new<S: Simd>(lobes: &Lobes<S>) -> Self {
        let Lobes { axis: Vec3 { x, y, z, .. }, nearness, sharpness, weight } = *lobes;
        let columns = [x, y, z, nearness, sharpness, weight].map(|column| column.to_array());
        let mut starts = [0.0; LANES];
        for lobe in 1..LANES {
            starts[lobe] = starts[lobe - 1] + weight[lobe - 1];
        }
        Self { columns, starts }
    }

    /// The pdf of each of the `lanes` by its own mixture, and 0 in the others.
    #[inline(always)]
    pub fn pdf<S: Simd>(
        mixtures: &[Self],
        number: Uint<S>,
        position: &Vec3<S>,
        wi: &Vec3<S>,
        lanes: Mask<S>,
    ) -> Float<S> {
        let simd = number.simd;
        let number = in_memory(number);
        let mut pdf = [0.0; LANES];
        for lane in set_bits(lanes.to_bitmask()) {
            let lobes = Lobes::from_columns(&load_columns(simd, &mixtures[number[lane] as usize].columns));
            let [position, wi] = [Vec3::splat(simd, position.lane(lane)), Vec3::splat(simd, wi.lane(lane))];
            pdf[lane] = lobes.densities(position, wi).reduce_sum();
        }
        Float::simd_from(simd, pdf)
    }

    /// The first two numbers choose a direction within a lobe, and the third the lobe.
    #[inline(always)]
    pub fn sample<S: Simd>(
        mixtures: &[Self],
        number: Uint<S>,
        position: &Vec3<S>,
        [u, v, choice]: [Float<S>; 3],
        lanes: Mask<S>,
    ) -> Vec3<S> {
        let simd = number.simd;
        let number = in_memory(number);
        let mut chosen = [[1.0; LANES]; 6];
        for lane in set_bits(lanes.to_bitmask()) {
            let Self { columns, starts } = &mixtures[number[lane] as usize];
            let lobe = count_lanes(Float::simd_from(simd, *starts).simd_le(choice[lane])) as usize - 1;
            for column in 0..5 {
                chosen[column][lane] = columns[column][lobe % LANES];
            }
        }
        Lobes::from_columns(&load_columns(simd, &chosen)).sample(*position, u, v)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sampling::chi_square::assert_samples_follow;

    #[test]
    fn samples_follow_the_pdf_wherever_it_is_asked() {
        let simd = test_simd();
        let number = to_float(lane_numbers(simd));
        let lobes = Lobes {
            axis: warp::sphere(number / 16.0, (number * 0.618).fract()),
            nearness: number * 0.1,
            sharpness: number.squared() * 0.5,
            weight: number / 120.0,
        };
        let mixtures = [Mixture::new(&lobes)];
        let (first, all) = (uint(simd, 0), all_lanes(simd));
        for position in [[0.0; 3], [0.5, -2.0, 0.3]].map(|position| Vec3::splat(simd, position)) {
            assert_samples_follow(
                "a mixture",
                simd,
                |numbers| (Mixture::sample(&mixtures, first, &position, numbers, all), all),
                |wi| Mixture::pdf(&mixtures, first, &position, &wi, all),
            );
        }
    }
}
