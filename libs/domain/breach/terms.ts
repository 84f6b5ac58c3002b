// Which policies were in force when. `serve --policy` puts them on record, so that a rebuild raises the same findings.
import { PodtrailError } from '../errors.js';
import { EVERY_CLUSTER } from '../finding.js';
import { type Envelope, type Json, OBSERVATION_VERSION, type Recorded, type Setting } from '../observation.js';
import { compareText } from '../order.js';
import type { Policy } from '../policy/model.js';
import { policyOf } from '../policy/parse.js';
import { fromMillis, type Instant } from '../time.js';

/** Its value is `{ policies }`. It holds from its own time until the next. */
export const POLICIES_SETTING = 'policies';

/** They travel as one message. */
export const MAX_RECORDED_POLICY_BYTES = 128 * 1024;

export interface PolicyTerm {
  policy: Policy;
  since: Instant;
  /** Left out while it is in force. */
  until?: Instant;
  /** The setting with which it began. */
  observation: string;
}

/** A policy that is in force in a cluster. */
export interface RecordedPolicy {
  cluster: string;
  name: string;
  /** From when it raises findings. */
  since: Instant;
  policy: Policy;
  /** How many names were taken out of its `sharesNodesOnlyWith`, because the caller may not read those namespaces. */
  hiddenNamespaces: number;
}

/** The policies in force. */
export interface PolicyList {
  items: RecordedPolicy[];
}

export function refuseUnrecordable(policies: readonly Policy[]): void {
  if (new TextEncoder().encode(JSON.stringify(policies)).length <= MAX_RECORDED_POLICY_BYTES) return;
  const limit = `The policies of a server may take ${MAX_RECORDED_POLICY_BYTES} bytes in all.`;
  throw new PodtrailError('TOO_LARGE', `${limit} Give fewer, and run "podtrail check" for the rest.`);
}

export function policySettings(policies: readonly Policy[], clusters: readonly string[], nowMs: number): Envelope[] {
  const at = fromMillis(nowMs);
  const value = { policies } as unknown as Json;
  return clusters.map((cluster) => ({
    observation: { v: OBSERVATION_VERSION, type: 'setting', cluster, name: POLICIES_SETTING, value, at },
    seen: { at, via: 'self', by: 'flags' },
  }));
}

/** The log may carry anything, and one that cannot be read must not stop the others. */
function policiesIn({ value }: Setting): Policy[] {
  const given = (value as { policies?: unknown } | null)?.policies;
  return (Array.isArray(given) ? given : []).flatMap((document) => {
    try {
      return [policyOf(document)];
    } catch (error) {
      if (error instanceof PodtrailError) return [];
      throw error;
    }
  });
}

/** From a cluster's settings and the store's, in any order. A policy that is set again unchanged goes on. */
export function termsOf(cluster: string, records: readonly Recorded[]): PolicyTerm[] {
  const settings = records
    .flatMap(({ id, observation }) =>
      observation.type === 'setting' && observation.name === POLICIES_SETTING ? { ...observation, id } : [],
    )
    .sort((a, b) => compareText(a.at, b.at) || compareText(a.id, b.id));
  const own = settings.filter((setting) => setting.cluster === cluster);
  const inherited = settings.filter(({ at, cluster: of }) => of === EVERY_CLUSTER && (!own[0] || at < own[0].at));
  const terms: PolicyTerm[] = [];
  const open = new Map<string, PolicyTerm>();
  for (const setting of [...inherited, ...own]) {
    const given = new Map(policiesIn(setting).map((policy) => [JSON.stringify(policy), policy]));
    for (const [key, term] of open) {
      if (given.has(key)) continue;
      term.until = setting.at;
      open.delete(key);
    }
    for (const [key, policy] of given) {
      if (open.has(key)) continue;
      const term = { policy, since: setting.at, observation: setting.id };
      terms.push(term);
      open.set(key, term);
    }
  }
  return terms.filter(({ since, until }) => since !== until);
}
