//! What exporters put into OBJ, MTL, PLY and STL files beyond the formats' plain forms, and what they mean by it.

use burnish_core::scene::{Finish, Material, Shape};
use burnish_formats::LoadOptions;
use glam::DVec3;
use image::{Rgba, RgbaImage};

use crate::support::*;

/// It fills [`FLAT_VIEW`].
const CORNERS: &str = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\n";
const FACE: &str = "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nusemtl paint\nf 1/1 2/2 3/3 4/4\n";
/// 255, 128 and 0 in sRGB.
const ORANGE: [f64; 3] = [1.0, 0.215_86, 0.0];

fn card(paint: &str) -> Folder {
    let folder = Folder::new();
    folder.write("card.obj", format!("mtllib card.mtl\n{CORNERS}{FACE}"));
    folder.write("card.mtl", format!("newmtl paint\n{paint}\n"));
    folder
}

/// A row of pixels.
fn save(folder: &Folder, name: &str, pixels: &[[u8; 4]]) {
    RgbaImage::from_fn(pixels.len() as u32, 1, |x, _| Rgba(pixels[x as usize])).save(folder.path(name)).unwrap();
}

/// Under a sky of 1, a matte card shows its albedo, and a hole shows 1.
fn seen(folder: &Folder, file: &str) -> Picture {
    folder.render(&format!("{FURNACE}{FLAT_VIEW}objects = [{{ type = \"mesh\", file = \"{file}\" }}]"), 2, 16)
}

fn first_material(folder: &Folder, file: &str) -> Material {
    let scene = folder.load(file).unwrap().scene;
    let Shape::Mesh { mesh, .. } = &scene.objects[0].shape else { panic!("{file} is no mesh") };
    Material::clone(&mesh.materials[0])
}

#[test]
fn cut_outs_come_from_a_mask_or_from_the_colour_maps_alpha() {
    for (paint, pixel, want) in [
        ("map_Kd a.png", [255, 128, 0, 0], [1.0; 3]),
        ("map_Kd a.png", [255, 128, 0, 255], ORANGE),
        ("map_Kd a.png\nmap_d a.png", [0, 0, 0, 255], [0.0; 3]),
        ("Kd 0\nmap_d a.png", [0, 0, 0, 255], [1.0; 3]),
        ("Kd 0\nmap_d a.png", [255, 255, 255, 255], [0.0; 3]),
        ("Kd 0\nmap_d a.png", [255, 255, 255, 0], [1.0; 3]),
        ("Kd 0\nmap_d -imfchan m a.png", [0, 0, 0, 255], [0.0; 3]),
    ] {
        let folder = card(paint);
        save(&folder, "a.png", &[pixel]);
        let got = seen(&folder, "card.obj").at(0, 0);
        assert!(got.abs_diff_eq(want.into(), 1e-4), "{paint:?} with {pixel:?} gives {got}");
    }
}

#[test]
fn a_maps_options_count_before_and_after_a_name_with_spaces() {
    let [black, orange] = [[0, 0, 0, 255], [255, 128, 0, 255]];
    for line in [
        "-s 0.01 1 1 -o 0.75 0 0 my map - 2.png",
        "my map - 2.png -s 0.01 1 1 -o 0.75 0 0",
        "-S 0,01 \"my map - 2.png\" -blendu on -o 0,75",
    ] {
        let folder = card(&format!("map_Kd {line}"));
        save(&folder, "my map - 2.png", &[black, black, orange, orange]);
        assert_color(seen(&folder, "card.obj").at(0, 0), ORANGE, 1e-4);
    }
}

#[test]
fn blenders_maps_of_roughness_and_metal_mean_the_same_with_and_without_its_pbr_extension() {
    let folder = card("");
    save(&folder, "rough.png", &[[40, 40, 40, 255]]);
    save(&folder, "metal.png", &[[255; 4]]);
    let material = |maps: &str| {
        folder.write("card.mtl", format!("# Blender 4.2 MTL File\nnewmtl paint\nKd 1 0.7 0.3\nKs 0.5\nNi 1.5\n{maps}"));
        first_material(&folder, "card.obj")
    };
    let plain = material("illum 3\nmap_Ns rough.png\nmap_refl metal.png");
    assert!(matches!(&plain.finish, Finish::Principled(own) if own.roughness.texture.is_some()));
    assert_eq!(plain, material("illum 2\nmap_Pr rough.png\nmap_Pm metal.png"));
}

