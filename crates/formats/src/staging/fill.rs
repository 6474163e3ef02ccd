//! A lamp for a room that no light gets into.

use burnish_core::Bounds;
use burnish_core::color::Rgb;
use burnish_core::scene::{Lamp, Light, Material};
use glam::DVec3;

use super::meter::{self, BRIGHT, LEAST_LEVEL, as_lamp};
use super::{Stage, lighting, studio};
use crate::description::BRIGHTEST;

/// As shares of a room's bounds. There are several, since one may be inside the furniture or outside a wing.
const PLACES_IN_A_ROOM: [[f64; 3]; 4] = [[0.5, 0.7, 0.5], [0.75, 0.6, 0.75], [0.25, 0.6, 0.75], [0.25, 0.6, 0.25]];
/// A lamp that reaches this share of the surfaces in view ends the search.
const WELL_PLACED: f64 = 0.5;

/// Adds one if the scene's view is of a dark inside, and tells whether it did.
pub fn add_lamp(stage: &mut Stage) -> bool {
    if stage.request.replaces_environment {
        return false;
    }
    let sky = if lighting::has_studio(&stage.scene) { studio::MEAN_RADIANCE } else { 0.0 };
    let role = |material: &Material| as_lamp(material).or(material.emits().then_some(0.0));
    let mut best = None;
    let mut most_lit = 0.0;
    for (position, place) in places(stage) {
        let reading = meter::read(&stage.scene, sky, &[lamp(position, 1.0)], role);
        let Some(..LEAST_LEVEL) = reading.ambient.above(0.5) else { return false };
        let lit = reading.lit_share().unwrap_or(0.0);
        if let Some(level) = reading.lights.above(BRIGHT).filter(|_| lit > most_lit) {
            best = Some((lamp(position, (1.0 / level).min(BRIGHTEST)), place));
            most_lit = lit;
        }
        if lit >= WELL_PLACED {
            break;
        }
    }
    let Some((lamp, place)) = best else { return false };
    stage.scene.lights.push(lamp);
    stage.note(format!("added a lamp {place}, since little other light gets there"));
    true
}

/// There are none if the model is seen from outside, which the studio reaches.
fn places(stage: &Stage) -> Vec<(DVec3, &'static str)> {
    let Bounds { min, max } = stage.survey.bounds;
    let eye = Some(stage.scene.camera().from).filter(|eye| eye.cmpgt(min).all() && eye.cmplt(max).all());
    let in_room = |room: Bounds| PLACES_IN_A_ROOM.map(|shares| room.min + room.size() * DVec3::from(shares));
    let inside = stage.survey.see_through_room.into_iter().flat_map(in_room);
    eye.map(|eye| (eye, "at the camera")).into_iter().chain(inside.map(|place| (place, "inside it"))).collect()
}

fn lamp(position: DVec3, intensity: f64) -> Light {
    Light::Lamp(Lamp { position, intensity: Rgb::splat(intensity as f32), radius: 0.0, spot: None, range: None })
}
