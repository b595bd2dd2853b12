//! Grouping the colours of a histogram.
//!
//! The cluster with the greatest squared error is split in two, again and again, and a few rounds of k-means then
//! move each colour to its nearest cluster.

use std::array::from_fn;

use drypoint_scene::Rgba8;

use super::histogram::Bin;

/// Rounds of k-means, if they compare no more than [`MAX_COMPARISONS`] pairs of a colour and a cluster in all.
const MAX_ROUNDS: usize = 4;
const MAX_COMPARISONS: usize = 1 << 25;

/// Transparent and opaque colours are moved this far from the others along the axis of alpha, which keeps them apart.
const ALPHA_GAP: f32 = 1000.0;

/// A cluster is not split if every colour in it is within so many levels of its mean, in each channel: few where that
/// would show as bands, and more on smoothed edges, where it does not show. Each further colour makes the file larger.
const SMOOTH_TOLERANCE: f32 = 2.0;
const EDGE_TOLERANCE: f32 = 16.0;
/// With no more smooth pixels than this, a colour counts as one of edges.
const SMOOTH_PIXELS: u64 = 64;

/// A bin as a point with a weight.
struct Point {
    bin: Bin,
    position: [f32; 4],
    /// The square root of its pixels, so that large flat areas do not take the whole palette from small details.
    weight: f32,
}

impl Point {
    fn new(bin: Bin) -> Self {
        Self { bin, position: position(bin.color), weight: (bin.count as f32).sqrt() }
    }

    fn tolerance(&self) -> f32 {
        if self.bin.smooth > SMOOTH_PIXELS { SMOOTH_TOLERANCE } else { EDGE_TOLERANCE }
    }
}

fn position([r, g, b, a]: Rgba8) -> [f32; 4] {
    let gap = match a {
        0 => -ALPHA_GAP,
        u8::MAX => ALPHA_GAP,
        _ => 0.0,
    };
    [r.into(), g.into(), b.into(), f32::from(a) + gap]
}

/// At most `colors` colours, and for each bin the place of the one that stands for it.
pub(super) fn palette(bins: &[Bin], colors: usize) -> (Vec<Rgba8>, Vec<u8>) {
    if bins.len() <= colors {
        return (bins.iter().map(|bin| bin.color).collect(), (0..=u8::MAX).take(bins.len()).collect());
    }
    let points: Vec<_> = bins.iter().copied().map(Point::new).collect();
    let mut palette: Vec<_> = split(&points, colors).iter().map(|cluster| color_of(&cluster.members)).collect();
    let mut choices = nearest(&points, &palette);
    for _ in 1..(MAX_COMPARISONS / (points.len() * palette.len())).min(MAX_ROUNDS) {
        let mut members = vec![Vec::new(); palette.len()];
        points.iter().zip(&choices).for_each(|(point, &choice)| members[usize::from(choice)].push(point));
        palette = members.iter().filter(|members| !members.is_empty()).map(|members| color_of(members)).collect();
        choices = nearest(&points, &palette);
    }
    (palette, choices)
}

struct Cluster<'a> {
    members: Vec<&'a Point>,
    /// The axis along which they spread the most, and their mean on it.
    axis: usize,
    middle: f32,
    /// Their weighted squared error along that axis; zero if the cluster is not to be split.
    error: f64,
}

impl<'a> Cluster<'a> {
    fn new(members: Vec<&'a Point>) -> Self {
        let mean = weighted_mean(&members, |point| point.position);
        let offset = |point: &Point| from_fn(|axis| point.position[axis] - mean[axis]);
        let errors = weighted_sum(&members, |point| offset(point).map(|distance| distance * distance));
        let axis = (0..4).max_by(|&a, &b| errors[a].total_cmp(&errors[b])).unwrap_or_default();
        let is_visible = members.iter().any(|point| offset(point).iter().any(|error| error.abs() > point.tolerance()));
        Self { members, axis, middle: mean[axis], error: if is_visible { errors[axis] } else { 0.0 } }
    }
}

fn split(points: &[Point], most: usize) -> Vec<Cluster<'_>> {
    let mut clusters = vec![Cluster::new(points.iter().collect())];
    while clusters.len() < most {
        let worst = clusters.iter_mut().max_by(|a, b| a.error.total_cmp(&b.error));
        let Some(worst) = worst.filter(|cluster| cluster.error > 0.0) else { break };
        let (low, high): (Vec<&Point>, Vec<&Point>) =
            worst.members.iter().partition(|point| point.position[worst.axis] < worst.middle);
        if low.is_empty() || high.is_empty() {
            // One member outweighs the others so far that the mean has been rounded to its position.
            worst.error = 0.0;
        } else {
            *worst = Cluster::new(low);
            clusters.push(Cluster::new(high));
        }
    }
    clusters
}

/// The colour that has most of a cluster's pixels, if one has; else their mean.
fn color_of(members: &[&Point]) -> Rgba8 {
    let pixels: u64 = members.iter().map(|point| point.bin.count).sum();
    match members.iter().find(|point| 2 * point.bin.count > pixels) {
        Some(dominant) => dominant.bin.color,
        None => weighted_mean(members, |point| point.bin.color.map(f32::from)).map(|channel| channel.round() as u8),
    }
}

fn weighted_sum(points: &[&Point], value: impl Fn(&Point) -> [f32; 4]) -> [f64; 4] {
    points.iter().fold([0.0; 4], |sum, point| {
        let value = value(point);
        from_fn(|axis| sum[axis] + f64::from(point.weight) * f64::from(value[axis]))
    })
}

fn weighted_mean(points: &[&Point], value: impl Fn(&Point) -> [f32; 4]) -> [f32; 4] {
    let weight: f64 = points.iter().map(|point| f64::from(point.weight)).sum();
    weighted_sum(points, value).map(|sum| (sum / weight) as f32)
}

/// For each point, the place of the nearest colour.
fn nearest(points: &[Point], palette: &[Rgba8]) -> Vec<u8> {
    let axes: [Vec<f32>; 4] = from_fn(|axis| palette.iter().map(|&color| position(color)[axis]).collect());
    let choose = |point: &Point| {
        let [r, g, b, a] = point.position;
        let colors = axes[0].iter().zip(&axes[1]).zip(axes[2].iter().zip(&axes[3]));
        let distances = colors.map(|((red, green), (blue, alpha))| {
            (red - r).powi(2) + (green - g).powi(2) + (blue - b).powi(2) + (alpha - a).powi(2)
        });
        // A squared distance is a whole number below 2^23, so its place fits beneath it, and the minimum vectorises.
        distances.zip(0..).map(|(distance, place)| ((distance as i32) << 8) | place).min().unwrap_or_default() as u8
    };
    points.iter().map(choose).collect()
}
