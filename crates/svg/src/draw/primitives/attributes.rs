//! The attributes of each kind of filter primitive, with the defaults of Filter Effects 1.

use drypoint_scene::filter::*;
use drypoint_scene::kurbo::{Affine, Point, Vec2};

use super::narrow;
use crate::css::Style;
use crate::dom::Element;
use crate::draw::Reader;
use crate::values::{Axis, NumberList, filter_color};

/// What a primitive that is in error gives.
const TRANSPARENT: Flood = Flood { color: Color::BLACK, opacity: 0.0 };

#[derive(Clone, Copy)]
pub(super) struct Attributes<'a, 'b> {
    pub reader: &'b Reader<'a>,
    pub element: Element<'a>,
    pub style: &'b Style,
    /// From the primitives' units to the user space.
    pub to_user: Affine,
    /// The point of the user space at which the filter's own space has its origin.
    pub origin: Vec2,
}

impl Attributes<'_, '_> {
    /// The primitive that the element describes, unless it is not one. `feImage` is not read here.
    pub fn primitive<I>(self) -> Option<Primitive<I>> {
        let flood_color = filter_color(self.style.details.flood_color.resolve(self.style.color()));
        let flood_opacity = self.style.details.flood_opacity.0;
        let in_error = Primitive::Flood(TRANSPARENT);
        Some(match self.element.name() {
            "feBlend" => Primitive::Blend(Blend { mode: self.blend_mode(), no_composite: false }),
            "feColorMatrix" => Primitive::ColorMatrix(self.color_matrix()),
            "feComponentTransfer" => {
                let [red, green, blue, alpha] = ["feFuncR", "feFuncG", "feFuncB", "feFuncA"].map(|name| {
                    let function = self.element.children().filter(|child| child.name() == name).last();
                    function.map_or(TransferFunction::Identity, |element| Self { element, ..self }.transfer_function())
                });
                Primitive::ComponentTransfer(ComponentTransfer { red, green, blue, alpha })
            }
            "feComposite" => Primitive::Composite(Composite { operator: self.composite_operator() }),
            "feConvolveMatrix" => self.convolution().map_or(in_error, Primitive::ConvolveMatrix),
            "feDiffuseLighting" => self.light().map_or(in_error, |light| {
                Primitive::DiffuseLighting(DiffuseLighting {
                    surface_scale: self.number("surfaceScale", 1.0),
                    diffuse_constant: self.number("diffuseConstant", 1.0),
                    lighting_color: self.lighting_color(),
                    ..DiffuseLighting::new(light)
                })
            }),
            "feDisplacementMap" => {
                let [x_channel, y_channel] = ["xChannelSelector", "yChannelSelector"].map(|name| {
                    use ColorChannel::{A, B, G, R};
                    self.keyword(name, [A, R, G, B], ColorChannel::keyword)
                });
                let [scale_x, scale_y] = self.in_user_space([self.number("scale", 0.0); 2]);
                Primitive::DisplacementMap(DisplacementMap { scale: (scale_x + scale_y) / 2.0, x_channel, y_channel })
            }
            "feDropShadow" => {
                let [dx, dy] = self.in_user_space([self.number("dx", 2.0), self.number("dy", 2.0)]);
                let [std_dev_x, std_dev_y] = self.in_user_space(self.sizes("stdDeviation", 2.0));
                Primitive::DropShadow(DropShadow {
                    dx,
                    dy,
                    std_dev_x,
                    std_dev_y,
                    color: flood_color,
                    opacity: flood_opacity,
                })
            }
            "feFlood" => Primitive::Flood(Flood { color: flood_color, opacity: flood_opacity }),
            "feGaussianBlur" => {
                let [std_dev_x, std_dev_y] = self.in_user_space(self.sizes("stdDeviation", 0.0));
                Primitive::GaussianBlur(GaussianBlur {
                    std_dev_x,
                    std_dev_y,
                    edge_mode: self.edge_mode(EdgeMode::None),
                })
            }
            "feMerge" => Primitive::Merge(Merge),
            "feMorphology" => {
                let operators = [MorphologyOperator::Erode, MorphologyOperator::Dilate];
                let [radius_x, radius_y] = self.in_user_space(self.sizes("radius", 0.0));
                Primitive::Morphology(Morphology {
                    operator: self.keyword("operator", operators, MorphologyOperator::keyword),
                    radius_x,
                    radius_y,
                })
            }
            "feOffset" => {
                let [dx, dy] = self.in_user_space([self.number("dx", 0.0), self.number("dy", 0.0)]);
                Primitive::Offset(Offset { dx, dy })
            }
            "feSpecularLighting" => self.light().map_or(in_error, |light| {
                Primitive::SpecularLighting(SpecularLighting {
                    surface_scale: self.number("surfaceScale", 1.0),
                    specular_constant: self.number("specularConstant", 1.0),
                    specular_exponent: self.number("specularExponent", 1.0),
                    lighting_color: self.lighting_color(),
                    ..SpecularLighting::new(light)
                })
            }),
            "feTile" => Primitive::Tile(Tile),
            "feTurbulence" => {
                let [base_frequency_x, base_frequency_y] = self.sizes("baseFrequency", 0.0);
                Primitive::Turbulence(Turbulence {
                    base_frequency_x,
                    base_frequency_y,
                    num_octaves: self.number("numOctaves", 1.0).max(0.0) as i32,
                    seed: self.number("seed", 0.0),
                    stitch_tiles: self.element.attribute("stitchTiles") == Some("stitch"),
                    kind: self.keyword(
                        "type",
                        [TurbulenceType::Turbulence, TurbulenceType::FractalNoise],
                        TurbulenceType::keyword,
                    ),
                })
            }
            _ => return None,
        })
    }

