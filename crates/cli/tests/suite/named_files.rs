//! The files that a scene names: where they are found, which of them an imported file may read, and that all are kept.

use serde_json::json;

use crate::support::*;

const PIXEL: &[u8] = b"P6 1 1 255\nabc";
const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1\n";
const PLY: &str = "element vertex 3\nproperty float x\nproperty float y\nproperty float z\nproperty float s\n\
    property float t\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n\
    0 0 0 0 0\n1 0 0 1 0\n0 1 0 0 1\n3 0 1 2\n";
/// The start of the files that are not to be read.
const SECRET: &str = "Swordfish";

fn corners() -> Vec<u8> {
    [0f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_le_bytes).concat()
}

/// A triangle whose material has `image` in the slot `map`.
fn gltf(buffer: &str, image: &str, map: &str) -> String {
    let accessor = |kind| json!({ "bufferView": 0, "componentType": 5126, "count": 3, "type": kind });
    let document = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "material": 0 }] }],
        "materials": [{ map: { "index": 0 }, "emissiveFactor": [1, 1, 1] }],
        "textures": [{ "source": 0 }],
        "images": [{ "uri": image }],
        "accessors": [accessor("VEC3"), accessor("VEC2")],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "buffers": [{ "uri": buffer, "byteLength": 36 }],
    });
    document.to_string()
}

/// Writes a file of each kind that a model can name.
fn fill(folder: &Folder, place: &str) {
    folder.write(&format!("{place}/a.bin"), corners()).write(&format!("{place}/a.ppm"), PIXEL);
    folder.write(&format!("{place}/a.mtl"), "newmtl m\n").write(&format!("{place}/part.pbrt"), "Shape \"sphere\"");
    folder.write(&format!("{place}/a.ply"), format!("ply\nformat ascii 1.0\n{PLY}"));
    folder.write(&format!("{place}/spectrum"), "400 1 700 1");
}

/// Models in `download/model` that name images in `place`. It returns their paths.
fn models_with_images(folder: &Folder, place: &str) -> Vec<String> {
    folder.write("download/model/own.bin", corners());
    folder.write("download/model/own.mtl", format!("newmtl m\nmap_Kd {place}/a.ppm\n"));
    let file = format!("\"string filename\" \"{place}/a.ppm\"");
    let textured = r#"Material "diffuse" "texture reflectance" "t" Shape "sphere""#;
    let models = [
        ("image.gltf", gltf("own.bin", &format!("{place}/a.ppm"), "emissiveTexture")),
        ("image.obj", format!("mtllib own.mtl\n{TRIANGLE}")),
        ("image.ply", format!("ply\nformat ascii 1.0\ncomment TextureFile {place}/a.ppm\n{PLY}")),
        ("image.pbrt", format!("WorldBegin Texture \"t\" \"spectrum\" \"imagemap\" {file} {textured}")),
        ("sky.pbrt", format!("WorldBegin LightSource \"infinite\" {file}")),
    ];
    written(folder, &models)
}

fn models_with_other_files(folder: &Folder, place: &str) -> Vec<String> {
    let models = [
        ("buffer.gltf", gltf(&format!("{place}/a.bin"), "lost.png", "occlusionTexture")),
        ("library.obj", format!("mtllib {place}/a.mtl\n{TRIANGLE}")),
        ("include.pbrt", format!("WorldBegin Include \"{place}/part.pbrt\"")),
        ("mesh.pbrt", format!("WorldBegin Shape \"plymesh\" \"string filename\" \"{place}/a.ply\"")),
        ("spectrum.pbrt", format!("WorldBegin LightSource \"point\" \"spectrum I\" \"{place}/spectrum\"")),
    ];
    written(folder, &models)
}

fn written(folder: &Folder, models: &[(&str, String)]) -> Vec<String> {
    let write = |(name, text): &(&str, String)| {
        let path = format!("download/model/{name}");
        folder.write(&path, text);
        path
    };
    models.iter().map(write).collect()
}

#[track_caller]
fn assert_refused(folder: &Folder, model: &str) {
    let printed = folder.run(&format!("info {model} --approximate"), 1);
    assert_says(&printed, &["--allow-folder DIR"]);
    assert!(!printed.contains(SECRET), "{printed}");
}

#[cfg(unix)]
#[test]
fn an_imported_file_reads_outside_its_folder_only_where_that_is_allowed() {
    let folder = Folder::new();
    fill(&folder, "private");
    fill(&folder, "download/model-2");
    std::fs::create_dir(folder.path("download/model")).unwrap();
    for link in ["download/model/link", "download/textures"] {
        std::os::unix::fs::symlink(folder.path("private"), folder.path(link)).unwrap();
    }
    let absolute = folder.path("private").display().to_string();
    for place in ["../../private", &absolute, "link", "../textures", "../model-2"] {
        for model in [models_with_images(&folder, place), models_with_other_files(&folder, place)].concat() {
            assert_refused(&folder, &model);
            folder.run(&format!("info {model} --allow-folder download/model-2 --allow-folder private"), 0);
        }
    }
    assert_says(&folder.run("info mirror --allow-folder lost", 1), &["lost", "--allow-folder needs a folder"]);
}

