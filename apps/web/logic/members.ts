import type { Group } from '../../../libs/client/api.js';
import { type JudgedMember, lossOf } from '../../../libs/domain/group/losses.js';
import { formatCount } from './format.js';
import { toMs } from './time.js';

const NATURAL = new Intl.Collator('en', { numeric: true });

type Order = (a: JudgedMember, b: JudgedMember) => number;

/** What has not happened comes after all that has. */
const timeOr = (time: string | null | undefined): number => toMs(time ?? Number.MAX_SAFE_INTEGER);
const lostAt = (member: JudgedMember): number => timeOr(lossOf(member) && member.ending?.at);
const byName: Order = (a, b) => NATURAL.compare(a.name, b.name);

const ORDERS = new Map<string | undefined, Order>([
  ['name', byName],
  ['node', (a, b) => Number(!a.node) - Number(!b.node) || NATURAL.compare(a.node ?? '', b.node ?? '') || byName(a, b)],
  ['bound', (a, b) => timeOr(b.boundAt) - timeOr(a.boundAt)],
  ['lost', (a, b) => lostAt(a) - lostAt(b)],
]);

export interface MemberChoice {
  /** Part of a member's name or of its node's. */
  member?: string;
  generation?: string;
  /** Otherwise they stay in the order in which they joined. */
  order?: string;
}

export function chooseMembers<One extends JudgedMember>(
  members: readonly One[],
  { member = '', generation, order }: MemberChoice,
): One[] {
  const part = member.toLowerCase();
  return members
    .filter(({ name, node }) => name.includes(part) || node?.includes(part))
    .filter((one) => generation === undefined || String(one.generation) === generation)
    .sort(ORDERS.get(order) ?? (() => 0));
}

/** Those that succeeded count as running too. */
export function memberNote({
  live,
  running,
  succeeded,
}: Pick<Group['members'], 'live' | 'running' | 'succeeded'>): string {
  const done = succeeded > 0 ? `, ${formatCount(succeeded)} succeeded` : '';
  return `${formatCount(live)} live, ${formatCount(running - succeeded)} running${done}`;
}
