//! Small inputs on which other rasterisers have failed, with their right values.

use super::{assert_near, draw, svg};

#[test]
fn equal_specks_weigh_the_same() {
    assert_eq!(draw(include_str!("../../cases/specks.svg"), "").alphas(), [8; 4]);
}

#[test]
fn vertices_keep_their_fractions() {
    let (top, middle) = ([0, 32, 128, 128, 32, 0], [0, 64, 255, 255, 64, 0]);
    let expected = [top, middle, middle, [0; 6]];
    assert_near(&draw(include_str!("../../cases/subpixel_box.svg"), "").alphas(), expected.as_flattened(), 1);
}

#[test]
fn a_canvas_wider_than_16_bits_is_clipped_rightly() {
    let picture = draw(include_str!("../../cases/wide_clip.svg"), "");
    assert_eq!(picture.size(), (70_000, 2));
    assert!(picture.alphas().into_iter().eq((0..140_000).map(|x| if (9000..69_990).contains(&x) { 255 } else { 0 })));
}

#[test]
fn each_of_90_000_paths_keeps_its_colour() {
    let color = |index: u32| [(index >> 16) as u8, (index >> 8) as u8, index as u8, 255];
    let square = |index| format!(r##"<path d="M{} {}h1v1h-1z" fill="#{index:06x}"/>"##, index % 300, index / 300);
    let picture = draw(svg(300, 300, &(0..90_000).map(square).collect::<String>()), "");
    assert!(picture.pixels().iter().copied().eq((0..90_000).map(color)));
}

#[test]
fn shapes_that_abut_show_no_seam() {
    let file = include_str!("../../cases/shared_edge.svg");
    assert_eq!(draw(file, "--antialias seamless").alphas(), [255; 16]);
    assert_eq!(draw(file, "--antialias none").alphas(), [255; 16]);
    let by_area: Vec<u8> = (0..16).map(|index| if index % 4 + index / 4 == 3 { 191 } else { 255 }).collect();
    assert_near(&draw(file, "").alphas(), &by_area, 1);
}

#[test]
fn edges_that_overlap_in_one_path_count_once() {
    let picture = draw(include_str!("../../cases/overlap_in_one_path.svg"), "--antialias seamless");
    assert_eq!(picture.alphas(), [102, 204, 204, 0, 204, 204, 204, 0]);
}
