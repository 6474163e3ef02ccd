//! Scenes of blocks, as boxes, meshes and instances, turned so that no coordinate is round.

use std::sync::Arc;

use burnish_core::scene::{Boundary, Finish, Material, Medium, Mesh, Object, Scene, Shape, Viewpoint};
use glam::{DAffine3, DQuat, DVec3, Vec3};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::support::*;

#[derive(Clone, Copy, Debug)]
pub enum Form {
    Box,
    Mesh,
    /// Of a mesh that is too large to be copied.
    Instance,
}

pub const FORMS: [Form; 3] = [Form::Box, Form::Mesh, Form::Instance];

/// The cube from 0 to 1, with each side cut into `steps` by `steps` squares.
pub fn cube(steps: u32) -> Mesh {
    let mut mesh = Mesh::default();
    for (axis, is_high) in (0..3).flat_map(|axis| [(axis, false), (axis, true)]) {
        let [u, v] = if is_high { [1, 2] } else { [2, 1] }.map(|turn| Vec3::AXES[(axis + turn) % 3]);
        for (row, column) in (0..steps).flat_map(|row| (0..steps).map(move |column| (row, column))) {
            let first = mesh.positions.len() as u32;
            for (right, up) in [(0, 0), (1, 0), (1, 1), (0, 1)] {
                let on_side = (u * (column + right) as f32 + v * (row + up) as f32) / steps as f32;
                mesh.positions.push((on_side + Vec3::AXES[axis] * f32::from(is_high)).into());
            }
            mesh.triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
        }
    }
    mesh
}

/// Stretches the unit cube between two corners.
pub fn spanning(min: impl Into<DVec3>, max: impl Into<DVec3>) -> DAffine3 {
    let min = min.into();
    DAffine3::from_scale_rotation_translation(max.into() - min, DQuat::IDENTITY, min)
}

pub fn placed(mesh: impl Into<Arc<Mesh>>, transform: DAffine3, material: Material) -> Object {
    Object { transform, ..Object::new(Shape::Mesh { mesh: mesh.into(), smooth: None }, material) }
}

impl Form {
    pub fn block(self, min: impl Into<DVec3>, max: impl Into<DVec3>, material: Material) -> Vec<Object> {
        let transform = spanning(min, max);
        match self {
            Self::Box => {
                vec![Object { transform, ..Object::new(Shape::Box { min: DVec3::ZERO, max: DVec3::ONE }, material) }]
            }
            Self::Mesh => vec![placed(cube(2), transform, material)],
            Self::Instance => {
                let own = placed(cube(14), transform, material);
                let far_away = Object { transform: spanning([90.0; 3], [90.001; 3]), ..own.clone() };
                vec![own, far_away]
            }
        }
    }

    /// It fills [`FLAT_VIEW`] between two depths.
    pub fn slab(self, low: f64, high: f64, material: Material) -> Vec<Object> {
        self.block([-3.0, -3.0, low], [3.0, 3.0, high], material)
    }
}

pub fn glass(ior: f32) -> Material {
    Finish::Glass { color: 1.0.into(), ior: ior.into(), roughness: 0.0.into() }.into()
}

pub fn ink(absorption: impl Into<Vec3>) -> Option<Boundary> {
    Some(Boundary {
        inside: Some(Arc::new(Medium { absorption: absorption.into(), ..Medium::default() })),
        outside: None,
    })
}

/// A lamp of radiance 1 behind all that [`FLAT_VIEW`] sees.
pub fn backlight() -> Vec<Object> {
    let corner = DVec3::new(-2.0, -2.0, -4.0);
    vec![Object::new(Shape::Quad { corner, u: DVec3::X * 4.0, v: DVec3::Y * 4.0 }, Material::light(1.0))]
}

/// The objects under [`FLAT_VIEW`].
pub fn staged(surroundings: &str, objects: &[Vec<Object>]) -> Scene {
    Scene { objects: objects.concat(), ..Folder::new().scene(&[surroundings, FLAT_VIEW].concat()) }
}

/// The same picture, with the objects and the camera turned and moved together. A seed of 0 leaves them in place.
pub fn turned(mut scene: Scene, seed: u64) -> Scene {
    if seed == 0 {
        return scene;
    }
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut vector = || DVec3::from(random.random::<[f64; 3]>()) * 4.0 - 2.0;
    let motion = DAffine3::from_rotation_translation(DQuat::from_scaled_axis(vector()), vector());
    scene.objects.iter_mut().for_each(|object| object.transform = motion * object.transform);
    let mut camera = scene.camera();
    camera.from = motion.transform_point3(camera.from);
    camera.at = motion.transform_point3(camera.at);
    camera.up = motion.transform_vector3(camera.up);
    Scene { viewpoint: Viewpoint::Camera(camera), ..scene }
}

/// What passes head-on through layers with these indices, with all the reflections between them.
pub fn transmittance(indices: &[f64]) -> f64 {
    let lost_over_passed = |&[a, b]: &[f64; 2]| (a - b) * (a - b) / (4.0 * a * b);
    1.0 / (1.0 + indices.array_windows().map(lost_over_passed).sum::<f64>())
}
