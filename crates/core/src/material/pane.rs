//! A pane of glass without thickness.

use super::{Bsdf, Kind, Response, Scatter, Site, fresnel};
use crate::scene::{Model, Parameter};
use crate::simd::*;

pub const MODEL: Model = Model {
    name: "thin_glass",
    help: "A smooth pane: both faces reflect, and the rest of the light passes unbent",
    parameters: &[Parameter {
        name: "ior",
        help: "The index of refraction",
        is_color: false,
        default: 1.5,
        range: 1e-30..=1e30,
    }],
    transmits: false,
    kind: Kind::ThinGlass,
};

/// Only its reflection is a lobe. Rays are traced on through it for the rest.
pub struct Pane<S: Simd> {
    mirrored: Vec3<S>,
    /// Of both faces, with all the bounces between them.
    pub reflectance: Float<S>,
}

impl<S: Simd> Bsdf<S> for Pane<S> {
    #[inline(always)]
    fn load(site: &Site<S>) -> Self {
        let (normal, ior) = (site.surface.normal, site.scalar(0).at_least(1e-3).at_most(1e3));
        let one_face = fresnel::dielectric(site.outgoing.dot(normal).saturate(), ior).0;
        Self {
            mirrored: site.outgoing.reflect_about(normal).normalize(),
            reflectance: 2.0 * one_face / (1.0 + one_face),
        }
    }

    #[inline(always)]
    fn albedo(&self) -> Vec3<S> {
        Vec3::grey(self.reflectance)
    }

    #[inline(always)]
    fn evaluate(&self, direction: Vec3<S>) -> Response<S> {
        Response::none(direction.simd)
    }

    #[inline(always)]
    fn sample(&self, [u, ..]: [Float<S>; 3]) -> Scatter<S> {
        Scatter::new(self.mirrored, Vec3::grey(self.reflectance), float(u.simd, 0.0))
    }
}
