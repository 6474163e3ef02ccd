//! A material at a point of a surface: its parameters, its emission and its shading normal.

use super::principled::Principled;
use super::*;
use crate::bvh::Hit;
use crate::geometry::{Geometry, Paint, Surface};
use crate::shape::{Chart, Ray};
use crate::texture::Lookup;

/// Shading normals and mirrored rays keep at least this cosine with the true normal.
const LEAST_COSINE: f32 = 0.01;
/// Some rays stop even on the clearest wall, to find what it reflects and emits.
const MOST_CLEAR: f32 = 0.95;

pub struct Site<'a, S: Simd> {
    materials: &'a Materials,
    pub handle: Uint<S>,
    pub surface: Surface<S>,
    paint: Option<Paint<S>>,
    /// Back along the ray.
    pub outgoing: Vec3<S>,
    pub active: Mask<S>,
}

/// What a surface does to light that may pass straight through it.
pub struct Veil<S: Simd> {
    pub transmittance: Vec3<S>,
    pub opacity: Float<S>,
    /// The chance with which a path should pass.
    pub chance: Float<S>,
}

impl<'a, S: Simd> Site<'a, S> {
    /// `handle` is the material at each hit.
    #[inline(always)]
    pub fn new(
        geometry: &Geometry,
        materials: &'a Materials,
        ray: Ray<S>,
        hit: Hit<S>,
        handle: Uint<S>,
        active: Mask<S>,
    ) -> Self {
        let simd = handle.simd;
        let mut paint = None;
        if (has(handle, PAINTED) & active).any_true() {
            let (zero, still) = (float(simd, 0.0), Vec3::zero(simd));
            paint = Some(Paint {
                chart: Chart { u: zero, v: zero, along_u: still, along_v: still },
                color: Vec3::one(simd),
            });
        }
        let surface = geometry.surface(ray, hit, active, &mut paint);
        let mut site = Self { materials, handle, surface, paint, outgoing: -ray.direction, active };
        if (has(handle, TILTED) & active).any_true() {
            site.tilt();
        }
        site
    }

    #[inline(always)]
    pub fn simd(&self) -> S {
        self.handle.simd
    }

    /// One of the parameters of the material's kind.
    #[inline(always)]
    pub(super) fn color(&self, parameter: u32) -> Vec3<S> {
        self.input(OWN + parameter)
    }

    #[inline(always)]
    pub(super) fn scalar(&self, parameter: u32) -> Float<S> {
        scalar(self.color(parameter))
    }

    /// The way in which u grows, or zero.
    #[inline(always)]
    pub(super) fn tangent(&self) -> Vec3<S> {
        if let Some(paint) = &self.paint { paint.chart.along_u } else { Vec3::zero(self.simd()) }
    }

    #[inline(always)]
    fn input(&self, slot: u32) -> Vec3<S> {
        let (factor, texture) = self.materials.gather(self.handle, slot);
        match &self.paint {
            Some(paint) => factor * self.look_up(texture, self.place(paint)),
            None => factor,
        }
    }

    #[inline(always)]
    fn place(&self, paint: &Paint<S>) -> Lookup<S> {
        let Surface { position, clearance, .. } = self.surface;
        Lookup { position, clearance, u: paint.chart.u, v: paint.chart.v, vertex_color: paint.color }
    }

    /// White where there is no texture.
    #[inline(always)]
    fn look_up(&self, texture: Float<S>, place: Lookup<S>) -> Vec3<S> {
        self.materials.textures.evaluate(to_uint(texture), &place, texture.simd_gt(0.0) & self.active)
    }

    /// The radiance towards the ray's origin.
    #[inline(always)]
    pub fn emission(&self) -> Vec3<S> {
        let (radiance, textured) = self.materials.plain_emission(self.handle, self.outgoing, self.surface.front);
        match &self.paint {
            Some(paint) if textured.any_true() => {
                radiance * self.look_up(self.materials.gather(self.handle, EMISSION).1, self.place(paint))
            }
            _ => radiance,
        }
    }

    #[inline(always)]
    pub fn opacity(&self) -> Float<S> {
        scalar(self.input(OPACITY)).saturate()
    }

