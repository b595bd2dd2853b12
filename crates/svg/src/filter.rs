//! usvg's filters, with primitives in error drawing nothing, as they do in browsers and in SVG 1.1.

use drypoint_scene::filter::{ConvolveMatrix, Filter, Flood, Node, Primitive};

/// `filter`, with each invalid convolution replaced by transparent black.
pub(super) fn checked(filter: &usvg::filter::Filter) -> Filter<&usvg::Group> {
    let mut checked = Filter::new(filter.region);
    for node in filter.nodes() {
        let (primitive, inputs) = match &node.primitive {
            Primitive::ConvolveMatrix(matrix) if !is_valid(matrix) => {
                (Primitive::Flood(Flood { opacity: 0.0, ..Flood::default() }), Vec::new())
            }
            valid => (valid.as_ref(), node.inputs.clone()),
        };
        checked.push(Node {
            primitive,
            inputs,
            subregion: node.subregion,
            color_interpolation: node.color_interpolation,
        });
    }
    checked
}

fn is_valid(matrix: &ConvolveMatrix) -> bool {
    let is_inside =
        |target: Option<i32>, order| target.is_none_or(|target| (0..i64::from(order)).contains(&target.into()));
    matrix.kernel.len() as u64 == u64::from(matrix.order_x) * u64::from(matrix.order_y)
        && is_inside(matrix.target_x, matrix.order_x)
        && is_inside(matrix.target_y, matrix.order_y)
}
