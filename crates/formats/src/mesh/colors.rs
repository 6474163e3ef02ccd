//! The colours of vertices and faces, whose scale no mesh format states.

use burnish_core::scene::{Material, Texture};

/// The value of white: 1, or that of 8 or 16 bits. A few highlights above 1 do not make bytes of fractions.
pub fn white_level(colors: &[[f32; 3]]) -> f32 {
    const MARGIN: f32 = 1.5;
    let count = |is_counted: fn(f32) -> bool| colors.as_flattened().iter().filter(|&&value| is_counted(value)).count();
    if count(|value| value > MARGIN) <= count(|value| value > 0.0 && value < 1.0) {
        1.0
    } else if count(|value| value > 255.0 * MARGIN) == 0 {
        255.0
    } else {
        65_535.0
    }
}

pub fn divide(colors: &mut [[f32; 3]], white: f32) {
    colors.as_flattened_mut().iter_mut().for_each(|value| *value /= white);
}

/// For faces that the file gives no material.
pub fn plain_material(has_colors: bool) -> Material {
    if has_colors { Material::diffuse(Texture::VertexColors) } else { Material::default() }
}
