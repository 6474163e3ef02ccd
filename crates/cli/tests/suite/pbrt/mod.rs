//! pbrt scenes whose pictures are known.

mod cameras;
mod files;
mod lights;
mod materials;
mod shapes;

use burnish_core::scene::{Material, Scene};
use glam::DVec3;

use crate::support::{Folder, Picture};

/// Sees x and y from -1 to 1 from the side of +z, with +x to the right.
const FLAT_VIEW: &str = "Scale -1 1 1 LookAt 0 0 5 0 0 0 0 1 0 Camera \"orthographic\"";
/// Sees only the origin, from low down on the side of +z.
const FLOOR_VIEW: &str = "LookAt 3 1 0.3 0 0 0 0 0 1 Camera \"perspective\" \"float fov\" 0.001";
const FLOOR: &str = r#"Shape "bilinearmesh" "point3 P" [-50 -50 0 50 -50 0 -50 50 0 50 50 0]"#;
/// Fills the flat view and faces it, with (0, 0) at the bottom left.
const SCREEN: &str = r#"Shape "bilinearmesh" "point3 P" [-1 -1 0 1 -1 0 -1 1 0 1 1 0]"#;
const FURNACE: &str = "LightSource \"infinite\"";
const GLOW: &str = r#"Material "diffuse" "float reflectance" 0 AreaLightSource "diffuse""#;

impl Folder {
    #[track_caller]
    fn pbrt(&self, options: &str, world: &str) -> Scene {
        let loaded = self.write("scene.pbrt", format!("{options}\nWorldBegin\n{world}\n")).load("scene.pbrt");
        let loaded = loaded.unwrap_or_else(|error| panic!("{error}"));
        assert!(!loaded.warnings.iter().any(|note| note.contains("has no effect")), "{:?}", loaded.warnings);
        loaded.scene
    }

    #[track_caller]
    fn flat(&self, world: &str, side: u32, samples: u64) -> Picture {
        let film = format!("Film \"rgb\" \"integer xresolution\" {side} \"integer yresolution\" {side}");
        Picture::of(self.pbrt(&format!("{FLAT_VIEW} {film}"), world), side, samples)
    }

    /// What falls on the origin of a floor that faces +z.
    #[track_caller]
    fn irradiance(&self, lights: &str, samples: u64) -> DVec3 {
        let scene = self.pbrt(FLOOR_VIEW, &format!("{FLOOR} {lights}"));
        Picture::of(scene, 1, samples).at(0, 0) / crate::support::GREY
    }
}

#[track_caller]
fn scene(options: &str, world: &str) -> Scene {
    Folder::new().pbrt(options, world)
}

#[track_caller]
fn flat(world: &str, side: u32, samples: u64) -> Picture {
    Folder::new().flat(world, side, samples)
}

/// That of a sphere after these statements.
#[track_caller]
fn material(statements: &str) -> Material {
    Material::clone(scene("", &format!("{statements} Shape \"sphere\"")).objects[0].material.as_ref().unwrap())
}

#[track_caller]
fn error(text: &str) -> String {
    Folder::new().write("scene.pbrt", text).load("scene.pbrt").map(drop).unwrap_err()
}
