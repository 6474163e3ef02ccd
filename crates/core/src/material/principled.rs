//! glTF's metallic-roughness material: a clear coat, over sheen, over a mix of metal and a glossy dielectric whose
//! base is diffuse or transmits.
//!
//! Each layer gets just the light that those above it do not reflect, so a white material keeps all of it.

use std::f32::consts::{FRAC_1_PI, TAU};

use super::albedo::{self, Gloss};
use super::fresnel::schlick;
use super::ggx::{Ggx, LEAST_ALPHA, Reflection};
use super::glass::{Medium, Rough};
use super::sheen::Sheen;
use super::{Bsdf, Response, Scatter, Site};
use crate::sampling::warp;
use crate::scene::{self, Input};
use crate::simd::math::sin_cos_turns;
use crate::simd::*;

const COAT_F0: f32 = 0.04;

#[derive(Clone, Copy)]
enum Parameter {
    Color,
    Metallic,
    Roughness,
    Ior,
    Specular,
    SpecularColor,
    Transmission,
    Thin,
    Clearcoat,
    ClearcoatRoughness,
    Sheen,
    SheenRoughness,
    Anisotropy,
    AnisotropyRotation,
}

/// In the order of [`Parameter`].
pub fn inputs(material: &scene::Principled) -> Vec<Input> {
    let inputs = [
        &material.color,
        &material.metallic,
        &material.roughness,
        &material.ior,
        &material.specular,
        &material.specular_color,
        &material.transmission,
        &f32::from(material.thin).into(),
        &material.clearcoat,
        &material.clearcoat_roughness,
        &material.sheen,
        &material.sheen_roughness,
        &material.anisotropy,
        &material.anisotropy_rotation,
    ];
    inputs.into_iter().cloned().collect()
}

/// Whether any of it may be a smooth, thin wall.
pub fn may_be_clear(material: &scene::Principled) -> bool {
    let roughness = material.roughness.factor.min_element();
    let may_be_smooth = material.roughness.texture.is_some() || roughness * roughness < LEAST_ALPHA;
    material.thin && !material.transmission.is(0.0) && may_be_smooth
}

// The lobes, as indices into `Principled::chances`.
const DIFFUSE: usize = 0;
const SHEEN: usize = 1;
const GLOSS: usize = 2;
const THIN: usize = 3;
const SOLID: usize = 4;
const COAT: usize = 5;
const LOBES: usize = COAT + 1;

/// A GGX reflection with Schlick's Fresnel term.
#[derive(Clone, Copy)]
struct Shine<S: Simd> {
    ggx: Ggx<S>,
    f0: Vec3<S>,
    f90: Vec3<S>,
}

impl<S: Simd> Shine<S> {
    #[inline(always)]
    fn weight(&self, reflection: Reflection<S>) -> Vec3<S> {
        self.f0.lerp(self.f90, schlick(reflection.cos)) * reflection.unmasked
    }

    #[inline(always)]
    fn evaluate(&self, direction: Vec3<S>) -> Response<S> {
        let reflection = self.ggx.reflection(direction);
        Response::weighted(self.weight(reflection), reflection.density)
    }

    #[inline(always)]
    fn sample(&self, u: Float<S>, v: Float<S>) -> Scatter<S> {
        let reflection = self.ggx.sample_reflection(u, v);
        Scatter::new(reflection.direction, self.weight(reflection), reflection.density)
    }
}

pub struct Principled<S: Simd> {
    frame: Basis<S>,
    chances: [Float<S>; LOBES],
    /// For each lobe, the active lanes that have it.
    present: [Mask<S>; LOBES],
    diffuse: Vec3<S>,
    sheen: (Sheen<S>, Vec3<S>),
    gloss: Shine<S>,
    /// A reflection that is mirrored to the far side.
    thin: Shine<S>,
    solid: Option<(Rough<S>, Float<S>)>,
    coat: Shine<S>,
    /// What passes straight through a smooth, thin wall. It is no lobe: rays are traced on through it.
    pub clear: Vec3<S>,
}

impl<S: Simd> Site<'_, S> {
    #[inline(always)]
    fn share(&self, parameter: Parameter) -> Float<S> {
        self.scalar(parameter as u32).saturate()
    }
}

