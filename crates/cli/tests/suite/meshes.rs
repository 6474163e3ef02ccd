//! How meshes and their instances are shaded.

use std::f64::consts::PI;

use glam::DVec3;

use crate::support::*;

fn smooth_ball(folder: &Folder, surroundings: &str, material: &str, samples: u64) -> Picture {
    let mesh = format!("{{ type = \"mesh\", file = \"ball.obj\", smooth = true, material = {{ {material} }} }}");
    folder.write("ball.obj", icosphere(1)).render(&[surroundings, FLAT_VIEW, &objects(&[mesh])].concat(), 48, samples)
}

#[test]
fn a_coarse_smooth_ball_under_a_sun_has_no_steps() {
    let folder = Folder::new();
    let normals = smooth_ball(&folder, "render = { shade = \"normal\" }\n", "type = \"diffuse\"", 16);
    for sun in [DVec3::new(1.0, 0.3, 0.1).normalize(), DVec3::new(-0.5, 0.8, -0.3).normalize()] {
        let lights = format!("{NIGHT}lights = [{{ type = \"sun\", direction = {}, irradiance = {PI} }}]\n", -sun);
        let picture = smooth_ball(&folder, &lights, "type = \"diffuse\", color = 1", 16);
        for ((x, y, pixel), normal) in
            picture.places().zip(&normals.pixels).filter(|((x, y, _), _)| x * x + y * y < 0.8)
        {
            let normal = normal * 2.0 - 1.0;
            assert!(normal.distance(DVec3::new(x, y, (1.0 - x * x - y * y).sqrt())) < 0.15);
            assert_color(pixel, [normal.dot(sun).max(0.0); 3], 0.012);
        }
    }
}

#[test]
fn shading_normals_lose_no_light_up_to_the_edge() {
    let folder = Folder::new();
    for material in ["type = \"metal\", color = 1", "type = \"diffuse\", color = 1", "type = \"glass\""] {
        smooth_ball(&folder, FURNACE, material, 16).assert_all(1.0, 1e-4);
    }
    for material in ["type = \"conductor\", color = 1", "type = \"principled\", roughness = 0.2"] {
        smooth_ball(&folder, FURNACE, material, 256).assert_all(1.0, 0.04);
    }
}

/// A glowing and a glass copy of a lopsided mesh, over a floor.
fn lopsided(folder: &Folder, files: [&str; 2], mirror: f64) -> Picture {
    let object = |file: &str, x: f64, material: &str| {
        let matrix = [
            [mirror * 0.4, mirror * 0.2, 0.0, mirror * x],
            [0.0, 0.5, 0.0, 0.6],
            [0.1, 0.0, 0.3, 0.0],
            [0.0, 0.0, 0.0, 1.0],
        ];
        format!(
            "{{ type = \"mesh\", file = \"{file}\", smooth = true, matrix = {matrix:?}, material = {{ {material} }} }}"
        )
    };
    let all = [object(files[0], -0.7, "type = \"light\""), object(files[1], 0.5, "type = \"glass\""), FLOOR.into()];
    let camera = format!(
        "camera = {{ from = [{}, 1, 3], at = [0, 0.4, 0], fov = 45 }}\nenvironment = {{ bottom = 0, top = 0.3 }}\n",
        mirror * 0.5
    );
    folder.render(&(camera + &objects(&all)), 8, 4096)
}

#[test]
fn mirroring_the_scene_mirrors_the_picture_and_instances_look_like_copies() {
    let folder = Folder::new();
    folder.write("a.obj", icosphere(4)).write("b.obj", icosphere(4));
    let truth = lopsided(&folder, ["a.obj", "b.obj"], 1.0);
    lopsided(&folder, ["a.obj", "a.obj"], 1.0).assert_like(&truth, 0.04);
    for files in [["a.obj", "b.obj"], ["a.obj", "./a.obj"]] {
        let mut mirrored = lopsided(&folder, files, -1.0);
        mirrored.pixels.chunks_mut(8).for_each(<[_]>::reverse);
        mirrored.assert_like(&truth, 0.04);
    }
}