#[test]
fn libraries_and_materials_are_found_however_they_are_spelt() {
    let folder = Folder::new();
    folder.write("old paint.mtl", "newmtl other\nKd 1").write("new paint.mtl", "newmtl Écru_Paint\nKd 0.25");
    let face = FACE.replace("paint", "écru paint");
    for libraries in [
        "mtllib old paint.mtl new paint.mtl",
        "mtllib \"old paint.mtl\" \"new paint.mtl\"",
        "mtllib new paint.mtl\nmtllib old paint.mtl\nmtllib ./NEW PAINT.MTL",
    ] {
        folder.write("card.obj", format!("{libraries}\n{CORNERS}{face}"));
        seen(&folder, "card.obj").assert_all(0.25, 1e-5);
        assert_eq!(folder.load("card.obj").unwrap().warnings, [""; 0]);
    }
    folder.write("new paint.obj", format!("mtllib untitled.mtl\n{CORNERS}{face}"));
    seen(&folder, "new paint.obj").assert_all(0.25, 1e-5);
}

#[test]
fn decimal_commas_and_indices_into_absent_lists_change_nothing() {
    let folder = card("Kd 0,25 0,25 0,25");
    let corners = CORNERS.replace('1', "1,500000");
    for face in ["f 1 2 3 4", "f 1/1/1 2/2/1 3/3/1 4/4/1", "f 1/0/0 2/0/0 3/0/0 4/0/0", "f 1/-1 2/-1 3/-1 4/-1"] {
        folder.write("card.obj", format!("mtllib card.mtl\n{corners}usemtl paint\n{face}\n"));
        seen(&folder, "card.obj").assert_all(0.25, 1e-5);
    }
}

#[test]
fn faces_share_normals_only_within_a_smoothing_group() {
    let folder = Folder::new();
    // The halves of a roof, whose ridge is the y axis.
    let roof = "v 0 -9 0\nv 0 9 0\nv 9 0 -9\nv -9 0 -9\n";
    let normal = |first: &str, second: &str| {
        folder.write("roof.obj", format!("{roof}s {first}\nf 1 3 2\ns {second}\nf 1 2 4\n"));
        let view =
            "render = { shade = \"normal\" }\ncamera = { from = [0.001, 0, 5], at = [0.001, 0, 0], fov = 0.001 }\n";
        folder.render(&format!("{view}objects = [{{ type = \"mesh\", file = \"roof.obj\" }}]"), 1, 4).at(0, 0) * 2.0
            - 1.0
    };
    for (first, second) in [("1", "1"), ("on", "on")] {
        assert_color(normal(first, second), [0.0, 0.0, 1.0], 1e-3);
    }
    for (first, second) in [("1", "2"), ("off", "off"), ("0", "0"), ("1", "off")] {
        assert_color(normal(first, second), DVec3::new(1.0, 0.0, 1.0).normalize().into(), 1e-3);
    }
}

#[test]
fn colours_are_read_on_the_scale_that_they_were_written_on() {
    let folder = Folder::new();
    let ply = |kind: &str, color: &str| {
        let properties = |kind: &str, names: [&str; 3]| names.map(|name| format!("property {kind} {name}\n")).concat();
        format!(
            "ply\nformat ascii 1.0\nelement vertex 3\n{}{}element face 1\nproperty list uchar int vertex_indices\n\
             end_header\n-9 -9 0 {color}\n9 -9 0 {color}\n0 9 0 {color}\n3 0 1 2\n",
            properties("float", ["x", "y", "z"]),
            properties(kind, ["red", "green", "blue"]),
        )
    };
    for (name, text) in [
        ("a.ply", ply("float", "255 128 0")),
        ("a.ply", ply("float", "1 0,50196 0")),
        ("a.ply", ply("ushort", "65535 32896 0")),
        ("a.ply", ply("int", "255 128 0")),
        ("a.obj", format!("{}f 1 2 3 4", CORNERS.replace('\n', " 255 128 0\n"))),
        ("a.obj", format!("{CORNERS}#MRGB ffff8000ffff8000ffff8000\n#MRGB 00ff8000\nf 1 2 3 4")),
    ] {
        assert_color(seen(folder.write(name, text), name).at(0, 0), ORANGE, 1e-4);
    }
}

