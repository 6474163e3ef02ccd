//! The syntax of Wavefront MTL: named materials, each a list of colours, numbers and maps.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use burnish_core::color::Rgb;
use burnish_core::scene::{Channel, Named, Wrap};
use glam::Vec2;

use super::statements::{Statement, statements};
use crate::assets::Assets;

const VALUES: [&str; 17] =
    ["ka", "kd", "ks", "ke", "tf", "ns", "ni", "d", "tr", "illum", "pr", "pm", "ps", "pc", "pcr", "aniso", "anisor"];
const MAPS: [&str; 12] = [
    "map_kd", "map_ks", "map_ke", "map_d", "map_pr", "map_pm", "map_ps", "map_ns", "map_refl", "norm", "bump",
    "map_bump",
];

/// Its keywords are in lower case.
#[derive(Default)]
pub struct Definition {
    pub values: HashMap<&'static str, Rgb>,
    pub maps: HashMap<&'static str, Map>,
}

impl Definition {
    /// Without the PBR extension, Blender writes roughness as `Ns`, and metallic as `Ka` under `illum` 3 or 6.
    fn restore_blender_values(&mut self) {
        let number = |key| self.values.get(key).map(|value| value.x);
        let (Some(exponent), Some(model @ 2.0..), None) = (number("ns"), number("illum"), number("pr")) else { return };
        let metallic = number("ka").filter(|_| model == 3.0 || model == 6.0).unwrap_or(0.0);
        self.values.extend(
            [("pr", 1.0 - (exponent / 1000.0).sqrt()), ("pm", metallic)].map(|(key, value)| (key, Rgb::splat(value))),
        );
        for (old, new) in [("map_ns", "map_pr"), ("map_refl", "map_pm")] {
            let map = self.maps.remove(old);
            self.maps.extend(map.map(|map| (new, map)));
        }
    }
}

pub struct Map {
    pub path: PathBuf,
    /// The library and the line that name it.
    pub place: String,
    pub scale: Vec2,
    pub offset: Vec2,
    pub wrap: Wrap,
    pub channel: Option<Channel>,
    pub bump_multiplier: f32,
}

/// Adds the materials of the library at `path`, but for those that an earlier one has defined.
pub fn parse(text: &str, path: &Path, assets: &Assets, all: &mut HashMap<String, Definition>) -> Result<(), String> {
    let mut own: Vec<(String, Definition)> = Vec::new();
    for statement in statements(text) {
        let (keyword, place) =
            (statement.keyword.to_lowercase(), format!("{}, line {}", path.display(), statement.line));
        let known = |list: &[&'static str]| list.iter().copied().find(|known| *known == keyword);
        let fail = |cause: String| format!("{place}: {cause}");
        match (own.last_mut(), known(&VALUES), known(&MAPS)) {
            _ if keyword == "newmtl" => own.push((statement.name().into(), Definition::default())),
            (Some((_, definition)), Some(key), _) => {
                definition.values.extend(value(&statement).map_err(fail)?.map(|value| (key, value)))
            }
            (Some((_, definition)), _, Some(key)) => {
                let map = map(statement.name(), place.clone(), |name| assets.resolve_exported(path, name));
                definition.maps.extend(map.map_err(fail)?.map(|map| (key, map)));
            }
            _ => {}
        }
    }
    for (name, mut definition) in own {
        if text.starts_with("# Blender") {
            definition.restore_blender_values();
        }
        definition.maps.retain(|&key, _| key != "map_ns" && key != "map_refl");
        all.entry(name).or_insert(definition);
    }
    Ok(())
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

/// Options, and then a name that may have spaces. Exporters leave the name out for a map that is not there.
fn map(
    mut rest: &str,
    place: String,
    resolve: impl Fn(&str) -> Result<PathBuf, String>,
) -> Result<Option<Map>, String> {
    let (scale, offset, wrap) = (Vec2::ONE, Vec2::ZERO, Wrap::Repeat);
    let mut map = Map { path: PathBuf::new(), place, scale, offset, wrap, channel: None, bump_multiplier: 1.0 };
    loop {
        let (option, after) = first_word(rest);
        match option {
            "-s" => (map.scale, rest) = pair(after, 1.0),
            "-o" => (map.offset, rest) = pair(after, 0.0),
            "-bm" => (Vec2 { x: map.bump_multiplier, .. }, rest) = pair(after, 1.0),
            "-t" | "-mm" | "-boost" | "-texres" => rest = pair(after, 0.0).1,
            "-clamp" | "-imfchan" | "-blendu" | "-blendv" | "-cc" | "-type" | "-colorspace" => {
                let value;
                (value, rest) = first_word(after);
                match (option, value) {
                    ("-clamp", "on") => map.wrap = Wrap::Clamp,
                    ("-imfchan", "m") => map.channel = Some(Channel::Alpha),
                    ("-imfchan", _) => map.channel = Channel::from_name(value),
                    _ => {}
                }
            }
            "" => return Ok(None),
            _ => return Ok(Some(Map { path: resolve(rest.trim_matches('"'))?, ..map })),
        }
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once([' ', '\t']).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// The first two of up to three numbers, and what follows them.
fn pair(mut text: &str, default: f32) -> (Vec2, &str) {
    let mut values = [default; 3];
    for value in &mut values {
        let (word, rest) = first_word(text);
        let Some(number) = word.parse::<f32>().ok().filter(|number| number.is_finite()) else { break };
        (*value, text) = (number, rest);
    }
    (Vec2::from_slice(&values), text)
}
