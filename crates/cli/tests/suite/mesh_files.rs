//! Mesh files as programs really write them, and broken ones.

use std::io::Write;
use std::sync::Arc;

use burnish_core::scene::{Finish, Mesh, Shape};
use glam::DVec3;
use image::{Rgb, RgbImage};
use rand::{RngExt, SeedableRng};

use crate::support::*;

const SIDES: [[u32; 4]; 6] = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];

fn corner(index: u32) -> [f32; 3] {
    [1, 2, 4].map(|bit| if index & bit == 0 { -0.5 } else { 1.25 })
}

fn triangles() -> impl Iterator<Item = [[f32; 3]; 3]> {
    SIDES.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).map(|triangle| triangle.map(corner))
}

fn words(values: &[impl ToString]) -> String {
    values.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
}

fn obj(index: fn(u32) -> String) -> String {
    let vertices: String = (0..8).map(|at| format!("v {}\n", words(&corner(at)))).collect();
    vertices + "vt 0 0\n" + &SIDES.map(|side| format!("f {}\n", words(&side.map(index)))).concat()
}

fn ply_header(format: &str, number: &str) -> String {
    format!(
        "ply\nformat {format} 1.0\ncomment no end_header yet\nelement vertex 8\nproperty {number} x\nproperty {number} y\n\
         property {number} z\nproperty uchar quality\nelement face 6\nproperty list uchar int vertex_indices\nend_header\n"
    )
}

fn text_ply() -> String {
    let vertices: String = (0..8).map(|at| format!("{} 7\n", words(&corner(at)))).collect();
    ply_header("ascii", "float") + &vertices + &SIDES.map(|side| format!("4 {}\n", words(&side))).concat()
}

fn binary_ply(is_big: bool) -> Vec<u8> {
    let mut bytes =
        if is_big { ply_header("binary_big_endian", "double") } else { ply_header("binary_little_endian", "float32") }
            .into_bytes();
    for at in 0..8 {
        corner(at).iter().for_each(|&x| {
            bytes.extend(if is_big { f64::from(x).to_be_bytes().to_vec() } else { x.to_le_bytes().to_vec() })
        });
        bytes.push(10);
    }
    for side in SIDES {
        bytes.push(4);
        bytes.extend(side.map(if is_big { u32::to_be_bytes } else { u32::to_le_bytes }).as_flattened());
    }
    bytes
}

fn text_stl() -> String {
    let facet = |corners: [[f32; 3]; 3]| {
        format!(
            "facet normal 0 0 0\n outer loop\n{} endloop\nendfacet\n",
            corners.map(|at| format!("  vertex {}\n", words(&at))).concat()
        )
    };
    format!("solid\n{}endsolid\n", triangles().map(facet).collect::<String>())
}

