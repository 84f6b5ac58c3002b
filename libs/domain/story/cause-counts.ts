import type { CauseKind } from '../explanation/model.js';
import type { PodSummary } from '../pod/model.js';
import type { Pod, Window } from '../responses.js';
import { plural } from '../text.js';
import { addSeconds } from '../time.js';
import { secondsWithin } from '../wait/main-blocker.js';
import { type CauseIdentity, causeKey, isTelling, PROMPT } from '../wait/model.js';
import type { Stretch } from '../wait/spans.js';
import { obstacleAmong } from './blockers.js';
import { mainHold } from './waits.js';
import { type Phrase, say } from './words.js';

const on = (lead: string, name: string | null): string => (name ? ` ${lead} ${name}` : '');
const roomFor = (resource: string | null): string => (resource === 'pods' ? 'Pod slots' : (resource ?? 'room'));

const BECAUSE: Record<CauseKind, (cause: CauseIdentity) => string> = {
  Gated: () => 'a scheduling gate was not yet lifted',
  ClaimUnbound: ({ claim }) => `${claim ? `the claim ${claim}` : 'a claim'} had no volume`,
  DeviceClaim: ({ claim }) => `${claim ? `the resource claim ${claim}` : 'a resource claim'} could not be met`,
  NoScheduler: () => 'no scheduler of the name asked for has acted on any Pod on record',
  NoNodes: () => 'the cluster had no nodes',
  NoMatchingNode: ({ key }) => `no node matched the selector${on('on', key)}`,
  TooLarge: ({ resource }) => `no eligible node had enough ${roomFor(resource)}, even if empty`,
  VolumeUnreachable: ({ claim }) => `no eligible node could reach the volume${on('of the claim', claim)}`,
  FeatureMissing: () => 'no eligible node declared a needed feature',
  NodeDown: () => 'every eligible node was down',
  Cordoned: () => 'every eligible node was cordoned',
  Tainted: ({ key }) => `every eligible node had an untolerated taint${key ? ` (${key})` : ''}`,
  PodAffinity: ({ key }) => `Pod affinity${on('by', key)} left no node`,
  PodAntiAffinity: ({ key }) => `Pod anti-affinity${on('by', key)} left no node`,
  Spread: ({ key }) => `a spread rule${on('over', key)} left no node`,
  PortTaken: () => 'a host port was taken on every eligible node',
  Full: ({ resource }) => `no eligible node had enough free ${roomFor(resource)}`,
  Fragmented: ({ resource }) => `the free ${roomFor(resource)} was split over nodes in pieces too small`,
  Other: () => 'of something that the record does not explain',
};

/** To follow "because". It holds for all Pods with this cause, where `message` is about one of them. */
export const becauseOf = (cause: CauseIdentity): string => BECAUSE[cause.kind](cause);

export interface HeldPod extends Pick<PodSummary, 'blocker' | 'reasons'> {
  cause: CauseIdentity | null;
}

/** To follow "waited": "because no eligible node had enough free cpu", or ", blocked by X" if only that is known. */
export function heldWords({ cause, blocker, reasons }: HeldPod): string {
  if (isTelling(cause)) return ` because ${becauseOf(cause)}`;
  return blocker ? `, blocked by ${obstacleAmong(blocker, reasons)}` : '';
}

/** The same for one Pod among others, which says if that was not all of its wait. It was measured within the window. */
export function heldFor(pod: Pod, window: Window = {}): string {
  const { cause, causes, phases, windowWaitSeconds } = pod;
  const now = addSeconds(pod.createdAt, pod.minWaitSeconds);
  const spent = (spans: readonly Stretch[]): number => secondsWithin(spans, window, now);
  if (!isTelling(cause)) return mainHold(pod, [], window);
  const own = spent(causes.filter((span) => causeKey(span) === causeKey(cause)));
  const forGroup = spent(phases.filter(({ phase }) => phase === 'group'));
  if (forGroup >= PROMPT && forGroup > own) return mainHold(pod, [], window);
  const part =
    own + 1 < windowWaitSeconds / 2 ? ', partly' : spent(causes) - own >= 1 || forGroup >= PROMPT ? ', mostly' : '';
  return `${part} because ${becauseOf(cause)}`;
}

/** "3 Pods waited because ... (1 still pending)", with no full stop. */
export function waitedPhrase(pods: number, pending: number, held: HeldPod): Phrase {
  return say`${plural(pods, 'Pod')} waited${heldWords(held)}${pending > 0 && say` (${pending} still pending)`}`;
}
