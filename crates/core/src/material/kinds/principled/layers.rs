//! Shares the light out among the lobes. Each layer gets just the light that those above it do not reflect, so a white
//! material keeps all of it.

use super::lobes::{LOBE_COUNT, Lobe, PrincipledBsdf, SchlickLobe};
use super::*;
use crate::bsdf::albedo::GgxAlbedo;
use crate::bsdf::dielectric::{Refraction, RoughDielectric};
use crate::bsdf::ggx::Ggx;
use crate::bsdf::iridescence::ThinFilm;
use crate::bsdf::sheen::Sheen;
use crate::simd::math::sin_cos_turns;

/// The reflectances of a microfacet head-on and at the horizon.
#[derive(Clone, Copy)]
struct Reflectances<S: Simd> {
    f0: Color<S>,
    f90: Color<S>,
}

impl<S: Simd> Reflectances<S> {
    /// With the light of later bounces between microfacets.
    #[inline(always)]
    fn compensated(self, albedo: GgxAlbedo<S>) -> Self {
        let compensation = albedo.energy_compensation(self.f0);
        Self { f0: self.f0 * compensation, f90: self.f90 * compensation }
    }

    #[inline(always)]
    fn reflected(self, albedo: GgxAlbedo<S>) -> Color<S> {
        albedo.reflected(self.f0, self.f90)
    }
}

impl<S: Simd> Brushing<S> {
    /// Turns the frame of the `brushed` lanes, so that x is the rougher direction.
    #[inline(always)]
    fn turn(&self, plain: Basis<S>, brushed: Mask<S>) -> Basis<S> {
        let turns = self.degrees * (1.0 / 360.0);
        let (sin, cos) = sin_cos_turns(turns - turns.trunc());
        let along = Basis::along_tangents(plain.z, self.tangents);
        let x = along.x.fma(cos, along.y * sin);
        Basis::select(brushed, Basis { x, y: plain.z.cross(x), z: plain.z }, plain)
    }
}

impl<S: Simd> Film<S> {
    /// Under a thin film, a reflection's Fresnel term is that for the angle of the view, whatever the microfacet.
    #[inline(always)]
    fn cover(&self, cos: Float<S>, bases: [&mut Reflectances<S>; 2]) {
        let amount = self.amount.only(self.thickness.simd_gt(0.0));
        let film = ThinFilm::new(cos, self.ior, self.thickness);
        for base in bases {
            let covered = film.over(base.f0);
            *base = Reflectances { f0: base.f0.lerp(covered, amount), f90: base.f90.lerp(covered, amount) };
        }
    }
}

impl<S: Simd> BsdfParameters<S> for Principled<S> {
    type Bsdf = PrincipledBsdf<S>;

    const LOBES: Lobes = Lobes::all();

    #[inline(always)]
    fn orient(&self, incidence: &Incidence<S>) -> Self::Bsdf {
        let simd = incidence.wo.simd;
        let mut frame = Basis::around(incidence.normal);
        if let Some(brushing) = &self.brushing {
            frame = brushing.turn(frame, self.anisotropy.simd_gt(0.0));
        }
        let ggx = Ggx::anisotropic(frame.to_local(incidence.wo), self.roughness, self.anisotropy);
        let mut bsdf = PrincipledBsdf::black(frame, ggx);
        // This is what each lobe reflects, until it is turned into the probability of sampling it.
        let mut weights = [float(simd, 0.0); LOBE_COUNT];

        let coat_albedo = self.add_coat(incidence, &mut bsdf);
        let below_coat = 1.0 - coat_albedo;
        let sheen_albedo = self.add_sheen(below_coat, &mut bsdf);
        let below_sheen = (below_coat - sheen_albedo.max_component()).at_least(0.0);
        let base_albedo = self.add_base(incidence, below_sheen, &mut bsdf, &mut weights);

        bsdf.albedo = base_albedo + sheen_albedo + Color::grey(coat_albedo);
        weights[Lobe::Coat as usize] = coat_albedo;
        weights[Lobe::Sheen as usize] = sheen_albedo.max_component();
        bsdf.set_pmf(weights, incidence.active);
        bsdf
    }
}

impl<S: Simd> Principled<S> {
    /// Returns what the coat reflects.
    #[inline(always)]
    fn add_coat(&self, incidence: &Incidence<S>, bsdf: &mut PrincipledBsdf<S>) -> Float<S> {
        let simd = incidence.wo.simd;
        let Some(coat) = &self.coat else { return float(simd, 0.0) };
        if let Some(normal) = &coat.normal {
            bsdf.coat_frame = Basis::select(normal.lanes, Basis::around(normal.towards(incidence)), bsdf.frame);
        }
        let ggx = Ggx::new(bsdf.coat_frame.to_local(incidence.wo), coat.roughness);
        let albedo = GgxAlbedo::new(&ggx, coat.roughness);
        let f0 = Color::splat(simd, [COAT_F0; 3]);
        let f90 = albedo.energy_compensation(f0) * coat.amount;
        bsdf.coat = SchlickLobe { ggx, f0: f0 * f90, f90 };
        albedo.reflected(f0 * f90, f90).r
    }