    fn optional_number(self, name: &str) -> Option<f32> {
        self.reader.cascade.attribute(self.element, name, self.style).map(narrow)
    }

    fn number(self, name: &str, default: f32) -> f32 {
        self.optional_number(name).unwrap_or(default)
    }

    fn numbers(self, name: &str) -> Vec<f32> {
        let list = self.reader.cascade.attribute(self.element, name, self.style);
        list.map_or_else(Vec::new, |NumberList(numbers)| numbers.into_iter().map(narrow).collect())
    }

    /// One number for both axes, or one for each. If either is negative, both are zero.
    fn sizes(self, name: &str, default: f32) -> [f32; 2] {
        let sizes = match self.numbers(name)[..] {
            [both] => [both; 2],
            [x, y] => [x, y],
            _ => [default; 2],
        };
        if sizes.iter().any(|&size| size < 0.0) { [0.0; 2] } else { sizes }
    }

    fn in_user_space(self, [x, y]: [f32; 2]) -> [f32; 2] {
        let [scale_x, _, _, scale_y, ..] = self.to_user.as_coeffs();
        [narrow(f64::from(x) * scale_x), narrow(f64::from(y) * scale_y)]
    }

    /// The choice whose keyword is the value of an attribute, or else the first.
    fn keyword<T: Copy, const N: usize>(self, name: &str, choices: [T; N], keyword: fn(T) -> &'static str) -> T {
        let value = self.element.attribute(name);
        choices.into_iter().find(|&choice| Some(keyword(choice)) == value).unwrap_or(choices[0])
    }

    fn edge_mode(self, default: EdgeMode) -> EdgeMode {
        use EdgeMode::{Duplicate, Mirror, None, Wrap};
        self.keyword("edgeMode", [default, Duplicate, Wrap, Mirror, None], EdgeMode::keyword)
    }

    fn blend_mode(self) -> BlendMode {
        use BlendMode::*;
        #[rustfmt::skip]
        let modes = [
            Normal, Multiply, Screen, Overlay, Darken, Lighten, ColorDodge, ColorBurn, HardLight, SoftLight, Difference,
            Exclusion, Hue, Saturation, Color, Luminosity,
        ];
        self.keyword("mode", modes, BlendMode::keyword)
    }

    fn composite_operator(self) -> CompositeOperator {
        use CompositeOperator::*;
        let [k1, k2, k3, k4] = ["k1", "k2", "k3", "k4"].map(|name| self.number(name, 0.0));
        self.keyword(
            "operator",
            [Over, In, Out, Atop, Xor, Lighter, Arithmetic { k1, k2, k3, k4 }],
            CompositeOperator::keyword,
        )
    }

