-- A row here says that this data belongs to a team that signs in. No server then opens it to
-- whoever reaches it, whatever becomes of the key or the flags.
CREATE TABLE sign_in_used (only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row));

-- Earlier releases did not record this, so it is told from what people left behind.
INSERT INTO sign_in_used
    SELECT true FROM sessions
    UNION SELECT true FROM secrets WHERE name = 'TURNAROUND_HAS_ADMIN'
    UNION SELECT true FROM share_links
    UNION SELECT true FROM boards WHERE owner_id <> 0
    UNION SELECT true FROM frozen_links WHERE maker_id IS NOT NULL
    UNION SELECT true FROM settings_changes WHERE author IS NOT NULL;
