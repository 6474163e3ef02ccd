//! A whole film, or else its header, a zero and one band, which are packed here so that they pass the checksums.
#![no_main]

use burnish_formats::film::FilmFile;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (header, band) = burnish_fuzz::halves(bytes);
    let mut made = b"BURNFILM\x01\0\0\0".to_vec();
    let mut checksum = [0; 16];
    for (number, part) in (0u64..).zip([header, &lz4_flex::block::compress_prepend_size(band)]) {
        checksum = *blake3::hash(&[part, &checksum, &number.to_le_bytes()].concat()).as_bytes().first_chunk().unwrap();
        made.extend([&(part.len() as u64).to_le_bytes(), part, &checksum].concat());
    }
    let path = burnish_fuzz::written("a.film", if bytes.starts_with(b"BURNFILM") { bytes } else { &made });
    let gauge = FilmFile::open(&path).and_then(FilmFile::inspect).ok().and_then(|contents| contents.gauge);
    let _ = gauge.map(|gauge| (gauge.noise(1 << 32), gauge.samples_for(0.01)));
    if let Ok(merged) = burnish_cli::merge(&[path], &[], false) {
        let _ =
            burnish_formats::Format::Exr.encode(&merged.reel.picture(&merged.reel.label.passes), &mut std::io::sink());
    }
});
