//! What is at a hit, and how lights are sampled, for whichever primitives the lanes hold.

use super::Geometry;
use crate::bvh::Hit;
use crate::shape::quad::Quad;
use crate::shape::sphere::Sphere;
use crate::shape::triangle::{Triangle, Weights};
use crate::shape::{Aim, Chart, Contact, Ray};
use crate::simd::*;

/// A shadow ray starts from the curved surface once its cosine with the flat one is 0, and from the flat one above this.
const GRAZING: f32 = 0.1;

#[derive(Clone, Copy)]
pub struct Surface<S: Simd> {
    pub position: Vec3<S>,
    /// The true normal, on the side that the ray came from.
    pub facing: Vec3<S>,
    /// Whether that is the front.
    pub front: Mask<S>,
    pub clearance: Float<S>,
    /// The shading normal, on the same side.
    pub normal: Vec3<S>,
    /// From `position` to the curved surface that a mesh's normals describe.
    pub bulge: Vec3<S>,
}

/// What textures need beyond a [`Surface`].
#[derive(Clone, Copy)]
pub struct Paint<S: Simd> {
    pub chart: Chart<S>,
    pub color: Vec3<S>,
    pub alpha: Float<S>,
    /// Two more pairs of u and v.
    pub more_uvs: [Float<S>; 4],
    /// The ways of a normal map's red and green, of any length.
    pub tangents: [Vec3<S>; 2],
}

impl<S: Simd> Paint<S> {
    #[inline(always)]
    pub fn blank(simd: S) -> Self {
        let (zero, still, white) = (float(simd, 0.0), Vec3::zero(simd), Vec3::one(simd));
        let chart = Chart { u: zero, v: zero, along_u: still, along_v: still };
        Self { chart, color: white, alpha: white.x, more_uvs: [zero; 4], tangents: [still; 2] }
    }
}

/// The rows of a triangle's corners, blended.
#[inline(always)]
fn blend_rows<S: Simd>(table: &[[f32; 4]], corners: [Uint<S>; 3], weights: Weights<S>) -> [Float<S>; 4] {
    let mut sums = [float(weights[0].simd, 0.0); 4];
    for corner in [2, 1, 0] {
        let row: [_; 4] = gather_rows(table, corners[corner]);
        for column in 0..4 {
            sums[column] = row[column].fma(weights[corner], sums[column]);
        }
    }
    sums
}

impl<S: Simd> Surface<S> {
    /// Where a ray starts that leaves on the side it came from, or else on the other.
    #[inline(always)]
    pub fn origin(&self, reflected: Mask<S>) -> Vec3<S> {
        self.facing.fma(reflected.select(self.clearance, -self.clearance), self.position)
    }

    /// The ray that leaves along `direction`. A shading normal may send it to the wrong side of the true surface; it
    /// is then folded back, which keeps its energy.
    #[inline(always)]
    pub fn leave(&self, direction: Vec3<S>) -> Ray<S> {
        let reflected = direction.dot(self.normal).simd_gt(0.0);
        let height = direction.dot(self.facing);
        let astray = height.simd_gt(0.0) ^ reflected;
        Ray { origin: self.origin(reflected), direction: self.facing.fma((height * -2.0).only(astray), direction) }
    }

    /// Where a shadow ray starts. A coarse mesh would shadow itself in steps where the light grazes it.
    #[inline(always)]
    pub fn shadow_origin(&self, direction: Vec3<S>) -> Vec3<S> {
        let reflected = direction.dot(self.normal).simd_gt(0.0);
        let lift = direction.dot(self.facing).fma(-1.0 / GRAZING, 1.0).saturate();
        self.bulge.fma(lift.only(reflected), self.origin(reflected))
    }
}

/// The transforms of each lane's instance.
#[derive(Clone, Copy)]
pub struct Placement<S: Simd> {
    matrix: Basis<S>,
    inverse: Basis<S>,
    translation: Vec3<S>,
    error: Float<S>,
    inverse_volume: Float<S>,
}

impl<S: Simd> Placement<S> {
    #[inline(always)]
    fn point_in(&self, point: Vec3<S>) -> Vec3<S> {
        self.inverse.to_outer(point - self.translation)
    }

