//! Which extensions are understood, and what is said of the others.

use super::File;
use super::schema::Document;
use crate::error::quoted;

const READ: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_transform",
];

/// These leave the still picture of the default scene as it is.
const HARMLESS: [&str; 8] = [
    "KHR_animation_pointer",
    "KHR_interactivity",
    "KHR_materials_variants",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_xmp",
    "KHR_xmp_json_ld",
    "MSFT_lod",
];

/// Each texture that has no image which Burnish reads is reported by itself.
const IMAGE_FORMATS: [&str; 2] = ["EXT_texture_avif", "KHR_texture_basisu"];

fn unknown(names: &[String]) -> impl Iterator<Item = (usize, &String)> {
    let is_known = |name: &str| [READ, &HARMLESS, &IMAGE_FORMATS].iter().any(|list| list.contains(&name));
    names.iter().enumerate().filter(move |(_, name)| !is_known(name))
}

pub fn report_unknown(file: &File) {
    let Document { extensions_used, extensions_required, .. } = file.document;
    for (index, name) in unknown(extensions_required) {
        let what = format!("the required extension {}", quoted(name));
        file.unfaithful(format!("extensionsRequired[{index}]"), what, "the file without it");
    }
    let required: std::collections::BTreeSet<_> = extensions_required.iter().collect();
    for (_, name) in unknown(extensions_used).filter(|(_, name)| !required.contains(name)) {
        file.warn(format!("ignored the optional extension {}, which Burnish does not read", quoted(name)));
    }
}

/// A file that needs an unknown extension may only seem to be damaged.
pub fn blame(document: &Document, cause: String) -> String {
    match unknown(&document.extensions_required).map(|(_, name)| quoted(name)).collect::<Vec<_>>() {
        names if names.is_empty() => cause,
        names => format!("{cause}\nthe file requires {}, which Burnish does not read", names.join(" and ")),
    }
}
