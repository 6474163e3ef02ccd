//! `--set` and `import` give the scene that an edited file would.

use burnish_core::scene::{Camera, Environment, Material, Projection};
use burnish_formats::{LoadOptions, Loaded};
use glam::DVec3;

use crate::support::*;

const SCENE: &str = r#"
camera = { from = [0, 0, 5], fov = 40 }
materials."my.gold" = { type = "metal", fuzz = 0.1 }
[[objects]]
type = "sphere"
radius = 1
material = "my.gold"
"#;

const PBRT: &str = r#"
LookAt 0 0 5 0 0 0 0 1 0 Camera "perspective" "float fov" 20 Film "rgb" "integer xresolution" 30 "integer yresolution" 20
WorldBegin LightSource "point" MakeNamedMaterial "wall" "string type" "diffuse" NamedMaterial "wall" Shape "sphere"
"#;

fn changed(folder: &Folder, name: &str, changes: &[&str]) -> Result<Loaded, String> {
    let changes: Vec<String> = changes.iter().map(|&change| change.into()).collect();
    let map = Some(folder.path("sky.pfm")).filter(|map| map.exists());
    let options = LoadOptions { changes: &changes, environment: map.as_deref(), ..LoadOptions::default() };
    burnish_cli::load_with(&folder.path(name), options).map_err(|error| error.to_string())
}

#[test]
fn a_change_is_an_edit() {
    let cases: &[(&[&str], &str, &str)] = &[
        (&["camera.fov=1", " camera.fov = 2.5 "], "40", "2.5"),
        (&["camera.from[2]=7"], "5]", "7]"),
        (&["camera.fov=.5"], "40", "0.5"),
        (&["camera={fov=30}"], "from = [0, 0, 5], fov = 40", "fov = 30"),
        (&["environment={}"], "camera", "environment = {}\ncamera"),
        (&["objects.0.material={type='glass'}"], "material = \"my.gold\"", "material = { type = 'glass' }"),
        (&["objects.0.rotate=[0, 45, 0]"], "radius", "rotate = [0, 45, 0]\nradius"),
        (&["materials.\"my.gold\".color=#ff8000"], "fuzz", "color = '#ff8000', fuzz"),
        (&["render.filter=box", "render.seed=3"], "camera", "render = { filter = 'box', seed = 3 }\ncamera"),
        (
            &["lights.0.type=sun", "lights.1={type='sun'}"],
            "camera",
            "lights = [{ type = 'sun' }, { type = 'sun' }]\ncamera",
        ),
        (&["environment.top=2"], "camera", "environment.top = 2\ncamera"),
    ];
    let folder = Folder::new();
    for (changes, old, new) in cases {
        let loaded = changed(folder.write("a.toml", SCENE), "a.toml", changes).unwrap();
        assert!(loaded.scene == folder.scene(&SCENE.replace(old, new)) && loaded.warnings.is_empty(), "{changes:?}");
    }
    let fingerprint = |arguments: &str| {
        folder.run(&format!("render {arguments} --size 2x2 --samples 1 --stats stats.json"), 0);
        folder.stats()["fingerprint"].clone()
    };
    assert_eq!(fingerprint("a.toml --set environment.top=2"), fingerprint("scene.toml"));
}

#[test]
fn a_faulty_change_is_named() {
    let folder = Folder::new();
    for (change, cause) in [
        ("camera.fvo=1", "did you mean `fov`?"),
        ("camera.fov=wide", "`fov` must be a number"),
        ("camera.from=[1, 2", "`]`"),
        ("camera.fov.x=1", "`camera.fov` is neither"),
        ("objects.2.radius=1", "`objects` is a list of 1"),
        ("objects.0.material={type='glass', ior=-1}", "`ior` must be above 0"),
        ("materials.'my[gold]'.fuzz=1", "did you mean `my.gold`?"),
        ("objects.1.radius=1", "has no such object"),
        ("a b=1", "expected KEY=VALUE"),
        ("=1", "expected KEY=VALUE"),
    ] {
        let error = changed(folder.write("a.toml", SCENE), "a.toml", &["render.seed=1", change]).unwrap_err();
        assert_says(&error, &[&format!("a.toml: --set {change}: "), cause]);
    }
    assert_says(&changed(&folder, "a.toml", &["environment.rotate=9"]).unwrap_err(), &["no image"]);
    assert_says(
        &changed(&folder, "a.toml", &["materials.'my.gld'.type=glass"]).unwrap().warnings[0],
        &["did you mean `my.gold`?"],
    );
    assert_says(&folder.run("render a.toml --set fov", 2), &["KEY=VALUE"]);
}

#[test]
fn changes_start_from_the_camera_and_the_sky_that_a_model_would_have() {
    let folder = Folder::new();
    folder.write("a.obj", icosphere(0)).write("a.pbrt", PBRT).write_pfm("sky.pfm", (2, 1), |_, _| DVec3::ONE);
    for name in ["a.obj", "a.pbrt"] {
        let before = changed(&folder, name, &[]).unwrap().scene;
        let after = changed(&folder, name, &["camera.from=[1, 2, 3]", "environment.rotate=90"]).unwrap().scene;
        assert_eq!(after.camera(), Camera { from: DVec3::new(1.0, 2.0, 3.0), ..before.camera() });
        assert!(matches!(after.environment, Environment::Image { rotate: 90.0, strength: 1.0, .. }));
        assert!(after.objects == before.objects && after.settings == before.settings);
    }
    let sky =
        ["environment={ type = 'image' }".into(), format!("environment.file={}", folder.path("sky.pfm").display())];
    let built_in =
        burnish_cli::load_with("swatch".as_ref(), LoadOptions { changes: &sky, ..LoadOptions::default() }).unwrap();
    assert_eq!(built_in.sources, [folder.path("sky.pfm").canonicalize().unwrap()]);
    assert_says(&changed(&folder, "gone.obj", &["render.seed=1"]).unwrap_err(), &["gone.obj"]);
}

#[test]
fn a_scene_replaces_and_adds_to_what_it_imports() {
    let folder = Folder::new();
    let alone = folder.write("a.pbrt", PBRT).load("a.pbrt").unwrap().scene;
    assert_eq!(folder.scene("import = 'a.pbrt'"), alone);
    let own = format!(
        "import = 'a.pbrt'\nrender.samples = 3\nlights = [{{ type = 'sun' }}]\nmaterials.wall.type = 'light'\n{FURNACE}{SCENE}"
    );
    let (scene, notes) =
        folder.write("a.toml", own).load("a.toml").map(|loaded| (loaded.scene, loaded.warnings)).unwrap();
    assert!(notes.is_empty() && (scene.settings.width, scene.settings.samples) == (30, 3));
    assert_eq!((scene.camera().projection, scene.camera().mirror), (Projection::Perspective { fov: 40.0 }, false));
    assert_eq!(scene.environment, Environment::Constant(glam::Vec3::ONE));
    assert!(scene.objects.len() == 2 && scene.objects[0].material.as_deref() == Some(&Material::light(1.0)));
    assert!(scene.lights.len() == 2 && scene.lights[0] == alone.lights[0]);

    let misspelt = folder.write("a.toml", "import = 'a.pbrt'\nmaterials.wal.type = 'light'").load("a.toml").unwrap();
    assert_says(&misspelt.warnings[0], &["\"wal\"", "did you mean `wall`?"]);
    assert_says(
        &folder.write("a.toml", "import = 'a.toml'").load("a.toml").unwrap_err(),
        &["a.toml:1", "another scene file"],
    );
}
