//! Long lists are parsed in pieces, which must not show.

use burnish_core::scene::{Light, Material, Shape};

use crate::support::*;

const COUNT: usize = 3000;

/// Spheres and lamps whose x is their number, in three ways to write them.
fn texts() -> [String; 3] {
    let each = |item: fn(usize) -> String| (0..COUNT).map(item).collect::<String>();
    let material = "[materials.\"]],\\n[[objects]]\"]\ntype = \"light\"\n";
    let inline = format!(
        "\u{feff}objects = [ # ],\r\n{}]\r\nlights = [{}]\r\n{material}",
        each(|x| format!(
            "{{ type = 'sphere', center = [{x}, 0, 0], radius = 1, material = \"\"\"]],\n[[objects]]\"\"\" }},\r\n"
        )),
        each(|x| format!("{{ type = 'point', position = [{x}, 0, 0] }},\n")),
    );
    let sphere = |x| format!("  [[objects]]\ntype = 'sphere'\ncenter = [\n{x}, 0, 0]\nradius = 1\n");
    let lamp = |x| format!("[[lights]]\ntype = 'point'\nposition = [{x}, 0, 0]\n");
    let glow = "[objects.material]\ntype = 'light'\n";
    let headers = (0..COUNT).map(|x| sphere(x) + glow).chain((0..COUNT).map(lamp)).collect();
    // A table may add to the last object after others have come between.
    let between = |x: usize| if x % 1000 == 999 { (x - 999..=x).map(lamp).collect() } else { String::new() };
    let mixed = (0..COUNT).map(|x| {
        sphere(x).replace("[[objects]]", if x == 1500 { "[[ 'objects' ]]" } else { "[[objects]]" }) + &between(x) + glow
    });
    [inline, headers, mixed.collect()]
}

#[test]
fn every_item_comes_once_and_in_order() {
    for text in texts() {
        let scene = Folder::new().scene(&text);
        let spheres = scene
            .objects
            .iter()
            .map(|object| if let Shape::Sphere { center, .. } = object.shape { center.x } else { -1.0 });
        let lamps = scene.lights.iter().map(|light| if let Light::Lamp(lamp) = light { lamp.position.x } else { -1.0 });
        assert!(spheres.eq((0..COUNT).map(|x| x as f64)) && lamps.eq((0..COUNT).map(|x| x as f64)));
        assert!(scene.objects.iter().all(|object| object.material.as_deref() == Some(&Material::light(1.0))));
    }
}

#[test]
fn the_first_fault_shows_its_own_line() {
    for (text, fault) in texts().iter().flat_map(|text| ["nan, 0", "1 2, 0", "\"1\", 0"].map(|fault| (text, fault))) {
        let text =
            text.replace("2345, 0", "inf, 0").replace("1234, 0", fault).replace("position = [inf", "position = [0");
        let text = text.replace(&format!("position = [{fault}"), "position = [0, 0");
        let line = 1 + text[..text.find(fault).unwrap()].matches('\n').count();
        assert_says(&Folder::new().write("a.toml", text).load("a.toml").unwrap_err(), &[&format!("a.toml:{line}:")]);
    }
}

#[test]
fn files_are_found_in_any_piece_and_changes_count_them_all() {
    let folder = Folder::new();
    let text = texts()[1].replace("'sphere'\ncenter = [\n777, 0, 0]\nradius = 1", "'mesh'\nfile = 'a.obj'");
    folder.write("a.obj", icosphere(0)).write("a.toml", text);
    assert_says(&folder.run("info a.toml", 0), &["2999 spheres, 1 mesh"]);
    assert_says(&folder.run("info a.toml --set objects.777={type='sphere',radius=1}", 0), &["3000 spheres\n"]);
}
