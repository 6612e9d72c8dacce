//! Data files as typed columns, for electio.
