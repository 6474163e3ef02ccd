//! A mix gives way to one of its two materials at each hit.

use super::slot::{FIRST_OWN, Slot, parameters};
use super::{MaterialKind, Materials, RareFlags, ShadingPoint};
use crate::geometry::{Geometry, MaterialIds};
use crate::ray::{Hit, Ray};
use crate::sampling::{hash, unit_interval};
use crate::simd::*;

parameters! {
    pub(super) struct MixSlots {
        /// The probability of the second material.
        amount,
    }
}

/// The material at each hit, with each mix settled. The same hit of the same ray always gives the same one.
#[inline(always)]
pub fn resolve_material<S: Simd>(
    geometry: &Geometry,
    materials: &Materials,
    ray: Ray<S>,
    hit: Hit<S>,
    active: Mask<S>,
) -> MaterialIds<S> {
    let material = geometry.material(hit);
    if materials.any_has_rare(RareFlags::MIX) {
        settle_mixes(geometry, materials, ray, hit, material, active)
    } else {
        material
    }
}

/// The choice is a hash of the ray and the hit, so that whoever asks about a hit gets the same answer without storing it.
#[inline(never)]
fn settle_mixes<S: Simd>(
    geometry: &Geometry,
    materials: &Materials,
    ray: Ray<S>,
    hit: Hit<S>,
    mut material: MaterialIds<S>,
    active: Mask<S>,
) -> MaterialIds<S> {
    outlined!(hit.distance.simd, {
        let Ray { origin, direction } = ray;
        let mut bits = hit.primitive;
        for number in [origin.x, origin.y, origin.z, direction.x, direction.y, direction.z, hit.distance] {
            bits = hash(bits ^ number.to_bits());
        }
        loop {
            let mixes = material.are(MaterialKind::Mix) & active;
            if !mixes.any_true() {
                return material;
            }
            bits = hash(bits + 1);
            let amount = ShadingPoint::new(geometry, materials, &ray, &hit, material, mixes)
                .scalar(MixSlots::at(FIRST_OWN).amount);
            let first = MaterialIds::gather(&materials.rare.first_of_mix, material.places());
            let second = MaterialIds::gather(&materials.rare.second_of_mix, material.places());
            let part = MaterialIds::select(unit_interval(bits).simd_lt(amount), second, first);
            material = MaterialIds::select(mixes, part, material);
        }
    })
}
