// An incident's cause, as sentences with no full stops.
import { groupBy } from '../collections.js';
import type { CauseKind } from '../explanation/model.js';
import * as outages from '../outage/words.js';
import { exitWords, preemptorOf } from '../story/causes.js';
import { type NameLookup, podLink, rankedNameOf } from '../story/name-lookup.js';
import { victimsOf } from '../story/preemptions.js';
import { did } from '../story/sentences.js';
import { capital, nodeLink, type Part, type Phrase, quoted, say, timed } from '../story/words.js';
import { isTelling } from '../wait/model.js';
import type { Case } from './cases.js';
import { groupFailureWords, groupWaitWords } from './groups.js';
import type { Insight } from './insight.js';
import { ofType, type Trouble } from './trouble.js';
import { NOTABLE_SECONDS } from './troubles.js';

const MAX_SENTENCES = 4;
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
  ];
}

/** With these, the cause's own words leave out who held the room, or who put the obstacle there. */
const TOLD_BY_CLOSEST: readonly CauseKind[] = ['Full', 'Fragmented', 'Tainted'];

function waitWords({ witness, root }: Case, { explanation }: Insight): Part[] {
  if (!witness || !(root.type === 'wait' || witness.minWaitSeconds >= NOTABLE_SECONDS)) return [];
  const [who, { blocker }] = [podLink(witness), witness];
  const cause = explanation?.cause?.kind === witness.cause?.kind ? explanation?.cause : witness.cause;
  const said = blocker && say`${who} waited, and the scheduler said ${quoted(blocker.text)}`;
  if (!isTelling(cause))
    return [said ?? (witness.groupIds.length === 0 && say`No attempt to schedule ${who} is on record for that time`)];
  if (said && explanation?.check === 'differs')
    return [said, say`The replay, whose counts differ from the scheduler's, found that ${cause.message}`];
  const closest = explanation?.story.sections.find(({ topic }) => topic === 'closest')?.lines ?? [];
  // Its last line is about all the nodes that were full. After a preemption, who held the room has been told.
  const more =
    root.type === 'wait' && TOLD_BY_CLOSEST.includes(cause.kind) ? closest.slice(cause.kind === 'Full' ? -1 : 0) : [];
  return [say`${who} waited: ${cause.message}`, ...more];
}

function failureWords({ ending, course }: Trouble<'failure'>, { lastFailure }: Insight): Part[] {
  const exit = lastFailure && exitWords(lastFailure.entry);
  return [
    say`${ending.job ? `Job ${ending.job}` : `The ${course.workload.kind}`} ${ending.message}`,
    ending.reason !== 'DeadlineExceeded' && exit && say`Its last Pod, ${podLink(lastFailure.pod)}, ended with ${exit}`,
    ending.reason === 'DeadlineExceeded' &&
      lastFailure?.pod.node &&
      say`Its last Pod, ${podLink(lastFailure.pod)}, had been on ${nodeLink(lastFailure.pod.node)} since ${timed(lastFailure.pod.boundAt!, ending.at)}`,
  ];
}

export function causeOf(found: Case, insight: Insight): Part[] {
  const { troubles, root, now } = found;
  const losses = ofType(troubles, 'loss');
  const preempted = losses.filter(({ entry }) => entry.kind === 'Preempted');
  const overstays = ofType(troubles, 'overstay').map(({ overstay }) => overstay);
  const groups = ofType(troubles, 'group').filter(({ notable }) => notable);
  const waits = root.type === 'group' ? [] : waitWords(found, insight).filter(Boolean);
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
    ...waits,
    ...few(groups.map((each) => waits.length === 0 && groupWaitWords(each, now))),
    ...few(groups.map((each) => losses.length === 0 && groupFailureWords(each, insight.nameLookup))),
    ...(root.type === 'failure' ? failureWords(root, insight) : []),
    ...few(
      ofType(troubles, 'finding')
        .filter(({ finding }) => root.type === 'finding' || !RETOLD.includes(finding.kind))
        .map(({ finding }) => finding.message),
    ),
  ].filter(Boolean);
}
