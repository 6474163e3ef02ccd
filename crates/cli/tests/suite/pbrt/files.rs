//! Includes, files as people save them, refusals and errors.

use std::io::Write;
use std::sync::Arc;

use burnish_core::scene::{Environment, Shape};

use super::*;
use crate::support::assert_says;

const PLY: &str = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n\
    element face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n";

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn included_files_share_the_state_and_imported_ones_do_not() {
    let folder = Folder::new();
    folder
        .write("parts/a.pbrt", "Translate 1 0 0 Shape \"plymesh\" \"string filename\" \"parts/a.ply\"")
        .write("parts/a.ply", PLY);
    let objects = folder.pbrt("", "Import \"parts/a.pbrt\" Include \"parts/a.pbrt\" Include \"parts/a.pbrt\"").objects;
    assert_eq!(objects.iter().map(|object| object.transform.translation.x).collect::<Vec<_>>(), [1.0, 1.0, 2.0]);
    let [Shape::Mesh { mesh: first, .. }, Shape::Mesh { mesh: last, .. }] = [0, 2].map(|at| &objects[at].shape) else {
        panic!()
    };
    assert!(Arc::ptr_eq(first, last));
}

#[test]
fn files_as_people_save_them_give_the_same_scene() {
    let folder = Folder::new();
    folder.write("the métal/tri.ply", PLY).write("the métal/tri.ply.gz", gzipped(PLY));
    let text = |name: &str| {
        format!("# a scene\nWorldBegin\nShape \"plymesh\" # of one face\n\t\"string filename\"[\"{name}\"]")
    };
    let clean = text("the métal/tri.ply");
    let want = folder.write("clean.pbrt", &clean).load("clean.pbrt").unwrap().scene;
    let wide: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, bytes) in [
        ("a.pbrt", format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes()),
        ("b.PBRT", clean.replace('\n', "\r").into_bytes()),
        ("c.pbrt", text("THE MÉTAL\\tri.PLY").into_bytes()),
        ("d.pbrt", text(".\\\\the métal\\\\tri.ply.gz").into_bytes()),
        ("e.pbrt.gz", gzipped(&clean)),
        ("f.pbrt", wide),
    ] {
        assert_eq!(folder.write(name, bytes).load(name).unwrap().scene, want, "{name}");
    }
}

#[test]
fn a_scene_file_replaces_materials_and_the_environment_without_reading_them() {
    let folder = Folder::new();
    let world = r#"WorldBegin LightSource "infinite" "string filename" "lost.exr"
        Texture "t" "spectrum" "imagemap" "string filename" "lost.png"
        MakeNamedMaterial "skin" "string type" "subsurface" "texture reflectance" "t"
        NamedMaterial "skin" AreaLightSource "diffuse" Shape "sphere" "float alpha" 0.5"#;
    folder.write("head.pbrt", world);
    let scene = folder.scene("import = \"head.pbrt\"\nenvironment.type = \"gradient\"\nmaterials.skin = { type = \"diffuse\", color = 0.25 }");
    let want = Material { emission: 1.0.into(), opacity: 0.5.into(), ..Material::diffuse(0.25) };
    assert_eq!((scene.objects[0].material.as_deref(), scene.environment), (Some(&want), Environment::default()));
}

#[test]
fn what_cannot_be_rendered_is_refused_in_one_list_unless_it_is_unused() {
    let folder = Folder::new();
    let text = r#"Film "rgb" "string filename" "stray.exr" WorldBegin LightSource "infinite"
        MakeNamedMaterial "fur" "string type" "hair" MakeNamedMaterial "unused" "string type" "measured"
        MakeNamedMedium "smoke" "string type" "uniformgrid" "float density" [1]
        Texture "cloud" "spectrum" "fbm" ObjectBegin "spare" Shape "nurbs" ObjectEnd
        NamedMaterial "fur" MediumInterface "smoke" "" Shape "sphere" Shape "curve"
        Material "diffuse" "texture reflectance" "cloud" ActiveTransform EndTime Translate 1 0 0 Shape "disk""#;
    let refusal = folder.write("a.pbrt", text).run("render a.pbrt --size 4x4", 1);
    let listed = [
        "\"hair\" material (a.pbrt:2 `fur`)",
        "\"uniformgrid\" medium (a.pbrt:3 `smoke`)",
        "\"fbm\"",
        "\"curve\" shape (a.pbrt:5)",
        "motion blur",
    ];
    assert_says(&refusal, &listed);
    assert!(!refusal.contains("measured") && !refusal.contains("nurbs"), "{refusal}");
    assert_says(&folder.run("render a.pbrt --size 4x4 --approximate", 0), &listed);
    assert_eq!(folder.names(), ["a.pbrt", "a.png"]);
}

#[test]
fn a_parameter_that_nothing_reads_is_noted_once() {
    let text = format!("WorldBegin {FURNACE}\n{}", "Shape \"sphere\" \"float raduis\" 2\n".repeat(3));
    let notes = Folder::new().write("a.pbrt", text).load("a.pbrt").unwrap().warnings;
    assert_eq!(notes.len(), 1);
    assert_says(&notes[0], &["a.pbrt:2", "`raduis`", "2 more"]);
}

