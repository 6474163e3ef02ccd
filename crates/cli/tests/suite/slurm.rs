//! The scripts of `burnish slurm`, run by a stand-in for `sbatch`. `cargo xtask slurm` tries them on a real Slurm.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::*;

/// Refuses an array of over four tasks. Runs any other script at once, from another folder, and then the first task or
/// the merge again, as if it were requeued.
const SBATCH: &str = r#"#!/bin/sh
here=$(dirname "$0"); echo "$@" >> "$here/calls"; cat > "$here/script"; cd /
last=$(sed -n 's/^#SBATCH --array=0-\([0-9]*\).*/\1/p' "$here/script")
[ "${last:-0}" -lt 4 ] || exit
for task in $(seq "${last:-0}" -1 0) 0; do SLURM_ARRAY_TASK_ID=$task sh "$here/script" >&2 || exit; done
echo "$(grep -c . "$here/calls");cluster"
"#;
const SCONTROL: &str = "#!/bin/sh\necho 'MaxArraySize            = 4'\n";

fn install(folder: &Folder, name: &str, script: &str) {
    std::fs::set_permissions(folder.write(name, script).path(name), PermissionsExt::from_mode(0o755)).unwrap();
}

/// A folder with stand-ins for Slurm's commands.
pub fn cluster() -> Folder {
    let folder = Folder::new();
    install(&folder, "bin/sbatch", SBATCH);
    install(&folder, "bin/scontrol", SCONTROL);
    folder
}

/// Returns whether it succeeded, and all that it printed.
pub fn run_on(cluster: &Folder, mut command: Command) -> (bool, String) {
    let path = format!("{}:{}", cluster.path("bin").display(), std::env::var("PATH").unwrap());
    let output = command.env("PATH", path).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[track_caller]
pub fn submit(cluster: &Folder, arguments: &str) -> String {
    let (has_succeeded, printed) = run_on(cluster, cluster.command(&format!("slurm {arguments}")));
    assert!(has_succeeded, "{printed}");
    printed
}

#[test]
fn the_scripts_render_and_extend_and_names_stay_text() {
    let folder = cluster();
    let name = "-é $(touch x) 'a' \"b\" `c` \\*%j\n#SBATCH --d";
    let [scene, image] = ["toml", "exr"].map(|extension| format!("./{name}/{name}.{extension}"));
    folder.write(&scene, burnish_scenes::Example::named("cornell").unwrap().text);
    for samples in [10, 25, 25] {
        let flags = format!(
            "--size 20x12 --seed 3 --samples {samples} --view agx --exposure -1 --aov depth,id --half --set camera.fov=30 --set camera.aperture=9 -q"
        );
        let mut command = folder.command(&format!("slurm --shards 3 {flags}"));
        command.args([&scene, "-o", &image, "-o", "a.png", "--", "--partition=long"]);
        let (has_succeeded, printed) = run_on(&folder, command);
        assert!(has_succeeded, "{printed}");
        folder.outcome(&format!("render cornell {flags}"));
        assert!(folder.read(&image) == folder.read("out.exr") && folder.read("a.png") == folder.read("out.png"));
    }
    let call = "--parsable --partition=long";
    let calls = format!("{call}\n{call} --dependency=afterok:1\n{call}\n{call} --dependency=afterok:3\n{call}\n");
    assert_eq!(folder.read("bin/calls"), calls.as_bytes());
    assert_eq!(folder.names(), [name, "a.png", "bin", "out.exr", "out.png", "stats.json"]);
    assert_eq!(folder.path(name).read_dir().unwrap().count(), 3, "the scene, the image and the merged film");
}

#[test]
fn a_dry_run_only_prints_and_mistakes_are_found_before_submitting() {
    let folder = cluster();
    let printed = submit(&folder, "cornell --shards 4 --threads 8 --throttle 2 --dry-run");
    assert_says(&printed, &["#SBATCH --array=0-3%2\n", "--requeue", "--cpus-per-task=8", "\nexec ", " merge "]);
    for flags in ["--noise 0.1", "--shard 0/2", "--time 1h --film a.film", "-- --array=0-1"] {
        folder.run(&format!("slurm cornell --shards 2 --dry-run {flags}"), 2);
    }
    assert_says(&folder.run("slurm gone.toml --shards 2 --dry-run", 1), &["gone.toml"]);
    assert_says(&folder.run("slurm cornell --shards 2 --dry-run -o gone/a.png", 1), &["gone/a.png"]);
    let output = folder.command("slurm cornell --shards 2").env("PATH", folder.path("empty")).output().unwrap();
    assert_says(&String::from_utf8(output.stderr).unwrap(), &["cannot run `sbatch`"]);
    assert_eq!(folder.names(), ["bin"]);
}

#[test]
fn more_shards_than_an_array_may_have_go_into_several() {
    for (flag, calls) in [
        ("-q", ["", "", "", " --dependency=afterok:1:2:3"]),
        ("--throttle=2", ["", " --dependency=afterany:1", " --dependency=afterany:2", " --dependency=afterok:1:2:3"]),
    ] {
        let folder = cluster();
        submit(&folder, &format!("cornell --size 8x8 --samples 20 --shards 9 -o a.exr {flag}"));
        assert_eq!(folder.read("bin/calls"), calls.map(|call| format!("--parsable{call}\n")).concat().as_bytes());
        folder.outcome("render cornell --size 8x8 --samples 20");
        assert!(folder.read("a.exr") == folder.read("out.exr"));
    }
    let folder = cluster();
    install(&folder, "bin/scontrol", &format!("{SCONTROL}echo 'SchedulerParameters = defer,max_array_tasks=2,x=1'\n"));
    assert_eq!(submit(&folder, "cornell --shards 4 --dry-run").matches("--array=0-1\n").count(), 2);
}

#[test]
fn a_merge_that_was_cut_short_after_saving_its_film_runs_again() {
    // The second round extends the film of the first.
    let folder = cluster();
    for samples in [6, 12] {
        for tool in ["bin/mv", "bin/rm"] {
            install(&folder, tool, "#!/bin/sh\nexit 1\n");
        }
        let flags = format!("cornell --size 8x8 --samples {samples}");
        assert!(!run_on(&folder, folder.command(&format!("slurm {flags} --shards 2 -o a.exr --film a.film"))).0);
        assert_says(&folder.run("info a.film", 0), &[&format!("{samples} samples")]);
        for (tool, succeeds) in [("bin/mv", false), ("bin/rm", true)] {
            std::fs::remove_file(folder.path(tool)).unwrap();
            let mut again = Command::new("sh");
            again.arg(folder.path("bin/script"));
            assert_eq!(run_on(&folder, again).0, succeeds);
        }
        folder.outcome(&format!("render {flags}"));
        assert!(folder.read("a.exr") == folder.read("out.exr"));
        assert_eq!(folder.names(), ["a.exr", "a.film", "bin", "out.exr", "out.png", "stats.json"]);
    }
}
