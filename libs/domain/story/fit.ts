import type { Fit } from '../explanation/responses.js';
import type { Stored } from '../fit/storage.js';
import { isShortOfRoom } from '../explanation/shown.js';
import { workloadOf } from '../pod/summary.js';
import { plural } from '../text.js';
import { workloadName } from '../workload/names.js';
import type { StorySection } from './responses.js';
import { dated, listed, say, section, stopped } from './words.js';

type Outcome = Pick<Fit, 'at' | 'cause' | 'funnel' | 'kind' | 'namespace' | 'name' | 'replicas' | 'fitting' | 'fits'>;

export function fitHeadline(outcome: Outcome, scheduler: string | undefined): string {
  const { at, cause, funnel, kind, replicas, fitting, fits } = outcome;
  const [name, then] = [workloadName(outcome), `at ${dated(at)}`];
  const unit = kind === 'DaemonSet' ? 'node' : kind.endsWith('Job') ? 'Pod' : 'replica';
  const all = plural(replicas, unit);
  const told = (): ReturnType<typeof say> => {
    if (fits === null && cause) return say`Whether ${name} would fit ${then} cannot be told: ${cause.message}`;
    if (fits === null && fitting < replicas)
      return say`At least ${fitting} of the ${all} of ${name} would fit ${then}; no more were tried`;
    if (fits === null)
      return say`${name} would have room ${then}, but its scheduler ${scheduler} was never seen to act on any Pod`;
    if (fits && unit === 'node')
      return say`${name} would fit ${then}, on ${replicas > 1 ? `all its ${all}` : 'its one node'}`;
    if (fits && replicas > 1) return say`${name} would fit ${then}, with all its ${all}`;
    if (fits) return say`${name} would fit ${then}, on ${funnel.at(-1)!.nodes} of ${plural(funnel[0]!.nodes, 'node')}`;
    if (fitting === 0) return say`${name} would not fit ${then}: ${cause?.message}`;
    if (unit === 'node') return say`${name} would fit on only ${fitting} of its ${all} ${then}: ${cause?.message}`;
    return say`Only ${fitting} of the ${all} of ${name} would fit ${then}. For the next, ${cause?.message}`;
  };
  return stopped(told()).text;
}

/** `others` is how many workloads come before it in the manifest. */
export function assumptions(
  { pod, state, assumed }: Stored,
  { cause }: Pick<Fit, 'cause'>,
  others: number,
): StorySection[] {
  const workload = workloadOf(pod);
  const hasTwins = state.nodes.some(({ tenants }) =>
    tenants.some(({ shape }) => workload && shape.namespace === pod.namespace && shape.workload === workload),
  );
  return section('lacks', 'Assumed', [
    others > 0 && 'What comes before it in the manifest has been placed',
    hasTwins && 'The Pods that it already had stay, and these come on top',
    assumed.length > 0 && say`What it claims as ${listed(assumed)} can be had on any node`,
    isShortOfRoom({ cause }) && (pod.priorityClass ?? pod.priority) !== undefined && 'It preempts no other Pod',
  ]);
}
