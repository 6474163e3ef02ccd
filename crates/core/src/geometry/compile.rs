//! Turns the objects of a scene into primitives and instances.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};
use rayon::prelude::*;

use super::vertex_normals::vertex_normals;
use super::{Geometry, Instance, MaterialId, MaterialRegistry, TransformRow};
use crate::render_space::RenderSpace;
use crate::scene::{Bounds, Mesh, Object, Scene, Shape};
use crate::shape::triangle::Vertex;

/// The copies of a mesh are made real if they have no more triangles than this in all. That traces faster.
const FEW_TRIANGLES: usize = 4096;

/// The objects that use one mesh with the same normals.
struct MeshUses<'a> {
    mesh: &'a Mesh,
    smooth: Option<bool>,
    solidity: Solidity,
    /// With their numbers.
    objects: Vec<(u32, &'a Object)>,
}

/// Which faces of a mesh bound solids. Those are mended, so objects that differ in this cannot share the mesh.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Solidity {
    None,
    ByOwnMaterials,
    All,
}

impl Geometry {
    /// `bounds` has those of each object.
    pub fn new(
        scene: &Scene,
        bounds: &[Bounds],
        space: RenderSpace,
        materials: &mut (impl MaterialRegistry + Sync),
    ) -> Self {
        let mut geometry = Self::default();
        geometry.add_instance(
            Instance { shape: 0, object_number: 0 },
            DAffine3::IDENTITY,
            DVec3::ZERO,
            MaterialId::NONE,
        );
        geometry.add_analytic(scene, space, materials);
        geometry.add_analytic_shells(scene, bounds, materials);
        let (copied, shared): (Vec<_>, Vec<_>) = mesh_uses(&scene.objects).into_iter().partition(|uses| {
            uses.objects.len() == 1 || uses.objects.len() * uses.mesh.triangles.len() <= FEW_TRIANGLES
        });
        geometry.add_copied_meshes(copied, space, materials);
        for uses in shared {
            geometry.add_shared_mesh(uses, space, materials);
        }
        geometry.materials.push(MaterialId::NONE);
        geometry
    }

    fn add_copied_meshes(
        &mut self,
        meshes: Vec<MeshUses>,
        space: RenderSpace,
        materials: &mut (impl MaterialRegistry + Sync),
    ) {
        let first = self.materials.len() as u32;
        let has_solids = meshes.iter().any(|uses| uses.solidity != Solidity::None);
        for MeshUses { mesh, smooth, objects, .. } in meshes {
            let normals = vertex_normals(mesh, smooth);
            for (number, object) in objects {
                self.object_numbers.push((self.materials.len() as u32, number));
                let material = object.material.as_ref().map(|material| materials.register(Some(material)));
                let primitives = self.add_mesh(mesh, &normals, placed(mesh, object, space), material, materials);
                self.turn_lamps_to_their_normals(mesh, primitives, |material| materials.shines_along_normals(material));
            }
        }
        if has_solids {
            let caps = self.find_shells(
                first..self.materials.len() as u32,
                |material| materials.filling(material),
                |geometry, primitive| geometry.object_of(primitive, 0),
            );
            self.object_numbers.extend(caps);
        }
        self.direct.push(first..self.materials.len() as u32);
    }

    fn add_shared_mesh(&mut self, uses: MeshUses, space: RenderSpace, materials: &mut (impl MaterialRegistry + Sync)) {
        let MeshUses { mesh, smooth, solidity, objects } = uses;
        // The mesh's own materials are left out if no object shows them.
        let unused = objects.iter().all(|(_, object)| object.material.is_some()).then_some(MaterialId::NONE);
        let primitives = self.add_mesh(mesh, &vertex_normals(mesh, smooth), DAffine3::IDENTITY, unused, materials);
        let magnitude = Bounds::of_positions(mesh).magnitude();
        let mut is_lamp = false;
        let mut replaced_filling = None;
        for (number, object) in objects {
            let material =
                object.material.as_ref().map_or(MaterialId::NONE, |material| materials.register(Some(material)));
            is_lamp |= materials.shines_along_normals(material);
            replaced_filling = replaced_filling.or(materials.filling(material));
            let instance = Instance { shape: self.shared.len(), object_number: number };
            self.add_instance(instance, placed(mesh, object, space), magnitude, material);
        }
        let shines = |material| is_lamp || materials.shines_along_normals(material);
        self.turn_lamps_to_their_normals(mesh, primitives.clone(), shines);
        if solidity != Solidity::None {
            let filling = |material| replaced_filling.or_else(|| materials.filling(material));
            self.find_shells(primitives.clone(), filling, |_, _| 0);
        }
        self.shared.push(primitives.start..self.materials.len() as u32);
    }

    /// Turns over the glowing triangles that are wound against the normals that their mesh states.
    fn turn_lamps_to_their_normals(
        &mut self,
        mesh: &Mesh,
        primitives: Range<u32>,
        shines: impl Fn(MaterialId) -> bool,
    ) {
        if mesh.normals.is_empty() {
            return;
        }
        for (primitive, corners) in primitives.zip(&mesh.triangles) {
            if shines(self.own_material(primitive)) {
                let [a, b, c] = corners.map(|vertex| Vec3::from(mesh.positions[vertex as usize]).as_dvec3());
                let stated: DVec3 =
                    corners.iter().map(|&vertex| Vec3::from(mesh.normals[vertex as usize]).as_dvec3()).sum();
                if stated.dot((b - a).cross(c - a)) < 0.0 {
                    self.triangle_mut(primitive).swap(1, 2);
                }
            }
        }
    }