    /// How far rounding may move a surface, as measured inside the instance.
    #[inline(always)]
    fn slack(&self, from: Vec3<S>) -> Float<S> {
        let Basis { x, y, z } = self.inverse;
        let error = from.abs().largest().fma(4.0 * ROUNDING, self.error).only(self.error.simd_gt(0.0));
        error * (x.abs() + y.abs() + z.abs()).largest()
    }

    /// Turns a density by solid angle inside into one outside, along a direction that is `stretch` times longer there.
    #[inline(always)]
    fn density_out(&self, density: Float<S>, stretch: Float<S>) -> Float<S> {
        density * (self.inverse_volume * stretch * stretch * stretch)
    }
}

/// The lanes that hold each kind of primitive.
#[derive(Clone, Copy)]
struct Kinds<S: Simd> {
    quads: Mask<S>,
    spheres: Mask<S>,
    triangles: Mask<S>,
}

impl Geometry {
    /// Fills in `surface`, and `paint` if it is there.
    #[inline(always)]
    pub fn surface<S: Simd>(
        &self,
        ray: &Ray<S>,
        hit: &Hit<S>,
        active: Mask<S>,
        surface: &mut Surface<S>,
        paint: &mut Option<Paint<S>>,
    ) {
        outlined!(hit.distance.simd, {
            let simd = hit.distance.simd;
            let placement = self.placements(hit.instance);
            let (mut point, mut direction) = (ray.at(hit.distance), ray.direction);
            if let Some(placement) = &placement {
                (point, direction) = (placement.point_in(point), placement.inverse.to_outer(direction));
            }
            // A few times what rounding may have done to the point, and so too little to see.
            let leeway = direction.abs().fma(hit.distance, point.abs()).largest() * (24.0 * ROUNDING);
            let kinds = self.kinds(hit.primitive, active);
            let mut contact = Contact { position: point, normal: ray.direction, clearance: hit.distance };
            if kinds.quads.any_true() {
                let quad = Quad::from_columns(&gather_rows(&self.quads, hit.primitive));
                contact = quad.contact(point, leeway);
                if let Some(paint) = paint {
                    paint.chart = quad.chart(contact.position);
                }
            }
            if kinds.spheres.any_true() {
                let row = gather_rows(&self.spheres, hit.primitive - self.first_sphere());
                contact = Contact::select(kinds.spheres, Sphere::from_columns(&row).contact(point), contact);
                if let Some(paint) = paint {
                    paint.chart = Chart::select(kinds.spheres, Sphere::chart(&row, contact.normal), paint.chart);
                }
            }
            let (mut normal, mut bulge, mut tangent) = (contact.normal, Vec3::zero(simd), None);
            if kinds.triangles.any_true() {
                let corners = self.corners(hit.primitive);
                let triangle = self.triangle(corners);
                let (on_triangle, weights) = triangle.contact(point, leeway);
                contact = Contact::select(kinds.triangles, on_triangle, contact);
                normal = contact.normal;
                if self.has_normals {
                    let front = direction.dot(normal).simd_lt(0.0);
                    let curve = triangle.curve(contact.position, normal.flip_unless(front), weights);
                    (normal, bulge) = (
                        Vec3::select(kinds.triangles, curve.0.flip_unless(front), normal),
                        curve.1.only(kinds.triangles),
                    );
                }
                if let Some(paint) = paint {
                    paint.chart = Chart::select(kinds.triangles, triangle.chart(weights), paint.chart);
                    if !self.colors.is_empty() {
                        let row = blend_rows(&self.colors, corners, weights);
                        paint.color = Vec3::select(kinds.triangles, Vec3::from_columns(&row).saturate(), paint.color);
                        paint.alpha = row[3].saturate().only_or(kinds.triangles, 1.0);
                    }
                    if !self.more_uvs.is_empty() {
                        paint.more_uvs = blend_rows(&self.more_uvs, corners, weights);
                        for coordinate in &mut paint.more_uvs {
                            *coordinate = coordinate.only(kinds.triangles);
                        }
                    }
                    if !self.tangents.is_empty() {
                        let row = blend_rows(&self.tangents, corners, weights);
                        tangent = Some((Vec3::from_columns(&row), row[3]));
                    }
                }
            }
            let front = direction.dot(contact.normal).simd_lt(0.0);
            if let Some(Paint { chart, tangents, .. }) = paint {
                *tangents = [chart.along_u, chart.along_v];
                if let Some((tangent, sign)) = tangent {
                    let (given, across) = (kinds.triangles & sign.simd_ne(0.0), normal.cross(tangent) * sign);
                    *tangents =
                        [Vec3::select(given, tangent, chart.along_u), Vec3::select(given, across, chart.along_v)];
                }
            }
            if let Some(Placement { matrix, inverse, translation, error, .. }) = placement {
                let (position, across) =
                    (matrix.to_outer(contact.position) + translation, inverse.to_local(contact.normal));
                let scale = 1.0 / across.length();
                let rounding = (across.abs().dot(position.abs()) * scale).fma(3.0 * ROUNDING, error);
                contact =
                    Contact { position, normal: across * scale, clearance: contact.clearance.fma(scale, rounding) };
                (normal, bulge) = (inverse.to_local(normal).normalize(), matrix.to_outer(bulge));
                if let Some(Paint { chart, tangents, .. }) = paint {
                    *tangents = [matrix.to_outer(tangents[0]), matrix.to_outer(tangents[1])];
                    (chart.along_u, chart.along_v) = (matrix.to_outer(chart.along_u), matrix.to_outer(chart.along_v));
                }
            }
            let Contact { position, clearance, .. } = contact;
            *surface = Surface {
                position,
                facing: contact.normal.flip_unless(front),
                front,
                clearance,
                normal: normal.flip_unless(front),
                bulge,
            };
        })
    }

