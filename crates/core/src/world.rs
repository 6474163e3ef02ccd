//! A scene, compiled for rendering.

use std::collections::HashSet;
use std::sync::Arc;

use crate::bvh::Bvh;
use crate::camera::{self, Lens};
use crate::diagnosis::{self, Diagnosis};
use crate::film::{Film, FilmTooLarge, Layer, Pass, TileSums};
use crate::geometry::{Bounds, Geometry, Space, object_bounds};
use crate::light::{Distant, Local};
use crate::material::{BOUNDS_MEDIA, Materials, SKY};
use crate::scene::{Camera, Light, Scene, Settings, Shade, Shape};
use crate::{enclosure, roulette};

/// How far from a typical object anything may be, in units of its size. Squares of this fit `f32` with room to spare.
const MOST_EXTENT: f64 = 1e15;
/// References in the tree have room for this many.
const MOST_PRIMITIVES: u64 = 1 << 29;

/// Why a scene cannot be rendered.
#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    #[error("{0} is more than {MOST_EXTENT:e} times as large or as far away as the scene's typical object is wide")]
    TooFar(String),
    #[error("the scene has more than {MOST_PRIMITIVES} triangles and objects, not counting instances")]
    TooManyPrimitives,
    #[error("the scene has more materials than fit: two million, or 0.7 million principled ones")]
    TooManyMaterials,
}

