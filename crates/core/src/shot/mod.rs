//! One picture of a compiled scene.

mod enclosure;

pub use enclosure::rays_around_camera;

use crate::camera::CompiledCamera;
use crate::compiled::{BuildError, CompiledScene};
use crate::film::{Layer, Pass, TileSums};
use crate::interior::Interior;
use crate::scene::{Camera, Filter, Settings, Shade};

/// The camera and the settings of one picture, and what follows from where the camera stands.
#[derive(Clone)]
pub struct Shot {
    pub settings: Settings,
    /// The camera as it was described.
    pub view: Camera,
    pub camera: CompiledCamera,
    /// What the camera's rays start in.
    pub interior: Interior,
    steps: Steps,
}

/// The film counts radiance, and its square, in steps of 2 to these powers.
#[derive(Clone, Copy, Default)]
struct Steps {
    radiance: i32,
    square: i32,
}

impl Shot {
    pub fn new(scene: &CompiledScene, view: &Camera, settings: &Settings) -> Result<Self, BuildError> {
        settings.validate()?;
        scene.check_camera(view)?;
        let camera = CompiledCamera::new(view, settings, scene.space, scene.summary().bounds);
        let interior = enclosure::camera_interior(scene, &camera, settings);
        let steps = Steps::fitting(scene, &camera, settings.shade);
        Ok(Self { settings: settings.clone(), view: view.clone(), camera, interior, steps })
    }

    /// The whole frame of a `view` that stands where this shot's does, squeezed into a square of few pixels.
    pub fn thumbnail(&self, scene: &CompiledScene, view: &Camera, side: u32) -> Self {
        let settings = Settings {
            width: side,
            height: side,
            crop: None,
            seed: 0,
            filter: Filter::Box,
            filter_radius: None,
            clamp: None,
            ..self.settings
        };
        let squeezed = Camera { pixel_aspect: view.pixel_aspect * self.settings.aspect_ratio(), ..view.clone() };
        let camera = CompiledCamera::new(&squeezed, &settings, scene.space, scene.summary().bounds);
        Self { settings, camera, ..self.clone() }
    }

    /// A few pixels of the real size from all over the frame, with nothing that would hide their light or their noise.
    pub fn sparse(&self, [width, height]: [u32; 2], seed: u64, most_bounces: u32) -> Self {
        let max_bounces = self.settings.max_bounces.min(most_bounces);
        let settings =
            Settings { width, height, seed, crop: None, max_bounces, transparent: false, clamp: None, ..self.settings };
        Self { settings, camera: self.camera.sparse([width, height]), ..self.clone() }
    }

    /// The film counts radiance in steps of this.
    pub fn radiance_step(&self) -> f64 {
        libm::scalbn(1.0, self.steps.radiance)
    }

    /// The layers of a film that has the `wanted` passes.
    pub fn layers(&self, wanted: &[Pass]) -> Vec<Layer> {
        let layer = |pass| {
            let step_exponent = match pass {
                Pass::Radiance => self.steps.radiance,
                Pass::Variance => self.steps.square,
                Pass::Alpha | Pass::Albedo | Pass::Normal => -40,
                Pass::Depth | Pass::Id => 0,
            };
            Layer { pass, step_exponent }
        };
        let alpha = self.settings.transparent.then_some(Pass::Alpha);
        let optional = Pass::OPTIONAL.into_iter().filter(|pass| wanted.contains(pass));
        [Pass::Radiance].into_iter().chain(alpha).chain(optional).map(layer).collect()
    }

    /// The largest radiance in any channel of a tile.
    pub fn brightest(&self, sums: &TileSums) -> f32 {
        let steps = sums.radiance.as_flattened().iter().max().map_or(0.0, |&sum| sum as f64);
        (libm::scalbn(steps, self.steps.radiance) / (sums.samples.end - sums.samples.start) as f64) as f32
    }
}

impl Steps {
    /// The step is 40 bits below the dimmest source. A sample may be 95 bits long, so the step rises if need be to leave 23
    /// bits above the brightest source, but never so far as to coarsen the light that fills the scene.
    fn fitting(scene: &CompiledScene, camera: &CompiledCamera, shade: Shade) -> Self {
        // Each source has two levels: the radiance that it gives a white surface, and its own.
        let local = scene.light_hierarchy.irradiance_near(camera.origin).map(|level| (level, level));
        let unsampled = scene.materials.emission_range.filter(|_| local.is_none());
        let extent = scene.summary().bounds.map_or(0.0, |bounds| bounds.magnitude().max_element() as f32);
        let false_colors = (shade != Shade::Path).then_some((1.0, 1.0 + extent));
        let levels = scene.distant_lights.levels().chain(local).chain(unsampled).chain(false_colors);
        let levels: Vec<_> = levels.filter(|&(lit, _)| lit > 0.0).collect();
        let Some(lit) = levels.iter().map(|&(lit, _)| lit).reduce(f32::max) else { return Self::default() };

        let sources = levels.into_iter().chain(scene.materials.emission_range);
        let (dimmest, brightest) =
            sources.fold((lit, lit), |(low, high), source| (low.min(source.0), high.max(source.1)));
        let [lit, dimmest, brightest] = [lit, dimmest, brightest].map(|level| libm::ilogbf(level).clamp(-200, 200));
        Self {
            radiance: (dimmest - 40).max(brightest - 72).min(lit - 30).clamp(-126, 126),
            square: (2 * dimmest - 48).max(2 * brightest - 72).min(2 * lit - 20).clamp(-300, 300),
        }
    }
}