    /// Whether each ray has hit a triangle from behind.
    #[inline(always)]
    pub fn hits_back<S: Simd>(&self, direction: Vec3<S>, hit: Hit<S>, active: Mask<S>) -> Mask<S> {
        let triangles = self.kinds(hit.primitive, active).triangles;
        if !triangles.any_true() {
            return triangles;
        }
        let mut corners = [direction; 3];
        for (corner, vertex) in corners.iter_mut().zip(self.corners(hit.primitive)) {
            *corner = Vec3::from_columns(&gather_rows::<S, 4>(&self.vertices, vertex));
        }
        let inside = if let Some(placement) = self.placements(hit.instance) {
            placement.inverse.to_outer(direction)
        } else {
            direction
        };
        triangles & (corners[1] - corners[0]).precise_cross(corners[2] - corners[0]).dot(inside).simd_gt(0.0)
    }

    /// A direction from `from` to each primitive, and which of them are points.
    #[inline(always)]
    pub fn aim<S: Simd>(
        &self,
        from: Vec3<S>,
        target: Hit<S>,
        [u, v]: [Float<S>; 2],
        active: Mask<S>,
    ) -> (Aim<S>, Mask<S>) {
        outlined!(from.simd, {
            let (simd, primitive) = (u.simd, target.primitive);
            let placement = self.placements(target.instance);
            let (zero, mut points) = (float(simd, 0.0), Mask::splat(simd, false));
            let (from, slack) = if let Some(placement) = &placement {
                (placement.point_in(from), placement.slack(from))
            } else {
                (from, zero)
            };
            let kinds = self.kinds(primitive, active);
            let mut aim = Aim { direction: from, distance: zero, reach: zero, density: zero, front: active };
            if kinds.quads.any_true() {
                aim = Quad::from_columns(&gather_rows(&self.quads, primitive)).aim(from, u, v, slack);
            }
            if kinds.spheres.any_true() {
                let sphere =
                    Sphere::from_columns(&gather_rows::<S, 16>(&self.spheres, primitive - self.first_sphere()));
                aim = Aim::select(kinds.spheres, sphere.aim(from, u, v, slack), aim);
                points = kinds.spheres & sphere.is_point();
            }
            if kinds.triangles.any_true() {
                aim = Aim::select(kinds.triangles, self.triangle(self.corners(primitive)).aim(from, u, v, slack), aim);
            }
            if let Some(placement) = placement {
                let direction = placement.matrix.to_outer(aim.direction);
                let stretch = direction.length();
                let (distance, reach, density) =
                    (aim.distance * stretch, aim.reach * stretch, placement.density_out(aim.density, stretch));
                aim = Aim { direction: direction / stretch, distance, reach, density, ..aim };
            }
            (aim, points)
        })
    }

