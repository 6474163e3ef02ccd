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
}

/// Gives the scene its environment, and its lights their scale. `cameras` are the file's own.
pub fn choose(stage: &mut Stage, cameras: &[Vantage], framing: Vantage) -> Reference {
    let usual = cameras.first().unwrap_or(&framing).clone();
    if stage.scene.lights.is_empty() {
        return Reference { vantage: choose_without_lights(stage, usual), reading: None };
    }
    let needs_reflections = cameras.is_empty() && stage.survey.mostly_glints;
    stage.scene.environment = if needs_reflections { studio::environment(&stage.survey) } else { NIGHT };
    if let Some(scale) = stage.request.light_scale {
        exposure::scale_lights(&mut stage.scene, scale);
        return Reference { vantage: usual, reading: None };
    }

    let mut trials: Vec<_> = cameras.iter().map(|camera| (camera, LEAST_LIT_FOR_A_CAMERA)).collect();
    if cameras.is_empty() {
        trials.push((&framing, LEAST_LIT_FOR_A_FRAMING));
    } else if !stage.survey.mostly_glints {
        // Lights that fall on the model are kept as they are, even if the cameras look at its shadows.
        trials.push((&framing, 0.0));
    }
    let mut trials = trials.into_iter().map(|(vantage, least_lit)| Trial::new(stage, vantage, least_lit));
    let first = trials.next().expect("there is a camera, or else the framing");
    let Trial { vantage, mut reading, is_lit } =
        if first.is_lit { first } else { trials.find(|trial| trial.is_lit).unwrap_or(first) };
    let needs_help = !is_lit && !stage.request.is_restaged;
    if needs_help && !needs_reflections {
        stage.scene.environment = studio::environment(&stage.survey);
        if !stage.request.replaces_environment {
            stage.note("added the studio, since its own lights leave it dark; --light-scale 1 shows them alone");
        }
    }
    exposure::balance(stage, &mut reading);
    stage.look_from(&vantage);
    let has_lamp = needs_help && fill::add_lamp(stage);
    Reference { vantage, reading: (!has_lamp).then_some(reading) }
}

/// Exposes the lighting for the scene's camera, which is not the view that it was chosen by.
pub fn adapt_to_another_camera(stage: &mut Stage) {
    if stage.scene.lights.is_empty() && has_studio(&stage.scene) {
        fill::add_lamp(stage);
        return;
    }
    let reading = meter::read(&stage.scene, 0.0, &stage.scene.lights, as_lamp);
    let is_dark = reading.lit_share().is_some_and(|share| share <= LEAST_LIT_FOR_A_CAMERA);
    if !(is_dark && !stage.request.is_restaged && fill::add_lamp(stage)) {
        exposure::expose(stage, &reading);
    }
}

pub fn has_studio(scene: &Scene) -> bool {
    scene.environment != NIGHT
}

pub fn materials(scene: &Scene) -> impl Iterator<Item = &Material> {
    scene.objects.iter().flat_map(survey::materials)
}

/// How the file's own lights do from one vantage.
struct Trial {
    vantage: Vantage,
    reading: Reading,
    is_lit: bool,
}

impl Trial {
    fn new(stage: &mut Stage, vantage: &Vantage, least_lit: f64) -> Self {
        stage.look_from(vantage);
        let reading = meter::read(&stage.scene, 0.0, &stage.scene.lights, as_lamp);
        // No other light would help a view without surfaces.
        let mut is_lit = reading.lit_share().is_none_or(|share| share > least_lit);
        if is_lit && vantage.is_a_camera() && stage.survey.mostly_glints {
            is_lit = meter::shows_highlights(&stage.scene, &reading);
        }
        Self { vantage: vantage.clone(), reading, is_lit }
    }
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
    stage.scene.environment = studio::environment(&stage.survey);
    stage.look_from(&usual);
    if usual.is_a_camera() || !stage.request.is_restaged {
        fill::add_lamp(stage);
    }
    usual
}
