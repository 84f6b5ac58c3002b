// The nodes that were closed to a Pod which the open ones could not take. They are often the real story.
import type { Candidate, NodeVerdict } from '../../replay/model.js';
import { plural } from '../../text.js';
import type { Stage } from '../funnel.js';
import { stepOf } from '../steps.js';
import { allOf, distinct } from '../terms.js';
import { idleDevices } from './nodes.js';

const MOST_NAMED = 2;

const named = (verdicts: readonly NodeVerdict[]): string =>
  verdicts.length > MOST_NAMED ? plural(verdicts.length, 'other node') : allOf(verdicts.map(({ node }) => node.name));

/** A Pod that selects no nodes is not meant for a control plane's or another pool's, so their taints are no news. */
function behindTaints(dropped: readonly NodeVerdict[], pod: Candidate, selects: boolean): string | undefined {
  const verdicts = dropped.filter(({ obstacles }) => obstacles.every((own) => stepOf(own) === 'Tainted'));
  const idle = idleDevices({ pod, verdicts });
  if (verdicts.length === 0 || !(idle ?? selects)) return undefined;
  const taints = distinct(verdicts.flatMap(({ obstacles }) => obstacles.map(({ taint }) => taint)));
  const behind = `the taint${taints.length > 1 ? 's' : ''} ${allOf(taints)}`;
  return `${named(verdicts)} had ${idle ? `${idle} idle` : 'room'}, behind ${behind}, which it does not tolerate`;
}

/** A clause for each of these steps that closed nodes. */
export function passedOver(earlier: readonly Stage[], pod: Candidate): string[] {
  const selects = earlier.some(({ step }) => step === 'NoMatchingNode');
  return earlier.flatMap(({ step, dropped }) => {
    if (step === 'Tainted') return behindTaints(dropped, pod, selects) ?? [];
    if (step !== 'NodeDown' && step !== 'Cordoned') return [];
    return `${named(dropped)} ${dropped.length > 1 ? 'were' : 'was'} ${step === 'NodeDown' ? 'down' : 'cordoned'}`;
  });
}
