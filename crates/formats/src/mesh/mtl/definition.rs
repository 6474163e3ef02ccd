//! The syntax of a library: named materials, each a list of colours, numbers and maps.

use std::collections::HashMap;
use std::path::Path;

use burnish_core::color::Rgb;
use burnish_core::scene::Channel;

use super::map::{self, Map};
use crate::assets::Assets;
use crate::mesh::statements::{Statement, statements};
use crate::mesh::textures::Resolved;

const VALUES: [&str; 17] =
    ["ka", "kd", "ks", "ke", "tf", "ns", "ni", "d", "tr", "illum", "pr", "pm", "ps", "pc", "pcr", "aniso", "anisor"];
const MAPS: [&str; 12] = [
    "map_kd", "map_ks", "map_ke", "map_d", "map_pr", "map_pm", "map_ps", "map_ns", "map_refl", "norm", "bump",
    "map_bump",
];
/// Maps that would change the picture, but are not rendered.
const IGNORED_MAPS: [&str; 2] = ["disp", "decal"];
/// Other spellings, and the keywords that they stand for.
const ALIASES: [(&str, &str); 9] = [
    ("kt", "tf"),
    ("refl", "map_refl"),
    ("map_kn", "norm"),
    ("map_norm", "norm"),
    ("map_normal", "norm"),
    ("map_emissive", "map_ke"),
    ("map_opacity", "map_d"),
    ("map_disp", "disp"),
    ("map_decal", "decal"),
];
/// Maps that pack several values, with the channels of the roughness and of the metallic value.
const PACKED_MAPS: [(&str, [Channel; 2]); 2] =
    [("map_orm", [Channel::Green, Channel::Blue]), ("map_rma", [Channel::Red, Channel::Green])];

