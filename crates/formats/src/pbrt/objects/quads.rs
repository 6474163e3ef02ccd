//! pbrt has no quads or boxes, so files spell them as triangles. Burnish traces quads faster, and samples them better.

use burnish_core::scene::{Mesh, Shape};

use crate::pbrt::shapes::{area_vector, vertex};

/// Those of a box.
const MOST_TRIANGLES: usize = 12;
/// What rounding to six digits may do to a corner, as a share of the sides.
const SLACK: f64 = 4e-6;

/// The same surface as quads, if all its triangles pair up into flat-shaded parallelograms.
pub fn of(mesh: &Mesh) -> Option<Vec<Shape>> {
    let (pairs, []) = mesh.triangles.as_chunks() else { return None };
    (mesh.triangles.len() <= MOST_TRIANGLES).then(|| pairs.iter().map(|&pair| quad(mesh, pair)).collect())?
}

fn quad(mesh: &Mesh, pair @ [first, second]: [[u32; 3]; 2]) -> Option<Shape> {
    let normal = area_vector(mesh, first).try_normalize()?;
    let is_flat = |&corner: &u32| vertex(&mesh.normals, corner).normalize_or(normal).cross(normal).length() < 1e-4;
    if !(mesh.normals.is_empty() || pair.as_flattened().iter().all(is_flat)) {
        return None;
    }
    let turned =
        |triangle: [u32; 3], start: usize| [0, 1, 2].map(|step| vertex(&mesh.positions, triangle[(start + step) % 3]));
    (0..9).find_map(|turns| {
        let [corner, along_u, along_v] = turned(first, turns % 3);
        let [opposite, other_v, other_u] = turned(second, turns / 3);
        let (u, v) = (along_u - corner, along_v - corner);
        let closes = opposite.distance(corner + u + v) <= SLACK * (u.length() + v.length());
        (closes && along_u == other_u && along_v == other_v).then_some(Shape::Quad {
            corner: mesh.origin + corner,
            u,
            v,
        })
    })
}
