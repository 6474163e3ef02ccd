//! Starts light paths, and tells how densely they leave along a given ray.

use std::f32::consts::FRAC_1_PI;

use super::aim::{Aim, DISTANT_GROUP, Heading};
use super::distant::distant_odds;
use super::tree::ByIntensity;
use super::{DistantLights, LocalLights};
use crate::material::{MaterialFlags, RareFlags, ShadingPoint};
use crate::ray::{Hit, Ray};
use crate::sampling::{CameraOdds, warp};
use crate::simd::*;

/// In place of a target, for a ray that was not aimed.
const NOT_CHOSEN: u32 = u32::MAX;

/// All lights, and where their paths are sent.
#[derive(Clone, Copy)]
pub struct Emitter<'a> {
    pub local: LocalLights<'a>,
    pub distant: &'a DistantLights,
    pub aim: &'a Aim,
}

/// Light that leaves a source.
pub struct EmissionSample<S: Simd> {
    pub ray: Ray<S>,
    /// The mean of this over all samples is the lights' power, in render space. It is zero where there is no sample.
    pub weight: Color<S>,
    /// For a local light, `by_sampling` has yet to be multiplied by the square of the ray's length.
    pub odds: CameraOdds<S>,
    pub group: Uint<S>,
    /// The primitive of a local light, and 1 over its range.
    pub source: Hit<S>,
    pub inverse_range: Float<S>,
}

/// How densely rays leave a point of a local light.
struct EmissionPdf<S: Simd> {
    /// By area, with the probability of the light. For a point, it is just that probability.
    position: Float<S>,
    /// By solid angle.
    direction: Float<S>,
    /// That with the light's normal, where scattered rays can hit the light, and otherwise 0.
    cos: Float<S>,
    points: Mask<S>,
}

impl<S: Simd> EmissionPdf<S> {
    #[inline(always)]
    fn odds(&self) -> CameraOdds<S> {
        CameraOdds {
            by_hitting: self.cos / (self.position * self.direction).at_least(TINY),
            by_sampling: 1.0 / self.direction,
        }
    }
}

