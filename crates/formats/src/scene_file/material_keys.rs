//! The keys of each type of material.

use burnish_core::scene::Lobe;

use super::layout::{Form, Key, Kind, Layout, LazyLayout, key, kind};
use super::{medium, texture};

pub static LAYOUT: LazyLayout = LazyLayout::new(|| {
    let keys = vec![
        color("emission", "The radiance that leaves the front side"),
        key("two_sided", Form::Flag, "Whether the back glows too"),
        number("opacity", "The share of light that meets the surface"),
        key("normal", Form::Table(&texture::LAYOUT), "A tangent-space normal map"),
        key("normal_strength", Form::Number, "A factor on the normal map's slopes"),
        key("bump", Form::Table(&texture::LAYOUT), "Heights in scene units"),
        key("medium", Form::Table(&medium::LAYOUT), "What is behind the surface"),
        key("outer_medium", Form::Table(&medium::LAYOUT), "What is in front of it, where no other solid is"),
        key("priority", Form::Number, "Where solids overlap, the one with the higher priority fills the overlap"),
    ];
    Layout { name: "material", keys, kinds: kinds(), default_kind: None }
});

fn color(name: &'static str, help: &'static str) -> Key {
    key(name, Form::Color.or(Form::Table(&texture::LAYOUT)), help)
}

fn number(name: &'static str, help: &'static str) -> Key {
    key(name, Form::Number.or(Form::Table(&texture::LAYOUT)), help)
}

fn kinds() -> Vec<Kind> {
    let reflected = || color("color", "What it reflects");
    let roughness = || number("roughness", "From 0 to 1; GGX's α is its square");
    let ior = || number("ior", "The index of refraction behind the surface over that in front");
    let fuzz = || number("fuzz", "How far the mirror direction is nudged, up to 1");
    let lobe = key("lobe", Form::named::<Lobe>(), "Where the point that is added to the normal comes from");
    let [eta, k] = [color("eta", "The real part of its index"), color("k", "The imaginary part of its index")];
    let principled = [
        color("color", "Of the diffuse base, the metal or the transmitted light"),
        number("metallic", "The share that is metal"),
        roughness(),
        ior(),
        number("specular", "The strength of a non-metal's reflection"),
        color("specular_color", "Its tint head-on"),
        number("transmission", "The share of the base that lets light through"),
        key("thin", Form::Flag, "Whether that light passes unbent, or refracts into a solid"),
        number("diffuse_transmission", "The share of the diffuse base that scatters to the far side"),
        color("diffuse_transmission_color", "The colour of that light"),
        number("clearcoat", "The share under varnish"),
        number("clearcoat_roughness", "That of the varnish"),
        color("sheen", "The colour of cloth's soft rim"),
        number("sheen_roughness", "How wide the rim is"),
        number("anisotropy", "Roughens the reflection along u"),
        number("anisotropy_rotation", "Turns that direction, in degrees"),
        number("iridescence", "The share under a thin film"),
        number("iridescence_ior", "The film's index"),
        number("iridescence_thickness", "In nanometres"),
    ];
    vec![
        kind("diffuse", "Matte", [reflected(), lobe]),
        kind("metal", "A mirror, blurred by its fuzz", [reflected(), fuzz()]),
        kind(
            "scaled_metal",
            "A mirror with a pattern of scales",
            [reflected(), fuzz(), number("scales", "How fine the pattern is")],
        ),
        kind("glass", "A solid that refracts", [color("color", "Tints each crossing"), ior(), roughness()]),
        kind("conductor", "Physical metal", [reflected(), eta, k, roughness()]),
        kind("principled", "glTF's metallic-roughness model", principled),
        kind(
            "coated",
            "Paint under varnish",
            [reflected(), ior(), roughness(), number("thickness", "How much the varnish dims")],
        ),
        kind("light", "Only emits", []),
        kind("interface", "No surface: only the edge of a medium", []),
        kind(
            "thin_glass",
            "A smooth pane: both faces reflect, and the rest of the light passes unbent",
            [number("ior", "The index of refraction")],
        ),
        kind(
            "translucent",
            "Diffuse on both sides, like paper or a leaf",
            [reflected(), color("transmittance", "What it lets through")],
        ),
    ]
}
