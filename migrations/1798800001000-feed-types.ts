import { sqlMigration } from './sql-migration.js';

export const feedTypes = sqlMigration(
  'FeedTypes1798800001000',
  `
-- A cursor names its store. One that is only a position was given out before this, so only a store with a past takes it.
ALTER TABLE head
  ADD store_id text NOT NULL DEFAULT right(gen_random_uuid()::text, 12),
  ADD bare_cursors boolean NOT NULL DEFAULT false;
UPDATE head SET bare_cursors = size > 0;

-- A row's changes are of one type. Besides n, r and w a change can be p: pruned. Unless it is to an entry, its subject
-- is a key of feed_items.
ALTER TABLE feed ADD type text NOT NULL DEFAULT 'entry';
CREATE INDEX feed_by_type ON feed (type, position) WHERE type <> 'entry';

-- What the feed last said of each finding, group, node and gap, and whose it is. No rebuild touches it. Without a digest
-- the thing does not stand, and the row is kept until the feed is trimmed past position. Rows of the type entry say
-- whose a subject was before retention or an erasure took from it. pruned says that retention took from its evidence.
CREATE TABLE feed_items (
  type text,
  key uuid,
  cluster text NOT NULL,
  namespace text COLLATE "C",
  born_at timestamptz,
  kind text,
  detail jsonb,
  digest uuid,
  pruned boolean NOT NULL DEFAULT false,
  position bigint NOT NULL,
  raised_at timestamptz,
  PRIMARY KEY (type, key)
);

-- What may differ from feed_items: a finding or a group by its id, a node by its cluster and name.
CREATE TABLE feed_due (type text NOT NULL, id uuid, cluster text, name text);

-- Many projections write these tables, and so does a rebuild. Their temporary copies have no triggers.
CREATE FUNCTION due_by_id() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO feed_due (type, id) VALUES (TG_ARGV[0], coalesce(NEW.id, OLD.id));
  RETURN NULL;
END $$;
CREATE FUNCTION due_by_name() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO feed_due (type, cluster, name) VALUES ('node', coalesce(NEW.cluster, OLD.cluster), coalesce(NEW.name, OLD.name));
  RETURN NULL;
END $$;
CREATE TRIGGER tell_feed AFTER INSERT OR UPDATE OR DELETE ON findings FOR EACH ROW EXECUTE FUNCTION due_by_id('finding');
CREATE TRIGGER tell_feed AFTER INSERT OR UPDATE OR DELETE ON groups FOR EACH ROW EXECUTE FUNCTION due_by_id('group');
CREATE TRIGGER tell_feed AFTER INSERT OR UPDATE OR DELETE ON node_states FOR EACH ROW EXECUTE FUNCTION due_by_name();

INSERT INTO feed_due (type, id) SELECT 'finding', id FROM findings UNION ALL SELECT 'group', id FROM groups;
INSERT INTO feed_due (type, cluster, name) SELECT 'node', cluster, name FROM nodes;

-- When these were raised is not known.
INSERT INTO feed_items (type, key, cluster, position)
SELECT 'finding', f.id, f.cluster, feed_size FROM findings f JOIN clusters c ON c.name = f.cluster, head
WHERE f.quiet_from IS NULL OR f.quiet_from > f.at OR f.at <= c.now;
`,
);
