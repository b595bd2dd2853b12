//! Computing the style of an element from its parent's, and reading its attributes in that style.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::hash_map::Entry;
use std::rc::Rc;

use drypoint_scene::kurbo::Size;
use drypoint_text::Family;
use foldhash::HashMap;

use super::declaration::{Declaration, Name, Origin, UNSUPPORTED_IN_HTML, push_declarations};
use super::fonts::Fonts;
use super::html_defaults::push_default_style;
use super::matching::{Matches, matches_in_copy};
use super::properties::{Decorator, Phase, Property, Style};
use super::recent::RecentStyles;
use super::selector::PseudoElement;
use super::sheet::{Rule, Sheet};
use super::variables::{self, Variables};
use crate::ColorScheme;
use crate::dom::{Dom, Element, ElementId, Tag, XML_NAMESPACE};
use crate::error::Result;
use crate::limits::cost;
use crate::links::Sandbox;
use crate::report::excerpt;
use crate::session::Session;
use crate::values::{self, Axis, Context, Parse};

/// Invalid values that common tools write. Browsers drop them too, so nothing is lost and there is no warning.
const HARMLESS_VALUES: [&str; 8] = ["", "undefined", "null", "NaN", "false", "intrinsic", "start", "left"];

/// An element in the copy that a `<use>` makes of `root`.
#[derive(PartialEq, Eq, Hash)]
struct CopiedElement {
    root: ElementId,
    element: ElementId,
}

pub(crate) struct Cascade<'a> {
    session: &'a Session<'a>,
    dom: &'a Dom<'a>,
    fonts: &'a Fonts<'a>,
    sheet: Sheet<'a>,
    matches: Matches,
    pseudo_matches: Matches,
    /// True if any selector has several parts, and so may look beyond the element that it selects.
    has_complex_rules: bool,
    copy_matches: RefCell<HashMap<CopiedElement, Rc<[u32]>>>,
    /// The initial value of every property.
    pub initial: Style,
    page: Cell<Size>,
    root_font_size: Cell<f64>,
    /// Working memory for one element's declarations.
    declarations: RefCell<Vec<Declaration<'a>>>,
    recent: RefCell<RecentStyles<'a>>,
}

impl<'a> Cascade<'a> {
    /// A cascade that has no style sheets yet.
    pub fn new(session: &'a Session<'a>, dom: &'a Dom<'a>, fonts: &'a Fonts<'a>) -> Self {
        let mut initial = Style::initial();
        let default_size = session.options.fonts.default_size.into();
        let font = Rc::make_mut(&mut initial.font);
        font.size.pixels = default_size;
        font.families.0 = session.options.fonts.default_family.as_deref().map(Family::from_name).into_iter().collect();
        let [width, height] = session.options.viewport.map(f64::from);
        Self {
            session,
            dom,
            fonts,
            sheet: Sheet::default(),
            matches: Matches::default(),
            pseudo_matches: Matches::default(),
            has_complex_rules: false,
            copy_matches: RefCell::default(),
            initial,
            page: Cell::new(Size::new(width, height)),
            root_font_size: Cell::new(default_size),
            declarations: RefCell::default(),
            recent: RefCell::default(),
        }
    }

    /// The size of the image in CSS pixels, which viewport units refer to.
    pub fn page(&self) -> Size {
        self.page.get()
    }

    pub fn set_page(&self, page: Size) {
        self.page.set(page);
        self.recent.take();
    }

    /// Reads the style sheets, for an image of the size in [`Cascade::page`], and finds the elements that their rules match.
    pub fn read_sheets(&mut self, sheets: impl Iterator<Item = (Element<'a>, &'a str)>, sandbox: Sandbox) -> Result {
        let is_dark = self.session.options.color_scheme == ColorScheme::Dark;
        self.sheet = self.with_context(&self.initial, |context| {
            Sheet::new(sheets, &Context { is_dark, ..*context }, self.session)
        })?;
        self.matches = Matches::new(self.dom, &self.sheet.rules, self.session)?;
        self.has_complex_rules = self.sheet.rules.iter().any(|rule| rule.size > 1);
        if !self.sheet.pseudo_rules.is_empty() && self.dom.elements().any(|element| element.tag() == Tag::Html) {
            self.pseudo_matches = Matches::new(self.dom, &self.sheet.pseudo_rules, self.session)?;
        }
        for face in &self.sheet.font_faces {
            self.fonts.shaper().add_web_font(face.load(self.session, sandbox)?);
        }
        Ok(())
    }

    /// The style that the root element inherits, which has the declarations in `css`.
    pub fn outer_style(&self, css: &'a str) -> Result<Style> {
        let mut declarations = Vec::new();
        push_declarations(css, Origin::Attribute, &mut declarations);
        let mut style = self.initial.clone();
        self.apply_all(self.dom.root(), &declarations, &self.initial, &mut style)?;
        Ok(style)
    }

