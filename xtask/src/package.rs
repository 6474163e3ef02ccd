//! Installs Burnish as users would, away from the checkout, and renders a built-in scene with it.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::shell::{cargo, run};

const LIBRARIES: [&str; 3] = ["burnish-core", "burnish-formats", "burnish-scenes"];

pub fn test() -> Result<()> {
    cargo("package --workspace")?;
    let scratch = tempfile::tempdir()?;
    let checkout = std::env::current_dir()?;
    let within = |program: &Path| {
        let mut command = Command::new(program);
        command.current_dir(&scratch).env("CARGO_TARGET_DIR", scratch.path().join("target"));
        command
    };
    let version = env!("CARGO_PKG_VERSION");
    for name in LIBRARIES.into_iter().chain(["burnish-cli"]) {
        run(within("tar".as_ref()).arg("-xzf").arg(checkout.join(format!("target/package/{name}-{version}.crate"))))?;
    }
    // The libraries are in no registry, so their packages stand in for one.
    let patches = LIBRARIES.map(|name| format!("--config=patch.crates-io.{name}.path='{name}-{version}'"));
    let packages = [format!("--path=burnish-cli-{version}")].into_iter().chain(patches).collect();
    let git = vec!["--locked".into(), format!("--git=file://{}", checkout.display()), "burnish-cli".into()];
    for (name, source) in [("packages", packages), ("git", git)] {
        run(within(env!("CARGO").as_ref()).args(["install", "--root", name]).args(source))?;
        let burnish = scratch.path().join(name).join("bin/burnish");
        run(within(&burnish).args(["render", "model", "--samples", "4", "-o", &format!("{name}.png")]))?;
    }
    let [first, second] = ["packages.png", "git.png"].map(|name| std::fs::read(scratch.path().join(name)));
    ensure!(first? == second?, "the two installations give different pictures");
    Ok(())
}
