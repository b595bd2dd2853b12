//! Analyses a filter graph without running it: how far it reads, where its result can be visible, and what it costs.

use drypoint_scene::Scene;
use drypoint_scene::encoding::EVERYWHERE;
use drypoint_scene::filter::{
    ColorMatrix, CompositeOperator, EdgeMode, Filter, Input, Node, Primitive, TransferFunction,
};
use kurbo::{Rect, Vec2};
use std::sync::Arc;

/// Covers rounding, and the neighbours from which lighting takes a slope.
const MARGIN: Vec2 = Vec2::new(1.0, 1.0);
const UNBOUNDED: Vec2 = Vec2::new(f64::INFINITY, f64::INFINITY);

type Graph = Filter<Arc<Scene>>;

/// The extent and the cost of a chain of filters at one scale. Lengths are in texels.
#[derive(Clone, Copy)]
pub struct Footprint {
    /// How far along x and y a texel of the result can be from the texels that it depends on.
    pub reach: Vec2,
    /// A wide blur works on a coarser grid, whose cells have at most this size along x and y. The result is the same in
    /// every window only if the source starts at a corner of that grid.
    pub grid: Vec2,
    /// The bounds of the part of the result that is not transparent.
    pub ink: Option<Rect>,
    /// The work of one texel.
    pub texel_work: f64,
    /// The work that does not depend on the number of texels.
    pub fixed_work: f64,
}

impl Footprint {
    /// `scale` is the size in texels of a unit along x and y, and `source` holds all that the source graphic draws.
    pub fn new(filters: &[Graph], scale: Vec2, source: Option<Rect>) -> Self {
        let nodes = || filters.iter().flat_map(Filter::nodes);
        let scaler = Scaler { scale, is_exact: nodes().any(|node| amplifies(&node.primitive)) };
        let mut result = Output { reach: Vec2::ZERO, ink: source };
        let mut outputs: Vec<Output> = Vec::new();
        for filter in filters {
            outputs.clear();
            for node in filter.nodes() {
                let input = |input: &Input| if let Input::Result(index) = *input { outputs[index] } else { result };
                outputs.push(scaler.output(node, input));
            }
            result = outputs.last().copied().unwrap_or_default();
        }
        Self {
            reach: result.reach,
            grid: nodes().map(|node| scaler.grid(&node.primitive)).fold(Vec2::new(1.0, 1.0), larger),
            ink: result.ink,
            texel_work: nodes().map(texel_work).sum(),
            fixed_work: nodes().map(|node| fixed_work(&node.primitive)).sum(),
        }
    }
}

/// What is known of the result of one primitive; see [`Footprint`].
#[derive(Clone, Copy, Default)]
struct Output {
    reach: Vec2,
    ink: Option<Rect>,
}

struct Scaler {
    scale: Vec2,
    /// True if a later primitive would amplify a difference of one level, so that none may be lost at the edge of a
    /// window.
    is_exact: bool,
}

impl Scaler {
    fn texels(&self, x: f32, y: f32) -> Vec2 {
        Vec2::new(f64::from(x) * self.scale.x, f64::from(y) * self.scale.y)
    }

    fn span(&self, x: f32, y: f32) -> Vec2 {
        self.texels(x.abs(), y.abs()) + MARGIN
    }

    fn deviation(&self, primitive: &Primitive<Arc<Scene>>) -> Vec2 {
        match primitive {
            Primitive::GaussianBlur(blur) => self.texels(blur.std_dev_x.max(0.0), blur.std_dev_y.max(0.0)),
            Primitive::DropShadow(shadow) => self.texels(shadow.std_dev_x.max(0.0), shadow.std_dev_y.max(0.0)),
            _ => Vec2::ZERO,
        }
    }

    /// `filtra` halves an image until the deviation is at most 2 texels, so a cell is smaller than the deviation.
    fn grid(&self, primitive: &Primitive<Arc<Scene>>) -> Vec2 {
        let cell = |deviation: f64| (deviation.clamp(2.0, 65536.0).log2().ceil() - 1.0).exp2();
        let deviation = self.deviation(primitive);
        Vec2::new(cell(deviation.x), cell(deviation.y))
    }

    /// A Gaussian is below a thousandth of its peak beyond 4 deviations. It is cut off at 3, and resampling to and from
    /// the coarse grid spreads that by less than 4 cells.
    fn blur_reach(&self, primitive: &Primitive<Arc<Scene>>) -> Vec2 {
        let deviation = self.deviation(primitive);
        if self.is_exact { 3.0 * deviation + 4.0 * self.grid(primitive) } else { 4.0 * deviation + MARGIN }
    }

