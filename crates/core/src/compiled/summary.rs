//! Counts what is in a scene.

use std::collections::HashSet;
use std::sync::Arc;

use crate::scene::{Bounds, Camera, Scene, Shape};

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
    /// Whether there is distant light, but the camera is in a medium that no surface ends.
    pub medium_hides_the_sky: bool,
    /// The bytes that each part takes.
    pub memory: [(&'static str, usize); 5],
}

/// The part of the summary that the description alone tells.
pub fn count(scene: &Scene, bounds: &[Bounds], camera: Camera) -> Summary {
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
        medium_hides_the_sky: false,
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
