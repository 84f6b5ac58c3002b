// An incident's cause, as sentences with no full stops.
import { groupBy } from '../collections.js';
import type { Explanation } from '../explanation/responses.js';
import * as outages from '../outage/words.js';
import type { Pod } from '../responses.js';
import { exitWords, preemptorOf } from '../story/causes.js';
import { type NameLookup, podLink, rankedNameOf } from '../story/name-lookup.js';
import { victimsOf } from '../story/preemptions.js';
import { did } from '../story/sentences.js';
import { capital, nodeLink, type Part, type Phrase, quoted, say, timed } from '../story/words.js';
import { NEVER } from '../time.js';
import { isTelling } from '../wait/model.js';
import { workloadName } from '../workload/names.js';
import { mechanism } from '../workload/story/why.js';
import { type Case, MAX_SENTENCES, stallOf } from './cases.js';
import { groupCauses, isToldByGroup } from './groups.js';
import { podLossesAmong } from './members.js';
import type { Insight } from './insight.js';
import { NOTABLE_SECONDS, ofType, type Trouble } from './trouble.js';

/** These findings say that an incident lasted, which its impact tells already. */
const RETOLD: readonly string[] = ['WorkloadStuck', 'DrainBlocked', 'StuckTerminating'];

function preemptionWords(losses: readonly Trouble<'loss'>[], nameLookup: NameLookup): Phrase[] {
  const replaced = new Map(losses.flatMap(({ pod, replacement }) => (replacement ? [[replacement.uid, pod]] : [])));
  return [...groupBy(losses, ({ entry }) => entry.preemptorUid ?? preemptorOf(entry, nameLookup)).values()].map(
    (own) => {
      const { entry } = own[0]!;
      const { preemptorUid = null } = entry;
      const victims = victimsOf(
        own.map(({ pod, entry: { node = null, at } }) => ({ preemptorUid, victimUid: pod.uid, node, at })),
        nameLookup,
      );
      const who = preemptorUid ? rankedNameOf(nameLookup, preemptorUid) : preemptorOf(entry, nameLookup);
      const former = replaced.get(preemptorUid ?? '');
      if (former) return say`In turn ${who}, the replacement of ${former.name}, preempted ${victims}`;
      return who
        ? say`${nameLookup.has(preemptorUid ?? '') ? who : capital(say`${who}`)} preempted ${victims}`
        : say`A preemptor that is not on record displaced ${victims}`;
    },
  );
}

function outageWords({ account }: Trouble<'outage'>): Part[] {
  const holds = [
    ...account.vetoes.map(outages.vetoWords),
    ...account.suspects.map((each) => outages.suspectWords(account, each)),
  ];
  const drained = outages.kindOfOutage(account) === 'Drain';
  if (drained && holds.length > 0) return holds.map(capital);
  const { kind, entry } =
    account.outage.impairments.find((each) => each.kind === 'Down' && !drained) ?? account.outage.impairments[0]!;
  return [
    say`Node ${nodeLink(account.outage.node)} ${drained ? say`was drained${outages.drainedBy(account)}` : outages.impairedWords(kind, entry)}`,
    outages.expulsionWords(account),
  ];
}

function waitWords(pod: Pod | undefined, explanation: Explanation | undefined, withHolders: boolean): Part[] {
  if (!pod) return [];
  const [who, { blocker }] = [podLink(pod), pod];
  if (explanation?.queued) return [say`${who} waited: ${explanation.queued.message}`];
  const cause = !pod.cause || explanation?.cause?.kind === pod.cause.kind ? explanation?.cause : pod.cause;
  const said = blocker && say`${who} waited, and the scheduler said ${quoted(blocker.text)}`;
  if (!isTelling(cause))
    return [said ?? (pod.groupIds.length === 0 && say`No attempt to schedule ${who} is on record for that time`)];
  if (said && explanation?.check === 'differs')
    return [said, say`The replay differs from the scheduler's counts, and suggests that ${cause.message}`];
  const closest = explanation?.story.sections.find(({ topic }) => topic === 'closest')?.lines ?? [];
  // Its last line is about all the nodes that were full.
  const foreign = explanation?.holders.some(({ namespace }) => namespace !== null && namespace !== pod.namespace);
  const holders = cause.kind === 'Full' ? closest.slice(-1) : cause.kind === 'Fragmented' || foreign ? closest : [];
  return [say`${who} waited: ${cause.message}`, ...(withHolders ? holders : [])];
}

