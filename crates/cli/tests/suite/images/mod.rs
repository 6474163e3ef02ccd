//! Image files: their formats, what they state about their pixels, sets of tiles, and damage.

mod damage;
mod formats;
pub mod makers;
mod stated;
mod udim;

use std::sync::Arc;

use burnish_core::scene::{Encoding, Environment, Image, Texture};
use glam::DVec3;

use crate::support::*;

/// The image of a file that lights a scene.
fn sky(bytes: &[u8]) -> Result<Arc<Image>, String> {
    let folder = Folder::new();
    folder.write("image", bytes).write("a.toml", "environment = { type = \"image\", file = \"image\" }");
    let Environment::Image { image, .. } = folder.load("a.toml")?.scene.environment else { panic!("it is no image") };
    Ok(image)
}

/// The first colour of a file that serves as a material's `key`, with more `keys` for the texture.
fn texture_color(bytes: &[u8], key: &str, keys: &str) -> DVec3 {
    let material = format!("type = \"diffuse\", {key} = {{ type = \"image\", file = \"image\", {keys} }}");
    let scene = Folder::new().write("image", bytes).scene(&objects(&[screen(&material)]));
    let material = scene.objects[0].material.as_ref().unwrap();
    let texture = material.normal.as_ref().or(material.emission.texture.as_ref()).unwrap();
    let Texture::Image(texture) = &**texture else { panic!("it is no image") };
    texture.image.pixel(0, 0, texture.encoding).into()
}

/// The red, green, blue and alpha of each pixel, row by row, with integers from 0 to 1.
fn values(image: &Image) -> Vec<[f32; 4]> {
    let places = (0..image.height).flat_map(|y| (0..image.width).map(move |x| (x, y)));
    places.map(|(x, y)| image.pixel(x, y, Encoding::Linear).extend(image.alpha(x, y)).to_array()).collect()
}

fn bytes_of(image: &Image) -> Vec<[u8; 4]> {
    values(image).iter().map(|pixel| pixel.map(|value| (value * 255.0).round() as u8)).collect()
}

fn first_color(image: &Image) -> DVec3 {
    image.pixel(0, 0, Encoding::Srgb).into()
}
