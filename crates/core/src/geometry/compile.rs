//! Turns the objects of a scene into primitives and instances.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3, Vec3};
use rayon::prelude::*;

use super::vertex_normals::vertex_normals;
use super::{Geometry, Instance, MaterialId, MaterialRegistry, TransformRow};
use crate::color::Rgb;
use crate::render_space::RenderSpace;
use crate::scene::{Bounds, Light, Mesh, Object, Scene, Shape};
use crate::shape::quad::QuadRow;
use crate::shape::sphere::SphereRow;
use crate::shape::triangle::Vertex;

/// The copies of a mesh are made real if they have no more triangles than this in all. That traces faster.
const FEW_TRIANGLES: usize = 4096;

/// A smaller lamp is a point. No ray could hit it, and its radiance would dwarf the light that it gives.
const LEAST_LAMP_RADIUS: f64 = 1e-9;

/// The objects that use one mesh with the same normals.
struct MeshUses<'a> {
    mesh: &'a Mesh,
    smooth: Option<bool>,
    /// With their numbers.
    objects: Vec<(u32, &'a Object)>,
}

impl Geometry {
    pub fn new(scene: &Scene, space: RenderSpace, materials: &mut impl MaterialRegistry) -> Self {
        let mut geometry = Self::default();
        geometry.add_instance(
            Instance { shape: 0, object_number: 0 },
            DAffine3::IDENTITY,
            DVec3::ZERO,
            MaterialId::NONE,
        );
        geometry.add_analytic(scene, space, materials);
        let (copied, shared): (Vec<_>, Vec<_>) = mesh_uses(&scene.objects).into_iter().partition(|uses| {
            uses.objects.len() == 1 || uses.objects.len() * uses.mesh.triangles.len() <= FEW_TRIANGLES
        });
        for MeshUses { mesh, smooth, objects } in copied {
            let normals = vertex_normals(mesh, smooth);
            for (number, object) in objects {
                geometry.object_numbers.push((geometry.materials.len() as u32, number));
                let material = object.material.as_ref().map(|material| materials.register(Some(material)));
                let primitives = geometry.add_mesh(mesh, &normals, placed(mesh, object, space), material, materials);
                geometry.direct.push(primitives);
            }
        }
        for MeshUses { mesh, smooth, objects } in shared {
            // The mesh's own materials are left out if no object shows them.
            let unused = objects.iter().all(|(_, object)| object.material.is_some()).then_some(MaterialId::NONE);
            let primitives =
                geometry.add_mesh(mesh, &vertex_normals(mesh, smooth), DAffine3::IDENTITY, unused, materials);
            let magnitude = Bounds::of_positions(mesh).magnitude();
            for (number, object) in objects {
                let material =
                    object.material.as_ref().map_or(MaterialId::NONE, |material| materials.register(Some(material)));
                geometry.add_instance(
                    Instance { shape: geometry.shared.len(), object_number: number },
                    placed(mesh, object, space),
                    magnitude,
                    material,
                );
            }
            geometry.shared.push(primitives);
        }
        geometry.materials.push(MaterialId::NONE);
        geometry
    }

