//! The `burnish` command as users meet it.

use burnish_scenes::{Example, FILES};

use crate::support::*;

#[test]
fn flags_override_the_scene_and_the_stats_tell_what_was_done() {
    let folder = Folder::new();
    folder.write(
        "in/floor.v2.toml",
        ["render = { samples = 9 }\nlights = [{ type = \"sun\" }]\n", FLOOR_VIEW, &objects(&[FLOOR])].concat(),
    );
    let printed = folder.run(
        "render in/floor.v2.toml --size 6x5 --samples 7 --seed 3 --threads 3 --simd portable --stats stats.json",
        0,
    );
    assert_says(printed.lines().last().unwrap(), &["floor.v2.png: 6x5, 7 samples", "samples/s", "3 threads"]);
    let stats = folder.stats();
    // Each sample is a camera ray, a shadow ray and a bounce.
    for (key, want) in
        [("width", 6), ("height", 5), ("samples", 7), ("seed", 3), ("threads", 3), ("rays", 3 * 6 * 5 * 7)]
    {
        assert_eq!(stats[key], want, "{key}");
    }
    assert!(
        stats["simd"] == "portable"
            && ["load_seconds", "build_seconds", "render_seconds"].iter().all(|key| stats[key].as_f64() > Some(0.0))
    );

    let picture = |flags: &str| {
        assert_eq!(folder.run(&format!("render cornell --size 8x8 --samples 2 --quiet {flags}"), 0), "");
        folder.read("cornell.png")
    };
    let usual = picture("--seed 0");
    for flags in [
        "--seed 1",
        "--max-bounces 1",
        "--filter box",
        "--view agx",
        "--exposure -0.5",
        "--shade normal",
        "--shade target",
    ] {
        assert!(picture(flags) != usual, "{flags}");
    }
}

#[test]
fn bad_usage_is_status_2_and_bad_input_is_status_1() {
    let folder = Folder::new();
    let sizes = ["--size 0x4", "--size 100", "--size 100000x100000", "--size 99999999999x1"];
    let absent = if cfg!(target_arch = "aarch64") { "--simd avx2" } else { "--simd neon" };
    for flags in [
        "--samples 0",
        "--samples 4294967297",
        "--threads 0",
        "--tile 0",
        "--exposure nan",
        "--view rgb",
        "--smaples 4",
        absent,
    ]
    .iter()
    .chain(&sizes)
    {
        assert_says(&folder.run(&format!("render cornell {flags}"), 2), &[flags.split(' ').next().unwrap()]);
    }
    assert_says(&folder.run("render cornel", 1), &["did you mean `cornell`?"]);
    assert_says(&folder.run("render gone.toml", 1), &["gone.toml"]);
    assert_says(&folder.run("render a.blend", 1), &["a.blend", ".obj"]);
    assert_says(&folder.run("render cornell --env gone.hdr", 1), &["gone.hdr"]);
    assert_eq!(folder.names(), [""; 0]);
}

#[test]
fn every_file_in_the_scenes_folder_is_built_in() {
    let scenes = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scenes");
    let paths =
        ["", "assets"].iter().flat_map(|part| scenes.join(part).read_dir().unwrap()).map(|entry| entry.unwrap().path());
    let of_the_crate = ["Cargo.toml", "lib.rs", "LICENSE-APACHE", "LICENSE-MIT"];
    let own = |path: &std::path::PathBuf| path.is_file() && !of_the_crate.iter().any(|name| path.ends_with(name));
    assert_eq!(paths.filter(own).count(), FILES.len());
    let folder = Folder::new();
    folder.run("scenes --export copy", 0);
    assert_says(&folder.run("scenes --export copy", 1), &["copy"]);
    for Example { name, path, text } in Example::all() {
        let load = |scene: &std::path::Path| burnish_cli::load(scene, None).unwrap();
        assert!(
            load(name.as_ref()).scene == load(&folder.path("copy").join(path)).scene
                && load(name.as_ref()).warnings.is_empty(),
            "{name}"
        );
        let printed = folder.command(&format!("scenes {name}")).output().unwrap();
        assert!(folder.run("scenes", 0).contains(name) && printed.stdout == text.as_bytes());
        assert_eq!(printed.stderr.is_empty(), !text.contains("assets/"));
    }
}

#[test]
fn info_tells_counts_bounds_lights_camera_and_memory() {
    let folder = Folder::new();
    let mesh = "{ type = \"mesh\", file = \"ball.obj\", scale = 0.5 }";
    let things = objects(&[mesh, mesh, &ball([0.0; 3], 2.0, "type = \"glass\""), &screen("type = \"light\"")]);
    folder.write("ball.obj", icosphere(4)).write(
        "a.toml",
        things + FLAT_VIEW + "lights = [{ type = \"sun\" }, { type = \"point\", position = [0, 9, 0] }]",
    );
    let parts = [
        "1 sphere, 1 quad, 2 meshes",
        "10240 (5120 stored, in 1 mesh)",
        "[-2, -2, -2] to [2, 2, 2]",
        "1 sun, 1 point light, 1 glowing primitive",
        "orthographic, height = 2, from = [0, 0, 5]",
        "kB  BVH",
        "light paths",
    ];
    assert_says(&folder.run("info a.toml", 0), &parts);
}

#[test]
fn a_sample_that_overflows_is_named_and_the_render_finishes() {
    let folder = Folder::new();
    folder.write_pfm("vast.pfm", (1, 1), |_, _| glam::DVec3::splat(1e30));
    let lamp = screen("type = \"light\", emission = { type = \"image\", file = \"vast.pfm\", factor = 1e30 }")
        .replace("[-1, -1, 0], u = [2", "[0, -1, 0], u = [1");
    folder.write("a.toml", [FLAT_VIEW, &objects(&[lamp])].concat());
    assert_says(
        &folder.run("render a.toml --size 2x2 --samples 3 --filter box -q", 0),
        &["dropped 6 samples", "sample 0 of pixel (1, 0)"],
    );
    assert!(folder.path("a.png").is_file());
}

#[cfg(target_os = "linux")]
#[test]
fn only_granted_cores_are_used() {
    let folder = Folder::new();
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let granted = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).unwrap();
    let mut command = std::process::Command::new("taskset");
    command.args(["-c", granted.trim().split(['-', ',']).next().unwrap(), env!("CARGO_BIN_EXE_burnish")]);
    assert!(
        command
            .args("render mirror --size 4x4 -q --stats stats.json".split(' '))
            .current_dir(folder.path(""))
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(folder.stats()["threads"], 1);
}
