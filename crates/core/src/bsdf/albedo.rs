//! Tables of the fraction of light that a lobe scatters. Each is integrated when it is first needed.
//!
//! One bounce on microfacets loses the light that would bounce again, and these tables give it back (Turquin 2019,
//! "Practical Multiple Scattering Compensation for Microfacet Models"). They also tell what a layer leaves for the
//! layers below it.

use std::f32::consts::{FRAC_2_PI, TAU};
use std::sync::OnceLock;

use super::dielectric::SmoothInterface;
use super::fresnel::schlick;
use super::ggx::Ggx;
use super::sheen::Sheen;
use crate::sampling::warp;
use crate::simd::math::atan2;
use crate::simd::*;

/// What a GGX lobe reflects with Schlick's Fresnel term: `head_on` · F0 + `grazing` · F90.
#[derive(Clone, Copy)]
pub struct GgxAlbedo<S: Simd> {
    head_on: Float<S>,
    grazing: Float<S>,
}

impl<S: Simd> GgxAlbedo<S> {
    #[inline(always)]
    pub fn new(ggx: &Ggx<S>, roughness: Float<S>) -> Self {
        Self::exact_if_smooth(ggx, Isotropic::look_up([ggx.wo.z.sqrt(), roughness]))
    }

    #[inline(always)]
    pub fn anisotropic(ggx: &Ggx<S>, roughness: Float<S>, anisotropy: Float<S>, active: Mask<S>) -> Self {
        let plain = Self::new(ggx, roughness);
        let stretched = anisotropy.simd_gt(0.0) & active;
        if !stretched.any_true() {
            return plain;
        }
        let Vec3 { x, y, z, .. } = ggx.wo;
        // The albedo changes fastest when the view nears the smoother axis.
        let azimuth = (atan2(x.abs(), y.abs()) * FRAC_2_PI).sqrt();
        let own = Self::exact_if_smooth(ggx, Anisotropic::look_up([z.sqrt(), azimuth, roughness, anisotropy]));
        Self {
            head_on: stretched.select(own.head_on, plain.head_on),
            grazing: stretched.select(own.grazing, plain.grazing),
        }
    }

    #[inline(always)]
    fn exact_if_smooth(ggx: &Ggx<S>, [head_on, grazing]: [Float<S>; 2]) -> Self {
        let smooth = schlick(ggx.wo.z);
        Self { head_on: ggx.rough.select(head_on, 1.0 - smooth), grazing: ggx.rough.select(grazing, smooth) }
    }

    /// The factor that restores the lost light, which takes on the colour of each further bounce.
    #[inline(always)]
    pub fn energy_compensation(self, f0: Color<S>) -> Color<S> {
        f0.fma(1.0 / (self.head_on + self.grazing) - 1.0, Color::white(f0.simd))
    }

    #[inline(always)]
    pub fn reflected(self, f0: Color<S>, f90: Color<S>) -> Color<S> {
        f0.fma(self.head_on, f90 * self.grazing)
    }

    /// What a white surface reflects.
    #[inline(always)]
    pub fn total(self) -> Float<S> {
        self.head_on + self.grazing
    }
}

/// What rough glass reflects and transmits together, and what it reflects.
#[inline(always)]
pub fn glass<S: Simd>(cos: Float<S>, roughness: Float<S>, eta: Float<S>) -> [Float<S>; 2] {
    Glass::<true>::look_up([cos, roughness, index_coordinate(eta)])
}

/// What rough glass would send on if it reflected only where it must, and what a reflectance of 1 would add to that.
#[inline(always)]
pub fn unreflecting_glass<S: Simd>(cos: Float<S>, roughness: Float<S>, eta: Float<S>) -> [Float<S>; 2] {
    Glass::<false>::look_up([cos, roughness, index_coordinate(eta)])
}

