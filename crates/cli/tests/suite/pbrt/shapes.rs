//! Shapes, transforms and instances.

use std::f64::consts::PI;
use std::sync::Arc;

use burnish_core::scene::{Mesh, Shape};

use super::*;
use crate::support::{assert_color, assert_near};

const TRIANGLE: &str = r#"Shape "trianglemesh" "point3 P" [0 0 0 1 0 0 0 1 0]"#;
const OCTAHEDRON: &str = r#""point3 P" [1 0 0 -1 0 0 0 1 0 0 -1 0 0 0 1 0 0 -1]
    "integer indices" [0 2 4 2 1 4 1 3 4 3 0 4 2 0 5 1 2 5 3 1 5 0 3 5]"#;

/// The area that glows towards the flat view.
fn front_area(shapes: &str) -> f64 {
    4.0 * flat(&format!("{GLOW} {shapes}"), 16, 64).mean()
}

fn mesh(shape: &str) -> Arc<Mesh> {
    let Shape::Mesh { mesh, .. } = scene("", shape).objects.remove(0).shape else { panic!() };
    mesh
}

fn vector(numbers: [f32; 3]) -> DVec3 {
    glam::Vec3::from(numbers).into()
}

#[test]
fn the_front_follows_the_winding_the_normals_and_reverse_orientation() {
    let downwards = "\"normal N\" [0 0 -1 0 0 -1 0 0 -1]";
    for (before, after, is_front) in [
        ("", "", true),
        ("ReverseOrientation", "", false),
        ("Scale -1 1 1", "", true),
        ("Scale 1 1 -1", "", false),
        ("", downwards, false),
        ("ReverseOrientation", downwards, true),
        ("Scale 1 1 0", "", true),
    ] {
        let area = front_area(&format!("{before} {TRIANGLE} {after}"));
        assert_near(area, if is_front { 0.5 } else { 0.0 }, 0.01);
    }
}

#[test]
fn quadrics_have_their_size_and_face_outwards() {
    let sideways = "Rotate 90 1 0 0";
    for (shape, area) in [
        ("Shape \"disk\" \"float innerradius\" 0.5 \"float phimax\" 90", PI * 0.75 / 4.0),
        ("Shape \"sphere\" \"float zmin\" 0.6", PI * 0.64),
        ("Shape \"sphere\" \"float zmax\" 0.6", PI * 0.36),
        ("Scale 1 0.5 1 Shape \"sphere\"", PI / 2.0),
        (&format!("{sideways} Shape \"cylinder\" \"float radius\" 0.5 \"float zmin\" 0 \"float zmax\" 0.75"), 0.75),
        (&format!("{sideways} Shape \"cone\""), 1.0),
        (&format!("{sideways} Shape \"paraboloid\""), 4.0 / 3.0),
        // Its outline is x² = (1 + (2z - 1)²) / 2.
        (&format!("{sideways} Shape \"hyperboloid\" \"point3 p1\" [1 0 0] \"point3 p2\" [0 1 1]"), 1.6232),
        ("Shape \"heightfield\" \"integer nu\" 3 \"integer nv\" 2 \"float Pz\" [0 1 0 0 2 0]", 1.0),
    ] {
        assert_near(front_area(shape), area, 0.005);
    }
    assert!(matches!(scene("", "ReverseOrientation Shape \"sphere\"").objects[0].shape, Shape::Sphere { .. }));
}

#[test]
fn shapes_have_pbrts_texture_coordinates() {
    let folder = Folder::new();
    folder.write_pfm("uv.pfm", (64, 64), |x, y| DVec3::new(x, 1.0 - y, 0.0));
    // The shape is moved so that the point (x, y) is in the middle of a narrow view.
    let uv_at = |shape: &str, x: f64, y: f64| {
        let world =
            format!("{GLOW} \"string filename\" \"uv.pfm\" Scale 1000 1000 1 Translate {} {} 0 {shape}", -x, -y);
        folder.flat(&world, 1, 4).at(0, 0)
    };
    assert_color(uv_at("Shape \"disk\"", 0.0, 0.25), [0.25, 0.75, 0.0], 0.003);
    assert_color(uv_at("Shape \"sphere\"", -0.5, -0.5), [0.625, 0.75, 0.0], 0.003);
    assert_color(uv_at("Shape \"sphere\" \"float zmin\" 0 \"float phimax\" 180", -0.5, 0.5), [0.75, 0.5, 0.0], 0.003);
    assert_color(uv_at("Rotate 90 1 0 0 Shape \"cylinder\"", 0.0, -0.5), [0.25, 0.75, 0.0], 0.003);
    assert_color(uv_at(TRIANGLE, 0.5, 0.25), [0.75, 0.25, 0.0], 0.003);
    assert_color(uv_at(&format!("{TRIANGLE} \"point2 uv\" [1 0 0 0 1 1]"), 0.25, 0.5), [0.75, 0.5, 0.0], 0.003);
}

