//! `pinned.txt` holds a hash of the sums of many scenes, and each scene's fingerprint.
//!
//! If a hash changes, so have the values of samples: raise `ESTIMATOR`. If a fingerprint changes, films that users have
//! saved no longer match their scenes.

use burnish_core::film::{Pass, Tile};
use burnish_core::scene::Scene;
use burnish_core::{ESTIMATOR, Renderer, SimdLevel, World};
use burnish_formats::film::Subject;
use burnish_scenes::Example;
use rayon::prelude::*;
use serde_json::json;

use crate::gltf::maker::{Gltf, base, extension, with};
use crate::learning::scenes_that_learn;
use crate::random_scenes::random_scene;
use crate::support::Folder;

const SMALL_FRAME: Tile = Tile { x: 0, y: 0, width: 16, height: 8 };

fn shrunk(mut scene: Scene) -> Scene {
    scene.settings.width = SMALL_FRAME.width;
    scene.settings.height = SMALL_FRAME.height;
    scene.settings.crop = None;
    scene
}

fn line(name: &str, scene: Scene, part: Tile) -> String {
    let world = World::new(&scene).unwrap();
    let sums = Renderer::with_passes(&world, SimdLevel::best(), &Pass::OPTIONAL).unwrap().render(part, 0..24);
    let values = sums.radiance.as_flattened().iter().chain(sums.passes.iter().flatten());
    let bytes: Vec<u8> = values.flat_map(|sum| sum.to_le_bytes()).collect();
    format!("{} {} {name}\n", &blake3::hash(&bytes).to_hex()[..16], &Subject::of(&scene).scene[..16])
}

/// A row of cubes, one for each extension of materials, under a spot light and a sun.
fn gltf_scene() -> Scene {
    let mut file = Gltf::new();
    let map = file.texture(2, &[[250, 128, 10, 255], [90, 160, 255, 70], [128, 128, 255, 200], [30, 20, 200, 255]]);
    let glass = extension("transmission", json!({ "transmissionFactor": 0.9 }));
    let materials = [
        json!({ "normalTexture": map, "emissiveTexture": map, "emissiveFactor": [1, 1, 1], "alphaMode": "BLEND" }),
        extension("clearcoat", json!({ "clearcoatFactor": 1, "clearcoatNormalTexture": map })),
        extension("sheen", json!({ "sheenColorFactor": [1, 0.5, 0], "sheenRoughnessFactor": 0.4 })),
        extension("anisotropy", json!({ "anisotropyStrength": 0.7, "anisotropyTexture": map })),
        extension("iridescence", json!({ "iridescenceFactor": 1, "iridescenceThicknessTexture": map })),
        extension("diffuse_transmission", json!({ "diffuseTransmissionFactor": 0.5 })),
        with(glass.clone(), extension("specular", json!({ "specularFactor": 0.5, "specularColorTexture": map }))),
        with(
            glass,
            extension(
                "volume",
                json!({ "thicknessFactor": 1, "attenuationDistance": 1, "attenuationColor": [1, 0.5, 0.2] }),
            ),
        ),
    ];
    let usual = base(json!({ "baseColorTexture": map, "metallicFactor": 0.2, "roughnessFactor": 0.4 }));
    for (place, material) in (-4..).zip(materials) {
        let primitive = if place < 3 { file.square() } else { file.cube() };
        let node =
            json!({ "translation": [f64::from(place) * 0.5, 0, f64::from(place % 2)], "scale": [0.3, 0.8, 0.3] });
        file.show(primitive, with(usual.clone(), material), node);
    }
    file.light(json!({ "type": "spot", "intensity": 9, "range": 8, "spot": {} }), json!({ "translation": [0, 0, 3] }));
    file.light(json!({ "type": "directional" }), json!({ "rotation": [0.28, 0, 0, 0.96] }));
    file.look_down_z(1.0);
    file.scene()
}

fn pbrt_scene(text: &str) -> Scene {
    Folder::new().write("a.ppm", b"P6 2 2 255 abcdefghijkl").write("a.pbrt", text).load("a.pbrt").unwrap().scene
}

#[test]
fn the_sums_are_those_of_this_estimator_and_the_fingerprints_stay() {
    let examples =
        Example::all().map(|Example { name, .. }| (name.into(), burnish_cli::load(name.as_ref(), None).unwrap().scene));
    let imported = [
        ("glTF".into(), gltf_scene()),
        ("pbrt-v3".into(), pbrt_scene(include_str!("pbrt/version-3.pbrt"))),
        ("pbrt-v4".into(), pbrt_scene(include_str!("pbrt/version-4.pbrt"))),
    ];
    let random = (0..48).map(|seed| (format!("random {seed}"), random_scene(seed)));
    let scenes: Vec<(String, Scene)> = examples.chain(imported).chain(random).collect();
    let mut lines: String =
        scenes.into_par_iter().map(|(name, scene)| line(&name, shrunk(scene), SMALL_FRAME)).collect();
    lines.extend(scenes_that_learn().map(|(name, scene)| line(name, scene, Tile { x: 64, y: 44, ..SMALL_FRAME })));

    let text = format!("estimator {ESTIMATOR}\n{lines}");
    let pinned = include_str!("pinned.txt");
    let changed: Vec<&str> = text.lines().filter(|line| !pinned.contains(line)).collect();
    let fresh = concat!(env!("CARGO_TARGET_TMPDIR"), "/pinned.txt");
    std::fs::write(fresh, &text).unwrap();
    assert!(text == pinned, "these lines have changed, as {fresh} has them:\n{}", changed.join("\n"));
}