    /// Returns the ids of the triangles. Without a `material`, they keep the mesh's own.
    fn add_mesh(
        &mut self,
        mesh: &Mesh,
        normals: &[[f32; 3]],
        transform: DAffine3,
        material: Option<MaterialId>,
        materials: &mut impl MaterialRegistry,
    ) -> Range<u32> {
        let first_vertex = self.vertices.len();
        let first_id = self.materials.len();
        let normal_matrix = transform.matrix3.inverse().transpose();
        self.has_normals |= !normals.is_empty();
        self.vertices.par_extend(mesh.positions.par_iter().enumerate().with_min_len(1 << 12).map(
            |(vertex, &position)| {
                let position = transform.transform_point3(Vec3::from(position).as_dvec3()).as_vec3();
                let normal = normals.get(vertex).map_or(DVec3::ZERO, |&normal| Vec3::from(normal).as_dvec3());
                let normal = (normal_matrix * normal).normalize_or_zero().as_vec3();
                let [u, v] = mesh.uvs.get(vertex).copied().unwrap_or_default();
                Vertex { position: position.into(), normal: normal.into(), u, v }
            },
        ));
        let mirrored = transform.matrix3.determinant() < 0.0;
        let vertices = first_vertex..self.vertices.len();
        extend_table(
            &mut self.colors,
            vertices.clone(),
            !(mesh.colors.is_empty() && mesh.alphas.is_empty()),
            [1.0; 4],
            |vertex| {
                let [r, g, b] = mesh.colors.get(vertex).copied().unwrap_or([1.0; 3]);
                [r, g, b, mesh.alphas.get(vertex).copied().unwrap_or(1.0)]
            },
        );
        extend_table(
            &mut self.more_uvs,
            vertices.clone(),
            mesh.more_uvs.iter().any(|set| !set.is_empty()),
            [0.0; 4],
            |vertex| bytemuck::cast(mesh.more_uvs.each_ref().map(|set| set.get(vertex).copied().unwrap_or_default())),
        );
        extend_table(&mut self.tangents, vertices, !mesh.tangents.is_empty(), [0.0; 4], |vertex| {
            let [x, y, z, sign] = mesh.tangents[vertex];
            let tangent = (transform.matrix3 * Vec3::new(x, y, z).as_dvec3()).normalize_or_zero().as_vec3();
            tangent.extend(if mirrored { -sign } else { sign }).into()
        });
        let wound = mesh.triangles.iter().map(|&[a, b, c]| if mirrored { [a, c, b] } else { [a, b, c] });
        self.triangles.extend(wound.map(|corners| corners.map(|vertex| vertex + first_vertex as u32)));

        if material.is_none() && !mesh.triangle_materials.is_empty() {
            let own: Vec<MaterialId> =
                mesh.materials.iter().map(|material| materials.register(Some(material))).collect();
            self.materials.extend(mesh.triangle_materials.iter().map(|&index| own[index as usize]));
        } else {
            let material = material.unwrap_or_else(|| materials.register(mesh.materials.first()));
            self.materials.resize(first_id + mesh.triangles.len(), material);
        }
        first_id as u32..self.materials.len() as u32
    }

    /// `magnitude` bounds the shape's coordinates.
    pub(super) fn add_instance(
        &mut self,
        instance: Instance,
        transform: DAffine3,
        magnitude: DVec3,
        material: MaterialId,
    ) {
        let [to_world, to_object] = TransformRow::both_ways(transform, magnitude);
        self.instances.push(instance);
        self.to_object.push(to_object);
        self.to_world.push(to_world);
        self.material_overrides.push(material);
    }
}

/// A table that only some meshes need is empty until the first of them, and has the `usual` row for all others.
fn extend_table(
    table: &mut Vec<[f32; 4]>,
    vertices: Range<usize>,
    has_own: bool,
    usual: [f32; 4],
    own: impl Fn(usize) -> [f32; 4],
) {
    if has_own {
        table.resize(vertices.start, usual);
        table.extend((0..vertices.len()).map(own));
    } else if !table.is_empty() {
        table.resize(vertices.end, usual);
    }
}

fn placed(mesh: &Mesh, object: &Object, space: RenderSpace) -> DAffine3 {
    space.transform(object.transform * DAffine3::from_translation(mesh.origin))
}

/// In the order of first use.
fn mesh_uses(objects: &[Object]) -> Vec<MeshUses<'_>> {
    let mut uses = Vec::new();
    let mut places = HashMap::new();
    let mut own_solids = HashMap::new();
    for (number, object) in (1..).zip(objects) {
        if let Shape::Mesh { ref mesh, smooth } = object.shape {
            let smooth = smooth.or(mesh.normals.is_empty().then_some(false));
            let mut has_own_solids = || {
                let is_solid = || mesh.materials.iter().any(|material| material.makes_solids());
                *own_solids.entry(Arc::as_ptr(mesh)).or_insert_with(is_solid)
            };
            let solidity = match &object.material {
                Some(material) if material.makes_solids() => Solidity::All,
                None if has_own_solids() => Solidity::ByOwnMaterials,
                _ => Solidity::None,
            };
            let place = *places.entry((Arc::as_ptr(mesh), smooth, solidity)).or_insert_with(|| {
                uses.push(MeshUses { mesh, smooth, solidity, objects: Vec::new() });
                uses.len() - 1
            });
            uses[place].objects.push((number, object));
        }
    }
    uses
}