/// Its keywords are in lower case.
#[derive(Default)]
pub struct Definition {
    pub values: HashMap<&'static str, Rgb>,
    pub maps: HashMap<&'static str, Map>,
    /// The first of its [`IGNORED_MAPS`], and the library that has it.
    pub ignored: Option<(&'static str, Box<Path>)>,
    pub is_from_blender: bool,
    /// The first line that cannot be read, which matters only if the material is used.
    pub fault: Option<String>,
}

/// The materials of the library at `path`. It mentions every file that the library names.
pub fn parse(text: &str, path: &Path, assets: &Assets) -> Vec<(String, Definition)> {
    let is_from_blender = text.trim_start().starts_with("# Blender");
    let mut files: HashMap<String, Resolved> = HashMap::new();
    let mut resolve = |name: &str| {
        let resolve = || assets.resolve_exported(path, name).inspect(|file| assets.mention(file));
        files.entry(name.into()).or_insert_with(resolve).clone()
    };
    let mut definitions: Vec<(String, Definition)> = Vec::new();
    let mut nameless = Definition::default();
    for statement in statements(text) {
        let keyword = statement.keyword.to_lowercase();
        let keyword = ALIASES.iter().find(|(alias, _)| *alias == keyword).map_or(&*keyword, |(_, usual)| usual);
        if keyword == "newmtl" {
            definitions.push((statement.name().into(), Definition { is_from_blender, ..Definition::default() }));
            continue;
        }
        let definition = definitions.last_mut().map_or(&mut nameless, |(_, definition)| definition);
        let place = || format!("{}, line {}", path.display(), statement.line);
        if let Some(key) = among(&VALUES, keyword) {
            if let Some(spectrum) = statement.name().strip_prefix("spectral ") {
                _ = resolve(spectrum.split_whitespace().next().unwrap_or(spectrum));
            }
            match value(&statement) {
                Ok(value) => definition.values.extend(value.map(|value| (key, value))),
                Err(cause) => _ = definition.fault.get_or_insert_with(|| format!("{}: {cause}", place())),
            }
        } else if let Some((options, name)) = names_a_file(keyword).then(|| map::parse(statement.name())).flatten() {
            definition.add_map(keyword, Map { file: resolve(name), place: place(), options }, path);
        }
    }
    definitions.iter_mut().for_each(|(_, definition)| definition.restore_blender_values());
    definitions
}

fn among(keywords: &[&'static str], keyword: &str) -> Option<&'static str> {
    keywords.iter().copied().find(|known| *known == keyword)
}

/// `map_aat` is a switch.
fn names_a_file(keyword: &str) -> bool {
    keyword.starts_with("map_") && keyword != "map_aat" || MAPS.contains(&keyword) || IGNORED_MAPS.contains(&keyword)
}

/// One number stands for three. The forms that need a spectrum or an angle are left at their defaults.
fn value(statement: &Statement) -> Result<Option<Rgb>, String> {
    if statement.words().next().is_none_or(|word| ["spectral", "xyz", "-halo"].contains(&word)) {
        return Ok(None);
    }
    let ([r, g, b], count) = statement.numbers(1)?;
    let value = glam::DVec3::from(if count < 3 { [r; 3] } else { [r, g, b] }).as_vec3();
    if !value.is_finite() {
        return Err(format!("`{}` must be finite", statement.keyword));
    }
    Ok(Some(value.max(Rgb::ZERO)))
}

impl Definition {
    pub fn number(&self, key: &str) -> Option<f32> {
        self.values.get(key).map(|value| value.x)
    }

    pub fn has(&self, key: &str) -> bool {
        self.values.contains_key(key) || self.maps.contains_key(key)
    }

    pub fn has_pbr_values(&self) -> bool {
        ["pr", "pm", "map_pr", "map_pm"].into_iter().any(|key| self.has(key))
    }

    fn add_map(&mut self, keyword: &str, map: Map, library: &Path) {
        if let Some(key) = among(&MAPS, keyword) {
            self.maps.insert(key, map);
        } else if let Some(key) = among(&IGNORED_MAPS, keyword) {
            self.ignored.get_or_insert_with(|| (key, library.into()));
        } else if let Some(&(_, channels)) = PACKED_MAPS.iter().find(|(known, _)| *known == keyword) {
            for (key, channel) in ["map_pr", "map_pm"].into_iter().zip(channels) {
                let options = map::Options { channel: Some(channel), ..map.options };
                self.maps.entry(key).or_insert_with(|| Map { options, ..map.clone() });
            }
        }
    }

    /// Undoes what Blender's exporter makes of its Principled BSDF (`obj_export_mtl.cc` and `obj_import_mtl.cc`).
    fn restore_blender_values(&mut self) {
        // Only Blender leaves out the `Ns` that a `map_Ns` would multiply, which shows even if its header is gone.
        if self.is_from_blender || self.has("map_ns") && !self.has("ns") {
            self.restore_roughness_and_metallic();
        }
        // In any other file, this is a picture of the surroundings.
        self.maps.remove("map_refl");
        if self.is_from_blender {
            // It writes four times the weight of a coat.
            self.values.entry("pc").and_modify(|coat| *coat /= 4.0);
        }
    }

    /// Without the PBR extension, roughness is in `Ns` or `map_Ns`, and the metallic value in `map_refl`, or else in
    /// `Ka` under `illum` 3 or 6. `illum 1` is a surface without any highlight.
    fn restore_roughness_and_metallic(&mut self) {
        let model = self.number("illum").unwrap_or(2.0);
        let is_matte = model < 2.0 && !self.has("map_refl");
        if self.has("pr") || self.has("map_pr") || is_matte || !(self.has("ns") || self.has("map_ns")) {
            return;
        }
        let roughness = 1.0 - (self.number("ns").unwrap_or(250.0) / 1000.0).sqrt();
        let metallic = self.number("ka").filter(|_| model == 3.0 || model == 6.0).unwrap_or(0.0);
        self.values.insert("pr", Rgb::splat(roughness));
        self.values.insert("pm", Rgb::splat(metallic));
        for (written, meant) in [("map_ns", "map_pr"), ("map_refl", "map_pm")] {
            let map = self.maps.remove(written);
            self.maps.extend(map.map(|map| (meant, map)));
        }
    }
}
