//! What Wavefront MTL materials mean in physical terms. `docs/meshes.md` has the rules.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use burnish_core::color::Rgb;
use burnish_core::scene::{
    Channel, Encoding, Finish, Image, ImageTexture, Input, Material, Pixels, Principled, Texture,
};
use glam::Affine2;

use super::Source;
use super::mtl_file::{Definition, parse};
use crate::assets::Assets;
use crate::{Files, files};

/// The height of white in a bump map, as a share of the image's width. The format gives it no unit.
const BUMP_HEIGHT: f32 = 0.005;
/// In a ray-traced material, an exponent this near the format's maximum of 1000 is meant as a polish.
const POLISHED: f32 = 900.0;

/// The materials of these `names`. The empty one is that of faces without any.
pub fn materials(
    source: Source,
    libraries: &[String],
    names: &[&str],
    has_colors: bool,
) -> Result<Vec<Arc<Material>>, String> {
    let Source { assets, path, .. } = source;
    let (mut definitions, mut all_found) = (HashMap::new(), true);
    let mut libraries: Vec<&String> = libraries.iter().collect();
    libraries.dedup();
    for line in libraries {
        for library in library_paths(source, line)? {
            if matches!(assets.files, Files::Disk) && !library.exists() {
                assets.warn(
                    path,
                    format!("its material library {} is missing, so its materials are grey", library.display()),
                );
                all_found = false;
                continue;
            }
            let bytes = assets.read(&library).map_err(|cause| cause.to_string())?;
            parse(&files::text(&bytes), &library, assets, &mut definitions)?;
        }
    }
    let find = |name: &str| {
        let alike = definitions.iter().filter(|(known, _)| known.eq_ignore_ascii_case(name));
        definitions.get(name).or_else(|| alike.min_by_key(|(known, _)| *known).map(|(_, definition)| definition))
    };
    let used: Vec<Option<&Definition>> = names.iter().map(|name| find(name)).collect();
    assets.preload(used.iter().flatten().flat_map(|definition| definition.maps.values()).map(|map| map.path.clone()));
    let material = |(name, definition): (&&str, Option<&Definition>)| match definition {
        Some(definition) => Translation { definition, assets }.material(has_colors),
        None => {
            if all_found && !name.is_empty() {
                assets.warn(path, format!("the material {} is not defined, so it is grey", crate::error::quoted(name)));
            }
            Ok(if has_colors { Material::diffuse(Texture::VertexColors) } else { Material::default() })
        }
    };
    names.iter().zip(used).map(|entry| material(entry).map(Arc::new)).collect()
}

/// `mtllib` may list several files, but one name with spaces is more common.
fn library_paths(Source { assets, path, .. }: Source, line: &str) -> Result<Vec<PathBuf>, String> {
    let is_list = line.split_whitespace().all(|name| files::extension(name.as_ref()) == "mtl");
    let names = if is_list { line.split_whitespace().collect() } else { vec![line.trim_matches('"')] };
    names.into_iter().map(|name| assets.resolve_exported(path, name)).collect()
}

struct Translation<'a> {
    definition: &'a Definition,
    assets: &'a Assets,
}

