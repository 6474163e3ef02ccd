//! Decides whether a model is lit by its own lights and glowing surfaces, or by the studio. `docs/gltf.md` has the rules.

use burnish_core::color::Rgb;
use burnish_core::scene::{Environment, Material, Scene};

use super::meter::{self, LEAST_LEVEL, Reading, as_lamp};
use super::{Stage, Vantage, exposure, fill, framing, studio, survey};

const NIGHT: Environment = Environment::Constant(Rgb::ZERO);
/// The share of the surfaces in view that lights must reach. An author with a camera may have meant a pool of light.
const LEAST_LIT_FOR_A_CAMERA: f64 = 0.0025;
const LEAST_LIT_FOR_A_FRAMING: f64 = 0.25;

/// The view by which the lighting was chosen.
pub struct Reference {
    pub vantage: Vantage,
    /// What the file's lights give there once they are scaled, if they are to be exposed.
    pub reading: Option<Reading>,
    /// False if the user has scaled the lights, which are then left alone.
    pub is_metered: bool,
}

/// Gives the scene its environment, and its lights their scale. There is one of the `vantages` at least.
pub fn choose(stage: &mut Stage, vantages: &[Vantage]) -> Reference {
    let first = vantages[0].clone();
    if stage.scene.lights.is_empty() {
        return Reference { vantage: choose_without_lights(stage, first), reading: None, is_metered: true };
    }
    let needs_reflections = !first.is_a_camera() && stage.survey.glinting > 0.5;
    stage.scene.environment = if needs_reflections { studio::environment() } else { NIGHT };
    if let Some(scale) = stage.request.light_scale {
        exposure::scale_lights(&mut stage.scene, scale);
        return Reference { vantage: first, reading: None, is_metered: false };
    }

    let mut readings = vantages.iter().map(|vantage| {
        stage.look_from(vantage);
        let reading = meter::read(&stage.scene, 0.0, &stage.scene.lights, as_lamp);
        (lights_show_model(stage, vantage, &reading), vantage.clone(), reading)
    });
    let (is_shown, vantage, mut reading) = match readings.next().expect("there is one at least") {
        dark @ (false, ..) => readings.find(|&(is_shown, ..)| is_shown).unwrap_or(dark),
        shown => shown,
    };
    if !is_shown && !needs_reflections {
        stage.scene.environment = studio::environment();
        if !stage.request.replaces_environment {
            stage.note("added the studio, since its own lights leave it dark; --light-scale 1 shows them alone");
        }
    }
    exposure::balance(stage, &mut reading);
    stage.look_from(&vantage);
    let has_lamp = !is_shown && fill::add_lamp(stage);
    Reference { vantage, reading: Some(reading).filter(|_| !has_lamp), is_metered: true }
}

/// Exposes the lighting for the scene's camera, which is not the one that it was chosen by.
pub fn adapt_to_another_camera(stage: &mut Stage, is_metered: bool) {
    if !is_metered {
        return;
    }
    if stage.scene.lights.is_empty() && has_studio(&stage.scene) {
        fill::add_lamp(stage);
        return;
    }
    let reading = meter::read(&stage.scene, 0.0, &stage.scene.lights, as_lamp);
    if reading.lit_share().is_some_and(|share| share < LEAST_LIT_FOR_A_CAMERA) {
        fill::add_lamp(stage);
    } else {
        exposure::expose(stage, &reading);
    }
}

pub fn has_studio(scene: &Scene) -> bool {
    scene.environment != NIGHT
}

pub fn materials(scene: &Scene) -> impl Iterator<Item = &Material> {
    scene.objects.iter().flat_map(survey::materials)
}

/// `reading` is that from `vantage`, which the scene must have. No other light would help a view without surfaces.
fn lights_show_model(stage: &Stage, vantage: &Vantage, reading: &Reading) -> bool {
    let least = if vantage.is_a_camera() { LEAST_LIT_FOR_A_CAMERA } else { LEAST_LIT_FOR_A_FRAMING };
    let Some(share) = reading.lit_share() else { return true };
    let may_only_mirror_the_night = vantage.is_a_camera() && stage.survey.glinting > 0.5;
    share >= least && (!may_only_mirror_the_night || meter::shows_highlights(&stage.scene, reading))
}

/// Returns the view to take: a room that lights itself is seen through its open side.
fn choose_without_lights(stage: &mut Stage, usual: Vantage) -> Vantage {
    let is_settled = usual.is_a_camera() && stage.request.replaces_environment;
    if !is_settled && materials(&stage.scene).any(|material| as_lamp(material).is_some()) {
        let opening = (!usual.is_a_camera()).then(|| framing::through_opening(&stage.scene.objects)).flatten();
        let vantage = opening.map_or_else(|| usual.clone(), |viewpoint| Vantage::new(viewpoint, None));
        // A bare model must be lit nearly all over.
        let dark_share = if usual.is_a_camera() { 0.75 } else { 0.25 };
        stage.look_from(&vantage);
        let level = meter::read(&stage.scene, 0.0, &[], as_lamp).ambient.above(dark_share);
        if level.is_some_and(|level| level >= LEAST_LEVEL) {
            stage.scene.environment = NIGHT;
            return vantage;
        }
    }
    stage.scene.environment = studio::environment();
    stage.look_from(&usual);
    fill::add_lamp(stage);
    usual
}
