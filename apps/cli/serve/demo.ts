import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { sinkOf } from '../../../libs/kube/read/import.js';
import { readFiles } from '../files.js';
import { print } from '../terminal.js';
import { announceAddress } from './announce.js';
import type { ServeFlags } from './flags.js';
import { serve } from './serve.js';

const RECORDING = fileURLToPath(new URL('../demo', import.meta.url));

/** The longest wait that has a root cause and an end. */
const WORTH_A_LOOK = `
  SELECT namespace || '/' || name AS name FROM pods
  WHERE summary -> 'cause' ->> 'node' IS NOT NULL ORDER BY bound_at - created_at DESC NULLS LAST LIMIT 1`;

export async function serveDemo({ host, port, allowedHost, auth, logLevel }: ServeFlags): Promise<void> {
  const data = mkdtempSync(path.join(tmpdir(), 'podtrail-demo-'));
  process.once('exit', () => rmSync(data, { recursive: true, force: true }));
  let example: string | undefined;
  print('DEMO: serving a bundled recording from a temporary store. No cluster is being read, and nothing is kept.');
  await serve({ host, port, allowedHost, auth, logLevel, data, watch: false } as ServeFlags, {
    async fill(store) {
      const files = readdirSync(RECORDING).map((name) => path.join(RECORDING, name));
      await readFiles(
        files,
        sinkOf({ cluster: 'demo' }, (envelopes) => store.writeAndReport(envelopes)),
      );
      await store.drain();
      example = (await store.db.query<{ name: string }>(WORTH_A_LOOK))[0]?.name;
    },
    announce(url) {
      announceAddress(url, true);
      print(`Try:  npx podtrail why ${example} --server ${url}`);
    },
  });
}