#[inline(always)]
fn index_coordinate<S: Simd>(eta: Float<S>) -> Float<S> {
    let contrast = (eta - 1.0) / (eta + 1.0);
    (contrast.abs() / MOST_CONTRAST).sqrt().copysign(contrast).fma(0.5, 0.5)
}

#[inline(always)]
pub fn sheen<S: Simd>(cos: Float<S>, roughness: Float<S>) -> Float<S> {
    SheenTable::look_up([cos.sqrt(), roughness])[0]
}

/// (eta - 1) / (eta + 1) for an index of 5.
const MOST_CONTRAST: f32 = 2.0 / 3.0;

/// A view whose cosine is the square of `coordinate`, which gives grazing angles more of a table.
#[inline(always)]
fn view<S: Simd>(coordinate: Float<S>, azimuth: Float<S>) -> Vec3<S> {
    let cos = coordinate.squared().at_least(2e-4);
    warp::spherical(cos.one_minus_squared().safe_sqrt(), cos, azimuth)
}

#[inline(always)]
fn gloss<S: Simd>(ggx: Ggx<S>, u: Float<S>, v: Float<S>) -> [Float<S>; 2] {
    let reflection = ggx.sample_reflection(u, v);
    let grazing = schlick(reflection.cos_microfacet) * reflection.shadowing;
    [reflection.shadowing - grazing, grazing]
}

struct Isotropic;

impl Table<2> for Isotropic {
    const SIZES: [u32; 2] = [32, 32];
    const LATTICE: (u32, u32) = (610, 377);
    const NUMBER: usize = 0;

    #[inline(always)]
    fn integrand<S: Simd>([cos, roughness]: [Float<S>; 2], u: Float<S>, v: Float<S>) -> [Float<S>; 2] {
        gloss(Ggx::new(view(cos, float(u.simd, 0.0)), roughness), u, v)
    }
}

struct Anisotropic;

impl Table<4> for Anisotropic {
    const SIZES: [u32; 4] = [16, 8, 12, 10];
    const LATTICE: (u32, u32) = (233, 144);
    const NUMBER: usize = 1;

    #[inline(always)]
    fn integrand<S: Simd>(
        [cos, azimuth, roughness, anisotropy]: [Float<S>; 4],
        u: Float<S>,
        v: Float<S>,
    ) -> [Float<S>; 2] {
        gloss(Ggx::anisotropic(view(cos, azimuth.one_minus_squared() * 0.25), roughness, anisotropy), u, v)
    }
}

struct Glass<const FRESNEL: bool>;

impl<const FRESNEL: bool> Table<3> for Glass<FRESNEL> {
    const SIZES: [u32; 3] = [32, 20, 28];
    const LATTICE: (u32, u32) = (233, 144);
    const NUMBER: usize = if FRESNEL { 2 } else { 4 };

    #[inline(always)]
    fn integrand<S: Simd>([cos, roughness, index]: [Float<S>; 3], u: Float<S>, v: Float<S>) -> [Float<S>; 2] {
        let zero = float(u.simd, 0.0);
        let signed = index.fma(2.0, -1.0);
        let contrast = signed * signed.abs() * MOST_CONTRAST;
        // The critical angle needs as much of the table as the horizon does.
        let ggx = Ggx::new(view(cos.sqrt(), zero), roughness);
        let split = SmoothInterface::new(ggx.wo, ggx.sample_normal(u, v), (1.0 + contrast) / (1.0 - contrast));
        let reflected = ggx.shadowing(split.reflected).only(split.reflected.z.simd_gt(0.0));
        let refracted = ggx.shadowing(split.refracted).only(split.refracted.z.simd_lt(0.0));
        if FRESNEL {
            return [refracted.lerp(reflected, split.reflectance), reflected * split.reflectance];
        }
        let refracts = split.reflectance.simd_lt(1.0);
        [refracts.select(refracted, reflected), (reflected - refracted).only(refracts)]
    }
}

struct SheenTable;