#[test]
fn instances_share_their_memory() {
    let folder = Folder::new();
    folder.write("ball.obj", icosphere(4));
    let bytes = |copies: usize| {
        let balls: Vec<_> = (0..copies)
            .map(|x| {
                format!("{{ type = \"mesh\", file = \"ball.obj\", translate = [{x}, 0, 0], material = \"lamp\" }}")
            })
            .collect();
        let world =
            burnish_core::World::new(&folder.scene(&(objects(&balls) + "materials.lamp.type = \"light\""))).unwrap();
        assert_eq!(
            (world.summary().triangles, world.summary().local_lights),
            (5120 * copies as u64, 5120 * copies as u64)
        );
        world.summary().memory.iter().map(|(_, bytes)| bytes).sum::<usize>()
    };
    assert!(bytes(1002) - bytes(2) < 1000 * 500);
}

#[test]
fn faces_without_area_and_normals_without_length_change_nothing() {
    let folder = Folder::new();
    let square = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nv 0 0 0\n";
    folder.write("clean.obj", format!("{square}f 1 2 3 4\n"));
    folder.write(
        "messy.obj",
        format!("{square}vn 0 0 0\nvn nan nan nan\nf 1 5 3\nf 2 2 4\nf 1//1 2//2 3//1 4//1\nf 1 1 1 1 1\nf 1 5 3 5\n"),
    );
    for (material, smooth) in
        [("type = \"light\"", false), ("type = \"conductor\", emission = 1", true), ("type = \"glass\"", true)]
    {
        let picture = |file: &str| {
            let mesh =
                format!("{{ type = \"mesh\", file = \"{file}\", smooth = {smooth}, material = {{ {material} }} }}");
            folder.render(
                &["camera = { from = [1, 1, 3], at = [0, 0, 0] }\n", &objects(&[&mesh, FLOOR])].concat(),
                8,
                16,
            )
        };
        assert_eq!(picture("messy.obj"), picture("clean.obj"), "{material}");
    }
}

#[test]
fn smooth_chooses_between_the_files_normals_made_ones_and_none() {
    let folder = Folder::new();
    // A large face towards +Z, and one of a third of its area that hangs from its top edge and faces +Y.
    let fold = "v -9 0.01 0\nv 0 -9 0\nv 9 0.01 0\nv 0 0.01 -3.0033\nvn 0.6 0 0.8\n";
    folder
        .write("bare.obj", format!("{fold}f 1 2 3\nf 1 3 4"))
        .write("given.obj", format!("{fold}f 1//1 2//1 3//1\nf 1 3 4"));
    let normal = |keys: &str| {
        let view = "render = { shade = \"normal\" }\ncamera = { from = [0, 0, 5], at = [0, 0, 0], fov = 0.01 }\n";
        folder.render(&format!("{view}objects = [{{ type = \"mesh\", {keys} }}]"), 1, 4).at(0, 0) * 2.0 - 1.0
    };
    assert_color(normal("file = \"bare.obj\""), [0.0, 0.0, 1.0], 1e-6);
    assert_color(normal("file = \"bare.obj\", smooth = true"), DVec3::new(0.0, 1.0, 3.0).normalize().into(), 1e-3);
    assert_color(normal("file = \"given.obj\""), [0.6, 0.0, 0.8], 1e-6);
    assert_color(normal("file = \"given.obj\", smooth = true"), [0.6, 0.0, 0.8], 1e-6);
    assert_color(normal("file = \"given.obj\", smooth = false"), [0.0, 0.0, 1.0], 1e-6);
    assert_color(
        normal("file = \"given.obj\", scale = [-2, 1, 1]"),
        DVec3::new(-0.3, 0.0, 0.8).normalize().into(),
        1e-6,
    );
}

