//! A material at a point of a surface: its parameters, its emission and its shading normal.

use super::pane::Pane;
use super::principled::Principled;
use super::*;
use crate::bvh::Hit;
use crate::geometry::{Geometry, Paint, Surface};
use crate::sampling::{hash, unit_interval};
use crate::shape::{Chart, Ray};
use crate::texture::Lookup;

/// Shading normals and mirrored rays keep at least this cosine with the true normal.
const LEAST_COSINE: f32 = 0.01;
/// Some rays stop even on the clearest wall, to find what it reflects and emits. Those that go on are brightened for it,
/// so the share falls with each wall that a ray has passed, and a stack of them does not compound that.
const LEAST_STOPPING: f32 = 0.05;

pub struct Site<'a, S: Simd> {
    materials: &'a Materials,
    pub handle: Uint<S>,
    pub surface: Surface<S>,
    /// The shading normal without the normal map and the bump map.
    untilted: Vec3<S>,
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
        let mut site = Self::in_medium(materials, ray, hit.distance, handle, active);
        site.settle(geometry, &ray, &hit);
        site
    }

    /// Moves a site from mid-air onto the surface that was hit. It works in place, since a site is slow to copy.
    #[inline(always)]
    pub fn settle(&mut self, geometry: &Geometry, ray: &Ray<S>, hit: &Hit<S>) {
        if (has(self.handle, PAINTED) & self.active).any_true() {
            self.paint = Some(Paint::blank(self.simd()));
        }
        geometry.surface(ray, hit, self.active, &mut self.surface, &mut self.paint);
        self.untilted = self.surface.normal;
        if (has(self.handle, TILTED) & self.active).any_true() {
            self.tilt();
        }
    }

    /// Where rays are scattered by the media with these handles.
    #[inline(always)]
    pub fn in_medium(
        materials: &'a Materials,
        ray: Ray<S>,
        distance: Float<S>,
        handle: Uint<S>,
        active: Mask<S>,
    ) -> Self {
        let (outgoing, none) = (-ray.direction, Vec3::zero(handle.simd));
        let surface = Surface {
            position: ray.at(distance),
            facing: outgoing,
            front: active,
            clearance: none.x,
            normal: outgoing,
            bulge: none,
        };
        Self { materials, handle, surface, untilted: outgoing, paint: None, outgoing, active }
    }

    #[inline(always)]
    pub fn simd(&self) -> S {
        self.handle.simd
    }

    /// The active lanes whose material has a rare flag.
    #[inline(always)]
    pub(super) fn has(&self, flag: u32) -> Mask<S> {
        self.materials.have(self.handle, flag) & self.active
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

    /// A frame around `normal` whose x and y lean the ways of a normal map's red and green. It may be left-handed.
    #[inline(always)]
    pub(super) fn tangent_frame(&self, normal: Vec3<S>) -> Basis<S> {
        let [red, green] = if let Some(paint) = &self.paint { paint.tangents } else { [Vec3::zero(self.simd()); 2] };
        let frame = Basis::along(normal, red);
        Basis { y: frame.y.flip_unless(frame.y.dot(green).simd_ge(0.0)), ..frame }
    }

    /// The shading normal under another normal map than the material's own, which is one of its kind's parameters.
    #[inline(always)]
    pub(super) fn normal_by(&self, parameter: u32) -> Vec3<S> {
        let Some(paint) = &self.paint else { return self.untilted };
        let frame = self.tangent_frame(self.untilted.flip_unless(self.surface.front));
        let has_map = self.materials.gather(self.handle, OWN + parameter).1.simd_gt(0.0);
        let mapped = self.on_this_side(frame.to_outer(self.mapped_normal(paint, OWN + parameter)));
        Vec3::select(has_map, mapped, self.untilted)
    }

    /// In the tangent frame, of any length.
    #[inline(always)]
    fn mapped_normal(&self, paint: &Paint<S>, slot: u32) -> Vec3<S> {
        let (strength, map) = self.materials.gather(self.handle, slot);
        let mapped = self.look_up(map, self.place(paint)).fma(float(self.simd(), 2.0), -Vec3::one(self.simd()));
        let has_map = map.simd_gt(0.0);
        let height = mapped.z.at_least(LEAST_COSINE).only_or(has_map, 1.0);
        Vec3::new((mapped.x * strength.x).only(has_map), (mapped.y * strength.x).only(has_map), height)
    }

    /// Turns a normal of the front side into a unit one above the side that is seen.
    #[inline(always)]
    fn on_this_side(&self, normal: Vec3<S>) -> Vec3<S> {
        let (facing, normal) = (self.surface.facing, normal.normalize_any().flip_unless(self.surface.front));
        facing.fma((LEAST_COSINE - normal.dot(facing)).at_least(0.0), normal).normalize()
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
        let Paint { chart: Chart { u, v, .. }, color, alpha, more_uvs, .. } = *paint;
        Lookup { position, clearance, u, v, vertex_color: color, vertex_alpha: alpha, more_uvs }
    }

    /// White where there is no texture.
    #[inline(always)]
    fn look_up(&self, texture: Float<S>, place: Lookup<S>) -> Vec3<S> {
        self.materials.textures.evaluate(to_uint(texture), &place, texture.simd_gt(0.0) & self.active)
    }

    /// The radiance towards the ray's origin.
    #[inline(always)]
    pub fn emission(&self) -> Vec3<S> {
        let (mut radiance, textured) = self.materials.plain_emission(self.handle, self.outgoing, self.surface.front);
        if let Some(paint) = &self.paint
            && textured.any_true()
        {
            radiance *= self.look_up(self.materials.gather(self.handle, EMISSION).1, self.place(paint));
        }
        let coated = self.has(COATED_EMISSION) & is(self.handle, Kind::Principled);
        if coated.any_true() {
            let site = Site { active: coated, ..*self };
            radiance = radiance * outlined!(self.simd(), principled::coat_transmittance(&site)).only_or(coated, 1.0);
        }
        radiance
    }

    #[inline(always)]
    pub fn opacity(&self) -> Float<S> {
        scalar(self.input(OPACITY)).saturate()
    }

    #[inline(always)]
    pub fn veil(&mut self, crossings: u32) -> Veil<S> {
        let opacity = self.opacity();
        let mut clear = Vec3::zero(self.simd());
        let walls = is(self.handle, Kind::Principled) & has(self.handle, TRANSMITS) & self.active;
        let panes = is(self.handle, Kind::ThinGlass) & self.active;
        if (walls | panes).any_true() {
            self.keep_reflection_outside();
        }
        if panes.any_true() {
            self.active = panes;
            clear = Vec3::grey(1.0 - outlined!(self.simd(), Pane::load(self).reflectance)).only(panes);
        }
        if walls.any_true() {
            self.active = walls;
            clear = Vec3::select(walls, outlined!(self.simd(), Principled::load(self).clear), clear);
        }
        let transmittance = clear.fma(opacity, Vec3::grey(1.0 - opacity));
        let most_clear = 1.0 - LEAST_STOPPING / (1 + crossings.min(1 << 12)) as f32;
        Veil { transmittance, opacity, chance: clear.largest().at_most(most_clear).fma(opacity, 1.0 - opacity) }
    }

    /// Turns the shading normal as far as is needed for a mirror to send the ray above the true surface, since edges
    /// would be black otherwise (Keller et al. 2017, "The Iray Light Transport Simulation and Rendering System", A.3).
    #[inline(always)]
    pub fn keep_reflection_outside(&mut self) {
        self.surface.normal = self.mirroring_outside(self.surface.normal);
    }

    #[inline(always)]
    pub(super) fn mirroring_outside(&self, normal: Vec3<S>) -> Vec3<S> {
        let (facing, mirrored) = (self.surface.facing, self.outgoing.reflect_about(normal));
        let lack = (self.outgoing.dot(facing) * 0.5).at_most(LEAST_COSINE) - mirrored.dot(facing);
        let too_low = lack.simd_gt(1e-6);
        if !too_low.any_true() {
            return normal;
        }
        Vec3::select(too_low, (facing.fma(lack, mirrored).normalize() + self.outgoing).normalize(), normal)
    }

    /// Applies the normal map and the bump map, which describe the front side.
    #[inline(always)]
    fn tilt(&mut self) {
        outlined!(self.simd(), {
            let Some(paint) = self.paint else { return };
            let frame = self.tangent_frame(self.surface.normal.flip_unless(self.surface.front));
            let mut local = self.mapped_normal(&paint, NORMAL);
            let height = local.z;

            let (scale, bumps) = self.materials.gather(self.handle, BUMP);
            let bumpy = bumps.simd_gt(0.0) & self.active;
            if bumpy.any_true() {
                let scale = paint.chart.along_u.cross(paint.chart.along_v).length().sqrt().fma(scale.y, scale.x);
                local.x -= (self.slope(&paint, bumps, frame.x) * scale * height).only(bumpy);
                local.y -= (self.slope(&paint, bumps, frame.y) * scale * height).only(bumpy);
            }
            let tilted = self.on_this_side(frame.to_outer(local));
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

/// The material at each hit, with each mix settled. The same hit of the same ray always gives the same one.
#[inline(always)]
pub fn unmixed<S: Simd>(
    geometry: &Geometry,
    materials: &Materials,
    ray: Ray<S>,
    hit: Hit<S>,
    active: Mask<S>,
) -> Uint<S> {
    let handle = geometry.material(hit.primitive, hit.instance);
    if materials.has_mixes() { settle_mixes((geometry, materials), ray, hit, handle, active) } else { handle }
}

#[inline(never)]
fn settle_mixes<S: Simd>(
    (geometry, materials): (&Geometry, &Materials),
    ray: Ray<S>,
    hit: Hit<S>,
    mut handle: Uint<S>,
    active: Mask<S>,
) -> Uint<S> {
    outlined!(handle.simd, {
        let (Ray { origin, direction }, mut bits) = (ray, hit.primitive);
        for number in [origin.x, origin.y, origin.z, direction.x, direction.y, direction.z, hit.distance] {
            bits = hash(bits ^ number.to_bits());
        }
        loop {
            let mixes = is(handle, Kind::Mix) & active;
            if !mixes.any_true() {
                return handle;
            }
            bits = hash(bits + 1);
            let amount = Site::new(geometry, materials, ray, hit, handle, mixes).scalar(0);
            handle = mixes.select(materials.part_of_mix(handle, unit_interval(bits).simd_lt(amount)), handle);
        }
    })
}

/// The mean of the channels, and exactly the value of a grey.
#[inline(always)]
fn scalar<S: Simd>(value: Vec3<S>) -> Float<S> {
    ((value.y - value.x) + (value.z - value.x)).fma(1.0 / 3.0, value.x)
}