fn binary_stl() -> Vec<u8> {
    let facets = triangles().flat_map(|corners| {
        [&[0; 12], corners.map(|at| at.map(f32::to_le_bytes)).as_flattened().as_flattened(), &[0; 2]].concat()
    });
    format!("{:80}", "solid cube").bytes().chain(12u32.to_le_bytes()).chain(facets).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn cubes() -> Vec<(&'static str, Vec<u8>)> {
    let plain = obj(|at| (at + 1).to_string());
    vec![
        ("cube.obj", plain.clone().into()),
        ("Würfel aus Windows.OBJ", format!("\u{feff}{}", plain.replace('\n', "\r\n")).into()),
        ("wide.obj", format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("old-mac.obj", plain.replace('\n', " # note\r").replace(" 1.25", "\t+1.25e0").into()),
        ("continued.obj", plain.replace("f 1 ", "f 1 \\\n").trim_end().into()),
        ("negative.obj", obj(|at| format!("{}/-1", i64::from(at) - 8)).into()),
        ("nan.obj", format!("{plain}vn -nan(ind) 1.#QNAN -1.#IND00\n").into()),
        ("no-library.obj", format!("mtllib gone.mtl\nusemtl red\n{plain}").into()),
        ("text.ply", text_ply().into()),
        ("windows.PLY", format!("\u{feff}{}", text_ply().replace('\n', "\r\n").replace("indices", "index")).into()),
        ("little.ply", binary_ply(false)),
        ("big.ply", binary_ply(true)),
        ("packed.ply.gz", gzip(&binary_ply(true))),
        ("text.stl", text_stl().into()),
        ("LOUD.STL", text_stl().to_uppercase().replace('\n', "\r\n").into()),
        ("binary.stl", binary_stl()),
    ]
}

fn mesh(folder: &Folder, name: &str) -> (Arc<Mesh>, String) {
    let loaded = folder.load(name).unwrap_or_else(|error| panic!("{error}"));
    let Shape::Mesh { mesh, .. } = &loaded.scene.objects[0].shape else { panic!("{name} is no mesh") };
    (mesh.clone(), loaded.warnings.concat())
}

fn faces(mesh: &Mesh) -> Vec<[[f32; 3]; 3]> {
    mesh.triangles.iter().map(|triangle| triangle.map(|vertex| mesh.positions[vertex as usize])).collect()
}

#[test]
fn one_cube_in_every_form_is_the_same_cube() {
    let folder = Folder::new();
    let mut pictures = Vec::new();
    for (name, bytes) in cubes() {
        assert_eq!(faces(&mesh(folder.write(name, bytes), name).0), triangles().collect::<Vec<_>>(), "{name}");
        pictures.push(folder.render(&format!("objects = [{{ type = \"mesh\", file = \"{name}\" }}]"), 8, 4));
    }
    assert!(pictures.iter().all(|picture| *picture == pictures[0]));
}

#[test]
fn broken_files_are_refused_with_their_name_and_the_cause() {
    let mut lying_stl = binary_stl();
    lying_stl[80..84].fill(0xff);
    let cases: [(&str, Vec<u8>, &[&str]); 21] = [
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\n\nf 1 2 9\n".into(), &["line 5", "vertex 9", "only 3"]),
        ("a.obj", "v 0 0 0\nf 1 -2 1\n".into(), &["line 2", "no vertex -2"]),
        ("a.obj", "v 0 0 0\nvt 0 0\nf 1/4 1 1\n".into(), &["line 3", "texture coordinate 4"]),
        ("a.obj", "v 0.5 1,500 0\n".into(), &["line 1", "`1,500` may mark thousands"]),
        ("a.obj", "v 0 nan 0\n".into(), &["line 1", "NaN"]),
        ("a.obj", "v 0 0 0\nv 1 0 0\nf 1 2".into(), &["line 3", "cut off"]),
        ("a.obj", "v 0 0 0\nv 1 0 0\np 1\nl 1 2\n".into(), &["no surface", "1 point and 1 line"]),
        ("a.obj", "v 0 0 0\nv 1 0 0\nf 1 2 2\n".into(), &["no surface"]),
        ("a.obj", Vec::new(), &["no surface"]),
        ("a.ply", text_ply().replace("vertex 8", "vertex 4000000000").into(), &["promises 4000000000"]),
        ("a.ply", text_ply().replace("4 0 4 6 2", "4 0 4 6 8").into(), &["face 1 of 6", "vertex 8"]),
        (
            "a.ply",
            text_ply().replace("face 6", "face 0").split("4 0 4").next().unwrap().into(),
            &["no surface", "8 points"],
        ),
        ("a.ply", text_ply().replace("float y", "real y").into(), &["line 6", "`real`"]),
        ("a.ply", binary_ply(false)[..350].into(), &["cut off"]),
        ("a.ply.gz", gzip(&binary_ply(false))[..100].into(), &["gzip", "cut off"]),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nv 1 1 0.".into(), &["line 5", "cut off"]),
        ("a.ply", text_ply().replace("face 6", "face 5").into(), &["more data"]),
        ("a.ply", [binary_ply(false), vec![3; 13]].concat(), &["more data"]),
        ("a.stl", [binary_stl(), vec![1; 50]].concat(), &["promises 12", "holds 13"]),
        ("a.stl", lying_stl, &["promises 4294967295", "holds 12"]),
        ("a.stl", text_stl().replace("endsolid", "").into(), &["cut off"]),
    ];
    let folder = Folder::new();
    for (name, bytes, parts) in cases {
        assert_says(&folder.write(name, bytes).load(name).unwrap_err(), &[&[name], parts].concat());
    }
    folder.write("scene.toml", "[[objects]]\ntype = \"mesh\"\nfile = \"gone.ply\"");
    assert_says(&folder.run("render scene.toml", 1), &["gone.ply", "scene.toml:3"]);
}

#[test]
fn no_damage_to_a_file_causes_a_panic() {
    let folder = Folder::new();
    let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(0);
    let mut outcomes = [0; 2];
    for (name, bytes) in cubes() {
        for _ in 0..40 {
            let mut bytes = bytes.clone();
            let at = random.random_range(0..bytes.len());
            match random.random_range(0..3) {
                0 => bytes.truncate(at),
                1 => bytes[at] = random.random(),
                _ => drop(bytes.splice(at..at, *b"9999999999")),
            }
            let loaded = folder.write(name, bytes).load(name);
            let is_rendered = loaded.is_ok_and(|loaded| burnish_core::World::new(&loaded.scene).is_ok());
            outcomes[usize::from(is_rendered)] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 50), "{outcomes:?}");
}

#[test]
fn concave_polygons_keep_their_area_and_their_front() {
    let comb = [(0, 0), (5, 0), (5, 3), (4, 3), (4, 1), (3, 1), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)];
    let dart = [(0, 0), (2, 1), (4, 0), (2, 4)];
    let folder = Folder::new();
    for (outline, area) in [(&comb[..], 11.0), (&dart[..], 6.0)] {
        for (start, u, v) in (0..outline.len())
            .flat_map(|start| [(start, DVec3::X, DVec3::Y), (start, DVec3::Z, DVec3::new(0.6, 0.8, 0.0))])
        {
            let points = outline
                .iter()
                .cycle()
                .skip(start)
                .take(outline.len())
                .map(|&(a, b)| u * f64::from(a) + v * f64::from(b));
            let vertices: String = points.map(|point| format!("v {}\n", words(&point.to_array()))).collect();
            folder.write("a.obj", format!("{vertices}f {}", words(&(1..=outline.len()).collect::<Vec<_>>())));
            let area_of = |face: &[[f32; 3]; 3]| {
                let [a, b, c] = face.map(|corner| glam::Vec3::from(corner).as_dvec3());
                (b - a).cross(c - a).dot(u.cross(v)) / 2.0
            };
            let areas: Vec<f64> = faces(&mesh(&folder, "a.obj").0).iter().map(area_of).collect();
            assert!(areas.iter().all(|&area| area >= 0.0));
            assert_near(areas.iter().sum(), area, 1e-6);
        }
    }
}

#[test]
fn points_and_lines_are_skipped_and_counted() {
    let folder = Folder::new();
    folder.write("a.obj", obj(|at| (at + 1).to_string()) + "p 1 2 3\nl 1 2 3\nl 4 5\n");
    assert_says(&folder.run("render a.obj --size 4x4", 0), &["a.obj: skipped 3 points and 2 lines"]);
}

#[test]
fn a_model_far_from_the_origin_keeps_its_shape() {
    let folder = Folder::new();
    let (mesh, _) =
        mesh(folder.write("a.obj", "v 5000000.001 0 0\nv 5000000.003 0 0\nv 5000000.001 0.002 0\nf 1 2 3"), "a.obj");
    assert_near((mesh.positions[1][0] - mesh.positions[0][0]).into(), 0.002, 1e-5);
}

fn seen(folder: &Folder, keys: &str) -> Picture {
    folder.render(&format!("{FURNACE}{FLAT_VIEW}objects = [{{ type = \"mesh\", {keys} }}]"), 2, 64)
}

#[test]
fn a_files_own_materials_and_colours_show_unless_the_scene_names_one() {
    let folder = Folder::new();
    folder.write("Maps/placeholder", "");
    RgbImage::from_fn(1, 2, |_, y| Rgb([255, 0, 255 * y as u8])).save(folder.path("Maps/Blé noir.png")).unwrap();
    folder.write("My Paints.mtl", "newmtl left side\r\nKd 0.5\r\nmap_Kd -clamp on -s 1 2 1 -o 0 -0.5 .\\maps\\BLÉ NOIR.PNG\r\nNEWMTL right\r\nKd 0 0 0\r\nKe 0 3 0\r\nd 0.5");
    let halves = "v -1 -1 0\nv 0 -1 0\nv 0 1 0\nv -1 1 0\nv 1 -1 0\nv 1 1 0\nvt 0 0\nvt 0 1\nusemtl left side\nf 1/1 2/1 3/2 4/2\nusemtl right\nf 2 5 6 3";
    folder.write("a.obj", format!("mtllib my paints.mtl\n{halves}"));
    let own = seen(&folder, "file = \"a.obj\"");
    assert_color(own.at(0, 0), [0.5, 0.0, 0.031], 0.005);
    assert_color(own.at(0, 1), [0.5, 0.0, 0.469], 0.005);
    assert_color(own.at(1, 0), [0.5, 2.0, 0.5], 1e-5);

    std::fs::remove_dir_all(folder.path("Maps")).unwrap();
    assert_says(&folder.load("a.obj").unwrap_err(), &["My Paints.mtl, line 3", "NOIR.PNG"]);
    seen(&folder, "file = \"a.obj\", material = { type = \"diffuse\", color = 0.25 }").assert_all(0.25, 1e-6);

    let ply = |vertex: &str, face: &str, body: &str| {
        let head = "ply\nformat ascii 1.0\ncomment TextureFile red.png\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z";
        format!("{head}\n{vertex}element face 1\nproperty list uchar int vertex_indices\n{face}end_header\n{body}")
    };
    let colors = "property uchar red\nproperty uchar green\nproperty uchar blue\n";
    RgbImage::from_pixel(1, 1, Rgb([255, 128, 0])).save(folder.path("red.png")).unwrap();
    folder.write("vertex.ply", ply(colors, "", "-9 -9 0 255 128 0\n9 -9 0 255 128 0\n0 9 0 255 128 0\n3 0 1 2"));
    folder.write("face.ply", ply("", colors, "-9 -9 0\n9 -9 0\n0 9 0\n3 0 1 2 255 128 0"));
    folder.write(
        "texture.ply",
        ply("", "property list uchar float texcoord\n", "-9 -9 0\n9 -9 0\n0 9 0\n3 0 1 2 6 0 0 1 0 0 1"),
    );
    folder.write("vertex.obj", "v -9 -9 0 1 0.50196 0\nv 9 -9 0 1 0.50196 0\nv 0 9 0 1 0.50196 0\nf 1 2 3");
    for file in ["vertex.ply", "face.ply", "texture.ply", "vertex.obj"] {
        assert_color(seen(&folder, &format!("file = \"{file}\"")).at(0, 0), [1.0, 0.215_86, 0.0], 1e-4);
    }
}

#[test]
fn mtl_habits_become_the_materials_that_were_meant() {
    let folder = Folder::new();
    RgbImage::from_pixel(1, 1, Rgb([128, 128, 255])).save(folder.path("blue.png")).unwrap();
    RgbImage::from_pixel(1, 1, Rgb([128; 3])).save(folder.path("grey.png")).unwrap();
    folder.write("a.obj", "mtllib a.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3");
    let material =
        |text: &str| mesh(folder.write("a.mtl", format!("newmtl a\n{text}")), "a.obj").0.materials[0].clone();
    assert!(matches!(material("illum 7\nNi 1.5\nd 0.1").finish, Finish::Glass { .. }));
    assert!(matches!(material("illum 4\nNi 1\nTf 1 1 1").finish, Finish::Diffuse { .. }));
    assert!(
        matches!(&material("illum 5\nKd 0\nKs 0.9\nNs 1000").finish, Finish::Principled(own) if own.metallic.is(1.0) && own.roughness.is(0.0))
    );
    assert!(
        matches!(&material("Pr 0.25\nPm 1").finish, Finish::Principled(own) if own.metallic.is(1.0) && own.roughness.is(0.25))
    );
    assert!(
        matches!(&material("Pr 0\nTf 1 1 1").finish, Finish::Principled(own) if own.transmission.is(1.0) && !own.thin)
    );
    let blender = mesh(
        folder.write("a.mtl", "# Blender 4.2 MTL File\nnewmtl a\nNs 250\nKa 0.25\nKd 0.75\nKs 0.5\nNi 1.5\nillum 6"),
        "a.obj",
    )
    .0;
    assert!(
        matches!(&blender.materials[0].finish, Finish::Principled(own) if own.metallic.is(0.25) && own.roughness.is(0.5) && own.color.is(0.75))
    );
    assert!(material("Tr 1").opacity.is(1.0) && material("Tr 0.25").opacity.is(0.75));
    assert!(
        material("map_Bump -bm 2 blue.png").normal.is_some()
            && material("bump C:\\Users\\a\\grey.png").bump.texture.is_some()
    );
}
