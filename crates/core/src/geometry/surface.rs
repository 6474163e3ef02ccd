//! What is at a hit, for whichever primitives the lanes hold.

use super::{Geometry, InstanceTransform};
use crate::ray::{Hit, Ray};
use crate::shape::quad::QuadRow;
use crate::shape::sphere::Sphere;
use crate::shape::triangle::{Barycentrics, Vertex};
use crate::shape::{ShapePoint, UvFrame};
use crate::simd::*;

/// A point on a surface. Both normals are on the side that the ray came from.
#[derive(Clone, Copy)]
pub struct SurfacePoint<S: Simd> {
    pub position: Vec3<S>,
    pub geometric_normal: Vec3<S>,
    pub shading_normal: Vec3<S>,
    /// Whether the ray came from the front.
    pub front_face: Mask<S>,
    /// A ray that starts this far off the surface cannot hit it again through rounding.
    pub clearance: Float<S>,
    /// How far above `position` the curved surface is that a mesh's normals describe.
    pub bulge: Float<S>,
}

impl<S: Simd> SurfacePoint<S> {
    #[inline(always)]
    pub fn blank(simd: S) -> Self {
        let zero = Vec3::zero(simd);
        Self {
            position: zero,
            geometric_normal: zero,
            shading_normal: zero,
            front_face: no_lanes(simd),
            clearance: zero.x,
            bulge: zero.x,
        }
    }

    /// Where a ray starts that leaves on the side that the last one came from, or else on the other.
    #[inline(always)]
    pub fn ray_origin(&self, reflected: Mask<S>) -> Vec3<S> {
        self.geometric_normal.fma(reflected.select(self.clearance, -self.clearance), self.position)
    }
}

/// What textures need beyond a [`SurfacePoint`].
#[derive(Clone, Copy)]
pub struct SurfaceAttributes<S: Simd> {
    pub uv: UvFrame<S>,
    pub vertex_color: Color<S>,
    pub vertex_alpha: Float<S>,
    /// Two more pairs of u and v.
    pub more_uvs: [Float<S>; 4],
    /// The directions of a normal map's red and green, of any length.
    pub tangents: [Vec3<S>; 2],
}

impl<S: Simd> SurfaceAttributes<S> {
    #[inline(always)]
    pub fn blank(simd: S) -> Self {
        let zero = Vec3::zero(simd);
        Self {
            uv: UvFrame { u: zero.x, v: zero.x, dpdu: zero, dpdv: zero },
            vertex_color: Color::white(simd),
            vertex_alpha: float(simd, 1.0),
            more_uvs: [zero.x; 4],
            tangents: [zero; 2],
        }
    }
}

/// The rows of a triangle's corners, blended.
#[inline(always)]
fn interpolate<S: Simd>(table: &[[f32; 4]], corners: [Uint<S>; 3], barycentrics: Barycentrics<S>) -> [Float<S>; 4] {
    let mut sums = [float(barycentrics[0].simd, 0.0); 4];
    for corner in [2, 1, 0] {
        let row: [_; 4] = gather_rows(table, corners[corner]);
        for column in 0..4 {
            sums[column] = row[column].fma(barycentrics[corner], sums[column]);
        }
    }
    sums
}

impl Geometry {
    /// Fills in `surface`, and `attributes` if they are there. It works in place, since both are slow to copy.
    #[inline(always)]
    pub fn surface_at<S: Simd>(
        &self,
        ray: &Ray<S>,
        hit: &Hit<S>,
        active: Mask<S>,
        surface: &mut SurfacePoint<S>,
        attributes: &mut Option<SurfaceAttributes<S>>,
    ) {
        outlined!(hit.distance.simd, {
            let transform = self.instance_transform(hit.instance);
            let mut position = ray.at(hit.distance);
            let mut direction = ray.direction;
            if let Some(transform) = &transform {
                position = transform.point_to_object(position);
                direction = transform.inverse.transform(direction);
            }
            // This is a few times what rounding may have done to the point, and so too little to see.
            let max_shift = direction.abs().fma(hit.distance, position.abs()).max_component() * (24.0 * ROUNDING);
            let shapes = self.shape_masks(hit.primitive, active);
            let mut point = ShapePoint { position, normal: ray.direction, clearance: hit.distance };
            if shapes.quads.any_true() {
                let quad = self.quad(hit.primitive);
                point = quad.snap(position, max_shift);
                if let Some(attributes) = attributes {
                    attributes.uv = quad.uv_frame(point.position);
                }
            }
            if shapes.spheres.any_true() {
                let row = self.sphere_columns(hit.primitive);
                point = ShapePoint::select(shapes.spheres, Sphere::from_columns(&row).snap(position), point);
                if let Some(attributes) = attributes {
                    attributes.uv =
                        UvFrame::select(shapes.spheres, Sphere::uv_frame(&row, point.normal), attributes.uv);
                }
            }
            if let Some(attributes) = attributes {
                attributes.tangents = [attributes.uv.dpdu, attributes.uv.dpdv];
            }
            let mut shading_normal = point.normal;
            let mut terminator_offset = Vec3::zero(position.simd);
            if shapes.triangles.any_true() {
                let corners = self.corners(hit.primitive);
                let triangle = self.triangle(corners);
                let (on_triangle, barycentrics) = triangle.snap(position, max_shift);
                point = ShapePoint::select(shapes.triangles, on_triangle, point);
                shading_normal = point.normal;
                if self.has_normals {
                    let front_face = direction.dot(point.normal).simd_lt(0.0);
                    let (smooth, offset) =
                        triangle.smooth_normal(point.position, point.normal.flip_unless(front_face), barycentrics);
                    shading_normal = Vec3::select(shapes.triangles, smooth.flip_unless(front_face), shading_normal);
                    terminator_offset = offset.only(shapes.triangles);
                }
                if let Some(attributes) = attributes {
                    attributes.uv = UvFrame::select(shapes.triangles, triangle.uv_frame(barycentrics), attributes.uv);
                    self.add_vertex_attributes(attributes, corners, barycentrics, shading_normal, shapes.triangles);
                }
            }
            let front_face = direction.dot(point.normal).simd_lt(0.0);
            if let Some(transform) = transform {
                point = point_to_world(&transform, point);
                shading_normal = transform.inverse.to_local(shading_normal).normalize();
                terminator_offset = transform.matrix.transform(terminator_offset);
                if let Some(SurfaceAttributes { uv, tangents: [tangent, bitangent], .. }) = attributes {
                    for vector in [&mut uv.dpdu, &mut uv.dpdv, tangent, bitangent] {
                        *vector = transform.matrix.transform(*vector);
                    }
                }
            }
            let geometric_normal = point.normal.flip_unless(front_face);
            *surface = SurfacePoint {
                position: point.position,
                geometric_normal,
                shading_normal: shading_normal.flip_unless(front_face),
                front_face,
                clearance: point.clearance,
                bulge: terminator_offset.dot(geometric_normal),
            };
        })
    }

