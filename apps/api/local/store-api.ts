import type { Askers, Client } from '../../../libs/client/api.js';
import { ROUTES } from '../../../libs/client/routes.js';
import type { Admin } from '../../../libs/domain/admin.js';
import type { Access } from '../../../libs/domain/responses.js';
import type { LedgerStatus } from '../../../libs/domain/evidence.js';
import type { Envelope } from '../../../libs/domain/observation.js';
import { rotateKey, startNewOrigin } from '../../../libs/evidence/rotation.js';
import type { FileSink, ImportTarget } from '../../../libs/kube/read/import.js';
import { readVerifier } from '../../../libs/ledger/keys.js';
import { importCheck } from '../../../libs/projections/ingest/import-check.js';
import type { Store } from '../../../libs/projections/store.js';
import { type AdminOptions, storeAdmin } from '../admin/store-admin.js';
import { policiesIn } from '../policy/operation.js';
import { storeQueries } from '../queries/store.js';

/** What the store's owner may do: the API's queries and admin commands, and some that have no route on the network. */
export interface StoreApi extends Omit<Askers, 'accessLog'>, Pick<Client, 'fit' | 'check' | 'attest'>, Admin {
  rotateKey(): Promise<LedgerStatus>;
  startNewOrigin(): Promise<void>;
  recordSettings(settings: Envelope[]): Promise<unknown>;
  /** Takes the files of one import. Call `drain` after the last. */
  importer(target: ImportTarget): FileSink | Promise<FileSink>;
  drain(): Promise<void>;
}

export interface StoreApiOptions extends Omit<AdminOptions, 'keys'> {
  keyFile: string;
  /** The verifier keys to trust, as text. */
  keys?: string[];
}

/** The file readers load only here, so that a query does not wait for them. */
export async function storeSink(store: Store, target: ImportTarget): Promise<FileSink> {
  const { sinkOf } = await import('../../../libs/kube/read/import.js');
  return sinkOf(target, (envelopes) => store.writeAndReport(envelopes), importCheck(store.db));
}

export function storeApi(store: Store, options: StoreApiOptions): StoreApi {
  const [{ db }, { keyFile }] = [store, options];
  const queries = storeQueries(db.forQuestions(), { keyFile });
  const untyped = queries as unknown as Record<string, (access: Access, query: object) => Promise<unknown>>;
  const askers = Object.keys(ROUTES).map((name) => [name, (query = {}) => untyped[name]!('all', query)]);
  const admin = storeAdmin(db, { ...options, keys: options.keys?.flatMap((text) => readVerifier(text) ?? []) });
  // Recording one of these queues work. With no server to do it, every later response would have a gap.
  async function drained<T>(recording: Promise<T>): Promise<T> {
    const result = await recording;
    if (db.kind === 'embedded') await store.drain();
    return result;
  }
  return {
    ...(Object.fromEntries(askers) as Askers),
    fit: ({ manifest, ...params }) => queries.fit('all', Buffer.from(manifest), params),
    check: async ({ policy, ...params }) => queries.check('all', await policiesIn(Buffer.from(policy)), params),
    attest: async ({ policy, ...params }) => queries.attest('all', await policiesIn(Buffer.from(policy)), params),
    ...admin,
    addHold: (query) => drained(admin.addHold(query)),
    releaseHold: (query) => drained(admin.releaseHold(query)),
    erase: (query) => drained(admin.erase(query)),
    dismiss: (query) => drained(admin.dismiss(query)),
    rotateKey: () => rotateKey(db, { keyFile }),
    startNewOrigin: () => startNewOrigin(db, keyFile),
    recordSettings: (settings) => store.append(settings),
    importer: (target) => storeSink(store, target),
    drain: () => store.drain(),
  };
}
