//! A scene with its trees, tables and lights built.

mod summary;

pub use summary::Summary;

use crate::aabb::Aabb;
use crate::bvh::{Bvh, MAX_PRIMITIVES};
use crate::contact::ContactFinder;
use crate::geometry::Geometry;
use crate::light::{Aim, DistantLights, Emitter, LightHierarchy, LocalLights};
use crate::material::{MaterialCompiler, Materials, RareFlags};
use crate::medium::{Media, MediumId};
use crate::render_space::RenderSpace;
use crate::scene::{Bounds, Camera, InvalidScene, Light, Scene, object_bounds};

/// How far from a typical object anything may be, in units of its size. Squares of this fit `f32` with room to spare.
const MOST_EXTENT: f64 = 1e15;

/// Why a scene cannot be rendered.
#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    #[error(transparent)]
    Invalid(#[from] InvalidScene),
    #[error("{0} is more than {MOST_EXTENT:e} times as large or as far away as the scene's typical object is wide")]
    TooFar(String),
    #[error("the scene has more than {MAX_PRIMITIVES} triangles and objects, not counting instances")]
    TooManyPrimitives,
    #[error("the scene has more materials than fit: two million, or 0.7 million principled ones")]
    TooManyMaterials,
}

/// All of a scene that does not depend on the camera. Any number of shots may share it.
pub struct CompiledScene {
    pub(crate) space: RenderSpace,
    pub(crate) geometry: Geometry,
    pub(crate) bvh: Bvh,
    pub(crate) materials: Materials,
    pub(crate) media: Media,
    /// That of [`Scene::medium`], if the description has one. It may have no end.
    pub(crate) own_medium: Option<MediumId>,
    pub(crate) light_hierarchy: LightHierarchy,
    pub(crate) distant_lights: DistantLights,
    pub(crate) object_bounds: Vec<Bounds>,
    summary: Summary,
}

impl CompiledScene {
    /// Builds on rayon's current pool. The result does not depend on its size. Precision is best around what the scene's own
    /// viewpoint sees.
    pub fn new(scene: &Scene) -> Result<Self, BuildError> {
        scene.validate()?;
        let object_bounds = object_bounds(&scene.objects);
        let camera = scene.camera_among(&object_bounds);
        let space = RenderSpace::fitting(&object_bounds, &camera, scene.settings.aspect_ratio());
        check_extent(scene, &object_bounds, space)?;
        let summary = summary::count(scene, &object_bounds, camera);
        if summary.distinct_triangles + 6 * scene.objects.len() as u64 > MAX_PRIMITIVES {
            return Err(BuildError::TooManyPrimitives);
        }

        let mut compiler = MaterialCompiler::new(space, scene.medium.as_ref());
        let mut geometry = Geometry::new(scene, &object_bounds, space, &mut compiler);
        let MaterialCompiler { materials, media, own_medium, .. } = compiler;
        if materials.is_too_large() {
            return Err(BuildError::TooManyMaterials);
        }
        let (bvh, (light_hierarchy, distant_lights)) = rayon::join(
            || Bvh::new(&geometry),
            || (LightHierarchy::new(&geometry, &materials), DistantLights::new(scene)),
        );
        geometry.contacts = ContactFinder { geometry: &geometry, bvh: &bvh, materials: &materials }.find();
        let mut compiled = Self {
            space,
            geometry,
            bvh,
            materials,
            media,
            own_medium,
            light_hierarchy,
            distant_lights,
            object_bounds,
            summary,
        };
        compiled.complete_summary();
        Ok(compiled)
    }

    fn complete_summary(&mut self) {
        let Self { geometry, bvh, materials, light_hierarchy, distant_lights, summary, .. } = self;
        let (images, image_bytes) = materials.textures.images();
        summary.images = images;
        summary.instances = geometry.instances.len() - 1;
        summary.local_lights = light_hierarchy.count;
        summary.medium_hides_the_sky = self.own_medium.is_some_and(|medium| medium != MediumId::CLEAR)
            && !distant_lights.is_black()
            && !materials.any_has_rare(RareFlags::BOUNDS_MEDIA);
        summary.memory = [
            ("geometry", geometry.bytes()),
            ("BVH", bvh.bytes()),
            ("materials and textures", materials.bytes() + image_bytes),
            ("light tree", light_hierarchy.bytes()),
            ("environment", distant_lights.bytes()),
        ];
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    #[inline(always)]
    pub(crate) fn local_lights(&self) -> LocalLights<'_> {
        LocalLights { hierarchy: &self.light_hierarchy, geometry: &self.geometry, materials: &self.materials }
    }

    #[inline(always)]
    pub(crate) fn emitter<'a>(&'a self, aim: &'a Aim) -> Emitter<'a> {
        Emitter { local: self.local_lights(), distant: &self.distant_lights, aim }
    }

    /// Around all objects, in render space.
    pub(crate) fn bounds(&self) -> Option<Aabb> {
        let Bounds { min, max } = self.summary.bounds?;
        Some(Aabb::new(self.space.point(min).as_vec3a(), self.space.point(max).as_vec3a()))
    }

    /// Whether a path must keep track of what it is in.
    pub(crate) fn has_interiors(&self) -> bool {
        self.geometry.has_shells() || !self.media.is_empty() && self.materials.any_has_rare(RareFlags::HAS_SIDES)
    }

    /// No coordinate of an object is larger, in render space.
    pub(crate) fn extent(&self) -> f32 {
        let corners = self.summary.bounds.into_iter().flat_map(|bounds| [bounds.min, bounds.max]);
        corners.map(|corner| self.space.point(corner).abs().max_element() as f32).fold(0.0, f32::max)
    }

    pub(crate) fn check_camera(&self, camera: &Camera) -> Result<(), BuildError> {
        camera.validate()?;
        if !self.object_bounds.is_empty() && is_too_far(Bounds::point(camera.from), self.space) {
            return Err(BuildError::TooFar("the camera".into()));
        }
        Ok(())
    }
}

fn is_too_far(bounds: Bounds, space: RenderSpace) -> bool {
    let in_range = |point| space.point(point).abs().cmplt(glam::DVec3::splat(MOST_EXTENT)).all();
    !in_range(bounds.min) || !in_range(bounds.max)
}

fn check_extent(scene: &Scene, objects: &[Bounds], space: RenderSpace) -> Result<(), BuildError> {
    if let Some(index) = objects.iter().position(|&bounds| is_too_far(bounds, space)) {
        return Err(BuildError::TooFar(format!("object {}", index + 1)));
    }
    let lamp_is_too_far = |light: &Light| {
        let Light::Lamp(lamp) = light else { return false };
        is_too_far(Bounds { min: lamp.position - lamp.radius, max: lamp.position + lamp.radius }, space)
    };
    match scene.lights.iter().position(lamp_is_too_far) {
        Some(index) => Err(BuildError::TooFar(format!("light {}", index + 1))),
        None => Ok(()),
    }
}