#[inline(always)]
fn brushed_frame<S: Simd>(site: &Site<S>, anisotropy: Float<S>) -> Basis<S> {
    let (plain, brushed) = (Basis::around(site.surface.normal), anisotropy.simd_gt(0.0) & site.active);
    if !brushed.any_true() {
        return plain;
    }
    let turns = site.scalar(Parameter::AnisotropyRotation as u32) * (1.0 / 360.0);
    let (sin, cos) = sin_cos_turns(turns - turns.trunc());
    let along = Basis::along(plain.z, site.tangent());
    let x = along.x.fma(cos, along.y.flip_unless(site.surface.front) * sin);
    Basis { x: Vec3::select(brushed, x, plain.x), y: Vec3::select(brushed, plain.z.cross(x), plain.y), z: plain.z }
}

#[inline(always)]
fn beneath<S: Simd>(direction: Vec3<S>) -> Vec3<S> {
    Vec3 { z: -direction.z, ..direction }
}

impl<S: Simd> Principled<S> {
    #[inline(always)]
    fn response(&self, direction: Vec3<S>) -> Response<S> {
        let (simd, local) = (direction.simd, self.frame.to_local(direction));
        let mut sum = Response::none(simd);
        for lobe in 0..LOBES {
            if !self.present[lobe].any_true() {
                continue;
            }
            let part = match (lobe, &self.solid) {
                (DIFFUSE, _) => Response::weighted(self.diffuse, local.z.at_least(0.0) * FRAC_1_PI),
                (SHEEN, _) => {
                    let density = float(simd, 1.0 / TAU).only(local.z.simd_gt(0.0));
                    Response { value: self.sheen.1 * self.sheen.0.value(local), density }
                }
                (SOLID, Some((glass, share))) => {
                    let response = glass.evaluate(direction);
                    Response { value: response.value * *share, ..response }
                }
                _ => self.shine(lobe).evaluate(if lobe == THIN { beneath(local) } else { local }),
            };
            sum.value += part.value.only(self.present[lobe]);
            sum.density += (part.density * self.chances[lobe]).only(self.present[lobe]);
        }
        sum
    }

    #[inline(always)]
    fn shine(&self, lobe: usize) -> &Shine<S> {
        match lobe {
            GLOSS => &self.gloss,
            THIN => &self.thin,
            _ => &self.coat,
        }
    }

    /// Only a sharp lobe's weight is meant to be used; for the others it tells whether the sample is valid.
    #[inline(always)]
    fn sample_lobe(&self, lobe: usize, [u, v, choice]: [Float<S>; 3]) -> Scatter<S> {
        let (one, white) = (float(u.simd, 1.0), Vec3::one(u.simd));
        let local = match (lobe, &self.solid) {
            (DIFFUSE, _) => Scatter::new(warp::cosine_hemisphere(u, v), white, one),
            (SHEEN, _) => Scatter::new(warp::cone(one, u, v), white, one),
            (SOLID, Some((glass, share))) => {
                let scatter = glass.sample([u, v, choice]);
                return Scatter { weight: scatter.weight * *share, ..scatter };
            }
            _ => self.shine(lobe).sample(u, v),
        };
        let direction = if lobe == THIN { beneath(local.direction) } else { local.direction };
        Scatter { direction: self.frame.to_outer(direction).normalize(), ..local }
    }
}

