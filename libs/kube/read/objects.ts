import { PodtrailError } from '../../domain/errors.js';
import { KINDS } from '../../domain/kinds/index.js';
import { lastWriteIn } from '../../domain/node/lives.js';
import type { NodeVersion, Observation } from '../../domain/observation.js';
import { compareVersions } from '../../domain/order.js';
import { ChangeFilter } from '../slim/change-filter.js';
import { recordedResource, slim } from '../kinds/index.js';
import { fields, items, text, type Raw } from '../slim/values.js';
import type { ImportAccumulator } from './accumulator.js';

export interface ObjectType {
  kind?: string;
  apiVersion?: string;
}

/** The type of a typed list's items: a `PodList` holds Pods, and a plain `List` does not say. */
export function itemTypeOf(list: unknown): ObjectType {
  const { kind, apiVersion } = fields(list);
  return { kind: text(/^(.+)List$/.exec(text(kind) ?? '')?.[1]), apiVersion: text(apiVersion) };
}

/** The kinds that come in great numbers can be told by shape, and so need not wait for a `kind` at the end of a list. */
export function kindByShape(object: Raw): string | undefined {
  if (object.metadata === undefined) return undefined;
  if (object.involvedObject ?? object.regarding) return 'Event';
  if (fields(object.spec).containers) return 'Pod';
  const [owner] = items(fields(object.metadata).ownerReferences);
  if (fields(object.spec).template && fields(owner).kind === 'Deployment') return 'ReplicaSet';
  return (fields(object.status).nodeInfo ?? fields(object.status).allocatable) ? 'Node' : undefined;
}

/** The other kinds of `kubectl cluster-info dump`. Only an API server's defaults tell them apart, so it is a last resort. */
export function kindInClusterDump(object: Raw, apiVersion: string | undefined): string | undefined {
  const [spec, status] = [fields(object.spec), fields(object.status)];
  if (apiVersion === 'v1')
    return spec.template ? 'ReplicationController' : spec.sessionAffinity ? 'Service' : undefined;
  if (apiVersion !== 'apps/v1' || !spec.template) return undefined;
  if (status.desiredNumberScheduled !== undefined) return 'DaemonSet';
  return spec.updateStrategy ? 'StatefulSet' : spec.strategy ? 'Deployment' : 'ReplicaSet';
}

const SPELLINGS = new Map(KINDS.flatMap(({ resources }) => resources.map(({ kind }) => [kind.toLowerCase(), kind])));

/** Other kinds are skipped without a word, so a hand-typed `pod` must not pass for one of them. */
function refuseMisspelt(kind: string, apiVersion?: string): void {
  const letters = kind.normalize('NFKC').replace(/[^a-z]/gi, '');
  const meant = SPELLINGS.get(letters.toLowerCase());
  if (meant && recordedResource(meant, apiVersion))
    throw new PodtrailError('BAD_INPUT', `Its kind is misspelt. Write ${meant}.`);
}

/** A shuffled file shows its disorder within a few updates, so only the latest need to be kept in reserve. */
const MAX_SKIPPED = 2000;

/** Turns the Kubernetes objects of one file into observations. */
export class ObjectReader {
  private readonly filter = new ChangeFilter();
  /** The latest version among each resource's updates, while they are in order. */
  private latest?: Map<string, string> = new Map();
  /** Updates that changed nothing, provided that the file is in order. */
  private readonly skipped: Observation[] = [];

  /** The last of those that was a node's. */
  private heartbeat?: NodeVersion;

  constructor(
    private readonly cluster: string,
    private readonly accumulator: ImportAccumulator,
  ) {}

  /** `frame` is the type of the watch frame that held it. */
  read(object: Raw, type: ObjectType, frame?: string): void {
    const kind = text(object.kind) ?? type.kind;
    const apiVersion = text(object.apiVersion) ?? type.apiVersion;
    const resource = recordedResource(kind ?? '', apiVersion);
    this.accumulator.recognise(resource);
    if (!resource) return refuseMisspelt(kind ?? '', apiVersion);
    const options = { cluster: this.cluster, kind, apiVersion, removed: frame === 'DELETED', signsOfLife: true };
    for (const observation of slim(object, options)) {
      // The filter must see every frame, to know what an update follows.
      const changed = frame === undefined || this.filter.admits(observation);
      if (frame !== 'MODIFIED' || !this.inOrder(resource, observation) || changed) this.keep(observation, frame);
      else this.skip(observation);
    }
  }

  private skip(observation: Observation): void {
    if (this.skipped.push(observation) > MAX_SKIPPED) this.skipped.shift();
    if (observation.type === 'node') this.heartbeat = observation;
  }

  /** A removal leaves no time. The heartbeat before it, of whichever node, then tells how late it was. */
  private keep(observation: Observation, frame?: string): void {
    if (this.heartbeat && observation.type === 'node' && (frame === 'MODIFIED' || frame === 'DELETED')) {
      if (lastWriteIn(this.heartbeat) > lastWriteIn(observation)) this.accumulator.add(this.heartbeat);
      this.heartbeat = undefined;
    }
    this.accumulator.add(observation);
  }

  /** A watch's updates are in order. In a file that was sorted or merged, equal neighbours prove nothing. */
  private inOrder(resource: string, observation: Observation): boolean {
    const rv = 'rv' in observation ? observation.rv : undefined;
    if (rv === undefined) return true;
    if (compareVersions(rv, this.latest?.get(resource) ?? '0') < 0) {
      this.latest = undefined;
      for (const update of this.skipped.splice(0)) this.accumulator.add(update);
    }
    return !!this.latest?.set(resource, rv);
  }
}