impl Emitter<'_> {
    /// The first numbers choose a direction or a line, and what it is aimed at. The others choose a light and a point on it.
    #[inline(always)]
    pub fn sample_le<S: Simd>(
        self,
        [u, v, choice]: [Float<S>; 3],
        on_light: [Float<S>; 3],
        active: Mask<S>,
    ) -> EmissionSample<S> {
        let simd = u.simd;
        let heading = self.aim.choose(choice);
        let distant = heading.group.simd_eq(DISTANT_GROUP as u32) & active;
        let zero = float(simd, 0.0);
        let mut sample = EmissionSample {
            ray: Ray { origin: Vec3::zero(simd), direction: Vec3::zero(simd) },
            weight: Color::black(simd),
            odds: CameraOdds { by_hitting: zero, by_sampling: zero },
            group: heading.group,
            source: Hit::in_medium(zero),
            inverse_range: zero,
        };
        if (active & !distant).any_true() {
            self.emit_local(&mut sample, &heading, [u, v], on_light, active & !distant);
        }
        if distant.any_true() {
            let light = self.distant.sample_li(on_light, distant);
            let ray = self.aim.ray_from_afar(&heading, -light.wi, [u, v]);
            let pdf = self.aim.line_pdf(ray, heading.target) * self.aim.group_pmfs[DISTANT_GROUP];
            let odds = distant_odds(light.pdf);
            sample.ray.origin = Vec3::select(distant, ray.origin, sample.ray.origin);
            sample.ray.direction = Vec3::select(distant, ray.direction, sample.ray.direction);
            sample.weight = Color::select(distant, light.weight / pdf, sample.weight);
            sample.odds.by_hitting = distant.select(odds.by_hitting / pdf, sample.odds.by_hitting);
            sample.odds.by_sampling = distant.select(odds.by_sampling / pdf, sample.odds.by_sampling);
        }
        sample
    }

    #[inline(always)]
    fn emit_local<S: Simd>(
        self,
        sample: &mut EmissionSample<S>,
        heading: &Heading<S>,
        [u, v]: [Float<S>; 2],
        [across, along, choice]: [Float<S>; 3],
        active: Mask<S>,
    ) {
        let LocalLights { hierarchy, geometry, materials } = self.local;
        // The number is squeezed into the part of its range in which the tree chooses this branch.
        let pmfs = hierarchy.branch_pmfs();
        let starts: [f32; LANES] = std::array::from_fn(|branch| pmfs[..branch].iter().sum());
        let [pmf, start] =
            [gather(&pmfs, heading.group).bitcast::<Float<S>>(), gather(&starts, heading.group).bitcast()];
        let (light, _) = hierarchy.choose(
            geometry,
            ByIntensity,
            choice.fma(pmf, start).at_most(ALMOST_ONE),
            across.to_bits(),
            active,
        );
        let light = Hit { distance: float(u.simd, 0.0), ..light };
        let (position, normal) = geometry.sample_area(light, [across, along], active);
        let material = geometry.material(light);

        let two_sided = material.have(MaterialFlags::TWO_SIDED);
        let from_front = !two_sided | u.simd_lt(0.5);
        let within_side = two_sided.select(u * 2.0 - float(u.simd, 1.0).only(!from_front), u);
        let by_cosine =
            Basis::around(normal.flip_unless(from_front)).transform(warp::cosine_hemisphere(within_side, v));
        let natural = Vec3::select(geometry.are_points(light, active), warp::sphere(u, v), by_cosine);
        let direction =
            Vec3::select(heading.aims_from(position), heading.direction_from(position, [u, v]), natural).normalize();
        let pdf = self.pdf_le(&light, &Ray { origin: position, direction }, &normal, heading.target, active);

        let looking_back = Ray { origin: position, direction: -direction };
        let on_surface =
            self.local.radiance_at(&looking_back, &light, active & !pdf.points) * direction.dot(normal).abs();
        let emitted =
            Color::select(pdf.points, materials.plain_emission(material, direction, pdf.points).0, on_surface);
        let mut point = ShadingPoint::blank(u.simd, materials);
        point.move_to(geometry, &looking_back, &light, material, active);
        point.surface.clearance = point.surface.clearance.at_least(geometry.contacts.widest_gap(&light));
        let joint_pdf = pdf.position * pdf.direction;
        sample.ray = Ray { origin: Vec3::select(pdf.points, position, point.surface.ray_origin(active)), direction };
        sample.weight = (emitted / joint_pdf).only(active & joint_pdf.simd_gt(TINY));
        sample.odds = pdf.odds();
        sample.source = light;
        sample.inverse_range = materials.inverse_range(material).only(active);
    }

    /// For a ray that leaves a local light, whose front has this geometric normal there.
    #[inline(never)]
    fn pdf_le<S: Simd>(
        self,
        light: &Hit<S>,
        ray: &Ray<S>,
        normal: &Vec3<S>,
        chosen: Uint<S>,
        active: Mask<S>,
    ) -> EmissionPdf<S> {
        outlined!(chosen.simd, {
            let LocalLights { hierarchy, geometry, materials } = self.local;
            let mut groups = uint(chosen.simd, 0);
            for lane in set_bits(active.to_bitmask()) {
                groups[lane] = hierarchy.branch_of(light.primitive[lane], light.instance[lane]) as u32;
            }
            let favour = gather(&self.aim.group_pmfs, groups).bitcast::<Float<S>>()
                / gather(&hierarchy.branch_pmfs(), groups).bitcast::<Float<S>>();
            let (pmf, is_light) = hierarchy.pmf(geometry, ByIntensity, *light, active);
            let (area_pdf, points) = geometry.area_pdf(*light, *normal, active);
            let material = geometry.material(*light);
            let cos = ray.direction.dot(*normal);
            let by_cosine = material.have(MaterialFlags::TWO_SIDED).select(cos.abs() * 0.5, cos.at_least(0.0));
            let natural_pdf = by_cosine.only_or(!points, 0.25) * FRAC_1_PI;
            EmissionPdf {
                position: (pmf * favour * area_pdf).only(is_light),
                direction: self.aim.direction_pdf(groups, *ray, natural_pdf, chosen),
                cos: cos.abs().only(!points & !materials.have_rare(material, RareFlags::PHANTOM)),
                points,
            }
        })
    }

    /// The odds for a camera path whose last ray ends on a local light. They are infinite if no light path leaves that.
    #[inline(always)]
    pub fn local_odds<S: Simd>(
        self,
        last_ray: &Ray<S>,
        light: &Hit<S>,
        bsdf_pdf: Float<S>,
        active: Mask<S>,
    ) -> Float<S> {
        let normal = self.local.geometry.front_normal(last_ray, light, active);
        let leaving = Ray { origin: last_ray.at(light.distance), direction: -last_ray.direction };
        let pdf = self.pdf_le(light, &leaving, &normal, uint(bsdf_pdf.simd, NOT_CHOSEN), active);
        let odds = pdf.odds();
        let odds = CameraOdds { by_sampling: odds.by_sampling * light.distance.squared(), ..odds };
        odds.total(bsdf_pdf).only_or(pdf.position.simd_gt(0.0), f32::INFINITY)
    }

    /// The `strength` of a meeting point, times the density by area with which distant light is sent down the path's last ray.
    #[inline(always)]
    pub fn distant_strength<S: Simd>(self, last_ray: Ray<S>, strength: Float<S>) -> Float<S> {
        strength * self.aim.line_pdf(last_ray, uint(strength.simd, NOT_CHOSEN)) * self.aim.group_pmfs[DISTANT_GROUP]
    }
}
