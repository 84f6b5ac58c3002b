import type { ReasonCategory } from '../../domain/entry.js';
import { type Diagnosis, diagnose, type Said } from '../../domain/explanation/diagnose.js';
import { diagnoseOnTrial } from '../../domain/gang/trial.js';
import { blockerOf } from '../../domain/messages/index.js';
import type { NodeInfo } from '../../domain/replay/model.js';
import { isPlacedByVolcano } from '../../domain/replay/volcano.js';
import type { Turnover } from '../../domain/state/turnovers.js';
import type { Attempt } from '../../domain/state/model.js';
import { keyOfView } from '../../domain/state/neighbours.js';
import { likenessOf } from '../../domain/state/shape.js';
import type { StoredHistory } from './history.js';
import type { StoredState } from './names.js';

export interface Diagnosed {
  state: StoredState;
  diagnosis: Diagnosis;
}

/** A diagnosis holds a verdict for every node, so only the last few are kept. */
const MAX_REMEMBERED = 64;

/** What was found for each kind of Pod in each view, since a history's nodes last changed. */
const remembered = new WeakMap<StoredHistory, { nodes: readonly NodeInfo[]; known: Map<string, Diagnosed> }>();

const VIEWS_ON_TRIAL = 4;

/** What became of a diagnosis that differed, once the Pod's gang was placed on trial. */
const trials = new WeakMap<Diagnosis, Diagnosed | undefined>();

function bearsOut({ check, verdicts }: Diagnosis, { node, candidate }: Attempt): boolean {
  // A Pod that came with its node passed no filter.
  if (node === null || candidate.node) return check !== 'differs';
  return verdicts.some((verdict) => verdict.node.name === node && verdict.obstacles.length === 0);
}

/** These filters come first, and read no tenant. */
const OF_THE_NODE: readonly (ReasonCategory | null)[] = ['NodeUnschedulable', 'NodeName', 'Taint', 'NodeAffinity'];

/** Whether the two sides differ in something that no Pod's coming or going could mend. */
function turnsOnNodes({ state, diagnosis }: Diagnosed, { failure, candidate }: Attempt): boolean {
  const counted = failure?.totalNodes ?? state.nodes.length;
  if (counted !== state.nodes.length) return true;
  // Volcano tests resources first, so a Pod's coming or going moves a node from any count.
  return !isPlacedByVolcano(candidate) && diagnosis.differences.some(({ category }) => OF_THE_NODE.includes(category));
}

/**
 * The cluster as the scheduler saw it at an attempt, and what the replay makes of it. If the state at the attempt's own
 * moment does not bear out what the scheduler said or did, a neighbouring one that does is taken. Like Pods that are
 * tried while nothing changes share one diagnosis.
 */
export function diagnoseAttempt(
  history: StoredHistory,
  attempt: Attempt,
  { schedulerActs }: Pick<Said, 'schedulerActs'> = {},
): Diagnosed {
  const { moment, candidate } = attempt;
  const failure = attempt.failure && { ...attempt.failure, blocker: blockerOf(attempt.failure.reasons) };
  const plain = history.stateAt(moment, candidate);
  const { nodes, lacks, namespaces, claims, resourceClaims, volumes, storageClasses } = plain;
  const versions = [claims, resourceClaims, volumes, storageClasses].map((objects) =>
    [...objects.values()].map(({ uid, rv }) => `${uid} ${rv}`),
  );
  const kind = JSON.stringify([
    likenessOf(candidate, history.labelsRead),
    failure,
    schedulerActs,
    lacks,
    versions,
    [...namespaces],
  ]);
  if (remembered.get(history)?.nodes !== nodes) remembered.set(history, { nodes, known: new Map() });
  const { known } = remembered.get(history)!;

  const inView = (flipped: readonly Turnover[]): Diagnosed => {
    const key = kind + keyOfView(flipped);
    let found = known.get(key);
    if (!found) {
      const state = flipped.length > 0 ? history.stateAt(moment, candidate, flipped) : plain;
      if (known.size >= MAX_REMEMBERED) known.clear();
      known.set(key, (found = { state, diagnosis: diagnose(candidate, state, { failure, schedulerActs }) }));
    }
    return { state: { ...found.state, at: moment.at }, diagnosis: found.diagnosis };
  };

  const first = inView([]);
  if (bearsOut(first.diagnosis, attempt)) return first;
  if (turnsOnNodes(first, attempt) && !history.hasNodeChangeNear(moment)) return first;
  const views = [first];
  for (const flipped of history.neighbours(moment, candidate, nodes.length)) {
    const other = inView(flipped);
    if (bearsOut(other.diagnosis, attempt)) return other;
    if (views.length < VIEWS_ON_TRIAL) views.push(other);
  }
  // Last, since what is on record is stronger evidence than places that are deduced.
  for (const { state, diagnosis } of views) {
    if (!trials.has(diagnosis)) trials.set(diagnosis, diagnoseOnTrial(candidate, state, { failure, schedulerActs }));
    const tried = trials.get(diagnosis);
    if (tried) return { ...tried, state: { ...tried.state, at: moment.at } };
  }
  return first;
}
