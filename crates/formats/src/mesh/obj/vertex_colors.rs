//! The colours of vertices: after their coordinates, or in ZBrush's `#MRGB` comments. Some vertices may have none.

use crate::error::quoted;
use crate::mesh::colors;

const NONE: [f32; 3] = [-1.0; 3];

#[derive(Default)]
pub struct VertexColors {
    /// By vertex, as far as the last that has a colour.
    colors: Vec<[f32; 3]>,
    /// The colours of each run of `#MRGB` lines, and how many vertices came before it.
    polypaint: Vec<(usize, Vec<[f32; 3]>)>,
}

impl VertexColors {
    pub fn set(&mut self, vertex: usize, color: [f32; 3]) {
        self.colors.resize(vertex, NONE);
        self.colors.push(color);
    }

    /// Each entry is a mask, red, green and blue, in two hexadecimal digits each.
    pub fn add_polypaint(&mut self, vertices_so_far: usize, digits: &str) -> Result<(), String> {
        if self.polypaint.last().is_none_or(|&(vertices, _)| vertices != vertices_so_far) {
            self.polypaint.push((vertices_so_far, Vec::new()));
        }
        let (_, block) = self.polypaint.last_mut().expect("one was just added");
        for entry in digits.as_bytes().chunks(8).map(String::from_utf8_lossy) {
            let packed = u32::from_str_radix(&entry, 16).ok().filter(|_| entry.len() == 8);
            let packed =
                packed.ok_or_else(|| format!("{} is not a colour of eight hexadecimal digits", quoted(&entry)))?;
            let [_mask, color @ ..] = packed.to_be_bytes();
            block.push(color.map(|byte| f32::from(byte) / 255.0));
        }
        Ok(())
    }

    /// Nothing, or a colour from 0 to 1 for each of the `vertices` that [`has_color`].
    pub fn finish(self, vertices: usize) -> Vec<[f32; 3]> {
        let Self { mut colors, polypaint } = self;
        let white = colors::white_level(&colors);
        colors::divide(&mut colors, white);
        if polypaint.is_empty() && !colors.iter().any(has_color) {
            return Vec::new();
        }
        colors.resize(vertices, NONE);
        // A block follows the vertices that it paints.
        for (end, block) in polypaint {
            let start = end.saturating_sub(block.len());
            colors[start..].iter_mut().zip(block).for_each(|(color, painted)| *color = painted);
        }
        colors
    }
}

/// Negative values stand for none, as in Blender.
pub fn has_color(color: &[f32; 3]) -> bool {
    !color.iter().all(|&channel| channel < 0.0)
}
