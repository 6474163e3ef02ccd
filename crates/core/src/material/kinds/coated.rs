//! A dielectric coat over a diffuse or a metal base. Light bounces between the two, which deepens the base's colour
//! (Weidlich and Wilkie 2007, "Arbitrarily Layered Micro-Facet Surfaces"; the series is summed in closed form).

use super::*;
use crate::bsdf::ggx::{Ggx, MicrofacetReflection};
use crate::sampling::warp;
use crate::scene::{self, CoatedBase};
use crate::simd::math::exp;

/// For diffuse light under an index of 1.5, in thicknesses: the way out, and that up and down again when it is trapped.
const WAY_OUT: f32 = 1.16;
const ROUND_TRIP: f32 = 4.6;

parameters! {
    /// The base's rows follow these.
    struct Slots { ior, roughness, thickness }
}

pub fn compile(scene::Coated { base, ior, roughness, thickness }: &scene::Coated) -> CompiledFinish<'_> {
    let base = match base {
        CoatedBase::Diffuse(color) => diffuse::compile(color, scene::Lobe::Lambert),
        CoatedBase::Conductor { reflectance, roughness } => conductor::compile(reflectance, roughness),
    };
    let kind = match base.kind {
        MaterialKind::Conductor => MaterialKind::CoatedConductor,
        MaterialKind::ExactConductor => MaterialKind::CoatedExactConductor,
        _ => MaterialKind::CoatedDiffuse,
    };
    CompiledFinish::new(kind, [Slots { ior, roughness, thickness }.rows(), base.rows].concat())
}

pub struct Coated<S: Simd, Base> {
    base: Base,
    eta: Float<S>,
    roughness: Float<S>,
    thickness: Float<S>,
}

impl<S: Simd, Base: Fetch<S>> Fetch<S> for Coated<S, Base> {
    #[inline(always)]
    fn fetch(point: &ShadingPoint<S>, first: Slot) -> Self {
        let slots = Slots::at(first);
        Self {
            base: Base::fetch(point, first.after::<Slots<Slot>>()),
            eta: point.scalar(slots.ior).at_least(1.0).at_most(1e3),
            roughness: point.fraction(slots.roughness),
            thickness: point.scalar(slots.thickness).at_least(0.0),
        }
    }
}

impl<S: Simd, Base: BsdfParameters<S>> BsdfParameters<S> for Coated<S, Base> {
    type Bsdf = CoatedBsdf<S, Base>;

    const LOBES: Lobes = Base::LOBES.union(Lobes::GLOSSY).union(Lobes::SPECULAR);

    #[inline(always)]
    fn orient(&self, incidence: &Incidence<S>) -> Self::Bsdf {
        let Self { eta, roughness, thickness, .. } = *self;
        let base = self.base.orient(incidence);
        let frame = Basis::around(incidence.normal);
        let ggx = Ggx::new(frame.to_local(incidence.wo), roughness);
        let (mut coat_albedo, cos_inside) = fresnel::dielectric(ggx.wo.z, eta);
        if (ggx.rough & incidence.active).any_true() {
            coat_albedo = ggx.rough.select(albedo::glass(ggx.wo.z, roughness, eta)[1], coat_albedo);
        }

        // A diffuse base sends light to all sides, where the coat reflects much of it back. A metal sends it just back out.
        let way_in = 1.0 / cos_inside.at_least(1e-3);
        let (trapped, way_out, round_trip) = if Base::LOBES == Lobes::DIFFUSE {
            (fresnel::mean_dielectric(1.0 / eta), float(eta.simd, WAY_OUT), float(eta.simd, ROUND_TRIP))
        } else {
            (coat_albedo, way_in, 2.0 * way_in)
        };
        let once = (1.0 - coat_albedo) * (1.0 - trapped) * exp(-thickness * (way_in + way_out));
        let returning = base.albedo() * (trapped * exp(-thickness * round_trip));
        let base_weight = returning.map(
            #[inline(always)]
            |returning| once / (1.0 - returning).at_least(1e-6),
        );
        let coat_pmf = coat_albedo / (coat_albedo + (base_weight * base.albedo()).mean()).at_least(TINY);
        CoatedBsdf { base, frame, ggx, eta, alpha: roughness.squared(), base_weight, coat_albedo, coat_pmf }
    }
}

pub struct CoatedBsdf<S: Simd, Base: BsdfParameters<S>> {
    base: Base::Bsdf,
    frame: Basis<S>,
    ggx: Ggx<S>,
    eta: Float<S>,
    alpha: Float<S>,
    /// What the coat leaves of the base's light.
    base_weight: Color<S>,
    coat_albedo: Float<S>,
    /// The probability of sampling the coat.
    coat_pmf: Float<S>,
}

impl<S: Simd, Base: BsdfParameters<S>> CoatedBsdf<S, Base> {
    #[inline(always)]
    fn coat_weight(&self, reflection: MicrofacetReflection<S>) -> Color<S> {
        Color::grey(fresnel::dielectric(reflection.cos_microfacet.saturate(), self.eta).0 * reflection.shadowing)
    }
}

impl<S: Simd, Base: BsdfParameters<S>> Bsdf<S> for CoatedBsdf<S, Base> {
    #[inline(always)]
    fn albedo(&self) -> Color<S> {
        self.base_weight * self.base.albedo() + Color::grey(self.coat_albedo)
    }

    #[inline(always)]
    fn eval(&self, wi: Vec3<S>) -> BsdfValue<S> {
        outlined!(wi.simd, {
            let base = self.base.eval(wi);
            let local = self.frame.to_local(wi);
            let reflection = self.ggx.reflection(local);
            let mut f_cos = base.f_cos * self.base_weight;
            if Base::LOBES == Lobes::DIFFUSE {
                // A smooth coat lets in less of the light that grazes it. The mean of this is 1.
                let entering = (1.0 - fresnel::dielectric(local.z.saturate(), self.eta).0)
                    / (1.0 - fresnel::mean_dielectric(self.eta));
                f_cos = f_cos * entering.lerp(float(wi.simd, 1.0), self.alpha);
            }
            BsdfValue {
                f_cos: self.coat_weight(reflection).fma(reflection.pdf, f_cos),
                pdf: base.pdf.lerp(reflection.pdf, self.coat_pmf),
            }
        })
    }

    #[inline(always)]
    fn sample(&self, numbers: BsdfNumbers<S>) -> BsdfSample<S> {
        let on_coat = numbers.choice.simd_lt(self.coat_pmf);
        let base_pmf = 1.0 - self.coat_pmf;
        let base =
            self.base.sample(BsdfNumbers { choice: warp::rescale(numbers.choice, self.coat_pmf, base_pmf), ..numbers });
        let reflection = self.ggx.sample_reflection(numbers.u, numbers.v);
        let wi = Vec3::select(on_coat, self.frame.transform(reflection.wi).normalize(), base.wi);
        let specular_weight = Color::select(
            on_coat,
            self.coat_weight(reflection) / self.coat_pmf,
            base.weight * self.base_weight / base_pmf,
        );
        // A direction from one rough lobe could have come from the other too.
        let both = self.eval(wi);
        let is_rough = on_coat.select(reflection.pdf, base.pdf).simd_gt(0.0);
        BsdfSample::new(wi, Color::select(is_rough, both.weight(), specular_weight), both.pdf.only(is_rough))
    }
}
