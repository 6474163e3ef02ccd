//! Decides whether rays pass the surfaces that they have hit: by opacity, through a thin and smooth wall, through a back that
//! the camera does not see, or through a boundary between equal indices.

use super::endings::Surroundings;
use super::junction::{self, Member};
use super::path::RayPayload;
use super::trace::RayPurpose;
use crate::bvh::{HitList, OrderedHit, RayQuery};
use crate::compiled::CompiledScene;
use crate::interior::{InteriorId, Interiors};
use crate::material::{MaterialFlags, RareFlags, ShadingPoint, resolve_material};
use crate::ray::{Hit, NO_PRIMITIVE, Ray};
use crate::sampling::Decision;
use crate::simd::*;

/// A junction holds up to this many surfaces. Any more make a junction of their own.
const MOST_COINCIDENT: usize = 16;
/// A ray that grazes a junction looks for its other surfaces no farther than one with this cosine would.
const LEAST_COSINE: f32 = 1e-3;

/// Rays at surfaces.
pub struct Encounter<'q, S: Simd> {
    pub query: &'q RayQuery<S>,
    pub hit: Hit<S>,
    /// It tells this encounter's random numbers from all others on the path.
    pub step: Uint<S>,
    /// How many junctions the rays have passed before.
    pub crossings: u32,
    /// Whether to look for surfaces that coincide with the hits.
    pub looks_closely: bool,
    pub active: Mask<S>,
}

pub struct Outcome<S: Simd> {
    pub passes: Mask<S>,
    /// The surface that has stopped each ray, or else the farthest that it has passed.
    pub hit: Hit<S>,
    /// Those of the surface that has stopped it.
    pub surroundings: Surroundings<S>,
}

pub struct Crosser<'a> {
    scene: &'a CompiledScene,
    pub purpose: RayPurpose,
    /// For each lane, the members of its junction, and the hits that they come from.
    junctions: [Vec<Member>; LANES],
    behind: [HitList; LANES],
}

impl<'a> Crosser<'a> {
    pub fn new(scene: &'a CompiledScene, purpose: RayPurpose) -> Self {
        Self { scene, purpose, junctions: Default::default(), behind: Default::default() }
    }

    /// The lanes in which a ray may not simply stop at its hit.
    #[inline(always)]
    pub fn may_matter<S: Simd>(
        &self,
        interiors: &Interiors,
        ray: &Ray<S>,
        hit: &Hit<S>,
        payload: &RayPayload<S>,
    ) -> Mask<S> {
        let CompiledScene { geometry, materials, media, .. } = self.scene;
        let mut matters = no_lanes(hit.distance.simd);
        let from_camera = self.purpose.touch_camera(payload.depth);
        let culls = materials.any_has_rare(RareFlags::CULLS_BACK) && from_camera.any_true();
        let all_sides_matter = !media.is_empty() || materials.has_index_of_air;
        if culls || all_sides_matter || materials.any_has(MaterialFlags::TRANSPARENT) {
            let material = geometry.material(*hit);
            matters = material.have(MaterialFlags::TRANSPARENT);
            if culls {
                matters |= from_camera & materials.have_rare(material, RareFlags::CULLS_BACK);
            }
            if all_sides_matter {
                matters |= materials.have_rare(material, RareFlags::HAS_SIDES);
            }
        }
        if geometry.has_shells() && !all_sides_matter {
            matters |= geometry.are_on_shells(hit.primitive) | interiors.are_in_solids(payload.interior);
        }
        if geometry.contacts.exist() {
            matters |= geometry.contacts.gap_at(ray, hit).simd_gt(0.0);
        }
        matters & hit.found()
    }

    /// Dims the light of the `payload`, and gives it the interior that each ray is in afterwards.
    #[inline(always)]
    pub fn cross<S: Simd>(
        &mut self,
        interiors: &mut Interiors,
        encounter: &Encounter<S>,
        payload: &mut RayPayload<S>,
    ) -> Outcome<S> {
        let CompiledScene { geometry, materials, .. } = self.scene;
        let Encounter { query, hit, active, .. } = *encounter;
        let simd = hit.distance.simd;
        let mut surroundings = Surroundings::plain(payload.interior, hit.distance - query.after_distance);
        let material = geometry.material(hit);
        let has_sides = materials.have_rare(material, RareFlags::HAS_SIDES) & active;
        if encounter.looks_closely && geometry.contacts.exist() {
            // Whatever else is there, a shadow ray ends at an opaque surface.
            let may_pass = has_sides | material.have(MaterialFlags::TRANSPARENT);
            let is_in_doubt = if self.purpose == RayPurpose::Shadow { active & may_pass } else { active };
            surroundings.gap = geometry.contacts.gap_at(&query.ray, &hit).only(is_in_doubt);
        }
        let junctions = has_sides | surroundings.gap.simd_gt(0.0);
        if junctions.any_true() {
            outlined!(simd, self.gather_junctions(encounter, surroundings.gap, junctions));
            for lane in set_bits(junctions.to_bitmask()) {
                let from = InteriorId(payload.interior.rows[lane]);
                let (near, far) = junction::resolve(self.scene, interiors, &mut self.junctions[lane], from);
                payload.interior.rows[lane] = near.0;
                surroundings.beyond.rows[lane] = far.0;
            }
        }

        let mut outcome = Outcome { passes: active, hit, surroundings };
        let mut meeting = active;
        let mut turn = 0;
        while meeting.any_true() {
            let mut hidden = 0;
            let mut has_more = 0;
            for lane in set_bits((meeting & junctions).to_bitmask()) {
                let member = &self.junctions[lane][turn];
                member.hit.put_in(&mut outcome.hit, lane);
                outcome.surroundings.ior_scale[lane] = member.ior_scale;
                hidden |= u64::from(member.is_hidden) << lane;
                has_more |= u64::from(turn + 1 < self.junctions[lane].len()) << lane;
            }
            let step = encounter.step + ((turn as u32) << 20);
            let surface = Encounter { hit: outcome.hit, step, active: meeting, ..*encounter };
            let passes = surface.pass(self.scene, self.purpose, Mask::from_bitmask(simd, hidden), payload);
            outcome.passes &= passes | !meeting;
            meeting = passes & Mask::from_bitmask(simd, has_more);
            turn += 1;
        }
        for lane in set_bits((outcome.passes & junctions).to_bitmask()) {
            let farthest = self.behind[lane].hits.last().copied().unwrap_or(OrderedHit::in_lane(&hit, lane));
            farthest.put_in(&mut outcome.hit, lane);
            payload.interior.rows[lane] = surroundings.beyond.rows[lane];
        }
        outcome
    }

