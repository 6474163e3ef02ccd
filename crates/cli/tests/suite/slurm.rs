//! The scripts of `burnish slurm`, run by a stand-in for `sbatch`. `cargo xtask slurm` tries them on a real Slurm.

use std::os::unix::fs::PermissionsExt;

use crate::support::*;

/// Runs each script at once, from another folder, and an array's first task twice, as if it were requeued.
const SBATCH: &str = r#"#!/bin/sh
here=$(dirname "$0"); echo "$@" >> "$here/calls"; cat > "$here/script"; cd /
last=$(sed -n 's/^#SBATCH --array=0-//p' "$here/script")
for task in ${last:+$(seq "$last" -1 0)} 0; do SLURM_ARRAY_TASK_ID=$task sh "$here/script" >&2 || exit; done
echo "17;cluster"
"#;

#[test]
fn the_scripts_render_and_extend_and_names_stay_text() {
    let folder = Folder::new();
    folder.write("bin/sbatch", SBATCH);
    std::fs::set_permissions(folder.path("bin/sbatch"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let name = "-é $(touch x) 'a' \"b\" `c` \\*%j\n#SBATCH --d";
    let [scene, image] = ["toml", "exr"].map(|extension| format!("./{name}/{name}.{extension}"));
    folder.write(&scene, burnish_scenes::Example::named("cornell").unwrap().text);
    for samples in [10, 25, 25] {
        let flags = format!(
            "--size 20x12 --seed 3 --samples {samples} --view agx --exposure -1 --aov depth,id --half --set camera.fov=30 -q"
        );
        let mut command = folder.command(&format!("slurm --shards 3 {flags}"));
        command.args([&scene, "-o", &image, "-o", "a.png", "--", "--partition=long"]);
        let output = command
            .env("PATH", format!("{}:{}", folder.path("bin").display(), std::env::var("PATH").unwrap()))
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        folder.outcome(&format!("render cornell {flags}"));
        assert!(folder.read(&image) == folder.read("out.exr") && folder.read("a.png") == folder.read("out.png"));
    }
    let pair = "--parsable --partition=long\n--parsable --partition=long --dependency=afterok:17\n";
    assert_eq!(folder.read("bin/calls"), format!("{pair}{pair}--parsable --partition=long\n").as_bytes());
    assert_eq!(folder.names(), [name, "a.png", "bin", "out.exr", "out.png", "stats.json"]);
    assert_eq!(folder.path(name).read_dir().unwrap().count(), 3, "the scene, the image and the merged film");
}

#[test]
fn a_dry_run_only_prints_and_mistakes_are_found_before_submitting() {
    let folder = Folder::new();
    let printed = folder.run("slurm cornell --shards 5 --threads 8 --dry-run", 0);
    assert_says(&printed, &["#SBATCH --array=0-4", "--requeue", "--cpus-per-task=8", "\nexec ", " merge "]);
    for flags in ["--noise 0.1", "--shard 0/2", "--time 1h --film a.film", "-- --array=0-1"] {
        folder.run(&format!("slurm cornell --shards 2 --dry-run {flags}"), 2);
    }
    assert_says(&folder.run("slurm gone.toml --shards 2 --dry-run", 1), &["gone.toml"]);
    assert_says(&folder.run("slurm cornell --shards 2 --dry-run -o gone/a.png", 1), &["gone/a.png"]);
    let output = folder.command("slurm cornell --shards 2").env("PATH", "").output().unwrap();
    assert_says(&String::from_utf8(output.stderr).unwrap(), &["cannot run `sbatch`"]);
    assert_eq!(folder.names(), [""; 0]);
}
