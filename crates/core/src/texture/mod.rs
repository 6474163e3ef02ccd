//! Textures. The lanes of a block may use different ones: each in turn is evaluated for the lanes that have it.

mod decode;
mod image;
mod mapping;
mod noise;
mod udim;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
pub use image::Texels;
use mapping::{Projector, TextureSpace};
use udim::UdimTiles;

use crate::color::Rgb;
use crate::render_space::RenderSpace;
use crate::scene::{Curve, Input, Pixels, Texture};
use crate::simd::math::{atan2, pow};
use crate::simd::*;

/// Where a texture is looked up.
#[derive(Clone, Copy)]
pub struct TexturePoint<S: Simd> {
    pub position: Vec3<S>,
    /// How far rounding may have moved `position` off the surface.
    pub clearance: Float<S>,
    pub u: Float<S>,
    pub v: Float<S>,
    pub vertex_color: Color<S>,
    pub vertex_alpha: Float<S>,
    pub more_uvs: [Float<S>; 4],
}

/// From render space to the cells of a solid texture.
struct Grid {
    scale: f32,
    offset: glam::Vec3,
}

impl Grid {
    fn new(space: RenderSpace, size: f64) -> Self {
        let offset = (space.origin / size).rem_euclid(glam::DVec3::splat(noise::PERIOD.into()));
        Self { scale: (1.0 / (space.scale * size)) as f32, offset: offset.as_vec3() }
    }

    #[inline(always)]
    fn place<S: Simd>(&self, position: Vec3<S>) -> Vec3<S> {
        position.fma(float(position.simd, self.scale), Vec3::splat(position.simd, self.offset))
    }
}

enum CompiledTexture {
    Image(Texels, glam::Affine2),
    Udim(Box<UdimTiles>, glam::Affine2),
    Checker(Grid, [Rgb; 2]),
    Noise(Grid, [Rgb; 2], u32),
    VertexColors,
    VertexAlpha,
    Squares(glam::Affine2),
    Cubes(TextureSpace),
    Mix([CompiledInput; 3]),
    Curved(CompiledInput, Curve),
    Mapped(CompiledInput, Projector),
}

/// A factor, times a texture if there is one.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct CompiledInput {
    pub factor: [f32; 3],
    pub texture: TextureId,
}

/// A place in [`Textures`], from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct TextureId(u32);

impl TextureId {
    pub const NONE: Self = Self(0);
}

/// A [`TextureId`] in each lane.
#[derive(Clone, Copy)]
pub struct TextureIds<S: Simd>(pub Uint<S>);

impl<S: Simd> TextureIds<S> {
    /// The lanes that have a texture.
    #[inline(always)]
    pub fn exist(self) -> Mask<S> {
        self.0.simd_ne(TextureId::NONE.0)
    }
}

