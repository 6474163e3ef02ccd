//! The manual's scenes load, its commands run, its links lead somewhere, and it leaves out no key and no flag.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::*;

/// Stands for the binary, and makes each command quick.
const QUICK: &str = r#"#!/bin/sh
command=$1; shift
# Without the denoiser, a command still writes the files that later ones read.
for word; do
  shift
  [ "$word" = --denoise ] && [ -z "$BURNISH_OIDN" ] || set -- "$@" "$word"
done
case "$command $*" in
  *--tev*) set -- "$@" --size 4x4 --tev "$VIEWER";;
  render*--time*|render*--noise*) set -- "$@" --size 4x4 --samples 4;;
  render*) set -- "$@" --size 4x4;;
  slurm*) set -- --dry-run "$@";;
  scaling*) set -- "$@" --size 4x4 --samples 4 --repeats 1;;
esac
"$REAL" "$command" "$@"
status=$?
[ $status = 3 ] || exit $status
"#;

const GLTF: &str = r#"{ "asset": { "version": "2.0" },
    "nodes": [{ "mesh": 0 }, { "name": "Entrance", "camera": 0, "translation": [0, 0, 3] }],
    "cameras": [{ "type": "perspective", "perspective": { "yfov": 1, "znear": 0.1 } }],
    "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] }], "materials": [{ "name": "Worktop" }],
    "accessors": [{ "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3 }],
    "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
    "buffers": [{ "byteLength": 36, "uri": "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA" }] }"#;

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let paths =
        root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path()).chain([root.join("README.md")]);
    paths.filter(|path| path.is_file()).map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// With the files that the pages speak of.
fn folder() -> Folder {
    let folder = Folder::new();
    for name in ["model.glb", "kitchen.glb", "hall.gltf"] {
        folder.write(name, GLTF);
    }
    for name in ["sky.hdr", "wood.png", "grain.png"] {
        folder.write_pfm(name, (2, 1), |_, _| glam::DVec3::ONE);
    }
    folder.write("scene.toml", burnish_scenes::Example::named("swatch").unwrap().text);
    folder.write("scene.pbrt", "WorldBegin LightSource \"infinite\" Shape \"sphere\"").write("model.obj", icosphere(0));
    folder.write("part.stl", "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid\n");
    folder
}

#[test]
fn its_scenes_render_and_fit_the_schema() {
    let validate = crate::reference::validator();
    let folder = folder();
    let pages = pages();
    let scenes: Vec<&str> = pages.iter().flat_map(|(_, page)| blocks(page, "toml")).collect();
    for scene in &scenes {
        validate(scene).unwrap();
        assert!(folder.render(scene, 4, 4).mean().is_finite());
    }
    assert!(scenes.len() >= 5);
}

#[test]
fn its_commands_run() {
    let viewer = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut count = 0;
    for (path, page) in pages() {
        let folder = folder();
        for (name, script) in [("bin/burnish", QUICK), ("bin/scontrol", "#!/bin/sh\n")] {
            std::fs::set_permissions(folder.write(name, script).path(name), PermissionsExt::from_mode(0o755)).unwrap();
        }
        let needs_other_tools =
            |line: &&str| ["cargo ", "micromamba ", "export ", "parallel "].iter().any(|tool| line.starts_with(tool));
        let lines: Vec<&str> =
            blocks(&page, "sh").flat_map(str::lines).filter(|line| !needs_other_tools(line)).collect();
        let mut shell = Command::new("sh");
        shell.args(["-exc", &lines.join("\n")]).current_dir(folder.path("")).env("HOME", folder.path(""));
        shell.env("PATH", format!("{}:{}", folder.path("bin").display(), std::env::var("PATH").unwrap()));
        let output = shell
            .env("REAL", env!("CARGO_BIN_EXE_burnish"))
            .env("VIEWER", viewer.local_addr().unwrap().to_string())
            .output()
            .unwrap();
        assert!(output.status.success(), "{}:\n{}", path.display(), String::from_utf8_lossy(&output.stderr));
        count += lines.len();
    }
    assert!(count >= 30);
}

#[test]
fn its_links_lead_to_files_and_headings() {
    let anchor = |heading: &str| {
        heading.trim().to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for (path, page) in pages() {
        for link in
            page.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|link| !link.starts_with("http"))
        {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_heading = |text: String| {
                text.lines().any(|line| line.starts_with('#') && anchor(line.trim_start_matches('#')) == heading)
            };
            assert!(
                target.exists() && (heading.is_empty() || std::fs::read_to_string(target).is_ok_and(has_heading)),
                "{}: {link}",
                path.display()
            );
        }
    }
}

#[test]
fn it_names_every_key_type_and_flag() {
    fn names(schema: &Value) -> Vec<String> {
        let parts = schema
            .as_object()
            .into_iter()
            .flat_map(|object| object.values())
            .chain(schema.as_array().into_iter().flatten());
        let keys = schema["properties"].as_object().into_iter().flat_map(|keys| keys.keys().cloned());
        keys.chain(schema["const"].as_str().map(String::from)).chain(parts.flat_map(names)).collect()
    }
    let (manual, folder): (String, _) = (pages().into_iter().map(|(_, page)| page).collect(), Folder::new());
    for name in names(&serde_json::from_str(&folder.run("schema", 0)).unwrap()) {
        assert!(["`{}`", "`\"{}\"`", "[{}]"].iter().any(|form| manual.contains(&form.replace("{}", &name))), "{name}");
    }
    for command in ["render", "merge", "slurm", "scaling", "diff", "info", "scenes", "man"] {
        let help = folder.run(&format!("{command} -h"), 0);
        let flags = help.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').filter(|word| word.starts_with("--"));
        flags.for_each(|flag| assert!(manual.contains(flag), "{command} {flag}"));
    }
}
