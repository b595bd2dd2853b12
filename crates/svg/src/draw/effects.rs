//! What applies to an element as a whole: its opacity, blend mode, clip, mask and filter.

use std::cell::OnceCell;

use drypoint_scene::kurbo::{Affine, Rect, Size};
use drypoint_scene::{Layer, Mask};

use super::{Bounds, Mode, Reader, State};
use crate::css::Style;
use crate::dom::{Element, Tag};
use crate::error::Result;
use crate::geometry;
use crate::limits::cost;
use crate::session::with_stack;
use crate::values::{ColorInterpolation, Isolation, Length, MaskType, Parse, Units};

pub(super) const UNFINISHED_ANIMATION: &str = "an element is drawn as it is before its animation, not as it ends";

/// Draws or measures something in the user space of the state that it is given.
pub(crate) type Content<'a, 'c> = dyn Fn(&mut Reader<'a>, &State) -> Result + 'c;

/// An element that effects apply to.
pub(super) struct Target<'a, 't> {
    pub element: Element<'a>,
    pub style: &'t Style,
    pub state: &'t State<'t>,
    pub content: &'t Content<'a, 't>,
    bounds: OnceCell<Option<Rect>>,
}

impl<'a> Target<'a, '_> {
    /// Its object bounding box, unless that has no area.
    pub fn bounds(&self, reader: &mut Reader<'a>) -> Result<Option<Rect>> {
        if let Some(&known) = self.bounds.get() {
            return Ok(known);
        }
        let bounds = reader.measure(Bounds::Fill, self.state, self.content)?.filter(|bounds| !bounds.is_zero_area());
        Ok(*self.bounds.get_or_init(|| bounds))
    }

    /// The transform from `units` to its user space, unless they are those of a bounding box with no area.
    pub fn units_to_user(&self, reader: &mut Reader<'a>, units: Units) -> Result<Option<Affine>> {
        match units {
            Units::UserSpace => Ok(Some(Affine::IDENTITY)),
            Units::BoundingBox => Ok(self.bounds(reader)?.map(geometry::unit_square_to)),
        }
    }
}

impl Units {
    /// What a percentage in these units refers to.
    pub(super) fn viewport(self, state: &State) -> Size {
        if self == Self::UserSpace { state.viewport } else { Size::new(1.0, 1.0) }
    }
}

impl<'a> Reader<'a> {
    /// Draws `content` with the effects that `style` gives `element`.
    #[inline]
    pub fn with_effects(
        &mut self,
        element: Element<'a>,
        style: &Style,
        state: &State,
        content: &Content<'a, '_>,
    ) -> Result {
        if std::rc::Rc::ptr_eq(&style.effects, &self.cascade.initial.effects) {
            return content(self, state);
        }
        with_stack(|| self.apply_effects(&Target { element, style, state, content, bounds: OnceCell::new() }))
    }

    fn apply_effects(&mut self, target: &Target<'a, '_>) -> Result {
        let Target { element, style, state, content, .. } = *target;
        let effects = &*style.effects;
        let is_painting = match state.mode {
            Mode::Measure(Bounds::Ink) if effects.filter.is_some() => return self.measure_filtered(target),
            Mode::Measure(_) => return content(self, state),
            mode => mode == Mode::Paint,
        };
        let mut layer = Layer::new();
        if is_painting {
            layer = layer.with_opacity(effects.opacity.0).with_blend(effects.blend);
        }
        if layer.opacity == 0.0 {
            if effects.animation.is_set {
                self.warn(element, "an element is left out, since only its animation makes it visible");
            }
            return Ok(());
        }
        if effects.animation.is_lasting {
            self.warn(element, UNFINISHED_ANIMATION);
        }
        let isolates = effects.isolation == Isolation::Isolate || effects.mask.is_some();
        let needs_layer = is_painting && (isolates || layer != Layer::new());
        self.session.charge(if state.is_copy { cost::ELEMENT } else { 0 })?;
        self.with_clip(target, needs_layer.then_some(layer), |reader| {
            if !is_painting {
                return content(reader, state);
            }
            match effects.filter {
                Some(_) => reader.filtered(target)?,
                None => content(reader, state)?,
            }
            reader.mask(target, element, style)
        })
    }

    /// Multiplies the open layer by the mask that `style` gives `user`, which is the target or a mask of it.
    fn mask(&mut self, target: &Target<'a, '_>, user: Element<'a>, style: &Style) -> Result {
        let link = style.effects.mask.as_ref();
        let Some(mask) = link.and_then(|link| self.follow(user, link, "mask", |tag| tag == Tag::Mask)) else {
            return Ok(());
        };
        let style = self.tree_style(mask)?;
        let state = self.descend(target.state)?;
        self.charge_copy(mask)?;
        let draw = |reader: &mut Self| {
            reader.canvas.scene.push_mask(match (style.details.mask_type, style.painting.interpolation) {
                (MaskType::Alpha, _) => Mask::Alpha,
                (MaskType::Luminance, ColorInterpolation::Srgb) => Mask::Luminance,
                (MaskType::Luminance, ColorInterpolation::LinearRgb) => Mask::LinearLuminance,
            })?;
            let content_units = reader.cascade.attribute(mask, "maskContentUnits", &style).unwrap_or(Units::UserSpace);
            if let Some(region) = reader.region(&[mask], "maskUnits", &style, target)?
                && let Some(to_user) = target.units_to_user(reader, content_units)?
            {
                let inner = state.referenced(state.transform * to_user);
                reader.clipped_to(Some(&region), &state, |reader| reader.children(mask, &style, &inner))?;
            }
            reader.canvas.scene.pop_layer()?;
            with_stack(|| {
                reader.mask(&Target { state: &state, bounds: target.bounds.clone(), ..*target }, mask, &style)
            })
        };
        self.enter(mask, draw).map(drop)
    }

    /// The value of an attribute in the first of `templates` that has it.
    pub(super) fn inherited<T: Parse>(&self, templates: &[Element], name: &str, style: &Style) -> Option<T> {
        templates.iter().find_map(|&element| self.cascade.attribute(element, name, style))
    }

    /// The region of a mask or a filter in the user space of `target`, unless it is empty.
    pub(super) fn region(
        &mut self,
        templates: &[Element],
        units_name: &str,
        style: &Style,
        target: &Target<'a, '_>,
    ) -> Result<Option<Rect>> {
        const DEFAULT: [f64; 4] = [-0.1, -0.1, 1.2, 1.2];
        let units = self.inherited(templates, units_name, style).unwrap_or(Units::BoundingBox);
        let region = self.frame(templates, DEFAULT, units.viewport(target.state), style);
        Ok(region.zip(target.units_to_user(self, units)?).map(|(region, to_user)| to_user.transform_rect_bbox(region)))
    }

    /// The rectangle that the attributes `x`, `y`, `width` and `height` give, unless it is empty. Their defaults are
    /// fractions of `viewport`.
    pub(super) fn frame(
        &self,
        templates: &[Element],
        defaults: [f64; 4],
        viewport: Size,
        style: &Style,
    ) -> Option<Rect> {
        let [x, y, width, height] = std::array::from_fn(|index| {
            let length = self.inherited(templates, ["x", "y", "width", "height"][index], style);
            length.unwrap_or(Length::fraction(defaults[index])).of([viewport.width, viewport.height][index % 2])
        });
        (width > 0.0 && height > 0.0).then(|| Rect::new(x, y, x + width, y + height))
    }
}
