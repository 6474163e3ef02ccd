//! Finds what a camera or a lamp stands in.

use std::collections::BTreeMap;

use super::{Interior, Passage};
use crate::bvh::{HitList, RayQuery};
use crate::compiled::CompiledScene;
use crate::material::MaterialFlags;
use crate::medium::MediumId;
use crate::ray::{Hit, NO_PRIMITIVE, Ray, UNLIMITED};
use crate::simd::*;

/// A ray looks no farther than this many surfaces.
const MOST_CROSSINGS: usize = 256;
/// This many of sixteen rays must agree. A lone sheet gets about half of them.
const LEAST_VOTES: usize = 12;

/// A ray leaves a solid once more than it enters it, if it starts inside. The sixteen `rays` go all ways, and most of them must
/// agree, so that neither a crack nor a lone sheet decides. `medium` is what lies outside those solids, if that is known.
#[inline(never)]
pub fn interior_around<S: Simd>(scene: &CompiledScene, rays: &Ray<S>, medium: Option<MediumId>) -> Interior {
    let passages =
        if scene.has_interiors() { outlined!(rays.origin.simd, survey(scene, rays)) } else { Default::default() };
    let medium = medium.or_else(|| medium_between_sheets(scene, &passages)).or(scene.own_medium);
    let mut interior = Interior::outside(medium.unwrap_or(MediumId::CLEAR));
    let mut depths = BTreeMap::new();
    for (ray, passages) in passages.iter().enumerate() {
        for &passage in passages {
            let Some(solid) = passage.solid else { continue };
            let (_, depths) = depths.entry(solid).or_insert((Passage { enters: true, ..passage }, [0; LANES]));
            depths[ray] += if passage.enters { -1 } else { 1 };
        }
    }
    for (way_in, mut depths) in depths.into_values() {
        depths.sort_unstable();
        for _ in 0..depths[LANES - LEAST_VOTES] {
            interior = interior.after(scene, way_in);
        }
    }
    interior
}

/// Open sheets can enclose a medium too. The first that a ray meets names what the ray is in. A ray that ends on a wall first has
/// no vote, since a room may need only one such sheet. A lamp is no wall, or it would hide half of the room from itself.
fn medium_between_sheets(scene: &CompiledScene, passages: &[Vec<Passage>; LANES]) -> Option<MediumId> {
    let vote = |passages: &Vec<Passage>| {
        for passage in passages {
            let sides = scene.materials.sides(passage.material);
            if sides.names_media && passage.solid.is_none() {
                return Some(if passage.enters { sides.outer_medium } else { Some(sides.filling.medium) });
            } else if !sides.refracts() && !passage.material.has(MaterialFlags::TRANSPARENT | MaterialFlags::EMITS) {
                return None;
            }
        }
        Some(None)
    };
    let votes: Vec<Option<MediumId>> = passages.iter().filter_map(vote).collect();
    let is_agreed = |medium: &&Option<MediumId>| {
        LANES * votes.iter().filter(|other| other == medium).count() >= LEAST_VOTES * votes.len()
    };
    *votes.iter().find(is_agreed)?
}

/// Lists the surfaces that each ray passes.
#[inline(always)]
fn survey<S: Simd>(scene: &CompiledScene, rays: &Ray<S>) -> [Vec<Passage>; LANES] {
    let CompiledScene { geometry, bvh, .. } = scene;
    let simd = rays.origin.simd;
    let query = RayQuery::new(*rays, float(simd, UNLIMITED));
    let mut passages: [Vec<Passage>; LANES] = Default::default();
    let mut list = HitList::default();
    for lane in 0..LANES {
        bvh.nearest_hits(&geometry.to_object, (&query, lane), MOST_CROSSINGS, false, &mut list);
        list.hits.retain(|hit| hit.primitive != NO_PRIMITIVE);
        let ray = Ray {
            origin: Vec3::splat(simd, rays.origin.lane(lane)),
            direction: Vec3::splat(simd, rays.direction.lane(lane)),
        };
        for hits in list.hits.chunks(LANES) {
            let mut block = Hit::in_medium(float(simd, 0.0));
            hits.iter().enumerate().for_each(|(place, hit)| hit.put_in(&mut block, place));
            let cosines = geometry.front_cosine(&ray, &block, block.is_on_surface()).to_array();
            passages[lane].extend(
                hits.iter().zip(cosines).map(|(hit, cos)| Passage::at(scene, hit.primitive, hit.instance, cos > 0.0)),
            );
        }
    }
    passages
}
