//! glTF's metallic-roughness material: a clear coat, over sheen, over a mix of metal and a glossy dielectric whose
//! base is diffuse or transmits.
//!
//! Each layer gets just the light that those above it do not reflect, so a white material keeps all of it.

use std::f32::consts::{FRAC_1_PI, TAU};

use super::albedo::{self, Gloss};
use super::fresnel::schlick;
use super::ggx::{Ggx, LEAST_ALPHA, Reflection};
use super::glass::{Medium, Rough};
use super::iridescence::ThinFilm;
use super::sheen::Sheen;
use super::{Bsdf, COAT_NORMAL, DIFFUSE_TRANSMISSION, Response, Scatter, Site, THICK};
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
    DiffuseTransmission,
    DiffuseTransmissionColor,
    Clearcoat,
    ClearcoatRoughness,
    Sheen,
    SheenRoughness,
    Anisotropy,
    AnisotropyRotation,
    CoatNormal,
    Iridescence,
    IridescenceIor,
    IridescenceThickness,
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
        &material.diffuse_transmission,
        &material.diffuse_transmission_color,
        &material.clearcoat,
        &material.clearcoat_roughness,
        &material.sheen,
        &material.sheen_roughness,
        &material.anisotropy,
        &material.anisotropy_rotation,
        &material.clearcoat_normal.clone().unwrap_or(1.0.into()),
        &material.iridescence,
        &material.iridescence_ior,
        &material.iridescence_thickness,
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
const DIFFUSE_BEHIND: usize = 6;
const LOBES: usize = DIFFUSE_BEHIND + 1;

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
    diffuse_behind: Vec3<S>,
    sheen: (Sheen<S>, Vec3<S>),
    gloss: Shine<S>,
    /// A reflection that is mirrored to the far side.
    thin: Shine<S>,
    solid: Option<(Rough<S>, Vec3<S>)>,
    coat: Shine<S>,
    coat_frame: Basis<S>,
    /// Of all the lobes together.
    albedo: Vec3<S>,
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
    let along = site.tangent_frame(plain.z);
    let x = along.x.fma(cos, along.y * sin);
    Basis { x: Vec3::select(brushed, x, plain.x), y: Vec3::select(brushed, plain.z.cross(x), plain.y), z: plain.z }
}

#[inline(always)]
fn own_coat_frame<S: Simd>(site: &Site<S>, base: Basis<S>) -> Basis<S> {
    let apart = site.has(COAT_NORMAL);
    if !apart.any_true() {
        return base;
    }
    let own =
        outlined!(site.simd(), Basis::around(site.mirroring_outside(site.normal_by(Parameter::CoatNormal as u32))));
    Basis {
        x: Vec3::select(apart, own.x, base.x),
        y: Vec3::select(apart, own.y, base.y),
        z: Vec3::select(apart, own.z, base.z),
    }
}

/// The share of a material's emission that gets through its coat, as `KHR_materials_clearcoat` has it.
#[inline(always)]
pub fn coat_transmittance<S: Simd>(site: &Site<S>) -> Float<S> {
    let normal = own_coat_frame(site, Basis::around(site.surface.normal)).z;
    let reflectance = schlick(normal.dot(site.outgoing).abs()).fma(1.0 - COAT_F0, COAT_F0);
    1.0 - site.share(Parameter::Clearcoat) * reflectance
}

