//! Puts shapes and materials together into objects, and places their instances.

mod merge;
mod quads;
mod shape_materials;

use std::collections::HashMap;
use std::sync::Arc;

use burnish_core::scene::{Mesh, Object, Shape};
use glam::{DAffine3, DMat3, DVec3};
use shape_materials::{ShapeMaterial, ShapeMaterials};

use super::materials::{Palette, used_images};
use super::outline::{Outline, Placed};
use super::report::Result;
use super::shapes::{self, Geometry, MOST_MADE, NO_AREA};
use super::transform::{SINGULAR, is_invertible};
use crate::import::MOST_OBJECTS;
use crate::mesh::{self, Builder};

/// Turns Burnish's sphere so that it has pbrt's (u, v): u from +x towards +y, and v up z.
const SPHERE_AXES: DMat3 = DMat3::from_cols(DVec3::NEG_Y, DVec3::Z, DVec3::NEG_X);

pub fn build<'a>(outline: &'a Outline<'a>, palette: &mut Palette<'a>) -> Result<Vec<Object>> {
    let mut instances = Vec::new();
    let mut uses = vec![0usize; outline.groups.entities.len()];
    for entity in &outline.instances {
        if let Some(group) = outline.groups.require(entity.mention(0), "object", entity.reader)? {
            uses[group] += 1;
            instances.push((entity, group));
        }
    }
    let shapes: Vec<&Placed> =
        outline.shapes.iter().filter(|shape| shape.group.is_none_or(|group| uses[group] > 0)).collect();
    let assets = palette.reader.import.assets;
    let (geometries, ()) = rayon::join(|| shapes::load(&shapes), || assets.preload(used_images(outline, &shapes)));

    let mut objects = Vec::new();
    let mut groups = vec![Vec::new(); uses.len()];
    let mut maker = Maker { shape_materials: ShapeMaterials::new(palette), variants: HashMap::new(), flattened: 0 };
    for (shape, geometry) in shapes.into_iter().zip(geometries?) {
        if let Some(geometry) = geometry {
            maker.add(shape, &geometry, shape.group.map_or(&mut objects, |group| &mut groups[group]))?;
        }
    }
    drop(maker);
    for (group, _) in groups.iter_mut().zip(uses).filter(|&(_, uses)| uses > 1) {
        merge::join_meshes(group);
    }

    let mut count = objects.len();
    for &(entity, group) in &instances {
        count += groups[group].len();
        if count > MOST_OBJECTS {
            return Err(entity
                .fault(format!("with this instance, the scene has more than the limit of {MOST_OBJECTS} objects")));
        }
    }
    objects.reserve_exact(count - objects.len());
    for (entity, group) in instances {
        let placement = entity.placement()?;
        for part in &groups[group] {
            let transform = placement * part.transform;
            if !is_invertible(transform) {
                return Err(entity.fault("the transform of this instance and that of one of its shapes flatten space"));
            }
            objects.push(Object { transform, ..part.clone() });
        }
    }
    Ok(objects)
}

struct Maker<'a, 'p> {
    shape_materials: ShapeMaterials<'a, 'p>,
    /// By the address of a mesh, whether it is reversed and whether it is given pbrt's default (u, v). The mesh
    /// itself is kept, so that no other gets its address.
    variants: HashMap<(usize, bool, bool), [Arc<Mesh>; 2]>,
    /// The triangles that singular transforms have made copies of.
    flattened: u64,
}

impl<'a> Maker<'a, '_> {
    fn add(&mut self, shape: &'a Placed<'a>, geometry: &Geometry, objects: &mut Vec<Object>) -> Result<()> {
        let Placed { entity, surface, group } = shape;
        let Some(ShapeMaterial { material, uses_uv }) = self.shape_materials.of_shape(shape, geometry)? else {
            return Ok(());
        };
        entity.refuse_motion();
        let mut transform = entity.transform * geometry.fit.unwrap_or_default();
        if !is_invertible(transform) && geometry.fit.is_some() {
            return Err(entity.fault(SINGULAR));
        }
        if geometry.is_sphere
            && let Some(seen) =
                if surface.reversed { self.shape_materials.inside_out(&material) } else { Some(material.clone()) }
        {
            let shape = Shape::Sphere { center: DVec3::ZERO, radius: 1.0 };
            let transform = transform * DAffine3::from_mat3(SPHERE_AXES);
            objects.push(Object { shape, transform, material: Some(seen) });
            return Ok(());
        }
        let mut mesh = self.variant(&geometry.mesh, surface.reversed, uses_uv && geometry.mesh.uvs.is_empty());
        if !is_invertible(transform) {
            self.flattened += mesh.positions.len().max(mesh.triangles.len()) as u64;
            if self.flattened > MOST_MADE {
                return Err(
                    entity.fault(format!("singular transforms flatten more than the limit of {MOST_MADE} triangles"))
                );
            }
            let Some(flat) = flattened(&mesh, transform).map_err(|cause| entity.fault(cause))? else {
                entity.warn(NO_AREA);
                return Ok(());
            };
            mesh = Arc::new(flat);
            transform = DAffine3::IDENTITY;
        }
        let quads = (group.is_none() && !uses_uv).then(|| quads::of(&mesh)).flatten();
        let shapes = quads.unwrap_or_else(|| vec![Shape::Mesh { mesh, smooth: None }]);
        objects.extend(shapes.into_iter().map(|shape| Object { shape, transform, material: Some(material.clone()) }));
        Ok(())
    }

    fn variant(&mut self, mesh: &Arc<Mesh>, reversed: bool, needs_uvs: bool) -> Arc<Mesh> {
        if !reversed && !needs_uvs {
            return mesh.clone();
        }
        let make = || {
            let mut variant = if needs_uvs { with_default_uvs(mesh) } else { Mesh::clone(mesh) };
            if reversed {
                variant.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
            }
            [mesh.clone(), Arc::new(variant)]
        };
        self.variants.entry((Arc::as_ptr(mesh).addr(), reversed, needs_uvs)).or_insert_with(make)[1].clone()
    }
}

/// pbrt gives each triangle the lower right half of a texture.
fn with_default_uvs(mesh: &Mesh) -> Mesh {
    let corners = mesh.triangles.as_flattened();
    let by_corner =
        |values: &[[f32; 3]]| corners.iter().filter_map(|&corner| values.get(corner as usize).copied()).collect();
    Mesh {
        origin: mesh.origin,
        positions: by_corner(&mesh.positions),
        normals: by_corner(&mesh.normals),
        uvs: [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0]].repeat(mesh.triangles.len()),
        triangles: (0..corners.len() as u32).step_by(3).map(|first| [first, first + 1, first + 2]).collect(),
        ..Mesh::default()
    }
}

/// pbrt moves a mesh's vertices, so it needs no inverse of their transform.
fn flattened(mesh: &Mesh, transform: DAffine3) -> std::result::Result<Option<Mesh>, String> {
    let mut flat = Builder { uvs: mesh.uvs.clone(), ..Builder::default() };
    merge::append(&mut flat, mesh, transform)?;
    mesh::surface(flat)
}
