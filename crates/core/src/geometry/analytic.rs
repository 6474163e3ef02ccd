//! Turns a scene's quads, boxes, spheres and lamps into primitives.

use std::f64::consts::PI;

use glam::{DAffine3, DMat3, DVec3, Vec3};

use super::shells::{Shell, lone_objects};
use super::{Geometry, Instance, MaterialId, MaterialRegistry, Primitive};
use crate::color::Rgb;
use crate::render_space::RenderSpace;
use crate::scene::{Bounds, Light, Object, Scene, Shape};
use crate::shape::quad::QuadRow;
use crate::shape::sphere::SphereRow;

/// A smaller lamp is a point. No ray could hit it, and its radiance would dwarf the light that it gives.
const LEAST_LAMP_RADIUS: f64 = 1e-9;

impl Geometry {
    pub(super) fn add_analytic(&mut self, scene: &Scene, space: RenderSpace, materials: &mut impl MaterialRegistry) {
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
            let outline = if radius > 0.0 { PI * radius * radius } else { 1.0 };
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

    /// Each sphere and each box of a solid material is a shell, unless it stands alone.
    pub(super) fn add_analytic_shells(&mut self, scene: &Scene, bounds: &[Bounds], materials: &impl MaterialRegistry) {
        if !self.materials.iter().chain(&self.material_overrides).any(|&material| materials.filling(material).is_some())
        {
            return;
        }
        let is_lone = lone_objects(scene, bounds);
        let is_solid = |material| materials.filling(material).is_some();
        let ball = |radius: f64, number| {
            Shell::new(4.0 / 3.0 * PI * radius * radius * radius, 4.0 * PI * radius * radius, number)
        };
        let labels: Vec<_> = self.object_numbers.clone();
        for primitives in labels.chunk_by(|a, b| a.1 == b.1) {
            let (first, number) = primitives[0];
            let shell = match (self.primitive(first), scene.objects.get((number as usize).wrapping_sub(1))) {
                // This is the sphere that ellipsoids share.
                _ if number == 0 && self.material_overrides.iter().any(|&material| is_solid(material)) => ball(1.0, 0),
                _ if !is_solid(self.own_material(first)) || is_lone[number as usize - 1] => continue,
                (Primitive::Sphere(sphere), _) => ball(sphere.radius.into(), number),
                (_, Some(Object { shape: Shape::Box { .. }, .. })) if primitives.len() == 6 => {
                    self.box_shell(first, number)
                }
                _ => continue,
            };
            self.add_shell(shell, primitives.iter().map(|&(primitive, _)| primitive));
        }
    }

    fn box_shell(&self, first_side: u32, object_number: u32) -> Shell {
        let sides = &self.quads[first_side as usize..][..6];
        let center = sides.iter().map(|side| Vec3::from(side.center).as_dvec3()).sum::<DVec3>() / 6.0;
        let height =
            |side: &QuadRow| (Vec3::from(side.center).as_dvec3() - center).dot(Vec3::from(side.normal).as_dvec3());
        let volume: f64 = sides.iter().map(|side| side.area() * height(side) / 3.0).sum();
        Shell::new(volume.abs(), sides.iter().map(QuadRow::area).sum(), object_number)
    }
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
