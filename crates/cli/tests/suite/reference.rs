//! The schema, the completions and the manual pages.

use burnish_scenes::Example;
use serde_json::Value;

use crate::support::*;

/// Whether the schema that the binary prints accepts a scene, by another library's validator.
pub fn validator() -> impl Fn(&str) -> Result<(), String> {
    let mut schemas = boon::Schemas::new();
    let mut compiler = boon::Compiler::new();
    compiler.add_resource("urn:scene", serde_json::from_str(&Folder::new().run("schema", 0)).unwrap()).unwrap();
    let schema = compiler.compile("urn:scene", &mut schemas).unwrap();
    move |text| schemas.validate(&toml::from_str::<Value>(text).unwrap(), schema).map_err(|error| error.to_string())
}

#[test]
fn the_schema_takes_every_example_and_refuses_what_the_reader_does() {
    let validate = validator();
    let folder = Folder::new();
    Example::all().for_each(|example| validate(example.text).unwrap());
    for text in [
        "render.sampels = 4",
        "render.view = 'filmic'",
        "camera = { type = 'panorama', fov = 40 }",
        "camera.type = 'orthographic'",
        "camera.from = [1, 2]",
        "environment = { type = 'image' }",
        "objects = [{ radius = 1 }]",
        "objects = [{ type = 'sphere' }]",
        "objects = [{ type = 'sphere', radius = 1, material = { type = 'diffuse', fuzz = 1 } }]",
        "materials.a = { type = 'translucent', color = 'red' }",
        "materials.a = { type = 'glass', ior = [1, 1, 1] }",
        "materials.a = { type = 'metal', color = { type = 'checker', low = 1 } }",
        "lights = [{ type = 'point', position = [0, 0, 0], outer = 9 }]",
    ] {
        assert!(validate(text).is_err() && folder.write("a.toml", text).load("a.toml").is_err(), "{text}");
    }
}

#[test]
fn completions_and_manual_pages_have_the_flags() {
    let folder = Folder::new();
    for shell in ["bash", "zsh", "fish"] {
        assert_says(&folder.run(&format!("completions {shell}"), 0), &["checkpoint-every", "blackman-harris", "diff"]);
    }
    assert_says(&folder.run("man", 0), &[".TH burnish 1", "burnish\\-render(1)"]);
    assert_says(&folder.run("man render", 0), &[".TH burnish-render 1", "\\-\\-aov"]);
    assert_says(&folder.run("man rendr", 1), &["did you mean `render`?"]);
    folder.run("man --export man1", 0);
    assert!(folder.read("man1/burnish-diff.1") == folder.run("man diff", 0).as_bytes());
}
