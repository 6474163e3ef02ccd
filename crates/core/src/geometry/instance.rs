//! The places of shapes that are stored once and shown many times.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, DAffine3, DVec3, Mat3A};

use crate::ray::Ray;
use crate::simd::*;

/// One of the two ways between an instance's own space and render space.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct TransformRow {
    matrix: [f32; 9],
    /// Where the instance's origin is in render space, whichever way the matrix goes.
    translation: [f32; 3],
    /// How far the rounding of a round trip may move the surface, in render space.
    pub error: f32,
    /// The volume inside the instance of a unit volume outside.
    inverse_volume: f32,
    padding: [f32; 2],
}

impl TransformRow {
    /// The way out to render space, and the way in. `magnitude` bounds the shape's coordinates.
    pub fn both_ways(transform: DAffine3, magnitude: DVec3) -> [Self; 2] {
        let matrix = transform.matrix3;
        let inverse = matrix.inverse();
        let error = (matrix.abs() * inverse.abs() * matrix.abs() * magnitude).max_element() * 6.0 * f64::from(ROUNDING);
        [matrix, inverse].map(|matrix| Self {
            matrix: matrix.as_mat3().to_cols_array(),
            translation: transform.translation.as_vec3().into(),
            error: error as f32,
            inverse_volume: inverse.determinant().abs() as f32,
            padding: [0.0; 2],
        })
    }

    /// For a row that leads out to render space.
    pub fn to_affine(self) -> Affine3A {
        Affine3A { matrix3: Mat3A::from_cols_array(&self.matrix), translation: self.translation.into() }
    }
}

/// A ray as it is inside instances, given the columns of their ways in. Distances along it stay the same.
#[inline(always)]
pub fn ray_in_instance<S: Simd>(ray: Ray<S>, to_object: &[Float<S>; 16]) -> Ray<S> {
    let inverse = Basis::from_columns(to_object, column_of!(TransformRow.matrix));
    let translation = Vec3::from_columns(to_object, column_of!(TransformRow.translation));
    Ray { origin: inverse.transform(ray.origin - translation), direction: inverse.transform(ray.direction) }
}

/// The transform of each lane's instance.
#[derive(Clone, Copy)]
pub(super) struct InstanceTransform<S: Simd> {
    pub matrix: Basis<S>,
    pub inverse: Basis<S>,
    translation: Vec3<S>,
    pub error: Float<S>,
    pub inverse_volume: Float<S>,
}

impl<S: Simd> InstanceTransform<S> {
    #[inline(always)]
    pub fn from_columns(to_world: &[Float<S>; 16], to_object: &[Float<S>; 16]) -> Self {
        Self {
            matrix: Basis::from_columns(to_world, column_of!(TransformRow.matrix)),
            inverse: Basis::from_columns(to_object, column_of!(TransformRow.matrix)),
            translation: Vec3::from_columns(to_world, column_of!(TransformRow.translation)),
            error: to_world[column_of!(TransformRow.error)],
            inverse_volume: to_world[column_of!(TransformRow.inverse_volume)],
        }
    }

    #[inline(always)]
    pub fn point_to_object(&self, point: Vec3<S>) -> Vec3<S> {
        self.inverse.transform(point - self.translation)
    }

    #[inline(always)]
    pub fn point_to_world(&self, point: Vec3<S>) -> Vec3<S> {
        self.matrix.transform(point) + self.translation
    }

    /// How far rounding may move a surface that is seen from `from`, plus a `gap`, as measured inside the instance.
    #[inline(always)]
    pub fn position_error(&self, from: Vec3<S>, gap: Float<S>) -> Float<S> {
        let Basis { x, y, z } = self.inverse;
        let error = from.abs().max_component().fma(4.0 * ROUNDING, self.error).only(self.error.simd_gt(0.0));
        (error + gap) * (x.abs() + y.abs() + z.abs()).max_component()
    }

    /// Turns a pdf by solid angle inside into one outside, along a direction that is `stretch` times longer there.
    #[inline(always)]
    pub fn pdf_to_world(&self, pdf: Float<S>, stretch: Float<S>) -> Float<S> {
        pdf * (self.inverse_volume * stretch * stretch * stretch)
    }
}
