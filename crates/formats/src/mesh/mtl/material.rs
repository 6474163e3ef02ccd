//! What a material's definition means in physical terms. `docs/meshes.md` has the rules.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use burnish_core::color::Rgb;
use burnish_core::scene::{
    Channel, Curve, Encoding, Finish, Image, ImageTexture, Input, Material, Principled, Texture,
};
use glam::Affine2;

use super::definition::Definition;
use super::map::{Map, Options};
use crate::assets::Assets;
use crate::files;
use crate::images::Interpretation;
use crate::mesh::textures::{self, Alpha};

/// The height of white in a bump map, as a share of the image's width. The format gives it no unit.
const BUMP_HEIGHT: f32 = 0.005;
/// In a ray-traced material, an exponent this near the format's maximum of 1000 is meant as a polish.
const POLISHED: f32 = 900.0;
/// The colour of a material that has none.
const GREY: f32 = 0.5;

/// Looks through each image only once, however many materials use it.
pub struct Images<'a> {
    assets: &'a Assets,
    alphas: RefCell<HashMap<*const Image, Alpha>>,
    normal_maps: RefCell<HashMap<*const Image, bool>>,
}

impl<'a> Images<'a> {
    pub fn new(assets: &'a Assets) -> Self {
        Self { assets, alphas: RefCell::default(), normal_maps: RefCell::default() }
    }

    fn alpha(&self, image: &Arc<Image>) -> Alpha {
        *self.alphas.borrow_mut().entry(Arc::as_ptr(image)).or_insert_with(|| textures::alpha(image))
    }

    fn is_normal_map(&self, image: &Arc<Image>) -> bool {
        *self.normal_maps.borrow_mut().entry(Arc::as_ptr(image)).or_insert_with(|| textures::is_normal_map(image))
    }
}

/// A map whose image could be read.
struct Loaded<'a> {
    map: &'a Map,
    image: Arc<Image>,
}

impl Loaded<'_> {
    /// The image's own values. It shows the `usual` channel unless its options name one.
    fn plain(&self, encoding: Encoding, usual: Channel) -> Texture {
        let Options { scale, offset, wrap, channel, .. } = self.map.options;
        Texture::Image(ImageTexture {
            channel: channel.unwrap_or(usual),
            wrap: [wrap; 2],
            transform: Affine2::from_translation(offset) * Affine2::from_scale(scale),
            ..ImageTexture::new(self.image.clone(), encoding)
        })
    }

    /// The same in the range that `-mm` gives.
    fn texture(&self, encoding: Encoding, usual: Channel) -> Arc<Texture> {
        let Options { base, gain, .. } = self.map.options;
        let plain = self.plain(encoding, usual);
        if base == 0.0 && gain == 1.0 {
            return Arc::new(plain);
        }
        let [first, second] = [base, base + gain].map(|end| end.clamp(0.0, f32::MAX).into());
        Arc::new(Texture::Mix { first, second, amount: plain.into() })
    }
}

pub struct Translation<'a> {
    pub definition: &'a Definition,
    pub images: &'a Images<'a>,
}

