//! The list of kernels, and which one each finish gets.

use super::*;
use crate::scene::{Coated, CoatedBase, Finish, Input, Lobe, Model, Reflectance};

/// How wide a kind's lobes can be.
#[derive(PartialEq)]
enum Spread {
    /// Light sampling cannot find them.
    Sharp,
    Glossy,
    Diffuse,
}

/// Makes a [`Kind`] of each line, and a list of the models among them.
macro_rules! kinds {
    ($($kind:ident: $spread:ident, $bsdf:ty $(, $model:path)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            /// Not a material: the ray hit nothing.
            Sky,
            Light,
            /// Gives way to one of two others before it is shaded.
            Mix,
            $($kind,)*
        }

        pub const MODELS: &[&Model] = &[$($(&$model,)?)*];

        impl Kind {
            /// Does nothing for a kind that scatters nothing.
            #[inline(always)]
            pub fn apply<S: Simd>(self, site: &Site<S>, work: impl WithBsdf<S>) {
                match self {
                    Self::Sky | Self::Light | Self::Mix => {}
                    $(Self::$kind => outlined!(site.simd(), work.with(<$bsdf>::load(site))),)*
                }
            }

            fn spread(self) -> Spread {
                match self {
                    Self::Sky | Self::Light | Self::Mix => Spread::Sharp,
                    $(Self::$kind => Spread::$spread,)*
                }
            }
        }
    };
}

kinds! {
    Lambert: Diffuse, diffuse::Lambert<S>;
    Ball: Diffuse, diffuse::Ball<S>;
    Cube: Diffuse, diffuse::Cube<S>;
    Mirror: Sharp, metal::Mirror<S>;
    FuzzyMetal: Glossy, metal::Fuzzy<S>;
    ScaledMetal: Sharp, metal::Scaled<S>;
    SmoothGlass: Sharp, glass::Smooth<S>;
    RoughGlass: Glossy, glass::Rough<S>;
    Conductor: Glossy, conductor::Conductor<S, false>;
    ExactConductor: Glossy, conductor::Conductor<S, true>;
    Principled: Glossy, principled::Principled<S>;
    CoatedDiffuse: Glossy, coated::Coated<S, diffuse::Lambert<S>>;
    CoatedConductor: Glossy, coated::Coated<S, conductor::Conductor<S, false>>;
    CoatedExactConductor: Glossy, coated::Coated<S, conductor::Conductor<S, true>>;
    Medium: Diffuse, medium::Phase<S>;
    ThinGlass: Sharp, pane::Pane<S>, pane::MODEL;
    Translucent: Diffuse, translucent::Translucent<S>, translucent::MODEL;
}

impl Kind {
    pub fn takes_light_samples(self) -> bool {
        self.spread() != Spread::Sharp
    }

    pub fn is_diffuse(self) -> bool {
        self.spread() == Spread::Diffuse
    }
}

/// A finish's kind, and its parameters in the order in which that kind's [`Bsdf::load`] reads them.
pub fn describe(finish: &Finish) -> (Kind, Vec<Input>) {
    let (kind, inputs): (Kind, &[&Input]) = match finish {
        Finish::Light => (Kind::Light, &[]),
        Finish::Diffuse { color, lobe: Lobe::Lambert } => (Kind::Lambert, &[color]),
        Finish::Diffuse { color, lobe: Lobe::Ball } => (Kind::Ball, &[color]),
        Finish::Diffuse { color, lobe: Lobe::Cube } => (Kind::Cube, &[color]),
        Finish::Metal { color, fuzz } if fuzz.is(0.0) => (Kind::Mirror, &[color]),
        Finish::Metal { color, fuzz } => (Kind::FuzzyMetal, &[color, fuzz]),
        Finish::ScaledMetal { color, fuzz, scales } => (Kind::ScaledMetal, &[color, fuzz, scales]),
        Finish::Glass { color, ior, roughness } if roughness.is(0.0) => (Kind::SmoothGlass, &[color, ior]),
        Finish::Glass { color, ior, roughness } => (Kind::RoughGlass, &[color, ior, roughness]),
        Finish::Conductor { reflectance: Reflectance::Color(color), roughness } => {
            (Kind::Conductor, &[roughness, color])
        }
        Finish::Conductor { reflectance: Reflectance::Index { eta, k }, roughness } => {
            (Kind::ExactConductor, &[roughness, eta, k])
        }
        Finish::Principled(principled) => return (Kind::Principled, principled::inputs(principled)),
        Finish::Coated(coated) => return describe_coated(coated),
        Finish::Model(model, inputs) => return (model.kind, inputs.clone()),
        Finish::Mix { amount, .. } => (Kind::Mix, &[amount]),
    };
    (kind, inputs.iter().copied().cloned().collect())
}

fn describe_coated(Coated { base, ior, roughness, thickness }: &Coated) -> (Kind, Vec<Input>) {
    let (kind, mut inputs) = match base.clone() {
        CoatedBase::Diffuse(color) => (Kind::CoatedDiffuse, vec![color]),
        CoatedBase::Conductor { reflectance, roughness } => {
            match describe(&Finish::Conductor { reflectance, roughness }) {
                (Kind::Conductor, inputs) => (Kind::CoatedConductor, inputs),
                (_, inputs) => (Kind::CoatedExactConductor, inputs),
            }
        }
    };
    inputs.resize(coated::BASE_INPUTS, 0.0.into());
    (kind, inputs.into_iter().chain([ior, roughness, thickness].map(Input::clone)).collect())
}
