//! Members of JSON objects that may hold anything, read without going deeper than is needed.
//!
//! An object in memory may contain itself, so nothing here follows nesting that it has no use for.

use crate::{CellValue, Value};
use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error as _, IgnoredAny, MapAccess, SeqAccess, Visitor};
use std::fmt;

/// What was found in a member.
pub enum Member {
    /// A plain value. A nested one that was skipped is text that says so.
    Plain(Value),
    List(Vec<Value>),
    /// An object, and its entry of the name that was asked for, if it has one.
    Object(Option<Value>),
}

impl Member {
    pub fn into_value(self) -> Value {
        match self {
            Self::Plain(value) => value,
            Self::List(_) => Value::Text("[...]".into()),
            Self::Object(_) => Value::Text("{...}".into()),
        }
    }
}

/// A count, which tools also write as `640.0` and as `"640"`.
pub struct Whole<T>(pub T);

impl<'de, T: TryFrom<i128>> Deserialize<'de> for Whole<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Look::Outside.deserialize(deserializer)?.into_value();
        Self::of(&value).ok_or_else(|| D::Error::custom("a size or a count must be a whole number of pixels"))
    }
}

impl<T: TryFrom<i128>> Whole<T> {
    pub fn of(value: &Value) -> Option<Self> {
        let number = match value {
            Value::Number(number) => *number,
            Value::Text(text) => text.parse().ok()?,
            Value::Missing => return None,
        };
        number.to_integer()?.try_into().ok().map(Self)
    }
}

/// Reads a [`Member`], looking into a list or an object only as far as its variant says.
#[derive(Clone, Copy)]
pub enum Look<'a> {
    Outside,
    IntoList,
    ForEntry(&'a str),
}

impl<'de> DeserializeSeed<'de> for Look<'_> {
    type Value = Member;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Member, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Look<'_> {
    type Value = Member;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Member, E> {
        Ok(Member::Plain(Value::Missing))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Member, E> {
        Ok(Member::Plain(Value::Number(CellValue::Integer(value.into()))))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Member, E> {
        Ok(Member::Plain(Value::Number(CellValue::Integer(value.into()))))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Member, E> {
        Ok(Member::Plain(Value::Number(CellValue::Integer(value.into()))))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Member, E> {
        Ok(Member::Plain(if value.is_finite() { Value::Number(CellValue::Float(value)) } else { Value::Missing }))
    }

    fn visit_str<E>(self, text: &str) -> Result<Member, E> {
        Ok(Member::Plain(Value::Text(text.into())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<Member, A::Error> {
        let mut list = Vec::new();
        if matches!(self, Self::IntoList) {
            while let Some(element) = elements.next_element_seed(Self::Outside)? {
                list.push(element.into_value());
            }
        } else {
            while elements.next_element::<IgnoredAny>()?.is_some() {}
        }
        Ok(Member::List(list))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Member, A::Error> {
        let mut found = None;
        while let Some(name) = entries.next_key::<String>()? {
            if matches!(self, Self::ForEntry(wanted) if wanted == name) {
                found = Some(entries.next_value_seed(Self::Outside)?.into_value());
            } else {
                entries.next_value::<IgnoredAny>()?;
            }
        }
        Ok(Member::Object(found))
    }
}
