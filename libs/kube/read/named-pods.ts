import { groupBy } from '../../domain/collections.js';
import type { Envelope, EventVersion, Seen } from '../../domain/observation.js';
import { compareText } from '../../domain/order.js';
import { subjectOf } from '../../domain/subject.js';
import { type Instant, instant } from '../../domain/time.js';
import { standIn } from './scrubbed.js';

interface Attempt {
  name: string;
  at: Instant;
  event: EventVersion;
  seen: Seen;
}

const REASONS = ['FailedScheduling', 'Scheduled'];

/**
 * Finds the Pods that only the scheduler's Events tell of, where those have lost their uids. It is for files that are
 * all there is: in a store, the Pod itself might come later, and would then be there twice.
 */
export class NamedPods {
  private readonly known = new Set<string>();
  private readonly attempts: Attempt[] = [];

  note(envelopes: readonly Envelope[]): void {
    for (const { observation, seen } of envelopes) {
      const subject = subjectOf(observation);
      const name = `${subject.namespace}/${subject.name}`;
      if (subject.kind === 'pod') this.known.add(name);
      if (subject.kind !== 'podName' || observation.type !== 'event' || !REASONS.includes(observation.reason)) continue;
      if (observation.firstAt) this.attempts.push({ name, at: instant(observation.firstAt), event: observation, seen });
    }
  }

  /** Each such Pod's first Event again, with a uid. The others then find it by name and time. */
  births(): Envelope[] {
    const unmet = this.attempts.filter(({ name }) => !this.known.has(name));
    unmet.sort((a, b) => compareText(a.at, b.at) || compareText(a.event.reason, b.event.reason));
    return [...groupBy(unmet, ({ name }) => name).values()].flatMap((attempts) =>
      attempts
        // A Pod is bound once, so an attempt after that is another Pod's.
        .filter(({ at }, index) => {
          const before = attempts[index - 1];
          return !before || (before.event.reason === 'Scheduled' && before.at < at);
        })
        .map(({ name, at, event, seen }) => ({
          observation: { ...event, regarding: { ...event.regarding, uid: standIn('Pod', name, at) } },
          seen,
        })),
    );
  }
}