/** Why one Pod that is held up holds up its workload. */
function stallWords(found: Case, { explanation, history }: Insight): Part {
  const stall = stallOf(found);
  const cause = stall?.course.causes.find(({ kind }) => kind === (found.witness!.cause?.kind ?? 'Other'));
  if (!stall || !cause) return undefined;
  const typical = new Map([[cause.podUid ?? '', { pod: found.witness!, explanation }]]);
  return mechanism({ course: stall.course, shortfall: stall.shortfall, cause, history, serving: [], typical });
}

/** A StatefulSet waits for a Pod to be gone before it makes another of that name. */
const unreplacedWords = ({ course, from, to }: Trouble<'shortfall'>): Part[] =>
  course.causes
    .filter((cause) => cause.kind === 'Terminating' && cause.from >= from && cause.from <= (to ?? NEVER))
    .map(({ message }) => say`In ${workloadName(course.workload)}, ${message}`);

function waitsWords(found: Case, insight: Insight): Part[] {
  const { root } = found;
  const [witness, bystander] = [found.witness, found.bystander].map((pod) =>
    isToldByGroup(pod, found, insight.groupExplanations) ? undefined : pod,
  );
  if (!witness) return waitWords(bystander, insight.bystanderExplanation, false);
  if (root.type !== 'wait' && witness.minWaitSeconds < NOTABLE_SECONDS) return [];
  // After a preemption, who held the room has been told.
  const own = waitWords(witness, insight.explanation, root.type !== 'loss' && root.type !== 'stop');
  return [...own, stallWords(found, insight), ...waitWords(bystander, insight.bystanderExplanation, false)].filter(
    Boolean,
  );
}

function failureWords({ ending, course }: Trouble<'failure'>, { troubles }: Case, { lastFailure }: Insight): Part[] {
  const isCulprit = ofType(troubles, 'stop').some(
    ({ generation }) => generation.failedMember?.uid === lastFailure?.pod.uid,
  );
  const exit = lastFailure && exitWords(lastFailure.entry);
  return [
    say`${ending.job ? `Job ${ending.job}` : `The ${course.workload.kind}`} ${ending.message}`,
    ending.reason !== 'DeadlineExceeded' &&
      exit &&
      say`${isCulprit ? 'The Pod that failed it' : 'Its last Pod'}, ${podLink(lastFailure.pod)}, ended with ${exit}`,
    ending.reason === 'DeadlineExceeded' &&
      lastFailure?.pod.node &&
      say`Its last Pod, ${podLink(lastFailure.pod)}, had been on ${nodeLink(lastFailure.pod.node)} since ${timed(lastFailure.pod.boundAt!, ending.at)}`,
  ];
}

export function causeOf(found: Case, insight: Insight): Part[] {
  const { troubles, root, now } = found;
  const preempted = podLossesAmong(troubles).filter(({ entry }) => entry.kind === 'Preempted');
  const overstays = ofType(troubles, 'overstay').map(({ overstay }) => overstay);
  const waits = waitsWords(found, insight);
  const few = (parts: readonly Part[]): Part[] =>
    [...new Map(parts.map((part) => [say`${part}`.text, part])).values()].filter(Boolean).slice(0, MAX_SENTENCES);
  return [
    ...few(ofType(troubles, 'outage').flatMap(outageWords)),
    root.type === 'overstay' && outages.overstayWords(overstays, now),
    ...few(preemptionWords(preempted, insight.nameLookup)),
    root.type === 'loss' &&
      root.entry.kind !== 'Preempted' &&
      say`${podLink(root.pod)} ${did(root.entry, insight.nameLookup)}`,
    ...few(
      ofType(troubles, 'holdup')
        .filter(({ notable }) => notable)
        .map(({ cause }) => capital(say`${cause.message}`)),
    ),
    ...(root.type === 'overstay' ? [] : few(ofType(troubles, 'shortfall').flatMap(unreplacedWords))),
    ...groupCauses(found, insight),
    ...waits,
    ...(root.type === 'failure' ? failureWords(root, found, insight) : []),
    ...few(
      ofType(troubles, 'finding')
        .filter(({ finding }) => root.type === 'finding' || !RETOLD.includes(finding.kind))
        .map(({ finding }) => finding.message),
    ),
  ].filter(Boolean);
}
