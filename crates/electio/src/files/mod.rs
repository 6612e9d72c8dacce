//! Output folders, in which nothing is lost. What the files mean is known only to `store`.

mod folder;
mod ledger;
mod output;

pub use self::folder::Folder;
pub(crate) use self::folder::NewFile;
pub(crate) use self::ledger::{Ledger, Provenance};
pub use self::output::Output;
