//! What a faulty scene file says, and the harmless differences between files.

use crate::support::*;

#[test]
fn a_fault_shows_its_line_and_names_its_key() {
    let sphere = "[[objects]]\ntype = \"sphere\"\n";
    let cases: &[(&str, &str, &[&str])] = &[
        ("[render]\n", "sampels = 4", &["unknown key `sampels`", "did you mean `samples`?"]),
        ("", "[camra]", &["did you mean `camera`?"]),
        ("[camera]\n", "FOV = 40", &["did you mean `fov`?"]),
        (sphere, "raduis = 1", &["did you mean `radius`?"]),
        ("[[objects]]\n", "tpye = \"box\"", &["did you mean `type`?"]),
        ("[[objects]]\n", "type = \"shpere\"", &["did you mean `sphere`?"]),
        ("[materials.a]\ntype = \"diffuse\"\n", "colour = 1", &["did you mean `color`?"]),
        (
            "[materials.a]\ntype = \"diffuse\"\n",
            "fuzz = 1",
            &["unknown key `fuzz` in this `diffuse` material", "type = \"metal\""],
        ),
        ("[materials.a]\ntype = \"diffuse\"\n", "color = \"wood.png\"", &["type = \"image\", file = \"wood.png\""]),
        (
            "materials.gold.type = \"metal\"\n[[objects]]\ntype = \"sphere\"\nradius = 1\n",
            "material = \"glod\"",
            &["did you mean `gold`?"],
        ),
        ("[render]\n", "filter = \"gauss\"", &["did you mean `gaussian`?"]),
        (sphere, "radius = -1", &["`radius` must be above 0", "bubble"]),
        (sphere, "radius = nan", &["`radius` must be a finite number"]),
        (sphere, "radius = \"1\"", &["`radius` must be a number"]),
        (sphere, "center = [1, 2]", &["`center` must be three numbers"]),
        ("[[objects]]\ntype = \"sphere\"\nradius = 1\n", "scale = [1, 0, 1]", &["`scale` must not be 0"]),
        (
            "[[objects]]\ntype = \"sphere\"\nradius = 1\n",
            "matrix = [[1, 0, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]",
            &["`matrix`"],
        ),
        ("[[objects]]\ntype = \"quad\"\ncorner = [0, 0, 0]\nu = [1, 0, 0]\n", "v = [2, 0, 0]", &["`u` and `v`"]),
        ("", "[[objects]]", &["no `type`", "`sphere`"]),
        ("", "[objects]", &["[[objects]]"]),
        ("[materials.a]\ntype = \"metal\"\n", "color = [1, -0.1, 0]", &["`color` must be from 0 to 1"]),
        ("[materials.a]\ntype = \"metal\"\n", "color = \"#12345\"", &["`color` must be", "#rrggbb"]),
        ("[materials.a]\ntype = \"light\"\n", "emission = inf", &["`emission`"]),
        ("[materials.a]\ntype = \"conductor\"\n", "eta = 1", &["`eta` and `k`"]),
        ("[environment]\n", "top = -1", &["`top` must not be negative"]),
        ("[camera]\n", "fov = 180", &["`fov` must be above 0 and below 180"]),
        ("[camera]\nfrom = [1, 2, 3]\n", "at = [1, 2, 3]", &["`from` and `at`"]),
        ("[render]\n", "width = 0", &["`width` must be a whole number"]),
        ("[render]\n", "samples = 1.5", &["`samples` must be a whole number"]),
        ("[render]\n", "width = 2000000", &["`width` must be a whole number from 1 to 1048576"]),
        ("[[lights]]\ntype = \"sun\"\n", "direction = [0, 0, 0]", &["`direction` must not be zero"]),
        ("[render]\n", "width = = 3", &[]),
    ];
    let folder = Folder::new();
    for (before, line, parts) in cases {
        for ending in ["\n", "\r\n"] {
            let error = folder
                .write("é.toml", format!("\u{feff}# é\n{before}{line}\n").replace('\n', ending))
                .load("é.toml")
                .unwrap_err();
            assert_says(
                &error,
                &[&[line, format!("é.toml:{}:", 2 + before.lines().count()).as_str()], *parts].concat(),
            );
        }
    }
    assert_says(
        &folder.write("deep.toml", format!("a = {}", "[".repeat(100_000))).load("deep.toml").unwrap_err(),
        &["deep.toml:1"],
    );
    folder.write(
        "vast.toml",
        objects(&[ball([0.0; 3], 1e-9, "type = \"light\""), ball([0.0; 3], 1e20, "type = \"light\"")]),
    );
    assert_says(&folder.run("render vast.toml", 1), &["vast.toml", "object 2"]);
}

#[test]
fn a_scene_is_the_same_however_it_was_saved_or_spelled() {
    let folder = Folder::new();
    let text = burnish_scenes::Example::named("cornell").unwrap().text;
    let clean = folder.scene(text);
    assert_eq!(folder.scene(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), clean);
    assert_eq!(
        folder.scene(
            &text
                .replace("width = 600", "width = 6e2")
                .replace("fov = 39", "fov = 39.0")
                .replace("0.73", "[0.73, 0.73, 0.73]")
        ),
        clean
    );
    let wide: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_eq!(folder.write("Ma scène.TOML", wide).load("Ma scène.TOML").unwrap().scene, clean);
    assert_color(
        render("environment = { type = \"constant\", color = \"#FF8000\" }", 1, 1).at(0, 0),
        [1.0, 0.215_86, 0.0],
        1e-5,
    );
}

#[test]
fn transforms_apply_as_scale_then_x_y_z_then_translation() {
    let transform = |keys: &str| {
        Folder::new().scene(&format!("objects = [{{ type = \"sphere\", radius = 1, {keys} }}]")).objects[0].transform
    };
    let steps = transform("translate = [10, 20, 30], rotate = [90, 90, 0], scale = [1, 2, 3]");
    assert_eq!(steps.transform_point3([1.0; 3].into()), [12.0, 17.0, 29.0].into());
    assert_eq!(steps, transform("matrix = [[0, 2, 0, 10], [0, 0, -3, 20], [-1, 0, 0, 30], [0, 0, 0, 1]]"));
    assert_eq!(transform("rotate = [0, 0, 90]").transform_point3(glam::DVec3::X), glam::DVec3::Y);
}
