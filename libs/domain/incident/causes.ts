// An incident's title, cause, trigger and resolution. Each function gives sentences with no full stops.
import { groupBy } from '../collections.js';
import type { CauseKind } from '../explanation/model.js';
import type { Explanation, Trigger } from '../explanation/responses.js';
import { FINDING_RULES } from '../finding.js';
import { type GroupReason, isWaiting } from '../group/model.js';
import type { PodEvent } from '../outage/model.js';
import * as outages from '../outage/words.js';
import { heldWords } from '../story/cause-counts.js';
import { exitWords, preemptorOf } from '../story/causes.js';
import { type NameLookup, podLink, rankedNameOf } from '../story/name-lookup.js';
import { victimsOf } from '../story/preemptions.js';
import { did, groupCause } from '../story/sentences.js';
import { capital, listed, nodeLink, type Part, type Phrase, quoted, say } from '../story/words.js';
import { plural } from '../text.js';
import { secondsBetween } from '../time.js';
import { isTelling } from '../wait/model.js';
import type { Case } from './cases.js';
import { sufferersOf } from './impact.js';
import { ofType, type Trouble } from './trouble.js';
import { NOTABLE_SECONDS } from './troubles.js';

const MAX_SENTENCES = 4;
/** These findings say that an incident lasted, which its impact tells already. */
const RETOLD: readonly string[] = ['WorkloadStuck', 'DrainBlocked', 'StuckTerminating'];

/** What was looked up for one incident. */
export interface Insight {
  /** Of its witness. */
  explanation: Explanation | undefined;
  /** Of the quotas that refused its Pods. */
  quotaChanges: readonly Trigger[];
  /** Of a Job that failed, its last Pod to fail. */
  lastFailure: PodEvent | undefined;
  nameLookup: NameLookup;
}

/** The reason for which a group waited longest. */
function groupReason({ entries }: Trouble<'group'>, now: string): GroupReason | undefined {
  const spans = entries.flatMap(({ state, reason, at }, index) =>
    reason && isWaiting(state!) ? { reason, seconds: secondsBetween(at, entries[index + 1]?.at ?? now) } : [],
  );
  return spans.sort((a, b) => b.seconds - a.seconds)[0]?.reason as GroupReason | undefined;
}

function outageTitle(found: Case, { account }: Trouble<'outage'>): Phrase {
  const nodes = [...new Set(ofType(found.troubles, 'outage').map((each) => each.account.outage.node))];
  const [who, were] = [say`${nodes.length > 1 ? 'nodes' : 'node'} ${listed(nodes)}`, nodes.length > 1 ? 'were' : 'was'];
  const [hold] = [...account.vetoes, ...account.suspects];
  const kind = outages.kindOfOutage(account);
  if (kind !== 'Drain') return say`${who} ${were} ${kind.toLowerCase()}`;
  return hold?.budget
    ? say`the budget ${hold.namespace}/${hold.budget} held up the drain of ${who}`
    : say`the drain of ${who} ${hold ? 'was held up' : 'left Pods waiting'}`;
}

