//! The list of kernels, and which one each finish gets.
//!
//! A kind is a module like `translucent`. It names its parameters, fetches them, and turns them into a BSDF.

mod coated;
mod conductor;
mod diffuse;
pub mod glass;
mod metal;
pub mod principled;
pub mod thin_glass;
mod translucent;

use super::mix::MixSlots;
use super::slot::{FIRST_OWN, Slot, parameters};
use super::{MaterialFlags, RareFlags, ShadingPoint};
use crate::bsdf::*;
use crate::color::Rgb;
use crate::scene::{Finish, Input};
use crate::simd::*;

/// It fills a row that a material does not read.
static UNUSED: Input = Input { factor: Rgb::ONE, texture: None };

/// Reads a kind's parameters at a point, with their textures.
pub trait Fetch<S: Simd> {
    /// The parameters are in the material's rows from `first` on.
    fn fetch(point: &ShadingPoint<S>, first: Slot) -> Self;
}

/// Makes a [`MaterialKind`] of each line.
macro_rules! kinds {
    ($($kind:ident: $parameters:ty,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum MaterialKind {
            /// It scatters nothing. It has no number of 0, which is that of a miss.
            Light = 1,
            /// It gives way to one of two others before it is shaded.
            Mix,
            $($kind,)*
        }

        impl MaterialKind {
            /// All their numbers are below this.
            pub const COUNT: usize = 3 + [$(Self::$kind),*].len();

            pub fn lobes<S: Simd>(self) -> Lobes {
                match self {
                    Self::Light | Self::Mix => Lobes::empty(),
                    $(Self::$kind => <$parameters>::LOBES,)*
                }
            }

            /// Runs the kind's kernel, for a point whose active lanes are all of this kind.
            #[inline(always)]
            pub fn answer<S: Simd, Mode: TransportMode>(
                self,
                point: &ShadingPoint<S>,
                query: &BsdfQuery<S>,
                answer: &mut BsdfAnswer<S>,
            ) {
                match self {
                    Self::Light | Self::Mix => {}
                    $(Self::$kind => outlined!(
                        point.simd(),
                        Mode::answer(&<$parameters>::fetch(point, FIRST_OWN), &point.incidence(), query, answer)
                    ),)*
                }
            }
        }
    };
}

kinds! {
    Lambert: diffuse::Diffuse<S, diffuse::OnSphere>,
    Ball: diffuse::Diffuse<S, diffuse::InBall>,
    Cube: diffuse::Diffuse<S, diffuse::FromCube>,
    Mirror: metal::Mirror<S>,
    FuzzyMetal: metal::FuzzyMetal<S>,
    ScaledMetal: metal::ScaledMetal<S>,
    SmoothGlass: glass::SmoothGlass<S>,
    RoughGlass: glass::RoughGlass<S>,
    Conductor: conductor::Conductor<S, false>,
    ExactConductor: conductor::Conductor<S, true>,
    Principled: principled::Principled<S>,
    CoatedDiffuse: coated::Coated<S, diffuse::Diffuse<S, diffuse::OnSphere>>,
    CoatedConductor: coated::Coated<S, conductor::Conductor<S, false>>,
    CoatedExactConductor: coated::Coated<S, conductor::Conductor<S, true>>,
    ThinGlass: thin_glass::ThinGlass<S>,
    Translucent: translucent::Translucent<S>,
}

/// What a finish puts in the table.
pub struct CompiledFinish<'a> {
    pub kind: MaterialKind,
    pub rows: Vec<&'a Input>,
    pub flags: MaterialFlags,
    pub rare_flags: RareFlags,
}

impl<'a> CompiledFinish<'a> {
    pub fn new(kind: MaterialKind, rows: Vec<&'a Input>) -> Self {
        Self { kind, rows, flags: MaterialFlags::empty(), rare_flags: RareFlags::empty() }
    }
}

pub fn compile(finish: &Finish) -> CompiledFinish<'_> {
    match finish {
        Finish::Light => CompiledFinish::new(MaterialKind::Light, Vec::new()),
        Finish::Diffuse { color, lobe } => diffuse::compile(color, *lobe),
        Finish::Metal { color, fuzz } => metal::compile(color, fuzz, None),
        Finish::ScaledMetal { color, fuzz, scales } => metal::compile(color, fuzz, Some(scales)),
        Finish::Glass { color, ior, roughness } => glass::compile(color, ior, roughness),
        Finish::Conductor { reflectance, roughness } => conductor::compile(reflectance, roughness),
        Finish::Principled(material) => principled::compile(material),
        Finish::Coated(material) => coated::compile(material),
        Finish::ThinGlass { ior } => thin_glass::compile(ior),
        Finish::Translucent { color, transmittance } => translucent::compile(color, transmittance),
        Finish::Mix { amount, .. } => CompiledFinish {
            rare_flags: RareFlags::MIX,
            ..CompiledFinish::new(MaterialKind::Mix, MixSlots { amount }.rows())
        },
    }
}
