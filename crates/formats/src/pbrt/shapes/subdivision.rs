//! Loop subdivision with pbrt's weights (Loop 1987, "Smooth Subdivision Surfaces Based on Triangles"; the rules at
//! boundaries are from Hoppe et al. 1994, "Piecewise Smooth Surface Reconstruction").

use std::f64::consts::{PI, TAU};

use glam::DVec3;
use rayon::prelude::*;

use crate::mesh::Builder;

struct Level {
    positions: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
}

/// The two vertices of an edge, the lower first, and the corner that it starts from in one of its triangles.
type Side = ([u32; 2], u32);

/// The sum and the count of some of a vertex's neighbours.
#[derive(Clone, Copy, Default)]
struct Neighbours(DVec3, u32);

/// The vertices are moved onto the limit surface, and have its normals. Also tells whether the mesh is a manifold.
pub fn limit_surface(control: Builder, levels: u64) -> (Builder, bool) {
    let triangles = control.corners.as_chunks().0.iter().copied().filter(|[a, b, c]| a != b && b != c && c != a);
    let mut level = Level { positions: control.positions, triangles: triangles.collect() };
    let mut sides = level.sides();
    let is_manifold = edges(&sides).all(|edge| edge.len() <= 2);
    for _ in 0..if sides.is_empty() { 0 } else { levels } {
        level = level.divided(&sides);
        sides = level.sides();
    }
    level.positions = level.smoothed(&sides, |valence| 1.0 / (valence + 3.0 / (8.0 * beta(valence))), 1.0 / 5.0);
    let normals = level.normals();
    let face_sizes = vec![3; level.triangles.len()];
    let corners = level.triangles.into_flattened();
    (Builder { positions: level.positions, normals, corners, face_sizes, ..Builder::default() }, is_manifold)
}

fn beta(valence: f64) -> f64 {
    if valence == 3.0 { 3.0 / 16.0 } else { 3.0 / (8.0 * valence) }
}

fn edges(sides: &[Side]) -> impl Iterator<Item = &[Side]> {
    sides.chunk_by(|a, b| a.0 == b.0)
}

impl Level {
    /// The vertex that is `steps` on from a corner, around its triangle.
    fn vertex(&self, corner: u32, steps: u32) -> u32 {
        self.triangles[corner as usize / 3][(corner + steps) as usize % 3]
    }

    fn position(&self, vertex: u32) -> DVec3 {
        self.positions[vertex as usize]
    }

    fn corners(&self) -> std::ops::Range<u32> {
        0..3 * self.triangles.len() as u32
    }

    /// Sorted, so that those of one edge are together.
    fn sides(&self) -> Vec<Side> {
        let side = |corner| {
            let (from, to) = (self.vertex(corner, 0), self.vertex(corner, 1));
            ([from.min(to), from.max(to)], corner)
        };
        let mut sides: Vec<Side> = self.corners().map(side).collect();
        sides.par_sort_unstable();
        sides
    }

    /// Blends each vertex with its neighbours. An edge without exactly two faces is a boundary, and a vertex with
    /// other than two of those stays where it is.
    fn smoothed(&self, sides: &[Side], inner_weight: fn(f64) -> f64, boundary_weight: f64) -> Vec<DVec3> {
        let mut around = vec![[Neighbours::default(); 2]; self.positions.len()];
        for edge in edges(sides) {
            let [a, b] = edge[0].0;
            for (own, other) in [(a, b), (b, a)] {
                let Neighbours(sum, count) = &mut around[own as usize][usize::from(edge.len() != 2)];
                *sum += self.position(other);
                *count += 1;
            }
        }
        let blend = |(&own, &[inner, boundary]): (&DVec3, &[Neighbours; 2])| {
            let (Neighbours(sum, count), weight) = match (inner.1, boundary.1) {
                (1.., 0) => (inner, inner_weight(inner.1.into())),
                (_, 2) => (boundary, boundary_weight),
                _ => return own,
            };
            own * (1.0 - f64::from(count) * weight) + sum * weight
        };
        self.positions.iter().zip(&around).map(blend).collect()
    }

