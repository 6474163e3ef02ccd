//! `--tev`, against a listener on loopback that reads tev's packets.

use std::io::Read;
use std::net::TcpListener;

use crate::support::*;

fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let flag = format!("--tev {}", listener.local_addr().unwrap());
    (listener, flag)
}

/// Each packet, without its length. One that is cut off is left out.
fn packets(mut stream: impl Read) -> impl Iterator<Item = Vec<u8>> {
    std::iter::from_fn(move || {
        let mut length = [0; 4];
        stream.read_exact(&mut length).ok()?;
        let mut packet = vec![0; u32::from_le_bytes(length) as usize - 4];
        stream.read_exact(&mut packet).ok().map(|()| packet)
    })
}

fn words(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

#[test]
fn the_viewer_sees_the_picture_converge_to_the_output() {
    let folder = Folder::new();
    let (listener, flag) = listen();
    let mut render =
        folder.command(&format!("render cornell --size 5x11 --time 1500ms -q -o a.pfm {flag}")).spawn().unwrap();
    let packets: Vec<_> = packets(listener.accept().unwrap().0).collect();
    assert!(render.wait().unwrap().success());
    assert_eq!(packets[0], [b"\x04\x01a.pfm\0", &words(&[5, 11, 3])[..], b"R\0G\0B\0"].concat());

    let mut pictures = Vec::new();
    for bands in packets[1..].chunks(2) {
        let values = bands.iter().zip([(0, 8), (8, 3)]).flat_map(|(packet, (y, height))| {
            let place = words(&[0, y, 5, height, 0, 0, 1, 0, 2, 0, 3, 0, 3, 0, 3, 0]);
            packet.strip_prefix(&[b"\x06\0a.pfm\0", &words(&[3])[..], b"R\0G\0B\0", &place].concat()[..]).unwrap()
        });
        pictures.push(values.copied().collect::<Vec<u8>>());
    }
    let output = folder.read("a.pfm").rchunks_exact(5 * 12).take(11).collect::<Vec<_>>().concat();
    assert!(pictures.len() >= 2 && pictures[0] != output && pictures.last() == Some(&output));
}

#[test]
fn a_viewer_that_is_absent_never_reads_or_hangs_up_changes_nothing() {
    const RENDER: &str = "render mirror --size 1600x900 --samples 2";
    let folder = Folder::new();
    let whole = folder.outcome(RENDER);
    // The picture is more than a socket holds.
    let (_deaf, flag) = listen();
    assert_eq!(folder.outcome(&format!("{RENDER} {flag}")), whole);

    let (rude, flag) = listen();
    let hanging_up = std::thread::spawn(move || drop(rude.accept()));
    assert_eq!(folder.outcome(&format!("{RENDER} {flag}")), whole);
    hanging_up.join().unwrap();
    assert_eq!(folder.run(&format!("{RENDER} {flag}"), 0).matches("no tev at 127.0.0.1").count(), 1);
    assert_says(&folder.run("render --tev mirror", 2), &["HOST:PORT"]);
}
