//! Whether two primitives of one space coincide over some area, within rounding.

use glam::{DVec3, Vec3, Vec3A};

use crate::aabb::Aabb;
use crate::geometry::{Geometry, Primitive};
use crate::shape::quad::QuadRow;
use crate::shape::sphere::SphereRow;
use crate::simd::ROUNDING;

pub struct Overlap {
    pub region: Aabb,
    /// Surfaces that are closer than this count as one place.
    pub gap: f32,
    pub face_the_same_way: bool,
    /// Whether they are the two sides of one face.
    pub are_back_to_back: bool,
    pub are_quads: bool,
    /// Whether every ray finds exactly the same distance to both, so that the order of their numbers decides.
    pub are_settled_by_number: bool,
}

/// How far a file's numbers, its transforms and the tracing may together have moved a surface in this box.
pub fn rounding_within(bounds: Aabb) -> f32 {
    let least_scale = (bounds.diagonal().max_element() * 1024.0).min(1.0);
    32.0 * ROUNDING * bounds.magnitude().max_element().max(least_scale)
}

/// No ray that leaves a plane in this box starts farther from it.
pub fn most_clearance(bounds: Aabb, normal: Vec3) -> f32 {
    3.0 * ROUNDING * Vec3A::from(normal).abs().dot(bounds.magnitude() + 5.0 * bounds.diagonal())
}

impl Overlap {
    pub fn of(geometry: &Geometry, primitives: [u32; 2]) -> Option<Self> {
        let bounds = primitives.map(|primitive| geometry.bounds(primitive));
        let margin = rounding_within(bounds[0]).max(rounding_within(bounds[1]));
        bounds[0].grown(margin).intersection(&bounds[1])?;
        match primitives.map(|primitive| geometry.primitive(primitive)) {
            [Primitive::Sphere(first), Primitive::Sphere(second)] => Self::of_spheres(first, second),
            [first, second] => {
                let [first, second] = [Polygon::new(first, bounds[0])?, Polygon::new(second, bounds[1])?];
                if first.area < second.area {
                    Self::of_polygons(first, second)
                } else {
                    Self::of_polygons(second, first)
                }
            }
        }
    }

    fn of_spheres(first: &SphereRow, second: &SphereRow) -> Option<Self> {
        let gap = 4.0 * rounding_within(first.bounds());
        let difference = first.center().distance(second.center()) + (first.radius - second.radius).abs();
        (difference < gap / 16.0 && gap < first.radius / 16.0).then(|| Self {
            region: first.bounds().grown(gap),
            gap,
            face_the_same_way: true,
            are_back_to_back: false,
            are_quads: false,
            are_settled_by_number: difference == 0.0,
        })
    }

    fn of_polygons(small: Polygon, large: Polygon) -> Option<Self> {
        let clearance =
            most_clearance(small.bounds, small.normal.as_vec3()) + most_clearance(large.bounds, large.normal.as_vec3());
        let gap = rounding_within(small.bounds) + 2.0 * clearance;
        let tolerance = f64::from(gap);
        let height = small
            .corners()
            .iter()
            .map(|&corner| (corner - large.corners[0]).dot(large.normal).abs())
            .fold(0.0, f64::max);
        if height > tolerance || !small.reaches_into(&large, tolerance) || !large.reaches_into(&small, tolerance) {
            return None;
        }
        let face_the_same_way = small.normal.dot(large.normal) > 0.0;
        let are_quads = small.count == 4 && large.count == 4;
        let is_shared = |corner: &DVec3| large.corners().iter().any(|other| other.distance(*corner) < 4.0 * tolerance);
        let shared_corners = small.corners().iter().filter(|&corner| is_shared(corner)).count();
        let is_level = |polygon: &Polygon| polygon.normal.abs().element_sum() == 1.0;
        Some(Self {
            region: small.bounds.grown(4.0 * gap).intersection(&large.bounds.grown(4.0 * gap))?,
            gap,
            face_the_same_way,
            are_back_to_back: !face_the_same_way && shared_corners >= if are_quads { 4 } else { 2 },
            are_quads,
            are_settled_by_number: are_quads && height == 0.0 && is_level(&small) && is_level(&large),
        })
    }
}

/// A triangle or a quad.
struct Polygon {
    corners: [DVec3; 4],
    count: usize,
    normal: DVec3,
    area: f64,
    bounds: Aabb,
}

impl Polygon {
    fn new(primitive: Primitive, bounds: Aabb) -> Option<Self> {
        match primitive {
            Primitive::Sphere(_) => None,
            Primitive::Quad(quad) => Some(Self::of_quad(quad, bounds)),
            Primitive::Triangle(corners) => {
                let [a, b, c] = corners.map(|corner| corner.as_dvec3());
                let (normal, double_area) = (b - a).cross(c - a).normalize_and_length();
                Some(Self { corners: [a, b, c, a], count: 3, normal, area: double_area / 2.0, bounds })
            }
        }
    }

    fn of_quad(quad: &QuadRow, bounds: Aabb) -> Self {
        let center = Vec3::from(quad.center).as_dvec3();
        let [u, v] = quad.half_edges().map(|edge| edge.as_dvec3());
        let corners = [center - u - v, center + u - v, center + u + v, center - u + v];
        Self { corners, count: 4, normal: Vec3::from(quad.normal).as_dvec3(), area: quad.area(), bounds }
    }

    fn corners(&self) -> &[DVec3] {
        &self.corners[..self.count]
    }

    /// Whether it lies more than `margin` inside each edge of the other. Convex polygons overlap if that holds both ways.
    fn reaches_into(&self, other: &Self, margin: f64) -> bool {
        (0..other.count).all(|edge| {
            let [from, to, beyond] = [0, 1, 2].map(|step| other.corners[(edge + step) % other.count]);
            let across = other.normal.cross(to - from).normalize_or_zero();
            let inwards = across * across.dot(beyond - from).signum();
            self.corners().iter().any(|&corner| (corner - from).dot(inwards) > margin)
        })
    }
}