impl Translation<'_> {
    fn material(&self, has_colors: bool) -> Result<Material, String> {
        let mut color = self.input("kd", 0.5, "map_kd", Encoding::Srgb)?;
        if has_colors && color.texture.is_none() {
            color = Texture::VertexColors.into();
        }
        // Some exporters write `Tr 1` to mean opaque, and nobody exports what cannot be seen.
        let dissolve = self.number("d").or(self.number("tr").filter(|&clear| clear < 1.0).map(|clear| 1.0 - clear));
        let mut material = Material {
            emission: self.input("ke", 0.0, "map_ke", Encoding::Srgb)?,
            opacity: Input {
                factor: Rgb::splat(dissolve.unwrap_or(1.0).min(1.0)),
                texture: self.texture("map_d", Encoding::Linear)?,
            },
            normal: self.texture("norm", Encoding::Linear)?,
            ..self.finish(color)?.into()
        };
        if matches!(material.finish, Finish::Glass { .. }) {
            // `d` is how programs without refraction are to show it.
            material.opacity.factor = Rgb::ONE;
        }
        for key in ["bump", "map_bump"] {
            let Some(texture) = self.texture(key, Encoding::Linear)? else { continue };
            let multiplier = self.definition.maps[key].bump_multiplier;
            if matches!(&*texture, Texture::Image(own) if is_normal_map(&own.image)) {
                (material.normal, material.normal_strength) = (Some(texture), multiplier);
            } else {
                let repeats = self.definition.maps[key].scale.abs().max_element().max(1e-6);
                material.bump =
                    Input { factor: Rgb::splat(multiplier * BUMP_HEIGHT / repeats), texture: Some(texture) };
                material.bump_in_uv = true;
            }
        }
        Ok(material)
    }

    fn finish(&self, color: Input) -> Result<Finish, String> {
        let (model, ior) = (self.number("illum").unwrap_or(2.0) as u32, self.number("ni").filter(|&ior| ior > 0.0));
        let (shine, exponent) = (self.input("ks", 0.0, "map_ks", Encoding::Srgb)?, self.number("ns").unwrap_or(0.0));
        // Phong's exponent as a microfacet width (Walter et al. 2007, section 5.2).
        let roughness = (2.0 / (exponent + 2.0)).sqrt().sqrt();
        // Exporters write 0.5 for an ordinary dielectric.
        let highlight = Input { factor: shine.factor * 2.0, ..shine.clone() };
        if self.has("pr") || self.has("pm") || self.has("map_pr") || self.has("map_pm") {
            let scalar = |key| self.number(key).unwrap_or(0.0);
            return Ok(Finish::Principled(Box::new(Principled {
                color,
                roughness: self.replaced("pr", roughness, "map_pr")?,
                metallic: self.replaced("pm", 0.0, "map_pm")?,
                sheen: self.replaced("ps", 0.0, "map_ps")?,
                sheen_roughness: 0.5.into(),
                transmission: scalar("tf").into(),
                thin: false,
                specular_color: if self.has("ks") { highlight } else { 1.0.into() },
                clearcoat: scalar("pc").into(),
                clearcoat_roughness: scalar("pcr").into(),
                anisotropy: scalar("aniso").into(),
                anisotropy_rotation: (scalar("anisor") * 360.0).into(),
                ior: ior.filter(|&ior| ior > 1.0).unwrap_or(1.5).into(),
                ..Principled::default()
            })));
        }
        // Maya writes `illum 4` for everything, with an index of 1.
        if matches!(model, 4 | 6 | 7) && ior.is_some_and(|ior| ior != 1.0) {
            let filter = self.definition.values.get("tf").copied().unwrap_or(Rgb::ONE).min(Rgb::ONE);
            // The filter is for the whole object, and light crosses two surfaces.
            return Ok(Finish::Glass {
                color: filter.map(f32::sqrt).into(),
                ior: ior.unwrap_or(1.5).into(),
                roughness: 0.0.into(),
            });
        }
        if model < 2 || shine.is(0.0) {
            return Ok(Material::diffuse(color).finish);
        }
        let mut principled = Principled { roughness: roughness.into(), ..Principled::default() };
        if matches!(model, 3 | 5 | 8) && color.texture.is_none() {
            let mirrored = shine.factor.max_element();
            principled.metallic = (mirrored / (mirrored + color.factor.max_element())).into();
            principled.color = (color.factor + shine.factor).min(Rgb::ONE).into();
            principled.roughness = if exponent < POLISHED { roughness } else { 0.0 }.into();
        } else {
            (principled.color, principled.specular_color) = (color, highlight);
        }
        Ok(Finish::Principled(Box::new(principled)))
    }

    fn has(&self, key: &str) -> bool {
        self.definition.values.contains_key(key) || self.definition.maps.contains_key(key)
    }

    fn number(&self, key: &str) -> Option<f32> {
        self.definition.values.get(key).map(|value| value.x)
    }

    /// A map multiplies its colour. Exporters that take it as a replacement leave the colour out, or black.
    fn input(&self, key: &str, default: f32, map: &str, encoding: Encoding) -> Result<Input, String> {
        let (value, texture) = (self.definition.values.get(key).copied(), self.texture(map, encoding)?);
        let factor = match texture {
            Some(_) => value.filter(|&value| value != Rgb::ZERO).unwrap_or(Rgb::ONE),
            None => value.unwrap_or(Rgb::splat(default)),
        };
        Ok(Input { factor, texture })
    }

    /// In the PBR extension, a map replaces its number.
    fn replaced(&self, key: &str, default: f32, map: &str) -> Result<Input, String> {
        let texture = self.texture(map, Encoding::Linear)?;
        Ok(Input {
            factor: Rgb::splat(if texture.is_some() { 1.0 } else { self.number(key).unwrap_or(default) }),
            texture,
        })
    }

    fn texture(&self, key: &str, encoding: Encoding) -> Result<Option<Arc<Texture>>, String> {
        let Some(map) = self.definition.maps.get(key) else { return Ok(None) };
        let image = self
            .assets
            .image(&map.path)
            .map_err(|cause| format!("{}: {cause}; to do without it, delete that line", map.place))?;
        let usual = if key == "map_d" && image.has_alpha() { Channel::Alpha } else { Channel::Rgb };
        let transform = Affine2::from_translation(map.offset) * Affine2::from_scale(map.scale);
        let texture = ImageTexture {
            channel: map.channel.unwrap_or(usual),
            wrap: [map.wrap; 2],
            transform,
            ..ImageTexture::new(image, encoding)
        };
        Ok(Some(Arc::new(Texture::Image(texture))))
    }
}

/// Blender and others name a normal map as a bump map. It is far bluer than a grey height.
fn is_normal_map(image: &Image) -> bool {
    fn is_blue<T: Copy + Into<f64>>(values: &[T], channels: usize) -> bool {
        let total =
            |channel: usize| values.iter().skip(channel).step_by(channels * 7).map(|&value| value.into()).sum::<f64>();
        channels >= 3 && total(2) > 1.3 * total(0).max(total(1))
    }
    match &image.pixels {
        Pixels::U8(values) => is_blue(values, image.channels),
        Pixels::F16(_) | Pixels::Rgbe(_) | Pixels::Udim(_) => false,
        Pixels::U16(values) => is_blue(values, image.channels),
        Pixels::F32(values) => is_blue(values, image.channels),
    }
}
