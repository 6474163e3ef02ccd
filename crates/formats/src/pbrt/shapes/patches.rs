//! Bilinear patches. Their corners come in the order (0, 0), (1, 0), (0, 1), (1, 1).

use std::ops::{Add, Mul};

use glam::{DVec2, DVec3, Vec2, Vec3};

use super::inline::add_grid;
use crate::mesh::Builder;

/// How far the triangles may be from the patches, as a share of the whole mesh's size.
const TOLERANCE: f64 = 1e-4;
const MOST_CELLS: usize = 64;
/// A flat patch is only divided so that its texture does not bend along the diagonal.
const MOST_FLAT_CELLS: usize = 8;
/// A large mesh has small patches, which are divided less.
const MOST_CELLS_IN_ALL: usize = 1 << 19;

fn corners<T: Copy>(values: &[T], patch: &[u32; 4]) -> [T; 4] {
    patch.map(|corner| values[corner as usize])
}

/// Along each side of every patch. It is the same for all, so that neighbours meet at their vertices.
fn cells(mesh: &Builder) -> usize {
    let bound = |pick: fn(DVec3, DVec3) -> DVec3| mesh.positions.iter().copied().reduce(pick).unwrap_or_default();
    let size = bound(DVec3::min).distance(bound(DVec3::max));
    // A cell's diagonal strays by a quarter of its twist, which falls with the square of the count.
    let needed = |twist: f64| (twist / (4.0 * TOLERANCE * size)).sqrt().ceil() as usize;
    let own = |patch: &[u32; 4]| {
        let [a, b, c, d] = corners(&mesh.positions, patch);
        let twist = a - b - c + d;
        let normal = (d - a).cross(c - b).normalize_or_zero();
        needed(twist.dot(normal).abs()).max(needed(twist.length()).min(MOST_FLAT_CELLS))
    };
    let most = (MOST_CELLS_IN_ALL / mesh.face_sizes.len().max(1)).isqrt().clamp(1, MOST_CELLS);
    mesh.corners.as_chunks().0.iter().map(own).fold(1, usize::max).min(most)
}

pub fn triangles(mesh: &Builder) -> u64 {
    (2 * cells(mesh).pow(2) * mesh.face_sizes.len()) as u64
}

fn blend<T: Mul<f64, Output = T> + Add<Output = T>>([a, b, c, d]: [T; 4], DVec2 { x: u, y: v }: DVec2) -> T {
    a * ((1.0 - u) * (1.0 - v)) + b * (u * (1.0 - v)) + c * ((1.0 - u) * v) + d * (u * v)
}

pub fn tessellated(patches: &Builder) -> Builder {
    let cells = cells(patches);
    let mut mesh = Builder::default();
    for patch in patches.corners.as_chunks().0 {
        let positions @ [a, b, c, d] = corners(&patches.positions, patch);
        add_grid(&mut mesh, [cells; 2], |mesh, at| {
            mesh.positions.push(blend(positions, at));
            let uv = match patches.uvs[..] {
                [] => at,
                _ => blend(corners(&patches.uvs, patch).map(|uv| Vec2::from(uv).as_dvec2()), at),
            };
            mesh.uvs.push(uv.as_vec2().into());
            let normal = match patches.normals[..] {
                [] if cells == 1 => return,
                [] => blend([b - a, b - a, d - c, d - c], at).cross(blend([c - a, d - b, c - a, d - b], at)),
                _ => blend(corners(&patches.normals, patch).map(|normal| Vec3::from(normal).as_dvec3()), at),
            };
            mesh.normals.push(normal.normalize_or_zero().as_vec3().into());
        });
    }
    mesh
}
