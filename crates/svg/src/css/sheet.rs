//! Reading style sheets into one list of rules.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use cssparser::{
    AtRuleParser, CowRcStr, DeclarationParser, Delimiter, ParseError, ParserState, QualifiedRuleParser,
    RuleBodyItemParser, RuleBodyParser, StyleSheetParser, match_ignore_ascii_case,
};
use foldhash::HashMap;

use super::conditions::{media_matches, supports};
use super::declaration::{Declaration, Name, Origin};
use super::font_face::FontFace;
use super::selector::{self, Atom, PseudoElement, Selector, SelectorList};
use crate::dom::{Dom, Element, Tag};
use crate::error::Result;
use crate::limits::{MAX_SELECTOR_SIZE, cost};
use crate::report::{Place, excerpt};
use crate::session::Session;
use crate::values::{Context, Input, InputExt};

/// The place of a cascade layer: its number among its siblings at each level, and then `u32::MAX`, since a layer's own
/// rules are stronger than those of the layers in it. Later in this order is stronger.
type LayerPath = Rc<[u32]>;

/// One selector of a style rule, with that rule's declarations.
pub(super) struct Rule {
    pub selector: Selector,
    /// See [`selector::size`].
    pub size: usize,
    pub declarations: Range<usize>,
    pub layer: LayerPath,
}

/// All the style sheets of a document.
#[derive(Default)]
pub(super) struct Sheet<'a> {
    /// From the weakest to the strongest.
    pub rules: Vec<Rule>,
    /// The rules for pseudo-elements, in the same order.
    pub pseudo_rules: Vec<Rule>,
    pub declarations: Vec<Declaration<'a>>,
    /// The initial values that `@property` rules give to custom properties.
    pub initial_variables: Vec<Declaration<'a>>,
    pub font_faces: Vec<FontFace<'a>>,
}

/// Each `<style>` element that holds CSS, and its text.
pub(crate) fn style_texts<'a>(dom: &'a Dom<'a>) -> Vec<(Element<'a>, Cow<'a, str>)> {
    let is_css = |element: &Element| {
        let kind = || element.attribute("type").filter(|kind| !kind.is_empty());
        element.tag() == Tag::Style && kind().is_none_or(|kind| kind.eq_ignore_ascii_case("text/css"))
    };
    let text = |element: Element<'a>| {
        let pieces = element.node().children().filter(|node| node.is_text()).filter_map(|node| node.text());
        pieces.fold(Cow::Borrowed(""), |text, piece| text + piece)
    };
    dom.elements().filter(is_css).map(|element| (element, text(element))).collect()
}

impl<'a> Sheet<'a> {
    /// Reads `sheets` in order. Each comes with the element that it is reported at, and whose `media` it obeys.
    pub fn new(
        sheets: impl Iterator<Item = (Element<'a>, &'a str)>,
        context: &Context,
        session: &Session,
    ) -> Result<Self> {
        let mut sheet = Self::default();
        let mut layers = HashMap::default();
        for (element, text) in sheets {
            if element.attribute("media").is_some_and(|media| !media_matches(&mut Input::new(media), context)) {
                continue;
            }
            let mut reader = Reader {
                sheet: &mut sheet,
                context,
                session,
                place: element.place(),
                namespaces: Vec::new(),
                layers: &mut layers,
                layer: [u32::MAX].into(),
                selectors: None,
                unassigned: 0,
                outcome: Ok(()),
            };
            StyleSheetParser::new(&mut Input::new(text.trim_start_matches('\u{feff}')), &mut reader).for_each(drop);
            reader.outcome?;
        }
        for rules in [&mut sheet.rules, &mut sheet.pseudo_rules] {
            rules.sort_by(|a, b| (&a.layer, a.selector.specificity()).cmp(&(&b.layer, b.selector.specificity())));
        }
        Ok(sheet)
    }
}

