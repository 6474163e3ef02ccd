//! Textures. The lanes of a block may use different ones: each in turn is evaluated for the lanes that have it.

mod decode;
mod image;
mod mapping;
mod noise;
mod udim;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub use image::Texels;
use mapping::{Frame, Projector};
use udim::UdimTiles;

use crate::color::Rgb;
use crate::geometry::Space;
use crate::scene::{Curve, Input, Pixels, Texture};
use crate::simd::math::{atan2, pow};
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
    pub vertex_alpha: Float<S>,
    pub more_uvs: [Float<S>; 4],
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
    Udim(Box<UdimTiles>, glam::Affine2),
    Checker(Grid, [Rgb; 2]),
    Noise(Grid, [Rgb; 2], u32),
    VertexColors,
    VertexAlpha,
    Squares(glam::Affine2),
    Cubes(Frame),
    Mix([Part; 3]),
    Curved(Part, Curve),
    Mapped(Part, Projector),
}

/// An input of a texture: its factor, and the number of its own texture or 0.
#[derive(Clone, Copy)]
struct Part(Rgb, u32);

#[inline(always)]
fn transformed<S: Simd>(transform: &glam::Affine2, at: &Lookup<S>) -> (Float<S>, Float<S>) {
    let [ux, uy, vx, vy, x, y] = transform.to_cols_array();
    (at.u.fma(ux, at.v.fma(vx, x)), at.u.fma(uy, at.v.fma(vy, y)))
}

/// Whether the whole parts of the coordinates add up to an even number.
#[inline(always)]
fn is_even<S: Simd>(cell: Vec3<S>) -> Mask<S> {
    let half = (cell.x.floor() + cell.y.floor() + cell.z.floor()) * 0.5;
    half.simd_eq(half.floor())
}

#[inline(always)]
fn curved<S: Simd>(value: Vec3<S>, curve: Curve) -> Vec3<S> {
    let mut channels = [value.x, value.y, value.z];
    for channel in &mut channels {
        *channel = match curve {
            Curve::Step(edge) => float(value.simd, 1.0).only(channel.simd_ge(edge)),
            Curve::Power(exponent) => pow(*channel, exponent),
            Curve::Angle(offset) => {
                return Vec3::grey(atan2(value.y - 0.5, value.x - 0.5).fma(1f32.to_degrees(), offset));
            }
        };
    }
    Vec3::from_columns(&channels)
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
        if let Some(&number) = self.known.get(&Arc::as_ptr(texture).addr()) {
            return number;
        }
        let mut part =
            |input: &Input| Part(input.factor, input.texture.as_ref().map_or(0, |texture| self.add(texture)));
        let parts: Vec<Part> = texture.inputs().into_iter().map(&mut part).collect();
        let finest =
            parts.iter().fold(glam::Vec4::ZERO, |finest, part| finest.max(self.resolutions[part.1 as usize].into()));
        let (compiled, resolution) = match **texture {
            Texture::Image(ref own) => {
                let size = glam::Vec2::new(own.image.width as f32, own.image.height as f32) * 2.0;
                let (along_u, along_v) = (own.transform.matrix2.x_axis * size, own.transform.matrix2.y_axis * size);
                let compiled = match &own.image.pixels {
                    Pixels::Udim(tiles) => Compiled::Udim(Box::new(UdimTiles::new(own, tiles)), own.transform),
                    _ => Compiled::Image(Texels::new(own), own.transform),
                };
                (compiled, [along_u.length(), along_v.length(), 0.0, 0.0])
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
            Texture::VertexAlpha => (Compiled::VertexAlpha, [0.0; 4]),
            Texture::Squares(transform) => {
                let [per_u, per_v] =
                    [transform.matrix2.x_axis, transform.matrix2.y_axis].map(|axis| axis.length() * 64.0);
                (Compiled::Squares(transform), [per_u, per_v, 0.0, 0.0])
            }
            Texture::Cubes(transform) => {
                let frame = Frame::new(transform, self.space);
                (Compiled::Cubes(frame), [0.0, 0.0, frame.scale() * 64.0, 0.0])
            }
            Texture::Mix { .. } => (Compiled::Mix([parts[0], parts[1], parts[2]]), finest.into()),
            Texture::Curved(_, curve) => (Compiled::Curved(parts[0], curve), finest.into()),
            Texture::Mapped(_, mapping) => {
                let projector = Projector::new(mapping, self.space);
                (
                    Compiled::Mapped(parts[0], projector),
                    [0.0, 0.0, finest.z.max(finest.x.max(finest.y) * projector.scale()), 0.0],
                )
            }
        };
        self.textures.push(compiled);
        self.resolutions.push(resolution);
        self.known.insert(Arc::as_ptr(texture).addr(), self.textures.len() as u32);
        self.textures.len() as u32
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
                    let (u, v) = transformed(transform, at);
                    texels.sample(u, 1.0 - v, sharing)
                }
                Compiled::Udim(tiles, transform) => {
                    let (u, v) = transformed(transform, at);
                    outlined!(simd, tiles.sample(u, v, sharing))
                }
                Compiled::Checker(grid, [even, odd]) => {
                    // A surface that lies on a boundary between cells must not flicker between them.
                    let cell = grid.place(at.position) + Vec3::grey(at.clearance * grid.scale);
                    Vec3::select(is_even(cell), Vec3::splat(simd, even.to_array()), Vec3::splat(simd, odd.to_array()))
                }
                Compiled::Noise(grid, [low, high], octaves) => {
                    let share = noise::fractal(grid.place(at.position), *octaves);
                    Vec3::splat(simd, low.to_array()).lerp(Vec3::splat(simd, high.to_array()), share)
                }
                Compiled::VertexColors => at.vertex_color,
                Compiled::VertexAlpha => Vec3::grey(at.vertex_alpha),
                Compiled::Squares(transform) => {
                    let (u, v) = transformed(transform, at);
                    Vec3::one(simd).only(!is_even(Vec3::new(u, v, float(simd, 0.0))))
                }
                Compiled::Cubes(frame) => {
                    Vec3::one(simd).only(!is_even(frame.place(at.position) + Vec3::grey(at.clearance * frame.scale())))
                }
                &Compiled::Mix([first, second, amount]) => {
                    let first = self.part(first, at, sharing);
                    first + (self.part(second, at, sharing) - first) * self.part(amount, at, sharing)
                }
                &Compiled::Curved(part, curve) => curved(self.part(part, at, sharing), curve),
                Compiled::Mapped(part, projector) => {
                    let (u, v) = projector.project(at);
                    self.part(*part, &Lookup { u, v, ..*at }, sharing)
                }
            };
            values = Vec3::select(sharing, value, values);
            wanted &= !sharing;
        }
        values
    }

    #[inline(always)]
    fn part<S: Simd>(&self, Part(factor, number): Part, at: &Lookup<S>, wanted: Mask<S>) -> Vec3<S> {
        let (simd, factor) = (at.u.simd, Vec3::splat(at.u.simd, factor.to_array()));
        if number == 0 { factor } else { factor * self.evaluate(uint(simd, number), at, wanted) }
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
        let texels = self.textures.iter().flat_map(|texture| match texture {
            Compiled::Image(texels, _) => std::slice::from_ref(texels),
            Compiled::Udim(udim, _) => &udim.tiles,
            _ => &[],
        });
        let images = texels.map(|texels| &texels.image).filter(|image| seen.insert(Arc::as_ptr(image)));
        images.fold((0, 0), |(count, total), image| (count + 1, total + image.bytes()))
    }
}
