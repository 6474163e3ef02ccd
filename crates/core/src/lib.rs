//! The heart of Burnish. It reads no file and prints nothing.
//!
//! A [`scene::Scene`] is compiled into a [`World`]. A [`Renderer`] turns a tile of that and a range of samples into
//! sums, on the calling thread, and a [`film::Film`] adds them up.
//!
//! ```
//! use burnish_core::film::Tile;
//! use burnish_core::glam::DVec3;
//! use burnish_core::scene::{Material, Object, Scene, Shape};
//! use burnish_core::{Renderer, SimdLevel, World};
//!
//! let mut scene = Scene::default();
//! (scene.settings.width, scene.settings.height) = (64, 48);
//! scene.objects.push(Object::new(Shape::Sphere { center: DVec3::ZERO, radius: 1.0 }, Material::diffuse(0.5)));
//!
//! let world = World::new(&scene)?;
//! let film = world.film()?;
//! let mut renderer = Renderer::new(&world, SimdLevel::best())?;
//! film.add(&renderer.render(Tile { x: 0, y: 0, width: 64, height: 48 }, 0..16))?;
//! assert_eq!(film.picture().len(), 64 * 48);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Closures and iterator adapters lose their caller's instruction set unless they happen to be inlined.
#![allow(clippy::needless_range_loop)]

mod aabb;
mod batch;
mod bsdf;
mod bvh;
mod camera;
mod compiled;
mod contact;
mod diagnosis;
pub mod film;
mod geometry;
mod guide;
mod interior;
#[cfg(feature = "kernels")]
pub mod kernels;
mod learning;
mod light;
mod material;
mod medium;
mod plan;
mod ray;
mod render_space;
mod sampling;
pub mod scene;
mod shape;
mod shot;
mod simd;
mod splitting;
mod texture;
mod wave;
mod world;

pub use compiled::{BuildError, CompiledScene, Summary};
pub use diagnosis::Diagnosis;
pub use glam;
pub use learning::Training;
pub use scene::{Bounds, color};
pub use simd::{SimdLevel, SimdUnavailable};
pub use world::{LightBatches, LightPaths, Renderer, World};

/// Changes whenever the value of any sample does. Sums from different estimators must not be mixed.
pub const ESTIMATOR: u32 = 3;
