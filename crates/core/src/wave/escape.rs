//! Ends the paths that have left the scene, with the light of the sky and the suns.

use super::Setup;
use super::accumulate::Accumulator;
use super::path::Path;
use crate::film::Pass;
use crate::ray::Hit;
use crate::simd::*;

/// With alpha, this also records how much of each camera ray has escaped.
#[inline(always)]
pub fn end_escaped<S: Simd>(
    setup: Setup,
    path: &Path<S>,
    hit: Hit<S>,
    active: Mask<S>,
    accumulator: &mut Accumulator<S>,
) {
    let escaped = active & !hit.found();
    let mut sees_the_sky = escaped;
    if setup.shot.settings.transparent {
        let clear = path.throughput.mean().only(escaped);
        accumulator.passes.add(Pass::Alpha, path, [1.0 - clear, clear, clear], active & path.is_from_camera());
        sees_the_sky &= !path.is_from_camera();
    }
    if escaped.any_true() {
        if let Some(lanes) = accumulator.passes.in_view(path, escaped & !path.is_from_camera()) {
            // A mirror that shows only the sky shows itself.
            accumulator.passes.add(Pass::Albedo, path, path.tint().to_columns(), lanes);
            accumulator.passes.add(Pass::Normal, path, path.receiver_normal.to_columns(), lanes);
        }
        let mut path = *path;
        let lights = &setup.scene.distant_lights;
        if !lights.is_black() {
            let mut strength = None;
            if let Some(plan) = &setup.plan.light_paths
                && lights.is_sampled()
                && (path.strength_against_hits().simd_gt(0.0) & escaped).any_true()
            {
                let emitter = setup.scene.emitter(&plan.aim);
                strength = Some(outlined!(
                    hit.distance.simd,
                    emitter.distant_strength(path.ray, path.strength_against_hits())
                ));
            }
            path.add_light(
                path.throughput * lights.weighted_radiance(path.ray.direction, path.pdf, strength, escaped),
                sees_the_sky,
            );
        }
        accumulator.end_paths(&path, escaped);
    }
}
