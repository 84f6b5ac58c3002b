import { randomUUID } from 'node:crypto';
import type { Database } from '../../../libs/db/sql.js';
import { ANSWER_SECONDS } from './post.js';

const RENEW_MS = 4000;
/** Longer than a request that begins just before a renewal is due. */
export const LEASE_SECONDS = 2 * ANSWER_SECONDS;

const TAKE = `
  UPDATE notice_targets SET holder = $2, held_until = now() + interval '${LEASE_SECONDS} seconds'
  WHERE name = $1 AND (holder IS NULL OR holder = $2 OR held_until < now()) RETURNING name`;

/** Lets one of several replicas send to a target. It goes by the database's clock, and holds no connection. */
export class Lease {
  private readonly holder = randomUUID();
  private renewAt = 0;

  constructor(
    private readonly db: Database,
    private readonly target: string,
  ) {}

  /** Ask before each request. */
  async isHeld(): Promise<boolean> {
    const now = Date.now();
    // Only one process can open the embedded store.
    if (this.db.kind === 'embedded' || now < this.renewAt) return true;
    const held = (await this.db.query(TAKE, [this.target, this.holder])).length > 0;
    if (held) this.renewAt = now + RENEW_MS;
    return held;
  }

  async release(): Promise<void> {
    this.renewAt = 0;
    await this.db.query('UPDATE notice_targets SET holder = NULL WHERE name = $1 AND holder = $2', [
      this.target,
      this.holder,
    ]);
  }
}