    fn color_matrix(self) -> ColorMatrix {
        let values = self.numbers("values");
        match (self.element.attribute("type"), &values[..]) {
            (Some("saturate"), &[amount]) => ColorMatrix::Saturate(amount),
            (Some("hueRotate"), &[degrees]) => ColorMatrix::HueRotate(degrees),
            (Some("luminanceToAlpha"), _) => ColorMatrix::LuminanceToAlpha,
            (Some("saturate" | "hueRotate"), _) => ColorMatrix::default(),
            (_, values) => values.try_into().map(ColorMatrix::Matrix).unwrap_or_default(),
        }
    }

    fn transfer_function(self) -> TransferFunction {
        match self.element.attribute("type") {
            Some("table") => TransferFunction::Table(self.numbers("tableValues")),
            Some("discrete") => TransferFunction::Discrete(self.numbers("tableValues")),
            Some("linear") => {
                TransferFunction::Linear { slope: self.number("slope", 1.0), intercept: self.number("intercept", 0.0) }
            }
            Some("gamma") => TransferFunction::Gamma {
                amplitude: self.number("amplitude", 1.0),
                exponent: self.number("exponent", 1.0),
                offset: self.number("offset", 0.0),
            },
            _ => TransferFunction::Identity,
        }
    }

    /// `None` if the kernel does not have the size that `order` gives, or the target is outside it.
    fn convolution(self) -> Option<ConvolveMatrix> {
        let [order_x, order_y] = self.sizes("order", 3.0).map(|order| order as u32);
        let [target_x, target_y] =
            ["targetX", "targetY"].map(|name| self.optional_number(name).map(|target| target as i32));
        let kernel = self.numbers("kernelMatrix");
        let is_inside =
            |target: Option<i32>, order| target.is_none_or(|target| (0..i64::from(order)).contains(&target.into()));
        let has_its_size = !kernel.is_empty() && kernel.len() as u64 == u64::from(order_x) * u64::from(order_y);
        (has_its_size && is_inside(target_x, order_x) && is_inside(target_y, order_y)).then(|| ConvolveMatrix {
            order_x,
            order_y,
            kernel,
            divisor: self.optional_number("divisor").filter(|&divisor| divisor != 0.0),
            bias: self.number("bias", 0.0),
            target_x,
            target_y,
            edge_mode: self.edge_mode(EdgeMode::Duplicate),
            kernel_unit_length: None,
            preserve_alpha: self.element.attribute("preserveAlpha") == Some("true"),
        })
    }

    fn lighting_color(self) -> Color {
        filter_color(self.style.details.lighting_color.resolve(self.style.color()))
    }

    /// The first light source among the children.
    fn light(self) -> Option<LightSource> {
        self.element.children().find_map(|element| {
            let light = Self { element, ..self };
            match element.name() {
                "feDistantLight" => Some(LightSource::Distant(DistantLight {
                    azimuth: light.number("azimuth", 0.0),
                    elevation: light.number("elevation", 0.0),
                })),
                "fePointLight" => {
                    let [x, y, z] = light.position(["x", "y", "z"]);
                    Some(LightSource::Point(PointLight { x, y, z }))
                }
                "feSpotLight" => {
                    let [x, y, z] = light.position(["x", "y", "z"]);
                    let [points_at_x, points_at_y, points_at_z] =
                        light.position(["pointsAtX", "pointsAtY", "pointsAtZ"]);
                    let specular_exponent = light.number("specularExponent", 1.0);
                    let limiting_cone_angle = light.optional_number("limitingConeAngle");
                    Some(LightSource::Spot(SpotLight {
                        x,
                        y,
                        z,
                        points_at_x,
                        points_at_y,
                        points_at_z,
                        specular_exponent,
                        limiting_cone_angle,
                    }))
                }
                _ => None,
            }
        })
    }

    /// A point in the filter's own space, from the attributes that have these names.
    fn position(self, names: [&str; 3]) -> [f32; 3] {
        let [x, y, z] = names.map(|name| self.reader.cascade.attribute(self.element, name, self.style).unwrap_or(0.0));
        let point = self.to_user * Point::new(x, y) - self.origin;
        let [scale_x, _, _, scale_y, ..] = self.to_user.as_coeffs();
        [point.x, point.y, z * Axis::Diagonal.extent((scale_x, scale_y).into())].map(narrow)
    }
}
