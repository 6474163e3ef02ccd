//! What makes a picture wrong or incomplete shows in every command, and no file's text reaches the terminal raw.

use burnish_cli::Vault;

use crate::support::*;

/// One warning comes from reading it, and one from the compiled world.
fn write_scene(folder: &Folder) {
    folder.write("a.obj", format!("mtllib gone.mtl\nusemtl paint\n{}", icosphere(0)));
    let things = objects(&["{ type = \"mesh\", file = \"a.obj\" }", &ball([3.0, 0.0, 0.0], 1.0, "type = \"glass\"")]);
    folder.write(
        "a.toml",
        things
            + "medium = { absorption = 0.01 }\nlights = [{ type = \"point\", position = [0, 9, 0] }]\nrender = { width = 4, height = 4, samples = 2 }",
    );
}

#[track_caller]
fn assert_warns(printed: &str, parts: &[&str]) {
    for part in parts {
        assert!(printed.lines().any(|line| line.starts_with("warning") && line.contains(part)), "{part}:\n{printed}");
    }
}

const OF_THE_SCENE: [&str; 2] = ["gone.mtl", "medium has no end"];

#[test]
fn warnings_show_when_quiet_and_the_stats_list_them() {
    let folder = Folder::new();
    write_scene(&folder);
    let printed = folder.run("render a.toml -q --transparent -o a.jpg --stats stats.json", 0);
    assert_warns(&printed, &[&OF_THE_SCENE[..], &["can have no alpha"]].concat());
    let shown = Vec::from_iter(printed.lines().map(|line| line.strip_prefix("warning: ").unwrap()));
    assert_eq!(folder.stats()["warnings"], serde_json::json!(shown));
    assert_warns(&folder.run("info a.toml", 0), &OF_THE_SCENE);
    assert_warns(&folder.run("scaling a.toml -q --samples 1 --repeats 1 --threads 1", 0), &OF_THE_SCENE);

    folder.run("render mirror --size 4x4 --samples 4 --shard 0/2 --film 0.film --stats stats.json", 0);
    assert_eq!(folder.stats()["warnings"], serde_json::json!([]));
    assert_warns(&folder.run("merge 0.film --partial -q", 0), &["shard 1 of 2 is missing"]);
    folder.run("render mirror --size 4x4 --samples 4 --time 1ns --film a.film", 0);
    assert_warns(&folder.run("merge a.film -q", 0), &["it has 1 of 4 samples"]);
}

#[cfg(unix)]
#[test]
fn slurm_shows_them_before_it_submits() {
    let folder = crate::slurm::cluster();
    write_scene(&folder);
    assert_warns(&crate::slurm::submit(&folder, "a.toml --shards 2 -q --dry-run"), &OF_THE_SCENE);
}

#[test]
fn control_characters_in_files_are_spelt_out() {
    const RAW: &str = "\u{1b}]0;title\u{7}\u{9b}2J\u{7f}\u{202e}";
    let folder = Folder::new();
    folder.write("a.obj", format!("mtllib a{RAW}.mtl\nusemtl b{RAW}\n{}", icosphere(0)));
    folder.write("a.toml", format!("import = {}", serde_json::json!(format!("c{RAW}.obj"))).replace('\u{7f}', ""));
    folder.write("a.png", serde_json::json!({ "version": RAW }).to_string());
    folder.run("render mirror --size 4x4 --samples 1 --film a.film", 0);
    let mut reel = burnish_cli::merge(&[folder.path("a.film")], &[], false).unwrap().reel;
    reel.label.subject.scene = RAW.into();
    Vault::claim(&folder.path("a.film")).unwrap().save(&reel).unwrap();
    for (command, status) in [
        ("render a.obj --size 2x2 --samples 1 -o b.png", 0),
        ("info a.obj", 0),
        ("render a.toml -o b.png", 1),
        ("info a.png", 0),
        ("info a.film", 0),
    ] {
        let printed = folder.run(command, status);
        let is_raw = |character: char| character.is_control() && character != '\n' || character == '\u{202e}';
        assert!(printed.contains("]0;title") && !printed.contains(is_raw), "{command}: {printed:?}");
    }
}
