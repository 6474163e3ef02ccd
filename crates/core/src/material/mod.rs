//! Materials: a table of their parameters, what they are at a point of a surface, and a kernel for each kind.

mod compile;
mod emission;
mod flags;
mod kinds;
mod mix;
mod normal_maps;
mod shading_point;
mod sides;
mod slot;
mod table;
#[cfg(test)]
mod tests;
mod total_reflection;
mod transparency;

pub use compile::MaterialCompiler;
pub use emission::fading;
pub use flags::{MaterialFlags, RareFlags};
pub use kinds::MaterialKind;
pub use mix::resolve_material;
pub use shading_point::ShadingPoint;
pub use sides::{Filling, Refractivity, Sides};
pub use table::Materials;