export function titleOf(found: Case, { nameLookup }: Insight): Phrase {
  const { root, witness, now } = found;
  const sufferers = sufferersOf(found).map(({ name }) => name);
  const groups = sufferers.filter(({ links }) => links[0]?.type === 'group');
  const [first, ...others] = groups.length > 0 ? groups : sufferers;
  const who = say`${first ?? 'Pods'}${others.length > 0 && ` and ${plural(others.length, 'other')}`}`;
  switch (root.type) {
    case 'outage':
      return outageTitle(found, root);
    case 'overstay':
      return say`${outages.ownerPhrase(root.overstay)} ${root.overstay.workload ? 'had Pods' : 'was'} stuck terminating`;
    case 'loss': {
      const losses = ofType(found.troubles, 'loss').filter(({ entry }) => entry.kind === root.entry.kind);
      const lost = losses.length > 1 ? plural(losses.length, 'Pod') : podLink(root.pod);
      if (root.entry.kind !== 'Preempted')
        return say`${lost} ${losses.length > 1 ? 'were' : 'was'} ${root.entry.kind === 'Rejected' ? 'rejected' : 'evicted'}${root.pod.node && ` on node ${root.pod.node}`}`;
      const preemptor = ofType(found.troubles, 'wait').find(({ pod }) => pod.uid === root.entry.preemptorUid)?.pod;
      const name = preemptor
        ? outages.ownerPhrase(preemptor)
        : nameLookup.has(root.entry.preemptorUid ?? '') && preemptorOf(root.entry, nameLookup);
      const direct = losses.every(({ entry }) => entry.preemptorUid === root.entry.preemptorUid);
      return name
        ? say`${name} ${direct ? 'preempted' : 'set off the preemption of'} ${lost}`
        : say`${lost} ${losses.length > 1 ? 'were' : 'was'} preempted`;
    }
    case 'wait':
      return say`${who} waited${heldWords(witness!) || ' for a node'}`;
    case 'holdup':
      return say`${who} could not ${root.cause.pods === 0 ? 'create Pods' : 'get its Pods ready'}${root.cause.quotas[0] && ` within the quota ${root.cause.quotas[0].quota}`}`;
    case 'failure':
      return say`${who} ${root.ending.job ? 'had a Job fail' : root.ending.reason === 'ProgressDeadlineExceeded' ? 'stalled' : 'failed'} with ${root.ending.reason}`;
    case 'group': {
      const reason = groupReason(root, now);
      return say`${who} ${root.entries.at(-1)!.state === 'Failed' ? 'failed' : say`waited${reason && ` (${groupCause(reason)})`}`}`;
    }
    case 'finding':
      return say`${FINDING_RULES.find(({ kind }) => kind === root.finding.kind)!.title}${root.finding.namespace && ` in namespace ${root.finding.namespace}`}`;
    case 'shortfall':
      return say`${who} was short of Pods`;
  }
}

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
  const cause = [explanation?.cause, witness.cause].find(isTelling);
  const said = blocker && say`${who} waited, and the scheduler said ${quoted(blocker.text)}`;
  if (!cause)
    return [said ?? (witness.groupIds.length === 0 && say`No attempt to schedule ${who} is on record for that time`)];
  if (said && explanation?.check === 'differs')
    return [said, say`The replay, whose counts differ from the scheduler's, found that ${cause.message}`];
  const closest = TOLD_BY_CLOSEST.includes(cause.kind)
    ? explanation?.story.sections.find(({ topic }) => topic === 'closest')
    : undefined;
  return [say`${who} waited: ${cause.message}`, ...(closest?.lines ?? [])];
}

function failureWords({ ending, course }: Trouble<'failure'>, { lastFailure }: Insight): Part[] {
  const exit = lastFailure && exitWords(lastFailure.entry);
  return [
    say`${ending.job ? `Job ${ending.job}` : `The ${course.workload.kind}`} ${ending.message}`,
    ending.reason !== 'DeadlineExceeded' && exit && say`Its last Pod, ${podLink(lastFailure.pod)}, ended with ${exit}`,
    ending.reason === 'DeadlineExceeded' &&
      lastFailure &&
      say`Its Pod ${podLink(lastFailure.pod)} had a node, and was stopped`,
  ];
}

export function causeOf(found: Case, insight: Insight): Part[] {
  const { troubles, root, now } = found;
  const losses = ofType(troubles, 'loss');
  const preempted = losses.filter(({ entry }) => entry.kind === 'Preempted');
  const overstays = ofType(troubles, 'overstay').map(({ overstay }) => overstay);
  const groups = ofType(troubles, 'group').filter(({ notable }) => notable);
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
    ...waitWords(found, insight),
    ...few(
      groups.map((each) => {
        const [reason, { failedMember }] = [groupReason(each, now), each.entries.at(-1)!];
        if (failedMember)
          return losses.length === 0 && say`Group ${each.group.name} failed when its member ${failedMember.name} ended`;
        return reason && !found.witness?.blocker && say`Group ${each.group.name} was held: ${groupCause(reason)}`;
      }),
    ),
    ...(root.type === 'failure' ? failureWords(root, insight) : []),
    ...few(
      ofType(troubles, 'finding')
        .filter(({ finding }) => root.type === 'finding' || !RETOLD.includes(finding.kind))
        .map(({ finding }) => finding.message),
    ),
  ].filter(Boolean);
}
