//! A table as bytes, to send to another process that runs the same version.

use crate::column::NO_TEXT;
use crate::table::Slot;
use crate::{Table, TableError};

const SIGNATURE: &str = "electio table 4";

impl Table {
    /// Everything in the table, bit for bit, for [`from_bytes`](Self::from_bytes). A joined one goes as its parts.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Self { source, names, slots, places, companions, .. } = self.unjoined();
        let companions: Vec<_> = companions.iter().map(|(name, table)| (name, table.to_bytes())).collect();
        postcard::to_allocvec(&(SIGNATURE, source, names, slots, places, companions))
            .expect("every list has a length")
    }

    /// The table that [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, TableError> {
        let table = match postcard::take_from_bytes(bytes) {
            Ok(((SIGNATURE, source, names, slots, places, companions), [])) => {
                let companions: Vec<(String, &[u8])> = companions;
                let companions =
                    companions.into_iter().map(|(name, bytes)| Ok((name, Self::from_bytes(bytes)?)));
                Some(Self {
                    companions: companions.collect::<Result<_, _>>()?,
                    ..Self::plain(source, names, slots, places)
                })
            }
            _ => None,
        };
        table.filter(Self::is_sound).ok_or_else(|| {
            TableError::new(
                "the table that was received is damaged",
                "run the same version of electio everywhere",
            )
        })
    }

    /// Whether the parts fit together, which those of damaged bytes may not.
    fn is_sound(&self) -> bool {
        let fits = |slot: &Slot| {
            let Slot::Ready(column) = slot else { return true };
            let is_known = |&code: &u32| code == NO_TEXT || (code as usize) < column.words.len();
            column.len() == self.rows()
                && column.codes.len() <= self.rows()
                && column.codes.iter().all(is_known)
        };
        self.slots.len() == self.names.len() && self.slots.iter().all(fits)
    }
}