impl<S: Simd> Bsdf<S> for Principled<S> {
    #[inline(always)]
    fn load(site: &Site<S>) -> Self {
        use Parameter as P;
        let (simd, active) = (site.simd(), site.active);
        let (zero, black) = (float(simd, 0.0), Vec3::zero(simd));
        let (roughness, anisotropy) = (site.share(P::Roughness), site.share(P::Anisotropy));
        let frame = brushed_frame(site, anisotropy);
        let ggx = Ggx::anisotropic(frame.to_local(site.outgoing), roughness, anisotropy);
        let outgoing = ggx.outgoing;

        let (mut coat, mut coat_albedo) = (Shine { ggx, f0: black, f90: black }, zero);
        let clearcoat = site.share(P::Clearcoat);
        if (clearcoat.simd_gt(0.0) & active).any_true() {
            let (roughness, f0) = (site.share(P::ClearcoatRoughness), Vec3::splat(simd, [COAT_F0; 3]));
            let ggx = Ggx::new(outgoing, roughness);
            let gloss = Gloss::new(&ggx, roughness);
            let f90 = gloss.restoring(f0) * clearcoat;
            (coat, coat_albedo) = (Shine { ggx, f0: f0 * f90, f90 }, gloss.reflected(f0 * f90, f90).x);
        }
        let mut remaining = 1.0 - coat_albedo;

        let (mut sheen, mut sheen_albedo) = ((Sheen::new(outgoing, zero), black), zero);
        let sheen_color = site.color(P::Sheen as u32).saturate();
        if (sheen_color.largest().simd_gt(0.0) & active).any_true() {
            let roughness = site.share(P::SheenRoughness);
            let albedo = albedo::sheen(outgoing.z, roughness);
            let color = sheen_color * (remaining / albedo.at_least(1.0));
            (sheen, sheen_albedo) = ((Sheen::new(outgoing, roughness), color), color.largest() * albedo);
        }
        remaining = (remaining - sheen_albedo).at_least(0.0);

        let (color, ior) = (site.color(P::Color as u32).saturate(), site.scalar(P::Ior as u32));
        let (transmission, is_thin) = (site.share(P::Transmission), site.share(P::Thin).simd_gt(0.0));
        let metal = site.share(P::Metallic) * remaining;
        let solid_share = (remaining - metal) * transmission.only(!is_thin);
        let dielectric = remaining - metal - solid_share;
        let gloss = Gloss::anisotropic(&ggx, roughness, anisotropy, active);
        let specular = site.share(P::Specular);
        let f0 = (site.color(P::SpecularColor as u32) * ((ior - 1.0) / (ior + 1.0)).squared()).saturate() * specular;
        let restoring = gloss.restoring(f0);
        let (f0, f90) = (f0 * restoring, restoring * specular);
        let base = color * (dielectric * (1.0 - gloss.reflected(f0, f90).largest()).at_least(0.0));
        let metal_f90 = gloss.restoring(color) * metal;
        let shine = Shine { ggx, f0: f0.fma(dielectric, color * metal_f90), f90: f90.fma(dielectric, metal_f90) };

        let through = base * transmission.only(is_thin);
        let (diffuse, scattered) = (base - through, through.only(ggx.rough));
        let thin = Shine { ggx, f0: scattered / gloss.total(), f90: scattered / gloss.total() };
        let mut solid = None;
        if (solid_share.simd_gt(0.0) & active).any_true() {
            let medium = Medium::new(color, ior, site.surface.front);
            solid = Some((Rough::new(frame, site.outgoing, medium, roughness), solid_share));
        }

        let gloss_albedo = gloss.reflected(shine.f0, shine.f90).mean();
        let mut chances = [diffuse.mean(), sheen_albedo, gloss_albedo, scattered.mean(), solid_share, coat_albedo];
        let total = (chances[0] + chances[1] + chances[2] + chances[3] + chances[4] + chances[5]).at_least(TINY);
        let mut present = [active; LOBES];
        for (chance, present) in chances.iter_mut().zip(&mut present) {
            *chance /= total;
            *present &= chance.simd_gt(0.0);
        }
        Self {
            frame,
            chances,
            present,
            diffuse,
            sheen,
            gloss: shine,
            thin,
            solid,
            coat,
            clear: through.only(!ggx.rough),
        }
    }

    #[inline(always)]
    fn evaluate(&self, direction: Vec3<S>) -> Response<S> {
        outlined!(direction.simd, self.response(direction))
    }

    #[inline(always)]
    fn sample(&self, [u, v, choice]: [Float<S>; 3]) -> Scatter<S> {
        let simd = u.simd;
        let mut start = float(simd, 0.0);
        let mut scatter = Scatter::new(self.frame.z, Vec3::zero(simd), start);
        for lobe in 0..LOBES {
            let chance = self.chances[lobe];
            let chosen = self.present[lobe] & choice.simd_ge(start) & choice.simd_lt(start + chance);
            if chosen.any_true() {
                let own = self.sample_lobe(lobe, [u, v, warp::rescale(choice, start, chance)]);
                scatter = Scatter {
                    direction: Vec3::select(chosen, own.direction, scatter.direction),
                    weight: Vec3::select(chosen, own.weight / chance, scatter.weight),
                    density: chosen.select(own.density, scatter.density),
                    index_ratio: chosen.select(own.index_ratio, scatter.index_ratio),
                };
            }
            start += chance;
        }
        // A direction from one rough lobe could have come from any of them.
        let all = self.evaluate(scatter.direction);
        let rough = scatter.density.simd_gt(0.0) & scatter.weight.largest().simd_gt(0.0);
        let weight = Vec3::select(rough, all.value / all.density.at_least(TINY), scatter.weight);
        Scatter { weight, density: all.density.only(rough), ..scatter }
    }
}
