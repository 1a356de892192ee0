//! Query strings. A filter that is accepted must survive being written into a link.

#![no_main]

use turnaround::testing::model::{Filter, ListFilter, Paging, Params};

libfuzzer_sys::fuzz_target!(|query: &str| {
    if let Ok(filter) = Filter::parse(query) {
        let link = filter.to_query().to_string();
        assert_eq!(Filter::parse(link.trim_start_matches('?')).ok(), Some(filter), "{link}");
    }
    if let Ok(mut params) = Params::parse(query) {
        let _ = (params.take::<ListFilter>(), Paging::take(&mut params, 50));
    }
});
