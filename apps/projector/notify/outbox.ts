import type { Sql } from '../../../libs/db/sql.js';
import type { Course } from '../../../libs/domain/notice/firing.js';
import type { Notice } from '../../../libs/domain/notice/model.js';
import { addSeconds, type Instant } from '../../../libs/domain/time.js';

/** How long a notice waits for its target, and how long a finding's withdrawal is still announced. */
export const KEEP_DAYS = 30;
/** How long a message that the target refused stands aside. */
export const REFUSED_SECONDS = 30;

/** Of `findings f`. */
export const ONGOING_AT = `(SELECT c.now FROM clusters c WHERE c.name = f.cluster AND f.ongoing)`;

export interface StoredNotice extends Notice, Course {
  place: number;
  /** What Alertmanager was last told, and when. */
  firing: boolean;
  renewedAt: Instant | null;
}

export interface Backlog {
  waiting: number;
  oldest: Instant | null;
}

const NOTICES = `
  SELECT n.place, n.id, n.change, n.noticed_at AS "noticedAt", n.finding, n.lasting, n.firing, n.sent_at AS "sentAt",
    n.renewed_at AS "renewedAt", ${ONGOING_AT} AS "ongoingAt"
  FROM notices n LEFT JOIN findings f ON f.id = n.finding_id WHERE n.target = $1`;

const OF_SAME_FINDING = 'SELECT FROM notices o WHERE o.target = n.target AND o.finding_id = n.finding_id';

// One finding's notices go in order.
const NEXT = `${NOTICES} AND n.sent_at IS NULL AND coalesce(n.refused_at < $2, true)
  AND NOT EXISTS (${OF_SAME_FINDING} AND o.place < n.place AND o.sent_at IS NULL)
  ORDER BY n.refused_at NULLS FIRST, n.place LIMIT 1`;

const ALERTS = `${NOTICES} AND n.sent_at IS NOT NULL AND (n.firing OR f.ongoing)
  AND NOT EXISTS (${OF_SAME_FINDING} AND o.place > n.place) ORDER BY n.place`;

const SENT = `
  UPDATE notices SET sent_at = coalesce(sent_at, $4), renewed_at = $4, firing = place = ANY($2::bigint[]),
    lasting = place = ANY($3::bigint[])
  WHERE place = ANY($1::bigint[])`;

// What is a day overdue is of a target that was removed or renamed, which nothing else clears.
const EXPIRE = `
  WITH gone AS (
    DELETE FROM notices WHERE coalesce(renewed_at, noticed_at) < $2::timestamptz - (target <> $1)::integer * interval '1 day'
    RETURNING sent_at)
  SELECT count(*) AS dropped FROM gone WHERE sent_at IS NULL`;

/** One target's notices. */
export class Outbox {
  constructor(
    private readonly sql: Sql,
    private readonly target: string,
  ) {}

  async next(now: Instant): Promise<StoredNotice | undefined> {
    return (await this.sql.query<StoredNotice>(NEXT, [this.target, addSeconds(now, -REFUSED_SECONDS)]))[0];
  }

  /** Those that were delivered, and that fire or may have to again. */
  alerts(): Promise<StoredNotice[]> {
    return this.sql.query(ALERTS, [this.target]);
  }

  async sent(notices: readonly StoredNotice[], now: Instant): Promise<void> {
    const sets = [notices, notices.filter(({ firing }) => firing), notices.filter(({ lasting }) => lasting)];
    const places = sets.map((some) => some.map(({ place }) => place));
    await this.sql.query(SENT, [...places, now]);
  }

  /** There is nothing more to say of its finding. */
  async close({ finding, place }: StoredNotice): Promise<void> {
    const text = 'DELETE FROM notices WHERE target = $1 AND finding_id = $2 AND place <= $3';
    await this.sql.query(text, [this.target, finding.id, place]);
  }

  async refused({ place }: StoredNotice, now: Instant): Promise<void> {
    await this.sql.query('UPDATE notices SET refused_at = $2 WHERE place = $1', [place, now]);
  }

  /** Kept in the store, so that a restart or another replica honours it too. */
  async holdUntil(time: Instant): Promise<void> {
    await this.sql.query('UPDATE notice_targets SET not_before = $2 WHERE name = $1', [this.target, time]);
  }

  async isOnHold(now: Instant): Promise<boolean> {
    const text = 'SELECT FROM notice_targets WHERE name = $1 AND not_before > $2';
    return (await this.sql.query(text, [this.target, now])).length > 0;
  }

  async backlog(): Promise<Backlog> {
    const text =
      'SELECT count(*) AS waiting, min(noticed_at) AS oldest FROM notices WHERE target = $1 AND sent_at IS NULL';
    return (await this.sql.query<Backlog>(text, [this.target]))[0]!;
  }

  /** Gives how many of those that it removed were never delivered. */
  async expire(now: Instant): Promise<number> {
    const before = addSeconds(now, -KEEP_DAYS * 86_400);
    return (await this.sql.query<{ dropped: number }>(EXPIRE, [this.target, before]))[0]!.dropped;
  }
}