    /// Returns what the sheen reflects of the light that is `arriving`.
    #[inline(always)]
    fn add_sheen(&self, arriving: Float<S>, bsdf: &mut PrincipledBsdf<S>) -> Color<S> {
        let Some(sheen) = &self.sheen else { return Color::black(arriving.simd) };
        let wo = bsdf.gloss.ggx.wo;
        let albedo = albedo::sheen(wo.z, sheen.roughness);
        bsdf.sheen = Sheen::new(wo, sheen.roughness);
        bsdf.sheen_color = sheen.color * (arriving / albedo.at_least(1.0));
        bsdf.sheen_color * albedo
    }

    /// Returns what the base scatters of the light that is `arriving`, and sets the weights of its lobes.
    #[inline(always)]
    fn add_base(
        &self,
        incidence: &Incidence<S>,
        arriving: Float<S>,
        bsdf: &mut PrincipledBsdf<S>,
        weights: &mut [Float<S>; LOBE_COUNT],
    ) -> Color<S> {
        let Self { color, ior, specular, transmission, is_thin, .. } = *self;
        let simd = arriving.simd;
        let white = Color::white(simd);
        let ggx = bsdf.gloss.ggx;
        let albedo = GgxAlbedo::anisotropic(&ggx, self.roughness, self.anisotropy, incidence.active);

        // The light is divided among metal, solid glass, and a dielectric over a diffuse base or a thin wall.
        let metal_part = self.metallic * arriving;
        let solid_part = (arriving - metal_part) * transmission.only(!is_thin);
        let dielectric_part = arriving - metal_part - solid_part;

        let f0 = (self.specular_color * ((ior - 1.0) / (ior + 1.0)).squared()).saturate() * specular;
        let bare = Reflectances { f0, f90: Color::grey(specular) };
        let mut dielectric = bare;
        let mut metal = Reflectances { f0: color, f90: white };
        let mut film_on_solid = Color::black(simd);
        let mut solid_weight = Color::grey(solid_part);
        if let Some(film) = &self.film {
            outlined!(simd, film.cover(ggx.wo.z, [&mut dielectric, &mut metal]));
            // Solid glass has a Fresnel term of its own, so its outside gets only what the film adds to that.
            let added = (dielectric.reflected(albedo) - bare.reflected(albedo)).saturate().only(incidence.front_face);
            film_on_solid = added * (solid_part / albedo.total());
            solid_weight = (white - added) * solid_part;
        }
        let dielectric = dielectric.compensated(albedo);
        let metal_weight = albedo.energy_compensation(metal.f0) * metal_part;
        bsdf.gloss.f0 = dielectric.f0.fma(dielectric_part, metal.f0 * metal_weight + film_on_solid);
        bsdf.gloss.f90 = dielectric.f90.fma(dielectric_part, metal.f90 * metal_weight + film_on_solid);
        let gloss_albedo = albedo.reflected(bsdf.gloss.f0, bsdf.gloss.f90);

        // A tinted reflection takes its brightest channel from all three, but a film passes what it does not reflect.
        let mut reflected = Color::grey(dielectric.reflected(albedo).max_component());
        if let Some(film) = &self.film {
            let without_film = bare.compensated(albedo).reflected(albedo);
            let tint_loss = Color::grey(without_film.max_component()) - without_film;
            reflected = Color::select(film.amount.simd_gt(0.0), dielectric.reflected(albedo) + tint_loss, reflected);
        }
        let below_gloss = (white - reflected).saturate() * dielectric_part;

        let through_wall = color * below_gloss * transmission.only(is_thin);
        let scattered_by_wall = through_wall.only(ggx.rough);
        bsdf.straight_transmittance = through_wall.only(!ggx.rough);
        bsdf.thin_wall.f0 = scattered_by_wall / albedo.total();
        bsdf.thin_wall.f90 = bsdf.thin_wall.f0;
        bsdf.diffuse = color * below_gloss - through_wall;
        if let Some(behind) = &self.diffuse_transmission {
            let opaque = below_gloss * (1.0 - transmission.only(is_thin));
            bsdf.diffuse = bsdf.diffuse * (1.0 - behind.amount);
            bsdf.diffuse_behind = behind.color * opaque * behind.amount;
        }

        let solids = solid_part.simd_gt(0.0) & incidence.active;
        if solids.any_true() {
            let refraction = Refraction::new(color, ior, incidence.front_face);
            let mut glass = RoughDielectric::new(bsdf.frame, incidence.wo, refraction, self.roughness);
            let is_tinted = (self.specular_color - white).abs().is_lit();
            let adjusted = solids & (specular.simd_lt(1.0) | is_tinted);
            if adjusted.any_true() {
                outlined!(simd, glass.set_specular(bare.f0, specular, self.roughness, adjusted));
            }
            bsdf.solid = Some((glass, solid_weight));
        }

        weights[Lobe::Diffuse as usize] = bsdf.diffuse.mean();
        weights[Lobe::Gloss as usize] = gloss_albedo.mean();
        weights[Lobe::ThinWall as usize] = scattered_by_wall.mean();
        weights[Lobe::Solid as usize] = solid_weight.max_component();
        weights[Lobe::DiffuseBehind as usize] = bsdf.diffuse_behind.mean();
        color * solid_weight + bsdf.diffuse + bsdf.diffuse_behind + scattered_by_wall + gloss_albedo
    }
}
