import { UNDATED } from './coverage/model.js';
import { isWatchedKind, kindOf } from './kinds/index.js';
import type { Times } from './kinds/kind.js';
import type { Observation, Recorded } from './observation.js';
import { instant, type Instant, secondsBetween, type Timestamp } from './time.js';

/** The times at which an observation says that something happened, by whose clock. A deadline is not one of them. */
export interface RecordedTimes {
  controlPlane: Instant[];
  /** Any node's clock may be wrong by years, so none of these may become the cluster's now. */
  kubelet: Instant[];
}

function ownTimes(observation: Observation, seenAt: Instant): Times {
  if (observation.type === 'request') return [[observation.receivedAt, observation.completedAt]];
  if (!isWatchedKind(observation)) return [[]];
  return (
    kindOf(observation).times?.(observation, seenAt) ?? [['created' in observation ? observation.created : undefined]]
  );
}

/** Before `UNDATED` lies only a deadline less an absurd grace period. */
const instants = (times: Times[0]): Instant[] =>
  times.filter((time): time is Timestamp => time !== undefined && time >= UNDATED).map(instant);

export function recordedTimes(observation: Observation, seenAt: Instant): RecordedTimes {
  const [controlPlane, kubelet = []] = ownTimes(observation, seenAt);
  // The API server dates `managedFields`, whoever the manager is.
  const written = 'writers' in observation ? Object.values(observation.writers ?? {}).map(({ at }) => at) : [];
  return { controlPlane: instants([...controlPlane, ...written]), kubelet: instants(kubelet) };
}

/** Far more than the clock of a machine that imports a file is off by. */
const WRONG_CLOCK_SECONDS = 86_400;

/** Without the times that a kubelet gave, and that had yet to come when podtrail saw the record. */
export function withoutTimesToCome<O extends Observation>(recorded: Recorded<O>): Recorded<O> {
  const { observation, seen } = recorded;
  const isToCome = (time?: Timestamp): boolean =>
    time !== undefined && time > seen.at && secondsBetween(seen.at, time) > WRONG_CLOCK_SECONDS;
  const [controlPlane, kubelet = []] = ownTimes(observation, seen.at);
  if (observation.type === 'node') kubelet.push(observation.heartbeatAt);
  const wrong = kubelet.filter(isToCome);
  // If the control plane is ahead too, it is podtrail's clock that is wrong.
  if (wrong.length === 0 || controlPlane.some(isToCome)) return recorded;
  const text = JSON.stringify(observation, (_key, value: unknown) =>
    wrong.includes(value as Timestamp) ? undefined : value,
  );
  return { ...recorded, observation: JSON.parse(text) as O };
}
