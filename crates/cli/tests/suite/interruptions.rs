//! However a render is cut short, the same command ends with the bytes of one that was not.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rand::{RngExt, SeedableRng};

use crate::support::*;

const OUTPUTS: &str = "-o out.exr -o out.png --stats stats.json";
pub const PIXELS: u64 = 75 * 50;
/// It is given fewer samples for its last run, so no test depends on the machine's speed.
pub const ENDLESS: &str = "render cornell --size 75x50 --samples 4000000000";

pub fn wait_until(mut is_so: impl FnMut() -> bool) {
    let mut tries = (0..12_000).inspect(|_| std::thread::sleep(Duration::from_millis(5)));
    assert!(tries.any(|_| is_so()), "it did not happen within a minute");
}

pub fn send(child: &Child, signals: &[&str]) {
    let script: String = signals.iter().map(|signal| format!("kill -{signal} {};", child.id())).collect();
    Command::new("sh").args(["-c", &script]).stderr(Stdio::null()).status().unwrap();
}

/// Returns once the film has been saved anew, so the render is under way.
pub fn start(folder: &Folder, mut command: Command) -> Child {
    let films = || {
        folder
            .names()
            .into_iter()
            .filter(|name| name.ends_with(".film"))
            .filter_map(|name| std::fs::read(folder.path(&name)).ok())
            .collect::<Vec<_>>()
    };
    let before = films();
    let child = command.current_dir(folder.path("")).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| films() != before);
    child
}

/// The samples in a film over all pixels, and the most that any pixel has.
pub fn held(folder: &Folder, name: &str) -> (u64, u64) {
    let film = burnish_cli::merge(&[folder.path(name)], &[], false).unwrap().reel.film;
    (film.total_samples(), film.coverage().somewhere.end())
}

/// Returns the rays of the last run and of a whole one.
fn finish(folder: &Folder, film: &str, flags: &str) -> (u64, u64) {
    let (total, most) = held(folder, film);
    let render = format!("{ENDLESS} --samples {}", most + 3);
    let last = folder.outcome(&format!("{render} {flags}"));
    assert_eq!(folder.stats()["traced_samples"], (most + 3) * PIXELS - total);
    let whole = Folder::new().outcome(&render);
    assert_eq!(last.images, whole.images);
    (last.rays, whole.rays)
}

#[test]
fn each_signal_saves_the_film_and_the_picture() {
    let folder = Folder::new();
    let mut rays = 0;
    for (signal, status, tile) in [
        ("INT", 130, 8),
        ("TERM", 143, 64),
        ("USR1", 128 + libc::SIGUSR1, 16),
        ("HUP", 129, 24),
        ("USR2", 128 + libc::SIGUSR2, 32),
        ("XCPU", 152, 8),
        ("QUIT", 131, 16),
        ("ALRM", 142, 40),
    ] {
        // With checkpoints this close, signals come during saves too.
        let command =
            folder.command(&format!("{ENDLESS} --film a.film --checkpoint-every 1ms --tile {tile} {OUTPUTS}"));
        let child = start(&folder, command);
        send(&child, &[signal; 3]);
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(status));
        assert_says(&String::from_utf8(output.stderr).unwrap(), &["saved a.film", "same command", "stopped at"]);
        assert!(image::open(folder.path("out.png")).is_ok() && folder.stats()["stopped_by"] == "signal");
        rays += folder.stats()["rays"].as_u64().unwrap();
    }
    let (last, whole) = finish(&folder, "a.film", "--film a.film");
    assert_eq!(rays + last, whole);
}

#[test]
fn twenty_kills_lose_only_the_work_since_a_checkpoint() {
    let folder = Folder::new();
    let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(4);
    let mut so_far = 0;
    for _ in 0..20 {
        let flags = format!(
            "--film a.film --checkpoint-every 50ms --threads {} --tile {}",
            random.random_range(1..4),
            random.random_range(1..50)
        );
        let mut child = start(&folder, folder.command(&format!("{ENDLESS} {flags} {OUTPUTS}")));
        std::thread::sleep(Duration::from_micros(random.random_range(0..60_000)));
        child.kill().and_then(|()| child.wait()).unwrap();
        let (total, _) = held(&folder, "a.film");
        assert!(total > std::mem::replace(&mut so_far, total));
    }
    assert!(image::open(folder.path("out.png")).is_ok());
    finish(&folder, "a.film", "--film a.film");
    assert_eq!(folder.names(), ["a.film", "out.exr", "out.png", "stats.json"]);
}

