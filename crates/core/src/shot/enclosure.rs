//! Finds what the camera stands in.

use crate::camera::CompiledCamera;
use crate::compiled::CompiledScene;
use crate::interior::{Interior, interior_around};
use crate::ray::Ray;
use crate::sampling::{Decision, Sampler, warp};
use crate::scene::Settings;
use crate::simd::*;

pub fn camera_interior(scene: &CompiledScene, camera: &CompiledCamera, settings: &Settings) -> Interior {
    struct Survey<'a>(&'a CompiledScene, &'a CompiledCamera, &'a Settings);
    impl Kernel for Survey<'_> {
        type Output = Interior;

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> Interior {
            let Self(scene, camera, settings) = self;
            interior_around(scene, &rays_around_camera(simd, camera, settings), scene.own_medium)
        }
    }
    SimdLevel::best().run(Survey(scene, camera, settings))
}

/// Rays that go all ways from where the camera's rays start.
#[inline(always)]
pub fn rays_around_camera<S: Simd>(simd: S, camera: &CompiledCamera, settings: &Settings) -> Ray<S> {
    let [u, v, across, down] = Sampler::new(uint(simd, 0), lane_numbers(simd)).draw(Decision::Camera, uint(simd, 0));
    let seen = camera.central_ray(across * settings.width as f32, down * settings.height as f32);
    Ray { origin: seen.origin, direction: warp::sphere(u, v) }
}
