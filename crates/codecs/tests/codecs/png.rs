use drypoint_codecs::png::{Depth, Pixels};

#[test]
fn every_layout_survives_a_round_trip() {
    for channels in 1..=4 {
        for (depth, size) in [(Depth::Eight, 1), (Depth::Sixteen, 2)] {
            let data = (0..7 * 3 * channels * size).map(|byte| byte as u8).collect();
            let pixels = Pixels { width: 7, height: 3, channels, depth, data };
            let mut bytes = Vec::new();
            pixels.write(&mut bytes).unwrap();
            assert_eq!(Pixels::decode(&bytes).unwrap(), pixels);
            assert!(Pixels::decode(&bytes[..bytes.len() / 2]).is_err());
        }
    }
}
