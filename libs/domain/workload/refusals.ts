import { clipped, quoted } from '../story/words.js';
import type { QuotaUse } from './model.js';

export interface RefusalCause {
  kind: 'Quota' | 'Refused';
  /** The same for refusals with one cause, whatever their amounts and their Pods' names. */
  key: string;
  message: string;
}

const EXCEEDED = /exceeded quota: ([^\s,]+), requested: (\S+), used: (\S+), limited: (\S+)/;
const UNMET = /failed quota: ([^\s:]+): (.+)/;
const WEBHOOK = /(admission|failed calling) webhook "([^"]+)"/;

const amountsIn = (list: string): Map<string, string> =>
  new Map(list.split(',').map((pair) => pair.split('=', 2) as [string, string]));

/** The API server lists only the resources that the Pod would exceed. */
export function quotaUsesIn(message: string): QuotaUse[] {
  const [, quota, ...lists] = EXCEEDED.exec(message) ?? [];
  const [requested, used, limits] = lists.map(amountsIn);
  if (!quota || !requested || !used || !limits) return [];
  return [...requested].flatMap(([resource, amount]) => {
    const limit = limits.get(resource);
    return amount && limit ? { quota, resource, requested: amount, used: used.get(resource) ?? '0', limit } : [];
  });
}

const lack = ({ resource, used, limit, requested }: QuotaUse): string =>
  `${resource}: ${used} of ${limit} in use, ${requested} more needed`;

/** `message` is a controller's, on why it could not create a Pod. */
export function refusalCause(message: string): RefusalCause {
  const uses = quotaUsesIn(message);
  if (uses[0]) {
    const { quota } = uses[0];
    return {
      kind: 'Quota',
      key: quota,
      message: `quota ${quota} had no room for another Pod (${clipped(uses.map(lack).join('; '))})`,
    };
  }
  const [, quota, demand] = UNMET.exec(message) ?? [];
  if (quota && demand)
    return { kind: 'Quota', key: `${quota} unmet`, message: `quota ${quota} refused its Pods: ${quoted(demand)}` };
  const reason = message.replace(/^.*? is forbidden: |^.*?Error creating: /, '');
  if (reason.includes('exceeded quota'))
    return { kind: 'Quota', key: '', message: `a quota refused its Pods: ${quoted(reason)}` };
  const [, how, webhook] = WEBHOOK.exec(reason) ?? [];
  if (webhook) {
    const did = how === 'admission' ? 'refused its Pods' : 'could not be called, so its Pods were refused';
    return { kind: 'Refused', key: webhook, message: `the admission webhook ${clipped(webhook)} ${did}` };
  }
  const who = reason.includes('violates PodSecurity') ? 'Pod Security admission' : 'the API server';
  return { kind: 'Refused', key: who, message: `${who} refused its Pods: ${quoted(reason)}` };
}