#[test]
fn faces_without_vertex_colours_keep_their_materials_colour() {
    let folder = card("Kd 0.25");
    let left = "v -9 0 0 1 0.50196 0\nv 0 -9 0 1 0.50196 0\nv 0 9 0 1 0.50196 0\n";
    folder.write(
        "card.obj",
        format!("mtllib card.mtl\nusemtl paint\n{left}v 9 0 0\nv 0 9 0\nv 0 -9 0\nf 1 2 3\nf 4 5 6"),
    );
    let picture = seen(&folder, "card.obj");
    assert_color(picture.at(0, 0), ORANGE, 1e-4);
    assert_color(picture.at(1, 0), [0.25; 3], 1e-4);
}

fn stl(header: &[u8], attribute: u16) -> Vec<u8> {
    let numbers = [0.0, 0.0, 1.0, -9.0, -9.0, 0.0, 9.0, -9.0, 0.0, 0.0, 9.0, 0.0].map(f32::to_le_bytes);
    let padding = vec![b' '; 80 - header.len()];
    [header, &padding, &1u32.to_le_bytes(), numbers.as_flattened(), &attribute.to_le_bytes()].concat()
}

#[test]
fn stl_colours_follow_the_program_that_wrote_them() {
    const MAGICS: &[u8] = b"COLOR=\xff\x80\x00\xff";
    let folder = Folder::new();
    for (header, attribute, want) in [
        (MAGICS, 0x001f, [1.0, 0.0, 0.0]),
        (MAGICS, 0x801f, ORANGE),
        (MAGICS, 0, ORANGE),
        (b"VisCAM", 0x801f, [0.0, 0.0, 1.0]),
        (b"any other", 0x2020, [0.5; 3]),
    ] {
        assert_color(seen(folder.write("a.stl", stl(header, attribute)), "a.stl").at(0, 0), want, 1e-4);
    }
}

#[test]
fn an_stl_alone_stands_with_z_up() {
    let folder = Folder::new();
    let corners = "vertex 0 0 0\nvertex 1 0 0\nvertex 0 2 5";
    folder.write("a.stl", format!("solid\nfacet\nouter loop\n{corners}\nendloop\nendfacet\nendsolid"));
    let far_corner = |scene| burnish_core::World::new(&scene).unwrap().summary().bounds.unwrap().center() * 2.0;
    assert_eq!(far_corner(folder.load("a.stl").unwrap().scene), DVec3::new(1.0, 5.0, -2.0));
    assert_eq!(
        far_corner(folder.scene("objects = [{ type = \"mesh\", file = \"a.stl\" }]")),
        DVec3::new(1.0, 2.0, 5.0)
    );
}

#[test]
fn what_is_missing_gets_a_stand_in_and_a_warning() {
    let folder = card("Kd 0.25\nmap_Kd gone.png");
    assert_says(&folder.load("card.obj").unwrap_err(), &["gone.png", "card.mtl, line 3", "--approximate"]);
    let options = LoadOptions { approximate: true, ..LoadOptions::default() };
    let loaded = burnish_cli::load_with(&folder.path("card.obj"), options).unwrap();
    assert_says(&loaded.warnings.concat(), &["gone.png", "stand-in"]);
    assert_eq!(loaded.scene, card("Kd 0.25").load("card.obj").unwrap().scene);

    std::fs::remove_file(folder.path("card.mtl")).unwrap();
    assert_says(&folder.load("card.obj").unwrap().warnings.concat(), &["card.mtl is missing"]);
}

#[test]
fn no_output_replaces_a_file_that_a_mesh_names_but_does_not_show() {
    let refused = |folder: &Folder, scene: &str| {
        save(folder, "card.png", &[[9; 4]]);
        let before = folder.read("card.png");
        let output = folder.command(&format!("render {scene} --size 2x2 --samples 1 -o card.png")).output().unwrap();
        assert!(!output.status.success() && folder.read("card.png") == before, "{scene}");
        assert_says(&String::from_utf8_lossy(&output.stderr), &["card.png"]);
    };
    for paint in ["map_Ka card.png", "disp -mm 0 1 CARD.PNG", "refl -type sphere card.png", "newmtl b\nmap_Kd card.png"]
    {
        refused(&card(paint), "card.obj");
    }
    let folder = card("map_Kd card.png");
    folder.write("a.toml", "objects = [{ type = \"mesh\", file = \"card.obj\", material = { type = \"glass\" } }]");
    refused(&folder, "a.toml");
    folder.write(
        "a.ply",
        "ply\nformat ascii 1.0\ncomment TextureFile card.png\nelement vertex 3\nproperty float x\nproperty float y\n\
         property float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2",
    );
    refused(&folder, "a.ply");
}