impl Translation<'_> {
    pub fn material(&self, has_vertex_colors: bool) -> Material {
        if let Some((keyword, library)) = &self.definition.ignored {
            self.images.assets.warn(library, format!("ignored its `{keyword}` maps, which Burnish does not render"));
        }
        let mut color = self.color("kd", GREY, "map_kd");
        if has_vertex_colors && color.texture.is_none() {
            color = Texture::VertexColors.into();
        }
        let mut material = Material::from(self.finish(color));
        material.emission = self.emission();
        material.opacity = self.opacity(matches!(material.finish, Finish::Glass { .. }));
        self.add_relief(&mut material);
        material
    }

    fn finish(&self, color: Input) -> Finish {
        let model = self.definition.number("illum").unwrap_or(2.0) as u32;
        let ior = self.definition.number("ni").filter(|&ior| ior > 0.0);
        if self.definition.has_pbr_values() {
            return Finish::Principled(Box::new(self.pbr(color, ior)));
        }
        // Maya writes `illum 4` for everything, with an index of 1.
        if let (4 | 6 | 7, Some(ior)) = (model, ior.filter(|&ior| ior != 1.0)) {
            let filter = self.definition.values.get("tf").copied().unwrap_or(Rgb::ONE).min(Rgb::ONE);
            // The filter is for the whole object, and light crosses two surfaces.
            return Finish::Glass { color: filter.map(f32::sqrt).into(), ior: ior.into(), roughness: 0.0.into() };
        }
        let shine = if model < 2 { 0.0.into() } else { self.shine() };
        if shine.is(0.0) {
            return Material::diffuse(color).finish;
        }
        let mut principled = Principled { roughness: self.phong_roughness(), ..Principled::default() };
        if matches!(model, 3 | 5 | 8) && color.texture.is_none() {
            let mirrored = shine.factor.max_element();
            principled.metallic = (mirrored / (mirrored + color.factor.max_element())).into();
            principled.color = (color.factor + shine.factor).min(Rgb::ONE).into();
            if self.definition.number("ns") >= Some(POLISHED) && principled.roughness.texture.is_none() {
                principled.roughness = 0.0.into();
            }
        } else {
            principled.color = color;
            principled.specular_color = highlight(shine);
        }
        Finish::Principled(Box::new(principled))
    }

    fn pbr(&self, color: Input, ior: Option<f32>) -> Principled {
        let scalar = |key| self.definition.number(key).unwrap_or(0.0);
        let has_shine = self.definition.has("ks") || self.definition.has("map_ks");
        Principled {
            color,
            roughness: self.pbr_value("pr", "map_pr").unwrap_or_else(|| self.phong_roughness()),
            metallic: self.pbr_value("pm", "map_pm").unwrap_or(0.0.into()),
            sheen: self.pbr_value("ps", "map_ps").unwrap_or(0.0.into()),
            sheen_roughness: 0.5.into(),
            transmission: scalar("tf").into(),
            thin: false,
            specular_color: if has_shine { highlight(self.shine()) } else { 1.0.into() },
            clearcoat: scalar("pc").into(),
            clearcoat_roughness: scalar("pcr").into(),
            anisotropy: scalar("aniso").into(),
            anisotropy_rotation: (scalar("anisor") * 360.0).into(),
            ior: ior.filter(|&ior| ior > 1.0).unwrap_or(1.5).into(),
            ..Principled::default()
        }
    }

    /// In the PBR extension, a map replaces its number.
    fn pbr_value(&self, key: &str, map: &str) -> Option<Input> {
        let texture = self.load(map).map(|map| map.texture(Encoding::Linear, Channel::Rgb));
        texture.map(textured).or_else(|| self.definition.number(key).map(Input::from))
    }

    /// Phong's exponent n is a microfacet width of √(2 / (n + 2)) (Walter et al. 2007, section 5.2), which is the
    /// square of the roughness. `map_Ns` multiplies the exponent.
    fn phong_roughness(&self) -> Input {
        let exponent = self.definition.number("ns").unwrap_or(0.0);
        let Some(map) = (exponent > 0.0).then(|| self.load("map_ns")).flatten() else {
            return (2.0 / (exponent + 2.0)).sqrt().sqrt().into();
        };
        let amount = textured(map.texture(Encoding::Linear, Channel::Rgb));
        let inverse = Texture::Mix { first: 1.0.into(), second: (exponent / 2.0 + 1.0).into(), amount };
        Texture::Curved(inverse.into(), Curve::Power(-0.25)).into()
    }

    fn shine(&self) -> Input {
        self.color("ks", if self.definition.has("map_ks") { GREY } else { 0.0 }, "map_ks")
    }

    fn emission(&self) -> Input {
        let emission = self.color("ke", 0.0, "map_ke");
        // Without the map that was to limit it, the whole surface would glow.
        if self.definition.has("map_ke") && emission.texture.is_none() { 0.0.into() } else { emission }
    }

    /// A map multiplies its colour. Exporters that take it as a replacement leave the colour out, or black.
    fn color(&self, key: &str, default: f32, map: &str) -> Input {
        let is_placeholder = |value: Rgb| value == Rgb::ZERO && self.definition.has(map);
        let value = self.definition.values.get(key).copied().filter(|&value| !is_placeholder(value));
        let Some(map) = self.load(map) else { return value.unwrap_or(Rgb::splat(default)).into() };
        // Before version 3, Blender also wrote the colour that the image had replaced. Its `Ke` holds a strength.
        let factor = value.filter(|_| !self.definition.is_from_blender || key == "ke").unwrap_or(Rgb::ONE);
        Input { factor, texture: Some(map.texture(Encoding::Srgb, Channel::Rgb)) }
    }

    fn opacity(&self, is_glass: bool) -> Input {
        let has_mask = self.definition.has("map_d");
        let texture = if has_mask { self.mask() } else { (!is_glass).then(|| self.cut_out()).flatten() };
        // Some exporters write `Tr 1` to mean opaque, and nobody exports what cannot be seen.
        let from_clearness = self.definition.number("tr").filter(|&clear| clear < 1.0).map(|clear| 1.0 - clear);
        let dissolve = self.definition.number("d").filter(|&dissolve| dissolve > 0.0 || !has_mask).or(from_clearness);
        // On glass, `d` is how programs without refraction are to show it.
        Input { factor: Rgb::splat(dissolve.filter(|_| !is_glass).unwrap_or(1.0).min(1.0)), texture }
    }

    /// The format takes a mask's brightness, but exporters also name an image for the sake of its alpha.
    fn mask(&self) -> Option<Arc<Texture>> {
        let mask = self.load("map_d")?;
        let is_color_map = self.definition.maps.get("map_kd").is_some_and(|color| color.file == mask.map.file);
        let means_alpha = is_color_map && (mask.image.has_alpha() || self.definition.is_from_blender);
        let usual = if means_alpha || self.uses_alpha(&mask) { Channel::Alpha } else { Channel::Rgb };
        Some(mask.texture(Encoding::Linear, usual))
    }

    /// The alpha of the colour map. Blender writes a `map_d` whenever that is meant to count.
    fn cut_out(&self) -> Option<Arc<Texture>> {
        let color = self.load("map_kd").filter(|color| !self.definition.is_from_blender && self.uses_alpha(color))?;
        let map = Map { options: Options { channel: None, ..color.map.options }, ..color.map.clone() };
        Some(Arc::new(Loaded { map: &map, ..color }.plain(Encoding::Linear, Channel::Alpha)))
    }

    fn uses_alpha(&self, loaded: &Loaded) -> bool {
        // These formats often have a fourth channel only as padding, which is left at zero.
        let may_be_padded =
            |file: &std::path::PathBuf| matches!(files::extension(file).as_str(), "bmp" | "tga" | "dds");
        match self.images.alpha(&loaded.image) {
            Alpha::Opaque => false,
            Alpha::Clear => !loaded.map.file.as_ref().is_ok_and(may_be_padded),
            Alpha::Varied => true,
        }
    }

    fn add_relief(&self, material: &mut Material) {
        for key in ["norm", "bump", "map_bump"] {
            let Some(relief) = self.load(key) else { continue };
            let Options { bump_multiplier, gain, scale, .. } = relief.map.options;
            let texture = Some(Arc::new(relief.plain(Encoding::Linear, Channel::Rgb)));
            if key == "norm" || self.images.is_normal_map(&relief.image) {
                material.normal = texture;
                material.normal_strength = bump_multiplier;
            } else {
                let repeats = scale.abs().max_element().max(1e-6);
                let height = (bump_multiplier * gain * BUMP_HEIGHT / repeats).clamp(f32::MIN, f32::MAX);
                material.bump = Input { factor: Rgb::splat(height), texture };
                material.bump_in_uv = true;
            }
        }
    }

    /// Only a map that the material shows is asked for, so the others need not exist.
    fn load(&self, key: &str) -> Option<Loaded<'_>> {
        let map = self.definition.maps.get(key)?;
        let is_color = ["map_kd", "map_ks", "map_ke"].contains(&key);
        let interpretation = if is_color { Interpretation::Stated } else { Interpretation::Raw };
        Some(Loaded { map, image: textures::read(self.images.assets, &map.file, interpretation, &map.place)? })
    }
}

fn textured(texture: Arc<Texture>) -> Input {
    Input { factor: Rgb::ONE, texture: Some(texture) }
}

/// Exporters write a `Ks` of 0.5 for an ordinary dielectric.
fn highlight(shine: Input) -> Input {
    Input { factor: shine.factor * 2.0, ..shine }
}
