//! The exposure that a user asks for adds to the one that Burnish chooses.

use crate::support::*;

/// A triangle under a lamp that is far too bright.
const GLTF: &str = r#"{ "asset": { "version": "2.0" }, "extensionsUsed": ["KHR_lights_punctual"],
    "extensions": { "KHR_lights_punctual": { "lights": [{ "type": "point", "intensity": 1000000 }] } },
    "scene": 0, "scenes": [{ "nodes": [0, 1, 2] }],
    "nodes": [{ "mesh": 0 }, { "camera": 0, "translation": [0.25, 0.25, 0.4] },
        { "translation": [0, 0, 2], "extensions": { "KHR_lights_punctual": { "light": 0 } } }],
    "cameras": [{ "type": "perspective", "perspective": { "yfov": 1, "znear": 0.01 } }],
    "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
    "accessors": [{ "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3 }],
    "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
    "buffers": [{ "byteLength": 36, "uri": "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA" }] }"#;
const SMALL: &str = "--size 8x8 --samples 4 --view linear";

fn exposure(folder: &Folder, command: &str) -> f64 {
    folder.run(&format!("{command} -o out.png"), 0);
    burnish_formats::read_recipe(&folder.path("out.png")).unwrap().unwrap()["exposure"].as_f64().unwrap()
}

#[test]
fn the_flag_replaces_the_key_and_both_add_to_an_automatic_exposure() {
    let folder = Folder::new();
    folder.write("a.gltf", GLTF).write("a.toml", "import = \"a.gltf\"\nrender = { exposure = 2 }");
    let middle = || f64::from(image::open(folder.path("out.png")).unwrap().into_rgb8().get_pixel(4, 4).0[1]);
    let automatic = exposure(&folder, &format!("render a.gltf {SMALL}"));
    let level = middle();
    assert!(automatic < -10.0 && (20.0..255.0).contains(&level), "{automatic}, {level}");
    exposure(&folder, &format!("render a.gltf {SMALL} --exposure -1"));
    assert!((middle() - level / 2.0).abs() <= 1.0);

    for (command, stops) in [
        (format!("render a.toml {SMALL}"), 2.0),
        (format!("render a.gltf {SMALL} --set render.exposure=3"), 3.0),
        (format!("render a.toml {SMALL} --exposure 0.5 --film a.film"), 0.5),
        ("merge a.film".into(), 0.5),
        ("merge a.film --exposure -1".into(), -1.0),
    ] {
        assert_near(exposure(&folder, &command), automatic + stops, 1e-6);
    }
}

#[cfg(unix)]
#[test]
fn a_cluster_adds_it_once() {
    let folder = crate::slurm::cluster();
    folder.write("a.gltf", GLTF).write("a.toml", "import = \"a.gltf\"\nrender = { exposure = 0.3 }");
    for scene in ["a.gltf", "a.toml", "a.toml --exposure -0.7"] {
        crate::slurm::submit(&folder, &format!("{scene} {SMALL} --shards 2 -o a.png"));
        exposure(&folder, &format!("render {scene} {SMALL}"));
        assert!(folder.read("a.png") == folder.read("out.png"), "{scene}");
    }
}
