//! Materials and their textures.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Whole, objects};

/// Most of a material's many slots are empty, so they are kept small.
pub type Slot = Option<Box<Map>>;

/// A material's use of a texture.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Map {
    pub index: Whole,
    #[serde(default)]
    pub tex_coord: Whole,
    /// Of a normal map.
    pub scale: Option<f32>,
    #[serde(default)]
    pub extensions: MapExtensions,
}

impl Map {
    /// The n of the `TEXCOORD_n` that places it.
    pub fn uv_set(&self) -> usize {
        self.extensions.transform.tex_coord.unwrap_or(self.tex_coord).0
    }
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "UPPERCASE")]
pub enum AlphaMode {
    #[default]
    Opaque,
    Mask,
    Blend,
}

objects! {
    pub struct MapExtensions {
        #[serde(rename = "KHR_texture_transform")]
        pub transform: MapTransform,
    }

    pub struct MapTransform {
        pub offset: [f64; 2],
        pub rotation: f64,
        pub scale: Option<[f64; 2]>,
        pub tex_coord: Option<Whole>,
    }

    pub struct Texture {
        pub sampler: Option<Whole>,
        pub source: Option<Whole>,
        pub extensions: TextureExtensions,
    }

    pub struct TextureExtensions {
        #[serde(rename = "EXT_texture_webp")]
        pub webp: Source,
        #[serde(rename = "KHR_texture_basisu")]
        pub basis: Source,
        #[serde(rename = "EXT_texture_avif")]
        pub avif: Option<IgnoredAny>,
    }

    pub struct Source {
        pub source: Option<Whole>,
    }

    pub struct Sampler {
        pub mag_filter: Option<Whole>,
        pub wrap_s: Option<Whole>,
        pub wrap_t: Option<Whole>,
    }

    pub struct Image {
        pub uri: Option<String>,
        pub buffer_view: Option<Whole>,
    }

    pub struct Material {
        pub name: Option<String>,
        pub pbr_metallic_roughness: MetallicRoughness,
        pub normal_texture: Slot,
        pub emissive_factor: [f32; 3],
        pub emissive_texture: Slot,
        pub alpha_mode: AlphaMode,
        pub alpha_cutoff: Option<f32>,
        pub double_sided: bool,
        pub extensions: MaterialExtensions,
    }

    pub struct MetallicRoughness {
        pub base_color_factor: Option<[f32; 4]>,
        pub base_color_texture: Slot,
        pub metallic_factor: Option<f32>,
        pub roughness_factor: Option<f32>,
        pub metallic_roughness_texture: Slot,
    }

    pub struct MaterialExtensions {
        #[serde(rename = "KHR_materials_anisotropy")]
        pub anisotropy: Anisotropy,
        #[serde(rename = "KHR_materials_clearcoat")]
        pub clearcoat: Clearcoat,
        #[serde(rename = "KHR_materials_diffuse_transmission")]
        pub diffuse_transmission: DiffuseTransmission,
        #[serde(rename = "KHR_materials_emissive_strength")]
        pub emissive: EmissiveStrength,
        #[serde(rename = "KHR_materials_ior")]
        pub ior: Ior,
        #[serde(rename = "KHR_materials_iridescence")]
        pub iridescence: Iridescence,
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
        pub specular_glossiness: Option<SpecularGlossiness>,
        #[serde(rename = "KHR_materials_sheen")]
        pub sheen: Sheen,
        #[serde(rename = "KHR_materials_specular")]
        pub specular: Specular,
        #[serde(rename = "KHR_materials_transmission")]
        pub transmission: Transmission,
        #[serde(rename = "KHR_materials_unlit")]
        pub unlit: Option<IgnoredAny>,
        #[serde(rename = "KHR_materials_volume")]
        pub volume: Volume,
    }

    pub struct Anisotropy {
        pub anisotropy_strength: f32,
        pub anisotropy_rotation: f64,
        pub anisotropy_texture: Slot,
    }

    pub struct Clearcoat {
        pub clearcoat_factor: f32,
        pub clearcoat_texture: Slot,
        pub clearcoat_roughness_factor: f32,
        pub clearcoat_roughness_texture: Slot,
        pub clearcoat_normal_texture: Slot,
    }

    pub struct DiffuseTransmission {
        pub diffuse_transmission_factor: f32,
        pub diffuse_transmission_texture: Slot,
        pub diffuse_transmission_color_factor: Option<[f32; 3]>,
        pub diffuse_transmission_color_texture: Slot,
    }

    pub struct EmissiveStrength {
        pub emissive_strength: Option<f32>,
    }

    pub struct Ior {
        pub ior: Option<f32>,
    }

    pub struct Iridescence {
        pub iridescence_factor: f32,
        pub iridescence_texture: Slot,
        pub iridescence_ior: Option<f32>,
        pub iridescence_thickness_minimum: Option<f32>,
        pub iridescence_thickness_maximum: Option<f32>,
        pub iridescence_thickness_texture: Slot,
    }

    pub struct SpecularGlossiness {
        pub diffuse_factor: Option<[f32; 4]>,
        pub diffuse_texture: Slot,
        pub specular_factor: Option<[f32; 3]>,
        pub glossiness_factor: Option<f32>,
        pub specular_glossiness_texture: Slot,
    }

    pub struct Sheen {
        pub sheen_color_factor: [f32; 3],
        pub sheen_color_texture: Slot,
        pub sheen_roughness_factor: f32,
        pub sheen_roughness_texture: Slot,
    }

    pub struct Specular {
        pub specular_factor: Option<f32>,
        pub specular_texture: Slot,
        pub specular_color_factor: Option<[f32; 3]>,
        pub specular_color_texture: Slot,
    }

    pub struct Transmission {
        pub transmission_factor: f32,
        pub transmission_texture: Slot,
    }

    pub struct Volume {
        pub thickness_factor: f32,
        pub attenuation_distance: Option<f64>,
        pub attenuation_color: Option<[f64; 3]>,
    }
}
