import { derivedId } from './ids.js';
import type { EventVersion, Observation } from './observation.js';

/** The thing that an observation is about. */
export interface Subject {
  cluster: string;
  /**
   * `pod` is a Pod by uid, and `podName` whichever Pod had that name at the time. `group` is a group object of any
   * system. `owner` is a Job, a ReplicaSet or the like. `cluster` gathers podtrail's own records, named by their type.
   */
  kind: 'pod' | 'podName' | 'node' | 'namespace' | 'group' | 'owner' | 'cluster';
  namespace: string;
  name: string;
  uid?: string;
}

function podSubject(cluster: string, namespace: string, name: string, uid: string | undefined): Subject {
  return uid ? { cluster, kind: 'pod', namespace, name, uid } : { cluster, kind: 'podName', namespace, name };
}

function eventSubject({ cluster, regarding }: EventVersion): Subject {
  const { kind, name, namespace = '' } = regarding;
  if (kind === 'Pod') return podSubject(cluster, namespace, name, regarding.uid);
  if (kind === 'Node') return { cluster, kind: 'node', namespace: '', name };
  return { cluster, kind: kind === 'PodGroup' || kind === 'Workload' ? 'group' : 'owner', namespace, name };
}

export function subjectOf(observation: Observation): Subject {
  const { cluster } = observation;
  switch (observation.type) {
    case 'pod':
      return podSubject(cluster, observation.namespace, observation.name, observation.uid);
    case 'event':
      return eventSubject(observation);
    case 'request':
      if (observation.resource === 'nodes') return { cluster, kind: 'node', namespace: '', name: observation.name };
      return podSubject(cluster, observation.namespace ?? '', observation.name, observation.uid);
    case 'node':
    case 'report':
      return { cluster, kind: 'node', namespace: '', name: observation.name };
    case 'namespace':
      return { cluster, kind: 'namespace', namespace: '', name: observation.name };
    case 'group':
      return { cluster, kind: 'group', namespace: observation.namespace, name: observation.name };
    case 'job':
      return { cluster, kind: 'owner', namespace: observation.namespace, name: observation.name };
    case 'manifest':
    case 'mark':
    case 'gates':
    case 'setting':
    case 'prune':
    case 'forgetting':
      return { cluster, kind: 'cluster', namespace: '', name: observation.type };
  }
}

export function podKey(cluster: string, uid: string): string {
  return derivedId(cluster, 'pod', uid);
}

/** The key under which the store files a subject's observations. */
export function subjectKey({ cluster, kind, namespace, name, uid }: Subject): string {
  return uid ? podKey(cluster, uid) : derivedId(cluster, kind, namespace, name);
}

/** The log's key. It leaves out the uid, so that all that concerns one name stays in one partition. */
export function logKey({ cluster, kind, namespace, name }: Subject): string {
  return `${cluster}/${kind === 'podName' ? 'pod' : kind}/${namespace}/${name}`;
}
