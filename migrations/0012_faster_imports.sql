-- No plan depends on what these columns hold, and sampling them is half the time of ANALYZE.
ALTER TABLE items
    ALTER header SET STATISTICS 0, ALTER coverage SET STATISTICS 0, ALTER code SET STATISTICS 0;
ALTER TABLE pull_facts
    ALTER re_reviews SET STATISTICS 0, ALTER b_re_reviews SET STATISTICS 0,
    ALTER packed_opening SET STATISTICS 0, ALTER packed_merge SET STATISTICS 0,
    ALTER holders SET STATISTICS 0, ALTER dimensions SET STATISTICS 0;

-- Each commit whose checks are stored is compared with every entry of this list.
ALTER INDEX pull_facts_marks_idx SET (gin_pending_list_limit = 128);
