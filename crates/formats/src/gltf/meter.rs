//! Measures the light on the surfaces that the camera sees, by rendering a thumbnail of a grey copy of the scene.
//!
//! The three channels keep three things apart: red has the light of glowing surfaces and the sky, green that of the
//! scene's lights, and blue marks the pixels that show a source and not a surface that it lights.

use std::collections::HashMap;
use std::sync::Arc;

use burnish_core::color::{Rgb, brightness};
use burnish_core::scene::{Environment, Filter, Finish, Input, Light, Material, Object, Scene, Settings};
use burnish_core::{Renderer, SimdLevel, World};

use super::lights;

const WIDTH: u32 = 48;
const SAMPLES: u64 = 16;
const BOUNCES: u32 = 3;
const GREY: f32 = 0.5;

/// For each pixel, darkest first, the radiance that its surface would have if it were white.
#[derive(Default)]
pub struct Levels(Vec<f32>);

impl Levels {
    fn new(values: impl Iterator<Item = f32>) -> Self {
        let mut levels: Vec<f32> = values.map(|value| value / GREY).collect();
        levels.sort_by(f32::total_cmp);
        Self(levels)
    }

    /// The level that this share of the pixels is below, if there are any.
    pub fn above(&self, share: f64) -> Option<f64> {
        self.0.get((self.0.len() as f64 * share) as usize).map(|&level| level.into())
    }
}

#[derive(Default)]
pub struct Reading {
    /// From the sky and the glowing surfaces, on all others.
    pub ambient: Levels,
    /// From the lights, wherever they reach.
    pub lights: Levels,
}

/// How a material takes part: as a source of this radiance, or else as a surface to be lit.
pub type Role = fn(&Material) -> Option<f32>;

/// Under an even `sky`, and with other `lights` than the scene's. It does not depend on the size of the picture.
pub fn read(scene: &Scene, sky: f32, lights: &[Light], role: Role) -> Reading {
    let mut greys = HashMap::new();
    let object = |object: &Object| {
        let made = |own: &Arc<Material>| greys.entry(Arc::as_ptr(own)).or_insert_with(|| grey(own, role(own))).clone();
        Object { material: object.material.as_ref().map(made), ..object.clone() }
    };
    let mut lights = lights.to_vec();
    lights.iter_mut().map(lights::strength).for_each(|strength| *strength = Rgb::Y * brightness(*strength));
    let settings = Settings {
        width: WIDTH,
        height: (WIDTH * scene.settings.height).div_ceil(scene.settings.width).min(4 * WIDTH),
        max_bounces: BOUNCES,
        filter: Filter::Box,
        ..Settings::default()
    };
    let copy = Scene {
        settings,
        viewpoint: scene.viewpoint.clone(),
        environment: Environment::Constant(Rgb::new(sky, 0.0, 1.0)),
        objects: scene.objects.iter().map(object).collect(),
        lights,
        medium: None,
    };
    // A scene that cannot be built fails again later, with the reason.
    let pixels = render(&copy).unwrap_or_default();
    Reading {
        ambient: Levels::new(pixels.iter().filter(|[.., mark]| *mark == 0.0).map(|&[level, ..]| level)),
        lights: Levels::new(pixels.iter().map(|&[_, level, _]| level).filter(|&level| level > 0.0)),
    }
}

fn grey(own: &Material, glow: Option<f32>) -> Arc<Material> {
    let color = Input::from(Rgb::new(GREY, GREY, 0.0));
    let transmits = match &own.finish {
        Finish::Principled(surface) => !surface.transmission.is(0.0),
        Finish::Model(model, _) => model.transmits || model.name == "thin_glass",
        other => matches!(other, Finish::Glass { .. }),
    };
    // Windows and lampshades must let light through, and yet show that it is there.
    let grey = match transmits {
        true => Finish::of("translucent", [color.clone(), color]).into(),
        false => Material::diffuse(color),
    };
    let emission = glow.map_or(Rgb::ZERO, |glow| Rgb::new(glow, 0.0, glow.max(1e-3))).into();
    let (opacity, &Material { two_sided, culls_back, .. }) = (own.opacity.clone(), own);
    Arc::new(Material { emission, unsampled: glow == Some(0.0), opacity, two_sided, culls_back, ..grey })
}

fn render(scene: &Scene) -> Option<Vec<[f32; 3]>> {
    let world = World::new(scene).ok()?;
    let film = world.film().ok()?;
    film.add(&Renderer::new(&world, SimdLevel::best()).ok()?.render(scene.settings.region(), 0..SAMPLES));
    Some(film.picture())
}
