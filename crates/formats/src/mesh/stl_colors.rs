//! The colours that programs put into STL files, each in its own way.
//!
//! Each colour becomes a material, so the facets go on sharing their vertices.

use std::sync::Arc;

use burnish_core::color::{Rgb, srgb_to_linear};
use burnish_core::scene::Material;
use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::colors;

/// The top bit of a facet's attribute. The fifteen below it are three channels.
const FLAG: u16 = 1 << 15;
/// How MeshLab starts a file in the manner of Magics. Unlike Magics, it sets the flag on facets that have a colour.
const MESHLAB: &[u8] = b"COLOR=\x7f\x7f\x7f MATERIAL=";

/// In sRGB, from 0 to 1.
type Color = [f32; 3];

/// The distinct colours of the facets so far.
#[derive(Default)]
pub struct Palette {
    indices: FxHashMap<Option<[u32; 3]>, u32>,
    colors: Vec<Option<Color>>,
    facets: usize,
    /// Empty until there are two colours.
    face_materials: Vec<u32>,
}

impl Palette {
    pub fn add_facet(&mut self, color: Option<Color>) {
        self.facets += 1;
        if self.colors == [color] {
            return;
        }
        let index = *self.indices.entry(color.map(|color| color.map(f32::to_bits))).or_insert_with(|| {
            self.colors.push(color);
            self.colors.len() as u32 - 1
        });
        if self.colors.len() > 1 {
            self.face_materials.resize(self.facets - 1, 0);
            self.face_materials.push(index);
        }
    }

    pub fn paint(self, mesh: Builder) -> Builder {
        if self.colors.iter().all(Option::is_none) {
            return mesh;
        }
        let material = |color: Option<Color>| match color {
            Some(color) => Material::diffuse(Rgb::from(color.map(srgb_to_linear))),
            None => Material::default(),
        };
        let materials = self.colors.into_iter().map(material).map(Arc::new).collect();
        Builder { materials, face_materials: self.face_materials, ..mesh }
    }
}

/// Magics has the part's colour in the header, and clears the flag of a facet with its own, whose low bits are red.
/// VisCAM and SolidView set the flag, and their low bits are blue.
pub fn of_binary(header: &[u8], attributes: impl Iterator<Item = u16> + Clone) -> Palette {
    let is_meshlab = header.starts_with(MESHLAB);
    let part_color = color_after(header, b"COLOR=").filter(|_| !is_meshlab);
    let part_color = part_color.map(|color| color_after(header, b"MATERIAL=").unwrap_or(color));
    // Attributes that were never filled in do not make a black part.
    let are_colors = attributes.clone().any(|attribute| attribute & !FLAG != 0);
    let mut palette = Palette::default();
    for attribute in attributes {
        let channel = |shift: u16| f32::from(attribute >> shift & 31) / 31.0;
        palette.add_facet(match (attribute & FLAG != 0, part_color) {
            _ if !are_colors => part_color,
            (false, Some(_)) => Some([0, 5, 10].map(channel)),
            (true, None) if is_meshlab => Some([0, 5, 10].map(channel)),
            (true, None) => Some([10, 5, 0].map(channel)),
            _ => part_color,
        });
    }
    palette
}

fn color_after(header: &[u8], label: &[u8]) -> Option<Color> {
    let start = header.windows(label.len()).position(|window| window == label)? + label.len();
    Some(header[start..].first_chunk::<3>()?.map(|byte| f32::from(byte) / 255.0))
}

/// That of a `color` line in a text file.
pub fn of_text(channels: [f64; 3]) -> Color {
    let color = channels.map(|channel| channel as f32);
    let white = colors::white_level(&[color]);
    color.map(|channel| if channel > 0.0 { (channel / white).min(1.0) } else { 0.0 })
}