    fn add_analytic(&mut self, scene: &Scene, space: RenderSpace, materials: &mut impl MaterialRegistry) {
        let mut quads = Vec::new();
        let mut spheres = Vec::new();
        // Where two surfaces coincide, one that glows shows, and otherwise the later one, like a decal.
        let mut objects: Vec<(u32, &Object)> = (1..).zip(&scene.objects).collect();
        objects.reverse();
        objects.sort_by_key(|(_, object)| !object.material.as_ref().is_some_and(|material| material.emits()));
        for (number, object) in objects {
            let transform = space.transform(object.transform);
            let mut material = || materials.register(object.material.as_ref());
            let mut add_quads = |sides: &[[DVec3; 3]]| {
                let material = material();
                for &[corner, u, v] in sides {
                    let corner = transform.transform_point3(corner);
                    let linear = transform.matrix3;
                    let row = QuadRow::new(corner, linear * u, linear * v, linear.determinant() < 0.0);
                    quads.extend(row.map(|row| (row, material, number)));
                }
            };
            match object.shape {
                Shape::Quad { corner, u, v } => add_quads(&[[corner, u, v]]),
                Shape::Box { min, max } => add_quads(&box_sides(min, max)),
                Shape::Sphere { center, radius } => {
                    let center = transform.transform_point3(center);
                    let axes = transform.matrix3 * radius;
                    match round_radius(axes) {
                        Some(radius) => {
                            spheres.push((SphereRow::new(center, radius, axes / radius), material(), number))
                        }
                        None => self.add_instance(
                            Instance { shape: 0, object_number: number },
                            DAffine3::from_mat3_translation(axes, center),
                            DVec3::ONE,
                            material(),
                        ),
                    }
                }
                Shape::Mesh { .. } => {}
            }
        }
        for (number, light) in (scene.objects.len() as u32 + 1..).zip(&scene.lights) {
            let Light::Lamp(lamp) = light else { continue };
            let radius = Some(lamp.radius * space.scale).filter(|&radius| radius > LEAST_LAMP_RADIUS).unwrap_or(0.0);
            // A sphere's intensity is its radiance times the area of its outline.
            let outline = if radius > 0.0 { std::f64::consts::PI * radius * radius } else { 1.0 };
            let emission: Rgb = (lamp.intensity.as_dvec3() * (space.scale * space.scale / outline)).as_vec3();
            let row = SphereRow::new(space.point(lamp.position), radius, DMat3::IDENTITY);
            spheres.push((row, materials.register_lamp(emission, lamp), number));
        }
        let count = (quads.len() + spheres.len()) as u32;
        self.direct.push(0..count);
        if self.has_instances() {
            // Each ellipsoid is an instance of this.
            spheres.push((SphereRow::new(DVec3::ZERO, 1.0, DMat3::IDENTITY), MaterialId::NONE, 0));
            self.shared.push(count..count + 1);
        }
        let labels = quads.iter().map(|&(_, material, number)| (material, number));
        let labels = labels.chain(spheres.iter().map(|&(_, material, number)| (material, number)));
        self.materials = labels.clone().map(|(material, _)| material).collect();
        self.object_numbers = (0..).zip(labels.map(|(_, number)| number)).collect();
        self.quads = quads.into_iter().map(|(row, ..)| row).collect();
        self.spheres = spheres.into_iter().map(|(row, ..)| row).collect();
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
    fn add_instance(&mut self, instance: Instance, transform: DAffine3, magnitude: DVec3, material: MaterialId) {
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
    for (number, object) in (1..).zip(objects) {
        if let Shape::Mesh { ref mesh, smooth } = object.shape {
            let smooth = smooth.or(mesh.normals.is_empty().then_some(false));
            let place = *places.entry((Arc::as_ptr(mesh), smooth)).or_insert_with(|| {
                uses.push(MeshUses { mesh, smooth, objects: Vec::new() });
                uses.len() - 1
            });
            uses[place].objects.push((number, object));
        }
    }
    uses
}

/// The radius, if these axes make a round sphere of the unit sphere.
fn round_radius(axes: DMat3) -> Option<f64> {
    let radius = axes.x_axis.length();
    let unit = axes / radius;
    (unit.transpose() * unit).abs_diff_eq(DMat3::IDENTITY, 1e-7).then_some(radius)
}

/// The corner and the edges of each side, such that an image stands upright on the four walls.
fn box_sides(min: DVec3, max: DVec3) -> [[DVec3; 3]; 6] {
    let [x, y, z] = DVec3::AXES.map(|axis| axis * (max - min));
    [[min + z, x, y], [min + x, -x, y], [min + x + z, -z, y], [min, z, y], [min + y + z, x, -z], [min, x, z]]
}
