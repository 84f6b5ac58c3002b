import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import type { Envelope } from '../../libs/domain/observation.js';
import { RULES_VERSION } from '../../libs/domain/pod/model.js';
import { decodeMessage, encodeMessage } from '../../libs/log/message.js';
import { openStore } from '../../libs/projections/store.js';
import { scratchDirectory } from '../stack/services/process.js';
import { runCli, startServer } from '../support/cli.js';
import { csvColumnNames, lostNames } from '../support/public-names.js';
import { keptMessages, RELEASED, RELEASES } from '../support/released.js';

/** Prunes and forgettings are written straight to the store, so they are in the data directory and the dump. */
const FIRST_MESSAGE_TYPES = 'event gates group job manifest mark namespace node pod report request setting'.split(' ');

describe.each(RELEASES)('what release %s stored', (version) => {
  const kept = (name: string) => path.join(RELEASED, version, name);
  const scratch = scratchDirectory('released');
  afterAll(() => scratch.remove());
  execFileSync('tar', ['-xzf', kept('data.tar.gz'), '-C', scratch.path]);
  const data = path.join(scratch.path, 'data');

  it('has a data directory that opens whole, is derived again by itself, and verifies', async () => {
    const { items } = JSON.parse((await runCli(['pods', '--cluster', 'kept', '-o', 'json', '--data', data])).stdout);
    const outcomes = Object.fromEntries(items.map(({ uid, outcome }) => [uid, outcome]));
    expect(outcomes).toEqual(JSON.parse(readFileSync(kept('outcomes.json'), 'utf8')));
    // This derives everything by today's rules, and fails on any row that the old ones left.
    expect(await runCli(['verify', '--data', data])).toMatchObject({ code: 0 });
  });

  it('has a ledger that extends its saved checkpoint', async () => {
    const checked = await runCli(['verify', '--checkpoint', kept('checkpoint'), '-o', 'json', '--data', data]);
    expect(JSON.parse(checked.stdout)).toMatchObject({ result: 'intact' });
  });

  it('has a hold that still holds, and prunes that a replay does not undo', async () => {
    const podtrail = (...args: string[]) => runCli([...args, '--data', data]);
    const deletedIn = async (cluster: string) => {
      const { items } = JSON.parse((await podtrail('pods', '--cluster', cluster, '-o', 'json')).stdout);
      return items.filter(({ deletedAt }) => deletedAt).length;
    };
    expect(await podtrail('prune', '--older-than', '1s', '--allow-short-retention', '--cluster', 'kept')).toMatchObject(
      { code: 0 },
    );
    // Two Pods were deleted, and only the hold saves the one in its namespace.
    expect(await deletedIn('kept')).toBe(2);
    for (const [cluster, code] of Object.entries({ pruned: 0, forgotten: 1 })) {
      expect(await podtrail('import', kept('pods.watch.jsonl.gz'), '--cluster', cluster)).toMatchObject({ code });
      expect(await deletedIn(cluster)).toBe(0);
    }
  });

  it('has Kafka messages that still give the ids on record', async () => {
    const messages = readFileSync(kept('messages.jsonl'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => decodeMessage(Buffer.from(line)));
    expect(messages.filter((message) => typeof message === 'string')).toEqual([]);
    const store = await openStore({ data });
    expect(await store.write(messages as Envelope[]).finally(() => store.close())).toBe(0);
  });

  it('has Kafka messages of every type, which are read with nothing lost', () => {
    const messages = keptMessages(version).filter(({ topic }) => !topic.endsWith('.positions'));
    const written = messages.map(({ value }) => JSON.parse(value));
    expect(written.map(({ observation }) => observation.type)).toEqual(expect.arrayContaining(FIRST_MESSAGE_TYPES));
    const read = messages.map(({ value }) => decodeMessage(Buffer.from(value)));
    expect(read).toEqual(written.map(({ observation, seen }) => ({ observation, seen })));
    // Another key would put an object's later messages in another partition, out of order.
    expect(read.map((envelope) => encodeMessage(envelope as Envelope).key)).toEqual(messages.map(({ key }) => key));
  });

  it('is served as CSV with every released column, and its feed goes on from a cursor of its own', async () => {
    const server = await startServer(['--no-watch', '--data', data]);
    // The release's cursors were bare positions.
    const resumed = server
      .get('/feed?limit=1')
      .then(({ nextCursor }) => server.get(`/feed?types=finding&cursor=${parseInt(nextCursor)}`));
    const answers = Promise.all([csvColumnNames(server, 'kept'), resumed]);
    const [columns, feed] = await answers.finally(() => server.stop());
    expect(lostNames('csv-columns', columns)).toEqual([]);
    // The release did not note when it raised a finding.
    expect(feed.items.map(({ finding }) => finding?.raisedAt)).toContain(null);
  });

  it('has a bundle that verifies', async () => {
    const { code, stdout } = await runCli(['verify', kept('bundle'), '--key', kept('key.txt')]);
    expect(code).toBe(0);
    const rules = Number(/^rules (\d+)$/m.exec(JSON.parse(readFileSync(kept('bundle'), 'utf8')).manifest)![1]);
    expect(stdout).toMatch(/Checked \d+ observations/);
    expect(stdout.includes('Derived')).toBe(rules === RULES_VERSION);
    expect(stdout.includes(`NOT derived again: they follow version ${rules} `)).toBe(rules < RULES_VERSION);
  });
});