    fn output(&self, node: &Node<Arc<Scene>>, input: impl Fn(&Input) -> Output) -> Output {
        let primitive = &node.primitive;
        let own_reach = match primitive {
            Primitive::GaussianBlur(_) => self.blur_reach(primitive),
            Primitive::DropShadow(shadow) => self.blur_reach(primitive) + self.span(shadow.dx, shadow.dy),
            Primitive::Offset(offset) => self.span(offset.dx, offset.dy),
            Primitive::Morphology(morphology) => self.span(morphology.radius_x, morphology.radius_y),
            Primitive::DisplacementMap(map) => self.span(map.scale, map.scale),
            Primitive::ConvolveMatrix(matrix) if matrix.edge_mode == EdgeMode::Wrap => UNBOUNDED,
            Primitive::ConvolveMatrix(matrix) => Vec2::new(matrix.order_x.max(3).into(), matrix.order_y.max(3).into()),
            Primitive::DiffuseLighting(_) | Primitive::SpecularLighting(_) => MARGIN,
            Primitive::Tile(_) => UNBOUNDED,
            _ => Vec2::ZERO,
        };
        let ink_of = |place: usize| node.inputs.get(place).and_then(|name| input(name).ink);
        let all_ink = node.inputs.iter().filter_map(|name| input(name).ink).reduce(|a, b| a.union(b));
        let ink = match primitive {
            _ if paints_on_nothing(primitive) => Some(EVERYWHERE),
            Primitive::Composite(composite) => match composite.operator {
                CompositeOperator::In => ink_of(0).zip(ink_of(1)).map(|(a, b)| a.intersect(b)),
                CompositeOperator::Out => ink_of(0),
                CompositeOperator::Atop => ink_of(1),
                _ => all_ink,
            },
            Primitive::DisplacementMap(_) => ink_of(0),
            _ => all_ink,
        };
        let inherited_reach = node.inputs.iter().map(|name| input(name).reach).fold(Vec2::ZERO, larger);
        Output { reach: own_reach + inherited_reach, ink: ink.map(|ink| ink.inflate(own_reach.x, own_reach.y)) }
    }
}

fn larger(a: Vec2, b: Vec2) -> Vec2 {
    Vec2::new(a.x.max(b.x), a.y.max(b.y))
}

/// Whether the result can show where all the inputs are transparent.
fn paints_on_nothing(primitive: &Primitive<Arc<Scene>>) -> bool {
    match primitive {
        Primitive::Flood(flood) => flood.opacity != 0.0 && flood.color.a != 0.0,
        Primitive::ColorMatrix(ColorMatrix::Matrix([.., alpha_offset])) => *alpha_offset > 0.0,
        Primitive::Composite(composite) => {
            matches!(composite.operator, CompositeOperator::Arithmetic { k4, .. } if k4 > 0.0)
        }
        Primitive::ConvolveMatrix(matrix) => matrix.bias != 0.0,
        Primitive::ComponentTransfer(transfer) => match &transfer.alpha {
            TransferFunction::Identity => false,
            TransferFunction::Table(values) | TransferFunction::Discrete(values) => {
                values.first().is_some_and(|&value| value > 0.0)
            }
            TransferFunction::Linear { intercept, .. } => *intercept > 0.0,
            TransferFunction::Gamma { exponent, offset, .. } => *offset > 0.0 || *exponent <= 0.0,
        },
        Primitive::Image(_) | Primitive::Turbulence(_) => true,
        Primitive::DiffuseLighting(_) | Primitive::SpecularLighting(_) => true,
        _ => false,
    }
}

/// Whether a difference of one level in an input can become a visible one in the result.
fn amplifies(primitive: &Primitive<Arc<Scene>>) -> bool {
    match primitive {
        Primitive::Composite(composite) => matches!(composite.operator, CompositeOperator::Arithmetic { .. }),
        Primitive::ColorMatrix(ColorMatrix::Matrix(matrix)) => matrix.iter().any(|factor| factor.abs() > 2.0),
        Primitive::ComponentTransfer(_) | Primitive::ConvolveMatrix(_) | Primitive::DisplacementMap(_) => true,
        Primitive::DiffuseLighting(_) | Primitive::SpecularLighting(_) => true,
        _ => false,
    }
}

/// In the units of [`Limits::work`](crate::Limits::work).
fn texel_work(node: &Node<Arc<Scene>>) -> f64 {
    /// `filtra` leaves out the octaves after these.
    const MOST_OCTAVES: i32 = 24;
    /// Reading an input, and perhaps converting it to another colour space.
    const INPUT: f64 = 0.5;
    let own = match &node.primitive {
        Primitive::Turbulence(noise) => 2.0 + 4.0 * f64::from(noise.num_octaves.clamp(1, MOST_OCTAVES)),
        Primitive::ConvolveMatrix(matrix) => 2.0 + 0.4 * matrix.kernel.len() as f64,
        Primitive::DiffuseLighting(_) | Primitive::SpecularLighting(_) => 5.0,
        Primitive::DropShadow(_) | Primitive::DisplacementMap(_) => 4.0,
        Primitive::ComponentTransfer(_) | Primitive::Morphology(_) | Primitive::Blend(_) => 3.0,
        Primitive::GaussianBlur(_) | Primitive::ColorMatrix(_) | Primitive::Composite(_) => 1.5,
        _ => 0.25,
    };
    own + INPUT * node.inputs.len() as f64
}

fn fixed_work(primitive: &Primitive<Arc<Scene>>) -> f64 {
    match primitive {
        // These two build tables first.
        Primitive::Turbulence(_) | Primitive::ComponentTransfer(_) => 20_000.0,
        _ => 1500.0,
    }
}