/// What is in a scene.
#[derive(Clone, Debug)]
pub struct Summary {
    pub objects: usize,
    pub spheres: usize,
    pub quads: usize,
    pub boxes: usize,
    /// Distinct meshes, and their triangles.
    pub meshes: usize,
    pub distinct_triangles: u64,
    /// With every use of a mesh counted.
    pub triangles: u64,
    /// Objects that share their geometry with others.
    pub instances: usize,
    pub images: usize,
    /// Glowing primitives and lamps.
    pub local_lights: u64,
    pub bounds: Option<Bounds>,
    /// The scene's own, or the one that frames it.
    pub camera: Camera,
    /// Whether there are both smooth, solid glass and a light without size, which cannot be found through it.
    pub glass_hides_a_light: bool,
    /// Whether there is distant light, but the camera is in a medium that no surface ends.
    pub medium_hides_the_sky: bool,
    /// Why the picture will be black or empty, if it will.
    pub diagnosis: Option<Diagnosis>,
    /// The bytes that each part takes.
    pub memory: [(&'static str, usize); 5],
}

/// A scene with its trees and tables built. Any number of threads may render it at once.
pub struct World {
    pub(crate) settings: Settings,
    pub(crate) space: Space,
    pub(crate) lens: Lens,
    /// The handle of the medium in which the camera's rays start.
    pub(crate) camera_medium: u32,
    pub(crate) geometry: Geometry,
    pub(crate) bvh: Bvh,
    pub(crate) materials: Materials,
    pub(crate) local: Local,
    pub(crate) distant: Distant,
    /// The film's steps for radiance and for its square are 2 to these powers.
    step_exponents: [i32; 2],
    /// Paths with less throughput than this play roulette.
    pub(crate) roulette_below: f32,
    summary: Summary,
}

impl World {
    /// Builds on rayon's current pool. The result does not depend on its size.
    pub fn new(scene: &Scene) -> Result<Self, BuildError> {
        let bounds = object_bounds(&scene.objects);
        let camera = camera::resolve(scene, &bounds);
        let space =
            Space::fitting(&bounds, &camera, f64::from(scene.settings.width) / f64::from(scene.settings.height));
        check_extent(scene, &bounds, &camera, space)?;
        let mut summary = count(scene, &bounds, camera);
        if summary.distinct_triangles + 6 * scene.objects.len() as u64 > MOST_PRIMITIVES {
            return Err(BuildError::TooManyPrimitives);
        }
        let mut materials = Materials::new(space);
        materials.scene_medium = materials.add_medium(scene.medium.as_ref());
        let geometry = Geometry::new(scene, space, &mut materials);
        if materials.is_too_large() {
            return Err(BuildError::TooManyMaterials);
        }
        let (bvh, (local, distant)) =
            rayon::join(|| Bvh::new(&geometry), || (Local::new(&geometry, &materials), Distant::new(scene)));

        let has_point = scene.lights.iter().any(|light| matches!(light, Light::Lamp(lamp) if lamp.radius == 0.0));
        let (images, image_bytes) = materials.textures.images();
        (summary.images, summary.instances, summary.local_lights) = (images, geometry.instances.len() - 1, local.count);
        summary.glass_hides_a_light = materials.has_smooth_solid && (has_point || distant.has_sharp_sun());
        summary.medium_hides_the_sky =
            materials.scene_medium != SKY && !distant.is_black() && !materials.any_has(BOUNDS_MEDIA);
        summary.memory = [
            ("geometry", geometry.bytes()),
            ("BVH", bvh.bytes()),
            ("materials and textures", materials.bytes() + image_bytes),
            ("light tree", local.bytes()),
            ("environment", distant.bytes()),
        ];
        let (settings, lens) =
            (scene.settings.clone(), Lens::new(&summary.camera, &scene.settings, space, summary.bounds));
        let (step_exponents, roulette_below) = ([0; 2], roulette::CAUTIOUS);
        let mut world = Self {
            settings,
            space,
            lens,
            camera_medium: materials.scene_medium,
            geometry,
            bvh,
            materials,
            local,
            distant,
            step_exponents,
            roulette_below,
            summary,
        };
        if scene.medium.is_none() {
            world.camera_medium = enclosure::camera_medium(&world);
        }
        world.step_exponents = world.fitting_step_exponents();
        let pilot = roulette::pilot(&mut world);
        world.roulette_below = roulette::level(&pilot);
        let has_scattered = pilot[0].rays > pilot[0].tile.pixels() as u64 * pilot[0].samples.end;
        if !has_scattered || !diagnosis::is_visible(world.brightest(&pilot[0]), &world.settings) {
            world.summary.diagnosis = diagnosis::diagnose(&mut world, &bounds);
        }
        Ok(world)
    }

    /// Does some work with other settings and another lens.
    pub(crate) fn with_view<T>(&mut self, settings: Settings, lens: Lens, work: impl FnOnce(&mut Self) -> T) -> T {
        let own_settings = std::mem::replace(&mut self.settings, settings);
        let own_lens = std::mem::replace(&mut self.lens, lens);
        let result = work(self);
        self.settings = own_settings;
        self.lens = own_lens;
        result
    }

    /// The largest radiance in any channel of a tile.
    pub(crate) fn brightest(&self, sums: &TileSums) -> f32 {
        let steps = sums.radiance.as_flattened().iter().max().map_or(0.0, |&sum| sum as f64);
        (libm::scalbn(steps, self.step_exponents[0]) / (sums.samples.end - sums.samples.start) as f64) as f32
    }

    /// No coordinate of an object is larger, in render space.
    pub(crate) fn extent(&self) -> f32 {
        let corners = self.summary.bounds.into_iter().flat_map(|bounds| [bounds.min, bounds.max]);
        corners.map(|corner| self.space.point(corner).abs().max_element() as f32).fold(0.0, f32::max)
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// An empty film for this world's sums.
    pub fn film(&self) -> Result<Film, FilmTooLarge> {
        self.film_with(&[])
    }

    /// An empty film with these passes too.
    pub fn film_with(&self, passes: &[Pass]) -> Result<Film, FilmTooLarge> {
        let region = self.settings.region();
        Film::new(region.width, region.height, self.layers(passes))
    }

    pub(crate) fn layers(&self, wanted: &[Pass]) -> Vec<Layer> {
        let layer = |pass| {
            let step_exponent = match pass {
                Pass::Radiance => self.step_exponents[0],
                Pass::Variance => self.step_exponents[1],
                Pass::Alpha | Pass::Albedo | Pass::Normal => -40,
                Pass::Depth | Pass::Id => 0,
            };
            Layer { pass, step_exponent }
        };
        let optional = Pass::OPTIONAL.into_iter().filter(|pass| wanted.contains(pass));
        [Pass::Radiance]
            .into_iter()
            .chain(self.settings.transparent.then_some(Pass::Alpha))
            .chain(optional)
            .map(layer)
            .collect()
    }

    /// A step 40 bits below the dimmest source. A sample may be 95 bits long, so the step rises if need be to leave 23
    /// bits above the brightest source, but never so far as to coarsen the light that fills the scene.
    fn fitting_step_exponents(&self) -> [i32; 2] {
        let local = self.local.level(self.lens.origin).map(|level| (level, level));
        let unsampled = self.materials.emission_range.filter(|_| local.is_none());
        let extent = self.summary.bounds.map_or(0.0, |bounds| bounds.magnitude().max_element() as f32);
        let shading = (self.settings.shade != Shade::Path).then_some((1.0, 1.0 + extent));
        let levels: Vec<_> =
            self.distant.levels().chain(local).chain(unsampled).chain(shading).filter(|&(lit, _)| lit > 0.0).collect();
        let Some(lit) = levels.iter().map(|&(lit, _)| lit).reduce(f32::max) else { return [0; 2] };
        let sources = levels.into_iter().chain(self.materials.emission_range);
        let (dimmest, brightest) =
            sources.fold((lit, lit), |(low, high), source| (low.min(source.0), high.max(source.1)));
        let [lit, dimmest, brightest] = [lit, dimmest, brightest].map(|level| libm::ilogbf(level).clamp(-200, 200));
        let for_squares = (2 * dimmest - 48).max(2 * brightest - 72).min(2 * lit - 20);
        [(dimmest - 40).max(brightest - 72).min(lit - 30).clamp(-126, 126), for_squares.clamp(-300, 300)]
    }
}

fn check_extent(scene: &Scene, objects: &[Bounds], camera: &Camera, space: Space) -> Result<(), BuildError> {
    let too_far = |bounds: Bounds| {
        let in_range = |point| space.point(point).abs().cmplt(glam::DVec3::splat(MOST_EXTENT)).all();
        !in_range(bounds.min) || !in_range(bounds.max)
    };
    let lamp_too_far = |light: &Light| matches!(light, Light::Lamp(lamp) if too_far(Bounds { min: lamp.position - lamp.radius, max: lamp.position + lamp.radius }));
    let culprit = (objects.iter().position(|&bounds| too_far(bounds)).map(|index| format!("object {}", index + 1)))
        .or_else(|| scene.lights.iter().position(lamp_too_far).map(|index| format!("light {}", index + 1)))
        .or_else(|| (!objects.is_empty() && too_far(Bounds::point(camera.from))).then(|| "the camera".into()));
    culprit.map_or(Ok(()), |culprit| Err(BuildError::TooFar(culprit)))
}

/// The part of the summary that the description alone tells.
fn count(scene: &Scene, bounds: &[Bounds], camera: Camera) -> Summary {
    let mut summary = Summary {
        objects: scene.objects.len(),
        spheres: 0,
        quads: 0,
        boxes: 0,
        meshes: 0,
        distinct_triangles: 0,
        triangles: 0,
        instances: 0,
        images: 0,
        local_lights: 0,
        bounds: bounds.iter().copied().reduce(Bounds::union),
        camera,
        glass_hides_a_light: false,
        medium_hides_the_sky: false,
        diagnosis: None,
        memory: Default::default(),
    };
    let mut seen = HashSet::new();
    for object in &scene.objects {
        match &object.shape {
            Shape::Sphere { .. } => summary.spheres += 1,
            Shape::Quad { .. } => summary.quads += 1,
            Shape::Box { .. } => summary.boxes += 1,
            Shape::Mesh { mesh, .. } => {
                summary.triangles += mesh.triangles.len() as u64;
                if seen.insert(Arc::as_ptr(mesh)) {
                    summary.meshes += 1;
                    summary.distinct_triangles += mesh.triangles.len() as u64;
                }
            }
        }
    }
    summary
}