impl Table<2> for SheenTable {
    const SIZES: [u32; 2] = [32, 32];
    const LATTICE: (u32, u32) = (610, 377);
    const NUMBER: usize = 3;

    #[inline(always)]
    fn integrand<S: Simd>([cos, roughness]: [Float<S>; 2], u: Float<S>, v: Float<S>) -> [Float<S>; 2] {
        let zero = float(u.simd, 0.0);
        let direction = warp::spherical(u.one_minus_squared().sqrt(), u, v);
        [Sheen::new(view(cos, zero), roughness).f_cos(direction) * TAU, zero]
    }
}

/// Each cell's two values, and then those of the next cell along the first axis.
type Cells = Vec<[f32; 4]>;

static TABLES: [OnceLock<Cells>; 5] = [const { OnceLock::new() }; 5];

/// Two integrals over the unit square, on a grid over [0, 1]ᴰ.
trait Table<const D: usize> {
    const SIZES: [u32; D];
    /// Two successive Fibonacci numbers, which give a lattice of that many points.
    const LATTICE: (u32, u32);
    /// Its place in [`TABLES`].
    const NUMBER: usize;

    fn integrand<S: Simd>(place: [Float<S>; D], u: Float<S>, v: Float<S>) -> [Float<S>; 2];

    #[inline(always)]
    fn look_up<S: Simd>(place: [Float<S>; D]) -> [Float<S>; 2] {
        let simd = place[0].simd;
        let cells = TABLES[Self::NUMBER].get_or_init(|| outlined!(simd, Self::integrate(simd)));
        let mut first = uint(simd, 0);
        let mut fractions = place;
        let mut strides = [1; D];
        for axis in 0..D {
            let last = (Self::SIZES[axis] - 1) as f32;
            let scaled = place[axis].saturate() * last;
            let cell = scaled.trunc().at_most(last - 1.0);
            strides[axis] = Self::SIZES[..axis].iter().product();
            first += to_uint(cell) * strides[axis];
            fractions[axis] = scaled - cell;
        }
        let mut sums = [float(simd, 0.0); 2];
        for corner in 0..1 << (D - 1) {
            let mut index = first;
            let mut weight = float(simd, 1.0);
            for axis in 1..D {
                let upper = corner >> (axis - 1) & 1;
                index += upper * strides[axis];
                weight *= if upper == 1 { fractions[axis] } else { 1.0 - fractions[axis] };
            }
            let [a, b, next_a, next_b] = gather_rows(cells, index);
            sums =
                [a.lerp(next_a, fractions[0]).fma(weight, sums[0]), b.lerp(next_b, fractions[0]).fma(weight, sums[1])];
        }
        sums
    }

    #[inline(always)]
    fn integrate<S: Simd>(simd: S) -> Cells {
        let (points, step) = Self::LATTICE;
        let mut values = Vec::new();
        for start in (0..Self::SIZES.iter().product::<u32>() + 1).step_by(LANES) {
            let mut place = [float(simd, 0.0); D];
            let mut stride = 1;
            for (coordinate, size) in place.iter_mut().zip(Self::SIZES) {
                *coordinate =
                    Float::from_fn(simd, |lane| ((start + lane as u32) / stride % size) as f32 / (size - 1) as f32);
                stride *= size;
            }
            let mut sums = [float(simd, 0.0); 2];
            for point in 0..points {
                let [u, v] = [point, point * step % points].map(|cell| (cell as f32 + 0.5) / points as f32);
                let [a, b] = Self::integrand(place, float(simd, u), float(simd, v));
                sums = [sums[0] + a, sums[1] + b];
            }
            values.extend((0..LANES).map(|lane| [sums[0][lane] / points as f32, sums[1][lane] / points as f32]));
        }
        values.windows(2).map(|pair| [pair[0][0], pair[0][1], pair[1][0], pair[1][1]]).collect()
    }
}
