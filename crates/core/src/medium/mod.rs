//! Homogeneous media: a table of their coefficients, how far light gets in them, and where it turns.

mod phase;

use std::collections::HashMap;
use std::f32::consts::LN_2;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
pub use phase::HenyeyGreenstein;

use crate::render_space::RenderSpace;
use crate::scene::Medium;
use crate::simd::math::{exp, log2};
use crate::simd::*;

/// Nothing in a scene is farther away, and squares of this still fit.
const LONGEST_DISTANCE: f32 = 1e16;
/// Any denser is as good as solid. A typical object is about 1 across.
const DENSEST: f32 = 1e12;

/// A row of [`Media`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct MediumId(pub u32);

impl MediumId {
    /// Empty space, whose coefficients are zero.
    pub const CLEAR: Self = Self(0);
}

lanes! {
    /// A [`MediumId`] in each lane.
    pub struct MediumIds<S> {
        pub rows: Uint<S>,
    }
}

impl<S: Simd> MediumIds<S> {
    #[inline(always)]
    pub fn are(self, id: MediumId) -> Mask<S> {
        self.rows.simd_eq(id.0)
    }
}

/// The coefficients are per unit of render space.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct MediumRow {
    anisotropy: f32,
    sigma_s: [f32; 3],
    sigma_t: [f32; 3],
    padding: f32,
}

/// All that a medium is, in a form that can be compared.
pub type MediumBits = [u32; 8];

pub struct Media {
    rows: Vec<MediumRow>,
    /// Equal media have one id.
    known: HashMap<MediumBits, MediumId>,
    space: RenderSpace,
}

impl Media {
    pub fn new(space: RenderSpace) -> Self {
        Self { rows: vec![MediumRow::default()], known: HashMap::new(), space }
    }

    pub fn add(&mut self, medium: Option<&Arc<Medium>>) -> MediumId {
        let Some(medium) = medium.filter(|medium| !medium.is_clear()) else { return MediumId::CLEAR };
        let per_length =
            |sigma: glam::Vec3| (sigma.as_dvec3() / self.space.scale).as_vec3().min(glam::Vec3::splat(DENSEST));
        let row = MediumRow {
            anisotropy: medium.anisotropy.clamp(-0.999, 0.999),
            sigma_s: per_length(medium.scattering).into(),
            sigma_t: (per_length(medium.absorption) + per_length(medium.scattering)).into(),
            padding: 0.0,
        };
        *self.known.entry(bytemuck::cast(row)).or_insert_with(|| {
            self.rows.push(row);
            MediumId(self.rows.len() as u32 - 1)
        })
    }

    pub fn bits(&self, id: MediumId) -> MediumBits {
        bytemuck::cast(self.rows[id.0 as usize])
    }

    pub fn is_empty(&self) -> bool {
        self.rows.len() == 1
    }

    #[inline(always)]
    pub fn coefficients<S: Simd>(&self, ids: MediumIds<S>) -> Coefficients<S> {
        let row = gather_rows::<S, 8>(&self.rows, ids.rows);
        Coefficients {
            sigma_s: Color::from_columns(&row, column_of!(MediumRow.sigma_s)),
            sigma_t: Color::from_columns(&row, column_of!(MediumRow.sigma_t)),
        }
    }

    #[inline(always)]
    pub fn phase_function<S: Simd>(&self, ids: MediumIds<S>, wo: Vec3<S>) -> HenyeyGreenstein<S> {
        HenyeyGreenstein::new(gather_rows::<S, 4>(&self.rows, ids.rows)[column_of!(MediumRow.anisotropy)], wo)
    }
}

/// The scattering and the extinction of the medium that each lane's ray is in.
pub struct Coefficients<S: Simd> {
    pub sigma_s: Color<S>,
    pub sigma_t: Color<S>,
}

/// How far a path gets.
pub struct DistanceSample<S: Simd> {
    /// The other lanes reach the end of their segment.
    pub scatters: Mask<S>,
    pub distance: Float<S>,
    pub weight: Color<S>,
}

/// Beer's law.
#[inline(always)]
fn attenuation<S: Simd>(sigma: Color<S>, length: Float<S>) -> Color<S> {
    let depth = -sigma * length;
    Color::new(exp(depth.r), exp(depth.g), exp(depth.b))
}

impl<S: Simd> Coefficients<S> {
    #[inline(always)]
    pub fn transmittance(&self, length: Float<S>) -> Color<S> {
        attenuation(self.sigma_t, length.at_most(LONGEST_DISTANCE))
    }

    /// Samples the distance by one channel, chosen by the path's throughput, and weighs it against all three (Chiang,
    /// Kutz and Burley 2016, "Practical and Controllable Subsurface Scattering for Production Path Tracing").
    #[inline(always)]
    pub fn sample_distance(
        &self,
        length: Float<S>,
        throughput: Color<S>,
        [u, choice]: [Float<S>; 2],
    ) -> DistanceSample<S> {
        // This lies between the two coefficients, so a medium that only absorbs stops no path, and adds no noise.
        let product = self.sigma_s * self.sigma_t;
        let rate = Color::new(product.r.sqrt(), product.g.sqrt(), product.b.sqrt());
        let pmf = throughput / throughput.sum().at_least(f32::MIN_POSITIVE);
        let chosen_rate = choice.simd_lt(pmf.r).select(rate.r, choice.simd_lt(pmf.r + pmf.g).select(rate.g, rate.b));
        let optical_depth = log2(1.0 - u) * -LN_2;
        let length = length.at_most(LONGEST_DISTANCE);
        let scatters = optical_depth.simd_lt(chosen_rate * length);
        let distance = scatters.select(optical_depth / chosen_rate, length);
        let white = Color::white(u.simd);
        let pdf = pmf.dot(attenuation(rate, distance) * Color::select(scatters, rate, white));
        let value = self.transmittance(distance) * Color::select(scatters, self.sigma_s, white);
        DistanceSample { scatters, distance, weight: (value / pdf).only(pdf.simd_gt(TINY)) }
    }
}
