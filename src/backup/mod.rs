//! Export, restore and forgetting.
