//! MikkTSpace tangents, which glTF prescribes for a mesh that brings none.

use bevy_mikktspace::{Geometry, Ops, TangentSpace};
use burnish_core::scene::Mesh;
use glam::{Vec3, Vec4};
use rustc_hash::FxHashMap;

/// MikkTSpace compares all the faces at a vertex with each other. These many pairs take about a second.
const FREE_PAIRS: usize = 1 << 26;
const PAIRS_PER_TRIANGLE: usize = 256;

/// Stands for the direction of u on the triangle at hand.
const NO_TANGENT: [f32; 4] = [0.0; 4];

/// Vertices are split where their faces disagree. A flat-shaded mesh is left alone: the renderer's own are the same.
pub fn add(mesh: &mut Mesh) {
    if mesh.normals.is_empty() || mesh.uvs.is_empty() || would_take_too_long(mesh) {
        return;
    }
    let mut corners = Corners { mesh, tangents: vec![NO_TANGENT; 3 * mesh.triangles.len()] };
    if bevy_mikktspace::generate_tangents(&mut corners).is_ok() {
        let tangents = corners.tangents;
        split(mesh, &tangents);
    }
}

fn would_take_too_long(mesh: &Mesh) -> bool {
    let mut uses = vec![0; mesh.positions.len()];
    mesh.triangles.as_flattened().iter().for_each(|&vertex| uses[vertex as usize] += 1);
    let mut faces = FxHashMap::<[u32; 3], usize>::default();
    for (position, uses) in mesh.positions.iter().zip(uses) {
        *faces.entry(position.map(f32::to_bits)).or_default() += uses;
    }
    faces.values().map(|count| count * count).sum::<usize>() > FREE_PAIRS + PAIRS_PER_TRIANGLE * mesh.triangles.len()
}

/// `tangents` has one for each corner.
fn split(mesh: &mut Mesh, tangents: &[[f32; 4]]) {
    fn copy<T: Copy>(values: &mut Vec<T>, vertex: usize) {
        values.extend(values.get(vertex).copied());
    }
    let mut own = vec![None; mesh.positions.len()];
    let mut copies = FxHashMap::default();
    for (corner, &tangent) in mesh.triangles.as_flattened_mut().iter_mut().zip(tangents) {
        let vertex = *corner as usize;
        if *own[vertex].get_or_insert(tangent) == tangent {
            continue;
        }
        *corner = *copies.entry((vertex, tangent.map(f32::to_bits))).or_insert_with(|| {
            [&mut mesh.positions, &mut mesh.normals, &mut mesh.colors].into_iter().for_each(|list| copy(list, vertex));
            mesh.more_uvs.iter_mut().chain([&mut mesh.uvs]).for_each(|list| copy(list, vertex));
            copy(&mut mesh.alphas, vertex);
            own.push(Some(tangent));
            own.len() as u32 - 1
        });
    }
    mesh.tangents = own.into_iter().map(|tangent| tangent.unwrap_or(NO_TANGENT)).collect();
}

struct Corners<'a> {
    mesh: &'a Mesh,
    tangents: Vec<[f32; 4]>,
}

impl Corners<'_> {
    fn vertex(&self, face: usize, corner: usize) -> usize {
        self.mesh.triangles[face][corner] as usize
    }
}

impl Geometry<SameEverywhere> for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.mesh.triangles.len()
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.mesh.positions[self.vertex(face, corner)]
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        Vec3::from(self.mesh.normals[self.vertex(face, corner)]).normalize_or_zero().into()
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        self.mesh.uvs[self.vertex(face, corner)]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        let tangent = space.map(|space| space.tangent_encoded()).filter(|&tangent| Vec4::from(tangent).is_finite());
        self.tangents[3 * face + corner] = tangent.unwrap_or(NO_TANGENT);
    }
}

/// The library's own functions are the platform's.
struct SameEverywhere;

impl Ops for SameEverywhere {
    fn sqrt(x: f32) -> f32 {
        x.sqrt()
    }

    fn acos(x: f32) -> f32 {
        libm::acosf(x)
    }
}