struct Reader<'r, 'a> {
    sheet: &'r mut Sheet<'a>,
    context: &'r Context<'r>,
    session: &'r Session<'r>,
    place: Place<'r>,
    namespaces: Vec<(Atom, Atom)>,
    /// The number of each layer, by its parent and its name. Numbers grow in the order in which layers first appear.
    layers: &'r mut HashMap<(LayerPath, String), u32>,
    layer: LayerPath,
    /// The selectors of the style rule that is being read, each with its size.
    selectors: Option<(SelectorList, Rc<[usize]>)>,
    /// How many of the last declarations belong to that rule and are not in a [`Rule`] yet.
    unassigned: usize,
    outcome: Result,
}

enum AtRule<'a> {
    /// A block that counts if its condition holds.
    Conditional(bool),
    Layers(Vec<LayerPath>),
    FontFace,
    /// It registers the custom property with this name.
    Property(&'a str),
}

type Parsed<T = ()> = std::result::Result<T, ParseError<()>>;

impl<'a> Reader<'_, 'a> {
    fn charge(&mut self, bytes: u64) -> Parsed {
        if self.outcome.is_ok() {
            self.outcome = self.session.charge(bytes);
        }
        self.outcome.as_ref().map_err(|_| ParseError::unexpected_token()).copied()
    }

    /// Makes rules of the declarations that have been read since the last nested rule.
    fn assign_declarations(&mut self) {
        let end = self.sheet.declarations.len();
        let declarations = end - std::mem::take(&mut self.unassigned)..end;
        let Some((list, sizes)) = self.selectors.clone().filter(|_| !declarations.is_empty()) else { return };
        for (selector, &size) in list.slice().iter().zip(&*sizes) {
            if self.charge((size_of::<Rule>() + size) as u64).is_err() {
                return;
            }
            let layer = self.layer.clone();
            let rule = Rule { selector: selector.clone(), size, declarations: declarations.clone(), layer };
            match selector.pseudo_element() {
                None => self.sheet.rules.push(rule),
                Some(PseudoElement::Absent) => {}
                Some(_) => self.sheet.pseudo_rules.push(rule),
            }
        }
    }

    fn read_block(&mut self, input: &mut Input<'a>) {
        if self.selectors.is_some() {
            RuleBodyParser::new(input, self).for_each(drop);
            self.assign_declarations();
        } else {
            StyleSheetParser::new(input, self).for_each(drop);
        }
    }

    /// Reads a name such as `theme.dark`, and declares that layer if it is new.
    fn layer_name(&mut self, input: &mut Input) -> Option<LayerPath> {
        let mut path = self.sublayer(self.layer.clone(), input.identifier()?.to_string())?;
        while input.delimiter('.') {
            path = self.sublayer(path, input.identifier()?.to_string())?;
        }
        Some(path)
    }

    fn sublayer(&mut self, parent: LayerPath, name: String) -> Option<LayerPath> {
        self.charge(cost::STEP * parent.len() as u64).ok()?;
        let count = self.layers.len() as u32;
        let number = *self.layers.entry((parent.clone(), name)).or_insert(count);
        Some(parent[..parent.len() - 1].iter().copied().chain([number, u32::MAX]).collect())
    }

    fn at_rule(&mut self, name: &str, input: &mut Input<'a>) -> Option<AtRule<'a>> {
        match_ignore_ascii_case! { name,
            "media" => Some(AtRule::Conditional(media_matches(input, self.context))),
            "supports" => supports(input, self.context).map(AtRule::Conditional),
            "font-face" => Some(AtRule::FontFace),
            "property" => {
                let start = input.position();
                input.identifier()?;
                Some(AtRule::Property(input.slice_from(start).trim_ascii()))
            },
            // No name can be written with a space in it, so this one is like no other.
            "layer" if input.is_exhausted() => {
                Some(AtRule::Layers(vec![self.sublayer(self.layer.clone(), format!(" {}", self.layers.len()))?]))
            },
            "layer" => input.comma_list(|input| self.layer_name(input)).map(AtRule::Layers),
            "namespace" => {
                let prefix = input.attempt(Input::identifier).map(|prefix| (*prefix).into()).unwrap_or_default();
                let namespace = (*input.expect_url_or_string().ok()?).into();
                self.charge(cost::ELEMENT * self.namespaces.len() as u64).ok()?;
                self.namespaces.push((prefix, namespace));
                None
            },
            "import" => {
                let url = input.expect_url_or_string().ok()?;
                self.session.report.warn(self.place, format_args!("the imported style sheet {} is not read", excerpt(&url)));
                None
            },
            "scope" | "container" => {
                self.session.report.warn(self.place, format_args!("the rules in @{name} are not applied"));
                None
            },
            _ => None,
        }
    }
}