#[inline(always)]
fn transformed<S: Simd>(transform: &glam::Affine2, at: &TexturePoint<S>) -> (Float<S>, Float<S>) {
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
fn diagonal<S: Simd>(length: Float<S>) -> Vec3<S> {
    Vec3::new(length, length, length)
}

#[inline(always)]
fn curved<S: Simd>(value: Color<S>, curve: Curve) -> Color<S> {
    let mut channels = value.to_columns();
    for channel in &mut channels {
        *channel = match curve {
            Curve::Step(edge) => float(value.simd, 1.0).only(channel.simd_ge(edge)),
            Curve::Power(exponent) => pow(*channel, exponent),
            Curve::Angle(offset) => {
                return Color::grey(atan2(value.g - 0.5, value.r - 0.5).fma(1f32.to_degrees(), offset));
            }
        };
    }
    Color::from_columns(&channels, 0)
}

pub struct Textures {
    /// The first has the number 1.
    textures: Vec<CompiledTexture>,
    /// By number: how many steps of a bump map's differences fit in a unit of u, of v, and of render space.
    resolutions: Vec<[f32; 4]>,
    /// Numbers by the address of the description, which is only meaningful while the scene is compiled.
    known: HashMap<usize, TextureId>,
    space: RenderSpace,
}

impl Textures {
    pub fn new(space: RenderSpace) -> Self {
        Self { textures: Vec::new(), resolutions: vec![[0.0; 4]], known: HashMap::new(), space }
    }

    pub fn compile(&mut self, input: &Input) -> CompiledInput {
        let texture = input.texture.as_ref().map_or(TextureId::NONE, |texture| self.add(texture));
        CompiledInput { factor: input.factor.into(), texture }
    }

    fn add(&mut self, texture: &Arc<Texture>) -> TextureId {
        if let Some(&number) = self.known.get(&Arc::as_ptr(texture).addr()) {
            return number;
        }
        let parts: Vec<CompiledInput> = texture.inputs().into_iter().map(|input| self.compile(input)).collect();
        let finest = parts
            .iter()
            .fold(glam::Vec4::ZERO, |finest, part| finest.max(self.resolutions[part.texture.0 as usize].into()));
        let (compiled, resolution) = match **texture {
            Texture::Image(ref own) => {
                let size = glam::Vec2::new(own.image.width as f32, own.image.height as f32) * 2.0;
                let (per_u, per_v) = (own.transform.matrix2.x_axis * size, own.transform.matrix2.y_axis * size);
                let compiled = match &own.image.pixels {
                    Pixels::Udim(tiles) => CompiledTexture::Udim(Box::new(UdimTiles::new(own, tiles)), own.transform),
                    _ => CompiledTexture::Image(Texels::new(own), own.transform),
                };
                (compiled, [per_u.length(), per_v.length(), 0.0, 0.0])
            }
            Texture::Checker { even, odd, size } => {
                let grid = Grid::new(self.space, size);
                let resolution = [0.0, 0.0, grid.scale * 64.0, 0.0];
                (CompiledTexture::Checker(grid, [even, odd]), resolution)
            }
            Texture::Noise { low, high, size, octaves } => {
                let grid = Grid::new(self.space, size);
                let resolution = [0.0, 0.0, libm::scalbnf(grid.scale * 8.0, octaves.cast_signed()), 0.0];
                (CompiledTexture::Noise(grid, [low, high], octaves), resolution)
            }
            Texture::VertexColors => (CompiledTexture::VertexColors, [0.0; 4]),
            Texture::VertexAlpha => (CompiledTexture::VertexAlpha, [0.0; 4]),
            Texture::Squares(transform) => {
                let [per_u, per_v] =
                    [transform.matrix2.x_axis, transform.matrix2.y_axis].map(|axis| axis.length() * 64.0);
                (CompiledTexture::Squares(transform), [per_u, per_v, 0.0, 0.0])
            }
            Texture::Cubes(transform) => {
                let frame = TextureSpace::new(transform, self.space);
                (CompiledTexture::Cubes(frame), [0.0, 0.0, frame.scale() * 64.0, 0.0])
            }
            Texture::Mix { .. } => (CompiledTexture::Mix([parts[0], parts[1], parts[2]]), finest.into()),
            Texture::Curved(_, curve) => (CompiledTexture::Curved(parts[0], curve), finest.into()),
            Texture::Mapped(_, mapping) => {
                let projector = Projector::new(mapping, self.space);
                (
                    CompiledTexture::Mapped(parts[0], projector),
                    [0.0, 0.0, finest.z.max(finest.x.max(finest.y) * projector.scale()), 0.0],
                )
            }
        };
        self.textures.push(compiled);
        self.resolutions.push(resolution);
        let id = TextureId(self.textures.len() as u32);
        self.known.insert(Arc::as_ptr(texture).addr(), id);
        id
    }

    /// White outside `wanted`, which must have only lanes with a texture.
    #[inline(always)]
    pub fn evaluate<S: Simd>(
        &self,
        TextureIds(number): TextureIds<S>,
        at: &TexturePoint<S>,
        wanted: Mask<S>,
    ) -> Color<S> {
        if wanted.any_true() {
            outlined!(number.simd, self.evaluate_each(number, at, wanted))
        } else {
            Color::white(number.simd)
        }
    }

    #[inline(always)]
    fn evaluate_each<S: Simd>(&self, number: Uint<S>, at: &TexturePoint<S>, mut wanted: Mask<S>) -> Color<S> {
        let simd = number.simd;
        let mut values = Color::white(simd);
        while let Some(lane) = set_bits(wanted.to_bitmask()).next() {
            let same_texture = wanted & number.simd_eq(number[lane]);
            let value = match &self.textures[number[lane] as usize - 1] {
                CompiledTexture::Image(texels, transform) => {
                    let (u, v) = transformed(transform, at);
                    texels.sample(u, 1.0 - v, same_texture)
                }
                CompiledTexture::Udim(tiles, transform) => {
                    let (u, v) = transformed(transform, at);
                    outlined!(simd, tiles.sample(u, v, same_texture))
                }
                CompiledTexture::Checker(grid, [even, odd]) => {
                    // A surface that lies on a boundary between cells must not flicker between them.
                    let cell = grid.place(at.position) + diagonal(at.clearance * grid.scale);
                    Color::select(is_even(cell), Color::splat(simd, *even), Color::splat(simd, *odd))
                }
                CompiledTexture::Noise(grid, [low, high], octaves) => {
                    let t = noise::fractal(grid.place(at.position), *octaves);
                    Color::splat(simd, *low).lerp(Color::splat(simd, *high), t)
                }
                CompiledTexture::VertexColors => at.vertex_color,
                CompiledTexture::VertexAlpha => Color::grey(at.vertex_alpha),
                CompiledTexture::Squares(transform) => {
                    let (u, v) = transformed(transform, at);
                    Color::white(simd).only(!is_even(Vec3::new(u, v, float(simd, 0.0))))
                }
                CompiledTexture::Cubes(frame) => {
                    Color::white(simd).only(!is_even(frame.place(at.position) + diagonal(at.clearance * frame.scale())))
                }
                &CompiledTexture::Mix([first, second, amount]) => {
                    let first = self.part(first, at, same_texture);
                    first + (self.part(second, at, same_texture) - first) * self.part(amount, at, same_texture)
                }
                &CompiledTexture::Curved(part, curve) => curved(self.part(part, at, same_texture), curve),
                CompiledTexture::Mapped(part, projector) => {
                    let (u, v) = projector.project(at);
                    self.part(*part, &TexturePoint { u, v, ..*at }, same_texture)
                }
            };
            values = Color::select(same_texture, value, values);
            wanted &= !same_texture;
        }
        values
    }

    #[inline(always)]
    fn part<S: Simd>(
        &self,
        CompiledInput { factor, texture }: CompiledInput,
        at: &TexturePoint<S>,
        wanted: Mask<S>,
    ) -> Color<S> {
        let simd = at.u.simd;
        let factor = Color::splat(at.u.simd, factor);
        if texture == TextureId::NONE {
            factor
        } else {
            factor * self.evaluate(TextureIds(uint(simd, texture.0)), at, wanted)
        }
    }

    /// A distance over which a texture changes little, along a way on which u and v grow at these rates.
    #[inline(always)]
    pub fn difference_step<S: Simd>(
        &self,
        TextureIds(number): TextureIds<S>,
        u_rate: Float<S>,
        v_rate: Float<S>,
    ) -> Float<S> {
        let [per_u, per_v, per_length, _] = gather_rows(&self.resolutions, number);
        1.0 / Vec3::new(per_u * u_rate, per_v * v_rate, per_length).abs().max_component().at_least(1e-10)
    }

    /// The number of distinct images, and their size.
    pub fn images(&self) -> (usize, usize) {
        let mut seen = HashSet::new();
        let texels = self.textures.iter().flat_map(|texture| match texture {
            CompiledTexture::Image(texels, _) => std::slice::from_ref(texels),
            CompiledTexture::Udim(udim, _) => &udim.tiles,
            _ => &[],
        });
        let images = texels.map(|texels| &texels.image).filter(|image| seen.insert(Arc::as_ptr(image)));
        images.fold((0, 0), |(count, total), image| (count + 1, total + image.bytes()))
    }
}
