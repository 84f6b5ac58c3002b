import { groupBy } from '../collections.js';
import type { WorkloadVersion } from '../kinds/workloads.js';
import { compareText } from '../order.js';
import { by } from '../story/sentences.js';
import { listed, type Phrase, say, stopped } from '../story/words.js';
import { instant } from '../time.js';
import { fieldChanges, fieldWords, strategyFields, templateFields } from './fields.js';
import type { DatedWorkload } from './levels.js';
import type { FieldChange, WorkloadChange, WorkloadChangeKind, WorkloadRef } from './model.js';
import { workloadName } from './names.js';

type Change = Omit<WorkloadChange, 'message'>;

function changeAt(version: DatedWorkload, kind: WorkloadChangeKind, fields: FieldChange[] = []): Change {
  const { at, timeSource, actor = null } = version;
  return { at, estimated: timeSource === 'estimated', kind, revision: null, fields, actor };
}

function creation(first: DatedWorkload): Change[] {
  const { created } = first.object;
  if (!created) return [];
  const at = instant(created);
  // Whoever wrote a later state need not have made it.
  const isOriginal = first.change === 'created';
  return [{ ...changeAt(first, 'Created'), at, estimated: false, ...(!isOriginal && { actor: null }) }];
}

function edits(before: WorkloadVersion, version: DatedWorkload): Change[] {
  const { object } = version;
  const size = object.type === 'job' ? 'parallelism' : 'replicas';
  const fields: [WorkloadChangeKind, FieldChange[]][] = [
    ['Revised', fieldChanges(templateFields(before.template), templateFields(object.template))],
    // Nobody scales a DaemonSet: it follows the nodes.
    ['Scaled', object.type === 'daemonSet' ? [] : fieldChanges({ [size]: before.desired }, { [size]: object.desired })],
    ['StrategyChanged', fieldChanges(strategyFields(before), strategyFields(object))],
  ];
  return [
    ...fields.flatMap(([kind, changed]) => (changed.length > 0 ? changeAt(version, kind, changed) : [])),
    ...(before.suspended === object.suspended ? [] : [changeAt(version, object.suspended ? 'Paused' : 'Resumed')]),
  ];
}

const moved = (from: string | undefined, to: string | undefined): boolean => !!from && !!to && from !== to;

/**
 * Most of a template is not recorded, so a new image shows only when the controller numbers or names the revision, a
 * moment later. It is then put down to the latest edit of the spec.
 */
function changesOfOne(history: readonly DatedWorkload[]): Change[] {
  const changes = creation(history[0]!);
  const names = new Set<string | undefined>();
  let { revision, revisionName } = history[0]!.object;
  let edit: { version: DatedWorkload; revised?: Change } | undefined;
  for (const [index, version] of history.entries()) {
    const [before, { object }] = [history[index - 1]?.object, version];
    if (version.removed || object.terminating) return [...changes, changeAt(version, 'Deleted')];
    if (!before) continue;
    const own = edits(before, version);
    changes.push(...own);
    const revised = own.find(({ kind }) => kind === 'Revised');
    // A second edit can come before the controller has seen the first.
    const isPending = edit?.revised?.revision === null && before.observedGeneration !== before.generation;
    if (revised || (object.generation !== before.generation && !isPending)) edit = { version, revised };
    const renamed = moved(revisionName, object.revisionName);
    if (renamed || moved(revision, object.revision)) {
      edit ??= { version: { ...version, actor: undefined } };
      if (!edit.revised) changes.push((edit.revised = changeAt(edit.version, 'Revised')));
      if (moved(revision, object.revision)) edit.revised.revision = object.revision!;
      if (renamed && names.has(object.revisionName)) edit.revised.kind = 'RolledBack';
    }
    names.add(revisionName);
    [revision, revisionName] = [object.revision ?? revision, object.revisionName ?? revisionName];
  }
  return changes;
}

/** To follow the workload's name: "was scaled from 2 to 4 by ops". */
export function changeWords({ kind, revision, fields, actor }: Change, workloadKind: string): Phrase {
  const who = by(actor ?? undefined);
  const what = fields.length > 0 && say`: ${listed(fields.map(fieldWords))}`;
  const ofJobs = workloadKind === 'Job' || workloadKind === 'CronJob';
  switch (kind) {
    case 'Created':
      return say`was created${who}`;
    case 'Revised':
      if (ofJobs) return say`had its Pod template changed${who}${what}`;
      return say`was updated to ${revision ? `revision ${revision}` : 'a new revision'}${who}${what}`;
    case 'RolledBack':
      return say`was rolled back${who}${what}`;
    case 'Scaled':
      return say`was scaled from ${fields[0]?.from} to ${fields[0]?.to}${who}`;
    case 'StrategyChanged':
      return say`was changed${who}${what}`;
    case 'Paused':
      return say`was ${ofJobs ? 'suspended' : 'paused'}${who}`;
    case 'Resumed':
      return say`was resumed${who}`;
    case 'Deleted':
      return say`was deleted${who}`;
  }
}

/** Oldest first. */
export function changesIn(workload: WorkloadRef, history: readonly DatedWorkload[]): WorkloadChange[] {
  return [...groupBy(history, ({ object }) => object.uid).values()]
    .flatMap(changesOfOne)
    .sort((a, b) => compareText(a.at, b.at))
    .map((change) => ({
      ...change,
      message: stopped(say`${workloadName(workload)} ${changeWords(change, workload.kind)}`).text,
    }));
}
