import type {
  GroupCauseSpan,
  GroupExplanation,
  QuotaHolder,
  QuotaShortfall,
  StorySection,
} from '../../../libs/client/api.js';
import { HOLDER_COLOURS, OTHERS_COLOUR } from './palette.js';
import { type BarShape, barShapeOf } from './room.js';
import { toInstant, toMs } from './time.js';

export interface QuotaShare {
  /** Undefined for use that the queue reported, and that no group on record accounts for. */
  holder?: QuotaHolder;
  amount: number;
  colour: string;
}

export interface QuotaRoom {
  shares: QuotaShare[];
  /** Undefined unless it is known how much was asked for, and how much of that was short. */
  shape: BarShape | undefined;
}

/** Who held a quota, with the request after them. The bar's frame is what they held and what was free for this group. */
export function quotaRoomOf({ queue, holders, used, requested, short, most }: QuotaShortfall): QuotaRoom {
  // No holder is to blame for a request that the whole quota could not hold.
  if (most !== null) return { shares: [], shape: requested === null ? undefined : barShapeOf(most, 0, requested) };
  const shares: QuotaShare[] = holders.map((holder, index) => ({
    holder,
    amount: holder.amount,
    colour: holder.id ? HOLDER_COLOURS[index % HOLDER_COLOURS.length]! : OTHERS_COLOUR,
  }));
  const sum = (some: readonly { amount: number }[]): number => some.reduce((all, { amount }) => all + amount, 0);
  const own = holders.filter((holder) => queue === null || (holder.queue ?? queue) === queue);
  const unexplained = Math.round(((used ?? 0) - sum(own)) * 1000) / 1000;
  if (unexplained > 0) shares.push({ amount: unexplained, colour: OTHERS_COLOUR });
  if (requested === null || short === null) return { shares, shape: undefined };
  return { shares, shape: barShapeOf(sum(shares) + Math.max(requested - short, 0), sum(shares), requested) };
}

/** The sections that neither the bars of its quotas nor the replay of its next member show. */
export function undrawnSections({ story, shortfalls, placement }: GroupExplanation): StorySection[] {
  const wordsOf = ({ lines }: StorySection): string => lines.map(({ text }) => text).join('\n');
  const replayed = new Set(placement?.next.story.sections.map(wordsOf));
  const ofQuotas = shortfalls.length > 0 ? ['Quota', 'Cluster'] : [];
  return story.sections.filter((section) => !ofQuotas.includes(section.title) && !replayed.has(wordsOf(section)));
}

const MAX_CAUSES = 8;
/** Each of a controller's routine steps takes less than this. */
const BRIEF_SECONDS = 5;

/** The longest stretches of a wait, in order, each with an instant that lies well within it. */
export function lastingCauses(spans: readonly GroupCauseSpan[]): (GroupCauseSpan & { middle: string })[] {
  const longest = spans.filter(({ seconds }) => seconds >= BRIEF_SECONDS).sort((a, b) => b.seconds - a.seconds);
  const kept = new Set(longest.slice(0, MAX_CAUSES));
  return spans
    .filter((span) => kept.has(span))
    .map((span) => ({ ...span, middle: toInstant(toMs(span.from) + Math.floor(span.seconds * 500)) }));
}
