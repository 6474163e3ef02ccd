//! The ways in which a file is saved, names other files, and is used by a scene file.

use serde_json::{Value, json};

use super::maker::*;
use super::textures::{QUARTERS, initials, quartered};
use crate::support::*;

/// The JSON of the quartered screen, with its buffer and its image elsewhere.
fn text(buffer: &str, image: &str) -> String {
    let mut json = quartered(json!({})).json;
    json["images"][0] = json!({ "uri": image });
    json["buffers"][0]["uri"] = buffer.into();
    json["materials"][0]["name"] = "Façade".into();
    serde_json::to_string_pretty(&json).unwrap()
}

fn folder() -> Folder {
    let folder = Folder::new();
    let image = encoded(2, &QUARTERS, image::ImageFormat::Png);
    folder.write("my data é.bin", quartered(json!({})).binary).write("Maps/100%25 wool.PNG", &image);
    folder.write("a+b.png", image);
    folder
}

fn shown(folder: &Folder, name: &str) -> String {
    initials(&Picture::of(folder.load(name).unwrap().scene, 2, 4))
}

#[test]
fn files_are_found_however_their_names_are_written() {
    let folder = folder();
    let escaped: String = folder.read("my data é.bin").iter().map(|byte| format!("%{byte:02X}")).collect();
    for (buffer, image) in [
        ("my%20data%20%C3%A9.bin", "Maps/100%2525%20wool.PNG"),
        ("./my data é.bin", "Maps/100%25 wool.PNG"),
        ("MY DATA É.BIN", r".\maps\100%2525 wool.png"),
        (&format!("data:application/octet-stream,{escaped}"), r"C:\Users\Ann\a+b.png"),
    ] {
        assert_eq!(shown(folder.write("model.gltf", text(buffer, image)), "model.gltf"), "RG BW", "{buffer}");
    }
    // A pixel of a binary PPM, whose base64 has lost its padding.
    let text = text("my data é.bin", "data:image/png;base64,UDYgMSAxIDI1NQoA/wA");
    assert_eq!(shown(folder.write("model.gltf", text), "model.gltf"), "GG GG");
}

#[test]
fn text_is_read_as_editors_save_it_and_the_contents_tell_the_format() {
    let folder = folder();
    let text = text("my data é.bin", "a+b.png");
    let wide: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let glb = quartered(json!({})).glb();
    for (name, bytes) in [
        ("Model.GLTF", format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")).into_bytes()),
        ("wide.gltf", wide),
        ("text.glb", text.into_bytes()),
        ("padded.gltf", [&glb[..], &[0; 5]].concat()),
    ] {
        assert_eq!(shown(folder.write(name, bytes), name), "RG BW", "{name}");
    }
}

#[test]
fn a_uri_on_a_network_is_refused() {
    let folder = folder();
    for uri in ["https://assets.invalid/a+b.png", "//assets.invalid/a+b.png", r"\\assets.invalid\a+b.png"] {
        let error = folder.write("model.gltf", text("my data é.bin", uri)).load("model.gltf").unwrap_err();
        assert_says(&error, &["model.gltf", "images[0]", "opens no connections"]);
    }
}

#[test]
fn only_the_images_that_are_seen_need_exist() {
    let folder = folder();
    folder.write("model.gltf", text("my data é.bin", "lost.png"));
    assert_says(&folder.load("model.gltf").unwrap_err(), &["model.gltf", "images[0]", "lost.png"]);

    let red = "{ type = \"light\", emission = [1, 0, 0] }";
    let replaced = format!("import = \"model.gltf\"\nmaterials = {{ \"Façade\" = {red} }}");
    assert_eq!(initials(&folder.render(&replaced, 2, 4)), "RR RR");
    let object = objects(&[format!("{{ type = \"mesh\", file = \"model.gltf\", material = {red} }}")]);
    assert_eq!(initials(&folder.render(&format!("{FLAT_VIEW}{object}"), 2, 4)), "RR RR");

    let mut file = Gltf::screen(json!({ "occlusionTexture": { "index": 0 } }));
    file.json["textures"] = json!([{ "source": 0 }]);
    file.json["images"] = json!([{ "uri": "lost.png" }]);
    file.add("materials", base(json!({ "baseColorTexture": { "index": 0 } })));
    assert_eq!(file.warnings(), "");
}

#[test]
fn as_a_mesh_it_brings_its_materials_but_no_camera_or_light() {
    let mut file = quartered(json!({}));
    file.light(json!({ "type": "point" }), Value::Object(Default::default()));
    let object = objects(&["{ type = \"mesh\", file = \"model.glb\", rotate = [0, 0, -90] }"]);
    let scene = file.saved().scene(&format!("{FLAT_VIEW}{object}"));
    assert!(scene.lights.is_empty());
    assert_eq!(initials(&Picture::of(scene, 2, 4)), "BR WG");
}

#[test]
fn its_bytes_are_the_same_for_any_threads_and_instructions() {
    let mut file = quartered(json!({}));
    let map = json!({ "index": 0 });
    let cube = file.cube();
    file.json["materials"][0] = with(base(json!({ "baseColorTexture": map })), json!({ "normalTexture": map }));
    file.show(cube, matte(0.5), json!({ "scale": [0.3, 0.3, 0.3], "rotation": [1, 2, 3, 4] }));
    file.light(json!({ "type": "point", "intensity": 5000 }), json!({ "translation": [1, 1, 2] }));
    let folder = file.saved();
    let outcome = |flags: &str| folder.outcome(&format!("render model.glb --size 16x16 --samples 4 {flags}"));
    assert_eq!(outcome("--threads 1 --simd portable"), outcome("--threads 3"));
}
