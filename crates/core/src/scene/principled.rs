//! The material that glTF files have.

use super::Input;

/// glTF 2.0's metallic-roughness model with its KHR extensions.
#[derive(Clone, Debug, PartialEq)]
pub struct Principled {
    pub color: Input,
    pub metallic: Input,
    pub roughness: Input,
    pub ior: Input,
    pub specular: Input,
    pub specular_color: Input,
    pub transmission: Input,
    /// Whether transmitted light crosses a thin wall unbent, or refracts into a solid.
    pub thin: bool,
    /// The share of the diffuse base that scatters to the far side, and the colour of that light.
    pub diffuse_transmission: Input,
    pub diffuse_transmission_color: Input,
    pub clearcoat: Input,
    pub clearcoat_roughness: Input,
    /// A colour.
    pub sheen: Input,
    pub sheen_roughness: Input,
    pub anisotropy: Input,
    /// In degrees, counter-clockwise from the direction of u.
    pub anisotropy_rotation: Input,
    /// A normal map for the coat alone, times its strength; a plain factor leaves the coat smooth. Without one, the
    /// coat follows the base's normal and bump maps.
    pub clearcoat_normal: Option<Input>,
    /// The share that has a thin film over it.
    pub iridescence: Input,
    pub iridescence_ior: Input,
    /// In nanometres.
    pub iridescence_thickness: Input,
}

impl Default for Principled {
    fn default() -> Self {
        Self {
            color: 1.0.into(),
            metallic: 0.0.into(),
            roughness: 1.0.into(),
            ior: 1.5.into(),
            specular: 1.0.into(),
            specular_color: 1.0.into(),
            transmission: 0.0.into(),
            thin: true,
            diffuse_transmission: 0.0.into(),
            diffuse_transmission_color: 1.0.into(),
            clearcoat: 0.0.into(),
            clearcoat_roughness: 0.0.into(),
            sheen: 0.0.into(),
            sheen_roughness: 0.0.into(),
            anisotropy: 0.0.into(),
            anisotropy_rotation: 0.0.into(),
            clearcoat_normal: None,
            iridescence: 0.0.into(),
            iridescence_ior: 1.3.into(),
            iridescence_thickness: 400.0.into(),
        }
    }
}

impl Principled {
    #[rustfmt::skip]
    pub(super) fn inputs(&self) -> Vec<&Input> {
        let Self {
            color, metallic, roughness, ior, specular, specular_color, transmission, thin: _, diffuse_transmission,
            diffuse_transmission_color, clearcoat, clearcoat_roughness, sheen, sheen_roughness, anisotropy,
            anisotropy_rotation, clearcoat_normal, iridescence, iridescence_ior, iridescence_thickness,
        } = self;
        let always = [
            color, metallic, roughness, ior, specular, specular_color, transmission, diffuse_transmission,
            diffuse_transmission_color, clearcoat, clearcoat_roughness, sheen, sheen_roughness, anisotropy,
            anisotropy_rotation, iridescence, iridescence_ior, iridescence_thickness,
        ];
        always.into_iter().chain(clearcoat_normal).collect()
    }
}
