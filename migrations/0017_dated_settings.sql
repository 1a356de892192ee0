-- The settings' past as it was before the change, so that undoing the change restores that too.
ALTER TABLE settings_changes ADD past_before jsonb;

-- Members that were stored with a space or a comma are read anew when the facts are derived again.
UPDATE state SET facts_fingerprint = 0
WHERE facts_fingerprint IS NOT NULL
  AND EXISTS (SELECT FROM team_members WHERE origin = '' AND login ~ '[[:space:],]');
