import { KINDS } from '../../domain/kinds/index.js';
import { type PrintedEvent, SIGNS_OF_LIFE } from '../../domain/printed/model.js';
import { slimEvent } from '../kinds/event.js';
import { defined } from '../slim/values.js';
import type { Row } from './columns.js';

/** `kubectl get events` writes kinds in small letters. */
const SPELLINGS = new Map(
  [...KINDS.flatMap(({ resources }) => resources.map(({ kind }) => kind)), 'ReplicaSet', 'NodeClaim'].map((kind) => [
    kind.toLowerCase(),
    kind,
  ]),
);

/** The object that a row is about, as far as its columns say. */
export function subjectOf({ object, kind, name }: Row): { kind: string; name?: string } | undefined {
  const [written = kind, own] = object?.split('/') ?? [];
  if (written === undefined) return undefined;
  return { kind: SPELLINGS.get(written.toLowerCase()) ?? written, name: own ?? name?.replace(/\.[\da-f]{12,16}$/, '') };
}

const known = (age: string | undefined): string | undefined => (age?.startsWith('<') ? undefined : age);

/** The Event, if it is one that podtrail keeps, and with the same words withheld. */
export function eventOf(row: Row, kind: string): PrintedEvent | undefined {
  const { reason = '', source, age, over, first } = row;
  const component = source && /[\w./-]+/.exec(source)?.[0];
  // A description puts the container's path before the message.
  const message = (row.message ?? '').replace(/^spec\.\w+\{[\w.-]+\}: /, '');
  const raw = { metadata: { name: '?' }, involvedObject: { kind, name: '?' }, reason, message, source: { component } };
  const [kept] = slimEvent(raw, { cluster: '' });
  if (!kept && !(kind === 'Pod' && SIGNS_OF_LIFE.has(reason))) return undefined;
  return defined({
    reason,
    message: kept?.message ?? '',
    reporter: component,
    age: known(age),
    firstAge: known(over ?? first),
    count: Number(row.repeats ?? row.count) || undefined,
  });
}

/** The namespace, which a table without `-A` gives only in the scheduler's message. */
export function assignedPodIn({ reason, message = '' }: Row): { namespace: string; name: string } | undefined {
  const [, namespace, name] =
    (reason === 'Scheduled' && /^Successfully assigned ([a-z\d-]+)\/(\S+) to /.exec(message)) || [];
  return namespace && name ? { namespace, name } : undefined;
}

/** The Pod that a controller says it has made. */
export function createdPodIn({ reason, message = '' }: Row): string | undefined {
  return reason === 'SuccessfulCreate' ? /^Created? pod:? (\S+)/i.exec(message)?.[1] : undefined;
}