    #[inline(always)]
    pub fn veil(&mut self) -> Veil<S> {
        let opacity = self.opacity();
        let mut clear = Vec3::zero(self.simd());
        let walls =
            (self.handle & KIND_MASK).simd_eq(Kind::Principled as u32) & has(self.handle, TRANSMITS) & self.active;
        if walls.any_true() {
            self.active = walls;
            self.keep_reflection_outside();
            clear = outlined!(self.simd(), Principled::load(self).clear).only(walls);
        }
        let transmittance = clear.fma(opacity, Vec3::grey(1.0 - opacity));
        Veil { transmittance, opacity, chance: clear.largest().at_most(MOST_CLEAR).fma(opacity, 1.0 - opacity) }
    }

    /// Turns the shading normal as far as is needed for a mirror to send the ray above the true surface, since edges
    /// would be black otherwise (Keller et al. 2017, "The Iray Light Transport Simulation and Rendering System", A.3).
    #[inline(always)]
    pub fn keep_reflection_outside(&mut self) {
        let Surface { facing, normal, .. } = self.surface;
        let mirrored = self.outgoing.reflect_about(normal);
        let lack = (self.outgoing.dot(facing) * 0.5).at_most(LEAST_COSINE) - mirrored.dot(facing);
        let too_low = lack.simd_gt(1e-6);
        if too_low.any_true() {
            let halfway = (facing.fma(lack, mirrored).normalize() + self.outgoing).normalize();
            self.surface.normal = Vec3::select(too_low, halfway, normal);
        }
    }

    /// Applies the normal map and the bump map, which describe the front side.
    #[inline(always)]
    fn tilt(&mut self) {
        outlined!(self.simd(), {
            let Some(paint) = self.paint else { return };
            let Surface { facing, front, .. } = self.surface;
            let mut frame = Basis::along(self.surface.normal.flip_unless(front), paint.chart.along_u);
            frame.y = frame.y.flip_unless(frame.y.dot(paint.chart.along_v).simd_ge(0.0));

            let (strength, map) = self.materials.gather(self.handle, NORMAL);
            let mapped = self.look_up(map, self.place(&paint)).fma(float(self.simd(), 2.0), -Vec3::one(self.simd()));
            let has_map = map.simd_gt(0.0);
            let height = mapped.z.at_least(LEAST_COSINE).only_or(has_map, 1.0);
            let mut local =
                Vec3::new((mapped.x * strength.x).only(has_map), (mapped.y * strength.x).only(has_map), height);

            let (scale, bumps) = self.materials.gather(self.handle, BUMP);
            let bumpy = bumps.simd_gt(0.0) & self.active;
            if bumpy.any_true() {
                let scale = paint.chart.along_u.cross(paint.chart.along_v).length().sqrt().fma(scale.y, scale.x);
                local.x -= (self.slope(&paint, bumps, frame.x) * scale * height).only(bumpy);
                local.y -= (self.slope(&paint, bumps, frame.y) * scale * height).only(bumpy);
            }
            let tilted = frame.to_outer(local).normalize_any().flip_unless(front);
            let tilted = facing.fma((LEAST_COSINE - tilted.dot(facing)).at_least(0.0), tilted).normalize();
            self.surface.normal = Vec3::select(has(self.handle, TILTED), tilted, self.surface.normal);
        })
    }

    /// How fast a texture grows along a unit vector, by central differences.
    #[inline(always)]
    fn slope(&self, paint: &Paint<S>, texture: Float<S>, direction: Vec3<S>) -> Float<S> {
        let Chart { along_u, along_v, .. } = paint.chart;
        let turned = self.surface.facing.cross(direction);
        let area = along_u.cross(along_v).dot(self.surface.facing);
        let scale = (1.0 / area).only(area.abs().simd_gt(TINY));
        let (u_rate, v_rate) = (turned.dot(along_v) * scale, -turned.dot(along_u) * scale);
        let step = self.materials.textures.step(to_uint(texture), u_rate, v_rate);
        let middle = self.place(paint);
        let mut rise = float(self.simd(), 0.0);
        for step in [step, -step] {
            let (position, u, v) =
                (direction.fma(step, middle.position), u_rate.fma(step, middle.u), v_rate.fma(step, middle.v));
            rise += scalar(self.look_up(texture, Lookup { position, u, v, ..middle })) * 0.5 / step;
        }
        rise
    }
}

/// The mean of the channels, and exactly the value of a grey.
#[inline(always)]
fn scalar<S: Simd>(value: Vec3<S>) -> Float<S> {
    ((value.y - value.x) + (value.z - value.x)).fma(1.0 / 3.0, value.x)
}
