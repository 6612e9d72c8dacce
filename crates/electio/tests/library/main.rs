//! Tests of the library through its public interface.

/// Options written as a struct, which other crates cannot do since they may gain fields.
macro_rules! options {
    (@value $field:ident) => { $field };
    (@value $field:ident $value:expr) => { $value };
    ($kind:ident { $($field:ident $(: $value:expr)?,)* ..$base:expr }) => {{
        let mut options: $kind = $base;
        $(options.$field = options!(@value $field $($value)?);)*
        options
    }};
    ($kind:ident { $($field:ident $(: $value:expr)?),* $(,)? }) => {
        options!($kind { $($field $(: $value)?,)* ..$kind::default() })
    };
}

mod analysis;
mod check;
mod conjoint;
mod design;
mod fit;
mod init;
mod layers;
mod search;
mod spec;
mod tables;
