//! A picture that is black or empty comes with its likely cause, and no other picture does.

use burnish_core::{Diagnosis, World};
use burnish_scenes::Example;

use crate::support::*;

const VIEW: &str = "camera = { from = [0, 1, 5], at = [0, 0, 0], fov = 30 }\n";
const SUN: &str = "lights = [{ type = \"sun\", direction = [-1, -2, -0.3] }]\n";
const MATTE: &str = "type = \"diffuse\"";

fn diagnosis(parts: &[&str]) -> Option<Diagnosis> {
    World::new(&Folder::new().scene(&parts.concat())).unwrap().diagnosis()
}

#[test]
fn each_cause_is_named() {
    let subject = ball([0.0; 3], 1.0, MATTE);
    let alone = &objects(&[&subject]);
    let lamp = |place: &str| format!("lights = [{{ type = \"point\", position = {place} }}]\n");
    let upward =
        "{ type = \"quad\", corner = [-1, 4, 1], u = [2, 0, 0], v = [0, 0, -2], material = { type = \"light\" } }";
    let mirror = "{ type = \"box\", min = [-1, -1, -1], max = [1, 1, 1], material = { type = \"metal\" } }";
    let walls = [[9, 0, 0], [-9, 0, 0], [0, 9, 0], [0, -9, 0], [0, 0, 9], [0, 0, -9]].map(|center| {
        let size = center.map(|place| if place == 0 { 20 } else { 1 });
        format!("{{ type = \"box\", min = [-0.5, -0.5, -0.5], max = [0.5, 0.5, 0.5], scale = {size:?}, translate = {center:?} }}")
    });
    let cases: [(&[&str], Diagnosis); 12] = [
        (&[NIGHT, VIEW, alone], Diagnosis::NoLight),
        (&[NIGHT, VIEW, SUN, "render = { max_bounces = 0 }\n", alone], Diagnosis::NoBounces),
        (
            &["camera = { fov = 50 }\n", &objects(&[FLOOR.replace("-50, 0", "-50, -3"), subject.clone()])],
            Diagnosis::CameraInside(2),
        ),
        (&[VIEW, SUN, &objects(&walls)], Diagnosis::CameraShutIn),
        (&[NIGHT, VIEW, &objects(&[&subject, upward])], Diagnosis::LampsFaceAway),
        (&[NIGHT, VIEW, &lamp("[0, 0.2, 0]"), &objects(&[FLOOR, &subject])], Diagnosis::LightBlocked(2)),
        (&[NIGHT, VIEW, SUN, &objects(&[mirror])], Diagnosis::NothingToMirror),
        (&[VIEW, &NIGHT.replace('0', "0.000244"), alone], Diagnosis::TooDim(12)),
        (&[&VIEW.replace("at = [0, 0, 0]", "at = [0, 1, 9]"), alone], Diagnosis::NothingInView),
        (&[&VIEW.replace("fov", "far = 2, fov"), alone], Diagnosis::Clipped),
        (&[&VIEW.replace("fov", "near = 7, fov"), alone], Diagnosis::Clipped),
        (&[VIEW, &objects(&[ball([0.0; 3], 1.0, "type = \"diffuse\", opacity = 0")])], Diagnosis::Invisible),
    ];
    for (parts, cause) in cases {
        assert_eq!(diagnosis(parts), Some(cause), "{}", parts.concat());
    }
}

#[test]
fn pictures_that_show_something_get_no_warning() {
    let smoke = ball([0.0; 3], 1.0, "type = \"interface\", medium = { absorption = 1 }");
    let star = ball([0.3, 0.1, 0.0], 0.005, "type = \"light\"");
    let dim = NIGHT.replace('0', "0.000244");
    let cases: [&[&str]; 5] = [
        &[VIEW],
        &[VIEW, &objects(&[smoke])],
        &[NIGHT, VIEW, &objects(&[star])],
        &[NIGHT, FLAT_VIEW, &objects(&[screen("type = \"light\"")])],
        &[VIEW, &dim, "render = { exposure = 12 }\n", &objects(&[FLOOR])],
    ];
    for parts in cases {
        assert_eq!(diagnosis(parts), None, "{}", parts.concat());
    }
    for Example { name, .. } in Example::all() {
        let scene = burnish_cli::load(name.as_ref(), None).unwrap().scene;
        assert_eq!(World::new(&scene).unwrap().diagnosis(), None, "{name}");
    }
}

#[test]
fn the_command_warns_of_it_even_when_quiet() {
    let folder = Folder::new();
    folder.write("a.toml", [NIGHT, VIEW, &objects(&[FLOOR])].concat());
    assert_says(&folder.run("render a.toml -q --size 8x8 --stats stats.json", 0), &["warning:", "has no light"]);
    assert_says(&folder.stats()["warnings"].to_string(), &["has no light"]);
}