/// The `initial-value` in the block of an `@property` rule.
fn initial_value<'a>(input: &mut Input<'a>) -> Option<&'a str> {
    let mut found = None;
    while !input.is_exhausted() {
        let _: Parsed = input.parse_until_after(Delimiter::Semicolon, |input| {
            let is_wanted = input.keyword("initial-value") && input.expect_colon().is_ok();
            let start = input.position();
            input.skip_rest();
            found = is_wanted.then(|| input.slice_from(start).trim_ascii()).or(found);
            Ok(())
        });
    }
    found
}

impl<'a> AtRuleParser<'a> for Reader<'_, 'a> {
    type Prelude = AtRule<'a>;
    type AtRule = ();
    type Error = ();

    fn parse_prelude(&mut self, name: CowRcStr<'a>, input: &mut Input<'a>) -> Parsed<AtRule<'a>> {
        self.at_rule(&name, input).ok_or(ParseError::unexpected_token())
    }

    fn parse_block(&mut self, rule: AtRule<'a>, _: &ParserState, input: &mut Input<'a>) -> Parsed {
        self.assign_declarations();
        match rule {
            AtRule::Conditional(true) => self.read_block(input),
            AtRule::Layers(mut paths) if paths.len() == 1 => {
                std::mem::swap(&mut self.layer, &mut paths[0]);
                self.read_block(input);
                std::mem::swap(&mut self.layer, &mut paths[0]);
            }
            AtRule::FontFace => self.sheet.font_faces.push(FontFace::parse(input, self.context)),
            AtRule::Property(name) => {
                let declare =
                    |value| Declaration { name: Name::Variable(name), value, origin: Origin::Css, is_important: false };
                self.sheet.initial_variables.extend(initial_value(input).map(declare));
            }
            AtRule::Conditional(false) | AtRule::Layers(_) => return Err(ParseError::unexpected_token()),
        }
        Ok(())
    }
}

impl<'a> QualifiedRuleParser<'a> for Reader<'_, 'a> {
    type Prelude = (SelectorList, Rc<[usize]>);
    type QualifiedRule = ();
    type Error = ();

    fn parse_prelude(&mut self, input: &mut Input<'a>) -> Parsed<Self::Prelude> {
        self.charge(0)?;
        let parent = self.selectors.as_ref().map(|(list, _)| list);
        let list = selector::parse_selectors(input, &self.namespaces, parent).ok_or(ParseError::unexpected_token())?;
        let sizes: Rc<[usize]> = list.slice().iter().map(selector::size).collect();
        self.charge(sizes.iter().sum::<usize>() as u64)?;
        if sizes.iter().any(|&size| size > MAX_SELECTOR_SIZE) {
            let message =
                format_args!("a rule is not applied, since a selector of it has over {MAX_SELECTOR_SIZE} parts");
            self.session.report.warn(self.place, message);
            return Err(ParseError::unexpected_token());
        }
        Ok((list, sizes))
    }

    fn parse_block(&mut self, selectors: Self::Prelude, _: &ParserState, input: &mut Input<'a>) -> Parsed {
        self.assign_declarations();
        let outer = self.selectors.replace(selectors);
        self.read_block(input);
        self.selectors = outer;
        Ok(())
    }
}

impl<'a> DeclarationParser<'a> for Reader<'_, 'a> {
    type Declaration = ();
    type Error = ();

    fn parse_value(&mut self, name: CowRcStr<'a>, input: &mut Input<'a>, start: &ParserState) -> Parsed {
        if let Some(declaration) = Declaration::read(&name, input, start, Origin::Css)? {
            self.sheet.declarations.push(declaration);
            self.unassigned += 1;
        }
        Ok(())
    }
}

impl<'a> RuleBodyItemParser<'a, (), ()> for Reader<'_, 'a> {
    fn parse_declarations(&self) -> bool {
        true
    }

    fn parse_qualified(&self) -> bool {
        true
    }
}
