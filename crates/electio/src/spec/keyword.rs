//! Enums whose values are written as words.

use crate::error::{Error, Result, listing};

/// A setting whose values are words.
pub trait Keyword: Copy + PartialEq + 'static {
    /// What a message calls the setting.
    const WHAT: &'static str;
    /// Each word and its value.
    const WORDS: &'static [(&'static str, Self)];

    /// The word for this value.
    fn name(self) -> &'static str {
        Self::WORDS.iter().find(|(_, value)| *value == self).map_or("", |(word, _)| word)
    }

    /// The value for a word, in any letter case, and with a space or `_` for `-`.
    fn from_name(name: &str) -> Result<Self> {
        let tidy = name.trim().to_lowercase().replace([' ', '_'], "-");
        let words = || Self::WORDS.iter().map(|(word, _)| word);
        Self::WORDS.iter().find(|(word, _)| *word == tidy).map(|(_, value)| *value).ok_or_else(|| {
            Error::input(format!("unknown {} \"{name}\"", Self::WHAT))
                .with_help(format!("use one of {}", listing(words())))
                .with_suggestion(&tidy, words())
        })
    }
}

/// Declares an enum that is a [`Keyword`]: what messages call it follows `as`, and each variant has its word,
/// which is also its JSON.
macro_rules! keywords {
    ($(#[$meta:meta])* pub enum $name:ident as $what:literal {
        $($(#[$own:meta])* $variant:ident = $word:literal,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        pub enum $name { $($(#[$own])* #[serde(rename = $word)] $variant,)* }

        impl $crate::spec::Keyword for $name {
            const WHAT: &'static str = $what;
            const WORDS: &'static [(&'static str, Self)] = &[$(($word, Self::$variant)),*];
        }
    };
}
pub(crate) use keywords;