    /// The attributes that only meshes have, for the lanes of `triangles`.
    #[inline(always)]
    fn add_vertex_attributes<S: Simd>(
        &self,
        attributes: &mut SurfaceAttributes<S>,
        corners: [Uint<S>; 3],
        barycentrics: Barycentrics<S>,
        shading_normal: Vec3<S>,
        triangles: Mask<S>,
    ) {
        if !self.colors.is_empty() {
            let [r, g, b, alpha] = interpolate(&self.colors, corners, barycentrics);
            attributes.vertex_color = Color::select(triangles, Color::new(r, g, b).saturate(), attributes.vertex_color);
            attributes.vertex_alpha = alpha.saturate().only_or(triangles, 1.0);
        }
        if !self.more_uvs.is_empty() {
            attributes.more_uvs = interpolate(&self.more_uvs, corners, barycentrics);
            for coordinate in &mut attributes.more_uvs {
                *coordinate = coordinate.only(triangles);
            }
        }
        let UvFrame { dpdu, dpdv, .. } = attributes.uv;
        attributes.tangents = [dpdu, dpdv];
        if !self.tangents.is_empty() {
            let [x, y, z, sign] = interpolate(&self.tangents, corners, barycentrics);
            let tangent = Vec3::new(x, y, z);
            let bitangent = shading_normal.cross(tangent) * sign;
            let is_given = triangles & sign.simd_ne(0.0);
            attributes.tangents = [Vec3::select(is_given, tangent, dpdu), Vec3::select(is_given, bitangent, dpdv)];
        }
    }

    /// The cosine between the way back along each ray and the normal of the front. It is negative behind the surface.
    #[inline(always)]
    pub fn front_cosine<S: Simd>(&self, ray: &Ray<S>, hit: &Hit<S>, active: Mask<S>) -> Float<S> {
        -self.front_normal(ray, hit, active).dot(ray.direction)
    }

    /// The geometric normal of the front at each hit.
    #[inline(never)]
    pub fn front_normal<S: Simd>(&self, ray: &Ray<S>, hit: &Hit<S>, active: Mask<S>) -> Vec3<S> {
        outlined!(hit.distance.simd, {
            let transform = self.instance_transform(hit.instance);
            let shapes = self.shape_masks(hit.primitive, active);
            let mut normal = ray.direction;
            if shapes.quads.any_true() {
                normal =
                    Vec3::from_columns(&gather_rows::<S, 8>(&self.quads, hit.primitive), column_of!(QuadRow.normal));
            }
            if shapes.spheres.any_true() {
                let mut position = ray.at(hit.distance);
                if let Some(transform) = &transform {
                    position = transform.point_to_object(position);
                }
                let row = gather_rows::<S, 8>(&self.spheres, hit.primitive - self.first_sphere());
                normal = Vec3::select(shapes.spheres, Sphere::from_columns(&row).snap(position).normal, normal);
            }
            if shapes.triangles.any_true() {
                let mut corners = [normal; 3];
                for (corner, vertex) in corners.iter_mut().zip(self.corners(hit.primitive)) {
                    *corner =
                        Vec3::from_columns(&gather_rows::<S, 4>(&self.vertices, vertex), column_of!(Vertex.position));
                }
                let cross = (corners[1] - corners[0]).precise_cross(corners[2] - corners[0]);
                normal = Vec3::select(shapes.triangles, cross.normalize_any(), normal);
            }
            if let Some(transform) = &transform {
                normal = transform.inverse.to_local(normal).normalize();
            }
            normal
        })
    }
}

#[inline(always)]
fn point_to_world<S: Simd>(transform: &InstanceTransform<S>, point: ShapePoint<S>) -> ShapePoint<S> {
    let position = transform.point_to_world(point.position);
    let normal = transform.inverse.to_local(point.normal);
    let scale = 1.0 / normal.length();
    let rounding = (normal.abs().dot(position.abs()) * scale).fma(3.0 * ROUNDING, transform.error);
    ShapePoint { position, normal: normal * scale, clearance: point.clearance.fma(scale, rounding) }
}
