//! No damage to an image makes its reader panic.

use image::ImageFormat;

use super::makers::*;
use super::*;

fn samples() -> Vec<Vec<u8>> {
    let common = |format| encoded(5, 3, format, |x, y| [x as u8, y as u8, 9]);
    let planar: [(u16, &[u16]); 4] = [(258, &[8; 3]), (262, &[2]), (277, &[3]), (284, &[2])];
    let mut compressed = std::io::Cursor::new(Vec::new());
    let encoder = tiff::encoder::TiffEncoder::new(&mut compressed).unwrap();
    let mut encoder = encoder.with_compression(tiff::encoder::Compression::Lzw);
    encoder.write_image::<tiff::encoder::colortype::RGBA16>(3, 2, &[7; 24]).unwrap();
    vec![
        common(ImageFormat::Gif),
        common(ImageFormat::Qoi),
        compressed.into_inner(),
        tiff([2, 1], &planar, &[&[1, 2], &[3, 4], &[5, 6]]),
        compressed_dds([5, 3], b"DXT5", &[9; 32]),
        dxgi_dds([3, 3], 95, &[9; 16]),
        dds([1, 2], [0x40, 0, 16, 0xf800, 0x7e0, 0x1f, 0], &[9; 4]),
        ktx2(&[[9; 4]; 4], "ru"),
        exr((2, 2), |_, _| [1.0; 4], |_, own| own.layer_position = (1, -1).into()),
        jpeg_with_gain_map(1, &gain_map_xmp("g:GainMapMax='2'", "")),
    ]
}

#[test]
fn a_changed_byte_gives_a_whole_image_or_an_error_that_names_the_file() {
    let folder = Folder::new();
    for sample in samples() {
        assert!(sky(&sample).is_ok());
        // Setting a whole byte of a size would make the image huge and the test slow.
        let is_ktx2 = sample[1..].starts_with(b"KTX");
        for at in 0..sample.len() {
            let mut damaged = sample.clone();
            damaged[at] = if is_ktx2 && at > 28 { 255 } else { damaged[at] ^ 1 << (at % 3) };
            match burnish_formats::Stored::read(&folder.write("damaged", damaged).path("damaged")) {
                Ok(image) => assert!(!image.picture(Encoding::Linear).pixels.is_empty()),
                Err(error) => assert_says(&error.to_string(), &["damaged: "]),
            }
        }
    }
}

#[test]
fn a_file_that_is_cut_off_is_refused() {
    for sample in samples() {
        for length in [4, sample.len() / 4, sample.len() - 12] {
            assert!(sky(&sample[..length]).is_err(), "{length} bytes of {:?}", &sample[..4]);
        }
    }
}

#[test]
fn sizes_that_a_small_file_cannot_hold_are_refused() {
    let mut level = ktx2(&[[9; 4]; 4], "rd");
    level[101] = 1;
    assert_says(&sky(&level).unwrap_err(), &["claims more bytes"]);
    level[80..88].fill(255);
    assert_says(&sky(&level).unwrap_err(), &["ends beyond the file"]);
    assert_says(&sky(&compressed_dds([16_384; 2], b"DXT1", &[0; 8])).unwrap_err(), &["8 of 134217728 bytes"]);
    assert_says(&sky(&tiff([16_384; 2], &[(258, &[16]), (262, &[1])], &[&[0; 8]])).unwrap_err(), &["limits"]);
    let window = exr((1, 1), |_, _| [1.0; 4], |shared, _| shared.display_window.size = (1 << 20, 1).into());
    assert_says(&sky(&window).unwrap_err(), &["the limit is 65536 a side"]);
}