    fn divided(&self, sides: &[Side]) -> Self {
        let mut positions = self.smoothed(sides, beta, 1.0 / 8.0);
        let mut middles = vec![0; sides.len()];
        for edge in edges(sides) {
            edge.iter().for_each(|&(_, corner)| middles[corner as usize] = positions.len() as u32);
            let ends = self.position(edge[0].0[0]) + self.position(edge[0].0[1]);
            positions.push(match edge {
                [(_, a), (_, b)] => {
                    (ends * 3.0 + self.position(self.vertex(*a, 2)) + self.position(self.vertex(*b, 2))) / 8.0
                }
                _ => ends / 2.0,
            });
        }
        let quarters =
            |(&[a, b, c], &[ab, bc, ca]): (&[u32; 3], &[u32; 3])| [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]];
        Self { positions, triangles: self.triangles.iter().zip(middles.as_chunks().0).flat_map(quarters).collect() }
    }

    /// pbrt's point to the side from which the triangles are clockwise, which makes that side the front.
    fn normals(&self) -> Vec<[f32; 3]> {
        let mut wedges: Vec<[u32; 3]> =
            self.corners().map(|corner| [0, 1, 2].map(|steps| self.vertex(corner, steps))).collect();
        wedges.par_sort_unstable();
        let mut normals = vec![[0.0; 3]; self.positions.len()];
        let mut ring = Vec::new();
        for fan in wedges.chunk_by(|a, b| a[0] == b[0]) {
            let offset = |vertex: u32| self.position(vertex) - self.position(fan[0][0]);
            let of_faces: DVec3 = fan.iter().map(|&[_, from, to]| offset(to).cross(offset(from))).sum();
            let of_limit = order_ring(fan, &mut ring).map(|is_closed| limit_normal(&ring, is_closed, offset));
            let normal = of_limit.and_then(DVec3::try_normalize).unwrap_or(of_faces.normalize_or_zero());
            normals[fan[0][0] as usize] = (normal * normal.dot(of_faces).signum()).as_vec3().into();
        }
        normals
    }
}

/// Puts a vertex's neighbours in order, and tells whether they go all the way round. A `fan` is its triangles, each
/// starting from it, and sorted. There is no order if they do not form one strip.
fn order_ring(fan: &[[u32; 3]], ring: &mut Vec<u32>) -> Option<bool> {
    ring.clear();
    ring.extend(fan.iter().map(|wedge| wedge[2]));
    ring.sort_unstable();
    let start = fan.iter().find(|wedge| ring.binary_search(&wedge[1]).is_err()).unwrap_or(&fan[0])[1];
    ring.clear();
    ring.push(start);
    while ring.len() <= fan.len() {
        let next = fan[fan.binary_search_by_key(&ring[ring.len() - 1], |wedge| wedge[1]).ok()?][2];
        if next == start {
            return (ring.len() == fan.len()).then_some(true);
        }
        ring.push(next);
    }
    Some(false)
}

/// Of any length, and to either side.
fn limit_normal(ring: &[u32], is_closed: bool, offset: impl Fn(u32) -> DVec3) -> DVec3 {
    let weighted = |weight: &dyn Fn(f64) -> f64| -> DVec3 {
        ring.iter().enumerate().map(|(index, &vertex)| offset(vertex) * weight(index as f64)).sum()
    };
    let count = ring.len() as f64;
    let first = offset(ring[0]);
    let last = offset(ring[ring.len() - 1]);
    if is_closed {
        return weighted(&|index| libm::cos(TAU * index / count))
            .cross(weighted(&|index| libm::sin(TAU * index / count)));
    }
    let step = PI / (count - 1.0);
    let inwards = match *ring {
        [_, _] => first + last,
        [_, middle, _] => offset(middle),
        [_, second, third, _] => (offset(second) + offset(third)) * 2.0 - first - last,
        _ => {
            weighted(&|index| (2.0 - 2.0 * libm::cos(step)) * libm::sin(index * step))
                - (first + last) * libm::sin(step)
        }
    };
    (last - first).cross(inwards)
}
