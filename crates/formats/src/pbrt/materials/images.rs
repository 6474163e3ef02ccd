//! Image textures and normal maps.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use burnish_core::scene::{Channel, Curve, Encoding, Image, ImageTexture, Input, Pixels, Texture, Wrap};
use glam::{Affine2, Vec2};

use super::{mixed, scaled};
use crate::images::Interpretation;
use crate::pbrt::entity::Entity;
use crate::pbrt::outline::{Outline, Placed};
use crate::pbrt::report::Result;

/// The images that these shapes need, so that all can be read at once. Any fault shows later, when one is used.
pub fn used_images<'a>(outline: &'a Outline<'a>, shapes: &[&'a Placed<'a>]) -> Vec<PathBuf> {
    let material = |index: usize| &outline.materials.entities[index];
    let mut waiting: Vec<&Entity> = Vec::new();
    let mut seen = HashSet::new();
    let mut paths = Vec::new();
    for Placed { entity, surface, .. } in shapes {
        waiting.extend(entity.params().any(|param| param.is_texture()).then_some(entity));
        waiting.extend(surface.material.and_then(|choice| outline.material(choice)).map(material));
        waiting.extend(surface.area_light.map(|index| &outline.area_lights[index]));
        while let Some(entity) = waiting.pop() {
            let keyword = entity.statement.keyword;
            let import = entity.reader.import;
            let is_replaced =
                || keyword == "MakeNamedMaterial" && entity.name().and_then(|name| import.replacement(name)).is_some();
            if !seen.insert(std::ptr::from_ref(entity).addr()) || is_replaced() {
                continue;
            }
            let file = match keyword {
                "Texture" if entity.statement.names[2] == "imagemap" => "filename",
                "AreaLightSource" => "filename",
                _ => "normalmap",
            };
            paths.extend(entity.file(file).ok().flatten().map(|(path, _)| path));
            for param in entity.params() {
                for mention in entity.mentions(param) {
                    if param.is_texture() {
                        let textures = [false, true].into_iter().filter_map(|sort| outline.texture(mention, sort));
                        waiting.extend(textures.map(|id| outline.texture_entity(id)));
                    } else if matches!(&*param.name, "materials" | "namedmaterial1" | "namedmaterial2") {
                        waiting.extend(outline.materials.get(mention).map(material));
                    }
                }
            }
        }
    }
    paths
}

pub fn normal_map(entity: &Entity) -> Result<Option<Arc<Texture>>> {
    let Some((path, _)) = entity.file("normalmap")? else { return Ok(None) };
    let image = entity.reader.import.assets.image(&path, Interpretation::Raw);
    let image = entity.readable(image, "the material without it");
    Ok(image.map(|image| Arc::new(Texture::Image(ImageTexture::new(image, Encoding::Linear)))))
}

/// `in_color`: whether a texture of floats will scale a colour, which its image must not tint.
pub fn image_map(entity: &Entity, transform: Affine2, is_float: bool, in_color: bool) -> Result<Input> {
    let (path, _) = entity.file("filename")?.ok_or_else(|| entity.lacks("string filename"))?;
    let interpretation = if is_float { Interpretation::Raw } else { Interpretation::StatedForFloats };
    let Some(image) = entity.readable(entity.reader.import.assets.image(&path, interpretation), "grey") else {
        entity.ignore_all();
        return Ok(0.5.into());
    };
    entity.ignore(&["maxanisotropy", "trilinear"]);
    let nearest = entity.text("filter")? == Some("point");
    let wrapping = entity.choice("wrap", &["repeat", "clamp", "black", "octahedralsphere"])?;
    let wrap = [if wrapping == "repeat" { Wrap::Repeat } else { Wrap::Clamp }; 2];
    let (encoding, gamma) = encoding(entity)?;
    let lookup = |channel| {
        let texture =
            Texture::Image(ImageTexture { image: image.clone(), encoding, channel, wrap, transform, nearest });
        match gamma.filter(|_| channel != Channel::Alpha && image.is_integer()) {
            Some(gamma) => Input::from(Texture::Curved(texture.into(), Curve::Power(gamma))),
            None => texture.into(),
        }
    };
    // pbrt takes an alpha that is not 1 everywhere for a texture of floats.
    let mut input = if is_float && !entity.is_version_3() && !image.is_opaque() {
        lookup(Channel::Alpha)
    } else if is_float && in_color && image.channels >= 3 {
        let [red, green, blue] = [Channel::Red, Channel::Green, Channel::Blue].map(lookup);
        mixed(mixed(red, green, 0.5.into()), blue, (1.0 / 3.0).into())
    } else {
        lookup(Channel::Rgb)
    };
    if wrapping == "black" {
        input = input.times(unit_square(transform));
    }
    input = scaled(input, entity.number("scale", 1.0)? as f32);
    if entity.flag("invert", false)? {
        let inverse = mixed(1.0.into(), 0.0.into(), input);
        // What falls below zero is cut off.
        input = inverse.clone().times(Texture::Curved(inverse, Curve::Step(0.0)).into());
    }
    Ok(input)
}

/// How the image's integers are read, and a power to raise them to.
fn encoding(entity: &Entity) -> Result<(Encoding, Option<f32>)> {
    // Version 3 has a flag, but exporters still write the power that version 2 had.
    if entity.find("gamma").is_some_and(|gamma| gamma.texts.is_empty()) {
        return Ok((Encoding::Linear, Some(entity.within("gamma", 1.0, 0.01..=100.0)? as f32)));
    }
    let usual = if entity.flag("gamma", true)? { Encoding::Srgb } else { Encoding::Linear };
    let Some(param) = entity.find("encoding") else { return Ok((usual, None)) };
    let encoding = match param.text()?.to_lowercase().split_whitespace().collect::<Vec<_>>()[..] {
        ["srgb"] => Some((Encoding::Srgb, None)),
        ["linear"] => Some((Encoding::Linear, None)),
        ["gamma", power] => power
            .parse()
            .ok()
            .filter(|power| (0.01..=100.0).contains(power))
            .map(|power| (Encoding::Linear, Some(power))),
        _ => None,
    };
    encoding.ok_or_else(|| param.needs("\"sRGB\", \"linear\" or a power, such as \"gamma 2.2\""))
}

/// 1 where the transformed u and v are both between 0 and 1, and 0 elsewhere.
fn unit_square(transform: Affine2) -> Input {
    let pixels = Pixels::U8(vec![0, 0, 0, 0, u8::MAX, 0, 0, 0, 0]);
    let frame = ImageTexture::new(Arc::new(Image { width: 3, height: 3, channels: 1, pixels }), Encoding::Linear);
    let transform = Affine2::from_scale(Vec2::splat(1.0 / 3.0)) * Affine2::from_translation(Vec2::ONE) * transform;
    Texture::Image(ImageTexture { wrap: [Wrap::Clamp; 2], transform, nearest: true, ..frame }).into()
}
