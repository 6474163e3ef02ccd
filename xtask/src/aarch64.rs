//! Renders every example on 64-bit Arm under qemu, and compares the bytes with this machine's.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell::{built, command, output, release_binary, run};

const TARGET: &str = "aarch64-unknown-linux-gnu";
const NEEDS: &str = "this needs Debian's gcc-aarch64-linux-gnu and qemu-user, and either rustup's target \
                     aarch64-unknown-linux-gnu or a --toolchain that has it";
const SETTINGS: &str = "--size 64x36 --samples 24 --aov albedo,normal,depth,variance,id --quiet";

pub fn compare(toolchain: Option<&Path>) -> Result<()> {
    let native = release_binary()?;
    let cargo = toolchain.map_or(env!("CARGO").into(), |folder| folder.join("bin/cargo"));
    let mut build =
        command(cargo, &format!("build --release --bin burnish --target {TARGET} --target-dir target/aarch64"));
    build.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
    if let Some(folder) = toolchain {
        build.env("RUSTC", folder.join("bin/rustc"));
    }
    let foreign = built(&mut build).context(NEEDS)?;

    let scratch = tempfile::tempdir()?;
    let in_scratch =
        |mut command: Command, arguments: &str| run(command.args(arguments.split(' ')).current_dir(&scratch));
    let here = |arguments: &str| in_scratch(Command::new(&native), arguments);
    let on_arm = |arguments: &str| {
        let mut qemu = command("qemu-aarch64", "-L /usr/aarch64-linux-gnu");
        qemu.arg(&foreign);
        in_scratch(qemu, arguments).context(NEEDS)
    };
    let files = |stem: &str| format!("--film {stem}.film -o {stem}.exr -o {stem}.png");
    let mut differing = Vec::new();
    for name in output(&mut command(&native, "scenes"))?.lines().filter_map(|line| line.split(' ').next()) {
        let render = format!("render {name} {SETTINGS}");
        here(&format!("{render} {}", files(&format!("{name}-here"))))?;
        on_arm(&format!("{render} {}", files(&format!("{name}-arm"))))?;
        // One film is also begun on Arm, and finished here.
        on_arm(&format!("{render} --samples 7 {}", files(&format!("{name}-both"))))?;
        here(&format!("{render} {}", files(&format!("{name}-both"))))?;
        let read = |place: &str| {
            ["film", "exr", "png"].map(|kind| std::fs::read(scratch.path().join(format!("{name}-{place}.{kind}"))).ok())
        };
        let is_equal =
            read("here").iter().all(Option::is_some) && ["arm", "both"].iter().all(|place| read(place) == read("here"));
        println!("{name:<17}{}", if is_equal { "the same film, EXR and PNG" } else { "DIFFERS" });
        differing.extend((!is_equal).then_some(name.to_owned()));
    }
    ensure!(differing.is_empty(), "these differ on Arm: {}", differing.join(", "));
    Ok(())
}