#[test]
fn a_model_alone_is_lit_neutrally_unless_it_has_real_lamps() {
    let folder = Folder::new();
    folder.write("glow.mtl", "newmtl glow\nKe 20 20 20\n");
    let lamp = |y: f64| {
        format!("mtllib glow.mtl\nusemtl glow\nv -.2 {y} -.2\nv .2 {y} -.2\nv .2 {y} .2\nv -.2 {y} .2\nf -4 -3 -2 -1\n")
    };
    folder.write("detail.obj", icosphere(1) + &lamp(-1.01));
    let detail = Picture::of(folder.load("detail.obj").unwrap().scene, 16, 16);
    assert!(detail.pixels.iter().all(|pixel| pixel.x == pixel.y && pixel.y == pixel.z && pixel.x > 0.03));

    // A room that is open towards -X.
    let corners: String =
        (0..8).map(|at| format!("v {} {} {}\n", (at & 1) * 2 - 1, (at & 2) - 1, (at & 4) / 2 - 1)).collect();
    let walls = corners + "f 1 5 6 2\nf 3 4 8 7\nf 1 2 4 3\nf 5 7 8 6\nf 2 6 8 4\n";
    folder.write("room.obj", walls.clone() + &lamp(0.99));
    let room = Picture::of(folder.load("room.obj").unwrap().scene, 32, 16);
    assert!(room.at(0, 0).x == 0.0 && room.at(16, 16).x > 0.05);

    folder.write("closed.obj", walls + "f 1 3 7 5\n" + &lamp(0.99));
    assert!(Picture::of(folder.load("closed.obj").unwrap().scene, 5, 16).at(2, 2).x > 0.05);
}

#[test]
fn a_sheet_alone_shows_neither_its_edge_nor_the_back_of_its_glow() {
    let folder = Folder::new();
    let middle = |obj: &str| {
        let mut scene = folder.write("a.obj", obj).load("a.obj").unwrap().scene;
        scene.settings.transparent = true;
        Picture::of(scene, 5, 64).at(2, 2).x
    };
    assert!(middle("v -0.42 -1 -1\nv 0.42 -1 1\nv 0.42 1 1\nv -0.42 1 -1\nf 1 2 3 4") > 0.1);
    folder.write("a.mtl", "newmtl glow\nKd 0\nKe 3");
    assert_near(middle("mtllib a.mtl\nusemtl glow\nv -1 -1 0\nv -1 1 0\nv 1 1 0\nv 1 -1 0\nf 1 2 3 4"), 3.0, 1e-4);
}

#[test]
fn shadows_stay_in_place_on_slivers_and_along_the_seam_of_a_vast_floor() {
    let folder = Folder::new();
    let strip = |z: f64| format!("v -1 0 {0}\nv 99 0 {0}\nv 99 0 {z}\nv -1 0 {z}\nf -4 -3 -2 -1\n", z + 0.01);
    folder.write("strips.obj", (-100..100).map(|step| strip(f64::from(step) / 100.0)).collect::<String>());
    folder.write("vast.obj", "v -1e6 0 1e6\nv 1e6 0 1e6\nv 1e6 0 -1e6\nv -1e6 0 -1e6\nf 1 2 3 4");
    let picture = |floor: &str| {
        let view = "camera = { from = [0, 0.5, 0], at = [0, 0, 0] }\nlights = [{ type = \"sun\", angle = 0 }]\n";
        folder.render(
            &[view, NIGHT, &objects(&[floor, &ball([0.0, 1.0, 0.0], 0.3, "type = \"diffuse\", color = 0")])].concat(),
            32,
            64,
        )
    };
    for file in ["strips.obj", "vast.obj"] {
        let got = picture(&format!("{{ type = \"mesh\", file = \"{file}\" }}"));
        let want = picture(FLOOR);
        assert!(got.pixels.iter().zip(&want.pixels).all(|(got, want)| got.abs_diff_eq(*want, 0.02)), "{file}");
    }
}

#[test]
fn instances_that_coincide_each_dim_the_light() {
    let folder = Folder::new();
    let globe = "{ type = \"mesh\", file = \"ball.obj\", scale = 3, material = { type = \"diffuse\", color = 0, opacity = 0.25 } }";
    let picture =
        folder.write("ball.obj", icosphere(4)).render(&[FURNACE, FLAT_VIEW, &objects(&[globe; 2])].concat(), 4, 4096);
    assert_near(picture.mean(), libm::pow(0.75, 4.0), 0.02);
}
