import { ownerWords } from '../explanation/holders.js';
import type { Explanation, Holder } from '../explanation/responses.js';
import { FINDING_RULES } from '../finding.js';
import * as outages from '../outage/words.js';
import type { Pod } from '../responses.js';
import { heldWords } from '../story/cause-counts.js';
import { preemptorOf } from '../story/causes.js';
import { podLink } from '../story/name-lookup.js';
import { listed, type Phrase, say } from '../story/words.js';
import { plural } from '../text.js';
import { isTelling } from '../wait/model.js';
import { workloadName } from '../workload/names.js';
import type { Case } from './cases.js';
import { groupWaitTitle, shortCause, stopTitle } from './groups.js';
import { sufferersOf } from './impact.js';
import type { Insight } from './insight.js';
import { ofType, type Trouble } from './trouble.js';
import { topWorkload } from './troubles.js';

const MAX_CLAUSE_LENGTH = 120;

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

/** To follow "waited": the one fact that tells this wait from others of its kind. */
function waitTitle(pod: Pod, explanation: Explanation | undefined): string {
  if (explanation?.queued) return shortCause(explanation.queued);
  const cause = pod.cause ?? explanation?.cause;
  const plain = heldWords(pod) || ' for a node';
  if (!isTelling(cause) || explanation?.check === 'differs') return plain;
  const [holder, ...others] = explanation?.holders ?? [];
  const isOwn = ({ namespace, workload }: Holder): boolean =>
    namespace === pod.namespace && workload !== null && workload === topWorkload(pod);
  if (cause.kind === 'Full' && holder) {
    const whose = isOwn(holder)
      ? `its own ${holder.workload!.startsWith('CronJob/') ? 'earlier runs' : 'Pods'}`
      : holder.workload && ownerWords(holder);
    const spread = explanation!.funnel.some(({ kind }) => kind === 'Spread')
      ? ', where its spread rule allowed it'
      : '';
    const room = cause.resource === 'pods' ? 'Pod slots' : cause.resource;
    return whose ? ` for ${room} held by ${whose}${others.length > 0 ? ' and others' : ''}${spread}` : plain;
  }
  if (cause.kind === 'PodAntiAffinity' && holder && others.length === 0 && isOwn(holder))
    return ': its anti-affinity kept it off the nodes of its own Pods';
  return cause.message.length <= MAX_CLAUSE_LENGTH ? `: ${cause.message}` : plain;
}

export function titleOf(found: Case, insight: Insight): Phrase {
  const [{ root, witness }, { nameLookup, explanation }] = [found, insight];
  const [first, ...others] = sufferersOf(found).map(({ name }) => name);
  const more = others.length > 0 && ` and ${plural(others.length, 'other')}`;
  const who = say`${first ?? 'Pods'}${more}`;
  switch (root.type) {
    case 'outage':
      return outageTitle(found, root);
    case 'overstay':
      return say`${outages.ownerPhrase(root.overstay)} ${root.overstay.workload ? 'had Pods' : 'was'} stuck terminating`;
    case 'loss': {
      const losses = ofType(found.troubles, 'loss').filter(({ entry }) => entry.kind === root.entry.kind);
      const victims = new Set(losses.map(({ pod }) => pod.uid)).size;
      const [lost, were] = victims > 1 ? [plural(victims, 'Pod'), 'were'] : [podLink(root.pod), 'was'];
      if (root.entry.kind !== 'Preempted')
        return say`${lost} ${were} ${root.entry.kind === 'Rejected' ? 'rejected' : 'evicted'}${root.pod.node && ` on node ${root.pod.node}`}`;
      const preemptor = ofType(found.troubles, 'wait').find(({ pod }) => pod.uid === root.entry.preemptorUid)?.pod;
      const name = preemptor
        ? outages.ownerPhrase(preemptor)
        : nameLookup.has(root.entry.preemptorUid ?? '') && preemptorOf(root.entry, nameLookup);
      const direct = victims === 1 || losses.every(({ entry }) => entry.preemptorUid === root.entry.preemptorUid);
      return name
        ? say`${name} ${direct ? 'preempted' : 'set off the preemption of'} ${lost}`
        : say`${lost} ${were} preempted`;
    }
    case 'wait': {
      // The cause is the witness's, and another may have suffered longer.
      const own = sufferersOf(found).find(({ troubles }) =>
        ofType(troubles, 'wait').some(({ pod }) => pod === witness),
      );
      return say`${own ? say`${own.name}${more}` : who} waited${waitTitle(witness!, explanation)}`;
    }
    case 'holdup':
      return say`${who} could not ${root.cause.pods === 0 ? 'create Pods' : 'get its Pods ready'}${root.cause.quotas[0] && ` within the quota ${root.cause.quotas[0].quota}`}`;
    case 'failure':
      return say`${workloadName(root.course.workload)} ${root.ending.job ? 'had a Job fail' : root.ending.reason === 'ProgressDeadlineExceeded' ? 'stalled' : 'failed'} with ${root.ending.reason}`;
    case 'group':
      return groupWaitTitle(
        found,
        root,
        insight,
        witness?.groupIds.includes(root.group.id) && explanation ? waitTitle(witness, explanation) : undefined,
      );
    case 'stop':
      return stopTitle(found, root, insight);
    case 'finding':
      return say`${FINDING_RULES.find(({ kind }) => kind === root.finding.kind)!.title}${root.finding.namespace && ` in namespace ${root.finding.namespace}`}`;
    case 'shortfall':
      return say`${who} was short of Pods`;
  }
}