/// Under a thin film, a reflection's Fresnel term is that for the angle of the view, whatever the microfacet.
/// `dielectric` and `metal` hold the plain reflectances head-on and at the horizon, which this changes.
#[inline(always)]
fn add_film<S: Simd>(site: &Site<S>, cos: Float<S>, dielectric: &mut [Vec3<S>; 2], metal: &mut [Vec3<S>; 2]) {
    let thickness = site.scalar(Parameter::IridescenceThickness as u32);
    let share = site.share(Parameter::Iridescence).only(thickness.simd_gt(0.0));
    let film = ThinFilm::new(cos, site.scalar(Parameter::IridescenceIor as u32), thickness);
    for ends in [dielectric, metal] {
        let over = film.over(ends[0]);
        *ends = [ends[0].lerp(over, share), ends[1].lerp(over, share)];
    }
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
                (DIFFUSE_BEHIND, _) => Response::weighted(self.diffuse_behind, (-local.z).at_least(0.0) * FRAC_1_PI),
                (SHEEN, _) => {
                    let density = float(simd, 1.0 / TAU).only(local.z.simd_gt(0.0));
                    Response { value: self.sheen.1 * self.sheen.0.value(local), density }
                }
                (SOLID, Some((glass, share))) => {
                    let response = glass.evaluate(direction);
                    Response { value: response.value * *share, ..response }
                }
                (COAT, _) => {
                    let Response { value, density } = self.coat.evaluate(self.coat_frame.to_local(direction));
                    Response { value: value.only(local.z.simd_gt(0.0)), density: density.only(local.z.simd_gt(0.0)) }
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
        if lobe == GLOSS { &self.gloss } else { &self.thin }
    }

    /// Only a sharp lobe's weight is meant to be used; for the others it tells whether the sample is valid.
    #[inline(always)]
    fn sample_lobe(&self, lobe: usize, [u, v, choice]: [Float<S>; 3]) -> Scatter<S> {
        let (one, white) = (float(u.simd, 1.0), Vec3::one(u.simd));
        let local = match (lobe, &self.solid) {
            (DIFFUSE, _) => Scatter::new(warp::cosine_hemisphere(u, v), white, one),
            (DIFFUSE_BEHIND, _) => Scatter::new(beneath(warp::cosine_hemisphere(u, v)), white, one),
            (SHEEN, _) => Scatter::new(warp::cone(one, u, v), white, one),
            (SOLID, Some((glass, share))) => {
                let scatter = glass.sample([u, v, choice]);
                return Scatter { weight: scatter.weight * *share, ..scatter };
            }
            (COAT, _) => {
                let scatter = self.coat.sample(u, v);
                let direction = self.coat_frame.to_outer(scatter.direction).normalize();
                // What goes below the base's horizon would be taken to pass through the surface.
                return Scatter {
                    direction,
                    weight: scatter.weight.only(direction.dot(self.frame.z).simd_gt(0.0)),
                    ..scatter
                };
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

        let (mut coat, mut coat_albedo, mut coat_frame) = (Shine { ggx, f0: black, f90: black }, zero, frame);
        let clearcoat = site.share(P::Clearcoat);
        if (clearcoat.simd_gt(0.0) & active).any_true() {
            let (roughness, f0) = (site.share(P::ClearcoatRoughness), Vec3::splat(simd, [COAT_F0; 3]));
            coat_frame = own_coat_frame(site, frame);
            let ggx = Ggx::new(coat_frame.to_local(site.outgoing), roughness);
            let gloss = Gloss::new(&ggx, roughness);
            let f90 = gloss.restoring(f0) * clearcoat;
            (coat, coat_albedo) = (Shine { ggx, f0: f0 * f90, f90 }, gloss.reflected(f0 * f90, f90).x);
        }
        let mut remaining = 1.0 - coat_albedo;

        let (mut sheen, mut rim) = ((Sheen::new(outgoing, zero), black), black);
        let sheen_color = site.color(P::Sheen as u32).saturate();
        if (sheen_color.largest().simd_gt(0.0) & active).any_true() {
            let roughness = site.share(P::SheenRoughness);
            let albedo = albedo::sheen(outgoing.z, roughness);
            let color = sheen_color * (remaining / albedo.at_least(1.0));
            (sheen, rim) = ((Sheen::new(outgoing, roughness), color), color * albedo);
        }
        remaining = (remaining - rim.largest()).at_least(0.0);

        let (color, ior) = (site.color(P::Color as u32).saturate(), site.scalar(P::Ior as u32));
        let (transmission, is_thin) = (site.share(P::Transmission), !site.has(THICK));
        let metal = site.share(P::Metallic) * remaining;
        let solid_share = (remaining - metal) * transmission.only(!is_thin);
        let dielectric = remaining - metal - solid_share;
        let gloss = Gloss::anisotropic(&ggx, roughness, anisotropy, active);
        let specular = site.share(P::Specular);
        let specular_color = site.color(P::SpecularColor as u32);
        let f0 = (specular_color * ((ior - 1.0) / (ior + 1.0)).squared()).saturate() * specular;
        let (plain, white) = ([f0, Vec3::grey(specular)], Vec3::one(simd));
        let (mut ends, mut metal_ends, mut on_solid) = (plain, [color, white], black);
        let mut solid_weight = Vec3::grey(solid_share);
        let filmed = site.share(P::Iridescence).simd_gt(0.0) & active;
        if filmed.any_true() {
            outlined!(simd, add_film(site, outgoing.z, &mut ends, &mut metal_ends));
            // Solid glass has a Fresnel term of its own, so its outside gets only what the film adds to that.
            let added = (gloss.reflected(ends[0], ends[1]) - gloss.reflected(plain[0], plain[1]))
                .saturate()
                .only(site.surface.front);
            on_solid = added * (solid_share / gloss.total());
            solid_weight = (white - added) * solid_share;
        }
        let restoring = gloss.restoring(ends[0]);
        let (f0, f90) = (ends[0] * restoring, ends[1] * restoring);
        let mut reflected = Vec3::grey(gloss.reflected(f0, f90).largest());
        if filmed.any_true() {
            // A tinted reflection takes its brightest channel from all three, but a film passes what it does not reflect.
            let restoring = gloss.restoring(plain[0]);
            let bare = gloss.reflected(plain[0] * restoring, plain[1] * restoring);
            let tint_loss = Vec3::grey(bare.largest()) - bare;
            reflected = Vec3::select(filmed, gloss.reflected(f0, f90) + tint_loss, reflected);
        }
        let reaching_base = (white - reflected).saturate() * dielectric;
        let base = color * reaching_base;
        let metal = gloss.restoring(metal_ends[0]) * metal;
        let shine = Shine {
            ggx,
            f0: f0.fma(dielectric, metal_ends[0] * metal + on_solid),
            f90: f90.fma(dielectric, metal_ends[1] * metal + on_solid),
        };

        let through = base * transmission.only(is_thin);
        let scattered = through.only(ggx.rough);
        let mut diffuse = base - through;
        let mut diffuse_behind = black;
        if site.has(DIFFUSE_TRANSMISSION).any_true() {
            let share = site.share(P::DiffuseTransmission);
            let opaque = reaching_base * (1.0 - transmission.only(is_thin));
            diffuse = diffuse * (1.0 - share);
            diffuse_behind = site.color(P::DiffuseTransmissionColor as u32).saturate() * opaque * share;
        }
        let thin = Shine { ggx, f0: scattered / gloss.total(), f90: scattered / gloss.total() };
        let mut solid = None;
        let solids = solid_share.simd_gt(0.0) & active;
        if solids.any_true() {
            let mut glass = Rough::new(frame, site.outgoing, Medium::new(color, ior, site.surface.front), roughness);
            let adjusted = solids & (specular.simd_lt(1.0) | (specular_color - white).abs().largest().simd_gt(0.0));
            if adjusted.any_true() {
                outlined!(simd, glass.set_specular(plain[0], specular, roughness, adjusted));
            }
            solid = Some((glass, solid_weight));
        }

        let gloss_albedo = gloss.reflected(shine.f0, shine.f90);
        let base_albedo = color * solid_weight + diffuse + diffuse_behind + scattered;
        let albedo = base_albedo + gloss_albedo + rim + Vec3::grey(coat_albedo);
        let mut chances = [
            diffuse.mean(),
            rim.largest(),
            gloss_albedo.mean(),
            scattered.mean(),
            solid_weight.largest(),
            coat_albedo,
            diffuse_behind.mean(),
        ];
        let mut total = float(simd, TINY);
        for chance in chances {
            total += chance;
        }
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
            diffuse_behind,
            sheen,
            gloss: shine,
            thin,
            solid,
            coat,
            coat_frame,
            albedo,
            clear: through.only(!ggx.rough),
        }
    }

    #[inline(always)]
    fn albedo(&self) -> Vec3<S> {
        self.albedo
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