#[test]
fn a_refusal_quotes_none_of_the_file() {
    let folder = Folder::new();
    for name in ["a.bin", "a.mtl", "part.pbrt", "a.ply", "spectrum"] {
        folder.write(&format!("private/{name}"), SECRET);
    }
    models_with_other_files(&folder, "../../private").iter().for_each(|model| assert_refused(&folder, model));
}

#[test]
fn only_images_may_lie_in_a_textures_folder_beside_the_model() {
    let folder = Folder::new();
    fill(&folder, "download/Textures");
    for model in models_with_images(&folder, "../Textures") {
        folder.run(&format!("info {model}"), 0);
    }
    models_with_other_files(&folder, "../Textures").iter().for_each(|model| assert_refused(&folder, model));
}

#[test]
fn a_scene_file_names_what_it_likes_but_lends_that_to_no_model() {
    let folder = Folder::new();
    fill(&folder, "private");
    let glow = screen(r#"type = "light", emission = { type = "image", file = "../private/a.ppm" }"#);
    folder.write("scenes/own.toml", objects(&[&glow, r#"{ type = "mesh", file = "../private/a.ply" }"#]));
    folder.run("info scenes/own.toml --env private/a.ppm", 0);
    for model in &models_with_images(&folder, "../../private")[..3] {
        folder.write("scenes/import.toml", format!("import = \"../{model}\"\n{}", objects(&[&glow])));
        folder.write("scenes/mesh.toml", objects(&[&glow, &format!("{{ type = \"mesh\", file = \"../{model}\" }}")]));
        assert_refused(&folder, "scenes/import.toml");
        assert_refused(&folder, "scenes/mesh.toml");
    }
}

#[test]
fn the_path_of_another_machine_is_found_by_its_longest_end() {
    let folder = Folder::new();
    folder.write("model/a.bin", corners());
    folder.write("model/a.gltf", gltf("a.bin", r"D:\jobs\chair\Oak\Color.ppm", "emissiveTexture"));
    for place in ["textures/color.ppm", "model/textures/color.ppm", "model/color.ppm", "model/oak/color.ppm"] {
        folder.write(place, PIXEL);
        let sources = folder.load("model/a.gltf").unwrap().sources;
        assert!(sources.contains(&folder.path(place).canonicalize().unwrap()), "{place} is not in {sources:?}");
    }
}

#[test]
fn no_output_replaces_a_file_that_is_named_but_not_read() {
    let folder = Folder::new();
    folder.write("a.bin", corners()).write("kept.png", "not even an image").write("other.ppm", PIXEL);
    folder.write("a.gltf", gltf("a.bin", "KEPT.png", "occlusionTexture"));
    folder.write("texture.pbrt", r#"WorldBegin Texture "t" "float" "imagemap" "string filename" "kept.png""#);
    folder.write(
        "material.pbrt",
        r#"WorldBegin MakeNamedMaterial "m" "string type" "diffuse" "string normalmap" "kept.png""#,
    );
    folder.write("sky.pbrt", r#"WorldBegin LightSource "infinite" "string filename" "kept.png""#);
    folder.write("sky.toml", r#"environment = { type = "image", file = "kept.png" }"#);
    folder
        .write("glow.toml", objects(&[screen(r#"type = "light", emission = { type = "image", file = "kept.png" }"#)]));
    for scene in [
        "a.gltf",
        "texture.pbrt",
        "material.pbrt",
        "sky.pbrt --env other.ppm",
        "sky.toml --env other.ppm",
        "glow.toml --set objects.0.material.emission=1",
    ] {
        assert_says(
            &folder.run(&format!("render {scene} --size 2x2 --samples 1 -o kept.png"), 1),
            &["name another output"],
        );
    }
    assert_eq!(folder.read("kept.png"), b"not even an image");

    folder.write("film.pbrt", r#"Film "rgb" "string filename" "kept.png" WorldBegin"#);
    folder.run("render film.pbrt --size 2x2 --samples 1 -o kept.png", 0);
}

#[test]
fn a_missing_or_damaged_image_has_a_stand_in_and_a_warning() {
    let folder = Folder::new();
    folder.write("download/model/damaged/a.ppm", &PIXEL[..12]);
    for place in ["lost", "damaged"] {
        let models = models_with_images(&folder, place);
        for model in models.iter().filter(|model| model.ends_with("gltf") || model.ends_with("pbrt")) {
            assert_says(&folder.load(model).unwrap_err(), &["a.ppm", "--approximate"]);
            let options = burnish_formats::LoadOptions { approximate: true, ..Default::default() };
            let warnings = burnish_cli::load_with(&folder.path(model), options).unwrap().warnings;
            assert_says(&warnings.concat(), &["an unreadable image", "a.ppm", "stand-in"]);
        }
    }
}

#[test]
fn every_unused_material_gets_a_warning_and_the_first_ones_a_hint() {
    let folder = Folder::new();
    let materials: String = (0..100).map(|number| format!("materials.unused{number}.type = \"diffuse\"\n")).collect();
    folder.write("a.pbrt", r#"WorldBegin LightSource "point" MakeNamedMaterial "unused" "string type" "diffuse" NamedMaterial "unused" Shape "sphere""#);
    let warnings = folder.write("a.toml", format!("import = \"a.pbrt\"\n{materials}")).load("a.toml").unwrap().warnings;
    assert_eq!(warnings.len(), 100);
    assert_eq!(warnings.iter().filter(|warning| warning.contains("did you mean `unused`?")).count(), 16);
}
