//! Axis-aligned boxes in render space.

use glam::{Affine3A, Vec3A};

#[derive(Clone, Copy, Debug)]
pub struct Aabb {
    pub min: Vec3A,
    pub max: Vec3A,
}

impl Aabb {
    pub const EMPTY: Self = Self { min: Vec3A::MAX, max: Vec3A::MIN };

    pub const EVERYTHING: Self = Self { min: Vec3A::MIN, max: Vec3A::MAX };

    pub fn new(min: Vec3A, max: Vec3A) -> Self {
        Self { min, max }
    }

    pub fn from_point(point: Vec3A) -> Self {
        Self { min: point, max: point }
    }

    #[inline]
    pub fn union(&self, other: &Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn around(points: impl IntoIterator<Item = Vec3A>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.union(&Self::from_point(point)))
    }

    /// It is `None` unless they at least touch.
    #[inline]
    pub fn intersection(&self, other: &Self) -> Option<Self> {
        let common = Self { min: self.min.max(other.min), max: self.max.min(other.max) };
        common.min.cmple(common.max).all().then_some(common)
    }

    #[inline]
    pub fn grown(&self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// The largest size of a coordinate, along each axis.
    #[inline]
    pub fn magnitude(&self) -> Vec3A {
        self.min.abs().max(self.max.abs())
    }

    pub fn center(&self) -> Vec3A {
        (self.min + self.max) * 0.5
    }

    pub fn diagonal(&self) -> Vec3A {
        self.max - self.min
    }

    pub fn transformed(&self, transform: Affine3A) -> Self {
        let center = transform.transform_point3a(self.center());
        let half_size = transform.matrix3.abs() * self.diagonal() * 0.5;
        Self { min: center - half_size, max: center + half_size }
    }

    /// In double precision, since an instance's own space may have any scale.
    #[inline]
    pub fn half_area(&self) -> f64 {
        let size = self.diagonal().as_dvec3();
        size.x * size.y + size.y * size.z + size.z * size.x
    }
}
