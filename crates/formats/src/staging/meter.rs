//! Measures the light on the surfaces that the camera sees, by rendering a thumbnail of a grey copy of the scene.
//!
//! The three channels keep three things apart: red has the light of glowing surfaces and the sky, green that of the
//! scene's lights, and blue marks the pixels that show a source and not a surface that it lights.

use std::collections::HashMap;
use std::sync::Arc;

use burnish_core::color::{Rgb, brightness};
use burnish_core::scene::{
    Environment, Filter, Finish, Input, Integrator, Light, Material, Mesh, Object, Scene, Settings, Shape,
};
use burnish_core::{Renderer, SimdLevel, World};

/// Lights are judged by the level that this share of the lit pixels is below.
pub const BRIGHT: f64 = 0.9;
/// Glowing surfaces light a scene from this level on, and the studio reaches into a room.
pub const LEAST_LEVEL: f64 = 0.02;

const WIDTH: u32 = 48;
const SAMPLES: u64 = 16;
const BOUNCES: u32 = 3;
const GREY: f32 = 0.5;
/// A highlight shows if it has this share of the level of a white surface, and covers this share of the surfaces.
const FAINTEST_HIGHLIGHT: f64 = 0.005;
const SMALLEST_HIGHLIGHT: f64 = 0.01;

/// For each pixel, darkest first, the radiance that its surface would have if it were white.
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

    pub fn scale(&mut self, factor: f64) {
        self.0.iter_mut().for_each(|level| *level = (f64::from(*level) * factor) as f32);
    }
}

pub struct Reading {
    /// From the sky and the glowing surfaces, on all others.
    pub ambient: Levels,
    /// From the lights, wherever they reach.
    pub lights: Levels,
    /// How many pixels show a surface to be lit, and on how many of those there is light.
    surface_pixels: usize,
    lit_pixels: usize,
}

impl Reading {
    /// `None` if there is no surface in view.
    pub fn lit_share(&self) -> Option<f64> {
        (self.surface_pixels > 0).then(|| self.lit_pixels as f64 / self.surface_pixels as f64)
    }
}

/// How a material takes part: as a source of this radiance, or else as a surface to be lit.
pub type Role = fn(&Material) -> Option<f32>;

/// The radiance of a surface that may be a lamp. Unlit ones and those with a texture are only pictures.
pub fn as_lamp(material: &Material) -> Option<f32> {
    let is_lamp = material.emits() && material.emission.texture.is_none() && !material.unsampled;
    is_lamp.then(|| brightness(material.emission.factor))
}

/// A lamp's intensity, or a sun's irradiance.
pub fn strength(light: &mut Light) -> &mut Rgb {
    match light {
        Light::Sun(sun) => &mut sun.irradiance,
        Light::Lamp(lamp) => &mut lamp.intensity,
    }
}

/// Under an even `sky`, and with other `lights` than the scene's.
pub fn read(scene: &Scene, sky: f32, lights: &[Light], role: Role) -> Reading {
    let mut lights = lights.to_vec();
    lights.iter_mut().map(strength).for_each(|strength| *strength = Rgb::Y * brightness(*strength));
    let pixels = thumbnail(scene, grey_objects(&scene.objects, role), lights, Rgb::new(sky, 0.0, 1.0));
    let surfaces = pixels.iter().filter(|[.., mark]| *mark < 0.99);
    let is_lit =
        |&&[ambient, lights, mark]: &&[f32; 3]| lights > 0.0 || mark == 0.0 && f64::from(ambient / GREY) >= LEAST_LEVEL;
    Reading {
        ambient: Levels::new(pixels.iter().filter(|[.., mark]| *mark == 0.0).map(|&[level, ..]| level)),
        lights: Levels::new(pixels.iter().map(|&[_, level, _]| level).filter(|&level| level > 0.0)),
        surface_pixels: surfaces.clone().count(),
        lit_pixels: surfaces.filter(is_lit).count(),
    }
}

/// Whether the scene's real materials send any of the light of this `reading` to the camera.
pub fn shows_highlights(scene: &Scene, reading: &Reading) -> bool {
    let faintest = FAINTEST_HIGHLIGHT * reading.lights.above(BRIGHT).unwrap_or(0.0);
    let pixels = thumbnail(scene, scene.objects.clone(), scene.lights.clone(), Rgb::ZERO);
    let shown = pixels.into_iter().filter(|&pixel| f64::from(brightness(pixel.into())) > faintest);
    shown.count() as f64 >= SMALLEST_HIGHLIGHT * reading.surface_pixels as f64
}

fn grey_objects(objects: &[Object], role: Role) -> Vec<Object> {
    let mut greys = HashMap::new();
    let mut grey_of =
        |own: &Arc<Material>| greys.entry(Arc::as_ptr(own)).or_insert_with(|| grey(own, role(own))).clone();
    let plain = Arc::new(Material::default());
    let grey_object = |object: &Object| match (&object.material, &object.shape) {
        (None, Shape::Mesh { mesh, smooth }) if !mesh.materials.is_empty() => {
            let materials = mesh.materials.iter().map(&mut grey_of).collect();
            let mesh = Arc::new(Mesh { materials, ..Mesh::clone(mesh) });
            Object { shape: Shape::Mesh { mesh, smooth: *smooth }, ..object.clone() }
        }
        (own, _) => Object { material: Some(grey_of(own.as_ref().unwrap_or(&plain))), ..object.clone() },
    };
    objects.iter().map(grey_object).collect()
}

fn grey(own: &Material, glow: Option<f32>) -> Arc<Material> {
    let color = Input::from(Rgb::new(GREY, GREY, 0.0));
    let transmits = match &own.finish {
        Finish::Principled(surface) => !surface.transmission.is(0.0),
        other => matches!(other, Finish::Glass { .. } | Finish::ThinGlass { .. } | Finish::Translucent { .. }),
    };
    // Windows and lampshades must let light through, and yet show that it is there.
    let grey = match transmits {
        true => Finish::Translucent { color: color.clone(), transmittance: color }.into(),
        false => Material::diffuse(color),
    };
    let emission = glow.map_or(Rgb::ZERO, |glow| Rgb::new(glow, 0.0, glow.max(1.0))).into();
    let opacity = own.opacity.clone();
    let &Material { two_sided, culls_back, .. } = own;
    Arc::new(Material { emission, unsampled: glow == Some(0.0), opacity, two_sided, culls_back, ..grey })
}

/// What the view of `scene` shows of other objects and lights.
fn thumbnail(scene: &Scene, objects: Vec<Object>, lights: Vec<Light>, sky: Rgb) -> Vec<[f32; 3]> {
    let settings = Settings {
        width: WIDTH,
        height: (WIDTH * scene.settings.height).div_ceil(scene.settings.width).min(4 * WIDTH),
        max_bounces: BOUNCES,
        filter: Filter::Box,
        integrator: Integrator::Path,
        ..Settings::default()
    };
    let viewpoint = scene.viewpoint.clone();
    let copy = Scene { settings, viewpoint, environment: Environment::Constant(sky), objects, lights, medium: None };
    // A scene that cannot be built fails again later, with the reason.
    render(&copy).unwrap_or_default()
}

fn render(scene: &Scene) -> Option<Vec<[f32; 3]>> {
    let world = World::new(scene).ok()?;
    let film = world.film().ok()?;
    film.add(&Renderer::new(&world, SimdLevel::best()).ok()?.render(scene.settings.region(), 0..SAMPLES)).ok()?;
    Some(film.picture())
}
