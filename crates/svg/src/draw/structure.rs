//! Visiting an element, and the elements that hold others: groups, viewports, `use` and `switch`.

use drypoint_scene::kurbo::{Affine, Rect, Vec2};

use super::{Bounds, Content, Mode, Reader, Scope, State};
use crate::css::Style;
use crate::dom::{self, Element, HTML_NAMESPACE, Tag};
use crate::error::Result;
use crate::geometry;
use crate::limits::cost;
use crate::report::excerpt;
use crate::session::with_stack;
use crate::values::{self, Axis, Display, NumberList, Overflow, Position, ReferenceBox, Transform, TransformAttribute};

impl<'a> Reader<'a> {
    /// Draws `element`, if it is of a kind that is drawn where it stands.
    #[inline]
    pub fn element(&mut self, element: Element<'a>, parent: &Style, state: &State) -> Result {
        let is_in_scope = match state.scope {
            Scope::All => true,
            Scope::Only(target) => element.contains(target),
            Scope::Before(target) => element.id < target,
        };
        if element.tag().is_drawn() && is_in_scope {
            self.visit(element, parent, state)
        } else {
            self.session.charge(u64::from(state.is_copy))
        }
    }

    fn visit(&mut self, element: Element<'a>, parent: &Style, state: &State) -> Result {
        match (state.is_copy, state.is_measuring()) {
            (true, _) => self.charge_copy(element)?,
            (false, true) => self.session.charge(cost::MEASUREMENT)?,
            (false, false) => self.session.charge(0)?,
        }
        if !self.meets_conditions(element) {
            return Ok(());
        }
        let style = self.cascade.compute(element, parent)?;
        if style.effects.display == Display::None && element.tag() != Tag::Symbol {
            return Ok(());
        }
        let mut state = self.descend(state)?;
        if !matches!(state.scope, Scope::Only(target) | Scope::Before(target) if element.id < target && element.contains(target))
        {
            state.scope = Scope::All;
        }
        let content = |reader: &mut Self, state: &State| reader.content(element, &style, state);
        if style.effects.display == Display::Contents && element.tag() == Tag::G {
            // It has no box, so neither a transform nor effects apply to it.
            return content(self, &state);
        }
        if let Some(transform) = self.transform(element, "transform", &style, &state, &content)? {
            state.transform *= transform;
        }
        if element.tag() == Tag::Use {
            let offset = |name, axis| self.length(element, name, axis, &style, &state).unwrap_or(0.0);
            state.transform = state.transform.pre_translate(Vec2::new(offset("x", Axis::X), offset("y", Axis::Y)));
        }
        if !geometry::is_invertible(state.transform) {
            if style.effects.animation.is_set {
                self.warn(element, super::effects::UNFINISHED_ANIMATION);
            }
            return Ok(());
        }
        if state.scope != Scope::All {
            return content(self, &state);
        }
        if self.id_bounds.is_none() || state.is_copy || element.attribute("id").is_none() {
            return self.with_effects(element, &style, &state, &content);
        }
        let outer = self.measured.take();
        self.with_effects(element, &style, &state, &content)?;
        self.id_bounds.iter_mut().for_each(|all| all.extend(self.measured.map(|bounds| (element.id, bounds))));
        self.measured = geometry::union(outer, self.measured);
        Ok(())
    }

    /// Draws what `element` holds, in its own user space.
    fn content(&mut self, element: Element<'a>, style: &Style, state: &State) -> Result {
        match element.tag() {
            tag if tag.is_shape() => self.shape(element, style, state),
            Tag::Text => self.text(element, style, state),
            Tag::Use => with_stack(|| self.use_element(element, style, state)),
            // Only shapes and text can be part of a clip path.
            _ if state.mode == Mode::Coverage => Ok(()),
            Tag::Image => self.image(element, style, state),
            Tag::Svg | Tag::Symbol => self.viewport(element, style, state),
            Tag::ForeignObject => self.foreign_object(element, style, state),
            Tag::Switch => with_stack(|| self.switch(element, style, state)),
            Tag::FlowRoot => {
                if element.texts().any(|text| !text.trim().is_empty()) {
                    self.warn(element, "<flowRoot>, which is not part of SVG 1.1 or 2, is left out");
                }
                Ok(())
            }
            _ => self.children(element, style, state),
        }
    }

    pub(super) fn children(&mut self, element: Element<'a>, style: &Style, state: &State) -> Result {
        let state = State { use_size: [None; 2], ..*state };
        let backdrop = self.backdrop(element, style, &state);
        let inner = State { backdrop: backdrop.as_ref().or(state.backdrop), ..state };
        with_stack(|| element.children().try_for_each(|child| self.element(child, style, &inner)))
    }

    /// Whether the attributes `systemLanguage` and `requiredExtensions` let `element` be drawn.
    #[inline]
    pub fn meets_conditions(&self, element: Element) -> bool {
        element.node().attributes().all(|attribute| match attribute.name() {
            "systemLanguage" => attribute.value().split(',').map(str::trim).any(|offered| {
                let mut wanted = self.session.options.languages.iter();
                wanted
                    .any(|wanted| dom::is_within_language(offered, wanted) || dom::is_within_language(wanted, offered))
            }),
            "requiredExtensions" => attribute.value().trim() == HTML_NAMESPACE,
            _ => true,
        })
    }