#[test]
fn faults_are_shown_where_they_are() {
    for (world, words) in [
        ("Shap \"sphere\"", "did you mean `Shape`?"),
        ("Shape \"spere\"", "did you mean `sphere`?"),
        ("Shape \"sphere\" \"float radius\" [1", "cut off"),
        ("Shape \"sphere\" \"float radius\" 1,5", "decimals need a point"),
        ("Shape \"sphere\" \"float radius\" -1", "0 or more"),
        ("Shape \"sphere\" \"string radius\" \"big\"", "needs one number"),
        ("Shape \"sphere", "does not end"),
        ("Translate 1 nan 0", "not a number"),
        ("Translate 1 2 Shape \"sphere\"", "needs 3 numbers"),
        ("Scale 1 0 1 Shape \"sphere\"", "singular"),
        ("Scale 1e20 1 1 Scale 1e20 1 1", "grows beyond"),
        ("LookAt 0 0 0 0 1 0 0 1 0", "up vector"),
        ("Shape \"trianglemesh\" \"point3 P\" [0 0 0 1 0 0 0 1 0] \"integer indices\" [0 1 3]", "vertex 3"),
        ("Shape \"plymesh\" \"string filename\" \"lost.ply\"", "lost.ply"),
        ("NamedMaterial \"gold\" Shape \"sphere\"", "no material named `gold`"),
        ("Material \"conductor\" \"spectrum k\" \"metal-Au-K\" Shape \"sphere\"", "did you mean `metal-Au-k`?"),
        ("LightSource \"point\" \"rgb I\" [1e30 1 1] \"float scale\" 1e30", "brighter"),
        ("AttributeBegin Shape \"sphere\"", "never ends"),
        ("ObjectBegin \"a\" ObjectInstance \"a\" ObjectEnd", "allows no"),
        ("Camera \"perspective\"", "before `WorldBegin`"),
        ("Include \"scene.pbrt\"", "cycle"),
        (
            "Texture \"t\" \"float\" \"scale\" \"texture tex\" \"t\" Shape \"sphere\" \"texture alpha\" \"t\"",
            "made of itself",
        ),
        ("Shape \"loopsubdiv\" \"point3 P\" [0 0 0 1 0 0 0 1 0] \"integer levels\" 40", "50000000 triangles"),
    ] {
        assert_says(&error(&format!("WorldBegin\n{world}")), &["scene.pbrt:2:", words]);
    }
    let lens = r#"Camera "perspective" "float lensradius" 1 "float focaldistance" 1e-45 WorldBegin"#;
    assert_says(&error(lens), &["ahead of the lens"]);
    assert_says(&error(""), &["without `WorldBegin`"]);
    let long = error(&format!("WorldBegin\nShape \"trianglemesh\" \"point3 P\" [{} x]", "1 ".repeat(100_000)));
    assert!(long.len() < 300 && long.contains("scene.pbrt:2:200035: `x` is not a number"), "{long}");
}

#[test]
fn runaway_growth_is_refused_before_it_happens() {
    let folder = Folder::new();
    for level in 0..60 {
        folder.write(&format!("{level}.pbrt"), format!("Include \"{}.pbrt\"\n", level + 1).repeat(2));
    }
    folder.write("60.pbrt", "Shape \"sphere\"").write("a.pbrt", "WorldBegin Include \"0.pbrt\"");
    assert_says(&folder.load("a.pbrt").unwrap_err(), &["again and again"]);

    let [shapes, instances] = ["Shape \"sphere\" ", "ObjectInstance \"a\" "].map(|statement| statement.repeat(6000));
    assert_says(&error(&format!("WorldBegin ObjectBegin \"a\" {shapes} ObjectEnd {instances}")), &["33554432 objects"]);

    let doubling = |link: &str| -> String {
        (1..60).map(|level| link.replace("NEW", &level.to_string()).replace("OLD", &(level - 1).to_string())).collect()
    };
    let textures = doubling(r#" Texture "NEW" "float" "mix" "texture tex1" "OLD" "texture tex2" "OLD""#);
    let text =
        format!(r#"WorldBegin Texture "0" "float" "checkerboard" {textures} Shape "sphere" "texture alpha" "59""#);
    assert_says(&error(&text), &["more than 256 parts"]);
    let mixes = doubling(r#" MakeNamedMaterial "NEW" "string type" "mix" "string materials" ["OLD" "OLD"]"#);
    let text = format!(
        r#"WorldBegin MakeNamedMaterial "0" "string type" "diffuse" {mixes} NamedMaterial "59" Shape "sphere""#
    );
    assert_says(&error(&text), &["more than 64 materials"]);
}

#[test]
fn threads_and_simd_levels_change_no_byte() {
    let folder = Folder::new();
    folder.write_pfm("sky.pfm", (16, 16), |x, y| DVec3::new(x, y, 1.0)).write("a.ply", PLY);
    let world = r#"LightSource "infinite" "string filename" "sky.pfm" Material "coateddiffuse" "float roughness" 0.1
        Shape "plymesh" "string filename" "a.ply" Material "conductor" Shape "cylinder" "float radius" 0.5
        Shape "loopsubdiv" "point3 P" [0 0 0 -1 0 1 0 -1 0]"#;
    folder.pbrt(FLAT_VIEW, world);
    let outcome = |flags: &str| folder.outcome(&format!("render scene.pbrt --size 16x16 {flags}"));
    assert_eq!(outcome("--threads 1 --simd portable"), outcome("--threads 3"));
}

#[test]
fn every_spelling_of_a_number_gives_the_same_bits() {
    for number in ["0.1", "-.7", "5.", "-0", "+2", "1e-3", "0.123456789012345", "0.1234567890123456789", "007"] {
        let read =
            |value: &str| scene(&format!("Camera \"perspective\" \"float screenwindow\" [-9 {value} -9 9 ]"), "");
        assert_eq!(read(number), read(&format!("{:e}", number.parse::<f64>().unwrap())), "{number}");
    }
}
