import { groupBy } from '../domain/collections.js';
import type { Delivery, PartitionClaim } from '../domain/delivery.js';
import { PodtrailError } from '../domain/errors.js';
import type { Sighting } from '../domain/observation.js';
import { storableText } from '../domain/text.js';
import type { Store } from './index.js';
import { markHoles, recordHoles } from './log-holes.js';
import { storeAroundPoison } from './poison.js';
import { type Columns, insertRows, rowSet } from './row-set.js';
import type { Sql } from './sql.js';
import { isPoison } from './write/retry.js';

export interface Intake {
  stored: number;
  setAside: { partition: number; offset: number; cause: string }[];
}

type Stride = Pick<Delivery, 'partition' | 'epoch' | 'from' | 'to' | 'at'>;

const MAX_KEPT_BYTES = 2 ** 20;
const MAX_RETRIED = 50;

const sightingOf = ({ message }: Delivery): Sighting[] =>
  typeof message?.content === 'object' ? [message.content] : [];

/** The store's side of Kafka: offsets that move with the rows, claims that fence, and what could not be read. */
export class LogIntake {
  /** The holes that each cluster is known to have a mark for. */
  private readonly marked = new Set<string>();

  constructor(
    private readonly target: Store,
    private readonly source: string,
  ) {}

  async readerId(): Promise<string> {
    return (await this.target.db.query<{ id: string }>('SELECT id FROM log_reader'))[0]?.id ?? '';
  }

  claim(partitions: readonly number[]): Promise<PartitionClaim[]> {
    return this.target.db.query<PartitionClaim>(
      `INSERT INTO log_offsets (source, partition) SELECT $1, p FROM unnest($2::integer[]) p ORDER BY p
       ON CONFLICT (source, partition) DO UPDATE SET epoch = log_offsets.epoch + 1
       RETURNING partition, epoch, next_offset AS "offset"`,
      [this.source, partitions],
    );
  }

  /** A message that the database refuses is set aside like one that is unreadable. */
  async store(deliveries: readonly Delivery[]): Promise<Intake> {
    const intake: Intake = { stored: 0, setAside: [] };
    const store = async (part: readonly Delivery[]): Promise<void> => {
      const { stored, setAside } = await this.storeTogether(part);
      intake.stored += stored;
      intake.setAside.push(...setAside);
    };
    await storeAroundPoison(deliveries, store, (refused, cause) =>
      store([{ ...refused, message: { value: refused.message?.value ?? null, content: cause } }]),
    );
    return intake;
  }

  /** Stores the set-aside messages that can be read now, as after an upgrade. Gives their number. */
  async retrySetAside(decode: (value: Buffer | null) => Sighting | string): Promise<number> {
    let recovered = 0;
    for (let after = [-1, -1]; ;) {
      const rows = await this.target.db.query<{ partition: number; message_offset: number; value: Buffer | null }>(
        `SELECT partition, message_offset, value FROM set_aside WHERE source = $1 AND (partition, message_offset) > ($2, $3)
         ORDER BY 1, 2 LIMIT ${MAX_RETRIED}`,
        [this.source, ...after],
      );
      for (const { partition, message_offset: offset, value } of rows) {
        after = [partition, offset];
        const content = decode(value);
        if (typeof content === 'string') continue;
        const forget = async (tx: Sql): Promise<void> => {
          await tx.query('DELETE FROM set_aside WHERE (source, partition, message_offset) = ($1, $2, $3)', [
            this.source,
            partition,
            offset,
          ]);
        };
        await this.target.write([content], forget).then(
          () => recovered++,
          (error: Error) => (isPoison(error) ? undefined : Promise.reject(error)),
        );
      }
      if (rows.length < MAX_RETRIED) return recovered;
    }
  }

  private async storeTogether(deliveries: readonly Delivery[]): Promise<Intake> {
    const sightings = deliveries.flatMap(sightingOf);
    const unreadable = deliveries.flatMap(({ partition, to, message }) =>
      typeof message?.content === 'string'
        ? [{ partition, offset: to - 1, cause: storableText(message.content), value: message.value }]
        : [],
    );
    const columns: Columns<(typeof unreadable)[number]> = {
      source: ['text', () => this.source],
      partition: ['integer', ({ partition }) => partition],
      message_offset: ['bigint', ({ offset }) => offset],
      cause: ['text', ({ cause }) => cause],
      value: ['hex', ({ value }) => value && Buffer.from(value.subarray(0, MAX_KEPT_BYTES)).toString('hex')],
    };
    let marks: string[] = [];
    const stored = await this.target.write(sightings, async (tx) => {
      await recordHoles(tx, this.source, deliveries);
      await this.advance(tx, deliveries);
      await insertRows(tx, 'set_aside', columns, unreadable, 'ON CONFLICT DO NOTHING');
      marks = await markHoles(tx, sightings, this.marked);
    });
    for (const mark of marks) this.marked.add(mark);
    return { stored, setAside: unreadable.map(({ value, ...rest }) => rest) };
  }

  private async advance(tx: Sql, deliveries: readonly Delivery[]): Promise<void> {
    const strides = [...groupBy(deliveries, ({ partition }) => partition).values()].map((own): Stride => ({
      ...(own.at(-1) as Delivery),
      from: (own[0] as Delivery).from,
    }));
    const { select, params } = rowSet<Stride>(
      {
        own: ['integer', (s) => s.partition],
        claimed: ['bigint', (s) => s.epoch],
        old: ['bigint', (s) => s.from],
        new: ['bigint', (s) => s.to],
        at: ['timestamptz', (s) => s.at],
      },
      strides,
    );
    const moved = await tx.query(
      `UPDATE log_offsets SET next_offset = s.new, last_at = s.at FROM (${select}) s
       WHERE source = $${params.length + 1} AND partition = s.own AND epoch = s.claimed AND next_offset = s.old RETURNING 1`,
      [...params, this.source],
    );
    if (moved.length < strides.length)
      throw new PodtrailError('UNAVAILABLE', 'Another projector has taken over a partition.');
  }
}
