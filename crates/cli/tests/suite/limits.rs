//! The limits that can be reached quickly, each from both sides. `docs/limits.md` lists them all.

use crate::support::*;

/// `command` prepares a run with this number.
#[track_caller]
fn assert_limit(limit: u64, cause: &str, command: impl Fn(&Folder, u64) -> String) {
    let folder = Folder::new();
    folder.run(&command(&folder, limit), 0);
    let output = folder.command(&command(&folder, limit + 1)).output().unwrap();
    assert!(matches!(output.status.code(), Some(1 | 2)), "{output:?}");
    assert_says(&String::from_utf8(output.stderr).unwrap(), &[cause]);
}

fn render(folder: &Folder, name: &str, text: impl AsRef<[u8]>) -> String {
    folder.write(name, text);
    format!("render {name} --size 2x2 --samples 1")
}

#[test]
fn settings_end_at_their_limits() {
    assert_limit(1 << 20, "1048576", |_, side| {
        format!("render mirror --size {side}x{side} --crop 0,0,2,2 --samples 1")
    });
    assert_limit(1 << 32, "4294967296", |_, count| {
        format!("render mirror --size 1x1 --samples {count} --shard 999999/1000000")
    });
    assert_limit(1 << 24, "16777216", |_, count| format!("render mirror --size 2x2 --samples 1 --max-bounces {count}"));
    assert_limit(1_000_000, "1000000", |_, count| format!("render mirror --size 2x2 --shard 0/{count} --film a.film"));
    assert_limit(65_535, "65535", |_, side| format!("render mirror --size {side}x1 --samples 1 -o a.jpg"));
}

#[test]
fn images_and_polygons_end_at_their_limits() {
    assert_limit(65_536, "65536 a side", |folder, side| {
        folder.write_pfm("a.pfm", (side as u32, 1), |x, _| glam::DVec3::splat(x));
        "render mirror --size 2x2 --samples 1 --env a.pfm".into()
    });
    assert_limit(50_000, "50000", |folder, count| {
        let corner = |index: u64| libm::sincos(std::f64::consts::TAU * index as f64 / count as f64);
        let vertices: String = (0..count).map(corner).map(|(x, y)| format!("v {x} {y} 0\n")).collect();
        render(
            folder,
            "a.obj",
            vertices + "f" + &(1..=count).map(|index| format!(" {index}")).collect::<String>() + "\n",
        )
    });
}

#[test]
fn nesting_ends_at_its_limits() {
    assert_limit(10_000, "10000", |folder, depth| {
        let [begin, end] = ["AttributeBegin\n", "AttributeEnd\n"].map(|line| line.repeat(depth as usize));
        render(folder, "a.pbrt", format!("WorldBegin\n{begin}Shape \"sphere\"\n{end}"))
    });
    assert_limit(100, "100", |folder, depth| {
        let files = depth + 1;
        (2..files).for_each(|file| _ = folder.write(&format!("{file}.pbrt"), format!("Include \"{}.pbrt\"", file + 1)));
        render(folder.write(&format!("{files}.pbrt"), "Shape \"sphere\""), "1.pbrt", "WorldBegin Include \"2.pbrt\"")
    });
    let deep = format!("objects = {}{}", "[".repeat(100_000), "]".repeat(100_000));
    let folder = Folder::new();
    assert_says(&folder.run(&render(&folder, "a.toml", deep), 1), &["a.toml:1"]);
}
