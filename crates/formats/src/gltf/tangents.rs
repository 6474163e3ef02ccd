//! MikkTSpace tangents, which glTF prescribes for a mesh that brings none.

use bevy_mikktspace::{Geometry, Ops, TangentSpace};
use burnish_core::scene::Mesh;
use glam::{Vec3, Vec4};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// MikkTSpace compares all the faces at a vertex with each other. These many pairs take about a second.
const FREE_PAIRS: usize = 1 << 26;
const PAIRS_PER_TRIANGLE: usize = 256;
/// Points whose tangents are made in one go.
const PATCH: usize = 1 << 13;

/// Stands for the direction of u on the triangle at hand.
const NO_TANGENT: [f32; 4] = [0.0; 4];

/// Vertices are split where their faces disagree. A flat-shaded mesh is left alone: the renderer's own are the same.
pub fn add(mesh: &mut Mesh) {
    if mesh.normals.is_empty() || mesh.uvs.is_empty() {
        return;
    }
    let (points, uses) = points(mesh);
    if uses.iter().map(|count| count * count).sum::<usize>() > FREE_PAIRS + PAIRS_PER_TRIANGLE * mesh.triangles.len() {
        return;
    }
    // A tangent depends only on the faces around its point, so patches that overlap by those can be done in parallel.
    let patch_of = |vertex: u32| points[vertex as usize] / PATCH;
    let mut patches = vec![Vec::new(); uses.len().div_ceil(PATCH)];
    for (face, corners) in mesh.triangles.iter().enumerate() {
        for patch in corners.map(patch_of) {
            if patches[patch].last() != Some(&face) {
                patches[patch].push(face);
            }
        }
    }
    let patches: Vec<Patch> = patches.into_par_iter().map(|faces| Patch::new(mesh, faces)).collect();
    let mut tangents = vec![[NO_TANGENT; 3]; mesh.triangles.len()];
    for (index, patch) in patches.into_iter().enumerate() {
        for (face, own) in patch.faces.into_iter().zip(patch.tangents) {
            for corner in (0..3).filter(|&corner| patch_of(mesh.triangles[face][corner]) == index) {
                tangents[face][corner] = own[corner];
            }
        }
    }
    split(mesh, tangents.as_flattened());
}

/// Numbers the distinct positions as the faces reach them. Returns each vertex's number, and how often each is used.
fn points(mesh: &Mesh) -> (Vec<usize>, Vec<usize>) {
    const UNSEEN: usize = usize::MAX;
    let mut points = vec![UNSEEN; mesh.positions.len()];
    let mut uses = Vec::new();
    let mut known = FxHashMap::default();
    for vertex in mesh.triangles.as_flattened().iter().map(|&vertex| vertex as usize) {
        if points[vertex] == UNSEEN {
            // Adding 0 turns -0 into 0.
            points[vertex] = *known.entry(mesh.positions[vertex].map(|x| (x + 0.0).to_bits())).or_insert(uses.len());
            uses.resize(known.len(), 0);
        }
        uses[points[vertex]] += 1;
    }
    (points, uses)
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

struct Patch<'a> {
    mesh: &'a Mesh,
    faces: Vec<usize>,
    tangents: Vec<[[f32; 4]; 3]>,
}

impl<'a> Patch<'a> {
    fn new(mesh: &'a Mesh, faces: Vec<usize>) -> Self {
        let mut patch = Self { mesh, tangents: vec![[NO_TANGENT; 3]; faces.len()], faces };
        bevy_mikktspace::generate_tangents(&mut patch).expect("its error type has no values");
        patch
    }

    fn vertex(&self, face: usize, corner: usize) -> usize {
        self.mesh.triangles[self.faces[face]][corner] as usize
    }
}

impl Geometry<SameEverywhere> for Patch<'_> {
    fn num_faces(&self) -> usize {
        self.faces.len()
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
        self.tangents[face][corner] = tangent.unwrap_or(NO_TANGENT);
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
