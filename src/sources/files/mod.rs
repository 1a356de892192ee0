//! Files, folders and archives, recognised by content.