    /// The density with which [`aim`](Self::aim) chooses a ray that has hit the primitive.
    /// Lanes of `from_within` may have passed through its near side, which is all that is sampled of a sphere.
    #[inline(always)]
    pub fn aim_density<S: Simd>(
        &self,
        mut ray: Ray<S>,
        hit: Hit<S>,
        from_within: Mask<S>,
        active: Mask<S>,
    ) -> Float<S> {
        let Hit { mut distance, primitive, .. } = hit;
        let placement = self.placements(hit.instance);
        let mut stretch = float(distance.simd, 1.0);
        if let Some(placement) = &placement {
            let direction = placement.inverse.to_outer(ray.direction);
            stretch = 1.0 / direction.length();
            (ray, distance) =
                (Ray { origin: placement.point_in(ray.origin), direction: direction * stretch }, distance / stretch);
        }
        let kinds = self.kinds(primitive, active);
        let mut density = float(distance.simd, 0.0);
        if kinds.quads.any_true() {
            density = Quad::from_columns(&gather_rows(&self.quads, primitive)).density(ray, distance);
        }
        if kinds.spheres.any_true() {
            let sphere = Sphere::from_columns(&gather_rows::<S, 16>(&self.spheres, primitive - self.first_sphere()));
            density = kinds.spheres.select(sphere.density(ray.origin).only(!from_within), density);
        }
        if kinds.triangles.any_true() {
            density = kinds.triangles.select(self.triangle(self.corners(primitive)).density(ray, distance), density);
        }
        if let Some(placement) = placement { placement.density_out(density, stretch) } else { density }
    }

    /// A point and the normal of a plane through it, in each instance's own space.
    #[inline(always)]
    pub fn inside_instance<S: Simd>(&self, point: Vec3<S>, normal: Vec3<S>, instance: Uint<S>) -> (Vec3<S>, Vec3<S>) {
        outlined!(
            instance.simd,
            match self.placements(instance) {
                Some(placement) => (placement.point_in(point), placement.matrix.to_local(normal).normalize()),
                None => (point, normal),
            }
        )
    }

    #[inline(always)]
    fn kinds<S: Simd>(&self, primitive: Uint<S>, active: Mask<S>) -> Kinds<S> {
        let (quads, triangles) = (primitive.simd_lt(self.first_sphere()), primitive.simd_ge(self.first_triangle()));
        Kinds { quads: quads & active, spheres: !(quads | triangles) & active, triangles: triangles & active }
    }

    /// The scene decides whether there are any, and not the lanes, so that no lane's rounding depends on another.
    #[inline(always)]
    fn placements<S: Simd>(&self, instance: Uint<S>) -> Option<Placement<S>> {
        if !self.has_instances() {
            return None;
        }
        let (out, back) = (gather_rows(&self.to_world, instance), gather_rows(&self.to_object, instance));
        let translation = Vec3::from_columns(&out[12..]);
        Some(Placement {
            matrix: Basis::from_padded_columns(&out),
            inverse: Basis::from_padded_columns(&back),
            translation,
            error: out[3],
            inverse_volume: out[7],
        })
    }

    #[inline(always)]
    fn corners<S: Simd>(&self, primitive: Uint<S>) -> [Uint<S>; 3] {
        let (first, vertices) = ((primitive - self.first_triangle()) * 3, self.triangles.as_flattened());
        [gather(vertices, first), gather(vertices, first + 1), gather(vertices, first + 2)]
    }

    #[inline(always)]
    fn triangle<S: Simd>(&self, [a, b, c]: [Uint<S>; 3]) -> Triangle<S> {
        let vertices = &self.vertices[..];
        Triangle::from_columns([gather_rows(vertices, a), gather_rows(vertices, b), gather_rows(vertices, c)])
    }
}
