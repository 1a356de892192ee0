-- A withdrawn board, pinned chart or frozen link keeps its row for an hour, so that it can be restored.
ALTER TABLE withdrawn ADD COLUMN at timestamptz NOT NULL DEFAULT now();
