//! Parameters that may be textures, and the textures that are made of others.

use burnish_core::color::Rgb;
use burnish_core::scene::{Input, Mapping, Texture};
use glam::{Affine2, DAffine3, DMat3, DVec3, Vec2};

use super::{Palette, check_input, images, mixed};
use crate::pbrt::entity::Entity;
use crate::pbrt::report::Result;
use crate::pbrt::spectrum::Role;

const KINDS: [&str; 14] = [
    "imagemap",
    "constant",
    "scale",
    "mix",
    "checkerboard",
    "directionmix",
    "bilerp",
    "dots",
    "fbm",
    "wrinkled",
    "windy",
    "marble",
    "ptex",
    "uv",
];

/// Of a texture's scale and shift. Single precision has no fractions left long before this.
const MOST_REPEATS: f64 = 1e9;

/// How a parameter is read.
#[derive(Clone, Copy)]
struct Reading {
    role: Role,
    /// Whether a name means a texture of spectra, if there is one of each sort.
    spectral: bool,
    /// Whether the channels will be seen apart. If not, the core takes their mean.
    in_color: bool,
}

const SCALAR: Reading = Reading { role: Role::Index, spectral: false, in_color: false };
const COLOR: Reading = Reading { role: Role::Factor, spectral: true, in_color: true };

impl<'a> Palette<'a> {
    pub fn scalar(&mut self, entity: &Entity<'a>, name: &str) -> Result<Option<Input>> {
        self.input(entity, name, SCALAR)
    }

    pub(super) fn scalar_or(&mut self, entity: &Entity<'a>, name: &str, default: f32) -> Result<Input> {
        Ok(self.scalar(entity, name)?.unwrap_or(default.into()))
    }

    pub(super) fn color(&mut self, entity: &Entity<'a>, name: &str, role: Role) -> Result<Option<Input>> {
        self.input(entity, name, Reading { role, ..COLOR })
    }

    pub(super) fn color_or(&mut self, entity: &Entity<'a>, name: &str, default: f32) -> Result<Input> {
        Ok(self.input(entity, name, COLOR)?.unwrap_or(default.into()))
    }

    fn input(&mut self, entity: &Entity<'a>, name: &str, reading: Reading) -> Result<Option<Input>> {
        let Some(param) = entity.find(name).filter(|param| param.is_texture()) else {
            return Ok(entity.color(name, reading.role)?.map(Input::from));
        };
        let mention = entity.mentions(param).next().ok_or_else(|| param.needs("the name of a texture"))?;
        let Some(id) = self.outline.texture(mention, reading.spectral) else {
            self.outline.textures[usize::from(reading.spectral)].require(mention, "texture", self.reader)?;
            return Ok(None);
        };
        if !self.textures.contains_key(&(id, reading.in_color)) {
            let own = self.outline.texture_entity(id);
            let inner = Reading { role: Role::Factor, spectral: id.0, ..reading };
            let input = self.nested(own, |palette| palette.build_texture(own, inner))?;
            check_input(own, &input)?;
            self.textures.insert((id, reading.in_color), input);
        }
        Ok(Some(self.textures[&(id, reading.in_color)].clone()))
    }

    fn build_texture(&mut self, entity: &Entity<'a>, reading: Reading) -> Result<Input> {
        let mut part = |name, default: f32, spectral: bool| {
            let reading = Reading { spectral: reading.spectral && spectral, ..reading };
            Ok(self.input(entity, name, reading)?.unwrap_or(default.into()))
        };
        Ok(match entity.kind()? {
            "imagemap" => {
                mapped(entity, |transform| images::image_map(entity, transform, !reading.spectral, reading.in_color))?
            }
            "constant" => part("value", 1.0, true)?,
            // Version 3 calls the two `tex1` and `tex2`.
            "scale" => (part("tex", 1.0, true)?.times(part("scale", 1.0, false)?))
                .times(part("tex1", 1.0, true)?.times(part("tex2", 1.0, true)?)),
            "mix" => mixed(part("tex1", 0.0, true)?, part("tex2", 1.0, true)?, part("amount", 0.5, false)?),
            "checkerboard" => {
                entity.ignore(&["aamode"]);
                let cells = match entity.whole("dimension", 2, 2..=3)? {
                    2 => mapped(entity, |transform| Ok(Texture::Squares(transform).into()))?,
                    _ => Texture::Cubes(entity.placement()?.inverse()).into(),
                };
                mixed(part("tex1", 1.0, true)?, part("tex2", 0.0, true)?, cells)
            }
            kind if KINDS.contains(&kind) => {
                let mut even = |first, second| Ok(mixed(part(first, 0.0, true)?, part(second, 1.0, true)?, 0.5.into()));
                let (stand_in, words) = match kind {
                    "directionmix" => (even("tex1", "tex2")?, "an even mix"),
                    "dots" => (even("outside", "inside")?, "an even mix"),
                    "bilerp" => (mixed(even("v00", "v01")?, even("v10", "v11")?, 0.5.into()), "an even mix"),
                    "fbm" | "windy" => (noise(entity, -0.5)?, "Burnish's noise"),
                    "wrinkled" | "marble" => (noise(entity, 0.0)?, "Burnish's noise"),
                    _ => (0.5.into(), "grey"),
                };
                entity.unfaithful(format!("a \"{kind}\" texture"), words);
                entity.ignore_all();
                stand_in
            }
            other => return Err(entity.unknown("texture", other, &KINDS)),
        })
    }
}

/// A pattern, which is given the transform of its (u, v), under a texture's `mapping`.
fn mapped(entity: &Entity, pattern: impl FnOnce(Affine2) -> Result<Input>) -> Result<Input> {
    let pair = |u, v, default| {
        let number = |name| Ok(entity.within(name, default, -MOST_REPEATS..=MOST_REPEATS)? as f32);
        Ok(Vec2::new(number(u)?, number(v)?))
    };
    let mapping = match entity.choice("mapping", &["uv", "planar", "spherical", "cylindrical"])? {
        "uv" => {
            let scale = pair("uscale", "vscale", 1.0)?;
            let shift = pair("udelta", "vdelta", 0.0)?;
            return pattern(Affine2::from_translation(shift) * Affine2::from_scale(scale));
        }
        "planar" => {
            let axes = DMat3::from_cols(entity.point("v1", DVec3::X)?, entity.point("v2", DVec3::Y)?, DVec3::ZERO);
            let plane =
                DAffine3::from_mat3_translation(axes.transpose(), pair("udelta", "vdelta", 0.0)?.extend(0.0).into());
            Mapping::Planar(if entity.is_version_3() { plane } else { plane * entity.placement()?.inverse() })
        }
        "spherical" => Mapping::Spherical(entity.placement()?.inverse()),
        _ => Mapping::Cylindrical(entity.placement()?.inverse()),
    };
    Ok(Texture::Mapped(pattern(Affine2::IDENTITY)?, mapping).into())
}

fn noise(entity: &Entity, low: f32) -> Result<Input> {
    let size = libm::cbrt(entity.placement()?.matrix3.determinant().abs());
    Ok(Texture::Noise { low: Rgb::splat(low), high: Rgb::splat(low + 1.0), size, octaves: 4 }.into())
}
