// From the feed of findings to a target's notices. The cursor moves in the transaction that stores them.
import type { Database, Sql } from '../../../libs/db/sql.js';
import { PodtrailError } from '../../../libs/domain/errors.js';
import type { FeedItem, FeedPage } from '../../../libs/domain/feed.js';
import type { Finding } from '../../../libs/domain/finding.js';
import { derivedId } from '../../../libs/domain/ids.js';
import { isRouted, type Notice } from '../../../libs/domain/notice/model.js';
import { type Circumstances, isNews } from '../../../libs/domain/notice/news.js';
import { fromMillis, type Instant } from '../../../libs/domain/time.js';
import { feedQuery } from '../../../libs/queries/feed.js';
import type { Target } from './options.js';
import { ONGOING_AT } from './outbox.js';

const PAGE = 200;

type Routed = Pick<Target, 'name' | 'routes'>;
type Facts = Pick<Circumstances, 'arrivedLate' | 'watchedFrom' | 'ongoingAt'> & { id: string };
type Told = Pick<Notice, 'change' | 'finding'>;

const FACTS = `
  SELECT f.id, ${ONGOING_AT} AS "ongoingAt",
    (SELECT min(from_at) FROM coverage_spans s WHERE s.cluster = f.cluster AND s.state = 'Watched') AS "watchedFrom",
    EXISTS (
      SELECT FROM unnest(f.observations) AS cited (id) JOIN observations o ON o.id = decode(cited.id, 'hex')
      WHERE o.seen_at >= $2 AND o.seen_via IN ('watch', 'webhook', 'file')) AS "arrivedLate"
  FROM findings f WHERE f.id = ANY($1::uuid[])`;

const LAST_TOLD = `
  SELECT DISTINCT ON (finding_id) change, finding FROM notices
  WHERE target = $1 AND finding_id = ANY($2::uuid[]) ORDER BY finding_id, place DESC`;

const ADD = `
  INSERT INTO notices (target, id, change, noticed_at, finding_id, finding, lasting)
  VALUES ($1, $2, $3, $4, $5, $6, false)`;

const findingsFrom = (db: Database, cursor: string | undefined): Promise<FeedPage> =>
  feedQuery.handler({ sql: db, access: 'all' }, { types: ['finding'], cursor, limit: PAGE });

/** A target that is new begins at the end of the feed. */
export async function enrol(db: Database, name: string): Promise<void> {
  const { nextCursor } = await findingsFrom(db, 'latest');
  await db.query('INSERT INTO notice_targets (name, since, cursor) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING', [
    name,
    fromMillis(Date.now()),
    nextCursor,
  ]);
}

async function addNotices(tx: Sql, { name, routes }: Routed, since: Instant, items: FeedItem[]): Promise<void> {
  const now = fromMillis(Date.now());
  const ids = items.map(({ id }) => id);
  const facts = new Map((await tx.query<Facts>(FACTS, [ids, since])).map((row) => [row.id, row]));
  const told = new Map((await tx.query<Told>(LAST_TOLD, [name, ids])).map((row) => [row.finding.id, row]));
  const isWanted = (finding: Finding): boolean => {
    const known = facts.get(finding.id);
    const times = { at: finding.at, raisedAt: finding.raisedAt ?? now, since };
    return known !== undefined && isRouted(routes, finding) && isNews({ ...known, ...times }, now);
  };
  // Only a finding's last change counts: an erasure that rewords one withdraws it and raises it again.
  for (const { id, cursor, change, finding } of new Map(items.map((item) => [item.id, item])).values()) {
    const last = told.get(id);
    const isAnnounced = last?.change === 'new';
    // Later evidence can leave a finding standing, and make it milder than anything that the target asked for.
    const isRegraded = finding && finding.severity !== last?.finding.severity && !isRouted(routes, finding);
    let next: Told | undefined;
    if (isAnnounced && (change === 'withdrawn' || isRegraded)) next = { change: 'withdrawn', finding: last.finding };
    else if (finding && !isAnnounced && isWanted(finding)) next = { change: 'new', finding };
    if (!next) continue;
    await tx.query(ADD, [name, derivedId(id, next.change, cursor), next.change, now, id, JSON.stringify(next.finding)]);
  }
}

/** Reads one page of the feed, and says whether there is more. */
export async function takeIn(db: Database, target: Routed, onLostPlace: () => void): Promise<boolean> {
  const [row] = await db.query<{ since: Instant; cursor: string }>(
    'SELECT since, cursor FROM notice_targets WHERE name = $1',
    [target.name],
  );
  if (!row) return enrol(db, target.name).then(() => false);
  const { items, nextCursor, more } = await findingsFrom(db, row.cursor).catch((error: unknown) => {
    if (!(error instanceof PodtrailError && error.code === 'BAD_INPUT')) throw error;
    onLostPlace();
    return findingsFrom(db, undefined);
  });
  if (nextCursor === row.cursor) return false;
  await db.transaction(async (tx) => {
    const move = 'UPDATE notice_targets SET cursor = $3 WHERE name = $1 AND cursor = $2 RETURNING name';
    const isFirst = (await tx.query(move, [target.name, row.cursor, nextCursor])).length > 0;
    if (isFirst && items.length > 0) await addNotices(tx, target, row.since, items);
  });
  return more;
}
