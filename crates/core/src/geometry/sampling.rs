//! Samples primitives as lights, whichever the lanes hold. A [`Hit`] names each, and its distance is not used.

use super::Geometry;
use crate::ray::{Hit, Ray};
use crate::shape::ShapeSample;
use crate::shape::sphere::Sphere;
use crate::simd::*;

impl Geometry {
    /// A direction from `from` to each primitive, and which of the primitives are points.
    #[inline(always)]
    pub fn sample_direction<S: Simd>(
        &self,
        mut from: Vec3<S>,
        target: Hit<S>,
        [u, v]: [Float<S>; 2],
        active: Mask<S>,
    ) -> (ShapeSample<S>, Mask<S>) {
        outlined!(u.simd, {
            let zero = float(u.simd, 0.0);
            let transform = self.instance_transform(target.instance);
            // A shadow ray must also stop short of the wall that a lamp is flush with.
            let mut position_error = if self.contacts.involve_lamps { self.contacts.widest_gap(&target) } else { zero };
            if let Some(transform) = &transform {
                position_error = transform.position_error(from, position_error);
                from = transform.point_to_object(from);
            }
            let shapes = self.shape_masks(target.primitive, active);
            let mut sample = ShapeSample { wi: from, distance: zero, t_max: zero, pdf: zero, front_face: active };
            let mut points = no_lanes(u.simd);
            if shapes.quads.any_true() {
                sample = self.quad(target.primitive).sample_direction(from, u, v, position_error);
            }
            if shapes.spheres.any_true() {
                let sphere = Sphere::from_columns(&self.sphere_columns(target.primitive));
                sample =
                    ShapeSample::select(shapes.spheres, sphere.sample_direction(from, u, v, position_error), sample);
                points = shapes.spheres & sphere.is_point();
            }
            if shapes.triangles.any_true() {
                let own = self.triangle(self.corners(target.primitive)).sample_direction(from, u, v, position_error);
                sample = ShapeSample::select(shapes.triangles, own, sample);
            }
            if let Some(transform) = transform {
                let wi = transform.matrix.transform(sample.wi);
                let stretch = wi.length();
                sample.wi = wi / stretch;
                sample.distance *= stretch;
                sample.t_max *= stretch;
                sample.pdf = transform.pdf_to_world(sample.pdf, stretch);
            }
            (sample, points)
        })
    }

    /// The pdf with which [`sample_direction`](Self::sample_direction) chooses a ray that has hit the primitive.
    /// Only the near side of a sphere is sampled, so that is zero where `front_face` is not set.
    #[inline(always)]
    pub fn direction_pdf<S: Simd>(
        &self,
        mut ray: Ray<S>,
        hit: Hit<S>,
        front_face: Mask<S>,
        active: Mask<S>,
    ) -> Float<S> {
        let Hit { mut distance, primitive, instance } = hit;
        let transform = self.instance_transform(instance);
        let mut stretch = float(distance.simd, 1.0);
        if let Some(transform) = &transform {
            let direction = transform.inverse.transform(ray.direction);
            stretch = 1.0 / direction.length();
            ray = Ray { origin: transform.point_to_object(ray.origin), direction: direction * stretch };
            distance /= stretch;
        }
        let shapes = self.shape_masks(primitive, active);
        let mut pdf = float(distance.simd, 0.0);
        if shapes.quads.any_true() {
            pdf = self.quad(primitive).direction_pdf(ray, distance);
        }
        if shapes.spheres.any_true() {
            let own = Sphere::from_columns(&self.sphere_columns(primitive)).direction_pdf(ray.origin);
            pdf = shapes.spheres.select(own.only(front_face), pdf);
        }
        if shapes.triangles.any_true() {
            pdf = shapes.triangles.select(self.triangle(self.corners(primitive)).direction_pdf(ray, distance), pdf);
        }
        if let Some(transform) = transform { transform.pdf_to_world(pdf, stretch) } else { pdf }
    }

    /// A point on each primitive, and the normal of its front. It is uniform by the area in the primitive's own space.
    #[inline(always)]
    pub fn sample_area<S: Simd>(&self, target: Hit<S>, [u, v]: [Float<S>; 2], active: Mask<S>) -> (Vec3<S>, Vec3<S>) {
        let shapes = self.shape_masks(target.primitive, active);
        let mut position = Vec3::zero(u.simd);
        let mut normal = position;
        if shapes.quads.any_true() {
            (position, normal) = self.quad(target.primitive).sample_area(u, v);
        }
        if shapes.spheres.any_true() {
            let own = Sphere::from_columns(&self.sphere_columns(target.primitive)).sample_area(u, v);
            position = Vec3::select(shapes.spheres, own.0, position);
            normal = Vec3::select(shapes.spheres, own.1, normal);
        }
        if shapes.triangles.any_true() {
            let own = self.triangle(self.corners(target.primitive)).sample_area(u, v);
            position = Vec3::select(shapes.triangles, own.0, position);
            normal = Vec3::select(shapes.triangles, own.1, normal);
        }
        match self.instance_transform(target.instance) {
            Some(transform) => (transform.point_to_world(position), transform.inverse.to_local(normal).normalize()),
            None => (position, normal),
        }
    }

    /// The pdf of [`sample_area`](Self::sample_area) by the area in render space, at a point with this geometric normal.
    /// It is 1 for a point, and the mask has the lanes that are points.
    #[inline(always)]
    pub fn area_pdf<S: Simd>(&self, target: Hit<S>, normal: Vec3<S>, active: Mask<S>) -> (Float<S>, Mask<S>) {
        let shapes = self.shape_masks(target.primitive, active);
        let mut area = float(normal.simd, 1.0);
        let mut points = no_lanes(normal.simd);
        if shapes.quads.any_true() {
            area = self.quad(target.primitive).area();
        }
        if shapes.spheres.any_true() {
            let sphere = Sphere::from_columns(&self.sphere_columns(target.primitive));
            area = shapes.spheres.select(sphere.area(), area);
            points = shapes.spheres & sphere.is_point();
        }
        if shapes.triangles.any_true() {
            area = shapes.triangles.select(self.triangle(self.corners(target.primitive)).area(), area);
        }
        if let Some(transform) = self.instance_transform(target.instance) {
            // This is Nanson's relation between the areas on the two sides of a transform.
            area /= transform.inverse_volume * transform.matrix.to_local(normal).length();
        }
        (1.0 / area.at_least(TINY), points)
    }

    #[inline(always)]
    pub fn are_points<S: Simd>(&self, target: Hit<S>, active: Mask<S>) -> Mask<S> {
        let spheres = self.shape_masks(target.primitive, active).spheres;
        if spheres.any_true() {
            spheres & Sphere::from_columns(&self.sphere_columns(target.primitive)).is_point()
        } else {
            spheres
        }
    }

    /// A point and the normal of a plane through it, in each instance's own space.
    #[inline(always)]
    pub fn plane_in_instance<S: Simd>(&self, point: Vec3<S>, normal: Vec3<S>, instance: Uint<S>) -> (Vec3<S>, Vec3<S>) {
        outlined!(
            instance.simd,
            match self.instance_transform(instance) {
                Some(transform) => (transform.point_to_object(point), transform.matrix.to_local(normal).normalize()),
                None => (point, normal),
            }
        )
    }
}
