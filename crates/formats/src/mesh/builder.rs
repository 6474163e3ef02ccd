//! What all mesh readers fill in, and the checks and conversions that they share.

use std::sync::Arc;

use burnish_core::color::srgb_to_linear;
use burnish_core::scene::{Material, Mesh};
use glam::DVec3;

use super::polygon::Triangulator;

pub const NO_SURFACE: &str = "there is no surface to render";

#[derive(Default)]
pub struct Builder {
    pub positions: Vec<DVec3>,
    /// These three are empty, or as long as `positions`.
    pub normals: Vec<[f32; 3]>,
    pub uvs: Vec<[f32; 2]>,
    /// sRGB, from 0 to 1.
    pub colors: Vec<[f32; 3]>,
    /// The vertices of all faces in turn, each within `positions`, and how many each face has.
    pub corners: Vec<u32>,
    pub face_sizes: Vec<u32>,
    /// Empty, or an index into `materials` for each face.
    pub face_materials: Vec<u32>,
    pub materials: Vec<Arc<Material>>,
    pub points: usize,
    pub lines: usize,
}

impl Builder {
    /// The mesh, and a warning on what had no area.
    pub fn finish(mut self) -> Result<(Mesh, Option<String>), String> {
        let mut triangles = Vec::with_capacity(self.face_sizes.len());
        let mut triangle_materials = Vec::new();
        let mut triangulator = Triangulator::default();
        let mut rest = &self.corners[..];
        for (face, &size) in self.face_sizes.iter().enumerate() {
            let corners;
            (corners, rest) = rest.split_at(size as usize);
            self.points += usize::from(size == 1);
            self.lines += usize::from(size == 2);
            triangulator
                .add(corners, &self.positions, &mut triangles)
                .map_err(|cause| format!("face {}: {cause}", face + 1))?;
            if let Some(&material) = self.face_materials.get(face) {
                triangle_materials.resize(triangles.len(), material);
            }
        }
        let (origin, positions) = single_precision(&self.positions);
        let corner = |vertex: u32| glam::Vec3::from(positions[vertex as usize]).as_dvec3();
        let has_area = |&[a, b, c]: &[u32; 3]| (corner(b) - corner(a)).cross(corner(c) - corner(a)) != DVec3::ZERO;
        self.points = self.points.max(if self.lines == 0 && triangles.is_empty() { positions.len() } else { 0 });
        let skipped = skipped(self.points, self.lines, triangles.iter().any(has_area))?;
        // Exporters write NaN for the normals and texture coordinates of degenerate faces.
        self.normals
            .iter_mut()
            .filter(|normal| !normal.iter().all(|x| x.is_finite()))
            .for_each(|normal| *normal = [0.0; 3]);
        self.uvs.as_flattened_mut().iter_mut().filter(|x| !x.is_finite()).for_each(|x| *x = 0.0);
        self.colors
            .as_flattened_mut()
            .iter_mut()
            .for_each(|x| *x = if *x > 0.0 { srgb_to_linear(x.min(1.0)) } else { 0.0 });
        let Self { normals, uvs, colors, materials, .. } = self;
        Ok((
            Mesh {
                origin,
                positions,
                normals,
                uvs,
                colors,
                triangles,
                materials,
                triangle_materials,
                ..Mesh::default()
            },
            skipped,
        ))
    }
}

/// A warning on the points and lines of a file, if it has any. Without a surface, they are an error.
pub fn skipped(points: usize, lines: usize, has_surface: bool) -> Result<Option<String>, String> {
    let counts = [(points, "point"), (lines, "line")].into_iter().filter(|&(count, _)| count > 0);
    let parts = counts.map(|(count, what)| format!("{count} {what}{}", if count == 1 { "" } else { "s" }));
    match (parts.collect::<Vec<_>>().join(" and ").as_str(), has_surface) {
        ("", false) => Err(format!("{NO_SURFACE}: no face has any area")),
        (skipped, false) => Err(format!("{NO_SURFACE}, only {skipped}")),
        ("", true) => Ok(None),
        (skipped, true) => Ok(Some(format!("skipped {skipped}, since they have no area"))),
    }
}

pub fn position(coordinates: [f64; 3]) -> Result<DVec3, String> {
    match coordinates.iter().find(|x| x.is_nan() || x.abs() > 1e30) {
        Some(bad) => Err(format!("a vertex has the coordinate {bad:e}, which is not a number within ±1e30")),
        None => Ok(coordinates.into()),
    }
}

/// An origin and the offsets from it. A survey model may be metres across and a million metres away.
pub fn single_precision(positions: &[DVec3]) -> (DVec3, Vec<[f32; 3]>) {
    let first = positions.first().copied().unwrap_or_default();
    let reach = positions.iter().fold(0.0, |reach, position| (*position - first).abs().max_element().max(reach));
    let origin = if first.abs().max_element() > 16.0 * reach { first } else { DVec3::ZERO };
    (origin, positions.iter().map(|position| (*position - origin).as_vec3().into()).collect())
}
