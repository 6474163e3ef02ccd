//! Where light paths meet a camera path: at its first vertex that scatters it widely.
//!
//! Until then, a path's `meeting` is minus its length. From then on it is the *strength* of the meeting point: how many light
//! paths there are, times the area from which the sample takes their light, over the pdf by projected solid angle with which the
//! camera path went on. `docs/estimator.md` derives the weights.

use std::f32::consts::PI;

use super::Setup;
use super::journal::Journal;
use super::path::{History, Path};
use super::scatter::Site;
use crate::bsdf::BsdfSample;
use crate::plan::LightPlan;
use crate::simd::*;

/// A direction with a higher pdf than this belongs to a narrow lobe. Light paths would seldom come just that way.
const WIDEST_NARROW: f32 = 2.0;
/// Any function of the two directions serves for a weight. This keeps grazing ones in bounds.
const LEAST_COSINE: f32 = 0.02;

/// Whether light paths meet a camera path that is still looking, for a direction that the BSDF samples with this pdf.
#[inline(always)]
pub fn is_wide<S: Simd>(pdf: Float<S>) -> Mask<S> {
    pdf.simd_gt(0.0) & pdf.simd_lt(WIDEST_NARROW)
}

impl<S: Simd> Site<S> {
    /// The cosine of a direction with the surface. In a medium it is 1.
    #[inline(always)]
    pub fn cosine(&self, direction: Vec3<S>) -> Float<S> {
        if self.medium.is_some() {
            float(direction.simd, 1.0)
        } else {
            direction.dot(self.normal).abs().at_least(LEAST_COSINE)
        }
    }

    /// `area` is that from which the sample takes light, and `pdf` that with which the camera path would go on along `wi`.
    #[inline(always)]
    pub fn strength(&self, plan: &LightPlan, area: Float<S>, wi: Vec3<S>, pdf: Float<S>) -> Float<S> {
        (area * self.cosine(wi) * plan.paths as f32 / pdf).at_least(TINY)
    }
}

impl<S: Simd> Path<S> {
    /// It is 0 until the path has left its meeting point.
    #[inline(always)]
    pub fn strength(&self) -> Float<S> {
        self.meeting.at_least(0.0)
    }

    /// The same, against light that the path's ray finds by itself. Direct light at the meeting point is the camera's alone.
    #[inline(always)]
    pub fn strength_against_hits(&self) -> Float<S> {
        self.meeting.only(self.history.has(History::<S>::IS_PAST_MEETING))
    }
}

/// A block of camera paths at vertices that may be their meeting points.
pub struct Approach<S: Simd> {
    is_looking: Mask<S>,
    length: Float<S>,
    /// The lanes that look for photons, and within what distance. The camera sees the other vertices directly.
    pub merges: Mask<S>,
    pub radius: Float<S>,
    /// That from which the sample takes light. In a medium it is a volume times the extinction.
    pub area: Float<S>,
}

impl<S: Simd> Approach<S> {
    #[inline(always)]
    pub fn new(
        setup: Setup,
        plan: &LightPlan,
        site: &Site<S>,
        path: &Path<S>,
        distance: Float<S>,
        active: Mask<S>,
    ) -> Self {
        let camera = &setup.shot.camera;
        let is_looking = active & path.meeting.simd_le(0.0);
        let length = distance - path.meeting;
        let merges = if camera.takes_connections() { is_looking & !path.is_from_camera() } else { is_looking };
        let mut area = camera.pixel_area(path.ray.direction, distance) / site.cosine(path.ray.direction);
        let mut radius = float(distance.simd, 0.0);
        if merges.any_true() {
            radius = plan.radius(camera.footprint(length), path.sample_index());
            let mut merging_area = radius.squared() * PI;
            if let Some(medium) = site.medium {
                merging_area *= radius * (4.0 / 3.0) * setup.scene.media.coefficients(medium).sigma_t.mean();
            }
            area = merges.select(merging_area, area);
        }
        Self { is_looking, length, merges, radius, area }
    }

    /// Brings the paths up to date once they have scattered. A light path cannot pass a vertex that is not `reversible`.
    #[inline(always)]
    pub fn leave(
        &self,
        plan: &LightPlan,
        site: &Site<S>,
        path: &mut Path<S>,
        sample: &BsdfSample<S>,
        reversible: bool,
    ) {
        let meets = self.is_looking & is_wide(sample.pdf);
        let onward = meets.select(site.strength(plan, self.area, sample.wi, sample.pdf), -self.length);
        let past = if reversible { path.meeting } else { float(meets.token(), TINY) };
        path.meeting = self.is_looking.select(onward, past);
        path.history.set(History::<S>::IS_PAST_MEETING, !self.is_looking);
    }

    #[inline(always)]
    pub fn record(&self, journal: &mut Journal, setup: Setup, site: &Site<S>, sample: &BsdfSample<S>, active: Mask<S>) {
        let is_sharp = active & !is_wide(sample.pdf) & sample.weight.is_lit();
        journal
            .sharp_places
            .extend(set_bits(is_sharp.to_bitmask()).map(|lane| glam::Vec3::from(site.position.lane(lane))));
        let footprints = setup.shot.camera.footprint(self.length).to_array();
        journal.footprints.extend(set_bits((self.merges & !is_sharp).to_bitmask()).map(|lane| footprints[lane]));
    }
}