    /// The transform of `element`, from CSS or else from the attribute `name`. `content` is what a `fill-box` is of.
    #[inline]
    pub fn transform(
        &mut self,
        element: Element<'a>,
        name: &str,
        style: &Style,
        state: &State,
        content: &Content<'a, '_>,
    ) -> Result<Option<Affine>> {
        let attribute =
            || self.cascade.attribute::<TransformAttribute>(element, name, style).map(|attribute| attribute.0);
        let Some(transform) = style.transform(attribute) else { return Ok(None) };
        let reference = match style.transforms.reference {
            ReferenceBox::View => state.viewport.to_rect(),
            reference => self.reference_box(reference, state, content)?.unwrap_or_default(),
        };
        // The root is a box of CSS, which turns about its centre.
        let origin = style.transforms.origin.0.or((element.id == 0).then_some(Position::CENTER));
        let origin = origin.map_or(reference.origin(), |origin| origin.within(reference));
        Ok(Some(values::about(transform.resolve(reference.size()), origin)))
    }

    pub(super) fn reference_box(
        &mut self,
        reference: ReferenceBox,
        state: &State,
        content: &Content<'a, '_>,
    ) -> Result<Option<Rect>> {
        match reference {
            ReferenceBox::View => Ok(Some(state.viewport.to_rect())),
            ReferenceBox::Fill => self.measure(Bounds::Fill, state, content),
            ReferenceBox::Stroke => self.measure(Bounds::Stroke, state, content),
        }
    }

    /// The `viewBox` of `element`. One with a negative side is invalid, and one with no area means that nothing is drawn.
    pub fn view_box(&self, element: Element, style: &Style) -> Option<Rect> {
        match self.cascade.attribute::<NumberList>(element, "viewBox", style)?.0[..] {
            [x, y, width, height] if width >= 0.0 && height >= 0.0 => Some(Rect::new(x, y, x + width, y + height)),
            _ => {
                self.warn(
                    element,
                    "a viewBox is ignored, since it is not four numbers with a width and height that are not negative",
                );
                None
            }
        }
    }

    /// Draws an `svg` or a `symbol`.
    fn viewport(&mut self, element: Element<'a>, style: &Style, state: &State) -> Result {
        let is_root = element.id == 0;
        let length = |name, axis| self.length(element, name, axis, style, state).filter(|_| !is_root);
        let width = state.use_size[0].or_else(|| length("width", Axis::X)).unwrap_or(state.viewport.width);
        let height = state.use_size[1].or_else(|| length("height", Axis::Y)).unwrap_or(state.viewport.height);
        let [x, y] = [length("x", Axis::X), length("y", Axis::Y)].map(Option::unwrap_or_default);
        let frame = Rect::new(x, y, x + width, y + height);
        let is_clipped = !is_root && style.effects.overflow == Overflow::Hidden;
        self.children_in_frame(element, style, frame, is_clipped, state)
    }

    /// Draws the children of `element` with its `viewBox` fitted into `frame`.
    pub fn children_in_frame(
        &mut self,
        element: Element<'a>,
        style: &Style,
        frame: Rect,
        is_clipped: bool,
        state: &State,
    ) -> Result {
        let view_box = self.view_box(element, style).unwrap_or(frame.size().to_rect());
        let ratio = self.cascade.attribute(element, "preserveAspectRatio", style).unwrap_or_default();
        let inner = State { viewport: view_box.size(), ..state.within(geometry::fit(view_box, frame, ratio)) };
        if frame.size().min_side() <= 0.0 || !geometry::is_invertible(inner.transform) {
            return Ok(());
        }
        self.clipped_to(is_clipped.then_some(&frame), state, |reader| reader.children(element, style, &inner))
    }

    fn use_element(&mut self, element: Element<'a>, style: &Style, state: &State) -> Result {
        let Some(target) = element.target() else {
            if let Some(link) = element.href().filter(|link| !link.is_empty()) {
                self.warn(element, format_args!("<use> refers to {}, which is not in the file", excerpt(link)));
            }
            return Ok(());
        };
        if target.contains(element.id) {
            self.warn(element, "<use> refers to itself");
            return Ok(());
        }
        let mut inner = state.referenced(state.transform);
        match target.tag() {
            Tag::Svg | Tag::Symbol => {
                inner.use_size = [("width", Axis::X), ("height", Axis::Y)]
                    .map(|(name, axis)| self.length(element, name, axis, style, state));
            }
            tag if !tag.is_drawn() => return Ok(()),
            _ => {}
        }
        let around_copy = self.cascade.style_around_copy(target, style);
        let content = |reader: &mut Self, state: &State| reader.visit(target, &around_copy, state);
        if target.tag().is_shape() && !self.has_context_paint {
            // A shape holds no `use`, and what its properties refer to is checked for cycles where it is followed.
            return content(self, &inner);
        }
        self.enter(element, |reader| reader.with_context_paint(style, &inner, &content, &content)).map(drop)
    }

    /// Draws the first child that can be drawn.
    fn switch(&mut self, element: Element<'a>, style: &Style, state: &State) -> Result {
        let choices = element.children().filter(|child| child.tag().is_drawn() && child.tag() != Tag::FlowRoot);
        for child in choices {
            self.session.charge(cost::STEP)?;
            let has_fallback = || child.next_sibling().is_some();
            if self.meets_conditions(child)
                && !(child.tag() == Tag::ForeignObject && has_fallback() && !self.can_lay_out(child, style)?)
            {
                return self.element(child, style, state);
            }
        }
        Ok(())
    }
}

impl Style {
    /// All that transforms the element, apart from its origin. `attribute` is used if CSS gives no `transform`.
    #[inline]
    pub fn transform(&self, attribute: impl FnOnce() -> Option<Transform>) -> Option<Transform> {
        let transforms = &*self.transforms;
        let main = transforms.transform.0.or_else(attribute);
        if transforms.translate.is_none() && transforms.rotate.is_none() && transforms.scale.is_none() {
            return main;
        }
        let individual = values::individual_transforms(transforms.translate, transforms.rotate, transforms.scale);
        Some(individual.then_inner(main.unwrap_or(Transform::IDENTITY)))
    }
}
