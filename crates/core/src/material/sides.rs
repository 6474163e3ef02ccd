//! What a material says of the space on its two sides: the index of refraction, and the medium.

use crate::medium::{Media, MediumId};
use crate::scene::{Finish, Input, Material};

/// How a material sets the index of refraction behind it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Refractivity {
    /// It lets light through unbent, or not at all.
    #[default]
    None,
    Own(f32),
    /// Over the index in front of it.
    Ratio(f32),
    /// A texture gives its own index. That is known only on the surface, so other solids cannot refract against it.
    Textured,
}

impl Refractivity {
    /// The `ior` that the material's kernel reads, apart from a texture.
    pub fn nominal(self) -> f32 {
        match self {
            Self::Own(ior) | Self::Ratio(ior) => ior,
            Self::None | Self::Textured => 1.0,
        }
    }
}

/// What a solid is made of. Faces with equal fillings can belong to one solid, whatever their roughness or colour.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Filling {
    pub refractivity: Refractivity,
    pub medium: MediumId,
    pub priority: i32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Sides {
    pub filling: Filling,
    /// The medium in front, if the material names it.
    pub outer_medium: Option<MediumId>,
    /// Whether a closed surface of it makes a solid.
    pub makes_solids: bool,
    /// Whether a surface of it that encloses nothing still changes the medium of a ray.
    pub names_media: bool,
    /// Whether all that its surface does comes from the change of index, but for a tint.
    pub only_refracts: bool,
}

impl Sides {
    /// `is_in_medium` tells whether the scene has a medium of its own.
    pub(super) fn new(material: &Material, media: &mut Media, is_in_medium: bool) -> Self {
        let boundary = material.media.clone().unwrap_or_default();
        let names_outside = boundary.outside.is_some() || material.explicit_sides;
        let refractivity = match material.finish.refracting_ior() {
            None => Refractivity::None,
            Some(Input { texture: Some(_), .. }) => Refractivity::Textured,
            Some(Input { factor, .. }) => {
                let is_even = factor.min_element() == factor.max_element();
                let ior = if is_even { factor.x } else { factor.element_sum() / 3.0 }.clamp(1e-3, 1e3);
                if ior < 1.0 || material.explicit_sides { Refractivity::Ratio(ior) } else { Refractivity::Own(ior) }
            }
        };
        Self {
            filling: Filling { refractivity, medium: media.add(boundary.inside.as_ref()), priority: material.priority },
            outer_medium: names_outside.then(|| media.add(boundary.outside.as_ref())),
            makes_solids: material.makes_solids(),
            names_media: material.media.is_some() || material.makes_solids() && is_in_medium,
            only_refracts: refractivity != Refractivity::Textured
                && !material.emits()
                && only_refracts(&material.finish),
        }
    }

    /// It is `None` unless the material names it.
    pub fn medium_in_front(&self) -> Option<MediumId> {
        self.outer_medium.filter(|_| self.names_media)
    }

    pub fn refracts(&self) -> bool {
        self.filling.refractivity != Refractivity::None
    }
}

fn only_refracts(finish: &Finish) -> bool {
    match finish {
        Finish::Glass { .. } => true,
        Finish::Principled(surface) => {
            let layers = [&surface.metallic, &surface.clearcoat, &surface.sheen, &surface.iridescence];
            !surface.thin && surface.transmission.is(1.0) && layers.iter().all(|layer| layer.is(0.0))
        }
        _ => false,
    }
}