    pub fn compute(&self, element: Element<'a>, parent: &Style) -> Result<Style> {
        let mut style = parent.inherit(&self.initial);
        let mut declarations = self.declarations.borrow_mut();
        declarations.clear();
        self.gather(element, &mut style, &mut declarations)?;
        if element.id == 0 {
            self.apply_all(element, &declarations, parent, &mut style)?;
            if self.root_font_size.replace(style.font.pixels()) != style.font.pixels() {
                self.recent.take();
            }
        } else if !declarations.is_empty() {
            // An element that names its own language starts from another style than its siblings do.
            let is_shareable = Rc::ptr_eq(&style.ambient, &parent.ambient);
            let slot = RecentStyles::slot(&declarations);
            if is_shareable && let Some(known) = self.recent.borrow().get(slot, parent, &declarations) {
                return Ok(known.clone());
            }
            let are_valid = self.apply_all(element, &declarations, parent, &mut style)?;
            if is_shareable && are_valid {
                self.recent.borrow_mut().put(slot, parent, &declarations, &style);
            }
        }
        Ok(style)
    }

    /// The style that the copy of `target` inherits from a `<use>` element, whose own is `style`.
    pub fn style_around_copy<'s>(&self, target: Element, style: &'s Style) -> Cow<'s, Style> {
        let mut style = Cow::Borrowed(style);
        if self.has_complex_rules {
            Rc::make_mut(&mut style.to_mut().ambient).copy_root = Some(target.id);
        }
        style
    }

    /// The style of a pseudo-element of `element`, whose own style is `parent`, if any rule selects it.
    pub fn compute_pseudo(&self, element: Element<'a>, which: PseudoElement, parent: &Style) -> Result<Option<Style>> {
        let rules = &self.sheet.pseudo_rules;
        let selects = |&rule: &u32| rules[rule as usize].selector.pseudo_element() == Some(&which);
        let matched: Vec<u32> = self.pseudo_matches.of(element.id).iter().copied().filter(selects).collect();
        if matched.is_empty() {
            return Ok(None);
        }
        let mut declarations = Vec::new();
        self.push_author_declarations(rules, &matched, None, &mut declarations)?;
        let mut style = parent.inherit(&self.initial);
        Rc::make_mut(&mut style.ambient).is_pseudo_element = true;
        self.apply_all(element, &declarations, parent, &mut style)?;
        Ok(Some(style))
    }

    /// Lists the declarations of `element` from the weakest to the strongest.
    fn gather(&self, element: Element<'a>, style: &mut Style, declarations: &mut Vec<Declaration<'a>>) -> Result {
        let is_html = element.tag() == Tag::Html;
        if element.id == 0 {
            declarations.extend(&self.sheet.initial_variables);
        }
        if is_html {
            push_default_style(element, declarations);
        }
        // This is the one rule of SVG's default style sheet that changes an image.
        if matches!(element.tag(), Tag::Svg | Tag::Symbol | Tag::Marker | Tag::ForeignObject) && element.id != 0 {
            declarations.extend(Declaration::hint("overflow", "hidden"));
        }
        let mut inline = None;
        for attribute in element.node().attributes() {
            let value = attribute.value();
            match (attribute.name(), attribute.namespace()) {
                ("style", None) => inline = Some(value),
                ("lang", None | Some(XML_NAMESPACE)) => Rc::make_mut(&mut style.ambient).language = Some(value.into()),
                ("space", Some(XML_NAMESPACE)) if !is_html => {
                    declarations
                        .extend(Declaration::hint("white-space", if value == "preserve" { "pre" } else { "normal" }));
                }
                (name, None) if !is_html => {
                    if let Some(name) = Name::from_attribute(name) {
                        declarations.push(Declaration {
                            name,
                            value: value.trim_ascii(),
                            origin: Origin::Attribute,
                            is_important: false,
                        });
                    }
                }
                _ => {}
            }
        }
        let inline = inline.map(|text| (text, if is_html { Origin::Css } else { Origin::Attribute }));
        let rules = &self.sheet.rules;
        let matched = self.matches.of(element.id);
        let Some(root) = style.ambient.copy_root.filter(|_| !matched.is_empty()) else {
            return self.push_author_declarations(rules, matched, inline, declarations);
        };
        let matched = match self.copy_matches.borrow_mut().entry(CopiedElement { root, element: element.id }) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(slot) => slot.insert(matches_in_copy(rules, matched, element, root, self.session)?).clone(),
        };
        self.push_author_declarations(rules, &matched, inline, declarations)
    }

    /// Appends the declarations of the `matched` ones of `rules`, and then those of a `style` attribute.
    #[inline]
    fn push_author_declarations(
        &self,
        rules: &[Rule],
        matched: &[u32],
        inline: Option<(&'a str, Origin)>,
        declarations: &mut Vec<Declaration<'a>>,
    ) -> Result {
        let of_rule = |&rule: &u32| &self.sheet.declarations[rules[rule as usize].declarations.clone()];
        let first_of_rules = declarations.len();
        for block in matched.iter().map(of_rule) {
            declarations.extend(block);
            // A rule with many declarations may match through each of many selectors.
            self.session.charge(if declarations.len() > 64 { size_of_val(block) as u64 } else { 0 })?;
        }
        let first_inline = declarations.len();
        let parsed_bytes: usize =
            declarations[first_of_rules..].iter().map(|declaration| declaration.value.len() + 8).sum();
        self.session.charge(cost::PARSED_BYTE * (parsed_bytes as u64).saturating_sub(cost::FREE_STYLE_BYTES))?;
        if let Some((text, origin)) = inline {
            push_declarations(text, origin, declarations);
        }

        // Important declarations come again at the end. Among them, earlier layers are stronger than later ones.
        let end = declarations.len();
        if declarations[first_of_rules..].iter().any(|declaration| declaration.is_important) {
            let layer = |&rule: &u32| &rules[rule as usize].layer;
            let by_layer = matched.chunk_by(|a, b| layer(a) == layer(b)).rev().flatten();
            declarations.extend(by_layer.flat_map(of_rule).filter(|declaration| declaration.is_important));
            for index in first_inline..end {
                declarations.extend(Some(declarations[index]).filter(|declaration| declaration.is_important));
            }
        }
        Ok(())
    }

    /// Returns false if any of the declarations is invalid. Those are reported at `element`.
    fn apply_all(
        &self,
        element: Element,
        declarations: &[Declaration],
        parent: &Style,
        style: &mut Style,
    ) -> Result<bool> {
        let mut are_valid = true;
        let phases = declarations.iter().fold(0, |phases, declaration| phases | declaration.name.phases());
        if phases & 1 << Phase::Variables as u8 != 0 {
            let declared = declarations.iter().filter_map(|declaration| match declaration.name {
                Name::Variable(name) => Some((name, declaration.value)),
                _ => None,
            });
            let variables = Variables::new(parent.ambient.variables.clone(), declared, self.session)?;
            Rc::make_mut(&mut style.ambient).variables = Some(variables.into());
        }
        let is_of_svg = element.tag() != Tag::Html;
        for phase in
            [Phase::Font, Phase::Color, Phase::Rest].into_iter().filter(|&phase| phases & 1 << phase as u8 != 0)
        {
            let font = style.font.clone();
            let font_units = || self.fonts.units(&font);
            let context = Context { font_units: &font_units, ..self.context(style) };
            // Only the last declaration of a property could have been seen, so only that one is worth a warning.
            let mut invalid: Vec<&Declaration> = Vec::new();
            for declaration in declarations.iter().filter(|found| found.name.phases() & 1 << phase as u8 != 0) {
                let is_valid = self.apply(declaration, phase, parent, style, &context)?;
                invalid.retain(|earlier| earlier.name != declaration.name);
                invalid.extend((!is_valid).then_some(declaration));
            }
            are_valid &= invalid.is_empty();
            for Declaration { name, value, .. } in invalid {
                // What lays out HTML has no effect on an element of SVG.
                let has_effect =
                    !is_of_svg || name.longhands().first().is_none_or(|first| first.applies_to_svg(element.id == 0));
                match name {
                    Name::Unsupported(name) if is_of_svg && element.id != 0 && UNSUPPORTED_IN_HTML.contains(name) => {}
                    Name::Unsupported(name) => {
                        self.session.report.warn(element.place(), format_args!("the property '{name}' is not drawn"));
                    }
                    _ if has_effect => self.warn_of_value(element, name.as_str(), value),
                    _ => {}
                }
            }
        }

        let lines = style.details.decoration_lines.0;
        if lines.contains(&true) {
            let color = style.details.decoration_color.resolve(style.color());
            let decorator = Rc::new(Decorator {
                painting: style.painting.clone(),
                color,
                line_style: style.details.decoration_style,
                thickness: style.details.decoration_thickness.0.map(|extent| extent.0.of(style.font.pixels())),
            });
            let decorators = Rc::make_mut(&mut style.ambient).decorators.iter_mut().zip(lines);
            decorators.filter(|&(_, is_set)| is_set).for_each(|(slot, _)| *slot = Some(decorator.clone()));
        }
        Ok(are_valid)
    }

    /// Sets those of the properties of `declaration` that belong to `phase`, and tells whether it is valid.
    #[inline]
    fn apply(
        &self,
        declaration: &Declaration,
        phase: Phase,
        parent: &Style,
        style: &mut Style,
        context: &Context,
    ) -> Result<bool> {
        let Declaration { name, value, origin, .. } = *declaration;
        let set = |value: &str, style: &mut Style| match name {
            Name::Longhand(property) => {
                let allows_unitless = origin == Origin::Attribute || property.always_allows_unitless();
                let percent_basis = if value.contains('%') { property.axis().extent(context.page) } else { 0.0 };
                property.apply(value, style, &Context { allows_unitless, percent_basis, ..*context })
            }
            Name::Shorthand(shorthand) => {
                let context = context.with_unitless(origin == Origin::Attribute);
                let Some(texts) = shorthand.expand(value, &mut style.clone(), &context) else { return false };
                for (property, text) in shorthand.longhands.iter().zip(texts).filter(|(part, _)| part.phase() == phase)
                {
                    if !text.is_some_and(|text| property.apply(text, style, &context)) {
                        property.copy(&self.initial, style);
                    }
                }
                true
            }
            Name::Variable(_) => true,
            Name::Unsupported(_) => {
                let unchanging = ["none", "auto", "normal", "initial", "border-box", "padding-box", "fill", "0", "0px"];
                unchanging.contains(&value) || name.as_str() == "zoom" && value == "1"
            }
        };
        if set(value, style) {
            return Ok(true);
        }

        // No property takes `var()` or a keyword such as `inherit` as its own value, so they are looked for only now.
        let has_variable = variables::has_variable(value);
        let value: Cow<str> = match has_variable {
            true => variables::substitute(value, style.ambient.variables.as_deref(), self.session)?
                .unwrap_or("unset".into())
                .into(),
            false => value.into(),
        };
        if has_variable && set(&value, style) {
            return Ok(true);
        }
        let is = |keyword: &str| value.eq_ignore_ascii_case(keyword);
        let is_keyword = ["inherit", "initial", "unset", "revert", "revert-layer"].into_iter().any(is);
        // A value that is invalid only once its variables are replaced is as good as `unset`.
        if is_keyword || has_variable {
            for property in name.longhands().iter().filter(|property| property.phase() == phase) {
                let inherits = is("inherit") || property.is_inherited() && !is("initial");
                property.copy(if inherits { parent } else { &self.initial }, style);
            }
        }
        Ok(is_keyword)
    }

    fn warn_of_value(&self, element: Element, name: &str, value: &str) {
        if !HARMLESS_VALUES.contains(&value) {
            let message =
                format_args!("{} is not a value of '{name}' that can be used, so it is ignored", excerpt(value));
            self.session.report.warn(element.place(), message);
        }
    }

    /// The context of values in `style`, but for its font's units, which [`Cascade::with_context`] adds.
    #[inline]
    fn context(&self, style: &Style) -> Context<'a> {
        let options = self.session.options;
        Context {
            dom: Some(self.dom),
            dpi: options.dpi.into(),
            page: self.page.get(),
            font_size: style.font.pixels(),
            font_weight: style.font.weight.0,
            root_font_size: self.root_font_size.get(),
            default_font_size: options.fonts.default_size.into(),
            color: style.color(),
            is_dark: style.painting.color_scheme.is_dark(options.color_scheme == ColorScheme::Dark),
            ..Context::DETACHED
        }
    }

    fn with_context<T>(&self, style: &Style, use_context: impl FnOnce(&Context) -> T) -> T {
        let percent_basis = Axis::Diagonal.extent(self.page.get());
        use_context(&Context { font_units: &|| self.fonts.units(&style.font), percent_basis, ..self.context(style) })
    }

    /// The value of an attribute that is not a property. An invalid one is reported, and taken as missing.
    #[inline]
    pub fn attribute<T: Parse>(&self, element: Element, name: &str, style: &Style) -> Option<T> {
        let text = element.attribute(name)?;
        // No plain form of an attribute depends on its context.
        T::parse_plain(text, &Context::DETACHED)
            .or_else(|| self.parse_attribute(element, name, text.trim_ascii(), style))
    }

    #[inline(never)]
    fn parse_attribute<T: Parse>(&self, element: Element, name: &str, text: &str, style: &Style) -> Option<T> {
        let value = self.with_context(style, |context| {
            values::parse(text, context).or_else(|| {
                // Passing the limit here is reported by the next charge.
                let replaced = variables::substitute(text, style.ambient.variables.as_deref(), self.session).ok()??;
                values::parse(&replaced, context)
            })
        });
        if value.is_none() && text != "auto" {
            self.warn_of_value(element, name, text);
        }
        value
    }
}

impl Property {
    /// False for the properties of HTML's boxes, of which the root element has only the background.
    fn applies_to_svg(self, is_root: bool) -> bool {
        let is_background = matches!(self, Self::BackgroundColor | Self::BackgroundImage);
        (self as u8) < Self::BoxSizing as u8 || is_background && is_root
    }
}
