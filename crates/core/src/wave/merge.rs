//! Gives a camera path the light of the photons around its vertex.
//!
//! One of them is chosen to stand for all, by what each would add to a matte surface (Talbot et al. 2005, "Importance Resampling
//! for Global Illumination"). So the BSDF is asked once, and a single short shadow ray keeps light from leaking through walls.

use std::f32::consts::PI;
use std::sync::Arc;

use super::Setup;
use super::meeting::{Approach, is_wide};
use super::path::Path;
use super::scatter::Site;
use crate::batch::{Batch, Photon};
use crate::bsdf::{BsdfValue, MOST_SHADING_GAIN};
use crate::bvh::RayQuery;
use crate::plan::LightPlan;
use crate::ray::Ray;
use crate::sampling::{Decision, light_share};
use crate::simd::*;

/// A photon lies on the same surface if the cosine between the normals is above this, and it is within this share of the radius
/// from the plane.
const SAME_DIRECTION: f32 = 0.7;
const SAME_PLANE: f32 = 0.4;
/// The shadow ray runs this share of the radius above the surface, which may be curved.
const LIFT: f32 = 0.25;

/// The photon that each lane has chosen.
pub struct Merge<S: Simd> {
    pub found: Mask<S>,
    pub wi: Vec3<S>,
    position: Vec3<S>,
    /// With that of the others that it stands for.
    power: Color<S>,
    odds: Float<S>,
    is_only_way: Mask<S>,
    pub path: Uint<S>,
    pub multiplicity: Float<S>,
}

/// Chooses among weighted photons as they come, with one random number.
struct Reservoir<'a> {
    chosen: Option<(&'a Photon, f32)>,
    total: f32,
    u: f32,
}

impl<'a> Reservoir<'a> {
    #[inline(always)]
    fn offer(&mut self, photon: &'a Photon, weight: f32, count: f32) {
        self.total += weight * count;
        let chance = weight * count / self.total;
        if self.u < chance {
            self.chosen = Some((photon, weight));
            self.u /= chance;
        } else {
            self.u = ((self.u - chance) / (1.0 - chance)).min(ALMOST_ONE);
        }
    }
}

impl<S: Simd> Merge<S> {
    /// `batches` are those of all the samples in the wave, in order.
    #[inline(always)]
    pub fn find(
        setup: Setup,
        plan: &LightPlan,
        batches: &[Arc<Batch>],
        site: &Site<S>,
        approach: &Approach<S>,
        path: &Path<S>,
    ) -> Self {
        let simd = approach.radius.simd;
        let [choice, thinning] = path.sampler.draw(Decision::Meeting, path.depth);
        let indices = path.sample_index();
        let batch_bits = plan.indices_per_batch().ilog2();
        let mut columns = [float(simd, 0.0); 12];
        let mut paths = uint(simd, 0);
        let (mut found, mut is_only_way) = (0, 0);
        for lane in set_bits(approach.merges.to_bitmask()) {
            let index = indices[lane];
            let batch = &batches[((u64::from(index) - batches[0].indices.start) >> batch_bits) as usize];
            let center = glam::Vec3::from(site.position.lane(lane));
            let normal = glam::Vec3::from(site.normal.lane(lane));
            let radius = approach.radius[lane];
            let most_depth = setup.shot.settings.max_bounces - path.depth[lane];
            let from_both_sides = site.transmits.test(lane);
            let matte_strength = approach.area[lane] * plan.paths as f32 * PI;
            let mut reservoir = Reservoir { chosen: None, total: 0.0, u: choice[lane] };
            batch.grid.visit_keys(center, radius, index, |key| {
                batch.photons(key).visit(key, (center, radius), thinning[lane], |photon, count| {
                    let alignment = photon.normal.dot(normal);
                    let is_alike = match site.medium {
                        Some(_) => photon.normal == glam::Vec3::ZERO,
                        None => alignment > SAME_DIRECTION || from_both_sides && alignment < -SAME_DIRECTION,
                    };
                    let height = (photon.place.position - center).dot(normal).abs();
                    let ratio = (photon.odds / matte_strength).min(1e6);
                    let weight = photon.power.element_sum() / (1.0 + ratio * ratio);
                    if is_alike && height < SAME_PLANE * radius && photon.depth < most_depth && weight > 0.0 {
                        reservoir.offer(photon, weight, count);
                    }
                });
            });
            let Some((photon, weight)) = reservoir.chosen else { continue };
            let multiplicity = reservoir.total / weight;
            let vectors = [photon.wi, photon.place.position, photon.power * multiplicity];
            for (column, value) in
                vectors.iter().flat_map(glam::Vec3::to_array).chain([photon.odds, multiplicity]).enumerate()
            {
                columns[column][lane] = value;
            }
            paths[lane] = photon.path;
            found |= 1 << lane;
            is_only_way |= u64::from(photon.is_only_way) << lane;
        }
        Self {
            found: Mask::from_bitmask(simd, found),
            wi: Vec3::from_columns(&columns, 0),
            position: Vec3::from_columns(&columns, 3),
            power: Color::from_columns(&columns, 6),
            odds: columns[9],
            is_only_way: Mask::from_bitmask(simd, is_only_way),
            path: paths,
            multiplicity: columns[10],
        }
    }

    /// The light that the vertex sends back, and how much more densely the light's side finds it than the camera's.
    #[inline(always)]
    pub fn light(
        &self,
        setup: Setup,
        plan: &LightPlan,
        site: &Site<S>,
        approach: &Approach<S>,
        bsdf: &BsdfValue<S>,
    ) -> (Color<S>, Float<S>) {
        let strength = site.strength(plan, approach.area, self.wi, bsdf.pdf);
        let takes_part = self.found & (is_wide(bsdf.pdf) | self.is_only_way);
        let disc = approach.radius.squared() * PI;
        let per_power = match site.medium {
            // Both paths have had the scattering coefficient.
            Some(medium) => {
                let Color { r, g, b, .. } =
                    setup.scene.media.coefficients(medium).sigma_s * (disc * approach.radius * (4.0 / 3.0));
                Color::new(
                    (1.0 / r).only(r.simd_gt(TINY)),
                    (1.0 / g).only(g.simd_gt(TINY)),
                    (1.0 / b).only(b.simd_gt(TINY)),
                )
            }
            None => Color::grey(1.0 / (disc * self.wi.dot(site.normal).abs().at_least(1.0 / MOST_SHADING_GAIN))),
        };
        (
            (bsdf.f_cos * self.power * per_power * light_share(self.odds, strength)).only(takes_part),
            strength / self.odds,
        )
    }

    /// From the vertex to its photon.
    #[inline(always)]
    pub fn shadow_ray(&self, site: &Site<S>, approach: &Approach<S>) -> RayQuery<S> {
        let span = self.position - site.position;
        let origin = site.normal.fma((approach.radius * LIFT).at_least(site.clearance), site.position);
        let direction = Vec3::select(span.length_squared().simd_gt(TINY), span.normalize(), self.wi);
        RayQuery::new(Ray { origin, direction }, span.length())
    }
}
