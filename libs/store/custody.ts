import type { Custody } from '../domain/custody.js';
import { rebuild } from './derive/rederive.js';
import { verifyStore, type VerifyOptions } from './ledger/verify/index.js';
import { addHold, listHolds, releaseHold } from './retention/holds.js';
import { prune } from './retention/prune.js';
import type { Database } from './sql.js';

export interface CustodyOptions extends VerifyOptions {
  /** Told how many observations a rebuild has read. */
  onProgress?: (observations: number) => void;
}

export function storeCustody(db: Database, { onProgress, ...trust }: CustodyOptions): Custody {
  return {
    holds: async ({ cluster }) => ({ items: await listHolds(db, cluster), nextCursor: null }),
    addHold: ({ reason, ...asked }) => addHold(db, asked, reason),
    async releaseHold(asked) {
      const { cluster, kind, target } = await releaseHold(db, asked);
      return { cluster, kind, target };
    },
    prune: (query, { signal } = {}) => prune(db, { ...query, signal }),
    async rebuild() {
      let observations = 0;
      const corrected = await rebuild(db, (count) => {
        observations = count;
        onProgress?.(count);
      });
      return { observations, corrected };
    },
    verify: () => verifyStore(db, trust),
  };
}
