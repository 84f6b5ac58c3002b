// What kubectl prints for people has ages and no uids. It is no observation, and is never stored.
import type { Labels, Resources } from '../observation.js';

export interface PrintedEvent {
  reason: string;
  /** Empty where podtrail would not keep it. */
  message: string;
  reporter?: string;
  /** Of its latest occurrence and of its first, as kubectl wrote them: `12s`, `3h20m`. They are rounded down. */
  age?: string;
  firstAge?: string;
  count?: number;
}

/** What `kubectl describe` says of a Pod itself. */
export interface Description {
  /** The phase, or `Terminating`. */
  status?: string;
  reason?: string;
  message?: string;
  node?: string;
  nominated?: string;
  /** Left out if the text does not show all that counts. */
  requests?: Resources;
  nodeSelector?: Labels;
  /** Why containers wait, unless they are merely being created. */
  waiting: string[];
  /** Of the first container that ended badly. */
  exit?: { reason?: string; exitCode?: number };
}

/** One object. Without a `name`, it is a list of Events that was cut out of a description. */
export interface Printed {
  kind: string;
  namespace?: string;
  name?: string;
  owner?: { kind: string; name: string };
  description?: Description;
  /** In the order of the text. */
  events: PrintedEvent[];
}

/** The kubelet's routine Events. They show that a Pod had a node, and their text is not kept. */
export const SIGNS_OF_LIFE = new Set(['Pulling', 'Pulled', 'Created', 'Started', 'Unhealthy', 'BackOff', 'Killing']);

/** What gives times, uids and nodes. */
export const BETTER_COMMAND = 'kubectl get pods,nodes,events,pvc,pv -A -o json > dump.json';
