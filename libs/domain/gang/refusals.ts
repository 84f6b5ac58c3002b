// What Kueue and Volcano say when they keep a group out.
import { parseThousandths } from '../quantity.js';
import type { QuotaShortfall, ShutQueue } from './responses.js';

export type SaidShortfall = Pick<QuotaShortfall, 'flavor' | 'resource' | 'requested' | 'short' | 'most'>;

export interface Refusal {
  /** In the message's order. */
  shortfalls: SaidShortfall[];
  /** It is the cluster that lacks these, and no quota. */
  ofCluster: boolean;
  /** It is the namespace's ResourceQuota, which Volcano's plugin `resourcequota` tests, and no queue's. */
  ofNamespace?: true;
  shut: Pick<ShutQueue, 'kind' | 'name' | 'state'> | null;
}

const MAX_SHORTFALLS = 32;
const NAME = String.raw`([\w./-]{0,316}\w)`;
const AMOUNT = String.raw`([\w.]{1,40})`;

/** The tails are those of Kueue's releases, newest first. */
const KUEUE_QUOTA = new RegExp(
  String.raw`(?:insufficient (?:unused )?quota(?: in cohort)?|borrowing limit) for ${NAME} in flavor ${NAME}(?:` +
    String.raw`, ${AMOUNT} more needed` +
    String.raw`|, previously considered podsets requests \(${AMOUNT}\) \+ current podset request \(${AMOUNT}\) > maximum capacity \(${AMOUNT}\)` +
    String.raw`|, request > maximum capacity \(${AMOUNT} > ${AMOUNT}\))?`,
  'g',
);
const KUEUE_QUEUE = new RegExp(
  String.raw`^(LocalQueue|ClusterQueue) ${NAME} (doesn't exist|not found|is terminating or missing|is inactive|is stopped)`,
);
const VOLCANO =
  /(queue resource quota insufficient|resource in cluster is overused)((?:[:,] (?:insufficient|overused) [\w./-]{0,316}\w){0,32})/;

/** These are said of every group that waits, or of one that lost a single round, whatever the cause. */
const ROUTINE =
  /tasks in gang unschedulable|^pod group is |no longer fits after processing|overlapping preemption|^ClusterQueue {2}/;

function amountIn(text: string | undefined): number | null {
  const thousandths = text === undefined ? undefined : parseThousandths(text);
  return thousandths === undefined ? null : thousandths / 1000;
}

function kueueShortfall([, resource, flavor, more, before, asked, most, oldAsked, oldMost]: string[]): SaidShortfall {
  const [request, limit] = [amountIn(asked ?? oldAsked), amountIn(most ?? oldMost)];
  const requested = request === null ? null : request + (amountIn(before) ?? 0);
  const short = requested !== null && limit !== null ? requested - limit : amountIn(more);
  return { flavor: flavor!, resource: resource!, requested, short, most: limit };
}

/** Go prints a taint as `{key value effect time}`. */
const KUEUE_FLAVOR = new RegExp(
  String.raw`untolerated taint \{(\S{1,317}) (\S{0,63}) [^}]{0,100}\} in flavor ${NAME}|flavor ${NAME} doesn't match node affinity`,
  'g',
);

/** The flavors that Kueue would not try, whatever their quota: for a `taint`, or else for the Pods' node affinity. */
export function unfitFlavorsIn(message: string): { flavor: string; taint?: string }[] {
  return [...message.matchAll(KUEUE_FLAVOR)]
    .slice(0, MAX_SHORTFALLS)
    .map(([, key, value, tainted, unmatched]) =>
      tainted ? { flavor: tainted, taint: value ? `${key}=${value}` : key } : { flavor: unmatched! },
    );
}

export const isRoutine = (message: string): boolean => ROUTINE.test(message);

/** Undefined for words that name no quota and no queue. */
export function refusalIn(message: string): Refusal | undefined {
  if (message.includes('resource quota insufficient, requested'))
    return { shortfalls: [], ofCluster: false, ofNamespace: true, shut: null };
  const [, kind, name, fault] = KUEUE_QUEUE.exec(message) ?? [];
  if (kind && name) {
    const state = fault === 'is inactive' || fault === 'is stopped' ? 'Inactive' : 'Missing';
    return { shortfalls: [], ofCluster: false, shut: { kind, name, state } };
  }
  const shortfalls = [...message.matchAll(KUEUE_QUOTA)].slice(0, MAX_SHORTFALLS).map(kueueShortfall);
  if (shortfalls.length > 0) return { shortfalls, ofCluster: false, shut: null };
  const [, lead, list = ''] = VOLCANO.exec(message) ?? [];
  if (!lead) return undefined;
  const resources = list.split(/[:,] (?:insufficient|overused) /).slice(1);
  return {
    shortfalls: resources.map((resource) => ({ flavor: null, resource, requested: null, short: null, most: null })),
    ofCluster: lead.includes('cluster'),
    shut: null,
  };
}
