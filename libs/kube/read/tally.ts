import { UNDATED } from '../../domain/coverage/model.js';
import type { Found } from '../../domain/imports.js';
import type { Envelope, Observation } from '../../domain/observation.js';
import { MAX_REMEMBERED_OBJECTS } from '../limits.js';
import { isStandIn } from './scrubbed.js';
import { Stretch } from './stretch.js';

/** The uid of the Pod that it shows to have existed. */
function podIn(observation: Observation): string | undefined {
  if (observation.type === 'pod') return observation.uid;
  if (observation.type === 'event') return observation.regarding.kind === 'Pod' ? observation.regarding.uid : undefined;
  if (observation.type !== 'request') return undefined;
  return observation.resource === 'pods' && observation.code < 300 ? observation.uid : undefined;
}

/** Counts what an import tells of. */
export class Tally {
  private readonly pods = new Set<string>();
  private readonly nodes = new Set<string>();
  private readonly time = new Stretch();
  private atLeast = false;
  private scrubbed = false;

  get found(): Found {
    const { pods, nodes, time, atLeast, scrubbed } = this;
    return {
      pods: pods.size,
      nodes: nodes.size,
      from: time.earliest ?? null,
      to: time.latest ?? null,
      atLeast,
      scrubbed,
    };
  }

  add(envelopes: readonly Envelope[]): void {
    for (const { observation } of envelopes) {
      if (observation.type === 'mark') {
        for (const { from, to } of observation.spans)
          for (const at of [from, to]) if (at > UNDATED) this.time.reach(at);
      }
      this.count(this.pods, podIn(observation));
      if (observation.type === 'node') this.count(this.nodes, observation.name);
      this.scrubbed ||= 'uid' in observation && isStandIn(observation.uid);
    }
  }

  private count(known: Set<string>, key: string | undefined): void {
    if (key === undefined) return;
    if (known.size < MAX_REMEMBERED_OBJECTS) known.add(key);
    else this.atLeast ||= !known.has(key);
  }
}
