//! `--denoise`. The tests that need the library run with `--include-ignored`, as `.ci/run` does.

use crate::support::*;

const RENDER: &str = "render textures --size 160x90";

fn error(folder: &Folder, image: &str) -> f64 {
    folder.run(&format!("diff {image} clean.exr --json stats.json"), 0);
    folder.stats()["relative_mse"].as_f64().unwrap()
}

#[test]
fn its_absence_is_reported_before_the_render() {
    let folder = Folder::new();
    for command in ["render cornell --samples 4000000000", "merge gone.film", "slurm cornell --shards 2 --dry-run"] {
        let output =
            folder.command(&format!("{command} --denoise")).env("BURNISH_OIDN", folder.path("")).output().unwrap();
        assert_says(&String::from_utf8(output.stderr).unwrap(), &["Open Image Denoise", "conda-forge", "BURNISH_OIDN"]);
        assert!(output.status.code() == Some(1) && folder.names().is_empty());
    }
    // A shard only keeps the guides.
    let mut shard = folder.command(&format!("{RENDER} --samples 2 --shard 0/2 --film a.film --denoise"));
    assert!(shard.env("BURNISH_OIDN", folder.path("")).status().unwrap().success());
    assert_says(&folder.run("info a.film", 0), &["albedo", "normal"]);
}

#[test]
#[ignore = "needs Open Image Denoise"]
fn it_removes_most_of_the_error_and_leaves_the_film_raw() {
    let folder = Folder::new();
    folder.run(&format!("{RENDER} --samples 1024 --seed 1 -o clean.exr"), 0);
    folder.run(&format!("{RENDER} --samples 4 -o noisy.exr --film bare.film"), 0);
    folder.run(&format!("{RENDER} --samples 4 -o guided.exr --film a.film --denoise"), 0);
    assert_says(&folder.run("merge bare.film -o unguided.exr --denoise", 0), &["no albedo and normals"]);
    let [noisy, guided, unguided] = ["noisy.exr", "guided.exr", "unguided.exr"].map(|name| error(&folder, name));
    assert!(guided < noisy / 2.0 && guided < unguided, "{noisy}, {guided}, {unguided}");

    folder.run("merge a.film -o raw.exr", 0);
    folder.run("merge a.film -o again.exr --denoise", 0);
    assert!(folder.read("raw.exr") == folder.read("noisy.exr"));
    assert_near(error(&folder, "again.exr"), guided, 1e-3);
}

#[test]
#[ignore = "needs Open Image Denoise"]
fn it_keeps_passes_alpha_and_the_level_of_any_picture() {
    let folder = Folder::new();
    for level in [1e-6, 1e6] {
        let sky = format!("environment = {{ type = \"constant\", color = {level:e} }}\n");
        folder.write("a.toml", [&sky, FLAT_VIEW, &objects(&[ball([0.0; 3], 0.7, "type = \"diffuse\"")])].concat());
        let [noisy, clean] = ["-q", "--denoise"].map(|flag| {
            folder.run(&format!("render a.toml --size 33x33 --samples 4 --transparent --aov normal {flag}"), 0);
            folder.channels("a.exr")
        });
        assert!(clean.keys().eq(noisy.keys()) && clean["normal.X"] == noisy["normal.X"]);
        assert_eq!([clean["A"][0], clean["A"][16 * 33 + 16]], [0.0, 1.0]);
        assert_near(clean["G"][16 * 33 + 16].into(), 0.5 * level, 0.03);
        assert!(clean["G"].iter().zip(&clean["A"]).all(|(&value, &alpha)| alpha > 0.0 || value == 0.0));
    }
}

#[test]
#[ignore = "needs Open Image Denoise"]
fn it_smooths_the_alpha_of_a_veil() {
    let folder = Folder::new();
    folder.write(
        "a.toml",
        [FLAT_VIEW, &objects(&[screen("type = \"diffuse\", opacity = 0.4").replace("} }", "}, scale = 2 }")])].concat(),
    );
    let [noisy, clean] = ["-q", "--denoise"].map(|flag| {
        folder.run(&format!("render a.toml --size 48x48 --samples 4 --transparent -o a.exr {flag}"), 0);
        folder.channels("a.exr")["A"].iter().map(|alpha| (alpha - 0.4).abs()).sum::<f32>()
    });
    assert!(clean < noisy / 3.0, "{clean}, {noisy}");
}
