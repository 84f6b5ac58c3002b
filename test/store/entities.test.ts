import { afterAll, beforeAll, expect, it } from 'vitest';
import { AccessRecords, ENTITIES } from '../../libs/db/entities.js';
import { PodtrailError } from '../../libs/domain/errors.js';
import type { Store } from '../../libs/projections/store.js';
import { openTestStore } from '../support/store.js';

let store: Store;
beforeAll(async () => void (store = await openTestStore()));
afterAll(() => store?.close());

const COLUMNS = `
  SELECT attname AS name, replace(format_type(atttypid, NULL), 'timestamp with time zone', 'timestamptz') AS type,
    NOT attnotnull AS nullable, attnum = ANY(conkey) AS primary
  FROM pg_attribute JOIN pg_constraint ON conrelid = attrelid AND contype = 'p'
  WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attname`;

it.each(ENTITIES)('has the columns, types and key that the migrations give $name', async (entity) => {
  const declared = Object.values(entity.columns)
    .map(({ name, type, array, nullable = false, primary }) => ({
      name,
      type: array ? `${type}[]` : type,
      nullable,
      primary,
    }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  expect(declared).toEqual(await store.db.query(COLUMNS, [entity.name]));
});

const record = (question: string) => `
  INSERT INTO access_log (at, count, action, question, user_name, detail)
  VALUES ('2026-01-02 03:04:05.678901Z', 1, 'read', '${question}', 'ann', '{}')`;
const asked = (question: string, sql: Pick<Store['db'], 'select'> = store.db) =>
  sql.select(AccessRecords, 'a').filterBy({ question }, 'question');

it("reads a row under its fields' names, with the microseconds of its time", async () => {
  await store.db.query(record('read'));
  expect(await asked('read').rows()).toMatchObject([{ at: '2026-01-02T03:04:05.678901Z', user: 'ann', address: null }]);
});

it('lets no OR undo the conditions before it', async () => {
  await store.db.query(record('hidden'));
  expect(await asked('shown').andWhere('false OR true').rows()).toEqual([]);
});

it('keeps values out of the statement, also those that look like a placeholder', async () => {
  const qb = asked("':v1 $2").filterBy({ user: ':v0' }, 'user');
  const [text, values] = qb.getQueryAndParameters();
  expect(values).toEqual(["':v1 $2", ':v0']);
  expect(text).toMatch(/WHERE \(a.question = \$1::text\) AND \(a.user_name = \$2::text\)$/);
  expect(await qb.rows()).toEqual([]);
});

it('builds queries within a transaction, and passes on the error that undid it', async () => {
  const undo = new Error('undo');
  const work = store.db.transaction(async (tx) => {
    await tx.query(record('undone'));
    expect(await asked('undone', tx).rows()).toHaveLength(1);
    throw undo;
  });
  await expect(work).rejects.toBe(undo);
  expect(await asked('undone').rows()).toEqual([]);
});

it('lets a write pass the questions that wait, and ends those whose caller has gone', async () => {
  const hangUp = new AbortController();
  const gone = new PodtrailError('UNAVAILABLE', 'gone');
  const questions = store.db.forQuestions(hangUp.signal);
  const asking = Array.from({ length: 30 }, () =>
    questions.transaction(async (tx) => {
      await tx.query(record('abandoned'));
      await tx.query('SELECT pg_sleep(0.1)');
      await asked('abandoned', tx).rows();
      throw new Error('It ran to its end.');
    }),
  );
  const outcomes = Promise.allSettled(asking);
  await store.db.query(record('written'));
  hangUp.abort(gone);
  const ended = (await outcomes).filter((outcome) => outcome.status === 'rejected' && outcome.reason === gone);
  expect(ended.length).toBeGreaterThanOrEqual(20);
  expect(await asked('abandoned', store.db.forQuestions()).rows()).toEqual([]);
});

it('runs transactions as read committed', async () => {
  const level = await store.db.transaction((tx) => tx.query('SHOW transaction_isolation'));
  expect(level).toEqual([{ transaction_isolation: 'read committed' }]);
});
