//! What is known about a value at load.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// Known only at run time.
    Any,
    Null,
    Bool,
    Number,
    Text,
    /// One of a fixed list of strings.
    Name(&'static [&'static str]),
    Time,
    Duration,
    List(Box<Type>),
    Map,
    Target,
    /// Distinct memory.
    Set,
}

impl Type {
    pub(super) fn list(item: Self) -> Self {
        Self::List(Box::new(item))
    }

    /// Whether a value could be of both types.
    pub(super) fn fits(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Set, _) | (_, Self::Set) => false,
            (Self::Any, _) | (_, Self::Any) | (Self::Text | Self::Name(_), Self::Text | Self::Name(_)) => true,
            (Self::List(ours), Self::List(theirs)) => ours.fits(theirs),
            _ => self == other,
        }
    }

    /// The one type of all these, if they have one.
    pub(super) fn common<'a>(mut types: impl Iterator<Item = &'a Self>) -> Self {
        types.next().filter(|first| types.all(|other| other == *first)).cloned().unwrap_or(Self::Any)
    }

    pub(super) fn describe(&self) -> &'static str {
        match self {
            Self::Any => "a value",
            Self::Null => "null",
            Self::Bool => "true or false",
            Self::Number => "a number",
            Self::Text | Self::Name(_) => "a string",
            Self::Time => "a timestamp",
            Self::Duration => "a duration",
            Self::List(_) => "a list",
            Self::Map => "a map",
            Self::Target => "a target",
            Self::Set => "a distinct set",
        }
    }
}
