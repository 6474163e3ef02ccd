//! Textures. The lanes of a block may use different ones: each in turn is evaluated for the lanes that have it.

mod decode;
mod image;
mod noise;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub use image::Texels;

use crate::color::Rgb;
use crate::geometry::Space;
use crate::scene::Texture;
use crate::simd::*;

/// Where a texture is looked up.
#[derive(Clone, Copy)]
pub struct Lookup<S: Simd> {
    pub position: Vec3<S>,
    /// How far rounding may have moved `position` off the surface.
    pub clearance: Float<S>,
    pub u: Float<S>,
    pub v: Float<S>,
    pub vertex_color: Vec3<S>,
}

/// From render space to the cells of a solid texture.
struct Grid {
    scale: f32,
    offset: glam::Vec3,
}

impl Grid {
    fn new(space: Space, size: f64) -> Self {
        let offset = (space.origin / size).rem_euclid(glam::DVec3::splat(noise::PERIOD.into()));
        Self { scale: (1.0 / (space.scale * size)) as f32, offset: offset.as_vec3() }
    }

    #[inline(always)]
    fn place<S: Simd>(&self, position: Vec3<S>) -> Vec3<S> {
        position.fma(float(position.simd, self.scale), Vec3::splat(position.simd, self.offset.to_array()))
    }
}

enum Compiled {
    Image(Texels, glam::Affine2),
    Checker(Grid, [Rgb; 2]),
    Noise(Grid, [Rgb; 2], u32),
    VertexColors,
}

pub struct Textures {
    /// The first has the number 1.
    textures: Vec<Compiled>,
    /// By number: how many steps of a bump map's differences fit in a unit of u, of v, and of render space.
    resolutions: Vec<[f32; 4]>,
    /// Numbers by the address of the description, which is only meaningful while the scene is compiled.
    known: HashMap<usize, u32>,
    space: Space,
}

impl Textures {
    pub fn new(space: Space) -> Self {
        Self { textures: Vec::new(), resolutions: vec![[0.0; 4]], known: HashMap::new(), space }
    }

    /// Returns the texture's number.
    pub fn add(&mut self, texture: &Arc<Texture>) -> u32 {
        *self.known.entry(Arc::as_ptr(texture).addr()).or_insert_with(|| {
            let (compiled, resolution) = match **texture {
                Texture::Image(ref own) => {
                    let size = glam::Vec2::new(own.image.width as f32, own.image.height as f32) * 2.0;
                    let (along_u, along_v) = (own.transform.matrix2.x_axis * size, own.transform.matrix2.y_axis * size);
                    (Compiled::Image(Texels::new(own), own.transform), [along_u.length(), along_v.length(), 0.0, 0.0])
                }
                Texture::Checker { even, odd, size } => {
                    let grid = Grid::new(self.space, size);
                    let resolution = [0.0, 0.0, grid.scale * 64.0, 0.0];
                    (Compiled::Checker(grid, [even, odd]), resolution)
                }
                Texture::Noise { low, high, size, octaves } => {
                    let grid = Grid::new(self.space, size);
                    let resolution = [0.0, 0.0, libm::scalbnf(grid.scale * 8.0, octaves.cast_signed()), 0.0];
                    (Compiled::Noise(grid, [low, high], octaves), resolution)
                }
                Texture::VertexColors => (Compiled::VertexColors, [0.0; 4]),
            };
            self.textures.push(compiled);
            self.resolutions.push(resolution);
            self.textures.len() as u32
        })
    }

    /// White outside `wanted`.
    #[inline(always)]
    pub fn evaluate<S: Simd>(&self, number: Uint<S>, at: &Lookup<S>, wanted: Mask<S>) -> Vec3<S> {
        if wanted.any_true() {
            outlined!(number.simd, self.evaluate_each(number, at, wanted))
        } else {
            Vec3::one(number.simd)
        }
    }

    #[inline(always)]
    fn evaluate_each<S: Simd>(&self, number: Uint<S>, at: &Lookup<S>, mut wanted: Mask<S>) -> Vec3<S> {
        let simd = number.simd;
        let mut values = Vec3::one(simd);
        while let Some(lane) = set_bits(wanted.to_bitmask()).next() {
            let sharing = wanted & number.simd_eq(number[lane]);
            let value = match &self.textures[number[lane] as usize - 1] {
                Compiled::Image(texels, transform) => {
                    let [ux, uy, vx, vy, x, y] = transform.to_cols_array();
                    let (u, v) = (at.u.fma(ux, at.v.fma(vx, x)), at.u.fma(uy, at.v.fma(vy, y)));
                    texels.sample(u, 1.0 - v, sharing)
                }
                Compiled::Checker(grid, [even, odd]) => {
                    // A surface that lies on a boundary between cells must not flicker between them.
                    let cell = grid.place(at.position) + Vec3::grey(at.clearance * grid.scale);
                    let half = (cell.x.floor() + cell.y.floor() + cell.z.floor()) * 0.5;
                    Vec3::select(
                        half.simd_eq(half.floor()),
                        Vec3::splat(simd, even.to_array()),
                        Vec3::splat(simd, odd.to_array()),
                    )
                }
                Compiled::Noise(grid, [low, high], octaves) => {
                    let share = noise::fractal(grid.place(at.position), *octaves);
                    Vec3::splat(simd, low.to_array()).lerp(Vec3::splat(simd, high.to_array()), share)
                }
                Compiled::VertexColors => at.vertex_color,
            };
            values = Vec3::select(sharing, value, values);
            wanted &= !sharing;
        }
        values
    }

    /// A distance over which a texture changes little, along a way on which u and v grow at these rates.
    #[inline(always)]
    pub fn step<S: Simd>(&self, number: Uint<S>, u_rate: Float<S>, v_rate: Float<S>) -> Float<S> {
        let [per_u, per_v, per_length, _] = gather_rows(&self.resolutions, number);
        1.0 / Vec3::new(per_u * u_rate, per_v * v_rate, per_length).abs().largest().at_least(1e-10)
    }

    /// The number of distinct images, and their size.
    pub fn images(&self) -> (usize, usize) {
        let mut seen = HashSet::new();
        let images = self.textures.iter().filter_map(|texture| match texture {
            Compiled::Image(texels, _) => seen.insert(Arc::as_ptr(&texels.image)).then(|| texels.image.bytes()),
            _ => None,
        });
        images.fold((0, 0), |(count, total), bytes| (count + 1, total + bytes))
    }
}