    /// Lists the surfaces that lie within the `gap` behind each hit, with the side from which the ray meets them.
    #[inline(always)]
    fn gather_junctions<S: Simd>(&mut self, encounter: &Encounter<S>, gap: Float<S>, lanes: Mask<S>) {
        let CompiledScene { geometry, bvh, .. } = self.scene;
        let Encounter { query, mut hit, .. } = *encounter;
        let simd = gap.simd;
        let mut cosine = geometry.front_cosine(&query.ray, &hit, lanes);
        let reach = hit.distance.fma(1.0 + 16.0 * ROUNDING, 2.0 * gap / cosine.abs().at_least(LEAST_COSINE));
        let behind = RayQuery { t_max: reach.at_most(query.t_max), ..query.after(hit) };
        for lane in set_bits(lanes.to_bitmask()) {
            self.junctions[lane].clear();
            let list = &mut self.behind[lane];
            list.hits.clear();
            if gap[lane] > 0.0 {
                bvh.nearest_hits(&geometry.to_object, (&behind, lane), MOST_COINCIDENT - 1, true, list);
                list.hits.retain(|hit| hit.primitive != NO_PRIMITIVE);
            }
        }
        let mut remaining = lanes.to_bitmask();
        for turn in 0.. {
            for lane in set_bits(remaining) {
                self.junctions[lane].push(Member::new(self.scene, OrderedHit::in_lane(&hit, lane), cosine[lane] > 0.0));
                match self.behind[lane].hits.get(turn) {
                    Some(next) => next.put_in(&mut hit, lane),
                    None => remaining &= !(1 << lane),
                }
            }
            if remaining == 0 {
                break;
            }
            cosine = geometry.front_cosine(&query.ray, &hit, Mask::from_bitmask(simd, remaining));
        }
    }
}

impl<S: Simd> Encounter<'_, S> {
    /// Takes each ray to one surface, and returns those that pass it.
    #[inline(always)]
    fn pass(
        &self,
        scene: &CompiledScene,
        purpose: RayPurpose,
        hidden: Mask<S>,
        payload: &mut RayPayload<S>,
    ) -> Mask<S> {
        let CompiledScene { geometry, materials, .. } = scene;
        let Self { query: RayQuery { ray, .. }, hit, active, .. } = *self;
        let material = resolve_material(geometry, materials, *ray, hit, active);
        let mut passes = hidden;
        let may_be_culled =
            active & purpose.touch_camera(payload.depth) & materials.have_rare(material, RareFlags::CULLS_BACK);
        if may_be_culled.any_true() {
            let cosine = geometry.front_cosine(ray, &hit, may_be_culled);
            let towards_camera = if purpose == RayPurpose::Connection { -cosine } else { cosine };
            passes |= may_be_culled & towards_camera.simd_lt(0.0);
        }
        let tinted = hidden & materials.have_rare(material, RareFlags::TINTED);
        let transparent = material.have(MaterialFlags::TRANSPARENT) & active & !passes;
        if (tinted | transparent).any_true() {
            let mut point = ShadingPoint::blank(hit.distance.simd, materials);
            point.move_to(geometry, ray, &hit, material, tinted | transparent);
            if tinted.any_true() {
                payload.light =
                    Color::select(tinted, payload.light * outlined!(point.simd(), point.tint()), payload.light);
            }
            if transparent.any_true() {
                let (crosses, weight) = self.choose(&point, purpose, payload);
                payload.light = Color::select(transparent, payload.light * weight, payload.light);
                passes |= crosses & transparent;
            }
        }
        passes
    }

    /// Which rays pass a transparent surface, and the weight of what each does.
    #[inline(always)]
    fn choose(&self, point: &ShadingPoint<S>, purpose: RayPurpose, payload: &RayPayload<S>) -> (Mask<S>, Color<S>) {
        let surface = point.transparency(self.crossings);
        match purpose {
            RayPurpose::Shadow | RayPurpose::Connection => {
                ((payload.light * surface.transmittance).is_lit(), surface.transmittance)
            }
            RayPurpose::FirstSurface => (surface.opacity.simd_lt(0.5), Color::white(point.simd())),
            RayPurpose::Path | RayPurpose::LightPath => {
                let [u] = payload.sampler.draw(Decision::Crossing, self.step);
                let passes = u.simd_lt(surface.pass_probability);
                let passing = surface.transmittance / surface.pass_probability;
                let stopping = Color::grey(surface.opacity / (1.0 - surface.pass_probability));
                (passes, Color::select(passes, passing, stopping))
            }
        }
    }
}