#[test]
fn a_twisted_patch_follows_its_surface() {
    let saddle = mesh(r#"Shape "bilinearmesh" "point3 P" [0 0 0 1 0 0 0 1 0 1 1 1]"#);
    for triangle in &saddle.triangles {
        let middle = triangle.iter().map(|&corner| vector(saddle.positions[corner as usize])).sum::<DVec3>() / 3.0;
        assert!((middle.z - middle.x * middle.y).abs() < 2e-4);
        let DVec3 { x, y, .. } = vector(saddle.positions[triangle[0] as usize]);
        assert_color(vector(saddle.normals[triangle[0] as usize]), DVec3::new(-y, -x, 1.0).normalize().into(), 1e-5);
    }
}

#[test]
fn subdivision_reaches_the_limit_surface() {
    // A corner of valence 4 has β = 3/32, so its limit is half itself and half its neighbours' mean, which is 0.
    for (levels, triangles) in [(0, 8), (1, 32), (3, 512)] {
        let ball = mesh(&format!("Shape \"loopsubdiv\" \"integer levels\" {levels} {OCTAHEDRON}"));
        assert_eq!(ball.triangles.len(), triangles);
        assert_color(vector(ball.positions[0]), [0.5, 0.0, 0.0], 1e-6);
        assert_color(vector(ball.normals[0]), [-1.0, 0.0, 0.0], 1e-6);
    }
    // On a boundary, a corner keeps 3/4 of itself, the middles beside it are halfway, and pbrt's limit is 1:3:1.
    let sheet = mesh(&TRIANGLE.replace("\"trianglemesh\"", "\"loopsubdiv\" \"integer levels\" 1"));
    assert_color(vector(sheet.positions[0]), [0.175, 0.175, 0.0], 1e-6);
    assert!(sheet.normals.iter().all(|&normal| normal == [0.0, 0.0, -1.0]));

    let fins = r#"WorldBegin Shape "loopsubdiv" "point3 P" [0 0 0 0 0 1 1 0 0 0 1 0 -1 -1 0] "integer indices" [0 1 2 0 1 3 0 1 4 2 2 3]"#;
    let loaded = Folder::new().write("fins.pbrt", fins).load("fins.pbrt").unwrap();
    assert!(loaded.warnings.iter().any(|note| note.contains("not a manifold")));
}

#[test]
fn transforms_and_attributes_stack() {
    let world = r#"Translate 1 0 0 CoordinateSystem "here" Attribute "shape" "float radius" 2
        AttributeBegin Rotate 90 0 0 1 Translate 1 0 0 Attribute "shape" "float radius" 3 Shape "sphere" AttributeEnd
        ConcatTransform [2 0 0 0 0 2 0 0 0 0 2 0 0 0 5 1] Shape "sphere"
        CoordSysTransform "camera" Shape "sphere" "float radius" 1
        CoordSysTransform "here" Shape "sphere""#;
    let objects = scene("LookAt 7 8 9 0 0 0 0 1 0 Camera \"perspective\"", world).objects;
    let wanted = [([1.0, 1.0, 0.0], 3.0), ([1.0, 0.0, 5.0], 4.0), ([7.0, 8.0, 9.0], 1.0), ([1.0, 0.0, 0.0], 2.0)];
    assert_eq!(objects.len(), wanted.len());
    for (object, (center, radius)) in objects.iter().zip(wanted) {
        assert_color(object.transform.translation, center, 1e-9);
        assert_near(object.transform.matrix3.x_axis.length(), radius, 1e-9);
    }
}

#[test]
fn instances_share_their_mesh_and_look_like_copies() {
    let parts = format!(
        "AttributeBegin Scale 0.5 0.5 0.5 Material \"diffuse\" \"rgb reflectance\" [1 0 0] {TRIANGLE}
        Scale -1 1 1 {GLOW} {TRIANGLE} Translate 0 -0.5 0 Shape \"sphere\" \"float radius\" 0.3 AttributeEnd"
    );
    let twice = |what: &str| format!("{FURNACE} Translate -0.5 0 0 {what} Translate 1 0 0 Rotate 180 0 0 1 {what}");
    let instanced = format!("ObjectBegin \"a\" {parts} ObjectEnd {}", twice("ObjectInstance \"a\""));
    flat(&instanced, 8, 256).assert_like(&flat(&twice(&parts), 8, 256), 0.03);
    let objects = scene("", &instanced).objects;
    let meshes: Vec<_> = objects
        .iter()
        .filter_map(|object| if let Shape::Mesh { mesh, .. } = &object.shape { Some(mesh) } else { None })
        .collect();
    assert!(matches!(meshes[..], [first, second] if Arc::ptr_eq(first, second)));
}

#[test]
fn only_true_parallelograms_become_quads() {
    let square = |corner: &str| {
        format!("Shape \"trianglemesh\" \"integer indices\" [0 1 2 0 2 3] \"point3 P\" [0 0 0 1 0 0 {corner} 0 0 1 0]")
    };
    assert!(matches!(scene("", &square("1 1")).objects[0].shape, Shape::Quad { .. }));
    assert_near(front_area(&square("1 1")), 1.0, 0.005);
    assert_near(front_area(&square("1 0.5")), 0.75, 0.005);
}
