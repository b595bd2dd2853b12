use std::io::Cursor;

use drypoint_codecs::npy::Array;
use drypoint_codecs::picture::{Encoder, Format};
use drypoint_codecs::png::Pixels;

fn encode(format: Format, width: u32, pixels: &[[u8; 4]]) -> Vec<u8> {
    let mut file = Vec::new();
    Encoder::new(format, width, pixels.len() as u32 / width).unwrap().write(pixels.as_flattened(), &mut file).unwrap();
    file
}

fn straight(pixels: &[[u8; 4]]) -> Vec<u8> {
    let divide = |value: u8, alpha: u8| (f64::from(value) * 255.0 / f64::from(alpha.max(1))).round() as u8;
    pixels.iter().flat_map(|&[r, g, b, a]| [divide(r, a), divide(g, a), divide(b, a), a]).collect()
}

/// Premultiplied pixels with what the encoder treats apart: runs of any length, copies of earlier pixels, and noise.
fn random_pixels(random: &mut fastrand::Rng, count: usize) -> Vec<[u8; 4]> {
    let mut pixels: Vec<[u8; 4]> = Vec::new();
    let longest = 1 << random.usize(1..12);
    while pixels.len() < count {
        let alpha = random.choice([0, 255, 255, random.clone().u8(..)]).unwrap();
        let mut color = || [random.u8(..=alpha), random.u8(..=alpha), random.u8(..=alpha), alpha];
        let (first, noise) = (color(), [color(), color(), color()]);
        pixels.extend(noise);
        let (length, distance) = (random.usize(1..longest), random.usize(1..=pixels.len().min(9000)));
        let is_run = random.bool();
        for _ in 0..length {
            pixels.push(if is_run { first } else { pixels[pixels.len() - distance] });
        }
    }
    pixels.truncate(count);
    pixels
}

/// Decodes with the `png` crate, which by default does not check the zlib stream's checksum.
fn decode_png(file: &[u8]) -> Vec<u8> {
    let mut options = png::DecodeOptions::default();
    options.set_ignore_adler32(false);
    let mut reader = png::Decoder::new_with_options(Cursor::new(file), options).read_info().unwrap();
    let mut data = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut data).unwrap();
    reader.finish().unwrap();
    data
}

#[test]
fn random_png_pictures_decode_to_their_pixels() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..400 {
        let widest = 1 << random.u32(1..15);
        let width = random.u32(1..widest);
        let height = random.u32(1..(200_000 / width).min(300));
        let pixels = random_pixels(&mut random, (width * height) as usize);
        assert!(decode_png(&encode(Format::Png, width, &pixels)) == straight(&pixels), "{width} x {height}");
    }
}

#[test]
fn flat_rows_of_every_length_decode_and_are_small() {
    for width in 1..400 {
        let pixels = vec![[9, 8, 7, 255]; 3 * width as usize];
        let file = encode(Format::Png, width, &pixels);
        assert_eq!(Pixels::decode(&file).unwrap().data, pixels.as_flattened());
        assert!(file.len() < 130, "{} bytes at a width of {width}", file.len());
    }
}

#[test]
fn the_other_lossless_formats_hold_straight_alpha() {
    let pixels = random_pixels(&mut fastrand::Rng::with_seed(2), 37 * 150);
    let expected = straight(&pixels);

    let array = Array::decode(&encode(Format::Npy, 37, &pixels)).unwrap();
    assert_eq!((array.shape, &array.data), (vec![150, 37, 4], &expected));

    let tga = encode(Format::Tga, 37, &pixels);
    assert_eq!(tga[..18], [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 37, 0, 150, 0, 32, 0x28]);
    assert!(tga[18..].chunks(4).flat_map(|bgra| [bgra[2], bgra[1], bgra[0], bgra[3]]).eq(expected.iter().copied()));

    let mut decoded = vec![0; expected.len()];
    let webp = Cursor::new(encode(Format::Webp, 37, &pixels));
    image_webp::WebPDecoder::new(webp).unwrap().read_image(&mut decoded).unwrap();
    assert_eq!(decoded, expected);
}

#[test]
fn jpeg_strips_join_into_one_picture_over_white() {
    // Eleven strips, so that the restart markers wrap around; black that grows opaque downwards.
    let (width, height) = (45, 1400);
    let pixels: Vec<_> = (0..width * height).map(|index| [0, 0, 0, (index / width / 6) as u8]).collect();
    let decoded = zune_jpeg::JpegDecoder::new(Cursor::new(encode(Format::Jpeg, width, &pixels))).decode().unwrap();
    assert_eq!(decoded.len(), 3 * pixels.len());
    assert!(
        decoded.chunks(3).zip(&pixels).all(|(rgb, pixel)| rgb.iter().all(|value| value.abs_diff(255 - pixel[3]) <= 2))
    );
}

#[test]
fn sizes_that_a_format_cannot_hold_are_refused() {
    let error = Encoder::new(Format::Tga, 70_000, 2).unwrap_err();
    assert_eq!(error.to_string(), "a TGA picture has 1 to 65535 pixels a side, not 70000 x 2");
    assert!(Encoder::new(Format::Png, 0, 2).is_err());
}
