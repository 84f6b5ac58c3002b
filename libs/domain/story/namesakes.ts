// A StatefulSet reuses its Pods' names, so the Pod that someone asks about is often the one before the newest.
import { overstayCause } from '../outage/overstays.js';
import type { Pod } from '../responses.js';
import { secondsBetween } from '../time.js';
import { heldWords } from './cause-counts.js';
import type { PodFacts } from './pod-facts.js';
import type { StoryLine, StorySection } from './responses.js';
import { dated, lasting, line, link, nodeLink, type Part, say, section } from './words.js';

/** In seconds. A shorter wait is no reason to look at another Pod than the one that was asked about. */
const STUCK_AFTER = 30;

function troubleOf({ pod, overstay, strandings = [] }: NonNullable<PodFacts['predecessor']>): Part {
  if (overstay) {
    const [cause, { askedAt, goneAt }] = [overstayCause([overstay]), overstay];
    return say`was stuck terminating${goneAt && ` for ${lasting(secondsBetween(askedAt, goneAt))}`}${cause && `: ${cause}`}`;
  }
  if (pod.minWaitSeconds >= STUCK_AFTER) {
    const least = pod.waitSeconds === null && 'at least ';
    return say`waited ${least}${lasting(pod.minWaitSeconds)}${heldWords(pod)}${pod.outcome === 'Cancelled' && ', and was never bound'}`;
  }
  return strandings[0] && say`was on ${nodeLink(pod.node!)} when that stopped being ready`;
}

export function predecessorSection({ predecessor }: PodFacts): StorySection[] {
  const trouble = predecessor && troubleOf(predecessor);
  if (!trouble) return [];
  const { uid } = predecessor.pod;
  return section('namesakes', 'Before', [
    say`The Pod that had this name before it ${trouble}`,
    say`For its story, ask about ${link('pod', uid, uid)}`,
  ]);
}

export function sameNameSection({ pod, sameName: { items, more } }: PodFacts): StorySection[] {
  const describe = (other: Pod): StoryLine => {
    const order =
      other.createdAt === pod.createdAt ? 'Another' : other.createdAt < pod.createdAt ? 'An earlier' : 'A later';
    const fate = {
      Bound: say`bound${other.node && ` to ${other.node}`}`,
      Pending: 'pending',
      Cancelled: 'never bound',
      Unknown: 'outcome unknown',
    };
    const waited = other.minWaitSeconds >= STUCK_AFTER && `, waited ${lasting(other.minWaitSeconds)}`;
    return line(
      say`${order} Pod, uid ${link('pod', other.uid, other.uid)}: created ${dated(other.createdAt)}${waited}, ${fate[other.outcome]}`,
    );
  };
  return section('namesakes', 'Same name', [
    ...items.map(describe),
    more && 'There are more in the list of Pods, under this name',
  ]);
}