#[test]
fn an_unfinished_picture_replaces_no_better_one_of_its_scene() {
    let folder = Folder::new();
    let names = ["a.png", "a.exr", "a.jpg", "a.hdr", "a.pfm", "a.ppm"];
    let outputs = names.map(|name| format!("-o {name}")).join(" ");
    let pictures = || names.map(|name| folder.read(name));
    // No run here comes near the count that this film claims.
    folder.run(&format!("{ENDLESS} --samples 1 --film best.film"), 0);
    let best = burnish_cli::merge(&[folder.path("best.film")], &[], false).unwrap().reel;
    let mut picture = best.picture(&[]);
    picture.recipe["samples"] = 3_000_000_000u64.into();
    names.iter().for_each(|name| picture.save(folder.path(name)).unwrap());
    let before = pictures();

    let interrupt = |flags: &str| {
        let command = format!("{ENDLESS} {flags} {outputs} -o new.png --film a.film --checkpoint-every 1ms -q");
        let child = start(&folder, folder.command(&command));
        wait_until(|| held(&folder, "a.film").0 > 20 * PIXELS && folder.path("new.png").exists());
        send(&child, &["TERM"]);
        let printed = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
        ["a.film", "new.png"].iter().for_each(|name| std::fs::remove_file(folder.path(name)).unwrap());
        printed
    };
    for flags in ["--seed 0", "--seed 5 --max-bounces 7"] {
        assert_says(&interrupt(flags), &["warning: a.png is left as it was", "3000000000 samples", "a.pfm is left"]);
        assert!(pictures() == before, "{flags}");
    }
    folder.run(&format!("{ENDLESS} --samples 4 --shard 0/2 --film half.film"), 0);
    assert_says(&folder.run("merge half.film --partial -o a.exr", 0), &["a.exr is left as it was"]);
    assert!(pictures() == before);

    interrupt("--set camera.fov=20");
    assert!(pictures()[..4].iter().zip(&before).all(|(now, before)| now != before));
    names.iter().for_each(|name| picture.save(folder.path(name)).unwrap());
    folder.run(&format!("{ENDLESS} --samples 2 {outputs}"), 0);
    assert!(pictures().iter().zip(&before).all(|(now, before)| now != before));
}

#[cfg(target_os = "linux")]
#[test]
fn too_little_memory_for_the_images_is_found_before_the_render() {
    let folder = Folder::new();
    // The film takes 768 MB, and making a Radiance file of it 512 MB more.
    let render = "render cornell --size 4000x4000 --samples 4000000000 --threads 1 -o a.hdr";
    let mut command = in_shell("ulimit -v 1200000; export MALLOC_ARENA_MAX=1", render);
    let output = command.current_dir(folder.path("")).output().unwrap();
    assert_says(&String::from_utf8(output.stderr).unwrap(), &["not enough memory to make the images"]);
    assert!(output.status.code() == Some(1) && folder.names().is_empty());
}

#[test]
fn progress_comes_in_plain_lines_and_a_short_render_leaves_only_its_picture() {
    let folder = Folder::new();
    let mut child =
        folder.command("render mirror --size 16x16 --samples 4000000000").stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let first = lines.next().unwrap();
    send(&child, &["INT"]);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_says(&first, &["0%", " left, ", "samples/s"]);
    assert_says(&lines.collect::<String>(), &["--film", "stopped at"]);
    assert!(!first.contains('\x1b') && folder.names() == ["mirror.png"]);
}

fn in_shell(prelude: &str, arguments: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{prelude}; exec \"$0\" {arguments}"), env!("CARGO_BIN_EXE_burnish")]);
    command
}

#[test]
fn a_hangup_that_was_ignored_stays_ignored() {
    let folder = Folder::new();
    let child = start(&folder, in_shell("trap '' HUP", &format!("{ENDLESS} --film a.film --checkpoint-every 10ms")));
    send(&child, &["HUP"]);
    for _ in 0..3 {
        let before = folder.read("a.film");
        wait_until(|| folder.read("a.film") != before);
    }
    send(&child, &["TERM"]);
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(143));
}

#[test]
fn a_full_disk_leaves_the_last_film_and_ends_no_render() {
    let folder = Folder::new();
    folder.run(&format!("{ENDLESS} --samples 2 --film a.film"), 0);
    let before = folder.read("a.film");
    let render = format!("{ENDLESS} --samples 200");
    // The limit lets the PNG through, but not the film.
    let mut command = in_shell("ulimit -f 40", &format!("{render} --film a.film --checkpoint-every 1ms"));
    let output = command.current_dir(folder.path("")).output().unwrap();
    assert_says(
        &String::from_utf8(output.stderr).unwrap(),
        &["a checkpoint failed", "error: a.film: cannot be written"],
    );
    assert!(output.status.code() == Some(1) && folder.read("a.film") == before);
    assert_eq!(folder.names(), ["a.film", "cornell.png"]);
    folder.outcome(&render);
    assert!(folder.read("cornell.png") == folder.read("out.png"));
}
